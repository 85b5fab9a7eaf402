"""What tables hold: cells with their places in a grid."""

import random
from collections.abc import Callable
from itertools import pairwise
from random import choice, randint

from inkread.synthesis.layouts.content import CellText, Language, amount
from inkread.synthesis.random_values import chance, weighted

Cells = list[CellText]
_NUMBERS = ["{}"] * 9 + [
    "{}%",
    "{}%",
    "{} ({})",
    "{} ± {}",
    "({}-{})",
    "${}",
    "-{}",
    "{}/{}",
    "<{}",
]


def any_table(text: Language) -> Cells:
    makers: dict[Callable[[Language], Cells], float] = {
        statistics: 4, descriptions: 1.8, accounts: 0.8, records: 0.6, properties: 1,
        _real: 7 * bool(text.tables),
    }  # fmt: skip
    return weighted(makers)(text)


def clipped(cells: Cells, rows: int, columns: int) -> Cells:
    return [
        cell._replace(
            down=min(cell.down, rows - cell.row), across=min(cell.across, columns - cell.column)
        )
        for cell in cells
        if cell.row < rows and cell.column < columns
    ]


def _real(text: Language) -> Cells:
    cells = clipped(choice(text.tables), randint(4, 30), 14)
    return [cell._replace(text=cell.text[:300]) for cell in cells]


def _numbers() -> Callable[[], str]:
    """Makes the entries of one column."""
    scale, digits = 10 ** choice([1, 1, 2, 2, 2, 3, 4, 5, 6, 8]), choice([0, 0, 1, 1, 2, 2, 3])
    comma, gaps = choice([",", ",", ""]), choice([0, 0, 0, 0.05, 0.15, 0.5, 0.8])
    pattern, missing = choice(_NUMBERS), choice(["", "", "", "-", "—", "NA"])

    def number() -> str:
        if chance(gaps):
            return missing
        values = (f"{scale * random.random() ** 2:{comma}.{digits}f}" for _ in range(2))
        text = pattern.format(*values)
        return f"({text})" if chance(0.04) else text + "*" * chance(0.03)

    return number if chance(0.92) else lambda: choice(["Yes", "No", "+", "x", "√", "", ""])


def _grouped_header(text: Language, stub: int, groups: int, each: int, extra: int) -> Cells:
    """`stub` columns of labels, `groups` of `each` columns, and `extra` columns outside them."""
    levels, count, cells = 1 + (groups > 1 or chance(0.15)) + chance(0.08), groups * each, []
    for column in range(stub):
        row, down = choice([(0, levels), (0, levels), (levels - 1, 1), (0, 1)])
        cells.append(CellText(row, column, down, 1, text.label(3) * chance(0.65), True))
    if levels == 3:
        cells.append(CellText(0, stub, 1, count, text.label(6), True))
    for group in range(groups * (levels > 1)):
        cells.append(CellText(levels - 2, stub + group * each, 1, each, text.label(4), True))
    years, most, unit = chance(0.25), choice([1, 2, 2, 4, 7]), choice(["", "", " (%)", " (n=25)"])
    names = [str(randint(1990, 2030)) if years else text.label(most) + unit for _ in range(each)]
    cells += [CellText(levels - 1, stub + k, 1, 1, names[k % each], True) for k in range(count)]
    return cells + [CellText(0, stub + count, levels, 1, text.label(2), True)] * extra


def statistics(text: Language) -> Cells:
    """Figures, with grouped headers, section rows and merged labels."""
    groups, each = choice([(1, randint(1, 13)), (1, randint(1, 4)), (randint(2, 5), randint(2, 4))])
    stub, extra = choice([1, 1, 1, 1, 2]), int(chance(0.25) and each > 1)
    cells, count = _grouped_header(text, stub, groups, each, extra), groups * each + extra
    row = start = max(cell.row for cell in cells) + 1
    end = start + choice([randint(1, 6), randint(4, 14), randint(8, 40)])
    styles = [_numbers() for _ in range(choice([1, each]))]
    sections, most = choice([0, 0, 0.15, 0.3]), choice([1, 2, 3, 5, 10])
    spanning, paired, merged, years = (chance(share) for share in (0.2, 0.06, 0.6, 0.25))
    tested, indent, left = extra and sections and chance(0.6), "", 0
    while row < end or left:
        if not left and chance(sections * (1 + 2 * (row == start))):
            across = stub + count if spanning and not tested else 1
            cells.append(
                CellText(row, 0, 1, across, text.label(6) + ":" * chance(0.2), chance(0.5))
            )
            cells += [CellText(row, stub + count - 1, 1, 1, f"0.{randint(1, 999):03}")] * bool(
                tested
            )
            row, indent = row + 1, "\t" * (chance(0.7) or bool(indent))
        if stub == 2:
            if not left:
                left = randint(1, 4)
                cells.append(CellText(row, 0, left if merged else 1, 1, text.label(3)))
            left -= 1
        if not (paired and row % 2):
            label = str(1990 + row) if most == 1 and years else text.label(most)
            cells.append(CellText(row, stub - 1, 1, 1, indent + label))
        values = (styles[k % len(styles)]() for k in range(count - bool(tested)))
        cells += [CellText(row, stub + k, 1, 1, value) for k, value in enumerate(values)]
        row += 1
    return cells


def accounts(text: Language) -> Cells:
    """A financial statement."""
    groups, each = choice([(1, 1), (1, 2), (1, 2), (1, 3), (2, 2), (2, 2), (1, randint(4, 7))])
    stub, levels = 1 + chance(0.25), 1 + (groups > 1 or chance(0.4))
    count, unit = groups * each, text.pick("项目|项 目|", "(In millions)||")
    cells = [CellText(levels - 1, 0, 1, 1, unit, True)]
    cells += [CellText(levels - 1, 1, 1, 1, text.pick("附注", "Note"), True)] * (stub - 1)
    for group in range(groups * (levels - 1)):
        period = text.pick(
            "本集团|本期发生额|期末余额", "Year Ended December 31,|Three Months Ended"
        )
        cells.append(CellText(0, stub + group * each, 1, each, period, True))
    names: list[Callable[[], str]] = [
        text.date,
        lambda: str(randint(2000, 2030)),
        lambda: text.label(4),
    ]
    name = choice(names)
    cells += [CellText(levels - 1, stub + k, 1, 1, name(), True) for k in range(count)]
    scale, digits, gaps = 10 ** randint(3, 10), choice([0, 2 * text.chinese]), choice([0, 0.1, 0.5])
    missing, indent = text.pick("|-|", "—|-"), ""
    for row in range(levels, levels + choice([randint(2, 8), randint(6, 36)])):
        if chance(0.6 if row == levels else 0.12):
            cells.append(
                CellText(row, 0, 1, 1, text.label(5) + text.pick("：|", ":|"), chance(0.6))
            )
            indent = "\t" * chance(0.7)
            continue
        total, blank = chance(0.15), chance(gaps)
        label = (
            text.pick("合计|小计|", "Total|Total |")
            if total
            else indent + text.label(choice([4, 12]))
        )
        cells.append(CellText(row, 0, 1, 1, label, total))
        cells += [CellText(row, 1, 1, 1, str(randint(1, 40)) * chance(0.4))] * (stub - 1)
        for column in range(stub, stub + count):
            value = f"{scale * random.random() ** 3:,.{digits}f}"
            value = (
                missing if blank or chance(gaps / 3) else f"({value})" if chance(0.15) else value
            )
            cells.append(CellText(row, column, 1, 1, value, total))
    return cells


def descriptions(text: Language) -> Cells:
    """Wrapped text."""
    lengths = [choice([2, 3, 6])] + [
        choice([2, 4, 10, 25, 40]) for _ in range(choice([1, 1, 2, 3, 4]))
    ]
    headed, grouped = chance(0.75), choice([1, 1, 2, 3, 4])
    cells = [CellText(0, k, 1, 1, text.label(3), True) for k in range(len(lengths))] * headed
    for row in range(grouped * randint(2, 7 // grouped + 1)):
        for column, most in enumerate(lengths):
            entry = text.prose(6 * randint(4, most)) if most > 10 else text.label(most)
            if column:
                cells.append(CellText(row + headed, column, 1, 1, entry * chance(0.93)))
            elif row % grouped == 0:
                cells.append(CellText(row + headed, 0, grouped, 1, entry))
    return cells


def records(text: Language, most: int = 30) -> Cells:
    """A bank statement, a lab report or the items of an invoice."""
    count, width = choice([randint(1, 4), randint(3, most)]), 10 ** randint(4, 16)
    first: list[Callable[[int], str]] = [str, lambda _: text.date(), lambda _: text.label(3)]
    middle: list[Callable[[int], str]] = [
        lambda _: text.label(2),
        lambda _: text.label(8),
        lambda _: str(randint(width, 9 * width)),
        lambda _: text.label(1)[:2] * chance(0.7),
        lambda _: str(randint(1, 30)),
        lambda _: f"{randint(0, 9)}-{randint(10, 99)}",
        lambda _: choice(["13%", "6%", "↑", ""]),
    ]
    last: list[Callable[[int], str]] = [lambda _: amount(), lambda _: amount() * chance(0.5)]
    columns = [choice(first), *random.choices(middle, k=randint(1, 5))]
    columns += random.choices(last, k=randint(1, 3))
    cells = [CellText(0, k, 1, 1, text.label(2), True) for k in range(len(columns))]
    for row in range(1, count + 1):
        cells += [CellText(row, k, 1, 1, entry(row)) for k, entry in enumerate(columns)]
    if chance(0.5):
        across = choice([1, len(columns) - 1])
        cells.append(
            CellText(count + 1, 0, 1, across, text.pick("合 计|合计", "Total"), chance(0.5))
        )
        cells.append(CellText(count + 1, len(columns) - 1, 1, 1, amount()))
    return cells


def properties(text: Language) -> Cells:
    """Names and values, in one or two pairs of columns."""
    pairs, number = choice([1, 1, 2]), _numbers()
    value = choice([text.value, number, number])
    headed, words = chance(0.5), choice([1, 2, 4])
    return [
        CellText(
            row,
            column,
            1,
            1,
            value() if column % 2 and (row or not headed) else text.label(words),
            headed and not row,
        )
        for row in range(randint(3, 12))
        for column in range(2 * pairs)
    ]


def form(text: Language, columns: int) -> Cells:
    """Fields whose borders differ from row to row, on a grid of equal columns."""
    cells, row, filled = [], 0, choice([0.2, 0.7, 0.95, 1])
    for _ in range(randint(2, 8)):
        down, start = randint(1, 4), int(chance(0.3))
        cells += [CellText(row, 0, down, 1, text.label(3))] * start
        kind = choice(["fields"] * 5 + ["list", "remarks", "remarks", "section"])
        room = range(start + 1, columns)
        count = min(randint(2, 5) if kind == "list" else choice([1, 3, 3, 5]), len(room))
        edges = [start, *sorted(random.sample(room, count)), columns]
        if kind == "remarks":
            boxes = " ".join(f"□{text.label(2)}" for _ in range(randint(2, 6)))
            closing = f"\n{text.field_name()}：\n{text.date()}" * chance(0.4)
            entry = choice([boxes, text.prose(randint(20, 300)) + closing])
            cells.append(CellText(row, start, down, columns - start, entry))
        elif kind == "section" and not start:
            cells.append(CellText(row, 0, down := 1, columns, text.label(5), chance(0.5)))
        else:
            for line in range(down):
                for index, (left, right) in enumerate(pairwise(edges)):
                    named = not line if kind == "list" else index % 2 == 0
                    entry = text.field_name() if named else text.value() * chance(filled)
                    cells.append(CellText(row + line, left, 1, right - left, entry))
                if kind != "list" and chance(0.4):
                    edges = [*edges[:2], *edges[2:-1][: choice([0, 2])], columns]
        row += down
    return cells
