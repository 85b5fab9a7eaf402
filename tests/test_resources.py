"""When memory or the disk runs out."""

import errno
import io
import os

import cv2
import numpy as np
import pytest
from batches import counts, outputs, save, with_faults
from drawing import page

import inkread
from inkread.outputs import pdf, text
from inkread.outputs.result import Result
from inkread.system import out_of_memory


class Filling(io.BytesIO):
    def __init__(self, room, error):
        super().__init__()
        self.room, self.error = room, error

    def write(self, content):
        if self.tell() + len(content) > self.room:
            raise self.error
        return super().write(content)

    def flush(self):
        """A buffer can hide the failure up to here."""
        raise self.error


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "full"), MemoryError()])
def test_a_pdf_whose_file_fails_anywhere_raises(reader, error):
    image = page(["Hello"])
    result = Result(None, reader.read(image).pages, image)
    pdf.write([result], whole := io.BytesIO())
    for room in range(0, 2 * whole.tell(), whole.tell() // 10):
        with pytest.raises(type(error)):
            pdf.write([result], Filling(room, error))


def test_a_file_that_takes_only_a_part_gets_the_rest(reader):
    class Unbuffered(io.BytesIO):
        def write(self, content):
            return super().write(content[:2])

    inkread.write(reader.read(page(["Hello"])), file := Unbuffered(), "text")
    assert file.getvalue() == b"Hello\n"


def with_torch():
    pytest.importorskip("torch").empty(1 << 60, dtype=bool)


def with_openvino():
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # as the reader does before this import
    openvino = pytest.importorskip("openvino")
    openvino.Tensor(openvino.Type.u8, [1 << 60])


@pytest.mark.parametrize(
    "allocate",
    [
        lambda: np.empty(1 << 60, np.uint8),
        lambda: cv2.resize(np.zeros((1, 1), np.uint8), (1 << 30, 1 << 30)),
        with_torch,
        with_openvino,
    ],
)
def test_each_library_is_understood(allocate):
    with pytest.raises((MemoryError, cv2.error, RuntimeError)) as raised:
        allocate()
    assert out_of_memory.caused(raised.value)


def test_the_name_of_a_file_is_not():
    assert not out_of_memory.caused(inkread.InputError("out of memory.png: damaged"))
    assert not out_of_memory.caused(FileNotFoundError(errno.ENOENT, "gone", "out of memory.png"))


def test_a_writer_without_memory_raises_our_error(monkeypatch):
    monkeypatch.setattr(text, "write", lambda *_: bytes(1 << 60))
    with pytest.raises(inkread.OutputError, match="ran out of memory"):
        inkread.write([], io.BytesIO(), "text")


def test_a_file_without_memory_gets_one_line_and_the_batch_goes_on(cli, tmp_path):
    save(tmp_path / "in/a.png", fate="greedy")
    save(tmp_path / "in/b.png")
    env, line = with_faults(tmp_path / "faults"), "inkread: in/a.png: ran out of memory"
    done = cli("read", "in/a.png", env=env)
    assert (done.returncode, done.err) == (1, f"{line}\n")
    done = cli("read", "in", "-o", "out", env=env)
    assert (done.err.splitlines()[0], counts(done.err)) == (line, (1, 0, 1))
    assert outputs(tmp_path / "out") == {"b.png.txt": b"Hello\n"}


def test_any_command_without_memory_gets_one_line(python):
    greedy = "cli.evaluate.command.callback = lambda **_: bytes(1 << 60)"
    done = python("-c", f"from inkread import cli; {greedy}; cli.main()", "eval", "set")
    assert (done.returncode, done.err) == (1, "inkread: ran out of memory\n")
