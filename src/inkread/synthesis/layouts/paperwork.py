"""Forms, invoices, receipts and statements."""

from itertools import accumulate
from random import choice, gauss, randint, uniform

from inkread.models.relations import PieceKind
from inkread.synthesis.layouts import prose, table_texts, tables
from inkread.synthesis.layouts.content import amount, recased
from inkread.synthesis.layouts.labels import CellLabel
from inkread.synthesis.layouts.sheet import BODY, Area, Lettering, Setter, Sheet, strong_colour
from inkread.synthesis.random_values import chance

TEXT = PieceKind.TEXT


def fields(sheet: Sheet, area: Area, most: int = 7) -> float:
    """Labels with their values. The fields of one line are a block. Returns the y below them."""
    across = max(min(choice([1, 1, 2, 2, 3, 4]), int(area.width / 13)), 1)
    tab = choice([0, 0, uniform(6, 12), uniform(0.3, 0.6) * area.width]) / across**0.5
    colon = sheet.text.pick("：", ":") * (not tab or chance(0.8))
    label, lined, y = Lettering(bold=chance(0.3)), chance(0.35), area.y
    written = chance(0.35)  # by hand, or by a printer that misses the lines
    entry = Lettering(uniform(0.9, 1.5), chance(0.5)) if written else BODY
    pitch, slip = max(sheet.pitch, 1.3 * entry.size) * uniform(1, 1.6), uniform(-0.7, 0.3) * written
    irregular, aligned = chance(0.4), bool(tab) and chance(0.3)  # the colons, before the values
    for _ in range(randint(1, most)):
        sheet.begin()
        count, wrapped = randint(1, across) if irregular else across, 0.0
        for place in area.at(y).columns([uniform(1, 1 + irregular) for _ in range(count)], 1):
            name, value = sheet.text.field_name() + colon, sheet.text.value() * chance(0.9)
            if aligned:
                name, value = name.removesuffix(colon), f"{colon} {value}".strip()
            value = value[: int(place.width / (1 + sheet.chinese))]
            if not (tab or written) and chance(0.7):
                sheet.put_aligned(f"{name} {value}", place, 0, Lettering(bold=0.4 * label.bold))
                continue
            end = sheet.put(name, place.x, y + 0.5, label)
            rest = place.inset(max(tab, end - place.x + uniform(0.3, 1.5 + 2 * written)))
            if count == 1 and not written and chance(0.12):
                wrapped = sheet.lines(sheet.text.prose(randint(40, 200)), rest) - y - sheet.pitch
            else:
                sheet.put_aligned(value, rest.at(y + slip + gauss(0, 0.12) * written), 0, entry)
            if lined:
                sheet.rule(rest.at(y + 1.15))
        if (y := y + pitch + wrapped) > area.bottom:
            break
    return y + sheet.space


def check_boxes(sheet: Sheet, area: Area) -> float:
    y, count = area.y, randint(2, max(2, min(5, int(area.width / 9))))
    for _ in range(randint(1, 3)):
        sheet.begin()
        for index, place in enumerate(area.at(y).columns([1] * count, 1)):
            box = choice(["□", "□", "☑", ""]) if index or chance(0.5) else ""
            sheet.put_aligned(box + sheet.text.label(2), place, 0)
        y += sheet.pitch * 1.2
    return y + sheet.space


def form(sheet: Sheet) -> None:
    area = Area(0, 0, uniform(34, 60), uniform(15, 70))
    if chance(0.3):
        sheet.block(
            TEXT,
            sheet.text.pick("附件1|附件2：|编号：", "Form 12|No. 4471"),
            area,
            align=choice([0, 1]),
        )
    y = prose.title(sheet, area.at(2), 0.5) if chance(0.9) else 2
    parts = [fields] * 3 + [check_boxes, prose.paragraph, prose.heading, prose.items]
    if chance(0.55):
        y = fields(sheet, area.at(y), 2) if chance(0.6) else y
        y = tables.form_grid(sheet, area.at(y))
        area = area.until(y + uniform(0, 8))
    else:
        parts += [tables.form_grid, tables.table][: randint(0, 2)]
    while y < area.bottom:
        y = choice(parts)(sheet, area.at(y).until(min(y + 15, area.bottom)))


def side_by_side(sheet: Sheet, area: Area) -> float:
    """Addresses and fields at the top of a letter or an invoice. Each side is read whole."""
    ends = []
    for index, place in enumerate(area.columns([1] * choice([2, 2, 3]), uniform(3, 8))):
        y = area.y + choice([0, 0, uniform(0, 2)])
        if index and chance(0.4):
            ends.append(fields(sheet, place.at(y), 4))
        else:
            y = sheet.block(
                TEXT, sheet.text.label(2) + choice([":", ""]), place.at(y), Lettering(bold=1)
            )
            ends.append(prose.short_lines(sheet, place.at(y).until(y + 5)))
    return max(ends) + uniform(0, 2)


def totals(sheet: Sheet, area: Area, style: Lettering = BODY) -> float:
    y, align, sign = area.y, choice([0, 0, 0.5, 1]), choice(["", "", "$", "RM ", "¥"])
    colon = choice(["", "", ":", " :"])
    for _ in range(randint(1, 6)):
        own = style._replace(size=style.size * uniform(1, 1.5), bold=1) if chance(0.15) else style
        name = choice(
            [
                sheet.text.pick("合计|小计|实收|找零", "Total|SUBTOTAL|Tax|CASH|Change"),
                sheet.text.label(3),
            ]
        )
        sheet.begin()
        sheet.put_aligned(name + colon, area.at(y).inset(0, 0.35 * area.width), align, own)
        sheet.put_aligned(sign + amount(), area.at(y + gauss(0, 0.08)), 1, own)
        y += own.size * sheet.pitch
    return y + 0.3


def statement(sheet: Sheet) -> None:
    """An invoice, a bank statement or a lab report."""
    area = Area(0, 0, uniform(40, 75), uniform(30, 70))
    y = prose.title(sheet, area, choice([0, 0.5, 0.5, 1]))
    openings: list[list[Setter]] = [[fields], [side_by_side], [side_by_side, fields]]
    for part in choice(openings):
        y = part(sheet, area.at(y).until(y + 6))
    y = tables.table(sheet, area.at(y), table_texts.records(sheet.text), bare=True)
    if chance(0.5):
        y = totals(sheet, area.at(y).inset(area.width * uniform(0.5, 0.7)))
    for _ in range(randint(0, 2)):
        y = choice([fields, prose.paragraph, prose.short_lines])(sheet, area.at(y).until(y + 3))
    if chance(0.4):
        prose.running_head(sheet, area.at(y + uniform(2, 20)))


def receipt(sheet: Sheet) -> None:
    """Each printed line is a block, unless the items keep to columns under a header."""
    area, y, sheet.pitch = Area(0, 0, uniform(15, 28)), 0.0, uniform(1.1, 1.7)
    sheet.stretch *= 1 if sheet.chinese else uniform(0.8, 1.3)
    sheet.broken = choice([sheet.broken, 0.3])
    case, ruled = choice(["plain", "upper"]), chance(0.6)

    def divided(y: float) -> float:
        if ruled and chance(0.7):
            sheet.rule(area.at(y + 0.3))
        return y + choice([0, 0.7, 1.2])

    def centred(y: float, most: int) -> float:
        for _ in range(randint(1, most)):
            sheet.begin()
            text = choice([sheet.text.label(6), f"{sheet.text.field_name()}: {sheet.text.value()}"])
            sheet.put_aligned(recased(text, case), area.at(y), 0.5)
            y += sheet.pitch
        return y

    def table(y: float, most: int) -> float:
        setter = tables.TableSetter(sheet, choice(["none", "book"]), 1)
        if not (fitted := setter.fitted(table_texts.records(sheet.text, most), area.width)):
            return y
        return setter.set(fitted[0], [*accumulate(fitted[1], initial=0.0)], y, y + most)

    name = Lettering(choice([1, uniform(1, 1.8)]), chance(0.6))
    kind = PieceKind.HEADING if name.size > 1.15 else TEXT
    y = divided(centred(sheet.block(kind, recased(sheet.text.label(4), case), area, name, 0.5), 6))
    y = divided(fields(sheet, area.at(y), 6))
    y = table(y, 9) if chance(0.3) else _items(sheet, area.at(y))
    for _ in range(randint(1, 2)):
        y = totals(sheet, area.at(divided(y)).inset(choice([0, uniform(0, 0.3)]) * area.width))
    if chance(0.35):  # a summary of the tax
        y = table(divided(y), 3)
    if chance(0.3):
        parts: list[Setter] = [prose.paragraph, prose.short_lines, fields]
        y = choice(parts)(sheet, area.at(divided(y)).until(y + 4))
    centred(divided(y), 5)


def _items(sheet: Sheet, area: Area) -> float:
    """A receipt's items: a name, with figures beside it or on a line of their own."""
    y, count = area.y, randint(1, 4)
    apart = count > 1 and chance(0.8)
    places = area.inset(area.width * uniform(0.05 if apart else 0.55, 0.6)).columns(
        [1] * count, 0.5
    )
    for index in range(choice([0, 1]), randint(2, 9)):
        sheet.begin()
        name = sheet.text.label(6 if index else 1)
        sheet.put_aligned(
            name, area.at(y).inset(0, 0 if apart else area.right - places[0].x + 1), 0
        )
        if apart and index:
            y += sheet.pitch
            sheet.begin()
        for place in places:
            figure = str(randint(1, 9)) if place is places[0] and count > 1 else amount()[-6:]
            sheet.put_aligned(figure if index else sheet.text.phrase(1)[:6], place.at(y), 1)
        y += sheet.pitch
    return y


def vat_invoice(sheet: Sheet) -> None:
    """The Chinese invoice, printed on a ruled blank. No rules divide its items."""
    width, text = uniform(52, 72), sheet.text
    printed = Lettering(ink=choice([None, (0.6, 0.3, 0.2), strong_colour()]))
    typed, slip = Lettering(uniform(0.8, 1.1)), gauss(0, 0.25)
    sheet.block(TEXT, str(randint(10**9, 10**10)), Area(8, 0.5, 12), Lettering(uniform(1, 1.7)))
    sheet.block(PieceKind.HEADING, text.phrase(4), Area(0, 0, width), printed._replace(size=2), 0.5)
    for line in range(randint(1, 4)):
        sheet.block(
            TEXT, f"{text.field_name()}：{text.value()}"[:18], Area(0.74 * width, 1.4 * line, 20)
        )
    shares = [0.045, 0.2, 0.12, 0.06, 0.1, 0.06, 0.04, 0.07, 0.15, 0.05, 0.105]
    edges = [width * share for share in accumulate(shares, initial=0.0)]
    row, y = 0, 6.0

    def cell(first: int, last: int, height: float, floor: bool = True) -> Area:
        sheet.begin(PieceKind.TABLE, CellLabel(0, (row, row + 1), (first, last)))
        box = Area(edges[first], y, edges[last] - edges[first], y + height)
        sheet.down += [(y, box.bottom, box.x), (y, box.bottom, box.right)]
        sheet.across += [(box.x, box.right, box.bottom)] * floor
        return box.inset(0.3, 0.3)

    def party() -> None:
        for first, last in (0, 1), (1, 6), (6, 7), (7, 11):
            box = cell(first, last, 6.4)
            if last - first == 1:
                sheet.put_upright(text.phrase(1)[:3], box.x + 0.8, y + 3.2, 4.6, printed)
            for line in range(4 if first == 1 else choice([0, 1, 4]) * (first == 7)):
                place = box.at(y + 0.4 + 1.5 * line)
                if first == 1:
                    place = place.inset(
                        sheet.put(text.field_name() + "：", box.x, place.y + 0.5, printed)
                        - box.x
                        + 1
                    )
                value = (
                    text.value() if first == 1 else f"{randint(1, 10**12)}<*/+{randint(1, 10**9)}>"
                )
                sheet.put_aligned(value * chance(0.85), place.at(place.y + slip), 0, typed)

    sheet.across.append((0, width, y))
    party()
    row, y = 1, y + 6.4
    spans = (0, 2), (2, 3), (3, 4), (4, 5), (5, 8), (8, 9), (9, 10), (10, 11)
    count = randint(1, 7)
    for line in range(count + 2):
        is_sum = line == count + 1
        height = 1.3 + is_sum * max(9 - 1.3 * count, 0)
        names = "货物或应税劳务名称", "规格型号", "单位", "数 量", "单 价", "金 额", "税率", "税 额"
        entries = (
            text.label(5),
            text.label(1) * chance(0.5),
            "个",
            str(line),
            amount(),
            amount(),
            "13%",
            amount(),
        )
        sums = "合 计", "", "", "", "", f"¥{amount()}", "", f"¥{amount()}"
        own = sums if is_sum else entries if line else names
        for index, (span, entry) in enumerate(zip(spans, own, strict=True)):
            box = cell(*span, height, is_sum)
            align = 0.5 if own is names or entry == "合 计" else float(index > 2)
            style, shift = (printed, 0) if align == 0.5 else (typed, slip)
            sheet.put_aligned(entry, box.at(box.bottom - 1.2 + shift), align, style)
        row, y = row + 1, y + height
    sheet.put_aligned("价税合计（大写）", cell(0, 2, 2.2).at(y + 0.6), 0.5, printed)
    box = cell(2, 11, 2.2).at(y + 0.6)
    sheet.put_aligned(text.phrase(4), box.at(box.y + slip), 0.03, typed)
    sheet.put_aligned(f"（小写）¥{amount()}", box, 0.85, typed)
    row, y = row + 1, y + 2.2
    party()
    sheet.begin()
    for place in Area(0.5, y + 7, width).columns([1] * 4, 1):
        sheet.put_aligned(f"{text.field_name()}：{text.label(1) * chance(0.6)}", place, 0, printed)
    for x in [-1.3] * chance(0.5) + [width + 1.3] * chance(0.5):
        sheet.begin()
        sheet.put_upright(text.phrase(6), x, y / 2 + 4, uniform(10, 18), printed._replace(size=0.8))
