"""The layout's generator, and `inkread train layout`."""

import json
from pathlib import Path

import numpy as np
import pytest
import tasks
from drawing import NOTICE, page

import inkread
from inkread.core.errors import InputError
from inkread.layout.network import features
from inkread.models import model_folder
from inkread.models.relations import PieceKind
from inkread.runtime import Runtime
from inkread.synthesis import layouts
from inkread.synthesis.layouts.content import Content
from inkread.synthesis.random_values import seed_all
from inkread.training import checkpoints, designs, validation


@pytest.fixture(scope="module")
def generated():
    seed_all(7)
    content = Content()
    return [layouts.page(content) for _ in range(200)]


def test_generated_pages_have_every_kind_and_sound_features(generated):
    assert {kind for each in generated for kind in each.labels["kind"]} == set(PieceKind)
    for sketch, labels in generated:
        assert ((labels["kind"] == PieceKind.TABLE) == (labels["table"] >= 0)).all()
        assert all(np.abs(each).max() < 20 for each in features.of(sketch)[:2])


def test_the_shipped_network_is_its_checkpoint_and_knows_the_generator(generated):
    network = checkpoints.load(checkpoints.SHIPPED / "layout.safetensors")
    pages = [each for each in generated if len(each.labels) < 100][:40]
    in_torch = validation.on_sketches(*designs.live(network), pages)
    exported = validation.on_sketches(model_folder.load(None, "layout"), Runtime(), pages)
    assert exported == pytest.approx(in_torch, abs=1)
    assert min(exported.values()) > 85


def test_corrected_results_teach_a_layout(reader, tmp_path):
    """The user wants the first line of these notices to be a footnote, which it never would be."""
    (data := tmp_path / "data").mkdir()
    for index in range(3):
        page(NOTICE[index:] + NOTICE[:index]).save(data / f"{index}.png")
        inkread.write(reader.read(data / f"{index}.png"), data / f"{index}.json")
        result = json.loads((data / f"{index}.json").read_bytes())
        result["pages"][0]["blocks"][0]["kind"] = "footnote"
        (data / f"{index}.json").write_text(json.dumps(result))
    changes = "steps=30", "batch=2", "data.synthetic=0.2", "optimizer.rate=2e-3", "validations=1"
    notes = tasks.trained("layout", data, tmp_path / "model", *changes, origin=Path("shipped"))
    assert notes[0].startswith("3 labelled pages")
    tuned = inkread.Reader(model=tmp_path / "model").read(data / "0.png")
    assert tuned.pages[0].blocks[0].kind == "footnote"
    assert tuned.text == reader.read(data / "0.png").text


def test_labels_without_blocks_are_refused(tmp_path):
    pages = tasks.write_pages(tmp_path / "pages", tasks.pages(2, 0))
    with pytest.raises(InputError, match="has no blocks"):
        tasks.trained("layout", pages, tmp_path / "model", "steps=1")
