"""Renders labelled lines and words as ink masks. `Painter` colours them."""

import random
from dataclasses import dataclass, replace
from itertools import pairwise
from random import uniform

import numpy as np

from inkread.core.arrays import Array
from inkread.core.characters import is_wide
from inkread.core.errors import InputError
from inkread.models.frames import HEIGHT, STRIDE
from inkread.synthesis.clutter import add_clutter, doodle
from inkread.synthesis.distortion import arch, cut, dotted, loose_quad, mirrored, wave
from inkread.synthesis.handwriting import unsteady
from inkread.synthesis.line_styles import choose_style
from inkread.synthesis.random_values import chance, weighted
from inkread.synthesis.resources import Medium, Resources
from inkread.synthesis.texts import TextUnit
from inkread.synthesis.typesetting import TypesetLine, typeset

FAVOURED_SHARE = 1 / 3
STRETCHES = {(0.55, 0.88): 36, (0.88, 1.14): 54, (1.14, 1.6): 10}
# The character limit of each attempt at a line. It falls, so that narrow shapes succeed too.
ATTEMPTS = (1000,) * 10 + (16, 8, 4, 2) * 5 + (1,) * 300


@dataclass(frozen=True)
class Shape:
    height: int
    width: int
    narrowest: int  # the least width aimed at; short text still comes out narrower
    longest: int  # characters
    scene_share: float  # share of scene text (signs, packaging); the rest is print
    word: bool = False  # a single word, stretched to the whole shape

    @property
    def short(self) -> bool:
        return not self.word and self.width <= 7 * self.height

    @property
    def long(self) -> bool:
        return not self.word and self.width > 15 * self.height

    def holds(self, text: str) -> bool:
        """CTC needs a frame for each character, and a blank between repeated characters."""
        spare = self.width // STRIDE - len(text)
        repeats = (a == b for a, b in pairwise(map(str.casefold, text)))
        return len(text) <= self.longest and (len(text) < spare or sum(repeats) < spare)


# The shapes of text lines, with their sampling weights.
LINE_SHAPES = {
    Shape(HEIGHT, 160, 20, 18, 0.58): 31,
    Shape(HEIGHT, 320, 150, 44, 0.35): 31,
    Shape(HEIGHT, 704, 320, 104, 0.12): 18,
}


@dataclass
class LineMask:
    mask: Array  # uint8, as high as the shape and at most as wide
    text: str
    centres: Array  # x of each character; empty for words and bent lines
    scene: bool
    severity: float  # how much damage it can take and stay legible, 0 to 1
    sideways: bool  # a column, turned counter-clockwise
    aspect: float = 1.0  # width over height before any stretching


def draw_lines(
    resources: Resources, shape: Shape, count: int, *, favoured: str = "", plain: bool = False
) -> list[LineMask]:
    """A third contain characters of `favoured`. Plain ones are level, clean and never empty."""
    favoured = "".join(c for c in favoured if c in resources.texts.known)
    renderer = _LineRenderer(resources, shape, plain)
    return [renderer.line(favoured * chance(FAVOURED_SHARE)) for _ in range(count)]


class _LineRenderer:
    def __init__(self, resources: Resources, shape: Shape, plain: bool) -> None:
        self.resources, self.shape, self.plain = resources, shape, plain
        self.previous: TypesetLine | None = None  # drawn as clutter around the next line

    def line(self, favoured: str) -> LineMask:
        for attempt, most in enumerate(ATTEMPTS):
            if attempt == len(ATTEMPTS) // 2:
                favoured = ""  # a font lists them, but its glyphs are empty
            drawn = self._attempt(favoured, most)
            if drawn is None or not self.shape.holds(drawn.text):
                continue
            if not favoured or any(character in favoured for character in drawn.text):
                return drawn
        size = f"{self.shape.width}x{self.shape.height}"
        raise InputError(f"the fonts draw no text that fits a line of {size} px")

    def _attempt(self, favoured: str, most: int) -> LineMask | None:
        shape = self.shape
        scene = chance(shape.scene_share)
        width = max(int(random.triangular(shape.narrowest, shape.width, shape.width)), 1)
        if not self.plain and not shape.long and chance(0.025 if shape.short else 0.006):
            mask = doodle(shape.height, shape.width if shape.word else min(width, shape.width))
            return LineMask(mask, "", np.zeros(0), True, 0.3, False, mask.shape[1] / shape.height)
        only_type = self.plain or self.resources.fonts.are_chosen
        medium = "type" if only_type else weighted(self.resources.media)
        stretch = uniform(0.8, 1.3) if medium == "hand" else uniform(*weighted(STRETCHES))
        ems = uniform(1.5, 8) if shape.word else max(width / shape.height * 1.22 / stretch, 1)
        unit = self._unit(medium, scene)
        medium = "type" if medium == "segments" and unit != "meter" else medium
        if unit in ("cell", "amount", "note") or medium == "dots":
            scene = scene and chance(0.3 if unit == "cell" else 0.1)
        texts = self.resources.texts
        text = (
            texts.containing(favoured, unit, ems)
            if favoured
            else texts.sample(unit, ems, self.plain)
        )
        if unit in ("amount", "meter"):  # whole, so that its form helps
            ems = len(text) + 1
        elif unit == "note":
            ems = min(ems, 4) if shape.word else ems
            if (shape.word or shape.short) and chance(0.45 if shape.word else 0.12):
                most = 1
            elif chance(0.12):
                text = texts.pattern(["Z："]) + text
        elif unit != "line" and text.isascii():  # a whole word, so that its spelling helps
            ems = 9 if shape.word else max(ems, 6.5)
        ink = self._set(text[:most], ems, scene, medium)
        if ink is None:
            return None
        ink = ink if self.plain else self._distort(ink, scene, unit in ("cell", "amount"))
        line = self._cut_out(ink, stretch, scene)
        return line if not line or medium == "type" else replace(line, severity=line.severity * 0.6)

    def _unit(self, medium: Medium, scene: bool) -> TextUnit:
        shape = self.shape
        if medium == "hand":
            return "note"
        if medium == "segments" and not shape.long:
            return "meter"
        if chance(0.02 if shape.word else 0.08 * shape.short):
            return "cell"
        if not shape.long and chance(0.01 if shape.word else 0.07):
            return "amount"
        return "word" if shape.word or (shape.short and chance(0.55 if scene else 0.25)) else "line"

    def _set(self, text: str, ems: float, scene: bool, medium: Medium) -> TypesetLine | None:
        style = choose_style(self.resources, text, scene, self.plain, medium)
        ink = typeset(self.resources, text, style, ems) if style else None
        if ink is None:
            return None
        ink = unsteady(ink) if medium == "hand" else dotted(ink) if medium == "dots" else ink
        is_flat = ink.box[3] - ink.box[1] < 0.5 * ink.em
        # Handwriting has no common height.
        if is_flat or (medium != "hand" and (any(map(is_wide, ink.text)) or chance(0.3))):
            ink.box = ink.box_at_least(0.75, 0.1)
        return ink

    def _distort(self, ink: TypesetLine, scene: bool, cell: bool) -> TypesetLine:
        shape, bare = self.shape, replace(ink, mask=ink.mask.copy())
        add_clutter(ink, self.previous, scene, cell)
        self.previous = bare
        if not scene and len(ink.text) > 5 and not ink.sideways and chance(0.004):
            return mirrored(ink)
        if scene and (shape.word or shape.short) and chance(0.12):
            ink = wave(ink)
        if shape.word and chance(0.3):
            return arch(ink, 0.3, 2.8)
        if scene and shape.short and chance(0.14 if ink.text.isascii() else 0.03):
            return arch(ink, 0.2, 1.8)
        return ink

    def _cut_out(self, ink: TypesetLine, stretch: float, scene: bool) -> LineMask | None:
        shape = self.shape
        quad = loose_quad(
            ink.box, shape.word or (scene and shape.short and chance(0.3)), self.plain
        )
        (x0, y0), (x1, y1), (_, y2), (_, y3) = quad.tolist()
        aspect = (x1 - x0) * 2 / (y3 - y0 + y2 - y1)
        wanted = max(round(aspect * shape.height * stretch), 12)
        width = shape.width if shape.word else min(wanted, shape.width)
        crowded = wanted > 1.35 * width or width < 6 * len(ink.text) * shape.height / HEIGHT
        if crowded and not shape.word and len(ink.text) != 1:
            return None
        mask, matrix = cut(ink.mask, quad, shape.height, width)
        along = np.zeros(0) if shape.word else ink.centres
        x, _, depth = (
            matrix[:, :1] * along + matrix[:, 1:2] * (y0 + y1 + y2 + y3) / 4 + matrix[:, 2:]
        )
        severity = (
            (1.0 if scene else 0.8)
            * (0.6 if any(map(is_wide, ink.text)) else 1)
            * (0.35 if ink.em < 20 else 1)
            * (1 if ink.text else 0.5)  # or blur would be learned as "no text"
        )
        return LineMask(mask, ink.text, x / depth, scene, severity, ink.sideways, aspect)
