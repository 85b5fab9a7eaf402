import base64
import gzip
import io
import json
import re
import zipfile

import httpx
import openpyxl
import pdfs
import pikepdf
import pytest
import results
import serving
from drawing import NOTICE, encoded
from PIL import Image

import inkread
from inkread.outputs.formats import Format


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    options = "--threads", "2", "--max-upload", "2"
    with serving.running(tmp_path_factory.mktemp("service"), *options) as running:
        yield running
        assert "Traceback" not in running.log


@pytest.fixture(scope="module")
def png(notice):
    return encoded(notice)


@pytest.fixture(scope="module")
def stored():
    return results.written(results.pages([results.text("Total 12.5O")]), "json")


def blank_sheet():
    return encoded(Image.new("L", (results.WIDTH // 5, results.HEIGHT // 5), "white"))


def contents(file, format):
    """Without the time that some formats hold."""
    if format is Format.XLSX:
        return list(openpyxl.load_workbook(io.BytesIO(file)).active.values)
    if format is Format.DOCX:
        archive = zipfile.ZipFile(io.BytesIO(file))
        return [*map(archive.read, archive.filelist)]
    return file


def detail(response, status):
    assert response.status_code == status
    assert list(response.json()) == ["detail"]
    return response.json()["detail"]


@pytest.mark.parametrize("pages", [1, 3])
def test_every_format_is_what_the_library_writes(service, reader, notice, png, pages):
    source = png if pages == 1 else serving.book(notice, pages)
    document = inkread.Document("scan", reader.read(source).pages)
    for format in Format:
        inkread.write(document, wanted := io.BytesIO(), format, source=source)
        got = service.read(source, "scan", format=format).content
        assert contents(got, format) == contents(wanted.getvalue(), format), format


def test_a_corrected_result_is_written_as_convert_writes_it(service, stored):
    result, source = stored.replace(b'"Total 12.5O"', b'"Total 12.50"', 1), blank_sheet()
    pages_read = service.metric("pages_total")
    for format in Format:
        inkread.convert(result, wanted := io.BytesIO(), format, source=source)
        got = service.write(result, source, format=format).content
        assert contents(got, format) == contents(wanted.getvalue(), format), format
    assert service.metric("pages_total") == pages_read
    as_text = service.client.post("/v1/write?format=text", files={"result": (None, result)})
    packed = service.write(gzip.compress(result), format="text")
    assert as_text.text == packed.text == "Total 12.50\n"
    assert 'filename="scan.txt"' in packed.headers["content-disposition"]


def test_a_malformed_result_gets_one_message(service, stored, png):
    malformed = [b"", png, b"[]", b"{}", b"[" * 100_000, stored[:-9], gzip.compress(stored)[:-9]]
    for old, new in [(b":1,", b":2,"), (b":1000", b":-1"), (b"100.0", b"1e9"), (b"[0]", b"[{}]")]:
        malformed.append(stored.replace(old, new, 1))
    for result in malformed:
        assert "\n" not in detail(service.write(result, format="docx"), 422)
    content = json.loads(stored)
    content["pages"][0]["lines"][0]["words"][0]["chars"][2]["polygon"] = [[float("nan"), 0]] * 4
    assert detail(service.write(json.dumps(content), blank_sheet(), format="pdf"), 422)
    assert "`result`" in detail(service.client.post("/v1/write", files={"file": png}), 422)
    assert "no such option" in detail(service.write(stored, pages="1"), 422)
    assert "was read at" in detail(service.write(stored, png, format="pdf"), 422)


def test_writing_has_the_limits_of_reading_and_opens_no_path(service, stored, tmp_path):
    (path := tmp_path / "scan.png").write_bytes(blank_sheet())
    named = json.dumps(json.loads(stored) | {"source": str(path)})
    assert "field `file`" in detail(service.write(named, format="pdf"), 422)
    assert detail(service.write(stored, headers={"Origin": "null"}), 403)
    assert "2 MB" in detail(service.write(stored + b" " * 1_100_000, bytes(1_100_000)), 413)
    assert "8 MB, unpacked" in detail(service.write(gzip.compress(stored + b" " * 9**7 * 2)), 422)


def test_options_give_what_the_command_gives_and_do_not_stay(service, cli, tmp_path, notice, png):
    pdf = pdfs.scan(notice, notice)
    pdfs.type_on(pdf, pdf.pages[1], ["Room 42"], 200, 8)
    source = pdfs.saved(pdf, encryption=pikepdf.Encryption(user="口令 7", owner="other"))
    (tmp_path / "a.pdf").write_bytes(source)
    options = "--pages=2", "--force", "--accurate", "--allow=0123456789", "--password=口令 7"
    wanted = cli("read", "a.pdf", "--format=json", *options).stdout
    query = {"pages": "2", "force": True, "accurate": True, "allow": "0123456789"}
    assert service.read(source, "a.pdf", "口令 7", **query).content == wanted
    assert NOTICE[0] in service.read(png).text
    assert "needs its password" in detail(service.read(source), 422)


def test_the_fast_mode(service, reader, png):
    pages = inkread.from_json(service.read(png, fast=True).text).pages
    assert pages == reader.with_options(fast=True).read(png).pages
    assert "either fast or accurate" in detail(service.read(png, fast=True, accurate=True), 422)


def test_a_signature_is_given_up_only_on_request(service):
    pdf = pdfs.signed(pdfs.typed())
    assert "discard_signature=true" in detail(service.read(pdfs.saved(pdf), format="pdf"), 422)
    assert service.read(pdfs.saved(pdf), format="pdf", discard_signature=True).is_success


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"format": "odt"}, "format: .*'text'"),
        ({"pages": "0"}, "pages: .*no list of pages"),
        ({"pages": "2"}, "there is no page 2"),
        ({"allow": " "}, "allow: give at least one"),
        ({"allow": "🙂"}, "the model cannot read"),
        ({"acurate": "1"}, "acurate: there is no such option"),
    ],
)
def test_a_wrong_option_is_named(service, png, query, cause):
    assert re.match(cause, detail(service.read(png, **query), 422))


def test_a_password_in_the_address_is_refused_and_not_logged(service, png):
    response = service.client.post("/v1/read?password=hunter2", files={"file": png})
    assert "form field" in detail(response, 422)
    service.read(png, "private.png", "hunter2")
    assert not re.search("hunter2|private", response.text + service.log)


def test_bad_uploads_get_one_message(service, png, tmp_path):
    def post(**body):
        return service.client.post("/v1/read", **body)

    assert "empty" in detail(service.read(b""), 422)
    assert "not an image" in detail(service.read(b"plain words"), 422)
    assert detail(service.read(png[: len(png) // 2]), 422)
    assert "multipart" in detail(post(content=png), 415)
    assert detail(post(content=png, headers={"Content-Type": "multipart/form-data"}), 400)
    assert detail(
        post(content=png, headers={"Content-Type": "multipart/form-data; boundary=x"}), 400
    )
    assert detail(post(files=[("file", png), ("file", png)]), 400)
    assert "query" in detail(post(files={"file": png}, data={"pages": "1"}), 422)
    (tmp_path / "a.png").write_bytes(png)
    assert "uploaded file" in detail(post(files={"file": (None, str(tmp_path / "a.png"))}), 422)


def test_errors_have_codes(service, notice, png, stored):
    def code(response):
        headers = response.headers
        return headers["Inkread-Error"], json.loads(headers["Inkread-Error-Values"])

    locked = pdfs.saved(pdfs.typed(), encryption=pikepdf.Encryption(user="right", owner="other"))
    signed, damaged = pdfs.saved(pdfs.signed(pdfs.typed())), serving.damaged_at_the_end(notice)
    assert code(service.read(b"")) == ("empty", {})
    assert code(service.read(b"plain words")) == ("unknown_format", {})
    assert code(service.read(png[:300])) == ("damaged", {})
    assert code(service.read(damaged, pages="3")) == ("damaged", {"page": 3})
    assert code(service.read(locked)) == ("needs_password", {})
    assert code(service.read(locked, "a.pdf", "wrong")) == ("wrong_password", {})
    assert code(service.read(signed, format="pdf")) == ("signed", {})
    assert code(service.read(png, pages="9")) == ("no_such_page", {"page": 9, "last": 1})
    assert code(service.read(png, allow="🙂")) == ("unknown_characters", {"characters": "🙂"})
    assert code(service.read(bytes(2_100_000))) == ("too_large", {"limit": "2 MB"})
    assert code(service.write(stored, format="pdf")) == ("needs_source", {})
    assert "Inkread-Error" not in service.read(png, format="odt").headers
    preview = service.client.post("/v1/preview", files={"file": damaged})
    last = json.loads(preview.text.splitlines()[-1])
    assert (last["code"], last["values"]) == ("damaged", {"page": 3})


def test_the_size_is_limited_whether_it_is_declared_or_not(service):
    with service.begin_upload(3_000_000) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    headers = {"Content-Type": "multipart/form-data; boundary=edge", "Connection": "close"}
    chunks = iter([serving.form(bytes(20_000_000))])
    assert "2 MB" in detail(service.client.post("/v1/read", content=chunks, headers=headers), 413)


@pytest.mark.parametrize("format", ["json", "text"])
def test_a_stream_that_fails_says_why_and_breaks_off(service, notice, format):
    received = b""
    with service.stream(serving.damaged_at_the_end(notice), format=format) as response:
        assert response.status_code == 200
        with pytest.raises(httpx.RemoteProtocolError):
            for chunk in response.iter_raw():
                received += chunk
    assert NOTICE[0].encode() in received
    assert json.loads(received.splitlines()[-1])["detail"].startswith("page 3")


def test_what_cannot_be_streamed_fails_with_a_status(service, notice):
    damaged = serving.damaged_at_the_end(notice)
    assert "page 3" in detail(service.read(damaged, format="pdf"), 422)
    with service.begin_upload(len(body := serving.form(damaged)), version="1.0") as connection:
        connection.sendall(body)
        assert connection.recv(12).endswith(b" 422")


def test_a_preview_has_a_picture_for_each_page(service, notice):
    small = notice.reduce(2)
    tiff = encoded(notice, "TIFF", save_all=True, append_images=[small, notice])
    response = service.client.post("/v1/preview?pages=2-", files={"file": tiff})
    lines = [json.loads(line) for line in response.text.splitlines()]
    assert [line["result"]["pages"][0]["number"] for line in lines] == [2, 3]
    assert [line["count"] for line in lines] == [2, 2]
    pictures = (Image.open(io.BytesIO(base64.b64decode(line["picture"]))) for line in lines)
    assert [picture.size for picture in pictures] == [small.size, notice.size]


def test_a_file_name_stays_text_in_headers(service, png):
    name = "../<script>alert('单');.png"
    response = service.read(png, name, format="hocr")
    assert response.headers["content-disposition"] == (
        'attachment; filename="_script_alert______.png.hocr"; '
        "filename*=UTF-8''%3Cscript%3Ealert%28%27%E5%8D%95%27%29%3B.png.hocr"
    )
    assert "<script" not in response.text
    assert response.headers["x-content-type-options"] == "nosniff"
    assert "default-src 'none'" in response.headers["content-security-policy"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.example:80"}, 403),
        ({"Origin": "http://site.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Host": "[::1]:1", "Origin": "http://[::1]:1"}, 200),
    ],
)
def test_without_a_token_other_sites_are_kept_out(service, png, headers, status):
    assert service.read(png, headers=headers).status_code == status


def test_health_metrics_and_description(service, png):
    before = service.metric("pages_total")
    service.read(png)
    assert service.metric("pages_total") == before + 1
    assert service.metric("requests_total", route="/v1/read", status="200") > 0
    assert service.client.get("/healthz").json() == {"status": "ok"}
    read = service.client.get("/openapi.json").json()["paths"]["/v1/read"]["post"]
    options = {
        "format",
        "pages",
        "force",
        "discard_signature",
        "fast",
        "accurate",
        "allow",
        "highlight",
    }
    assert {each["name"] for each in read["parameters"]} == options
    assert service.client.get("/docs").status_code == 404


def test_what_prevents_a_start_gets_one_line(cli, python, tmp_path):
    (tmp_path / "manifest.json").write_text("damaged")  # so that none of these can ever listen
    public = cli("serve", "--host=0.0.0.0", "--model=.", env={"INKREAD_TOKEN": None})
    assert (public.returncode, "give --token" in public.err) == (2, True)
    broken = cli("serve", "--port=0", "--model=.", "--threads=1")
    assert (broken.returncode, len(broken.err.splitlines())) == (1, 1)
    script = "import sys; sys.modules['fastapi'] = None; from inkread.cli import main; main()"
    assert "install the `serve` extra" in python("-c", script, "serve", "--model=.").err
