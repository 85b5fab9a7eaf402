"""What reading must not do, and where it must still work."""

import platform

import pytest
from drawing import NOTICE

WATCHED = """
import sys, threading
seen = []
sys.addaudithook(lambda event, _: event.startswith(("socket.", "urllib.")) and seen.append(event))
import inkread
print(inkread.read("notice.png").text)
for thread in threading.enumerate():
    if thread is not threading.current_thread() and not thread.name.startswith("inkread"):
        thread.join(5)
assert not seen, seen
assert not {"torch", "onnx"} & set(sys.modules)
"""


def test_no_torch_no_network_and_nothing_written(python, notice, tmp_path):
    notice.save(tmp_path / "notice.png")
    home = tmp_path / "home"
    home.mkdir()
    unset = dict.fromkeys(["CI", "OPENVINO_TELEMETRY_OPTOUT", "ORT_DISABLE_TELEMETRY"])
    done = python("-c", WATCHED, env=unset | {"HOME": str(home), "PYTHONUTF8": "1"})
    assert (done.err, done.out.splitlines()) == ("", NOTICE)
    assert list(home.iterdir()) == []


HOST = """
import inkread, sys
inkread.read("notice.png")
print("openvino.tools.ovc" in sys.modules)
from openvino import convert_model
print(convert_model.__name__)
"""


def test_the_host_program_keeps_the_converter_that_reading_does_without(python, notice, tmp_path):
    notice.save(tmp_path / "notice.png")
    assert python("-c", HOST).out.split() == ["False", "convert_model"]


FORKED = """
import inkread, multiprocessing
reader = inkread.Reader(threads=2)
def text(path):
    return reader.read(path).text
first = text("notice.png")
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(text, ["notice.png"] * 3).get(60) == [first] * 3)
"""


@pytest.mark.skipif(platform.system() != "Linux", reason="forking is only safe on Linux")
def test_a_used_reader_works_in_a_forked_child(python, notice, tmp_path):
    notice.save(tmp_path / "notice.png")
    assert python("-c", FORKED).out == "True\n"


def test_help_loads_nothing_heavy(python):
    done = python("-X", "importtime", "-m", "inkread", "read", "--help")
    assert "--output" in done.out
    assert not {"numpy", "cv2", "openvino"} & set(done.err.split())


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs an x86 CPU")
@pytest.mark.parametrize("options", [[], ["--accurate"]])
def test_int8_is_right_without_vnni(cli, notice, tmp_path, options):
    notice.point(lambda value: 150 + value // 3).save(tmp_path / "faint.png")
    done = cli("read", "faint.png", *options, env={"ONEDNN_MAX_CPU_ISA": "AVX2"})
    assert done.out.splitlines() == NOTICE
