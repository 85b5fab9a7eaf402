import io
import json
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import browsing
import docx
import firefox
import pdfs
import pikepdf
import pytest
import results
import serving
from browsing import Tab
from drawing import NOTICE, encoded
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from inkread.datasets import corrected_results
from inkread.outputs.formats import Format

MODULES = Path(__file__).parents[1] / "node_modules"
STATIC = Path(__file__).parents[1] / "src/inkread/service/static"
REPORT = browsing.report()
FIRST_PAGE = (
    "Annual report\nSales rose 0ver the year and the government agreed\n"
    "全年刮润增长，成本保持不变。\nItem\tSum\nTea\tl2\nRice\t"
)
LAST_PAGE = "Sales in 5ix towns. SALES abroad.利润增长。"

pytestmark = pytest.mark.skipif(not browsing.CHROMIUM, reason="needs chromium")
needs_npm = pytest.mark.skipif(not MODULES.exists(), reason="needs `npm ci`")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with serving.running(tmp_path_factory.mktemp("page"), "--threads=1", token="secret") as running:
        yield running
        assert "Traceback" not in running.log


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=browsing.CHROMIUM, args=browsing.FLAGS)


@pytest.fixture(scope="module")
def tabs(browser, service):
    """The tests share them, as loading the page costs more than most tests do."""
    devices = {
        "wide": {"locale": "en-GB", "viewport": {"width": 1100, "height": 600}},
        "phone": {"locale": "zh-CN", "color_scheme": "dark", **browsing.PHONE},
    }
    return {k: Tab(browsing.context_of(browser, **v), service.url) for k, v in devices.items()}


def lent(tab):
    tab.faults.clear()
    tab.page.evaluate("sessionStorage.token = 'secret'; sent.length = 0; stored.clear()")
    yield tab
    tab.press("Escape")  # closes a dialog
    tab.page.evaluate("import('./static/files/workspace.js').then((files) => files.remove())")
    assert not tab.faults


@pytest.fixture
def tab(tabs):
    yield from lent(tabs["wide"])


@pytest.fixture
def phone(tabs):
    yield from lent(tabs["phone"])


@pytest.fixture(scope="module")
def locked(notice):
    return pdfs.saved(pdfs.scan(notice), encryption=pikepdf.Encryption(user="open", owner="x"))


def correct(tab, old, new):
    tab["#text .span"].filter(has_text=old).click(position={"x": 1, "y": 8})
    tab.press("Control+a")
    tab.type(new) if new else tab.press("Delete")
    tab.press("Enter")


def zoom(tab):
    return tab.at(100, 0)[0] - tab.at(0, 0)[0]


def test_corrections_are_in_every_copy_and_download(tab, service, tmp_path):
    tab.open(REPORT[:1])
    pages_read = service.metric("pages_total")
    correct(tab, "Sales rose", "Sales fell over the year and the govern")
    correct(tab, "成本", "")
    tab["td"].filter(has_text="Rice").click()
    tab.press("Tab")  # to the empty cell
    tab.type("7.50")
    tab.press("Enter")
    prose = "Annual report\nSales fell over the year and the government agreed\n全年刮润增长，\n"
    tab.button("Copy text").click()
    assert tab.clipboard() == f"{prose}Item\tSum\nTea\tl2\nRice\t7.50"
    assert tab.download("text") == ("scan.txt", f"{prose}Item Sum\nTea l2\nRice 7.50\n".encode())
    searchable = pdfs.pdfium(tab.download("pdf")[1])
    assert "Sales fell over" in searchable and "7.50" in searchable and "成本" not in searchable

    name, result = tab.download("json")
    (tmp_path / name).write_bytes(result)
    (tmp_path / "scan.png").write_bytes(browsing.source_of(REPORT[0]))
    [for_training] = corrected_results.read(tmp_path / "scan.json")
    labels = {label.text for label in for_training.lines}
    assert {"Sales fell over the year and the govern-", "7.50"} < labels
    assert service.metric("pages_total") == pages_read
    offered = tab["#formats [value]"].evaluate_all("all => all.map((each) => each.value)")
    assert sorted(offered) == sorted(Format)


def test_corrections_are_undone_redone_and_cancelled(tab):
    tab.open(REPORT)
    heading = tab["#text h2"]
    correct(tab, "Annual", "Yearly  report ")
    expect(heading).to_have_text(re.compile("^Yearly report$"))
    tab.press("PageDown")
    tab.press("Control+z")
    expect(heading).to_have_text("Annual report")
    tab.button("Redo").click()
    tab["#text"].press("Enter")
    tab.type("x")
    expect(heading).to_contain_text("x")
    tab.press("Escape")
    expect(heading).to_have_text("Yearly report")


def test_doubtful_words_are_checked_by_keyboard_beside_their_picture(tab):
    tab.open(REPORT)
    expect(tab["#text mark"]).to_have_text(["0ver", "刮", "l2"])
    expect(tab["#doubt-outlines polygon"]).to_have_count(3)
    tab.button("Check 4 doubtful words").press("Enter")
    assert tab.page.evaluate("getSelection().toString()") == "0ver"
    loupe, line = tab["#loupe"].bounding_box(), tab["[contenteditable]"].bounding_box()
    assert abs(loupe["y"] + loupe["height"] / 2 - line["y"]) < loupe["height"]
    assert Image.open(io.BytesIO(tab["#loupe canvas"].screenshot())).getextrema()[2][0] < 10
    tab.type("over")
    tab.press("Enter")
    tab.press("Tab")  # 刮 is skipped
    tab.press("Enter")  # l2 is right as it is
    expect(tab["#place"]).to_have_value("3")
    tab.type("six")
    tab.press("Alt+ArrowDown")  # around to the one that is left
    assert tab.page.evaluate("getSelection().toString()") == "刮"
    tab.press("Escape")
    expect(tab["#check"]).to_have_text("Check 1 doubtful word")
    word = docx.Document(io.BytesIO(tab.download("docx")[1])).element.body
    assert [run.text for run in word.xpath(".//w:r[w:rPr/w:highlight]")] == ["刮"]
    assert "Sales in six towns" in "".join(word.xpath(".//w:t/text()"))


@pytest.mark.parametrize(("text", "is_upright"), [("春风吹过小山村", True), ("Sideways", False)])
def test_a_line_that_runs_down_is_enlarged_to_be_read(tab, text, is_upright):
    tab.open(results.pages([browsing.running_down(text)]))
    tab["#text .span"].click()
    left, top, right, bottom = tab.page.evaluate(browsing.INK, "loupe-picture")
    sides = right - left, bottom - top
    assert sides[is_upright] > 3 * sides[not is_upright]


@pytest.mark.parametrize("way", ["choose", "drop", "paste"])
def test_several_files_have_their_own_progress_and_failure(tab, way):
    tab.store("a.png", REPORT[2:])
    tab.store("b.pdf", REPORT, count=12)
    files = {"a.png": b"a", "notes.txt": b"plain words", "b.pdf": b"b"}
    if way == "choose":
        with tab.page.expect_file_chooser() as chooser:
            tab.button("Choose files").press("Enter")
        assert chooser.value.is_multiple()
        tab.give(**files)
    else:
        tab.hand_over(way, **files)
    states = ["1 page", "This is not an image or PDF in a known format.", "Reading… 3 of 12 pages"]
    expect(tab[".file small"]).to_have_text(states)
    expect(tab["#text"]).to_have_text(LAST_PAGE)


def test_files_are_downloaded_together_without_double_extensions(tab):
    tab.open(REPORT[2:], "scan.pdf")
    tab.open(REPORT[:1], "scan.png")
    tab.open(REPORT[:1], "通知 v1.2.JPEG")
    name, content = tab.download("text", "#download-all")
    archive = zipfile.ZipFile(io.BytesIO(content))
    assert name == "inkread.zip"
    assert archive.namelist() == ["scan.txt", "scan (2).txt", "通知 v1.2.txt"]
    assert archive.read("scan.txt").decode() == f"{LAST_PAGE}\n"


def test_text_and_picture_are_linked_both_ways(tab):
    tab.open(REPORT[:1])
    tea = tab["#text .span"].filter(has_text="Tea")
    tab.page.mouse.move(*tab.at(115, 438))
    expect(tab[".hovered"]).to_have_text("Tea")
    tab.page.mouse.click(*tab.at(115, 148))
    expect(tab[".current"]).to_have_text("Annual report")
    tea.hover()
    expect(tab["#hover-outline polygon"]).to_have_attribute("points", re.compile("^100,430 "))
    tab.page.mouse.move(*tab.at(900, 1300))
    tab.page.mouse.wheel(0, -900)
    tab.page.wait_for_function("() => outlines.getScreenCTM().a > 1")
    view = tab["#viewport"].bounding_box()
    assert tab.at(115, 438)[1] < view["y"]
    tea.click()
    assert 0 < tab.at(115, 438)[1] - view["y"] < view["height"]


def test_zoom_keeps_small_print_sharp_and_the_picture_fits_and_turns(tab):
    def stripes():
        """Of one pixel, which the page's one picture, at half the size, turns grey."""
        image = Image.new("L", (32_000, 40))
        image.putdata([0, 255] * (32_000 * 20))
        return image

    tab.open([replace(REPORT[1], width=32_000, height=40, number=1)], picture=stripes)
    whole = zoom(tab)
    for _ in range(17):
        tab["#viewport"].press("+")
    tab.page.wait_for_function("""() => {
      const { data } = picture.getContext("2d").getImageData(100, picture.height / 2, 40, 1);
      const reds = data.filter((_, k) => k % 4 === 0);
      return Math.max(...reds) - Math.min(...reds) > 150;
    }""")
    tab.press("0")
    assert zoom(tab) == pytest.approx(whole)
    tab["#divider"].press("ArrowRight")
    tab.page.wait_for_function(f"() => outlines.getScreenCTM().a > {whole / 95}")
    tab.press("ArrowLeft")
    tab.button("Rotate").click()
    start, end = tab.at(0, 0), tab.at(32_000, 0)
    assert start[0] == pytest.approx(end[0]) and end[1] > start[1]


def test_a_phone_starts_at_the_text_and_two_fingers_zoom(phone):
    phone.open(results.pages([results.text("Far down", y=1200)]))
    before, (x, y), view = zoom(phone), phone.at(500, 1200), phone["#viewport"].bounding_box()
    assert 0 < y - view["y"] < view["height"]
    session = phone.page.context.new_cdp_session(phone.page)
    for type, gap in ("touchStart", 20), ("touchMove", 60), ("touchEnd", 0):
        fingers = [{"x": x + side * gap, "y": y, "id": side + 1} for side in (-1, 1) if gap]
        session.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": fingers})
    assert zoom(phone) == pytest.approx(3 * before, rel=0.05)


def test_a_drag_takes_the_lines_under_it_and_a_rectangle_only_its_text(tab):
    left = results.text("One two three", "Four five", "Six seven eight", "Nine ten")
    right = results.text("Other column", "More of it", "Last words", x=500)
    tab.open(results.pages([left, right]))
    two, seven = left.lines[0].words[1].polygon, left.lines[2].words[1].polygon
    tab.drag((two[0][0] - 2, 210), (seven[1][0] + 2, 270))  # both ends are between letters
    assert tab.copied() == "two three Four five Six seven"
    tab.drag((100, 226), (400, 240))  # from between two lines into the gutter
    assert tab.copied() == "Four five"
    tab.drag((100, 240), (700, 240))
    assert tab.copied() == "Four five\nMore of it"
    tab.page.mouse.click(*tab.at(520, 208))
    assert tab.copied() == "Other column"
    tab.drag((700, 600), (800, 700))
    assert tab.copied() == "Other column"
    expect(tab["#notice"]).to_have_text("No text")
    tab.button("Select a rectangle").click()
    tab.drag((499, 205), (right.lines[2].words[0].polygon[1][0], 275))
    tab.button("Copy selection").click()
    assert tab.clipboard() == "Othe\nMore\nLast"
    tab.button("Select text").click()


def test_lines_and_a_rectangle_are_chosen_by_keyboard(tab):
    tab.open(results.pages([results.text("Top", "Next"), results.text("Middle", x=450, y=700)]))
    for key in "ArrowDown", "Shift+ArrowDown":
        tab["#text"].press(key)
    assert tab.copied() == "Top Next"
    tab.button("Select a rectangle").press("Enter")
    tab.press("Shift+ArrowRight")
    assert tab.copied() == "Middle"
    tab.button("Select text").press("Enter")


def test_search_counts_and_shows_hits_on_all_pages(tab):
    tab.open(REPORT)
    tab.press("Control+f")
    tab.type("ｓales")
    expect(tab["#hit-count"]).to_have_text("1 of 3")
    expect(tab["#hit-outlines polygon"]).to_have_attribute("points", re.compile("^100,200 "))
    tab.press("Shift+Enter")
    expect(tab["#hit-count"]).to_have_text("3 of 3")
    expect(tab["#hit-outlines polygon"]).to_have_count(2)
    assert tab.page.evaluate("CSS.highlights.get('hit').size") == 2
    for query, count in ("government", "1 of 1"), ("长,成本", "1 of 1"), (".*", "No matches"):
        tab["#query"].fill(query)
        expect(tab["#hit-count"]).to_have_text(count)
    tab["#query"].fill("利润")
    tab["#place"].fill("1")
    tab.press("Enter")
    tab["#text mark"].nth(1).click()
    tab.type("利")
    expect(tab["#hit-count"]).to_have_text("2 found")
    tab["#query"].press("Escape")


def test_text_after_an_underlined_blank_is_copied_and_corrected(tab):
    row = replace(results.row(["She walks", "the park"]), text="____ She walks ____ the park")
    tab.open(results.pages([row]))
    correct(tab, "the park", "the yard")
    tab.button("Copy text").click()
    assert tab.clipboard() == "____ She walks ____ the yard"
    assert tab.download("text")[1] == b"____ She walks ____ the yard\n"


def test_a_table_is_copied_as_cells(tab):
    rows = [["Both", None], ["=1+1", "007"], ["<b>", "-5"], ["1-2", "1.5"]]
    tab.open(results.pages([results.table(rows, merged={(0, 0): (1, 2)})]))
    tab.button("Copy table").click()
    assert tab.clipboard() == "Both\t\n'=1+1\t007\n<b>\t-5\n1-2\t1.5"
    html = tab.clipboard("text/html")
    cells = re.findall("<td(.*?)>(.*?)</td>", html)
    assert [text for _, text in cells] == ["Both", "=1+1", "007", "&#60;b&#62;", "-5", "1-2", "1.5"]
    assert 'colspan="2"' in cells[0][0]
    assert ["mso-number-format" in format for format, _ in cells] == [0, 1, 1, 0, 0, 1, 0]
    tab.drag((300, 238), (400, 268))
    assert tab.copied() == "007\n-5"


def test_work_outlives_a_wrong_file_and_a_reload_until_it_is_cleared(tab):
    tab.open(REPORT)
    correct(tab, "Annual", "Yearly report")
    tab.give(**{"wrong.txt": b"plain words"})
    expect(tab["#failure"]).to_contain_text("not an image")
    with tab.page.expect_file_chooser():
        tab.button("Choose another file").click()
    tab[".file"].first.click()
    tab.press("PageDown")
    tab.press("PageDown")
    tab["#text mark"].click()
    tab.type("six")  # and not confirmed
    tab.page.reload()
    expect(tab["#text"]).to_contain_text("Sales in six towns")
    tab.wait_for_picture(3)
    assert tab.sent == []
    assert tab.download("text")[1].startswith(b"Yearly report\n")
    expect(tab["#kept"]).to_have_text("Kept in this browser only.")
    tab.button("Clear all").click()
    tab.press("Enter")
    expect(tab["#notice"]).to_contain_text("Nothing is kept")
    tables = "['files', 'contents', 'pages', 'assets', 'revisions'].map(store.entries)"
    kept = f"import('./static/files/store.js').then((store) => Promise.all({tables}))"
    assert tab.page.evaluate(kept) == [[]] * 5


def test_another_tab_has_the_same_corrections_and_reads_the_rest(tab, service):
    tab.open(REPORT[:1], count=3)
    tab.page.evaluate("import('./static/files/store.js').then((store) => store.entries('files'))")
    other = Tab(tab.page.context, service.url)
    try:
        other.page.get_by_role("textbox", name="token").press("Escape")
        assert other.sent == ["v1/preview?pages=1-"]
        correct(other, "Annual", "Yearly report")
        expect(tab["#text h2"]).to_have_text("Yearly report")
        assert not other.faults
    finally:
        other.page.close()
    assert tab.download("text")[1].startswith(b"Yearly report\n")


def test_work_goes_on_in_a_browser_that_keeps_nothing(browser, service):
    tab = Tab(browsing.context_of(browser, locale="en"), "about:blank")
    tab.page.add_init_script("IDBObjectStore.prototype.put = () => { throw Error('quota') }")
    tab.page.goto(service.url)
    tab.open(REPORT[:1])
    expect(tab["#unkept-bar"]).to_contain_text("cannot keep your work")
    tab.button("Copy text").click()
    assert (tab.clipboard(), tab.faults) == (FIRST_PAGE, [])
    tab.page.add_init_script("delete Uint8Array.fromBase64")  # as in an old browser
    tab.page.reload()
    expect(tab["body > :visible"]).to_have_text(re.compile("needs .*140 or later"))
    tab.page.context.close()


def test_a_part_is_never_presented_as_the_whole(tab):
    tab.open(REPORT, "book.pdf", count=12)
    for state in "Reading… 3 of 12 pages", "Stopped at 3 of 12 pages":
        expect(tab["#state"]).to_have_text(state)
        tab.button("Copy all").click()
        expect(tab["#notice.warning"]).to_contain_text("Copied 3 of 12 pages")
        assert tab.clipboard() == f"{FIRST_PAGE}\n\n{LAST_PAGE}"
        if state.startswith("Reading"):
            tab.button("Stop").click()
    result = json.loads(tab.download("json")[1])
    assert [page["number"] for page in result["pages"]] == [1, 2, 3]
    expect(tab["#download-warning"]).to_contain_text("only 3 of 12 pages")
    assert [address.split("?")[0] for address in tab.sent] == ["v1/preview", "v1/write"]

    tab.store("book.pdf", [REPORT[2], replace(REPORT[1], number=4)], count=10)
    tab.button("Read the rest").click()
    expect(tab["#state"]).to_have_text("Reading… 4 of 12 pages")
    assert tab.sent[-1] == "v1/preview?pages=3-"


def test_options_are_in_view_and_pages_are_typed_freely(tab):
    tab.button("Options").click()
    tab["[name=allow]"].fill("0123")
    tab.answer("Only these pages", "0")
    expect(tab["#pages-fault"]).to_contain_text("page numbers from 1")
    tab.answer("Only these pages", "1、2")
    expect(tab["#upcoming .chip"]).to_have_text(["Only pages 1,2", "Only the characters 0123"])
    tab.open(REPORT[:2], "a.pdf")
    expect(tab["#used .chip"]).to_have_text(["Only pages 1,2", "Only the characters 0123"])
    tab.open(REPORT[:1], "b.pdf")
    expect(tab["#used .chip"]).to_have_text(["Only the characters 0123"])
    tab.button("Reset the options for new files").click()
    tab.open(REPORT[:1], "c.pdf")
    expect(tab["#settings"]).to_be_hidden()
    tab.button("Options").click()
    tab["#accurate"].check()
    tab["#fast"].check()  # the two exclude each other
    tab.answer("Only these pages", "１，2 第5～7页")
    expect(tab["#used .chip"]).to_have_text(["Read quickly", "Only pages 1,2,5-7"])
    expect(tab[".file small"]).to_have_text(["2 pages", "1 page", "1 page"])
    queries = [address.split("?")[1] for address in tab.sent]
    assert queries == ["pages=1,2&allow=0123", "allow=0123", "", "fast=true&pages=1,2,5-7"]


def test_errors_are_in_chinese_and_in_view_on_a_phone(phone, notice):
    def is_said(selector, words):
        expect(phone[selector]).to_contain_text(words)
        expect(phone[selector]).to_be_in_viewport(ratio=1)
        assert not re.search("[a-z]{2}", phone[selector].inner_text().replace("scan.png", ""))

    long_and_thin = encoded(Image.new("1", (20_000, 2)))
    faults = {
        "这不是": b"words",
        "空的": b"",
        "已损坏": encoded(notice)[:300],
        "太大": long_and_thin,
    }
    for words, content in faults.items():
        phone.give(**{"scan.png": content})
        is_said("#failure", words)
    phone.button("选项").click()
    phone.answer("只识别这些页", "九")
    is_said("#pages-fault", "页码")
    phone.answer("只识别这些页", "9")
    is_said("#failure", "没有第 9 页")
    phone.open(results.pages([results.text(*["很长的一页"] * 35)]))
    phone["#text .span"].last.scroll_into_view_if_needed()
    unheard_of = {"status": 422, "json": {"detail": "a new kind of fault"}}
    phone.page.route("**/v1/write*", lambda route: route.fulfill(**unheard_of), times=1)
    phone.button("下载").click()
    expect(phone["#formats .cancel"]).to_be_in_viewport(ratio=1)
    phone["#formats [value=text]"].click()
    is_said("#problem", "无法处理")
    phone.button("English").click()
    expect(phone["#problem"]).to_contain_text("a new kind of fault")
    assert phone.page.evaluate("document.documentElement.scrollWidth") == 340
    phone.button("中文").click()


def test_switching_files_is_clean(tab, locked):
    tab.open(REPORT, "book.pdf", count=12)
    tab.give(**{"locked.pdf": locked})
    expect(tab["#question"]).to_contain_text("password of locked.pdf")
    tab.store("next.png", REPORT[2:])
    tab.hand_over("drop", **{"next.png": b"any"})
    expect(tab["#text"]).to_have_text(LAST_PAGE)
    expect(tab["dialog[open]"]).to_have_count(0)
    states = ["Reading… 3 of 12 pages", "This PDF needs its password.", "1 page"]
    expect(tab[".file small"]).to_have_text(states)
    tab.button("Remove book.pdf").press("Enter")
    expect(tab[".file small"]).to_have_text(states[1:])
    expect(tab["main .bar:visible"]).to_have_count(0)


def test_only_the_text_is_copied_and_a_blank_page_has_none(tab):
    tab.open(REPORT)
    tab.button("Rotate").focus()
    tab.press("Control+a")
    assert tab.copied() == FIRST_PAGE
    tab["#text"].press("ArrowRight")
    expect(tab["#blank"]).to_be_visible()
    tab.button("Copy page").click()
    expect(tab["#notice"]).to_have_text("No text")
    tab.press("Control+a")
    tab.press("Control+c")
    expect(tab["#notice"]).to_have_text("No text")
    assert tab.clipboard() == FIRST_PAGE


def test_markup_stays_text(tab):
    name, typed = "<img src=x onerror=alert(1)>.png", "<i>typed</i> $& #1"
    tab.open(results.pages([results.text("Type <script> here", "and <b>")]), name)
    correct(tab, "and", typed)
    expect(tab["#text"]).to_have_text(f"Type <script> here {typed}")
    tab.button(f"Remove {name}").press("Enter")
    expect(tab["#asked"]).to_contain_text(name)
    expect(tab["body :is(script, b, i, img:not(h1 *))"]).to_have_count(0)


def test_a_failure_is_shown_beside_the_pages_before_it(tab, notice):
    tab.give(**{"scan.pdf": serving.damaged_at_the_end(notice)})
    expect(tab["#state-bar"]).to_contain_text(re.compile("Page 3 is damaged.*only 2 of 3 pages"))
    expect(tab["#text"]).to_contain_text(NOTICE[0])


def test_a_lost_connection_is_named_and_reading_can_be_tried_again(tab):
    tab.page.route("**/v1/preview*", lambda route: route.abort(), times=1)
    tab.give(**{"scan.png": b"any"})
    expect(tab["#failure"]).to_have_text("The connection to the server was lost.")
    tab.store("scan.png", REPORT[2:])
    tab.button("Try again").click()
    expect(tab["#text"]).to_have_text(LAST_PAGE)


def test_a_signature_is_given_up_only_after_a_question(tab):
    tab.give(**{"deed.pdf": pdfs.saved(pdfs.signed(pdfs.typed()))})
    tab["#download"].click()
    tab["#formats [value=pdf]"].click()
    expect(tab["#asked"]).to_contain_text("deed.pdf is signed")
    with tab.page.expect_download() as coming:
        tab.button("Continue").click()
    assert b"ByteRange" not in Path(coming.value.path()).read_bytes()


def test_token_and_password_are_asked_for_once(tab, locked):
    tab.page.evaluate("sessionStorage.token = ''")
    tab.give(**{"scan.pdf": locked})
    tab.answer("server’s token", "错误")
    tab.answer("token is wrong", "secret")
    tab.answer("Enter the password", "shut")
    tab.answer("password is wrong", "open")
    expect(tab["#text"]).to_contain_text(NOTICE[0])
    assert NOTICE[0] in pdfs.pdfium(tab.download("pdf")[1], "open")


@needs_npm
def test_axe_finds_nothing_serious(tab, phone):
    def check(each):
        found = each.page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
        serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
        assert not [(fault["id"], fault["nodes"][0]["html"]) for fault in serious]

    for each in tab, phone:
        each.page.evaluate((MODULES / "axe-core/axe.min.js").read_text())
        each.open(REPORT, count=12)
        each["#check"].click()
        check(each)
        each["#download"].click()
        check(each)
        each.press("Escape")


@needs_npm
def test_the_vendored_library_is_the_release():
    for ours, theirs in (".js", "index.js"), (".LICENSE.txt", "LICENSE.txt"):
        vendored = STATIC / f"vendor/client-zip{ours}"
        assert vendored.read_bytes() == (MODULES / "client-zip" / theirs).read_bytes()


@pytest.mark.skipif(not firefox.FIREFOX, reason="needs firefox-esr")
def test_in_firefox(service, notice, tmp_path):
    notice.save(tmp_path / "scan.png")
    with firefox.running(tmp_path) as browser:
        browser.call("Navigate", url=service.url)
        browser.find("[data-view]")
        browser.send("#file", str(tmp_path / "scan.png"))
        browser.send("dialog[open] #answer", f"secret{firefox.ENTER}")
        browser.find("#picture[data-page]")
        browser.click("#text .span")
        browser.press(f"{firefox.CONTROL}a", *"New", firefox.ENTER)
        browser.press(f"{firefox.CONTROL}a", f"{firefox.CONTROL}c")
        browser.call("Refresh")
        browser.find("#picture[data-page]")
        browser.press(f"{firefox.CONTROL}f", f"{firefox.CONTROL}v")
        browser.find("#hit-outlines polygon")
        assert re.match(f"New.*{NOTICE[3]}", browser.evaluate("query.value"))
        browser.click("#download")
        browser.click("#formats [value=text]")
        saved = tmp_path / "scan.txt"
        serving.until(lambda: saved.exists() and NOTICE[3] in saved.read_text("utf-8"))
        assert saved.read_text("utf-8").startswith("New")
