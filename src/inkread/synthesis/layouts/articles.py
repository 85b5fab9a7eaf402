"""Pages of books, papers, reports, newspapers and magazines."""

from random import choice, randint, uniform

from inkread.models.relations import PieceKind
from inkread.synthesis.layouts import figures, paperwork, prose, screens, table_texts, tables
from inkread.synthesis.layouts.content import recased
from inkread.synthesis.layouts.sheet import (
    Area,
    Lettering,
    Setter,
    Sheet,
    pale_colour,
    strong_colour,
)
from inkread.synthesis.random_values import chance

LEAST_FIGURE = 9  # of height


def callout(sheet: Sheet, area: Area) -> float:
    """Text in a frame, or on a tint."""
    first, inner = len(sheet.pieces), area.at(area.y + 0.8).inset(0.8, 0.8)
    y = prose.heading(sheet, inner, 2) if chance(0.6) else inner.y
    y = column(
        sheet,
        inner.at(y).until(min(y + uniform(2, 14), area.bottom)),
        [prose.paragraph, prose.items],
    )
    if chance(0.6):
        sheet.shade(first, pale_colour())
    sheet.frame(area.until(y + 0.3))
    return y + uniform(1, 2)


def beside_picture(sheet: Sheet, area: Area) -> float:
    """Text that flows around a picture."""
    first, share, height = len(sheet.pieces), uniform(0.3, 0.55), uniform(4, 12)
    left, right = area.columns(
        [share, 1 - share] if (leads := chance(0.5)) else [1 - share, share], 1
    )
    picture, narrow = (left, right) if leads else (right, left)
    sheet.picture(picture.until(area.y + height))
    sheet.begin()
    y = sheet.lines(sheet.text.prose(3 * height * narrow.width), narrow.until(area.y + height))
    last = sheet.pieces[-1]
    if len(sheet.pieces) > first and last.right > narrow.right - 2 and y > area.y + height:
        y = sheet.lines(sheet.text.prose(randint(40, 300)), area.at(y))
    return max(y, area.y + height) + sheet.space


# How likely a page is to have each part, and at most how often it is drawn.
_PARTS: dict[Setter, tuple[float, int]] = {
    prose.heading: (0.85, 4), prose.items: (0.4, 2), tables.table: (0.5, 4),
    figures.figure: (0.35, 2), prose.formula: (0.15, 4), prose.code: (0.08, 4),
    paperwork.fields: (0.08, 2), prose.contents: (0.04, 3), prose.questions: (0.08, 3),
    prose.references: (0.06, 3), prose.short_lines: (0.12, 1), tables.twins: (0.12, 1),
    prose.verse: (0.03, 2), callout: (0.07, 1), beside_picture: (0.05, 1),
}  # fmt: skip


def _mix() -> list[Setter]:
    parts: list[Setter] = [prose.paragraph] * randint(0, 8)
    for part, (share, most) in _PARTS.items():
        parts += [part] * (chance(share) * randint(1, most))
    return parts + [tables.table] * (set(parts) <= {prose.heading})


def column(sheet: Sheet, area: Area, parts: list[Setter], continued: bool = False) -> float:
    y, last = area.y, None
    if continued and prose.paragraph in parts and chance(0.5):
        y = prose.paragraph(sheet, area, continued=True)
    while y < area.bottom:
        part, room = choice(parts), area.bottom - y
        if part is last is prose.heading and chance(0.75):
            continue
        if room < (LEAST_FIGURE if part is figures.figure else 2.5):
            part = prose.paragraph
        y, last = max(part(sheet, area.at(y)), y + 0.1), part
    return y


def columns(
    sheet: Sheet, area: Area, shares: list[float], parts: list[Setter], gutter: float
) -> float:
    ends, ruled = [], chance(0.15)
    places = area.columns(shares, gutter)
    for place in places:
        short = place is places[-1] and chance(0.2)
        bottom = uniform(area.y + 2, area.bottom) if short else area.bottom
        ends.append(column(sheet, place.until(bottom), parts, continued=True))
        if ruled and place is not places[0]:
            sheet.down.append((area.y, area.bottom, place.x - gutter / 2))
    return max(ends)


def _with_margins(sheet: Sheet, area: Area, body: Setter) -> None:
    y = area.y
    if chance(0.65):
        y = prose.running_head(sheet, area)
        if chance(0.4):
            sheet.rule(area.at(y + 0.4))
        y += uniform(0.9, 4)
    y = body(sheet, area.at(y))
    if chance(0.15):
        y = prose.footnotes(sheet, area.at(y + choice([0.5, uniform(0, 8)])))
    if chance(0.7):
        y += choice([uniform(0.8, 4), uniform(1, 4), uniform(4, 30)])
        if chance(0.25):
            sheet.rule(area.at(y - 0.5))
        prose.running_head(sheet, area.at(y))
    if chance(0.05):
        sheet.begin(PieceKind.RUNNING_HEAD)
        text, x = sheet.text.label(8), choice([area.x - 3, area.right + 3])
        sheet.put_upright(
            text, x, uniform(5, max(y, 6)), sheet.width(text), Lettering(uniform(0.7, 1.5))
        )


def _body(sheet: Sheet, area: Area, count: int) -> float:
    parts, gutter, y = _mix(), uniform(0.7, 3.5), area.y
    sheet.mathematical = prose.formula in parts
    uneven = count == 2 and chance(0.15)
    shares = choice([[0.7, 0.3], [0.3, 0.7]]) if uneven else [1.0] * count
    margin = uniform(2, 12) * (count == 1 and area.width > 36 and chance(0.2))
    while y < area.bottom:
        if chance(0.22 if y == area.y else 0.1):
            y = prose.front_matter(sheet, area.at(y))
        elif count > 1 and chance(0.25):
            style = Lettering(uniform(1.1, 2.2), chance(0.6))
            y = sheet.block(
                PieceKind.HEADING,
                sheet.text.label(5),
                area.at(y + 0.5),
                style,
                choice([0, 0.5, 0.5]),
            )
            y += uniform(0.2, 1.5)
        if (count > 1 or margin) and chance(0.3):
            wide: list[Setter] = [figures.figure, tables.table, tables.table, prose.paragraph]
            y = choice(wide)(sheet, area.at(y).until(y + 20)) + 0.7
        bottom = area.bottom if chance(0.7) else y + uniform(8, 30)
        y = columns(
            sheet, area.at(y).until(max(bottom, y + 3)).inset(margin), shares, parts, gutter
        )
        y += uniform(0.5, 2)
    return y


def _page_height() -> float:
    return choice([uniform(10, 35), uniform(35, 65), uniform(45, 85)])


def article(sheet: Sheet) -> None:
    count = choice([1] * 7 + [2] * 5 + [3, 3])
    area = Area(0, 0, max(uniform(30, 68), count * uniform(12, 22)), _page_height())
    _with_margins(sheet, area, lambda sheet, area: _body(sheet, area, count))


def spread(sheet: Sheet) -> None:
    """Two facing pages."""
    width, height, count = uniform(24, 45), uniform(25, 48), choice([1, 1, 1, 2])
    for x in 0, width + uniform(3, 14):
        area = Area(x, choice([0, uniform(-1.5, 1.5)]), width, height)
        _with_margins(sheet, area, lambda sheet, area: _body(sheet, area, count))


def notebook(sheet: Sheet) -> None:
    """Handwriting on lined paper."""
    area, sheet.pitch = Area(0, 0, uniform(20, 36), uniform(15, 45)), uniform(1.3, 2)
    sheet.justified, sheet.space, sheet.broken = False, 0, 0.15
    parts: list[Setter] = [
        prose.paragraph,
        prose.items,
        prose.items,
        prose.short_lines,
        prose.heading,
    ]

    def grid(sheet: Sheet, area: Area) -> float:
        cells = [cell._replace(header=False) for cell in table_texts.any_table(sheet.text)]
        return tables.table(
            sheet, area.until(area.y + 3), cells, choice(["grid", "columns"]), bare=True
        )

    bottom = column(sheet, area, [*parts, choice([grid, prose.formula])])
    for line in range(int(bottom / sheet.pitch) + 1):
        sheet.rule(area.inset(-1, -1).at(1.1 + line * sheet.pitch))
    if chance(0.5):  # writing hides the lines
        sheet.across = [rule for rule in sheet.across if chance(0.5)]
    for piece in sheet.pieces:
        piece.style = piece.style._replace(size=uniform(0.85, 1.2), bold=0)
        piece.y += uniform(-0.1, 0.1)


def lone_table(sheet: Sheet) -> None:
    area = Area(0, 0, uniform(18, 80), _page_height())
    if chance(0.2):
        tables.twins(sheet, area)
    else:
        tables.table(sheet, area, bare=chance(0.8))


def annual_report(sheet: Sheet) -> None:
    def statement(sheet: Sheet, area: Area) -> float:
        ruling = sheet.text.pick("grid|grid|grid|sums|book", "sums|sums|stripes|stripes|rows")
        return tables.table(sheet, area, table_texts.accounts(sheet.text), ruling, chance(0.7))

    def applies(sheet: Sheet, area: Area) -> float:
        y = prose.heading(sheet, area)
        text = sheet.text.pick("□适用 √不适用|√适用 □不适用|无", "None.|Not applicable.")
        return sheet.block(PieceKind.TEXT, text, area.at(y)) + sheet.space

    def body(sheet: Sheet, area: Area) -> float:
        y = area.y
        if chance(0.5):
            style = Lettering(uniform(1, 1.2), 1)
            sheet.begin(PieceKind.HEADING)
            for _ in range(randint(1, 3)):
                y = sheet.lines(
                    recased(sheet.text.label(7), "upper", "title"), area.at(y), style, 0, 0.5
                )
            y += uniform(0.3, 2)
            if chance(0.5):
                return statement(sheet, area.at(y).until(y + choice([0, 30])))
        parts: list[Setter] = [
            statement,
            statement,
            prose.paragraph,
            prose.paragraph,
            prose.heading,
        ]
        return column(
            sheet, area.at(y), parts + [applies] * (2 * sheet.chinese), continued=y == area.y
        )

    _with_margins(sheet, Area(0, 0, uniform(40, 75), _page_height()), body)


def with_sidebar(sheet: Sheet) -> None:
    """A broker's report or a brochure: a narrow column of short parts beside the text."""

    def facts(sheet: Sheet, area: Area) -> float:
        cells = table_texts.clipped(table_texts.properties(sheet.text), 10, 2)
        return tables.table(sheet, area, cells, choice(["none", "rows", "book"]), bare=True)

    def sidebar(sheet: Sheet, area: Area) -> float:
        with sheet.scaled(area, factor := uniform(0.7, 1)) as inner:
            return area.y + factor * short_parts(sheet, inner)

    def short_parts(sheet: Sheet, area: Area) -> float:
        y, first, pitch = area.y + uniform(0, 3), len(sheet.pieces), sheet.pitch
        sheet.pitch = min(pitch, uniform(1.1, 1.6))
        parts: list[Setter] = [
            facts,
            prose.short_lines,
            prose.short_lines,
            prose.items,
            paperwork.fields,
        ]
        while y < area.bottom:
            y = prose.heading(sheet, area.at(y), 2)
            if chance(0.2):
                y = figures.illustration(sheet, area.at(y).until(y + uniform(7, 11)))
            else:
                y = choice(parts)(sheet, area.at(y).until(y + 9))
        if chance(0.3):
            sheet.shade(first, pale_colour())
        sheet.pitch = pitch
        return y

    def body(sheet: Sheet, area: Area) -> float:
        y = prose.front_matter(sheet, area) if chance(0.7) else area.y
        share, leads, ends = uniform(0.22, 0.36), chance(0.45), []
        shares = [share, 1 - share] if leads else [1 - share, share]
        places = area.at(y).columns(shares, gutter := uniform(1, 3))
        for place, is_sidebar in zip(places, (leads, not leads), strict=True):
            if is_sidebar:
                ends.append(
                    sidebar(
                        sheet, place.until(choice([uniform(y + 8, area.bottom), area.bottom + 8]))
                    )
                )
            else:
                parts: list[Setter] = [prose.paragraph] * 4 + [
                    prose.heading,
                    prose.items,
                    tables.table,
                ]
                end = column(sheet, place.until(max(area.bottom - 6, y + 10)), parts)
                if chance(0.5):
                    cells = table_texts.accounts(sheet.text)
                    end = tables.table(sheet, place.at(end).until(end + 8), cells, bare=chance(0.5))
                ends.append(end)
        sheet.down += [(y, max(ends), places[1].x - gutter / 2)] * chance(0.4)
        return max(ends)

    _with_margins(sheet, Area(0, 0, uniform(45, 68), uniform(35, 70)), body)


def newspaper(sheet: Sheet) -> None:
    """Stories, pictures and advertisements on a grid of columns."""
    count, measure, gutter = randint(2, 6), uniform(10, 18), uniform(0.7, 1.8)
    sheet.pitch, sheet.space = min(sheet.pitch, uniform(1, 1.5)), choice([0, 0, 0, sheet.space])
    sheet.broken = choice([sheet.broken, 0.25])
    sheet.indent, ruled = sheet.indent or uniform(0.8, 2) * (not sheet.space), chance(0.5)

    def story(area: Area, count: int) -> float:
        first, y = len(sheet.pieces), area.y
        if chance(0.15):
            with sheet.scaled(area, factor := uniform(0.9, 2)) as inner:
                return area.y + factor * screens.advertisement(sheet, inner)
        if chance(0.25) and area.height > 16:
            y = figures.illustration(sheet, area.until(y + uniform(0.25, 0.5) * area.height))
        size = uniform(1.1, 1.6 + 0.7 * count)
        style = Lettering(size, chance(0.8), ink=choice([None, None, strong_colour()]))
        align = choice([0, 0, 0.5])
        y = sheet.block(
            PieceKind.HEADING, sheet.text.label(8), area.at(y).until(y + 8), style, align
        )
        if chance(0.4):
            style = Lettering(uniform(0.8, 1.25), chance(0.5), chance(0.3))
            y = sheet.block(PieceKind.TEXT, sheet.text.label(14), area.at(y + 0.3), style, align)
        places = (
            area.at(y + uniform(0.2, 1)).until(max(area.bottom, y + 4)).columns([1] * count, gutter)
        )
        pictured, depth = (
            randint(1, count) if chance(0.35) else count,
            uniform(0.3, 0.7) * places[0].height,
        )
        if pictured < count:
            sheet.picture(
                Area(
                    places[pictured].x,
                    places[0].y,
                    area.right - places[pictured].x,
                    places[0].y + depth,
                )
            )
        parts: list[Setter] = [prose.paragraph] * 9 + [prose.heading] * chance(0.4)
        y = max(
            column(sheet, place.at(place.y + (depth + 1) * (index >= pictured)), parts, index > 0)
            for index, place in enumerate(places)
        )
        if chance(0.15):
            sheet.shade(first, pale_colour())
        return y

    def divided(area: Area, count: int) -> float:
        if count > 1 and chance(0.45):
            left = randint(1, count - 1)
            one, other = area.columns([left, count - left], gutter * uniform(1, 1.6))
            sheet.down += [(area.y, area.bottom, (one.right + other.x) / 2)] * ruled
            return max(divided(one, left), divided(other, count - left))
        if area.height > 26 and chance(0.65):
            y = divided(area.until(area.y + uniform(0.3, 0.7) * area.height), count) + uniform(
                0.3, 1.5
            )
            sheet.across += [(area.x, area.right, y)] * ruled
            return divided(area.at(y + 0.7), count) if y < area.bottom - 6 else y
        return story(area, count)

    area = Area(0, 0, count * (measure + gutter), uniform(25, 260 / count if count > 3 else 70))
    _with_margins(sheet, area, lambda _, area: divided(area, count))
