"""What goes on in the next column or page is one paragraph or table."""

import csv
import gc
import io
from dataclasses import replace

import pytest
from results import figure, head, pages, row, table, text, written

import inkread
from inkread.joining.linking import linked
from inkread.joining.passages import MOST_PARTS

START = "The committee met on Monday and heard", "a long report about the state of the li-"
REST = "brary, which had been closed for years", "and was to open again."
CHINESE = "图书馆本周举办多场活动欢迎各位读者", "参加其中周六上午的绘本分享会面向学"
HEADER = ["Date", "Item", "Debit", "Credit"]
RENT, SALARY = ["3 May", "Rent", "1,200.00", ""], ["4 May", "Salary", "", "3,000.00"]
LEDGER = table([HEADER, RENT, SALARY], header_rows=1)


def markdown(*blocks_of_each):
    return written(pages(*blocks_of_each), "markdown").decode().rstrip().split("\n\n")


def rows(*blocks_of_each):
    data = written(linked(pages(*blocks_of_each)), "csv").decode("utf-8-sig")
    return list(csv.reader(io.StringIO(data)))


def test_a_paragraph_goes_on_past_what_stands_between():
    first, rest = text(*START, y=1200, full=2), text(*REST, y=500, full=1)
    whole = " ".join(START)[:-1] + " ".join(REST)
    assert markdown([first, text(*REST, x=520, full=1)]) == [whole]
    note = text("1 A note.", kind="footnote", y=1280)
    found = markdown([first, note, head("7", 1350)], [head("Minutes"), figure(), rest])
    assert found[:4] == [whole, "1 A note.", "<!-- 7 -->", "<!-- Minutes -->"]


def test_pages_keep_their_parts_and_mark_them():
    apart = pages([text(*START, y=1200, full=2)], [head("Minutes"), text(*REST, full=1)])
    marked = list(linked(apart))
    assert [[block.continued for block in page.blocks] for page in marked] == [[0], [0, 1]]
    assert [page.text for page in marked] == [page.text for page in apart]
    assert inkread.from_json(written(marked, "json")).pages == tuple(marked)
    skipped = list(linked([apart[0], replace(apart[1], number=3)]))
    assert not skipped[1].blocks[1].continued


@pytest.mark.parametrize(
    ("first", "rest", "joins"),
    [
        (text(*CHINESE, full=2), text("龄前儿童。"), True),
        (text(*CHINESE, CHINESE[0] + "。", full=3, indent=40), text(*CHINESE, full=2), True),
        (text(*CHINESE, full=2), text(*CHINESE, full=2, indent=40), False),
        (text(*CHINESE, full=2), text("附件"), False),
        (text(*CHINESE, full=2), text(*REST, full=1), False),
        (text(START[0], "a short line", full=1), text(*REST, full=1), False),
        (
            text(START[0], "a long report about the old library.", full=2),
            text(*START, full=2),
            False,
        ),
        (text(*START, full=2), text(*REST, kind="heading", level=1), False),
        (text(*START, full=2), text(*REST, size=12), False),
        (text("• " + START[0], START[1], kind="item", full=2), text(*REST, full=1), True),
        (text("if x:", kind="code"), text("pass", kind="code"), True),
    ],
)
def test_what_goes_on_over_the_page(first, rest, joins):
    assert len(markdown([first], [rest])) == 2 - joins


def test_a_mark_in_the_result_decides():
    first, rest = text(*START, full=2), text(*REST, full=1)
    assert len(markdown([first], [replace(rest, continued=False)])) == 2
    assert len(markdown([text("One.")], [replace(text("Two."), continued=True)])) == 1
    assert len(markdown([LEDGER], [replace(LEDGER, continued=False)])) == 2
    assert markdown([replace(text("Alone."), continued=True)]) == ["Alone."]


@pytest.mark.parametrize(
    "rest",
    [
        [table([HEADER, SALARY, RENT], header_rows=1)],
        [table([HEADER, SALARY, RENT], x=140)],
        [table([SALARY, RENT], header_rows=1)],
        [row(SALARY), row(RENT, y=230)],
        [row(HEADER, y=170, kind="running_head"), row(SALARY), row(RENT, y=230)],
        [
            text(cell, x=100 + 200 * column, y=y)
            for column in range(4)
            for y, cell in ((200, SALARY[column]), (230, RENT[column]))
            if cell
        ],
        [row(SALARY, x=140), row(RENT, y=230, x=140)],
    ],
)
def test_a_table_goes_on_with_its_header_once(rest):
    between = head("Bank"), text("Table 1 (continued)", kind="caption", y=150)
    found = rows([LEDGER, text("Page 1", y=1350)], [*between, *rest])
    assert found[:5] == [HEADER, RENT, SALARY, SALARY, RENT]
    assert found[5:] == [[], ["Page 1"], ["Bank"], ["Table 1 (continued)"]]


@pytest.mark.parametrize(
    "rest",
    [
        [table([["Name", "Town", "Street", "Country"], ["Ann", "York", "1", "2"]])],
        [table([["Date", "Item", "2019", "2020"], RENT], header_rows=1)],
        [text("Table 2: Savings", kind="caption", y=150), LEDGER],
        [text("Savings", kind="heading", level=1, y=150), LEDGER],
        [row(["Bank", "", "", "2"], y=40), table([["a", "b"], ["c", "d"]], x=150)],
    ],
)
def test_another_table_stays_apart(rest):
    found = rows([LEDGER], rest)
    assert found[:4] == [HEADER, RENT, SALARY, []]
    assert found[-2:] == rest[-1].table.rows[-2:]


def test_a_part_without_merged_cells_takes_the_spans_of_the_last_row():
    first = [["Holders", "12", "Shares", "90"], ["Ann", None, "1.00", "2.00"]]
    rest = row(["Bob", "", "3.00", "4.00"])
    assert '<td colspan="2">Bob' in markdown([table(first, merged={(1, 0): (1, 2)})], [rest])[0]


def test_the_row_under_a_merged_header_belongs_to_it():
    def part(*names):
        cells = [["Region", "Actual", None], ["", *names], ["East", "1.00", "2.00"]]
        return [table(cells, header_rows=1, merged={(0, 1): (1, 2)})]

    assert len(rows(part("2019", "2020"), part("2019", "2020"))) == 4
    assert rows(part("2019", "2020"), part("2021", "2022"))[3] == []


def test_a_misread_header_is_still_the_header():
    misread = table([["Date", "ltem", "Debit", "Credit"], RENT], doubtful="l")
    assert rows([LEDGER], [misread]) == [HEADER, RENT, SALARY, RENT]


def test_a_row_that_the_break_cuts_is_one():
    first = table([HEADER, ["3 May", "Rent for the", "1.00", ""]], header_rows=1)
    found = rows([first], [table([HEADER, ["", "new office", "", ""], SALARY])])
    assert found == [HEADER, ["3 May", "Rent for the new office", "1.00", ""], SALARY]


@pytest.mark.parametrize("merged", [False, True])
def test_a_long_table_streams_and_stays_one(merged):
    count, held = 5 * MOST_PARTS, []
    last = ["Total", None, "1.00", "2.00"] if merged else SALARY

    def read():
        for number in range(1, count + 1):
            if number == count:
                gc.collect()
                held.extend(each for each in gc.get_objects() if each.__class__ is inkread.Line)
            rows = [HEADER, [f"{number} June", "Tea", "1.00", ""], last]
            part = table(rows, header_rows=1, merged={(2, 0): (1, 1 + merged)})
            yield replace(pages([part, head(str(number), 1350)])[0], number=number)

    whole, *heads = written(read(), "markdown").decode().split("\n\n")
    assert (whole.count("Date"), whole.count("June"), len(heads)) == (1, count, count)
    assert whole.count("table>") == 2 * merged
    assert sum(line.text.endswith(" June") for line in held) <= 2 * MOST_PARTS  # two passages


def levels(*headings_of_each):
    blocks = (
        [text(words, kind="heading", level=rank, size=size) for words, rank, size in headings]
        for headings in headings_of_each
    )
    return [[block.level for block in page.blocks] for page in linked(pages(*blocks))]


def test_heading_levels_agree_across_pages():
    first = ("Annual report", 1, 44), ("Our stores", 2, 32), ("In the north", 3, 24)
    later = [("In the south", 1, 24)], [("Our staff", 1, 32), ("Training", 2, 24)]
    assert levels(first, *later) == [[1, 2, 3], [3], [2, 3]]
    assert levels(first[:2], later[0]) == [[1, 2], [3]]


def test_numbering_ranks_headings_of_one_size():
    numbered = "1 Method", "1.1 Data", "1.1.1 Scans", "1.2 Model", "2 Results"
    assert levels(*([(each, 1, 24)] for each in numbered)) == [[1], [2], [3], [2], [1]]
    chinese = "第一节 概况", "一、收入", "（一）产品", "二、成本", "第二节 风险"
    assert levels(*([(each, 1, 24)] for each in chinese)) == [[1], [2], [3], [2], [1]]
