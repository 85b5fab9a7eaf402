import io
import json
import os
import subprocess
import sys
import threading
import zipfile
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pdfs
import pikepdf
import pytest
from batches import with_faults
from drawing import NOTICE, encoded, page
from PIL import Image

from inkread.batch.record import NAME as RECORD
from inkread.cli import wildcards

TEXT = "\n".join(NOTICE) + "\n"


@pytest.fixture
def save(tmp_path):
    def write(name, *lines):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded(page(lines or NOTICE)))
        return path

    return write


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD)
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


def test_text_is_utf8_on_standard_output(cli, save):
    done = cli("read", save("a.png"), env={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.out, done.err) == (0, TEXT, "")


def test_json_from_standard_input(cli, notice):
    done = cli("read", "-", "--format", "json", stdin=encoded(notice))
    (document,) = map(json.loads, done.out.splitlines())
    (first,) = document["pages"]
    assert (document["version"], document["source"]) == (1, None)
    assert (first["width"], first["height"], first["angle"]) == (*notice.size, 0)
    assert [line["text"] for line in first["lines"]] == NOTICE
    assert [block["lines"] for block in first["blocks"]] == [[number] for number in range(5)]
    word = first["lines"][2]["words"][0]
    assert [char["text"] for char in word["chars"]] == list("Tickets")
    assert set(word["chars"][0]) == {"text", "confidence", "polygon"}


def test_blank_page_is_a_success(cli_here):
    done = cli_here("read", "-", stdin=encoded(Image.new("L", (300, 200), 255)))
    assert (done.returncode, done.out, done.err) == (0, "", "")


@pytest.mark.parametrize("threads", [1, 2])
def test_a_folder_is_mirrored_and_bad_files_do_not_stop_it(cli, save, tmp_path, threads):
    names = ["a.png", "a.jpg", "sub/b.PNG", "sub/销售 1.png", "z.png"]
    for name, line in zip(names, NOTICE, strict=True):
        save(f"in/{name}", line)
    (tmp_path / "in/cut.png").write_bytes(encoded(page(NOTICE))[:900])
    tiff = encoded(page(NOTICE), "TIFF", compression="tiff_lzw")
    (tmp_path / "in/cut.tif").write_bytes(tiff[:200] + b"\xff" * 700 + tiff[900:])
    (tmp_path / "in/._a.png").write_bytes(b"resource fork")
    (tmp_path / "in/notes.txt").write_text("no image")
    done = cli("read", "in", "--output", "out", "--threads", threads)
    assert (done.returncode, done.out) == (1, "")
    *failures, summary = done.err.splitlines()
    first, second = sorted(failures)
    assert summary.startswith("inkread: 5 read, 0 skipped, 2 failed; 5 pages in ")
    assert "cut.png: the image is damaged" in first
    assert "cut.tif: " in second
    wanted = {f"{name}.txt": f"{line}\n" for name, line in zip(names, NOTICE, strict=True)}
    assert contents(tmp_path / "out") == wanted


def test_several_texts_are_headed_and_in_natural_order(cli_here, save):
    save("in/p10.png", NOTICE[1])
    save("in/p2.png", NOTICE[0])
    wanted = f"==> in/p2.png <==\n{NOTICE[0]}\n\n==> in/p10.png <==\n{NOTICE[1]}\n"
    assert cli_here("read", "in").out == wanted


def test_inputs_with_one_name_get_outputs_of_their_own(cli_here, save, tmp_path):
    save("may/scan.png", NOTICE[0])
    save("june/scan.png", NOTICE[1])
    assert cli_here("read", "may", "june/scan.png", "-o", "out").returncode == 0
    wanted = {"may/scan.png.txt": f"{NOTICE[0]}\n", "june/scan.png.txt": f"{NOTICE[1]}\n"}
    assert contents(tmp_path / "out") == wanted


def test_the_format_follows_the_extension(cli, save, tmp_path):
    odd = save(os.fsdecode(b"caf\xe9\n.png") if sys.platform == "linux" else "café.png")
    assert cli("read", save("a.png").name, odd.name, "-o", "all.json").returncode == 0
    rows = (tmp_path / "all.json").read_text("utf-8").splitlines()
    assert [json.loads(row)["source"] for row in rows] == ["a.png", odd.name]


def test_overlay_shows_the_text_beside_the_page(cli_here, save, reader, tmp_path):
    assert cli_here("read", save("a.png"), "-o", "seen.png").returncode == 0
    picture = Image.open(tmp_path / "seen.png")
    right = picture.crop((picture.width // 2 + 2, 0, *picture.size))
    assert reader.read(right).text.splitlines()[:2] == NOTICE[:2]


def test_an_input_is_never_overwritten(cli_here, save, tmp_path):
    before = save("a.png").read_bytes()
    (tmp_path / "link.png").symlink_to("a.png")
    for output in "a.png", "link.png":
        done = cli_here("read", "a.png", "-o", output)
        assert (done.returncode, "overwritten" in done.err) == (2, True)
    assert (tmp_path / "a.png").read_bytes() == before


def test_standard_input_is_never_overwritten(save):
    before = (path := save("a.png")).read_bytes()
    with path.open("rb") as file:
        command = [sys.executable, "-m", "inkread", "read", "-", "-o", path]
        assert subprocess.run(command, stdin=file, capture_output=True).returncode == 2
    assert path.read_bytes() == before


def test_a_failed_read_leaves_the_old_output(cli_here, tmp_path):
    (tmp_path / "out.txt").write_text("earlier")
    done = cli_here("read", "gone\n.png", "-o", "out.txt")
    assert (done.returncode, done.err) == (1, "inkread: gone\\n.png: No such file or directory\n")
    assert contents(tmp_path) == {"out.txt": "earlier"}


def test_an_output_that_cannot_be_written_is_one_line(cli_here, save):
    done = cli_here("read", save("a.png"), "-o", "a.png/out.txt")
    assert (done.returncode, done.err.count("\n")) == (1, 1)
    assert "a.png/out.txt: cannot be written" in done.err


@pytest.mark.parametrize(
    "options",
    [
        ["--format", "wav"],
        ["--threads", "0"],
        ["-o", "a.odt"],
        ["--model", "none"],
        [".", "-f", "overlay"],
        ["--pages", "3-1"],
        ["--pages", "0"],
        ["--ray", "ray://127.0.0.1:1"],
    ],
)
def test_wrong_usage(cli_here, save, options):
    done = cli_here("read", save("a.png"), *options)
    assert (done.returncode, done.out, "Traceback" in done.err) == (2, "", False)


def test_long_work_shows_progress_on_a_terminal(save, tmp_path):
    pty = pytest.importorskip("pty")
    for number in range(4):
        save(f"in/{number}.png")
    screen, terminal = pty.openpty()
    code = "from inkread import cli; cli.terminal.BAR_DELAY = 0; cli.main()"
    command = [sys.executable, "-c", code, "read", tmp_path / "in"]
    env = os.environ | {"TERM": "xterm"}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, env=env, check=True)
    assert b"4/4" in os.read(screen, 1 << 16)
    assert done.stdout.decode().count(TEXT) == 4


def test_a_pdf_from_standard_input_becomes_searchable(cli, cli_here, notice):
    encryption = pikepdf.Encryption(owner="o", user="secret")
    data = pdfs.saved(pdfs.scan(page(["skipped"]), notice), encryption=encryption)
    refused = cli_here("read", "-", "-f", "pdf", stdin=data)
    assert (refused.returncode, refused.out) == (1, "")
    assert refused.err == "inkread: standard input: the PDF is encrypted, and needs its password\n"
    done = cli(
        "read", "-", "-f", "pdf", "--pages", "2", stdin=data, env={"INKREAD_PASSWORD": "secret"}
    )
    assert pdfs.pdfium(done.stdout, "secret").split() == TEXT.split()


def test_a_folder_is_searched_by_content_and_stems_do_not_clash(cli_here, save, tmp_path, notice):
    save("in/scan.png")
    save("in/scan")
    (tmp_path / "in/scan.pdf").write_bytes(pdfs.saved(pdfs.scan(notice)))
    (tmp_path / "in/notes.txt").write_text("BMW and P1 are no pictures")
    assert cli_here("read", "in", "-o", "out", "-f", "pdf").returncode == 0
    found = {path.name: pdfs.pdfium(path).split() for path in (tmp_path / "out").glob("*.pdf")}
    assert found == dict.fromkeys(["scan.pdf", "scan.png.pdf", "scan.pdf.pdf"], TEXT.split())


@pytest.mark.parametrize("threads", [1, 2])
def test_several_images_make_one_pdf(cli, cli_here, save, tmp_path, threads):
    for number, line in enumerate(NOTICE):
        save(f"in/{number}.png", line)
    (tmp_path / "in/2a.png").write_bytes(b"")
    done = cli("read", "in", "-o", "all.pdf", "--threads", threads)
    assert (done.returncode, done.err) == (1, "inkread: in/2a.png: the file is empty\n")
    assert pdfs.pdfium(tmp_path / "all.pdf").split() == TEXT.split()
    done = cli_here("read", "all.pdf", "in", "-o", "more.pdf")
    assert (done.returncode, "give a folder" in done.err) == (2, True)


@pytest.mark.parametrize("suffix", ["md", "csv", "xlsx", "docx", "hocr", "xml"])
def test_several_inputs_share_one_valid_file(cli_here, save, tmp_path, suffix):
    first, second = save("=a.png", NOTICE[0]), save("b.png", NOTICE[1])
    assert cli_here("read", first.name, second.name, "-o", f"all.{suffix}").returncode == 0
    data = (tmp_path / f"all.{suffix}").read_bytes()
    if part := {"xlsx": "xl/sharedStrings.xml", "docx": "word/document.xml"}.get(suffix):
        data = zipfile.ZipFile(io.BytesIO(data)).read(part)
    if suffix in ("md", "csv"):
        assert data.decode("utf-8-sig").startswith(("# =a.png\n", "'=a.png\r\n"))
    else:
        ElementTree.fromstring(data)
    assert data.index(NOTICE[0].encode()) < data.index(NOTICE[1].encode())


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_and_is_left_clean(tmp_path, notice):
    import pty
    import termios

    for number in range(8):
        notice.save(tmp_path / f"{number}.png")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    eager = "from inkread import cli; cli.terminal.BAR_DELAY = 0; cli.main()"
    command = [sys.executable, "-c", eager, "read", ".", "-o", "out/", "--threads=1"]
    shown = b""
    with (
        subprocess.Popen(command, cwd=tmp_path, stderr=terminal),
        os.fdopen(screen, "rb", 0) as file,
    ):
        os.close(terminal)
        with suppress(OSError):  # how Linux says that the other end is closed
            while part := file.read(1000):
                shown += part
    *drawn, last = shown.decode().rstrip().split("\r")
    assert any(each.startswith("Reading ") and "/8 " in each for each in drawn)
    assert last.startswith("inkread: 8 read, 0 skipped, 0 failed")


def test_a_file_that_fails_midway_leaves_nothing(cli_here, notice, tmp_path):
    pdf = pdfs.scan(notice, notice)
    pdf.pages[1].Resources.XObject.Im0.write(b"no JPEG", filter=pikepdf.Name.DCTDecode)
    data = pdfs.saved(pdf)
    for options in [], ["-o", "out.txt"], ["-o", "out.pdf"]:
        done = cli_here("read", "-", *options, stdin=data)
        assert (done.returncode, done.out, "page 2" in done.err) == (1, "", True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", ["pdf", "json", "xlsx", "docx"])
def test_a_full_disk_leaves_no_partial_output(python, save, tmp_path, suffix):
    pytest.importorskip("resource")
    limited = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (2000, 2000))"
    (tmp_path / "out").mkdir()
    arguments = "read", save("a.png"), "-o", f"out/a.{suffix}"
    done = python("-B", "-c", f"{limited}; from inkread import cli; cli.main()", *arguments)
    assert (done.returncode, done.err.count("\n"), "cannot be written" in done.err) == (1, 1, True)
    assert not list((tmp_path / "out").iterdir())


def test_hidden_text_in_a_searchable_pdf_is_reported(cli, save, tmp_path):
    small = page(["Hello"])
    tiff = encoded(small, "TIFF", save_all=True, append_images=[small] * 3)
    save("in/b.png", "Hello")
    (tmp_path / "in/a.tif").write_bytes(tiff + b"FATE:hidden")
    env = with_faults(tmp_path / "faults")
    line = "inkread: in/a.tif: the searchable PDF still holds text that no viewer shows, on pages "
    done = cli("read", "in/a.tif", "-o", "a.pdf", "--pages", "1,3-", env=env)
    assert (done.returncode, done.err) == (0, f"{line}1,3-4\n")
    done = cli("read", "in", "-o", "out", "-f", "pdf", env=env)
    assert (done.returncode, done.err.splitlines()[:-1]) == (0, [f"{line}1-4"])
    assert cli("read", "in/a.tif", "--pages", "1", env=env).err == ""


ON_WINDOWS = """
import os, types, click.core
from inkread import cli
click.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
cli.wildcards.SHELL_EXPANDS = False
cli.main()
"""


def test_on_windows_inputs_are_expanded_and_a_password_is_not(python, tmp_path):
    password = "~/$PATH*"
    encryption = pikepdf.Encryption(owner="o", user=password)
    for name in "ab":
        locked = pdfs.saved(pdfs.scan(page(["Hello"])), encryption=encryption)
        (tmp_path / f"{name}.pdf").write_bytes(locked)
    done = python("-c", ON_WINDOWS, "read", "*.pdf", "--password", password)
    assert (done.err, done.out.count("Hello")) == ("", 2)


def test_on_windows_only_wildcards_and_the_home_folder_are_expanded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(wildcards, "SHELL_EXPANDS", False)
    for name in "a1.png", "a[1].png":
        (tmp_path / name).touch()
    assert wildcards.expanded("a[1]*") == ["a[1].png"]
    for literal in "a[1].png", "none*", "$PATH", "%PATH%", "~root", "-":
        assert wildcards.expanded(literal) == [literal]
    assert wildcards.with_home("~/out/") == f"{Path.home()}/out/"


def test_a_named_pipe_is_read_once(cli, notice, tmp_path):
    if not hasattr(os, "mkfifo"):
        pytest.skip("needs named pipes")
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[encoded(notice)], daemon=True).start()
    assert pdfs.pdfium(cli("read", "pipe", "-f", "pdf").stdout).split() == TEXT.split()


def test_a_kill_leaves_no_file(python, notice, tmp_path):
    data = pdfs.saved(pdfs.scan(notice, notice, notice))
    dying = "cli.terminal.ProgressBar.advance = lambda *_: os._exit(9)"
    code = f"import os; from inkread import cli; {dying}; cli.main()"
    assert python("-c", code, "read", "-", "-o", "out/a.pdf", stdin=data).returncode == 9
    assert not list(tmp_path.iterdir())
