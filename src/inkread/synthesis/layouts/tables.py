"""Sets tables. Each function that sets something returns the y below it."""

import math
import random
import re
from itertools import accumulate
from random import choice, randint, uniform
from statistics import fmean

from inkread.models.relations import PieceKind
from inkread.synthesis.layouts import figures, prose, table_texts
from inkread.synthesis.layouts.content import CellText
from inkread.synthesis.layouts.labels import CellLabel
from inkread.synthesis.layouts.sheet import Area, Lettering, Sheet, pale_colour, words_of
from inkread.synthesis.layouts.table_texts import Cells
from inkread.synthesis.random_values import chance, weighted

RULINGS = {
    "grid": 4,
    "book": 3,
    "rows": 1.5,
    "none": 1,
    "columns": 1,
    "stripes": 1,
    "sums": 0.7,
    "groups": 0.8,
}
_FIGURE = re.compile(r".{0,3}\d")


def table(
    sheet: Sheet, area: Area, cells: Cells | None = None, ruling: str = "", bare: bool = False
) -> float:
    """With a caption and notes, unless it is `bare`."""
    setter = TableSetter(sheet, ruling or weighted(RULINGS))
    if not (fitted := setter.fitted(cells or table_texts.any_table(sheet.text), area.width)):
        return area.y + 0.5
    (cells, widths), y = fitted, area.y
    top = y
    below = not bare and not sheet.chinese and chance(0.12)
    name = sheet.text.pick("表|表|图表", "Table|TABLE|Exhibit")
    if not bare and not below and chance(0.65):
        y = figures.caption(sheet, area.at(y + uniform(0, 1)), name) + uniform(-0.2, 1)
    if not bare and chance(0.15):
        unit = sheet.text.pick("单位：万元|单位：元 币种：人民币", "(in millions)|[Percent]")
        y = sheet.block(
            PieceKind.TEXT, unit, area.at(y), Lettering(setter.size), choice([0, 0.5, 1])
        )
    left = area.x + choice([0, 0.5]) * (area.width - sum(widths))
    y = setter.set(cells, [*accumulate(widths, initial=left)], y + uniform(0, 0.6), area.bottom)
    if below:
        y = figures.caption(sheet, area.at(y + uniform(0.4, 1.2)), name)
    for _ in range(0 if bare or below else choice([0, 0, 1, 1, 2, 3])):
        y = figures.note(sheet, area.at(y + 0.3).inset(left - area.x))
    if not bare and chance(0.05):  # one frame around it all
        sheet.frame(Area(left, top - 0.3, sum(widths), y + 0.2))
    return y + choice([uniform(0.1, 1), uniform(0.6, 2), uniform(0.6, 2)])


def twins(sheet: Sheet, area: Area) -> float:
    """Tables that are alike, one below the other or side by side."""
    across = choice([1, 1, 1, 2, 3]) if area.width > 40 else 1
    titled, gap, rows, bottom = chance(0.45), uniform(0.7, 3), uniform(2, 18), area.y
    places = area.columns([1] * across, gap) if across > 1 else [area] * (2 + (rows < 6))
    state = random.getstate()
    for index, place in enumerate(places):
        random.setstate(state)
        top = area.y if across > 1 else bottom
        top = prose.heading(sheet, place.at(top), 1) if titled else top + gap - 1
        bottom = max(
            bottom, table(sheet, place.at(top).until(top + rows + index), bare=chance(0.7))
        )
    return bottom


class TableSetter:
    """Draws a table's style once, and sets cells in it."""

    def __init__(self, sheet: Sheet, ruling: str, size: float = 0) -> None:
        self.sheet, self.ruling, self.size = sheet, ruling, size or uniform(0.68, 1)
        size, lined = self.size, ruling in ("grid", "rows", "stripes")
        self.padding = size * (uniform(0.25, 1.3) if ruling == "grid" else uniform(0.6, 2.2))
        self.pitch = size * uniform(1.0, 1.6 if sheet.chinese else 1.35)
        tight = choice([0, uniform(0.1, 0.4), uniform(0.2, 1)])
        self.margin = size * (uniform(0.15, choice([0.7, 1.6])) if lined else tight)
        self.figures, self.words = choice([0, 0.5, 0.5, 1, 1, 1]), choice([0, 0, 0, 0.5])
        self.centred_header, self.hang = chance(0.67), size * chance(0.25)
        self.body_level, self.header_level = (
            choice([0, 0, 0.5, 0.5, 1]),
            choice([0, 0.5, 0.5, 1, 1]),
        )
        self.bold, self.leaders, self.underlined = chance(0.65), chance(0.08), chance(0.8)
        self.signs = ruling in ("sums", "stripes") and not sheet.chinese and chance(0.5)
        self.band = (sheet.accent or pale_colour()) if chance(0.3) else None
        self.missed = choice([0, 0.03, 0.15])  # of the shortest texts
        self.justified, self.merged_level = chance(0.15), choice([0, 0.5])
        self.stripe, self.open_sides = pale_colour(), chance(0.2)

    def fitted(self, cells: Cells, width: float) -> tuple[Cells, list[float]] | None:
        """The cells that fit, and the widths of their columns."""
        sheet, size, padding = self.sheet, self.size, self.padding
        count, tight = max(cell.column + cell.across for cell in cells), chance(0.6)
        least, most = [size + padding] * count, [size + padding] * count
        for cell in cells:
            if cell.across == 1 and cell.text.strip():
                whole = sheet.width(cell.text, size) + padding + size * cell.text.startswith("\t")
                word = min(sheet.width(max(words_of(cell.text), key=len), size) + padding, 14)
                word = max(word, min(whole, 4.5 * size + padding))
                least[cell.column] = max(least[cell.column], word)
                most[cell.column] = max(most[cell.column], word if cell.header and tight else whole)
        while count > 1 and sum(least[:count]) > width:
            count -= 1
        cells, least, most = table_texts.clipped(cells, 99, count), least[:count], most[:count]
        if count < 2 or len({cell.row for cell in cells if cell.text}) < 2:
            return None
        if sum(most) > width:
            wants = [math.sqrt(high - low) for low, high in zip(least, most, strict=True)]
            unit = (width - sum(least)) / (sum(wants) or 1)
            return cells, [low + unit * want for low, want in zip(least, wants, strict=True)]
        spare = (width - sum(most)) * choice([1, 1, 1, uniform(0, 1), 0.1])
        stub = uniform(0.4, 1) if self.ruling == "sums" else choice([0, 0, uniform(0.2, 1)])
        shares = [(1 - stub) / count + stub * (not index) for index in range(count)]
        return cells, [own + spare * share for own, share in zip(most, shares, strict=True)]

    def set(self, cells: Cells, edges: list[float], top: float, limit: float) -> float:
        """Rows that start well below `limit` are left out."""
        texts = [self._wrapped(cell, edges) for cell in cells]
        rows = max(cell.row + cell.down for cell in cells)
        heads = min((cell.row for cell in cells if cell.text and not cell.header), default=0)
        heads = min(heads, 3, max((c.row + 1 for c in cells if c.header and c.column), default=0))
        levels = self._levels(cells, texts, rows, heads, top)
        count = max(sum(level < limit + 6 for level in levels) - 1, min(heads + 2, rows))
        numeric: list[list[bool]] = [[False] for _ in edges]
        for cell in cells:
            numeric[cell.column] += [bool(_FIGURE.match(cell.text))] * bool(cell.text)
        aligns = [self.figures if fmean(each) > 0.4 else self.words for each in numeric]
        for cell, lines in zip(cells, texts, strict=True):
            if cell.row < count:
                last, end = min(cell.row + cell.down, count), cell.column + cell.across
                label = CellLabel(
                    self.sheet.tables, (cell.row, last), (cell.column, end), cell.row < heads
                )
                left = edges[cell.column]
                box = Area(left, levels[cell.row], edges[end] - left, levels[last])
                signed = self.signs and cell.column > 0 and cell.row in (heads, count - 1)
                self.sheet.begin(PieceKind.TABLE, label)
                self._fill(cell, lines, box, self._align(cell, aligns, label.header), signed)
                self._outline(cell, box, heads, last == count, edges)
        self._rule_whole(edges, [levels[row] for row in (0, min(heads, count), count)])
        self.sheet.tables += 1
        return levels[count]

    def _wrapped(self, cell: CellText, edges: list[float]) -> list[str]:
        width = edges[cell.column + cell.across] - edges[cell.column] - self.padding + 0.01
        parts = cell.text.strip().split("\n")
        return [line for part in parts for line in self.sheet.wrap(part, width, self.size)]

    def _levels(
        self, cells: Cells, texts: list[list[str]], rows: int, heads: int, top: float
    ) -> list[float]:
        heights = [0.0] * rows
        for cell, lines in sorted(zip(cells, texts, strict=True), key=lambda pair: pair[0].down):
            need = (
                max(len(lines), 1) * self.pitch + self.margin + 0.3 * self.size * (cell.row < heads)
            )
            own = heights[cell.row : cell.row + cell.down]
            for row in range(cell.row, cell.row + cell.down):
                heights[row] += max(0, need - sum(own)) / cell.down
        uneven = 0.2 * chance(0.25)
        return [
            *accumulate(
                ((h or self.pitch) + chance(uneven) * 0.7 * self.pitch for h in heights),
                initial=top,
            )
        ]

    def _align(self, cell: CellText, aligns: list[float], in_header: bool) -> float:
        if not cell.column:
            return 0.5 if in_header and self.centred_header and self.bold else self.words
        if cell.across > 1:
            return 0.5 if self.figures or self.centred_header else 0
        return 0.5 if in_header and self.centred_header else aligns[cell.column]

    def _fill(
        self, cell: CellText, lines: list[str], box: Area, align: float, signed: bool
    ) -> None:
        sheet, size, first = self.sheet, self.size, len(self.sheet.pieces)
        in_header, style = sheet.cell.header, Lettering(size, self.bold and cell.header)
        lines = lines[: max(1, int(box.height / self.pitch + 0.01))]
        level = self.header_level if in_header else self.body_level
        level = self.merged_level if cell.down > 1 and not in_header else level
        spare = max(box.height - self.margin - len(lines) * self.pitch, 0)
        y, inner = box.y + self.margin / 2 + level * spare, box.inset(*[self.padding / 2] * 2)
        room = max(box.width - self.padding, size / 2)
        if sheet.chinese and len(lines) > 1 and max(map(len, lines)) == 1:
            height = len(lines) * self.pitch
            sheet.put_upright("".join(lines), box.x + box.width / 2, y + height / 2, height, style)
            lines = []
        for index, line in enumerate(lines):
            width = min(sheet.width(line, size), room)
            left = inner.x + align * (room - width)
            if not align and width < room - size:
                left += size * cell.text.startswith("\t") + self.hang * bool(index)
            line += "..." * (self.leaders and not (cell.column or in_header) and line is lines[-1])
            middle = y + (index + 0.5) * self.pitch
            if self.justified and not align and " " in line and index < len(lines) - 1:
                sheet.put_justified(line, inner.at(middle - size / 2), style)
            elif not chance(self.missed * (5 if line in "-—" else 1 if len(line) < 3 else 0.05)):
                sheet.put(line, left, middle, style, width)
            if signed and left - box.x > 2 * size:
                sheet.put(choice("$$$S"), inner.x, middle, style)
        if in_header and self.band:
            sheet.shade(first, self.band)
        elif self.ruling == "stripes" and cell.row % 2:
            sheet.shade(first, self.stripe)

    def _outline(
        self, cell: CellText, box: Area, heads: int, last: bool, edges: list[float]
    ) -> None:
        sheet, in_header = self.sheet, cell.row < heads
        if self.ruling == "grid" or (self.ruling == "columns" and in_header):
            sheet.across += [(box.x, box.right, y) for y in (box.y, box.bottom)]
            sides = edges[cell.column], edges[cell.column + cell.across]
            hidden = (edges[0], edges[-1]) if self.open_sides else ()
            sheet.down += [(box.y, box.bottom, x) for x in sides if x not in hidden]
        elif self.ruling == "groups" and not cell.column:
            sheet.across.append((edges[0], edges[-1], box.bottom))
        elif self.ruling in ("rows", "stripes"):
            sheet.rule(box.at(box.bottom))
        elif cell.across > 1 and cell.row + cell.down < heads and self.underlined:
            sheet.rule(box.at(box.bottom).inset(0.3, 0.3))
        elif self.ruling == "sums" and cell.column and (in_header or cell.row % 5 == 4 or last):
            sheet.rule(box.at(box.bottom).inset(self.padding / 2, self.padding / 3))

    def _rule_whole(self, edges: list[float], levels: list[float]) -> None:
        """`levels` are the top, the end of the header, and the bottom."""
        sheet, (top, body, bottom) = self.sheet, levels
        if self.ruling == "columns":
            sheet.down += [(body, bottom, x) for x in (edges[1:-1] if self.open_sides else edges)]
        if self.band:
            sheet.across += [(edges[0], edges[-1], y) for y in (top, body)]
        if self.ruling not in ("none", "sums"):
            drawn = (top, bottom) if self.ruling == "grid" else levels
            sheet.across += [(edges[0], edges[-1], y) for y in drawn if chance(0.92)]


def form_grid(sheet: Sheet, area: Area) -> float:
    columns = max(min(randint(6, 14), int(area.width / 2.6)), 3)
    edges = [area.x + area.width * index / columns for index in range(columns + 1)]
    setter = TableSetter(sheet, "grid", uniform(0.9, 1))
    setter.margin, setter.body_level, setter.words = uniform(0.4, 1.8), 0.5, choice([0, 0.5])
    return setter.set(table_texts.form(sheet.text, columns), edges, area.y, area.bottom) + uniform(
        0.4, 1.5
    )
