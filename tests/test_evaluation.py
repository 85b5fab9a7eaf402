import json
import re

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from drawing import NOTICE, encoded, tight

import inkread
from inkread import datasets
from inkread.datasets import Label, LabelledPage
from inkread.evaluation import layout_metrics, metrics, scoring, structure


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


def test_eval_on_pages_and_crops_with_a_report(cli, cli_here, notice, reader, tmp_path):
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
    _, figures = cli_here("eval", ".").out.splitlines()
    assert figures.split()[4:] == ["80.0", "100.0", "100.0", "100.0"]


def test_eval_goes_on_after_a_bad_row_and_misses_a_lost_image(cli_here, tmp_path):
    tight(NOTICE[0], margin=4).save(tmp_path / "a.png")
    (tmp_path / "crops.tsv").write_text(f"a.png\t{NOTICE[0]}\nbad\nlost.png\ttext\n", "utf-8")
    done = cli_here("eval", "crops.tsv", "--json")
    assert (done.returncode, json.loads(done.out)["exact_lines"]) == (1, 50)
    assert re.findall(r"crops\.tsv:(\d): ", done.err) == ["2", "3"]


GRID = "| a1 | b1 |\n|---|---|\n| a2 | b2 |"


def layout_figures(wanted, found, scores=("tables", "text", "headings")):
    return layout_metrics.compare(*map(structure.of_markdown, (wanted, found)), scores).figures()


def test_markup_is_no_text():
    found = structure.of_markdown(
        "<!-- 12 -->\n## A **b**\n![axis](#box)\n$$x$$\n- （$\\alpha$） &amp; <sup>1</sup>\n"
        "<table><caption>no cell</caption><tr><th rowspan=2>x<br>y<td colspan='a'>&lt;1<tr></table>"
    )
    assert (found.body, found.headings) == (["Ab", "(α)&1"], ["Ab"])
    assert found.tables == [[[(2, 1, "xy"), (1, 1, "<1")], []]]


@pytest.mark.parametrize(
    ("found", "with_text", "without"),
    [
        ("<table><tr><td>a1<td>b1<tr><td>a2<td>b2</table>", 100, 100),
        (GRID.replace("b2", "b7"), 91.67, 100),  # half a cell, of six nodes
        (GRID + "\n| a3 | b3 |", 66.67, 66.67),  # three nodes of nine
        ("<table><tr><td colspan=2>a1 b1<tr><td>a2<td>b2</table>", 66.67, 66.67),
        ("<table><tr><td>a1<td>b1<td>a2<td>b2</table>", 50, 50),  # two rows out, and one in
        ("a1 b1\n\na2 b2", 0, 0),
    ],
)
def test_teds_of_worked_examples(found, with_text, without):
    scores = layout_figures(GRID, found)
    assert (scores["table_teds"], scores["table_structure_teds"]) == (with_text, without)
    assert scores["false_tables"] == 0


def test_a_table_that_is_doubled_or_unrelated_is_false():
    scores = layout_figures(GRID, f"| x | y |\n|---|---|\n| z | w |\n\n{GRID}\n\n{GRID}")
    assert (scores["table_teds"], scores["false_tables"]) == (100, 2)
    assert layout_figures("<table></table>", GRID)["false_tables"] == 1


def test_order_and_headings_are_scored_only_if_the_labels_cover_them():
    wanted, found = "# Intro\naaaaa\n# Other\nbbbbb", "### Intra\nbbbbb\nOther\naaaaa"
    scores = layout_figures(wanted, found)
    assert (scores["body_edit_distance"], scores["heading_f1"]) == (55, 66.67)
    assert layout_figures(wanted, found, ["tables"]) == dict.fromkeys(scores) | {"false_tables": 0}


def test_eval_on_documents(cli_here, notice, tmp_path):
    notice.save(tmp_path / "a.png")
    text = "\n\n".join(NOTICE)
    rows = [
        {"images": ["a.png", "a.png"], "markdown": f"{text}\n\n{text}"},
        {"image": "lost.png", "markdown": f"{text}\n\n{GRID}"},
        {"images": [], "markdown": ""},
    ]
    (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "meta.json").write_text('{"scores": ["text", "tables"]}')
    done = cli_here("eval", ".", "--report", "worst.html")
    assert done.out.splitlines()[1].split() == [".", "3", "0.0", "0.0", "0", "50.0", "-"]
    assert (done.returncode, re.findall(r"jsonl:(\d): ", done.err)) == (1, ["3", "2"])
    assert "lost.png" in (tmp_path / "worst.html").read_text("utf-8")
    with pytest.raises(inkread.InputError, match="only eval can use it"):
        datasets.find_training(tmp_path)


def test_the_layout_of_a_corrected_result_is_scored(notice, reader, tmp_path):
    notice.save(tmp_path / "a.png")
    inkread.write(reader.read(tmp_path / "a.png"), tmp_path / "a.json")
    content = json.loads((tmp_path / "a.json").read_text("utf-8"))
    page = content["pages"][0]

    def scores():
        (tmp_path / "a.json").write_text(json.dumps(content))
        dataset = datasets.load(tmp_path / "a.json")
        return scoring.score(reader, dataset, metrics.loose, lambda _: None).layout.figures()

    assert scores()["body_edit_distance"] == 0
    page["blocks"][-1]["kind"] = "running_head"
    assert scores()["body_edit_distance"] > 0
    del page["lines"][-1]
    assert scores()["body_edit_distance"] is None
