"""The GPU's code path, on ONNX Runtime's CPU provider where a test needs it to run."""

import drawing
import numpy as np
import pytest
from drawing import NOTICE

import inkread
from inkread.models.model_folder import SHIPPED
from inkread.runtime import cuda
from inkread.system.cores import processes_for

ON_CPU = "CPUExecutionProvider", {}


@pytest.fixture
def cuda_reader(monkeypatch):
    monkeypatch.setattr(cuda, "PROVIDER", ON_CPU)
    monkeypatch.setattr(cuda, "STRIP", 128)  # a CPU would spend its time on the padding
    return inkread.Reader(device="cuda", threads=3)


def test_pages_read_as_on_the_cpu(cuda_reader, reader):
    long_line = " ".join(NOTICE[2:4] * 3)  # wider than one window
    first, *others = (drawing.page([*NOTICE[k:], long_line], 22 + 4 * k) for k in range(4))
    tiff = drawing.encoded(first, "TIFF", save_all=True, append_images=others)
    document, wanted = cuda_reader.read(tiff), reader.read(tiff)
    assert document.text == wanted.text
    for line, same in zip(document.pages[0].lines, wanted.pages[0].lines, strict=True):
        assert np.abs(np.subtract(line.polygon, same.polygon)).max() < 2


def test_every_network_runs(cuda_reader, monkeypatch):
    monkeypatch.setattr("inkread.recognition.recognizer.AUGMENT_BELOW", 2)
    words = ["Station", "Coffee", "欢迎光临"]
    crops = [drawing.tight(word, 10, 2).rotate(8, fillcolor="white", expand=True) for word in words]
    readings = cuda_reader.with_options(accurate=True).recognize(crops)
    assert sum(each.text == word for each, word in zip(readings, words, strict=True)) >= 2
    assert cuda_reader.read(drawing.page(NOTICE * 6)).text.count(NOTICE[0]) == 6  # the skimmer


def test_packed_lines_have_one_shape_and_give_what_each_does_alone(monkeypatch):
    monkeypatch.setattr(cuda, "PROVIDER", ON_CPU)
    monkeypatch.setattr(cuda, "STRIP", 100)
    runtime, file = cuda.CudaRuntime(1), SHIPPED / "skimmer_visual.onnx"
    packed, alone, shapes = runtime.open_for_lines(file), runtime.open(file), []
    network = packed.network
    packed.network = lambda strip, mask: shapes.append(strip.shape) or network(strip, mask)
    pixels = np.array(drawing.tight(NOTICE[2]).convert("RGB").resize((400, 32)))
    for widths in [32], [240, 240, 240, 48, 36], [400, 64]:
        lines = [np.ascontiguousarray(pixels[:, :width]) for width in widths]
        for line, features in zip(lines, packed(lines), strict=True):
            (wanted,) = alone(line[None])[0]
            assert np.abs(features - wanted).mean() < 0.01 * np.abs(wanted).mean()
    assert shapes == [(1, 32, 400, 3)] * 6


def test_a_device_that_cannot_convolve_is_an_error(monkeypatch):
    """Without cuDNN a session can be opened, and fails only when it runs."""

    def run(*_):
        raise RuntimeError("CUDNN_STATUS_NOT_INITIALIZED")

    monkeypatch.setattr(cuda, "PROVIDER", ON_CPU)
    monkeypatch.setattr(cuda._library().InferenceSession, "run", run)
    with pytest.raises(inkread.ModelError, match="cuDNN is missing"):
        inkread.Reader(device="cuda")


def test_few_processes_share_a_gpu():
    assert [processes_for(device, 64) for device in ("cpu", "cuda")] == [64, 4]


def test_a_missing_device_is_an_error(cli, notice, tmp_path):
    notice.save(tmp_path / "a.png")
    done = cli("read", "a.png", "--device", "cuda", env={"CUDA_VISIBLE_DEVICES": ""})
    assert (done.returncode, done.out, done.err.count("\n")) == (1, "", 1)
    assert "device cuda" in done.err
    with pytest.raises(inkread.ModelError, match="no device 'tpu'"):
        inkread.Reader(device="tpu")


def test_a_provider_that_fails_to_load_is_not_replaced(monkeypatch):
    """ONNX Runtime lists a provider that it was built with, whether or not that can load."""
    monkeypatch.setattr(cuda, "PROVIDER", ("MissingExecutionProvider", {}))
    listed = [cuda.PROVIDER[0], ON_CPU[0]]
    monkeypatch.setattr(cuda._library(), "get_available_providers", lambda: listed)
    with pytest.warns(), pytest.raises(inkread.ModelError, match="no NVIDIA GPU"):
        inkread.Reader(device="cuda")


QUIET = f"""
import inkread.runtime.cuda
inkread.runtime.cuda.PROVIDER = {ON_CPU}
print(inkread.Reader(device="cuda").read("a.png").text)
"""


def test_no_telemetry_is_written(python, notice, tmp_path):
    notice.save(tmp_path / "a.png")
    (home := tmp_path / "home").mkdir()
    unset = dict.fromkeys(["CI", "ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME"])
    done = python("-c", QUIET, env=unset | {"HOME": str(home), "PYTHONUTF8": "1"})
    assert (done.err, done.out.splitlines(), list(home.iterdir())) == ("", NOTICE, [])
