"""Slides, screenshots, signs and notes."""

from random import choice, randint, uniform

from inkread.models.relations import PieceKind
from inkread.synthesis.layouts import figures, paperwork, prose, tables
from inkread.synthesis.layouts.content import amount, recased
from inkread.synthesis.layouts.sheet import (
    Area,
    Lettering,
    Setter,
    Sheet,
    pale_colour,
    strong_colour,
)
from inkread.synthesis.random_values import chance, log_uniform

TEXT, HEADING = PieceKind.TEXT, PieceKind.HEADING
LARGE = 1.6  # times the smaller text, from which a sign's line is a heading


def cards(sheet: Sheet, area: Area) -> float:
    """Panels side by side, each with a name and a few lines. Returns the y below them."""
    count, align = randint(2, max(2, min(4, int(area.width / 8)))), choice([0, 0.5])
    pictured, framed, ends = uniform(3, 8) * chance(0.5), chance(0.4), []
    name, text = Lettering(uniform(1, 1.3), 1, ink=sheet.accent), Lettering(uniform(0.7, 1))
    for place in area.columns([1] * count, uniform(1.5, 3)):
        if pictured:
            sheet.picture(place.until(place.y + pictured))
        y = sheet.block(
            HEADING, sheet.text.label(3), place.at(place.y + pictured + 0.6), name, align
        )
        below = place.at(y + 0.3).until(y + 7)
        ends.append(sheet.block(TEXT, sheet.text.prose(randint(30, 140)), below, text, align))
        if framed:
            sheet.frame(place.inset(-0.5, -0.5).until(y + 8))
    return max(ends) + uniform(1, 3)


def slide(sheet: Sheet) -> None:
    area = Area(0, 0, width := uniform(22, 48), width * choice([0.5, 0.68]))
    sheet.justified, sheet.space, sheet.indent = False, uniform(0.2, 1), 0
    y = prose.title(sheet, area, choice([0, 0, 0.5]))
    if chance(0.25):
        sheet.shade(0, strong_colour())

    def picture(sheet: Sheet, area: Area) -> float:
        return figures.illustration(sheet, area.until(max(area.bottom - 2, area.y + 6)))

    def table(sheet: Sheet, area: Area) -> float:
        return tables.table(sheet, area, bare=True)

    parts = [prose.items] * 5 + [
        prose.paragraph,
        prose.code,
        prose.formula,
        picture,
        picture,
        table,
    ]
    for place in area.at(y).columns([1] * choice([1, 1, 2]), uniform(1.5, 4)):
        top = prose.heading(sheet, place, 1) if chance(0.25) else place.y
        while top < area.bottom - 2:
            top = choice(parts + [cards] * 2 * (place.width > 24))(sheet, place.at(top))
            if chance(0.4):
                break
        y = max(y, top)
    if chance(0.5):
        prose.running_head(sheet, area.at(max(y, area.bottom) + 1))


def _bar(sheet: Sheet, area: Area, count: int) -> float:
    """A menu, or a row of buttons."""
    first, style = len(sheet.pieces), Lettering(uniform(0.75, 1.1))
    sheet.begin()
    for place in area.inset(0, choice([0, 0.4]) * area.width).columns([1] * count, 1):
        sheet.put_aligned(sheet.text.label(2), place, 0.5, style)
    if chance(0.5):
        sheet.shade(first, choice([strong_colour, pale_colour])())
        sheet.frame(area.at(area.y - 0.6).until(area.y + 1.6))
    return area.y + uniform(2.2, 4)


def _chat(sheet: Sheet, area: Area) -> float:
    y, own, named = area.y, choice([strong_colour, pale_colour])(), chance(0.3)
    small = Lettering(0.72, ink=(0.55, 0.55, 0.55))
    while y < area.bottom:
        if chance(0.2):
            y = sheet.block(TEXT, f"{randint(0, 23)}:{randint(10, 59)}", area.at(y), small, 0.5) + 1
        mine, text = chance(0.5), choice([sheet.text.label(6), sheet.text.prose(randint(20, 150))])
        width = min(sheet.width(text) + 0.5, 0.65 * area.width)
        bubble = Area(area.right - 4 - width if mine else area.x + 4, y, width)
        sheet.picture(Area(area.right - 2.6 if mine else area.x, y - 0.6, 2.6, y + 2))
        if named and not mine:
            bubble = bubble.at(
                sheet.block(TEXT, sheet.text.label(1), area.at(y).inset(3.4), small) + 0.6
            )
        first = len(sheet.pieces)
        y = sheet.block(TEXT, text, bubble)
        sheet.shade(first, own if mine else pale_colour())
        sheet.frame(bubble.inset(-0.6, -0.6).at(bubble.y - 0.6).until(y + 0.3))
        y += uniform(1.8, 2.8)
    return y


def _entries(sheet: Sheet, area: Area) -> float:
    """An app's list: a name with a value beside it, and perhaps a smaller line below."""
    y, detailed, valued, ruled = area.y, chance(0.6), chance(0.7), chance(0.6)
    inner, gap, bold = area.inset(choice([0, 3.5])), uniform(0.8, 2.2), chance(0.3)
    small = Lettering(uniform(0.72, 0.9), ink=(0.55, 0.55, 0.55))
    while y < area.bottom:
        sheet.begin()
        sheet.put_aligned(sheet.text.label(4), inner.at(y).inset(0, 6), 0, Lettering(bold=bold))
        sheet.put_aligned(choice([amount(), sheet.text.label(1)]) * valued, inner.at(y), 1, small)
        y += 1.4
        if detailed:
            y = sheet.block(TEXT, sheet.text.label(8), inner.at(y), small)
        if ruled:
            sheet.rule(inner.at(y + gap / 2))
        y += gap
    return y


def phone(sheet: Sheet) -> None:
    area, sheet.justified = Area(0, 0, uniform(19, 28), uniform(20, 48)), False
    sheet.begin()
    for text, align in (f"{randint(0, 23)}:{randint(10, 59)}", 0.02), (f"{randint(5, 99)}%", 1):
        sheet.put_aligned(text * chance(0.7), area, align, Lettering(0.8))
    y = sheet.block(
        HEADING, sheet.text.label(3), area.at(2.5), Lettering(uniform(1.05, 1.3), 1), 0.5
    )
    y = choice([_chat, _entries])(sheet, area.at(y + 2))
    if chance(0.5):
        _bar(sheet, area.at(y + 1), randint(2, 5))


def window(sheet: Sheet) -> None:
    """A web page, a program's window, or an editor."""
    area, sheet.justified = Area(0, 0, uniform(40, 90), uniform(15, 45)), False
    sheet.indent, sheet.space = 0, uniform(0.5, 1.3)
    if chance(0.25):
        prose.code(sheet, area, 40)
        return
    area = area.at(_bar(sheet, area, randint(3, 9)))
    if chance(0.6):
        menu, area = area.columns([1, uniform(3, 5)], uniform(2, 5))
        y, pitch = menu.y, uniform(1.5, 2.8)
        for _ in range(randint(3, 14)):
            sheet.begin()
            sheet.put_aligned(sheet.text.label(3), menu.at(y).inset(choice([0, 0, 1])), 0)
            y += pitch
    y = prose.title(sheet, area, 0) if chance(0.6) else area.y
    parts: list[Setter] = [prose.paragraph] * 3
    parts += prose.heading, prose.items, prose.code, tables.table, cards, paperwork.fields, _entries
    while y < area.bottom:
        y = choice(parts)(sheet, area.at(y).until(y + 12))


def advertisement(sheet: Sheet, area: Area) -> float:
    """Short lines of many sizes."""
    first, y, align, loose = len(sheet.pieces), area.y + 0.5, choice([0, 0.5, 0.5]), chance(0.3)
    while y < area.bottom - 1:
        size = choice([1, log_uniform(0.8, 3.5)])
        style = Lettering(size, chance(0.6), ink=choice([None, strong_colour()]))
        words = max(min(int(area.width / size / 3), 7), 1)
        text = recased(
            sheet.text.label(words) if chance(0.8) else sheet.text.value(), "plain", "upper"
        )
        sheet.begin(HEADING if size > LARGE and len(text) > 1 and text[0].isalpha() else TEXT)
        sheet.put_aligned(text, area.at(y), uniform(0, 1) if loose else align, style)
        y += size * uniform(1.1, 1.5) + choice([0, 0, uniform(0, 4)])
    if chance(0.6):
        sheet.shade(first, choice([strong_colour, pale_colour])())
        sheet.frame(area.until(y))
    if chance(0.3):
        sheet.picture(area.inset(0, choice([0, area.width / 2])).until(y))
    return y + 1


def sign(sheet: Sheet) -> None:
    area = Area(0, 0, uniform(8, 40), uniform(3, 25))
    for place in area.columns([1] * choice([1, 1, 1, 2]), uniform(4, 12)):
        advertisement(sheet, place.at(uniform(0, 3)))


def listing(sheet: Sheet) -> None:
    """A long list or a log. Each line is a block, however long it is."""
    sheet.pitch, words = uniform(1.2, 2.2), randint(3, 10)
    start = choice(["", "", "{number} ", "{number}. ", "{date} ", "• "])
    mixed, stop, first = chance(0.4), choice(["", "", "."]), choice([1, randint(1, 5000)])
    for index in range(choice([randint(3, 12), randint(10, 120)])):
        text = choice([sheet.content.chinese, sheet.content.english]) if mixed else sheet.text
        lead = start.format(number=first + index, date=text.date())
        sheet.begin()
        sheet.put(lead + text.phrase(randint(words // 2 + 1, words)) + stop, 0, index * sheet.pitch)


def note(sheet: Sheet) -> None:
    """A few lines, as in a cropped screenshot."""
    area = Area(0, 0, uniform(12, 45), uniform(2, 14))
    y = prose.title(sheet, area) if chance(0.25) else 0.0
    if chance(0.2):
        part = choice([prose.verse, prose.verse, prose.paragraph, prose.items])
        for place in area._replace(width=uniform(22, 55)).at(y).columns([1, 1], uniform(1.5, 6)):
            part(sheet, place.until(y + area.height))
        return
    parts = [prose.short_lines] * 2 + [prose.paragraph] * 2 + [prose.items, prose.contents]
    parts += [paperwork.fields, paperwork.totals, prose.verse]
    if chance(0.2):
        y = sheet.block(TEXT, sheet.text.label(6), area.at(y)) + sheet.space
    for _ in range(choice([1, 1, 2, 3])):
        y = choice(parts)(sheet, area.at(y).until(y + area.height))
