"""Finds unread writing for a model that has no probe, using the shipped trunk and its probe."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inkread.core.arrays import Rgb
from inkread.core.characters import is_kana, usual_width
from inkread.core.transcript import Transcript, UnreadRun
from inkread.models import model_folder
from inkread.recognition import unread
from inkread.recognition.classifier import Classifier
from inkread.recognition.encoder import Encoder
from inkread.recognition.probe import Probe
from inkread.runtime import Runtime

CONFIDENT = 0.8  # a character with this confidence is never replaced by a mark
EM = 0.75  # of a crop's height
MIN_GAP = 0.6  # ems between such characters that could hold an unread one


class BorrowedProbe:
    """Runs only on crops with a gap for unread writing, and keeps confident characters."""

    def __init__(self, runtime: Runtime, alphabet: str) -> None:
        """`alphabet` is that of the model without a probe."""
        model = model_folder.load(None, "recognizer")
        classifier, self._alphabet = Classifier(model, runtime), set(model.alphabet)
        self._unknown_kana = set(filter(is_kana, self._alphabet.difference(alphabet)))
        self._trunk = Encoder(model, "", classifier, runtime, Probe("", runtime))

    def __call__(self, lines: Sequence[tuple[Rgb, Transcript]]) -> list[Transcript]:
        transcripts = [transcript for _, transcript in lines]
        ems = [EM * len(crop) / crop.shape[1] for crop, _ in lines]
        spans = list(map(self._occupied, transcripts, ems))
        widest = [np.diff(unread.gaps(each)).max() for each in spans]
        gapped = [k for k, em in enumerate(ems) if widest[k] >= MIN_GAP * em]
        for k, encoded in zip(gapped, self._trunk.read([lines[k][0] for k in gapped]), strict=True):
            probed = encoded.transcript
            found = sorted([*probed.unread, *self._kana(probed, ems[k])])
            runs = unread.outside(found, spans[k], MIN_GAP / 2 * ems[k])
            transcripts[k] = replace(transcripts[k], writing=probed.writing, unread=runs)
        return transcripts

    def _occupied(self, transcript: Transcript, em: float) -> list[tuple[float, float]]:
        """The spans of the characters that stay, from 0 to 1 across the crop.

        A character outside the shipped alphabet always stays: the probe would call it unread.
        """
        return [
            (centre - em * usual_width(character) / 2, centre + em * usual_width(character) / 2)
            for character, confidence, centre in transcript.characters()
            if character != " " and (confidence >= CONFIDENT or character not in self._alphabet)
        ]

    def _kana(self, transcript: Transcript, em: float) -> list[UnreadRun]:
        """The kana that the model lacks. The shipped trunk reads them, so its probe is silent."""
        return [
            UnreadRun(max(centre - em / 2, 0), min(centre + em / 2, 1), confidence)
            for character, confidence, centre in transcript.characters()
            if character in self._unknown_kana and confidence >= CONFIDENT
        ]
