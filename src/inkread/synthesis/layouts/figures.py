"""Sets figures, and the captions and notes that go with figures and tables."""

from random import choice, randint, uniform

from inkread.models.relations import PieceKind
from inkread.synthesis.layouts.sheet import Area, Lettering, Sheet, pale_colour, strong_colour
from inkread.synthesis.random_values import chance


def caption(sheet: Sheet, area: Area, name: str) -> float:
    """Returns the y below it, as the other functions here do."""
    text = sheet.text.phrase(randint(2, 12)) if chance(0.7) else sheet.text.prose(randint(40, 400))
    label = f"{name}{' ' * (not sheet.chinese)}{randint(1, 20)}{choice(['', '.', ':', '-1', '.2'])}"
    bold = choice([0, 0, 0.2, 1, 1]) if len(text) < 90 else 0
    style = Lettering(uniform(0.78, 1.05), bold, chance(0.1), choice([None, sheet.accent]))
    area, align = area.until(area.y + 8), choice([0, 0.5])
    sheet.begin(PieceKind.CAPTION)
    if chance(0.15) and area.width > 20:
        return sheet.hanging(label, text, area, choice([5, area.width / 4]), style)
    if chance(0.15):
        return sheet.lines(
            text, area.at(sheet.lines(label, area, style, align=align)), style, 0, align
        )
    y = sheet.lines(f"{label} {text}", area, style, align=align)
    if sheet.chinese and chance(0.1):  # its translation
        text = f"{choice(['Table', 'Fig.'])} 1 {sheet.content.english.label(9)}"
        y = sheet.lines(text, area.at(y), style, align=align)
    return y


def note(sheet: Sheet, area: Area) -> float:
    start = sheet.text.pick("资料来源：|注：|数据来源：", "Source: |Note: |* |a |(1) |")
    text = start + sheet.text.prose(choice([20, 40, 100, 250]))
    style = Lettering(uniform(0.65, 0.95), italic=chance(0.15))
    return sheet.block(PieceKind.TEXT, text, area.until(area.y + 6), style)


def figure(sheet: Sheet, area: Area) -> float:
    if area.width > 36 and chance(0.2):
        return max(figure(sheet, each) for each in area.columns([1, 1], uniform(1, 3)))
    above, name = chance(0.35), sheet.text.pick("图|图表", "Figure|Fig.")
    y = caption(sheet, area.at(area.y + 0.5), name) if above else area.y + 0.5
    ruled, top = above and chance(0.5), y
    inner = area.inset(*[choice([0, 0, uniform(0, 0.2)]) * area.width] * 2)
    panels = inner.columns([1] * (choice([1, 1, 2, 3]) if inner.width > 25 else 1), uniform(0.5, 2))
    found = choice(["whole", "whole", "panels", "panels", "plot", "none"])
    sheet.begin(PieceKind.FIGURE)
    for _ in range(choice([1, 1, 1, 2, 3])):
        height, draw = (
            uniform(7, 18),
            choice([_chart, _chart, _chart, _diagram, _pie, _photograph, _screenshot]),
        )
        for index, panel in enumerate(panels):
            panel = panel.at(y + 0.5).until(y + height - 0.5)
            draw(sheet, panel)
            if len(panels) > 1 and chance(0.5):
                sheet.put(f"({'abc'[index]})", panel.x, panel.y, Lettering(bold=1))
            if found == "panels" or (found == "none" and draw is _photograph):
                sheet.picture(panel)
            elif found == "plot":
                sheet.picture(panel.inset(3.3).until(panel.bottom - 2.5))
        if (y := y + height) > area.bottom:
            break
    if found == "whole":
        sheet.picture(inner.at(top + 0.5).until(y - 0.5))
    if ruled:
        sheet.across += [(area.x, area.right, level) for level in (top, y)]
    elif chance(0.15):
        sheet.frame(inner.inset(-0.4, -0.4).at(top).until(y))
    if not above and chance(0.9):
        y = caption(sheet, area.at(y + 0.5), name)
    elif chance(0.7):
        y = note(sheet, area.at(y + 0.3))
    return y + uniform(0.5, 2)


def illustration(sheet: Sheet, area: Area) -> float:
    """A picture that fills the area, and has no number."""
    sheet.begin(PieceKind.FIGURE)
    choice([_photograph] * 4 + [_chart, _diagram])(sheet, area)
    if chance(0.9):
        sheet.picture(area)
    if chance(0.65):
        return area.bottom + uniform(0.5, 1.5)
    style = Lettering(uniform(0.7, 0.9), chance(0.3), chance(0.3))
    below = area.at(area.bottom + 0.4).until(area.bottom + 4)
    return sheet.block(PieceKind.CAPTION, sheet.text.prose(randint(20, 150)), below, style) + 1


def _photograph(sheet: Sheet, area: Area) -> None:
    if chance(0.6):
        sheet.frame(area)
    for _ in range(choice([0, 0, 0, 1, 2, 4])):
        first, style = len(sheet.pieces), Lettering(uniform(0.5, 1.8), chance(0.5))
        place = area.at(uniform(area.y, area.bottom - 1))
        sheet.put_aligned(sheet.text.label(2)[: randint(1, 12)], place, uniform(0, 1), style)
        sheet.shade(first, choice([strong_colour, pale_colour])())


def _screenshot(sheet: Sheet, area: Area) -> None:
    """Small text in panels."""
    size, y = uniform(0.35, 0.7), area.y + 0.5
    sheet.frame(area)
    while y < area.bottom - 2:
        bottom, first = min(y + uniform(1, 4), area.bottom - 1), len(sheet.pieces)
        for panel in area.at(y).until(bottom).inset(0.5, 0.5).columns([1] * randint(1, 4), 1):
            text = choice([sheet.text.label(3), sheet.text.prose(60), ""])
            sheet.lines(text, panel, Lettering(size * uniform(1, 1.3), chance(0.2)))
        if chance(0.4):
            sheet.shade(first, choice([strong_colour, pale_colour])())
        y = bottom + uniform(1, 3)


def _chart(sheet: Sheet, area: Area) -> None:
    style = Lettering(uniform(0.5, 1), chance(0.2))
    step, ticks = choice([0.1, 0.5, 1, 5, 10, 20, 200, 5000]), randint(3, 10)
    grid, unit, floor = chance(0.4), "%" * chance(0.3), area.bottom - 2.5
    if chance(0.3):
        sheet.put_aligned(sheet.text.label(6), area, 0.5, style._replace(bold=chance(0.6)))
    if chance(0.35):
        text = sheet.text.label(3)
        sheet.put_upright(text, area.x, (area.y + floor) / 2, sheet.width(text, style.size), style)
    lying, names = chance(0.15), choice([1, 3])
    axis = area.x + (min(area.width / 3, 9) if lying else 3)
    for side in [axis] + [area.right] * chance(0.25):
        for tick in range(ticks):
            text = sheet.text.label(names) if lying else f"{tick * step:g}{unit}"
            y = floor - tick * (area.height - 4) / (ticks - 1)
            width = min(sheet.width(text, style.size), axis - area.x)
            sheet.put(text * chance(0.9), side - width, y, style, width)
            if lying and side == axis:
                end = uniform(axis + 1, area.right - 2)
                sheet.across += [(axis, end, y - 0.4), (axis, end, y + 0.4)]
                sheet.put(f"{uniform(0, 99):.1f}{unit}" * grid, end + 0.3, y, style)
            elif grid or not tick:
                sheet.across.append((axis + 0.4, area.right, y))
    sheet.down.append((area.y + 1, floor, axis + 0.4))
    count, span = randint(2, max(2, int(area.width / 3))), area.right - axis - 1
    named, values, bars, turned = (chance(share) for share in (0.4, 0.4, 0.4, 0.1))
    for index in range(count):
        x, top = axis + 1 + index * span / count, uniform(area.y + 1, floor - 1)
        text = sheet.text.phrase(1)[:6] if named else str(choice([2010 + index, 10 * index]))
        if turned:
            sheet.put_upright(text, x, floor + 1.5, 2.4, style)
        else:
            sheet.put(text, x, floor + 1, style)
        for _ in range(choice([1, 1, 2]) * (values and not lying)):
            sheet.put(f"{uniform(0, 99):.1f}{unit}", x, uniform(top - 0.6, floor - 1), style)
        if bars and not lying:
            sheet.down += [(top, floor, x), (top, floor, x + 1.4)]
    _legend(sheet, area, style)


def _legend(sheet: Sheet, area: Area, style: Lettering) -> None:
    stacked, y = chance(0.4), choice([area.y + 0.2, area.bottom])
    for index in range(randint(0, 4)):
        text = sheet.text.label(3)[: int(area.width / (2.5 + 2 * sheet.chinese)) + 1]
        if stacked:
            sheet.put(text, area.x + 0.7 * area.width, area.y + 1 + 1.3 * index * style.size, style)
        else:
            sheet.put(text, area.x + 3 + index * area.width / 4.5, y, style)


def _pie(sheet: Sheet, area: Area) -> None:
    style = Lettering(uniform(0.55, 1))
    for _ in range(randint(2, 7)):
        place, align = area.at(uniform(area.y, area.bottom - 2)).inset(2, 2), uniform(0, 1)
        sheet.put_aligned(sheet.text.label(2) * chance(0.6), place, align, style)
        sheet.put_aligned(f"{randint(1, 60)}%", place.at(place.y + style.size * 1.2), align, style)
    _legend(sheet, area, style)


def _diagram(sheet: Sheet, area: Area) -> None:
    style, boxed, loose = Lettering(uniform(0.55, 1), chance(0.2)), chance(0.6), 2 * chance(0.5)
    step, tinted = uniform(6, 11), chance(0.4)
    for row in range(int(area.height / 3.5)):
        for column in range(max(int(area.width / step), 1)):
            if chance(0.45):
                continue
            x, y = (
                area.x + step * column + uniform(0, loose),
                area.y + 3.5 * row + uniform(0, loose),
            )
            box, first = Area(x, y, step - 1.5, y + 2.4), len(sheet.pieces)
            sheet.lines(sheet.text.label(3), box.at(y + 0.3).until(y + 1.6), style, align=0.5)
            if boxed:
                sheet.frame(box)
            if boxed and tinted:
                sheet.shade(first, choice([strong_colour, pale_colour])())
