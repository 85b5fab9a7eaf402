import json
import re

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from drawing import NOTICE, encoded, tight

from inkread.datasets import Label, LabelledPage
from inkread.evaluation import metrics


def box(left, top, right, text="", ignore=False):
    corners = [[left, top], [right, top], [right, top + 20], [left, top + 20]]
    return Label(np.array(corners, float), text, ignore)


def figures(labels, found, fold=metrics.loose):
    page = LabelledPage(None, 1, "page.png", labels, labels)
    tallies = [each.tally for each in metrics.compare_page(page, found, fold)]
    return sum(tallies, metrics.compare_boxes(page, found)).figures()


def test_figures_of_a_worked_example():
    labels = [
        box(0, 0, 100, "abcd"),
        box(0, 40, 100, "efgh"),
        box(0, 80, 100, "ij"),
        box(0, 120, 100, ignore=True),
    ]
    found = [
        box(0, 0, 100, "AB CD"),
        box(0, 40, 90, "efxh"),
        box(0, 120, 40, "zz"),
        box(300, 0, 400, "q"),
        box(300, 40, 400, "r"),
    ]
    assert figures(labels, found) == {
        "character_f1": 70.0,  # 7 matched, 10 found, 10 labelled
        "character_error_rate": 50.0,  # 1 changed, 2 missed, 2 invented
        "exact_lines": 33.33,
        "detection_precision": 50.0,
        "detection_recall": 66.67,
        "detection_hmean": 57.14,
    }


@pytest.mark.parametrize("fold", [metrics.loose, metrics.strict])
def test_words_and_lines_can_stand_for_each_other(fold):
    words, line = [box(60, 1, 100, "two"), box(0, 2, 50, "one")], [box(0, 0, 100, "one two")]
    for each in figures(words, line, fold), figures(line, words, fold):
        assert (each["character_error_rate"], each["exact_lines"]) == (0, 100)


def test_an_error_spoils_only_its_own_label():
    words = [box(0, 0, 50, "one"), box(60, 0, 100, "two")]
    assert figures(words, [box(0, 0, 100, "one twa")])["exact_lines"] == 50


def test_boxes_without_text_give_only_detection_figures():
    result = figures([box(0, 0, 100)], [box(0, 0, 100, "text")])
    assert (result["character_f1"], result["detection_hmean"]) == (None, 100)


def test_eval_on_pages_and_crops_with_a_report(cli, notice, reader, tmp_path):
    notice.save(tmp_path / "<b>.png")
    lines = reader.read(notice).pages[0].lines
    wanted = [*NOTICE[:4], "<script>alert(1)</script>"]
    regions = [
        {"points": line.polygon, "text": text} for line, text in zip(lines, wanted, strict=True)
    ]
    (tmp_path / "labels.jsonl").write_text(json.dumps({"image": "<b>.png", "regions": regions}))
    crops = [{"image": encoded(tight(line, margin=4)), "text": line} for line in NOTICE[:3]]
    table = pyarrow.Table.from_pylist([*crops, {"image": b"junk", "text": "lost"}])
    pyarrow.parquet.write_table(table, tmp_path / "crops.parquet")

    done = cli("eval", ".", "crops.parquet", "--json", "--report", "worst.html")
    on_pages, on_crops = map(json.loads, done.out.splitlines())
    assert (on_pages["exact_lines"], on_pages["detection_hmean"]) == (80, 100)
    assert (on_crops["exact_lines"], on_crops["detection_hmean"]) == (75, None)
    assert (done.returncode, done.err.count("\n")) == (1, 1)
    assert "crops.parquet: row 4: not an image" in done.err
    report = (tmp_path / "worst.html").read_text("utf-8")
    assert "&lt;script&gt;" in re.sub("</?mark>", "", report)
    assert "data:image/jpeg" in report
    assert "<script" not in report
    assert "<b>" not in report
    assert cli("eval", ".").out.splitlines()[1].split()[4:] == ["80.0", "100.0", "100.0", "100.0"]


def test_eval_goes_on_after_a_bad_row_and_misses_a_lost_image(cli, tmp_path):
    tight(NOTICE[0], margin=4).save(tmp_path / "a.png")
    (tmp_path / "crops.tsv").write_text(f"a.png\t{NOTICE[0]}\nbad\nlost.png\ttext\n", "utf-8")
    done = cli("eval", "crops.tsv", "--json")
    assert (done.returncode, json.loads(done.out)["exact_lines"]) == (1, 50)
    assert re.findall(r"crops\.tsv:(\d): ", done.err) == ["2", "3"]
