import base64
import io
import json
import re
import zipfile

import httpx
import openpyxl
import pdfs
import pikepdf
import pytest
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
        if format is Format.XLSX:  # it holds the time
            got, wanted = (openpyxl.load_workbook(each) for each in (io.BytesIO(got), wanted))
            assert list(got.active.values) == list(wanted.active.values)
        elif format is Format.DOCX:
            got, wanted = map(zipfile.ZipFile, (io.BytesIO(got), wanted))
            assert [*map(got.read, got.filelist)] == [*map(wanted.read, wanted.filelist)]
        else:
            assert got == wanted.getvalue(), format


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


def test_a_signature_is_given_up_only_on_request(service):
    pdf = pdfs.typed()
    signature = pikepdf.Dictionary(ByteRange=[0, 1, 2, 3], Contents="signed")
    field = pdf.make_indirect(pikepdf.Dictionary(FT=pikepdf.Name.Sig, V=signature))
    pdf.Root.AcroForm = pikepdf.Dictionary(Fields=[field], SigFlags=3)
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
    options = {"format", "pages", "force", "discard_signature", "accurate", "allow", "highlight"}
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
