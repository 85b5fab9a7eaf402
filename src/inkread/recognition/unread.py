"""Inserts the mark UNREAD into a text wherever the crop has writing that was not read."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import itemgetter

import numpy as np

from inkread.core.arrays import Array
from inkread.core.characters import UNREAD, is_hanzi_or_kana, is_wide, usual_width
from inkread.core.transcript import Transcript, UnreadRun
from inkread.recognition.probe import MIN_PEAK

WRITING = 3.0  # logit from which a crop is surely writing
EXTRA_LOGIT = 6.0  # added to the logit that a run needs, if all of it was read as something
EM_FRAMES = 6
CONFIDENT_HANZI = 0.9  # a hanzi or kana with this confidence stays, unless it is a look-alike
DOUBTFUL_LETTER = 0.5  # below this confidence, a lone letter beside a run is part of it
LONE_LETTER = re.compile(r"(?<!\S)[A-Za-z](?!\S)")
# What hangul is read as, and kana by a model without them.
LOOK_ALIKES = (
    "一二三八十七卜力刀口工夕夂乜匕厶又才千于干丁人入匚了个乂儿丿丨丶叶从号早旦丕叫ーロトフス"
)
# CTC gives no space, or only one, for a word that it leaves out with the spaces around it.
MISSING_SPACE = re.compile(rf"(?<=[\w,.;:!?)])(?={UNREAD})|(?<={UNREAD})(?=[\w(])")
FALSE_SPACE = re.compile(rf"(?<={UNREAD}) (?=[,.;:!?)])|(?<=\() (?={UNREAD})")
BESIDE_WIDE = re.compile(rf"(?<={UNREAD}) (?=[\u3000-\uff5e])|(?<=[\u3000-\uff5e]) (?={UNREAD})")


def outside(
    runs: Sequence[UnreadRun], occupied: Sequence[tuple[float, float]], min_length: float
) -> tuple[UnreadRun, ...]:
    """The parts of `runs` that lie between the `occupied` spans, if they are long enough."""
    return tuple(
        UnreadRun(start, end, run.probability)
        for run in runs
        for start, end in gaps(occupied).clip(run.start, run.end).tolist()
        if end - start >= min_length
    )


def gaps(occupied: Sequence[tuple[float, float]]) -> Array:
    """Start and end (n + 1, 2) of the gaps that n spans leave in the crop."""
    return np.reshape([0.0, *chain(*occupied), 1.0], (-1, 2))


def verified(transcript: Transcript, frame: float) -> Transcript:
    """Checks the probe's runs against what CTC read. `frame` is a frame's share of the crop.

    A run may spill over the hanzi beside it, and stylized letters may pass for another script.
    """
    if not transcript.unread:
        return transcript
    em = EM_FRAMES * frame
    occupied = [
        (centre - em / 2, centre + em / 2)
        for character, confidence, centre in transcript.characters()
        if confidence >= CONFIDENT_HANZI and character not in LOOK_ALIKES
        if is_hanzi_or_kana(character)
        if any(run.start <= centre <= run.end for run in transcript.unread)
    ]
    runs = outside(transcript.unread, occupied, em / 2) if occupied else transcript.unread
    confirmed = any(_is_confirmed(run, transcript, em) for run in runs)
    return replace(transcript, unread=runs if confirmed else ())


def marked(transcript: Transcript) -> Transcript:
    """Inserts one mark per run. Characters read inside a run are look-alikes, and are removed."""
    if not transcript.unread:
        return transcript
    runs = tuple(_with_doubtful_neighbours(run, transcript) for run in _joined(transcript))
    read = zip(transcript.centres.tolist(), transcript.text, transcript.confidences, strict=True)
    kept = [each for each in read if not any(run.start <= each[0] <= run.end for run in runs)]
    marks = [((run.start + run.end) / 2, UNREAD, 0.0) for run in runs]
    centres, characters, confidences = zip(*sorted(kept + marks, key=itemgetter(0)), strict=True)
    no_run = math.prod(1 - run.probability for run in runs)  # that every run is a false alarm
    probability = transcript.probability * no_run if "".join(characters).strip() != UNREAD else 0.0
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
    """Replaces the whole text by one mark."""
    return marked(replace(transcript, unread=(UnreadRun(0.0, 1.0, 1.0),)))


def marked_crop(transcript: Transcript) -> Transcript:
    """For a crop from the user, not the detector. With no text, it is marked only if writing."""
    lost = not transcript.text and transcript.writing >= WRITING
    return illegible(transcript) if lost else marked(transcript)


def _is_confirmed(run: UnreadRun, transcript: Transcript, em: float) -> bool:
    """The more of a run CTC read as characters, the higher the probe's probability must be."""
    read_width = sum(
        em * usual_width(character) * confidence
        for character, confidence, centre in transcript.characters()
        if character != " " and run.start <= centre <= run.end
    )
    logit = MIN_PEAK + EXTRA_LOGIT * min(read_width / (run.end - run.start), 1)
    return run.probability >= 1 / (1 + math.exp(-logit))


def _joined(transcript: Transcript) -> tuple[UnreadRun, ...]:
    """Merges runs that have only spaces between them, such as the words of a phrase."""
    places = transcript.centres[[character != " " for character in transcript.text]]
    runs = [transcript.unread[0]]
    for run in transcript.unread[1:]:
        if ((runs[-1].end < places) & (places < run.start)).any():
            runs.append(run)
        else:
            probability = max(runs[-1].probability, run.probability)
            runs[-1] = UnreadRun(runs[-1].start, run.end, probability)
    return tuple(runs)


def _with_doubtful_neighbours(run: UnreadRun, transcript: Transcript) -> UnreadRun:
    """A run can end early where its first or last letter was taken for a known one."""
    text, centres = transcript.text, transcript.centres.tolist()
    read = [k for k, character in enumerate(text) if character != " "]
    before = [k for k in read if centres[k] < run.start][-1:]
    after = [k for k in read if centres[k] > run.end][:1]
    doubtful = [
        centres[k]
        for k in before + after
        if LONE_LETTER.match(text, k) and transcript.confidences[k] < DOUBTFUL_LETTER
    ]
    return run._replace(start=min([run.start, *doubtful]), end=max([run.end, *doubtful]))


def _spaced(transcript: Transcript) -> Transcript:
    """Among hanzi a mark has no spaces around it. Elsewhere it is spaced like a word."""
    if any(map(is_wide, transcript.text)):
        return transcript.edited(BESIDE_WIDE.sub("", transcript.text))
    return transcript.edited(MISSING_SPACE.sub(" ", FALSE_SPACE.sub("", transcript.text)))
