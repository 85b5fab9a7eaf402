"""Nothing of the user's is replaced, and the same command can run twice."""

import io
import os
import stat
from pathlib import Path

import pdfs
import pikepdf
import pytest
from batches import outputs, save
from drawing import encoded, page
from PIL import Image

import inkread
from inkread.batch import conversion
from inkread.outputs import seals
from inkread.system import files

posix = pytest.mark.skipif(os.name != "posix", reason="needs modes and named pipes")


@pytest.fixture
def read(cli_here, monkeypatch, reader):
    """`inkread read` in this process. Returns the status and the lines of standard error."""

    def load(**_):
        run.readings += 1
        return reader

    def run(*arguments, stdin=b""):
        run.readings = 0
        done = cli_here("read", *arguments, stdin=stdin)
        return done.returncode, done.err.splitlines()

    monkeypatch.setattr(conversion, "_reader", load)
    save(Path("a.png"), "First")
    save(Path("b.png"), "Second")
    return run


def scan(text, **saving):
    return pdfs.saved(pdfs.scan(page([text])), **saving)


def is_refused(read, output, *arguments):
    """With one line, before any reading, and without a change."""
    before = Path(output).read_bytes()
    status, lines = read("--output", output, *arguments)
    unharmed = (read.readings, Path(output).read_bytes()) == (0, before)
    return (status, len(lines), unharmed) == (1, 1, True) and "--overwrite" in lines[0]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mine.pdf", []),
        ("mine.pdf", ["-f", "text"]),
        ("mine.png", []),
        ("mine.jpg", []),
        ("mine.tif", ["-f", "json"]),
        ("mine", []),
    ],
)
def test_a_pdf_or_picture_of_the_user_needs_overwrite(read, name, options):
    Path(name).write_bytes(scan("Mine") if name.endswith("pdf") else encoded(page(["Mine"])))
    assert is_refused(read, name, "a.png", *options)
    assert read("a.png", "-o", name, *options, "--overwrite") == (0, [])
    assert read("a.png", "-o", name, *options) == (0, [])


@pytest.mark.parametrize("name", ["out.pdf", "out.png", "out.jpg"])
def test_our_own_is_replaced_only_if_unchanged_and_from_the_same_input(read, name):
    Path(name).touch()
    assert read("a.png", "-o", name) == read("a.png", "-o", name, "--allow", "F") == (0, [])
    assert read("-", "-o", name, stdin=Path("a.png").read_bytes()) == (0, [])
    assert is_refused(read, name, "b.png")
    assert is_refused(read, name, "a.png", "-f", "text")
    ours = Path(name).read_bytes()
    for changed in ours + b"\n1 0 obj<<>>endobj\n%%EOF\n", ours[:200] + b"?" + ours[201:]:
        Path(name).write_bytes(changed)
        assert is_refused(read, name, "a.png")


def test_an_encrypted_pdf_can_be_made_twice(read):
    Path("c.pdf").write_bytes(scan("Locked", encryption=pikepdf.Encryption(user="u", owner="o")))
    for _ in range(2):
        assert read("c.pdf", "-o", "out.pdf", "--password", "u") == (0, [])


def test_a_shared_pdf_may_gain_pages_but_not_lose_them(read):
    assert read(".", "-o", "all.pdf") == read(".", "-o", "all.pdf") == (0, [])
    save(Path("c.png"), "Third")
    assert read(".", "-o", "all.pdf") == (0, [])
    assert pdfs.pdfium(Path("all.pdf")).split() == ["First", "Second", "Third"]
    Path("a.png").unlink()
    assert is_refused(read, "all.pdf", ".")


def test_a_text_that_begins_like_a_picture_is_no_picture(read):
    Path("out.txt").write_text("P1 3 is about %PDF-1.4")
    assert read("a.png", "-o", "out.txt") == (0, [])


def test_a_seal_leaves_the_file_sound_and_its_metadata_alone(reader):
    original = pdfs.scan(page(["Hello"]))
    with original.open_metadata() as metadata:
        metadata["pdfaid:part"], metadata["dc:title"] = "2", "Mine"
    source = pdfs.saved(original)
    inkread.write(reader.read(source), file := io.BytesIO(), "pdf", source=source)
    assert seals.sources_in(file) == {files.digest(io.BytesIO(source))}
    assert file.getvalue().endswith(b"%%EOF\n")
    before, after = pikepdf.open(io.BytesIO(source)), pikepdf.open(file, attempt_recovery=False)
    assert after.check_pdf_syntax() == []
    assert after.Root.Metadata.read_bytes() == before.Root.Metadata.read_bytes()
    assert dict(after.docinfo) == dict(before.docinfo)
    inkread.write(reader.read(source), file := io.BytesIO(), "overlay", source=source)
    Image.open(file).verify()  # the checksums


def test_the_library_replaces_only_its_own(reader, tmp_path):
    first, second, output = page(["First"]), page(["Second"]), tmp_path / "a.pdf"
    output.write_bytes(scan("Mine"))
    with pytest.raises(inkread.OutputError, match=r"did not write.*overwrite=True"):
        inkread.write(reader.pages(first), output, source=first)
    inkread.write(reader.pages(first), output, source=first, overwrite=True)
    inkread.write(reader.pages(second), output, source=second)
    assert pdfs.pdfium(output).split() == ["Second"]


def test_a_single_file_in_a_folder_is_guarded_like_a_batch(read):
    save(Path("feb/a.png"), "Other")
    assert read("a.png", "-o", "out/") == read("a.png", "-o", "out/") == (0, [])
    assert read.readings == 1
    status, (line,) = read("feb/a.png", "-o", "out/")
    assert (status, "another input" in line) == (1, True)
    Path("out/a.png.txt").write_text("edited")
    status, (line,) = read("a.png", "-o", "out/")
    assert (status, "kept" in line, outputs(Path("out"))) == (0, True, {"a.png.txt": b"edited"})


def test_a_batch_refuses_a_pdf_of_the_user_and_goes_on(read):
    files.write_whole(Path("out/a.png.pdf"), mine := scan("Mine"))
    status, (line, summary) = read("a.png", "b.png", "-o", "out", "-f", "pdf")
    assert (status, read.readings, "--overwrite" in line) == (1, 1, True)
    assert summary.startswith("inkread: 1 read, 0 skipped, 1 failed")
    assert Path("out/a.png.pdf").read_bytes() == mine


def test_outputs_may_lie_beside_their_inputs(read):
    assert read(".", "-o", ".", "-f", "pdf")[0] == 0
    with Path("a.png.pdf").open("ab") as annotated:
        annotated.write(b"% a note\n")
    status, (kept, summary) = read(".", "-o", ".", "-f", "pdf")
    assert (status, "a.png.pdf: kept" in kept, "0 read, 2 skipped" in summary) == (0, True, True)


def test_scans_in_the_output_folder_are_reported(read):
    assert read(".", "-o", "out", "-f", "overlay")[0] == 0
    save(Path("out/sub/scan.png"))
    status, (line, summary) = read(".", "-o", "out", "-f", "overlay")
    assert line == f"inkread: {Path('out/sub/scan.png')}: not read: it lies in the output folder"
    assert (status, "0 read, 2 skipped, 1 failed" in summary) == (1, True)


@pytest.mark.parametrize("output", ["a.png/x.txt", "a.png/x/", f"new/{'x' * 300}.txt"])
@pytest.mark.parametrize("inputs", [["b.png"], ["a.png", "b.png"]])
def test_what_cannot_be_written_is_refused_before_any_reading(read, inputs, output):
    status, (line,) = read(*inputs, "-o", output)
    assert (status, read.readings, "cannot be written" in line) == (1, 0, True)
    assert not Path("new").exists()


@posix
def test_a_file_that_is_read_only_is_not_replaced(read, monkeypatch):
    Path("out.txt").write_text("final")
    Path("out.txt").chmod(0o444)
    monkeypatch.setattr(
        os, "access", lambda path, _: Path(path).stat().st_mode & 0o200
    )  # as no root
    refusal = "inkread: out.txt: cannot be written: Permission denied"
    assert read("a.png", "-o", "out.txt") == (1, [refusal])


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_permissions_stay_from_the_first_byte(tmp_path, mode):
    (file := tmp_path / "a").touch()
    file.chmod(mode)
    os.utime(file, (0, 0))
    with files.replacing(file) as new:
        assert stat.S_IMODE(os.fstat(new.fileno()).st_mode) == mode
    assert (stat.S_IMODE(file.stat().st_mode), file.stat().st_mtime > 0) == (mode, True)
    (folder := tmp_path / "b").mkdir(0o700)
    with files.replacing_folder(folder):
        pass
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


@posix
def test_pipes_in_a_folder_block_nothing(read):
    Path("out").mkdir()
    for name in "pipe.png", "pipe", "out/b.png.txt":
        os.mkfifo(name)
    Path("device.png").symlink_to(os.devnull)
    status, (*lines, summary) = read(".", "-o", "out")
    assert [line.split(": ")[1] for line in lines] == ["device.png", "pipe.png", "out/b.png.txt"]
    assert (status, "1 read, 0 skipped, 3 failed" in summary) == (1, True)


def test_a_report_replaces_only_a_report(cli_here, tmp_path):
    save(tmp_path / "set/a.png")
    (tmp_path / "set/labels.jsonl").write_text('{"image": "a.png", "text": "Hello"}\n')
    (tmp_path / "mine.html").write_text("mine")
    done = cli_here("eval", "set", "--report", "mine.html")
    assert (done.returncode, done.out, (tmp_path / "mine.html").read_text()) == (1, "", "mine")
    assert [cli_here("eval", "set", "--report", "new.html").returncode for _ in range(2)] == [0, 0]
