"""Each preset learns a small task from scratch, and its export reads fresh samples."""

import json

import pytest
import tasks
from drawing import tight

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
import json, sys, inkread
reader = inkread.Reader(model=sys.argv[1], threads=1)
print(json.dumps([reader.read(file).text for file in sys.argv[2:]]))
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


def test_ctpn_and_crnn_make_a_whole_system_without_torch(run, cli_here, python, tmp_path, capfd):
    sources = run("ctpn-paper"), run("crnn")
    capfd.readouterr()
    done = cli_here("export", "--float", *sources, "-o", "both")
    assert (done.returncode, done.err, capfd.readouterr().err) == (0, "", "")
    manifest = json.loads((tmp_path / "both/manifest.json").read_bytes())
    assert [manifest[role]["design"] for role in ("detector", "recognizer")] == [
        "ctpn-paper",
        "crnn",
    ]
    pages = list(tasks.pages(30, 2))
    tasks.write_pages(tmp_path, pages)
    done = python("-c", READS_WITHOUT_TORCH, "both", *(f"{k}.png" for k in range(30)))
    assert done.err == ""
    wanted = ["\n".join(text for _, text in lines) for _, lines in pages]
    assert sum(a == b for a, b in zip(json.loads(done.out), wanted, strict=True)) >= 23


def test_a_lexicon_steers_a_crnn_and_no_other(run, cli_here, tmp_path):
    tight("4017", margin=3).save(tmp_path / "code.png")
    (tmp_path / "words.txt").write_bytes("\ufeff40177\r\n中中中中中\r\n".encode())
    arguments = "read", "code.png", "--model", run("crnn")
    assert cli_here(*arguments).out == "4017\n"
    assert cli_here(*arguments, "--lexicon", "words.txt").out == "40177\n"
    with pytest.raises(ModelError, match="crnn"):
        inkread.Reader(lexicon=["word"])


def test_export_prunes_scatter(run, cli_here, tmp_path):
    data = run("scatter-paper").with_name("crops")
    export = "export", run("scatter-paper"), "--float"
    cli_here(*export, "--blocks", 1, "-o", "one")
    pruned = (tmp_path / "one/encoder.onnx").stat().st_size
    cli_here(*export, "-o", "two")
    assert pruned < (tmp_path / "two/encoder.onnx").stat().st_size
    assert json.loads(cli_here("eval", data, "--model", "one", "--json").out)["exact_lines"] >= 70
    refused = cli_here(*export, "--blocks", 3, "-o", "three")
    assert (refused.returncode, "3 blocks or more" in refused.err) == (1, True)


@pytest.fixture(scope="module")
def words_read(run):
    """For each gap in spaces: exact words out of 80, and lines out of 20 that gave four words."""
    reader = inkread.Reader(model=run("scatter-paper"), threads=1)
    lines = [[text for _, text in tasks.codes(4, seed, lengths=(3, 3))] for seed in range(20)]

    def counts(gap):
        crops = [tight((" " * gap).join(words), margin=3) for words in lines]
        read = [each.text.split() for each in reader.recognize(crops)]
        pairs = (
            pair for both in zip(read, lines, strict=True) for pair in zip(*both, strict=False)
        )
        return sum(a == b for a, b in pairs), sum(len(words) == 4 for words in read)

    return {gap: counts(gap) for gap in (2, 4)}


@pytest.mark.parametrize(("gap", "least"), [(2, 54), (4, 24)])
def test_a_word_model_reads_a_line_word_by_word(words_read, gap, least):
    exact, complete = words_read[gap]
    assert exact >= least
    assert complete == 20


@pytest.mark.xfail(
    strict=True,
    raises=AssertionError,
    reason="a line is cut in the middle of each gap, so words get wider margins than in training",
)
def test_a_word_model_reads_as_well_across_wide_gaps(words_read):
    assert words_read[4][0] >= words_read[2][0] - 4
