"""Sets the blocks of running text. Each function returns the y below what it set."""

from random import Random, choice, gauss, randint, uniform
from typing import NamedTuple

from inkread.models.relations import PieceKind
from inkread.synthesis.layouts import content
from inkread.synthesis.layouts.sheet import (
    BODY,
    MONOSPACE_WIDTH,
    Area,
    Lettering,
    Sheet,
    pale_colour,
    strong_colour,
    words_of,
)
from inkread.synthesis.random_values import chance

NUMERALS = "一二三四五六七八九"
TEXT, HEADING = PieceKind.TEXT, PieceKind.HEADING


def paragraph(sheet: Sheet, area: Area, continued: bool = False) -> float:
    text = sheet.text.prose(choice([40, 100, 200, 400, 700]) * uniform(0.5, 1.5))
    style, lead, indent = BODY, None, sheet.indent
    if continued:
        text, indent = text[randint(1, len(text)) // 2 :].strip() or text, 0
    elif chance(0.07):
        text = sheet.text.phrase(randint(2, 8)) + sheet.text.pick("：|。|，|", ":|.|,|")
    elif chance(0.1):  # a heading that runs in
        start = choice(["", "", "", f"{randint(1, 9)}. ", f"({randint(1, 9)}) "])
        text = start + sheet.text.label(4) + sheet.text.pick("：|。", ": |. ") + text
        share = uniform(0.2, 1)
        lead = Lettering(italic=share) if chance(0.2) else Lettering(bold=share)
    elif sheet.seed % 16 == 0:  # the numbered clauses of a contract or a standard
        text = f"{randint(1, 9)}.{randint(1, 9)}.{randint(1, 12)} {text}"
        lead, indent = Lettering(bold=0.2), choice([0, indent])
    elif chance(0.06):
        style = choice([Lettering(bold=1), Lettering(italic=1), Lettering(ink=strong_colour())])
    if sheet.mathematical and chance(0.8):
        words = words_of(text[: choice([15, 40, 100, 300])])
        for _ in range(randint(0, 1 + len(words) // 5)):
            words.insert(randint(1, len(words)), content.formula(choice([3, 8, 20])) + " ")
        text, indent = "".join(words), choice([0, indent])
    if chance(0.03) and area.width > 20:  # a quotation
        area, style = area.inset(2.5, choice([0, 2.5])), style._replace(size=uniform(0.85, 1))
    first = len(sheet.pieces)
    sheet.begin()
    y = sheet.lines(text, area, style, indent, lead=lead)
    for piece in sheet.pieces[first:]:
        if chance(0.02):
            piece.style = piece.style._replace(bold=uniform(0.2, 1))
    if chance(sheet.broken + 0.02):
        sheet.cut_at(first, area.x + area.width * choice([uniform(0.05, 0.95), uniform(0.8, 0.95)]))
    return y + sheet.space


class _HeadingStyle(NamedTuple):
    text: Lettering
    number: str  # a format, or empty
    case: str
    align: float
    tab: float  # between a number that stands apart and the text
    before: float
    after: float
    trim: str


def _heading_style(sheet: Sheet, level: int) -> _HeadingStyle:
    """The same for all headings of a level on one page."""
    draw = Random(sheet.seed + level)
    size = draw.choice([1, 1, draw.uniform(1.03, 1.25), draw.uniform(1.1, 1.7 - 0.2 * level)])
    numbers = [["{a}", "{a}."], ["{a}.{b}", "{a}.{b}."], ["{a}.{b}.{c}", "{a}.{b}.{c}."]][level]
    if sheet.chinese:
        numbers += [
            ["{n}、", "第{n}章", "第{n}节"],
            ["（{n}）", "{a}、", "{n}、"],
            ["{a}、", "({a})"],
        ][level]
    else:
        numbers += [["IV.", "NOTE {a} -", "A"], ["B.", "Item {a}."], ["(b)"]][level]
    number = draw.choice(numbers) if draw.random() < 0.5 else ""
    case, ink = (
        draw.choice(["plain", "title"] * 2 + ["upper"]),
        sheet.accent if draw.random() < 0.7 else None,
    )
    italic = not sheet.chinese and draw.random() < 0.1 + 0.12 * level
    marked = size > 1.15 or italic or ink or number or (case == "upper" and not sheet.chinese)
    bold = not marked or draw.random() < (0.4 if italic else 0.72)
    plain = size < 1.15 and not (bold or ink or italic)
    return _HeadingStyle(
        Lettering(size, bold, italic, ink),
        number,
        case,
        0.5 * (draw.random() < (0.05 if level else 0.25)),
        draw.uniform(0.7, 2) * (draw.random() < 0.3),
        draw.choice([0.6 * plain, draw.uniform(0.3, 1.6), draw.uniform(0.5, 2)]),
        draw.choice([0, draw.uniform(0.2, 1.1), draw.uniform(0.2, 1.1)]),
        draw.choice([""] * 14 + ["rule", "rule", "band", "colon"]),
    )


def heading(sheet: Sheet, area: Area, level: int | None = None) -> float:
    own = _heading_style(sheet, choice([0, 0, 1, 1, 2]) if level is None else level)
    text = sheet.text.heading(choice([1, 2, 2, 3, 4, 6, 10]))
    text = content.recased(text, own.case)
    text += sheet.text.pick("：", ":") * (own.trim == "colon")
    number = own.number.format(
        a=randint(1, 9), b=randint(1, 12), c=randint(1, 4), n=choice(NUMERALS)
    )
    area, first = area.at(area.y + own.before).until(area.bottom + 4), len(sheet.pieces)
    sheet.begin(HEADING)
    if number and own.tab and not own.align:
        y = sheet.hanging(
            number, text, area, sheet.width(number, own.text.size) + own.tab, own.text
        )
    else:
        indent = sheet.indent * (sheet.seed % 3 == 0 and not own.align)
        y = sheet.lines(f"{number} {text}".strip(), area, own.text, indent, own.align)
    if own.trim == "rule":
        sheet.rule(area.at(y))
    elif own.trim == "band":
        sheet.shade(first, sheet.accent or pale_colour())
        sheet.frame(area.at(area.y - 0.3).until(y))
    return y + own.after + 0.3 * bool(own.trim)


def title(sheet: Sheet, area: Area, align: float | None = None) -> float:
    align = choice([0, 0.5]) if align is None else align
    style = Lettering(uniform(1.25, choice([2, 3])), chance(0.7), ink=choice([None, sheet.accent]))
    text = content.recased(
        sheet.text.phrase(choice([2, 3, 5, 8, 13])), "plain", "plain", "title", "upper"
    )
    if sheet.chinese and len(text) < 5 and chance(0.5):  # spaced out
        sheet.begin(HEADING)
        step = uniform(1.5, 4) * style.size
        for index, character in enumerate(text):
            x = area.x + align * (area.width - step * (len(text) - 0.5)) + step * index
            sheet.put(character, x, area.y + style.size / 2, style)
        return area.y + style.size + uniform(0.5, 2)
    area = area.inset(*[align * uniform(0, 0.3) * area.width] * 2).until(area.y + 8)
    return sheet.block(HEADING, text, area, style, align) + uniform(0.2, 1.8)


def front_matter(sheet: Sheet, area: Area) -> float:
    """A title, with authors, their places and perhaps an abstract."""
    y = title(sheet, area, align := choice([0, 0.5]))
    for index in range(choice([0, 1, 2, 3, 4])):
        names = sheet.text.pick("，| ", ", ").join(
            sheet.text.label(2) for _ in range(randint(1, 8))
        )
        text = choice([names.title(), sheet.text.phrase(randint(2, 14)), sheet.text.date()])
        size = uniform(0.7, 1 if index else 1.25)
        style = Lettering(size, chance(0.15 if index else 0.35), chance(0.2))
        y = sheet.block(TEXT, text, area.at(y), style, align) + uniform(0, 1)
    if chance(0.35):
        inner = area.inset(*[choice([0, uniform(0, 0.15)]) * area.width] * 2)
        if chance(0.6):
            name = sheet.text.pick("摘要|摘 要", "Abstract|ABSTRACT|Summary")
            y = sheet.block(
                HEADING, name, inner.at(y + 0.5), Lettering(uniform(0.85, 1.2), 1), align
            )
        y = sheet.block(TEXT, sheet.text.prose(randint(300, 900)), inner.at(y), Lettering(0.9))
        words = sheet.text.pick("关键词：", "Keywords: ") + sheet.text.phrase(6)
        y = sheet.block(TEXT, words, inner.at(y + 0.4), Lettering(0.9, 0.2))
    return y + uniform(0.5, 2)


def items(sheet: Sheet, area: Area, depth: int = 0) -> float:
    markers = [
        "•",
        "•",
        "•",
        "",
        "-",
        "{}.",
        "{}.",
        "({})",
        "{})",
        "{}",
        "A.",
        sheet.text.pick("①|{}、", "a."),
    ]
    pattern, y = choice(markers), area.y
    style = Lettering(1 if chance(0.75) else uniform(0.75, 0.95))
    length, tab, apart = choice([15, 30, 80, 200, 400]), uniform(1, 3), chance(0.5)
    space, nested = sheet.space * choice([0, 0.5, 1]), depth < 2 and chance(0.2)
    lead = style._replace(bold=uniform(0.3, 1)) if length > 30 and chance(0.2) else None
    area = area.inset(choice([0, 0, uniform(0, 3)]))
    indent = choice([-tab, -tab, 0])
    for index in range(randint(2, 7)):
        if length > 30:
            text = sheet.text.prose(length * uniform(0.4, 1.5))
        else:
            text = sheet.text.label(length // 4) + sheet.text.pick("||；|。", "||.|;")
        marker = pattern.format(index + 1)
        sheet.begin()
        if apart:
            sheet.put(marker * chance(0.93), area.x, y + style.size / 2, style)
            inner = area.at(y).inset(max(tab, sheet.width(marker) + 0.4))
            y = sheet.lines(text, inner, style, lead=lead)
        else:
            text = f"{marker} {text}".strip()
            y = sheet.lines(text, area.at(y).inset(-indent), style, indent, lead=lead)
        if (y := y + space) > area.bottom:
            break
        if nested and chance(0.5) and area.width > 14:
            y = items(sheet, area.at(y).inset(tab + 0.5).until(min(area.bottom, y + 5)), depth + 1)
    return y + sheet.space * (not depth)


def references(sheet: Sheet, area: Area) -> float:
    pattern, style = choice(["[{}]", "[{}]", "{}.", ""]), Lettering(uniform(0.78, 1))
    y, apart, space, start = area.y, chance(0.5), choice([0, 0, 0.5]), randint(1, 30)
    for index in range(start, start + randint(4, 25)):
        names = ", ".join(f"{sheet.text.phrase(1)} {choice('ABJKM')}" for _ in range(randint(1, 5)))
        source = f"{sheet.text.label(3)}, {randint(1980, 2026)}, {index}: {index}-{3 * index}."
        text, marker = f"{names}. {sheet.text.label(12)}. {source}", pattern.format(index)
        sheet.begin()
        if apart and marker:
            y = sheet.hanging(marker, text, area.at(y), 2.4, style) + space
        else:
            y = sheet.lines(f"{marker} {text}".strip(), area.at(y).inset(1.5), style, -1.5) + space
        if y > area.bottom:
            break
    return y + sheet.space


def contents(sheet: Sheet, area: Area) -> float:
    y, dots, numbered, pitch = area.y, chance(0.65), chance(0.7), sheet.pitch * uniform(1, 1.7)
    bold, apart = chance(0.5), chance(0.3)
    for index in range(randint(3, 24)):
        chapter = index % 4 == 0
        style, x = Lettering(bold=bold and chapter), area.x + 1.5 * (not chapter and bold)
        number = (f"{index // 4 + 1}" + f".{index % 4}" * (not chapter)) * numbered
        text = sheet.text.label(int(area.width / 6)) + "..." * (dots and chance(0.8))
        sheet.begin()
        if apart and number:
            sheet.put(number, x, y + 0.5, style)
            sheet.put(text, x + 2.8, y + 0.5, style)
        else:
            sheet.put(f"{number} {text}", x, y + 0.5, style)
        page = ("..." * (dots and chance(0.3)) + str(3 + 4 * index)) * chance(0.9)
        sheet.put_aligned(page, area.at(y), 1, style)
        if (y := y + pitch) > area.bottom:
            break
    return y + sheet.space


def questions(sheet: Sheet, area: Area) -> float:
    """Numbered exercises, with short choices side by side."""
    y = area.y
    for number in range(1, randint(2, 5)):
        sheet.begin()
        text = f"{number}. {sheet.text.prose(choice([12, 40, 120]))}"
        y = sheet.lines(text, area.at(y).inset(1.2), indent=-1.2)
        across = min(choice([1, 2, 2, 4]), int(area.width / 7) or 1)
        for index, mark in enumerate(
            choice(["ABCD", "ABCD", "abcd", "①②③④", "1234"]) * chance(0.7)
        ):
            if index % across == 0:
                sheet.begin()
            text = (f"({mark}) " if mark.isdigit() else f"{mark}. ") + sheet.text.label(2)
            x = area.x + 1.2 + index % across * (area.width - 1.2) / across
            sheet.put(text[: 7 if sheet.chinese else 12], x, y + 0.5)
            y += sheet.pitch * (index % across == across - 1 or index == 3)
        if y > area.bottom:
            break
    return y + sheet.space


def short_lines(sheet: Sheet, area: Area) -> float:
    """Lines that were written one by one: an address, a signature or a notice."""
    align, y = choice([0, 0, 0, 0.5, 1]), area.y
    area = area.inset(choice([0, 0, 0, sheet.indent, area.width / 2]))
    named, words = chance(0.2), max(min(int(area.width / 3.5), 9), 1)
    for index in range(randint(2, 8)):
        text = choice([sheet.text.label(words), sheet.text.label(words), sheet.text.value()])
        sheet.begin()
        sheet.put_aligned(text, area.at(y), align, Lettering(bold=named and not index))
        if (y := y + sheet.pitch) > area.bottom:
            break
    return y + uniform(0.3, 1.5)


def verse(sheet: Sheet, area: Area) -> float:
    draw, y = Random(sheet.seed), area.y
    align, count, words = draw.choice([0, 0, 0.5]), draw.randint(3, 10), draw.randint(3, 6)
    for index in range(count):
        text = sheet.text.phrase(words) + sheet.text.pick("，。"[index % 2], ",|,|.|;|")
        sheet.begin()
        sheet.put_aligned(text, area.at(y), align)
        y += sheet.pitch
    return y + uniform(0.5, 1.5)


def formula(sheet: Sheet, area: Area) -> float:
    sheet.begin(PieceKind.FORMULA)
    left, y = area.x + area.width * uniform(0.05, 0.35), area.y - 0.3
    for _ in range(choice([1, 1, 1, 2, 3])):
        x, tall = left, chance(0.5)
        y += 1.1 + 0.6 * tall
        for _ in range(randint(1, 5)):
            text = content.formula(choice([2, 4, 8, 16, 30]))
            if x > left and x + sheet.width(text) > area.right - 3:
                break
            width = min(sheet.width(text), area.right - x)
            style = Lettering(
                uniform(0.7, 1.2) if tall else uniform(0.9, 1.6), italic=uniform(0, 1)
            )
            if tall and chance(0.5):
                sheet.put(text, x, y - 0.7, style, width)
                sheet.put(content.formula(len(text)), x + uniform(-0.3, 0.5), y + 0.7, style)
                sheet.across.append((x, x + width, y))
            else:
                sheet.put(text, x, y + gauss(0, 0.1), style, width)
            x += width + uniform(0.1, 1.5)
        if chance(0.4):
            sheet.put(f"({randint(1, 30)})", area.right - 1.8, y)
        y += 0.7 + 0.6 * tall
    return y + 0.6


def code(sheet: Sheet, area: Area, most: int = 14) -> float:
    size, first, y = uniform(0.75, 1), len(sheet.pieces), area.y + 0.5
    step, pitch = MONOSPACE_WIDTH * size * uniform(0.9, 1.15), size * uniform(1.1, 1.7)
    numbered, coloured = chance(0.15), chance(0.35)
    left = area.x + choice([0, 0.7, 2]) + 2 * numbered
    sheet.begin(PieceKind.CODE)
    for number, line in enumerate(sheet.content.code(randint(1, most)), 1):
        text = line[: max(int((area.right - left) / step), 12)].strip()
        style = Lettering(size, ink=strong_colour() if coloured and chance(0.6) else None)
        x = left + step * (len(line) - len(line.lstrip()))
        sheet.put(str(number) * numbered, area.x, y + size / 2, style)
        sheet.put(" ".join(text.split()), x, y + size / 2, style, step * len(text))
        if (y := y + pitch) > area.bottom + 2:
            break
    if chance(0.5):
        sheet.shade(first, choice([pale_colour(), pale_colour(), (0.15, 0.15, 0.18)]))
        sheet.frame(area.until(y + 0.3))
    return y + 0.6 + sheet.space


def footnotes(sheet: Sheet, area: Area) -> float:
    y, style, start, apart = area.y, Lettering(uniform(0.68, 0.9)), randint(1, 20), chance(0.3)
    if chance(0.75):
        sheet.across.append((area.x, area.x + area.width * choice([0.3, 0.3, 1]), y))
    for number in range(start, start + randint(1, 4)):
        marker = choice([str(number), str(number), "*", sheet.text.pick("①", str(number))])
        text, inner = sheet.text.prose(randint(20, 220)), area.at(y + 0.3).until(y + 6)
        sheet.begin(PieceKind.FOOTNOTE)
        if apart:
            y = sheet.hanging(marker, text, inner, 1.2, style)
        else:
            y = sheet.lines(f"{marker} {text}", inner, style, choice([0, 0, 1]))
    return y


def running_head(sheet: Sheet, area: Area) -> float:
    """A page's number and title, in its top or bottom margin."""
    text, style = sheet.text, Lettering(uniform(0.65, 1.15), chance(0.3), chance(0.2), sheet.accent)
    number = choice(["{}", "{}", "{}", "- {} -", text.pick("第{}页", "Page {}"), "{}/40", "A-{}"])
    title = choice([text.phrase(randint(2, max(2, int(area.width / 6)))), text.label(4).upper()])
    other = choice([text.phrase(2), text.date(), f"www.{sheet.content.english.phrase(1)}.com"])
    texts = number.format(randint(1, 300)) * chance(0.7), title * chance(0.6), other * chance(0.3)
    aligns = choice([(1, 0, 0.6), (0, 1, 0.3), (1, 0.5, 0), (0, 0.5, 1), (0.5, 0, 1), (0.5, 1, 0)])
    bottom = area.y + style.size
    if chance(0.08):  # side by side, with a logo between them
        sheet.begin(PieceKind.RUNNING_HEAD)
        x = sheet.put(str(randint(1, 999)), area.x, area.y + style.size / 2, style)
        sheet.picture(Area(x + 1, area.y - 0.5, 1.8, area.y + 1.3))
        sheet.put(title, x + uniform(1, 4), area.y + style.size / 2, style)
        return bottom
    if chance(0.15):  # on one line
        texts = (choice([" ", " | "]).join(filter(None, choice([texts[:2], texts[1::-1]]))), "", "")
    for align, own in sorted(zip(aligns, texts, strict=True)):
        sheet.begin(PieceKind.RUNNING_HEAD)
        if own is other and chance(0.3):  # a logo
            logo = Lettering(uniform(1.2, 2.2), 1, ink=strong_colour())
            sheet.put_aligned(text.label(2), area.at(area.y - logo.size / 2), align, logo)
            x = sheet.pieces[-1].left
            sheet.picture(Area(x - 3, area.y - 1.5, choice([2.7, 9]), area.y + 1.2))
        else:
            sheet.put_aligned(own, area.at(area.y + gauss(0, 0.1)), align, style)
        for line in range(1, choice([1] * 9 + [2, 2, 3]) if own and own is title else 1):
            y = area.y + 1.3 * line * style.size
            sheet.put_aligned(text.label(6), area.at(y), align, style)
            bottom = y + style.size
    return bottom
