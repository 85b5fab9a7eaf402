"""What release 0.4.1 wrote opens in every later one.

The files come from `stored/write_0_4_1.py`. Never write them again with a newer release.
`test_batches.py` has the record of an output folder.
"""

import io
import json
import tarfile
from pathlib import Path

import pytest
import tasks
import torch
from drawing import tight
from PIL import Image
from safetensors.torch import load_file

import inkread
from inkread.outputs.formats import Format
from inkread.training import checkpoints, settings
from inkread.training.run import train

PRESETS = ["crnn", "scatter-paper", "scatter-fast", "ctpn-paper", "ctpn-fast"]


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).parent / "stored/0.4.1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def within(old, new):
    """`new` without the keys that `old` lacks, at any depth."""
    if isinstance(old, dict):
        return {key: within(old[key], new[key]) for key in old}
    if isinstance(old, list):
        return [within(*pair) for pair in zip(old, new, strict=True)]
    return new


def test_a_result_loads_and_loses_nothing(stored):
    data = (stored / "result.json").read_bytes()
    document = inkread.from_json(data)
    (first,) = document.pages
    assert [block.kind for block in first.blocks] == ["heading", "item", "table"]
    assert first.tables[0].rows == [["名称", "件数"], ["Pen", "12"], ["Ink", "7"]]
    inkread.write(document, stored / "again.json")
    old, new = json.loads(data), json.loads((stored / "again.json").read_bytes())
    assert within(old["pages"], new["pages"]) == old["pages"]


@pytest.mark.parametrize("format", Format)
def test_a_result_converts(stored, format):
    (page,) = (document := inkread.from_json((stored / "result.json").read_bytes())).pages
    source = Image.new("L", (page.width, page.height), "white")
    inkread.convert(stored / "result.json", stored / "converted", format, source=source)
    if format.spec.streams:
        inkread.write(document, wanted := io.BytesIO(), format)
        assert (stored / "converted").read_bytes() == wanted.getvalue()


@pytest.mark.parametrize("preset", PRESETS)
def test_a_model_folder_runs(stored, preset):
    """Its weights are zero, so what it reads means nothing."""
    reader, image = inkread.Reader(model=stored / preset, threads=1), tight("40", margin=3)
    assert len(reader.read(image).pages) == len(reader.recognize([image])) == 1


@pytest.mark.parametrize("preset", PRESETS)
def test_a_checkpoint_loads(stored, preset):
    (file,) = checkpoints.find(stored / preset)
    loaded = checkpoints.load(file).state_dict()
    torch.testing.assert_close(loaded, load_file(file), check_dtype=False)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_run_resumes(stored, preset, monkeypatch):
    monkeypatch.setattr("inkread.training.run._export", lambda *_: None)  # slow, and tested apart
    folder, data = stored / preset, stored / ("pages" if "ctpn" in preset else "crops")
    old = json.loads((folder / "run.json").read_bytes())
    changes = [*json.loads((stored / "settings.json").read_bytes())[preset], "steps=2"]
    notes = tasks.Notes()
    train(settings.resolve(preset, list(map(settings.assignment, changes))), [data], folder, notes)
    assert "resuming after step 1" in notes
    assert torch.load(folder / "state.pt")["step"] == 2
    # A key that was renamed would no longer be compared when a run is resumed.
    assert within(old, json.loads((folder / "run.json").read_bytes())) == old | {"steps": 2}
