"""Puts the mark UNREAD into a text, wherever the crop has writing that was not read."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import itemgetter

import numpy as np

from inkread.arrays import Array
from inkread.characters import UNREAD, is_wide
from inkread.frames import is_hanzi
from inkread.transcript import Transcript, UnreadRun

WRITING = 3.0  # logit from which a crop is surely writing
SURE_HANZI, HANZI_FRAMES = 0.9, 6  # the confidence of one that stays, and its width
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


def sparing_hanzi(transcript: Transcript, frame: float) -> Transcript:
    """A run may spill over the hanzi beside it. `frame` is the share of the crop that one takes."""
    if not transcript.unread:
        return transcript
    read = zip(transcript.text, transcript.confidences, transcript.centres, strict=True)
    taken = [
        (centre - HANZI_FRAMES / 2 * frame, centre + HANZI_FRAMES / 2 * frame)
        for character, confidence, centre in read
        if confidence >= SURE_HANZI and is_hanzi(character) and character not in LOOK_ALIKES
        if any(run.start <= centre <= run.end for run in transcript.unread)
    ]
    runs = (
        outside(transcript.unread, taken, HANZI_FRAMES / 2 * frame) if taken else transcript.unread
    )
    return replace(transcript, unread=runs)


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
