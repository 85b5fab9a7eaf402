"""Each preset learns a small task from scratch, and its export reads fresh samples."""

import json

import pytest
import tasks
from drawing import tight
from rapidfuzz.distance import Levenshtein

import inkread
from inkread import ModelError, datasets
from inkread.evaluation import metrics, scoring

STEPS = {
    "crnn": 400,
    "scatter-paper": 450,
    "scatter-fast": 350,
    "ctpn-paper": 500,
    "ctpn-fast": 250,
}
READS_WITHOUT_TORCH = """
import sys, inkread
print(inkread.Reader(model=sys.argv[1]).read("page.png").text)
assert "torch" not in sys.modules
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("presets")
    crops = tasks.write_crops(folder / "crops", tasks.codes(300, 0, lengths=(2, 4)))
    pages = tasks.write_pages(folder / "pages", tasks.pages(60, 0))

    def run(preset):
        if not (folder / preset).exists():
            data = pages if "ctpn" in preset else crops
            tasks.trained(preset, data, folder / preset, f"steps={STEPS[preset]}")
        return folder / preset

    return run


@pytest.mark.parametrize("preset", ["crnn", "scatter-paper", "scatter-fast"])
def test_a_recognizer_learns(run, preset):
    images, texts = zip(*tasks.codes(50, 1), strict=True)
    readings = inkread.Reader(model=run(preset)).recognize(images)
    assert sum(each.text == text for each, text in zip(readings, texts, strict=True)) >= 40


@pytest.mark.parametrize("preset", ["ctpn-paper", "ctpn-fast"])
def test_a_detector_learns(run, preset, tmp_path):
    fresh = datasets.load(tasks.write_pages(tmp_path, tasks.pages(20, 1)))
    score = scoring.score(inkread.Reader(model=run(preset)), fresh, metrics.strict, lambda _: None)
    assert score.tally.figures()["detection_hmean"] >= 80


def test_ctpn_and_crnn_make_a_whole_system_without_torch(run, cli, python, tmp_path):
    assert cli("export", run("ctpn-paper"), run("crnn"), "--float", "-o", "both").err == ""
    manifest = json.loads((tmp_path / "both/manifest.json").read_bytes())
    assert [manifest[role]["design"] for role in ("detector", "recognizer")] == [
        "ctpn-paper",
        "crnn",
    ]
    tasks.placed((256, 160), [(40, 44, 30, "40中7"), (30, 116, 30, "中701")]).save(
        tmp_path / "page.png"
    )
    done = python("-c", READS_WITHOUT_TORCH, "both", env={"PYTHONUTF8": "1"})
    assert (done.err, len(done.out.splitlines())) == ("", 2)
    assert Levenshtein.distance(done.out, "40中7\n中701\n") <= 2


def test_a_lexicon_steers_a_crnn_and_no_other(run, cli, tmp_path):
    tight("4017", margin=3).save(tmp_path / "code.png")
    (tmp_path / "words.txt").write_bytes("\ufeff40177\r\n中中中中中\r\n".encode())
    arguments = "read", "code.png", "--model", run("crnn")
    assert cli(*arguments).out != "40177\n"
    assert cli(*arguments, "--lexicon", "words.txt").out == "40177\n"
    with pytest.raises(ModelError, match="crnn"):
        inkread.Reader(lexicon=["word"])


def test_export_prunes_scatter(run, cli, tmp_path):
    data = run("scatter-paper").with_name("crops")
    assert cli("export", run("scatter-paper"), "--blocks", 1, "--float", "-o", "one").err == ""
    pruned = (tmp_path / "one/encoder.onnx").stat().st_size
    assert cli("export", run("scatter-paper"), "--float", "-o", "two").returncode == 0
    assert pruned < (tmp_path / "two/encoder.onnx").stat().st_size
    assert json.loads(cli("eval", data, "--model", "one", "--json").out)["exact_lines"] >= 70
    refused = cli("export", run("scatter-paper"), "--blocks", 3, "--float", "-o", "three")
    assert (refused.returncode, "3 blocks or more" in refused.err) == (1, True)


def test_a_word_model_reads_a_line_word_by_word(run):
    line = tight("401  7中0  714  中47", margin=3)
    (reading,) = inkread.Reader(model=run("scatter-paper")).recognize([line])
    assert len(reading.text.split()) == 4
    assert Levenshtein.distance(reading.text, "401 7中0 714 中47") <= 2
