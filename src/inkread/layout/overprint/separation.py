"""Separates the drafts of a page's own text from those of its seals and its watermark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid
from inkread.core.transcript import AnyDraft
from inkread.layout import sifting
from inkread.layout.overprint import pale_ink, passes, seals
from inkread.layout.overprint.pale_ink import ReadImages, Sighting

SAMPLE_STEP = 0.6
SURE = 0.9  # the probability below which a line is also read without the pale ink
LIGHT_PAPER = 120  # a grey level
SAME_PAPER, LEAST_PAPER = 0.22, 0.85  # shares: of the paper's level, and of the text's area


@dataclass
class Layers[Lines]:
    """`page` is without its seals. Each of `seals` is an outline and its lines."""

    page: Pyramid
    body: Lines
    watermark: Lines
    seals: list[tuple[Array, Lines]]


@dataclass(frozen=True)
class Separator[Draft: AnyDraft]:
    detect: Callable[[Pyramid], list[Band]]
    draft: Callable[[Pyramid, list[Band]], dict[Band, Draft]]
    read: ReadImages

    def layers(
        self, page: Pyramid, drafts: dict[Band, Draft], known: Sequence[Band]
    ) -> Layers[dict[Band, Draft]]:
        """`known` is the text that a PDF holds."""
        layers = Layers(page, drafts, {}, [])
        if not drafts:
            return layers
        bands = [*drafts, *known]
        height = median(band.height for band in bands)
        if _is_sheet(page, bands, height):
            self._lift_seals(layers, height)
            self._lift_pale_ink(layers)
        return layers

    def _lift_seals(self, layers: Layers[dict[Band, Draft]], height: float) -> None:
        if not (found := seals.find(layers.page, [*layers.body], height)):
            return
        page = seals.erased(layers.page, found, height)
        first, again = seals.touching([*layers.body], found), {}
        spared = seals.in_their_colour(layers.page, found, first, height)
        first = [band for band in first if band not in spared]
        if covering := [seal for seal in found if seal.covers_text]:
            part, to_page = seals.window(page, covering, first, height)
            bands = [band.mapped(to_page) for band in self.detect(part)]
            again = self.draft(page, sifting.unknown(seals.touching(bands, covering), spared))
        rest = passes.left_over(first, [*again])
        body = {b: draft for b, draft in layers.body.items() if b in rest or b not in first}
        for seal in found:
            own = {band: body.pop(band) for band in rest if band in body and seal.holds(band)}
            layers.seals.append((seal.outline, own))
        layers.page, layers.body = page, body | again

    def _lift_pale_ink(self, layers: Layers[dict[Band, Draft]]) -> None:
        first = {band: _sighting(band, draft) for band, draft in layers.body.items()}
        if not (ink := pale_ink.find([*first.values()], self.read)):
            return
        body = {band: layers.body[band] for band in first if ink.spares(first[band])}
        erased = ink.erased(layers.page)
        bands = sifting.unknown(self.detect(erased), [*body])
        # Erasing also thins the strokes of the text, so the page itself is read first.
        again = self.draft(layers.page, bands)
        unsure = [band for band, draft in again.items() if draft.transcript.probability < SURE]
        for band, draft in self.draft(erased, unsure).items():
            if band in again and draft.transcript.probability > again[band].transcript.probability:
                again[band] = draft
        for band, covered in passes.left_over([b for b in first if b not in body], bands).items():
            if not ink.made(first[band], covered):
                body[band] = layers.body[band]
            elif ink.is_watermark:
                layers.watermark[band] = layers.body[band]
        for band, draft in again.items():
            (layers.watermark if ink.runs_along(band) else body)[band] = draft
        layers.body = body


def _is_sheet(page: Pyramid, bands: Sequence[Band], height: float) -> bool:
    """Whether the text stands on light paper, and not among the pictures of an advertisement."""
    small, factor = page.reduced(seals.STEP * height)
    corners = np.concatenate([band.edges.reshape(-1, 2) for band in bands]).clip(0) / factor
    (left, top), (right, bottom) = corners.min(0).astype(int), corners.max(0).astype(int) + 1
    step = max(round(SAMPLE_STEP * height / factor), 1)
    if not (samples := small[top:bottom:step, left:right:step]).size:
        return False
    ground = cv2.dilate(samples, np.ones((3, 3), np.uint8))
    paper = np.median(ground[::4, ::4], (0, 1))
    is_paper = cv2.inRange(ground, paper * (1 - SAME_PAPER), paper * (1 + SAME_PAPER))
    return bool(paper.min() > LIGHT_PAPER and cv2.mean(is_paper)[0] > 255 * LEAST_PAPER)


def _sighting(band: Band, draft: AnyDraft) -> Sighting:
    if draft.flipped:
        return Sighting(band.reversed(), draft.crop[::-1, ::-1], draft.transcript)
    return Sighting(band, draft.crop, draft.transcript)
