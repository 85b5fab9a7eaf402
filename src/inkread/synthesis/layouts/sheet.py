"""A page on which text is set as boxes. Lengths are in sizes of the body text."""

import colorsys
import math
import random
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from random import choice, randint, uniform
from typing import NamedTuple

from inkread.core.imaging import Colour
from inkread.models.relations import PieceKind
from inkread.synthesis.layouts.content import Content
from inkread.synthesis.layouts.labels import NO_CELL, CellLabel
from inkread.synthesis.random_values import chance

Stretch = tuple[float, float, float]  # of a rule: start, end, place
BLACK, WHITE = (0.1, 0.1, 0.1), (1.0, 1.0, 1.0)
MONOSPACE_WIDTH = 0.6
_WORDS = re.compile(r"[\u2e80-\uffff][，。、；：）]?|[^\s\u2e80-\uffff]+ ?| ")


class Lettering(NamedTuple):
    """`bold` and `italic` are the shares of the text that are so."""

    size: float = 1.0
    bold: float = 0.0
    italic: float = 0.0
    ink: Colour | None = None


BODY = Lettering()


class Area(NamedTuple):
    """Room to set something in, from `y` down to about `bottom`."""

    x: float
    y: float
    width: float
    bottom: float = math.inf

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def height(self) -> float:
        return self.bottom - self.y

    def at(self, y: float) -> "Area":
        return self._replace(y=y)

    def until(self, bottom: float) -> "Area":
        return self._replace(bottom=bottom)

    def inset(self, left: float, right: float = 0) -> "Area":
        return self._replace(x=self.x + left, width=max(self.width - left - right, 2))

    def columns(self, shares: list[float], gutter: float) -> list["Area"]:
        unit, x, found = (self.width - gutter * (len(shares) - 1)) / sum(shares), self.x, []
        for share in shares:
            found.append(self._replace(x=x, width=max(unit * share, 2)))
            x += unit * share + gutter
        return found


@dataclass(slots=True)
class SetPiece:
    text: str
    left: float
    right: float
    y: float
    height: float
    style: Lettering
    ground: Colour
    kind: PieceKind
    block: int
    cell: CellLabel


@cache
def word_width(word: str) -> float:
    return sum(
        1 if c >= "\u2e80" else 0.27 if c in " iljtf.,;:'|!()-" else 0.66 if c.isupper() else 0.5
        for c in word
    )


def words_of(text: str) -> list[str]:
    """The parts between which a line may break."""
    return _WORDS.findall(text)


def strong_colour() -> Colour:
    return colorsys.hsv_to_rgb(
        choice([0, 0.6, random.random()]), uniform(0.5, 1), uniform(0.4, 0.9)
    )


def pale_colour() -> Colour:
    return colorsys.hsv_to_rgb(random.random(), choice([0, uniform(0, 0.25)]), uniform(0.8, 0.98))


class Sheet:
    """Each page draws its own language and typography. Text goes into the block begun last."""

    def __init__(self, content: Content, chinese: float = 0.45) -> None:
        self.content = content
        self.text = content.chinese if chance(chinese) else content.english
        self.chinese = self.text.chinese
        self.pieces: list[SetPiece] = []
        self.across: list[Stretch] = []
        self.down: list[Stretch] = []
        self.pictures: list[tuple[float, float, float, float]] = []  # left, right, top, bottom
        self.blocks = self.tables = 0
        self.kind, self.cell, self.ground = PieceKind.TEXT, NO_CELL, WHITE
        self.stretch = uniform(0.95, 1.08) if self.chinese else uniform(0.85, 1.2)
        self.pitch = uniform(1.25, 2.2) if self.chinese or chance(0.12) else uniform(1.0, 1.45)
        self.indent = choice([2, 2, 2, 0] if self.chinese else [0, 0, uniform(1, 3)])
        self.space = uniform(0.4, 1.4) if not self.indent or chance(0.3) else 0.0
        self.justified = chance(0.65)
        self.broken = choice([0.003, 0.01, 0.03, 0.12])  # how often a line is found in parts
        self.accent = strong_colour() if chance(0.4) else None
        self.mathematical = False  # formulas stand within its sentences
        self.seed = random.getrandbits(32)  # of what recurs on the page, such as headings' styles

    def begin(self, kind: PieceKind = PieceKind.TEXT, cell: CellLabel = NO_CELL) -> None:
        self.blocks, self.kind, self.cell = self.blocks + 1, kind, cell

    def width(self, text: str, size: float = 1) -> float:
        return sum(map(word_width, words_of(text))) * size * self.stretch

    def wrap(self, text: str, width: float, size: float = 1, indent: float = 0) -> list[str]:
        lines, line, room = [], "", (width - indent) / size / self.stretch + 0.3
        for word in words_of(text):
            room -= word_width(word)
            if room < 0 and line.strip():
                lines.append(line.strip())
                line, room = "", width / size / self.stretch + 0.3 - word_width(word)
            line += word
        return [*lines, line.strip()] if line.strip() else lines

    def put(
        self, text: str, left: float, y: float, style: Lettering = BODY, width: float = 0
    ) -> float:
        """Sets one line with its middle at `y`, and returns where it ends."""
        if not (text := text.strip()):
            return left
        width, size = width or self.width(text, style.size), style.size
        spaced_out = len(text) == 3 and text[1] == " " and self.chinese
        if (len(text) > 4 and chance(self.broken)) or (spaced_out and chance(0.6)):
            cut = randint(1, len(text) - 2)
            cut = cut if self.chinese else text.find(" ", cut)
            first, gap = width * cut / len(text), uniform(0.1, 0.6 if spaced_out else 1.3) * size
            if cut > 0 and gap < first < width - gap:
                self.put(text[:cut], left, y, style, first - gap / 2)
                return self.put(
                    text[cut:], left + first + gap / 2, y, style, width - first - gap / 2
                )
        place = left, left + width, y, size
        self.pieces.append(
            SetPiece(text, *place, style, self.ground, self.kind, self.blocks, self.cell)
        )
        return left + width

    def put_aligned(self, text: str, area: Area, align: float, style: Lettering = BODY) -> None:
        """One line at the top of the area. `align` runs from 0 for left to 1 for right."""
        width = min(self.width(text, style.size), area.width)
        self.put(text, area.x + align * (area.width - width), area.y + style.size / 2, style, width)

    def put_justified(self, text: str, area: Area, style: Lettering) -> None:
        """If the spaces must be wide, the words are found one by one."""
        words, y = text.split(), area.y + style.size / 2
        widths = [self.width(word, style.size) for word in words]
        gap = (area.width - sum(widths)) / max(len(words) - 1, 1)
        if len(words) == 1 or gap < uniform(0.8, 2) * style.size:
            self.put(text, area.x, y, style, area.width)
            return
        x = area.x
        for word in words:
            x = self.put(word, x, y, style) + gap

    def put_upright(self, text: str, x: float, y: float, height: float, style: Lettering) -> None:
        """A line that runs up or down, around the point (x, y). Hanzi may be found one by one."""
        if self.chinese and self.kind == PieceKind.TABLE and chance(0.35):
            for index, character in enumerate(text):
                middle = y + height * ((index + 0.5) / len(text) - 0.5)
                self.put(character, x - style.size / 2, middle, style)
            return
        place = x - style.size / 2, x + style.size / 2, y, height
        self.pieces.append(
            SetPiece(text, *place, style, self.ground, self.kind, self.blocks, self.cell)
        )

    def lines(
        self,
        text: str,
        area: Area,
        style: Lettering = BODY,
        indent: float = 0,
        align: float = 0,
        lead: Lettering | None = None,
    ) -> float:
        """Wraps text, and returns the y below it. `lead` is the style of the first line."""
        y, size = area.y, style.size
        lines = self.wrap(text, area.width, size, indent)
        justify = self.justified and not align and self.kind != PieceKind.HEADING
        for index, line in enumerate(lines):
            if index and y > area.bottom:
                break
            start, full = area.x + indent * (not index), justify and index < len(lines) - 1
            room = max(area.right - start, size)
            width = room if full else min(self.width(line, size), room)
            line += "-" * (full and not self.chinese and chance(0.1))
            own = lead if lead and not index else style
            if full:
                self.put_justified(line, Area(start, y, width), own)
            else:
                self.put(line, start + align * (room - width), y + size / 2, own, width)
            y += size * (self.pitch if size < 1.3 else min(self.pitch, 1.3))
        return y

    def block(
        self, kind: PieceKind, text: str, area: Area, style: Lettering = BODY, align: float = 0
    ) -> float:
        self.begin(kind)
        return self.lines(text, area, style, align=align)

    def hanging(
        self, marker: str, text: str, area: Area, tab: float, style: Lettering = BODY
    ) -> float:
        """Text that is indented by `tab`, with a marker that stands apart before it."""
        self.put(marker, area.x, area.y + style.size / 2, style)
        tab = max(tab, self.width(marker, style.size) + 0.4 * style.size)
        return self.lines(text, area.inset(tab), style)

    def rule(self, area: Area) -> None:
        """Along the top of the area."""
        self.across.append((area.x, area.right, area.y))

    def frame(self, area: Area) -> None:
        self.across += [(area.x, area.right, y) for y in (area.y, area.bottom)]
        self.down += [(area.y, area.bottom, x) for x in (area.x, area.right)]

    def picture(self, area: Area) -> None:
        self.pictures.append((area.x, area.right, area.y, area.bottom))

    @contextmanager
    def scaled(self, area: Area, factor: float) -> Iterator[Area]:
        """What is set in the given area is then shrunk by `factor`, to fill `area`."""
        pieces, across, down = len(self.pieces), len(self.across), len(self.down)
        pictures = len(self.pictures)
        yield Area(0, 0, area.width / factor, area.height / factor)

        def x(value: float) -> float:
            return area.x + factor * value

        def y(value: float) -> float:
            return area.y + factor * value

        for piece in self.pieces[pieces:]:
            piece.left, piece.right, piece.y = x(piece.left), x(piece.right), y(piece.y)
            piece.height *= factor
            piece.style = piece.style._replace(size=factor * piece.style.size)
        self.across[across:] = [(x(a), x(b), y(c)) for a, b, c in self.across[across:]]
        self.down[down:] = [(y(a), y(b), x(c)) for a, b, c in self.down[down:]]
        self.pictures[pictures:] = [
            (x(a), x(b), y(c), y(d)) for a, b, c, d in self.pictures[pictures:]
        ]

    def cut_at(self, first: int, x: float) -> None:
        """Spaces that happen to be in line are taken for a border, from piece `first` on."""
        share, gap = uniform(0.3, 1), uniform(0.1, 0.25)
        for piece in self.pieces[first:]:
            place = round(len(piece.text) * (x - piece.left) / (piece.right - piece.left))
            before, after = piece.text[:place].strip(), piece.text[place:].strip()
            if place > 0 and before and after and chance(share):
                self.pieces.append(replace(piece, text=after, left=x + gap))
                piece.text, piece.right = before, x - gap

    def shade(self, first: int, colour: Colour) -> None:
        """Puts a colour behind the pieces from index `first` on. On a dark one they are white."""
        for piece in self.pieces[first:]:
            piece.ground = colour
            if sum(colour) < 1.9:
                piece.style = piece.style._replace(ink=WHITE)


Setter = Callable[[Sheet, Area], float]  # sets something in an area, and returns the y below it
