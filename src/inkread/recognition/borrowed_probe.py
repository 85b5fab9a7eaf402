"""Finds unread writing for a model that has no probe, by asking the shipped trunk and its probe."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inkread.core.arrays import Rgb
from inkread.core.characters import usual_width
from inkread.core.transcript import Transcript
from inkread.models import model_folder
from inkread.recognition import unread
from inkread.recognition.classifier import Classifier
from inkread.recognition.encoder import Encoder
from inkread.recognition.probe import Probe
from inkread.runtime import Runtime

SURE = 0.8  # confidence of a character that no mark replaces
EM = 0.75  # of a crop's height
ROOM = 0.6  # ems without such a character, from which there may be an unread one


class BorrowedProbe:
    """Reads only the crops with room for unread writing, and leaves what the model is sure of."""

    def __init__(self, runtime: Runtime) -> None:
        model = model_folder.load(None, "recognizer")
        classifier, self._alphabet = Classifier(model, runtime), set(model.alphabet)
        self._trunk = Encoder(model, "", classifier, runtime, Probe("", runtime))

    def __call__(self, lines: Sequence[tuple[Rgb, Transcript]]) -> list[Transcript]:
        transcripts = [transcript for _, transcript in lines]
        ems = [EM * len(crop) / crop.shape[1] for crop, _ in lines]
        taken = list(map(self._taken, transcripts, ems))
        roomy = [k for k, em in enumerate(ems) if np.diff(unread.gaps(taken[k])).max() >= ROOM * em]
        for k, view in zip(roomy, self._trunk.read([lines[k][0] for k in roomy]), strict=True):
            runs = unread.outside(view.transcript.unread, taken[k], ROOM / 2 * ems[k])
            transcripts[k] = replace(transcripts[k], writing=view.transcript.writing, unread=runs)
        return transcripts

    def _taken(self, transcript: Transcript, em: float) -> list[tuple[float, float]]:
        """The spans of the characters that stay, from 0 to 1 across the crop.

        One that only this model knows always stays, because the probe takes it for unread.
        """
        read = zip(transcript.text, transcript.confidences, transcript.centres, strict=True)
        return [
            (centre - em * usual_width(character) / 2, centre + em * usual_width(character) / 2)
            for character, confidence, centre in read
            if character != " " and (confidence >= SURE or character not in self._alphabet)
        ]
