import base64
import json
import re
import shutil
from pathlib import Path

import drawing
import pdfs
import pikepdf
import pytest
import serving
from drawing import NOTICE, encoded
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
HAND_OVER = """([kind, content]) => {
  const data = new DataTransfer();
  data.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt())], "a.png"));
  dispatchEvent(kind === "drop" ? new DragEvent(kind, { dataTransfer: data })
                                : new ClipboardEvent(kind, { clipboardData: data }));
}"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with serving.running(tmp_path_factory.mktemp("page"), "--threads=1", token="secret") as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", *OFFLINE])


@pytest.fixture
def visit(browser, service):
    """Afterwards, checks that no script failed and that the page's policy blocked nothing."""
    faults = []

    def open_page(token="secret", locale="en-GB", **device):
        page = browser.new_page(locale=locale, permissions=["clipboard-read"], **device)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.goto(service.url)
        page.evaluate("token => sessionStorage.token = token", token)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not faults


def give(page, content, name="scan.png"):
    page.set_input_files("#file", {"name": name, "mimeType": "image/png", "buffer": content})


def answer(page, question, secret):
    page.get_by_role("textbox", name=question).fill(secret)
    page.keyboard.press("Enter")


def download(page, name):
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as coming:
        page.get_by_role("button", name=name).click()
    return coming.value.suggested_filename, Path(coming.value.path()).read_bytes()


def test_text_is_selected_where_it_stands_and_copied_and_downloaded(visit, service, notice):
    page = visit()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").press("Enter")
    chooser.value.set_files(
        {"name": "通知.png", "mimeType": "image/png", "buffer": encoded(notice)}
    )
    expect(page.locator("#text")).to_contain_text(NOTICE[0])

    box = page.locator("#picture").bounding_box()
    scale = box["width"] / notice.width
    page.mouse.move(box["x"] + 56 * scale, box["y"] + 52 * scale)
    page.mouse.down()
    page.mouse.move(box["x"] + (52 + 4 * 26) * scale, box["y"] + 96 * scale, steps=4)
    page.mouse.up()
    assert page.evaluate("getSelection().toString()") == f"{NOTICE[0]}\n{NOTICE[1][:4]}"

    text = service.read(encoded(notice), format="text").text
    page.get_by_role("button", name="Copy text").click()
    assert page.evaluate("navigator.clipboard.readText()") == text.rstrip()
    assert download(page, "Plain text") == ("通知.png.txt", text.encode())
    page.evaluate("document.getElementById('highlight').click()")
    with page.expect_request("**/v1/read?*highlight=false*"):
        assert download(page, "Word document")[0] == "通知.png.docx"
    formats = service.client.get("/openapi.json").json()["components"]["schemas"]["Format"]["enum"]
    offered = page.locator("#formats [value]").evaluate_all("all => all.map((each) => each.value)")
    assert sorted(offered) == sorted(formats)


@pytest.mark.parametrize("kind", ["drop", "paste"])
def test_a_file_is_dropped_or_pasted(visit, notice, kind):
    page = visit()
    page.evaluate(HAND_OVER, [kind, base64.b64encode(encoded(notice)).decode()])
    expect(page.locator("#text")).to_contain_text(NOTICE[0])


def test_markup_in_an_image_or_a_name_stays_text(visit):
    page, name = visit(), "<img src=x onerror=alert(1)><script>.png"
    give(page, encoded(drawing.page(["Type <script> and <b> here", NOTICE[3]])), name)
    for shown in "#text", "#layer":
        expect(page.locator(shown)).to_contain_text("<script>")
    expect(page.locator("#name")).to_have_text(name)
    expect(page.locator("body script, body b, #name *")).to_have_count(0)


def test_doubtful_words_are_marked(visit, service, notice):
    line = service.client.post("/v1/preview", files={"file": encoded(notice)}).json()
    for word in (word for each in line["result"]["pages"][0]["lines"] for word in each["words"]):
        for part in word, *word["chars"]:
            part["confidence"] = 0.3 if part["text"] in ("馆", "12.50") else 1
    page = visit()
    page.route("**/v1/preview*", lambda route: route.fulfill(body=json.dumps(line) + "\n"))
    give(page, b"any")
    expect(page.locator("#text mark")).to_have_text(["馆", "12.50"])
    expect(page.locator("#outlines .doubt")).to_have_count(2)


def test_pages_can_be_turned_while_more_are_read(visit, service, notice):
    page = visit()
    give(page, serving.book(notice, 5000), "book.pdf")
    expect(page.locator("#pager")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("spinbutton", name="Page")).to_have_value("2")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("alert")).to_contain_text("Stopped")
    serving.until(lambda: service.metric("admitted_requests") == 0)


def test_a_failure_is_shown_beside_the_pages_before_it(visit, notice):
    page = visit()
    give(page, serving.damaged_at_the_end(notice))
    expect(page.get_by_role("alert")).to_contain_text("page 3")
    expect(page.locator("#count")).to_have_text("/ 2")


def test_token_and_password_are_asked_for_once(visit, notice):
    page = visit(token="")
    give(page, pdfs.saved(pdfs.scan(notice), encryption=pikepdf.Encryption(user="open", owner="x")))
    answer(page, "server’s token", "错误")
    answer(page, "token is wrong", "secret")
    answer(page, "PDF’s password", "open")
    expect(page.locator("#text")).to_contain_text(NOTICE[0])
    assert NOTICE[0] in pdfs.pdfium(download(page, "Searchable PDF")[1], "open")


def test_on_a_chinese_phone(visit, notice):
    page = visit(locale="zh-CN", viewport={"width": 340, "height": 640}, is_mobile=True)
    give(page, b"no image")
    expect(page.get_by_role("alert")).to_contain_text("这不是")
    give(page, encoded(notice, "TIFF", save_all=True, append_images=[notice]))
    expect(page.get_by_role("button", name="复制全部")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="选项").click()
    answer(page, "只识别这些字符", "0123456789")
    expect(page.locator("#text")).to_have_text(re.compile(r"^[\d\s]+$"))
    page.get_by_role("button", name="English").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.reload()
    expect(page.get_by_role("button", name="Choose a file")).to_be_visible()
