"""Checkpoints, the graphs cut from them, and model folders."""

import json
import shutil

import numpy as np
import pytest
import torch
from drawing import NOTICE, tight

import inkread
from inkread import ModelError, OutputError, datasets
from inkread.models import model_folder
from inkread.runtime import Runtime
from inkread.training import checkpoints, designs, export, quantization
from inkread.training.designs.scatter_network import Scatter, ScatterConfig, scatter_graphs
from inkread.training.models.tps import fast_rectifier
from inkread.training.models.trunk import Stage, TrunkConfig, join

DETECTOR = checkpoints.SHIPPED / "detector.safetensors"
RECOGNIZER = checkpoints.SHIPPED / "recognizer.safetensors"


@pytest.fixture(scope="module")
def scatter():
    return checkpoints.load(RECOGNIZER).requires_grad_(False)


@pytest.fixture(scope="module")
def networks(scatter):
    return {name: opened(graph) for name, graph in scatter_graphs(scatter).items()}


@pytest.fixture
def labelled(tmp_path, notice, reader):
    folder = tmp_path / "data"
    folder.mkdir()
    notice.save(folder / "notice.png")
    lines = reader.read(notice).pages[0].lines
    regions = [{"points": line.polygon, "text": line.text} for line in lines]
    (folder / "labels.jsonl").write_text(json.dumps({"image": "notice.png", "regions": regions}))
    return folder


def opened(graph):
    return Runtime().open(graph.traced().SerializeToString())


def images(batch, height, width):
    pixels = np.stack([np.asarray(tight(line).resize((width, height))) for line in NOTICE[:batch]])
    return pixels, torch.from_numpy(pixels).permute(0, 3, 1, 2).float()


def encode(networks, pixels, prefix=""):
    (visual,) = networks[f"{prefix}visual"](pixels)
    return networks[f"{prefix}context"](visual, np.zeros_like(visual[..., :1]))


def assert_close(arrays, tensors):
    for array, tensor in zip(arrays, tensors, strict=True):
        np.testing.assert_allclose(array, tensor.detach().numpy(), atol=0.02)


@pytest.mark.parametrize(("batch", "width"), [(1, 32), (3, 200), (2, 1024)])
def test_trunk_graphs_equal_torch_at_any_size(scatter, networks, batch, width):
    pixels, planes = images(batch, 32, width)
    visual, contexts, embeddings, cues = scatter.trunk(planes)
    assert_close(encode(networks, pixels), [embeddings, cues, join(visual, contexts[-1])])


def test_a_gap_keeps_packed_lines_apart(networks):
    pixels = images(2, 32, 96)[0]
    first, second = networks["visual"](pixels)[0]
    row = np.vstack([first, np.zeros_like(first[:1]), second])[None]
    gaps = (np.arange(49) == 24).astype(np.float32).reshape(1, -1, 1)
    packed = networks["context"](row, gaps)[0][0]
    np.testing.assert_allclose([packed[:24], packed[25:]], encode(networks, pixels)[0], atol=1e-3)


@pytest.mark.parametrize("kind", ["visual", "skimmer_visual", "float"])
def test_lines_in_a_strip_give_the_frames_that_they_give_alone(kind, tmp_path):
    file = model_folder.SHIPPED / f"{kind}.onnx"
    if kind == "float":  # and with other strides
        stages = Stage(8, (2, 1), 1), Stage(8, (2, 2), 0), Stage(16, (4, 2), 1)
        model = Scatter(ScatterConfig(" a中", TrunkConfig(stages, 1, 1), skimmer=None)).eval()
        for norm in (each for each in model.modules() if isinstance(each, torch.nn.BatchNorm2d)):
            torch.nn.init.ones_(norm.bias)
        file = tmp_path / "visual.onnx"
        file.write_bytes(scatter_graphs(model)["visual"].traced().SerializeToString())
    lines = [images(3, 32, width)[0][width % 3] for width in (32, 36, 200, 1000, 2048, 92)]
    alone = Runtime().each(Runtime().open(file), lines)
    for frames, wanted in zip(Runtime().open_for_lines(file)(lines), alone, strict=True):
        np.testing.assert_allclose(frames, wanted, atol=1e-4)


def test_skimmer_graphs_equal_torch(scatter, networks):
    pixels, planes = images(2, 32, 160)
    assert_close(encode(networks, pixels, "skimmer_")[:2], scatter.skimmer(planes)[2:])


def test_detector_graph_equals_torch():
    ctpn, (pixels, planes) = checkpoints.load(DETECTOR), images(1, 96, 416)
    outputs = opened(designs.get("ctpn").graphs(ctpn)["detector"])(pixels)
    assert_close(outputs[::2], ctpn(planes))


def test_decoder_steps_equal_teacher_forcing(scatter, networks):
    features = encode(networks, images(2, 32, 128)[0])[2]
    previous = np.array([[0, 40, 500], [0, 900, 7]])
    wanted, attention = scatter.decoder(
        torch.from_numpy(features), scatter.embed(torch.tensor(previous))
    )
    values, keys, state = networks["selector"](features)
    for step in range(3):
        embeddings, state = networks["decoder"](values, keys, state, previous[:, step].copy())
        np.testing.assert_allclose(embeddings, wanted[:, step], atol=0.2)
    assert attention.sum(-1).numpy() == pytest.approx(1)


def test_a_new_rectifier_only_halves_the_height():
    planes = images(1, 64, 128)[1]
    halved = torch.nn.functional.avg_pool2d(planes, (2, 1))
    torch.testing.assert_close(fast_rectifier().eval()(planes), halved, atol=0.1, rtol=0)


def test_a_checkpoint_keeps_its_configuration(tmp_path):
    stages = Stage(8, (4, 2), 0), Stage(16, (4, 2), 1)
    model = Scatter(ScatterConfig(" a中", TrunkConfig(stages, blocks=3, layers=1), skimmer=None))
    checkpoints.save(model, tmp_path / "small.safetensors")
    loaded = checkpoints.load(tmp_path / "small.safetensors")
    assert loaded.config == model.config
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("content", [None, b"", b"not a checkpoint at all"])
def test_a_bad_checkpoint_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "bad").write_bytes(content)
    with pytest.raises(ModelError, match="bad: "):
        checkpoints.load(tmp_path / "bad")


def test_an_exported_folder_reads(cli_here, labelled, tmp_path):
    done = cli_here("export", "--data", labelled, "--output", "model")
    assert (done.returncode, done.err) == (0, "")
    assert "100.0% in float, 100.0% in INT8" in done.out
    shipped = (model_folder.SHIPPED / "manifest.json").read_bytes()
    assert (tmp_path / "model/manifest.json").read_bytes() == shipped
    assert cli_here("read", labelled / "notice.png", "--model", "model").out.splitlines() == NOTICE


def test_the_shipped_model_fills_in_for_a_missing_half(labelled, notice, tmp_path):
    for _ in range(2):  # the second replaces the first
        export.export([checkpoints.load(DETECTOR)], [datasets.load(labelled)], tmp_path / "model")
    assert {path.name for path in (tmp_path / "model").iterdir()} == {
        "detector.onnx",
        "manifest.json",
    }
    assert inkread.Reader(model=tmp_path / "model").read(notice).text.splitlines() == NOTICE


def test_export_fails_when_int8_reads_worse(labelled, tmp_path, monkeypatch):
    monkeypatch.setattr(quantization, "LARGEST_WEIGHT", 1)
    with pytest.raises(ModelError, match=r"INT8 loses too much.*100\.0% in float"):
        export.export([checkpoints.load(RECOGNIZER)], [datasets.load(labelled)], tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_export_does_not_replace_other_files(labelled, tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/mine.onnx").write_text("another project's")
    for folder in labelled, tmp_path / "theirs":
        with pytest.raises(OutputError, match="other things"):
            export.export([checkpoints.load(DETECTOR)], [datasets.load(labelled)], folder)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("manifest.json", None, "not a model folder"),
        ("manifest.json", "[", "damaged"),
        ("manifest.json", '{"version": 99}', "newer inkread"),
        ("visual.onnx", None, "visual network is missing"),
        ("detector.onnx", "junk", "detector.onnx: not a network"),
    ],
)
def test_a_bad_model_folder_names_its_cause(tmp_path, notice, name, content, cause):
    folder = shutil.copytree(model_folder.SHIPPED, tmp_path / "model")
    (folder / name).unlink()
    if content:
        (folder / name).write_text(content)
    with pytest.raises(ModelError, match=cause):
        inkread.Reader(model=folder).read(notice)


def test_a_missing_device_is_an_error():
    with pytest.raises(ModelError, match="cuda"):
        inkread.Reader(device="cuda")
