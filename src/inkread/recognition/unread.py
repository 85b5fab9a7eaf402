"""Puts the mark UNREAD into a text, wherever the crop has writing that was not read."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import itemgetter

import numpy as np

from inkread.core.arrays import Array
from inkread.core.characters import UNREAD, is_hanzi, is_wide, usual_width
from inkread.core.transcript import Transcript, UnreadRun
from inkread.recognition.probe import MIN_PEAK

WRITING = 3.0  # logit from which a crop is surely writing
OVERRULING = 6.0  # added to the logit that a run needs, if all of it was read as something
EM_FRAMES = 6
SURE_HANZI = 0.9  # confidence from which one stays, unless it is a look-alike
# Hanzi that kana and hangul are read as.
LOOK_ALIKES = "一二三八十七卜力刀口工夕夂乜匕厶又才千于干丁人入匚了个乂儿丿丨丶叶从号早旦丕叫"
# CTC gives no space, or only one, for a word that it leaves out with the spaces around it.
MISSING_SPACE = re.compile(rf"(?<=[\w,.;:!?)])(?={UNREAD})|(?<={UNREAD})(?=[\w(])")
FALSE_SPACE = re.compile(rf"(?<={UNREAD}) (?=[,.;:!?)])|(?<=\() (?={UNREAD})")
BESIDE_WIDE = re.compile(rf"(?<={UNREAD}) (?=[\u3000-\uff5e])|(?<=[\u3000-\uff5e]) (?={UNREAD})")


def outside(
    runs: Sequence[UnreadRun], taken: Sequence[tuple[float, float]], least: float
) -> tuple[UnreadRun, ...]:
    """The parts of `runs`, at least `least` long, between the spans that characters have taken."""
    return tuple(
        UnreadRun(start, end, run.chance)
        for run in runs
        for start, end in gaps(taken).clip(run.start, run.end).tolist()
        if end - start >= least
    )


def gaps(taken: Sequence[tuple[float, float]]) -> Array:
    """Start and end (n + 1, 2) of what n spans leave of the crop."""
    return np.reshape([0.0, *chain(*taken), 1.0], (-1, 2))


def verified(transcript: Transcript, frame: float) -> Transcript:
    """The probe's runs, checked against what CTC read. `frame` is one's share of the crop.

    A run may spill over the hanzi beside it, and stylized letters may pass for another script.
    """
    if not transcript.unread:
        return transcript
    em = EM_FRAMES * frame
    read = zip(transcript.text, transcript.confidences, transcript.centres, strict=True)
    taken = [
        (centre - em / 2, centre + em / 2)
        for character, confidence, centre in read
        if confidence >= SURE_HANZI and is_hanzi(character) and character not in LOOK_ALIKES
        if any(run.start <= centre <= run.end for run in transcript.unread)
    ]
    runs = outside(transcript.unread, taken, em / 2) if taken else transcript.unread
    firm = any(_is_firm(run, transcript, em) for run in runs)
    return replace(transcript, unread=runs if firm else ())


def marked(transcript: Transcript) -> Transcript:
    """One mark for each run. What was read inside a run is a look-alike, and goes."""
    if not transcript.unread:
        return transcript
    runs = _joined(transcript)
    read = zip(transcript.centres.tolist(), transcript.text, transcript.confidences, strict=True)
    kept = [each for each in read if not any(run.start <= each[0] <= run.end for run in runs)]
    marks = [((run.start + run.end) / 2, UNREAD, 0.0) for run in runs]
    centres, characters, confidences = zip(*sorted(kept + marks, key=itemgetter(0)), strict=True)
    doubt = math.prod(1 - run.chance for run in runs)
    probability = transcript.probability * doubt if "".join(characters).strip() != UNREAD else 0.0
    whole = replace(
        transcript,
        text="".join(characters),
        probability=probability,
        confidences=np.array(confidences),
        centres=np.array(centres),
        unread=runs,
    )
    return _spaced(whole.tidied())


def illegible(transcript: Transcript) -> Transcript:
    """One mark for the whole crop."""
    return marked(replace(transcript, unread=(UnreadRun(0.0, 1.0, 1.0),)))


def marked_crop(transcript: Transcript) -> Transcript:
    """For a crop that no detector has judged. It stays empty unless it is surely writing."""
    lost = not transcript.text and transcript.writing >= WRITING
    return illegible(transcript) if lost else marked(transcript)


def _is_firm(run: UnreadRun, transcript: Transcript, em: float) -> bool:
    """The more of a run was read as something, the surer the probe must be."""
    read = zip(transcript.text, transcript.confidences, transcript.centres, strict=True)
    spelled = sum(
        em * usual_width(character) * confidence
        for character, confidence, centre in read
        if character != " " and run.start <= centre <= run.end
    )
    logit = MIN_PEAK + OVERRULING * min(spelled / (run.end - run.start), 1)
    return run.chance >= 1 / (1 + math.exp(-logit))


def _joined(transcript: Transcript) -> tuple[UnreadRun, ...]:
    """Runs with no character between them are one, as the words of a phrase are."""
    places = transcript.centres[[character != " " for character in transcript.text]]
    runs = [transcript.unread[0]]
    for run in transcript.unread[1:]:
        if ((runs[-1].end < places) & (places < run.start)).any():
            runs.append(run)
        else:
            runs[-1] = UnreadRun(runs[-1].start, run.end, max(runs[-1].chance, run.chance))
    return tuple(runs)


def _spaced(transcript: Transcript) -> Transcript:
    """Among hanzi a mark has no spaces around it, and elsewhere it is a word."""
    text = transcript.text
    if any(map(is_wide, text)):
        text = BESIDE_WIDE.sub("", text)
    else:
        text = MISSING_SPACE.sub(" ", FALSE_SPACE.sub("", text))
    return (
        transcript if text == transcript.text else transcript.revised(text, transcript.probability)
    )
