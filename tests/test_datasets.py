import json
import multiprocessing
import pickle
import sys
from operator import methodcaller

import lmdb
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from drawing import NOTICE, encoded
from PIL import Image

from inkread import InputError
from inkread.datasets import DatasetMeta, Label, find_training, load
from inkread.datasets.regions import join_words, resampled, unlabelled_ink
from inkread.datasets.rows import region

BOX = [[10, 10], [90, 10], [90, 30], [10, 30]]
CORNERS = "10,10,90,10,90,30,10,30"


def grey(shade):
    return Image.new("L", (100, 40), shade)


@pytest.fixture
def make(tmp_path):
    """Writes files: a number stands for an image of that shade."""

    def write(files):
        for name, content in files.items():
            file = tmp_path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, int):
                grey(content).save(file)
            else:
                file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path

    return write


def crops(dataset):
    return [(int(crop.load()[0, 0, 0]), crop.text) for crop in dataset.crops]


def texts(dataset):
    return [label.text for page in dataset.pages for label in page.regions]


def write_lmdb(folder, labels):
    folder.mkdir(parents=True)
    with lmdb.open(str(folder), lock=False) as environment, environment.begin(write=True) as rows:
        rows.put(b"num-samples", b"%d" % len(labels))
        for number, label in enumerate(labels, 1):
            rows.put(b"image-%09d" % number, encoded(grey(number)))
            rows.put(b"label-%09d" % number, label)


@pytest.mark.parametrize(
    ("name", "content", "first", "second"),
    [
        ("rec.txt", 'a.png\t"quoted"\nb.png\t007\n', '"quoted"', "007"),
        ("rec.txt", 'a.png\t"open\nb.png\tshut"\n', '"open', 'shut"'),
        ("a.tsv", "a.png\tNA\t\r\n\r\nb.png\te\u0301, x; y\r\n", "NA", "é, x; y"),
        ("a.tsv", 'a.png\t"""quoted"""\nb.png\t"1,5"\n', '"quoted"', "1,5"),
        ("a.tsv", 'a.png\t"a, b"\nb.png\tc\n', "a, b", "c"),
        ("a.tsv", 'a.png\t"a\tb"\nb.png\tc\n', "a\tb", "c"),
        ("a.csv", '\ufeffText;File name\r\n"a;b";a.png\r\n1,5;b.png\r\n;\r\n', "a;b", "1,5"),
        ("a.csv", 'Batch 7\n\nid,image,label\n1,a.png,"5"" disk"\n2,b.png,中文', '5" disk', "中文"),
        ("a.csv", 'image,text,note\na.png,x,"two\nlines"\nb.png,y,\n', "x", "y"),
        ("a.csv", "a.png,Hello, world\nb.png,null\n", "Hello, world", "null"),
        ("a.csv", "Bild,Wort\na.png,x\nb.png,y\n", "x", "y"),
        ("gt.txt", 'a.png, "say \\"a\\", b"\r\nb.png, "7"\r\n', 'say "a", b', "7"),
        ("gt.txt", "a.png,Latin,1,5\nb.png,Chinese,中\n", "1,5", "中"),
    ],
)
def test_lists_of_crops(make, name, content, first, second):
    dataset = load(make({"a.png": 1, "images/b.png": 2, name: content}))
    assert (crops(dataset), dataset.problems) == ([(1, first), (2, second)], [])


@pytest.mark.parametrize(
    ("name", "row", "cause"),
    [
        ("labels.jsonl", "{", "not one JSON object"),
        ("labels.jsonl", "[]", "expected a JSON object"),
        ("labels.jsonl", '{"text": "a"}', '"image" is missing'),
        ("labels.jsonl", '{"image": "a", "text": 7}', '"text" must be text'),
        ("labels.jsonl", '{"image": "a", "regions": [{"points": [[0, 0]]}]}', "three or more"),
        ("a.tsv", "a.png text", "with a tab between"),
        ("a.tsv", "a.png\tb\tc", "3 columns, not 2"),
        ("a.tsv", "a.png\t", "the text is empty"),
        ("a.tsv", 'a.png\t"b\nc"', "line break"),
        ("a.tsv", "lost.png\tb", "lost.png: No such file"),
        ("a.tsv", 'a.png\t"b"', "may or may not be part of the text"),
        ("a.txt", 'a.png\t"""b"""', "may or may not be part of the text"),
        ("a.tsv", 'a.png\t"b" c', "broken quoting"),
        ("a.csv", 'a.png,"b', "broken quoting"),
        ("Label.txt", "a.png\t[{", "not a JSON list"),
        ("gt_a.txt", "1,2,3,4,5,6,text", "expected x1,y1"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(make, name, row, cause):
    good = {
        "labels.jsonl": '{"image": "a.png", "text": "a"}',
        "a.tsv": "a.png\ta",
        "a.txt": "a.png\ta",
        "a.csv": "a.png,a",
        "Label.txt": "a.png\t" + json.dumps([{"transcription": "a", "points": BOX}]),
        "gt_a.txt": f"{CORNERS},a",
    }[name]
    dataset = load(make({"a.png": 1, name: f"\ufeff{good}\r\n\r\n{row}\r\n{good}"}))
    (problem,) = map(str, dataset.problems)
    assert f"{name}:3: " in problem
    assert cause in problem
    assert texts(dataset) + [crop.text for crop in dataset.crops] == ["a", "a"]


def test_a_tsv_with_a_bare_quote_is_not_taken_to_be_quoted(make):
    dataset = load(make({"a.png": 1, "a.tsv": 'a.png\t5" disk\na.png\t"a, b"'}))
    assert crops(dataset) == [(1, '5" disk')]
    assert "a.tsv:2: the enclosing quotes" in str(dataset.problems[0])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.tsv": "a.png\t中".encode("gbk")}, "a.tsv: not UTF-8 text; save it as UTF-8"),
        ({"a.txt": "a.png\tb".encode("utf-16")}, "save it as UTF-8"),
        ({"a.tsv": "a.png\tb\nb.png\tc"}, r"a.tsv:1: .*No such file \(and 1 more"),
        ({"a.csv": "a.png,b,0.9"}, 'name two "image" and "text"'),
        ({"a.tsv": "a.png\tb", "b.csv": "a.png,b"}, r"\(a.tsv, b.csv\); name one"),
        ({"a.parquet": "junk"}, "not a Parquet file"),
        ({"data.mdb": "junk"}, "not an LMDB file"),
        ({"notes.txt": "Hello, world"}, "no labels in a known format"),
    ],
)
@pytest.mark.parametrize("find", [load, find_training])
def test_an_unusable_set_names_its_cause(make, files, cause, find):
    with pytest.raises(InputError, match=cause):
        find(make(files))


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('10, 10, 90, 30, "a, \\"b\\""', 'a, "b"'),
        ('10 10 90 30 "12"', "12"),
        (f"\ufeff{CORNERS},1,234.50\r\n", "1,234.50"),
        (f"{CORNERS},1,2,3,4,5", "1,2,3,4,5"),
        (f"{CORNERS},Latin,a,b", "a,b"),
        (f'{CORNERS},0,"中文"', "中文"),
        (f"{CORNERS},###", ""),
    ],
)
def test_icdar_rows(make, content, text):
    (page,) = load(make({"img_1.png": 1, "gt_img_1.txt": content})).pages
    (label,) = page.regions
    assert (label.points.tolist(), label.text, label.ignore) == (BOX, text, not text)


@pytest.mark.parametrize(("labels", "images"), [("{}_gt", "{}_images"), ("gt/{}", "imgs/{}")])
def test_icdar_splits_find_their_own_images(make, labels, images):
    for shade, split in enumerate(["training", "test"]):
        own, pictures = labels.format(split), images.format(split)
        make({f"{own}/gt_img_1.txt": f"{CORNERS},{split}", f"{own}/gt_img_2.txt": ""})
        folder = make({f"{pictures}/img_1.png": shade, f"{pictures}/img_2.png": shade})
    (training,) = find_training(folder)
    assert (texts(training), training.meta.words) == (["training"], True)
    assert [page.load()[0, 0, 0] for page in training.pages] == [0, 0]
    assert load(folder / own).pages[0].load()[0, 0, 0] == 1


@pytest.mark.parametrize("written_in", ["shop", "renamed"])
def test_a_ppocrlabel_folder(make, written_in):
    given = [("a b", False), ("c", True), ("###", False), ("TEMPORARY", False)]
    regions = [{"transcription": text, "points": BOX, "difficult": hard} for text, hard in given]
    files = {
        "shop/a.png": 1,
        "shop/Label.txt": f"{written_in}/a.png\t{json.dumps(regions)}\n",
        "shop/fileState.txt": "C:\\shop\\a.png\t1\n",
        "shop/rec_gt.txt": "crop_img/a_crop_0.jpg\ta b\n",
    }
    (page,) = load(make(files) / "shop").pages
    found = [(label.text, label.ignore) for label in page.regions]
    assert found == [("a b", False), ("c", True), ("", True), ("", False)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_lmdb_and_parquet_load_in_workers(tmp_path, start):
    if start not in multiprocessing.get_all_start_methods():
        pytest.skip(f"no {start} here")
    write_lmdb(tmp_path / "db", [b"a", b"\xff", "中".encode()])
    rows = [{"image": {"bytes": encoded(grey(k)), "path": "x"}, "text": str(k)} for k in (4, 5, 6)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "a.parquet", 2)
    first, second = load(tmp_path / "db"), load(tmp_path / "a.parquet")
    assert crops(first) + crops(second) == [(1, "a"), (3, "中"), (4, "4"), (5, "5"), (6, "6")]
    assert "sample 2: the label is not UTF-8" in str(first.problems[0])
    assert b"PNG" not in pickle.dumps([first, second])
    with multiprocessing.get_context(start).Pool(1) as pool:
        loading = pool.map_async(methodcaller("load"), first.crops + second.crops[::-1])
        assert [image[0, 0, 0] for image in loading.get(60)] == [1, 3, 6, 5, 4]
    assert [file.name for file in (tmp_path / "db").iterdir()] == ["data.mdb"]


def test_an_lmdb_that_is_cut_short_or_lacks_its_library(tmp_path, monkeypatch):
    write_lmdb(tmp_path / "db", [b"a"] * 200)
    file = tmp_path / "db" / "data.mdb"
    file.write_bytes(file.read_bytes()[:-4096])
    with pytest.raises(InputError, match="cut short"):
        load(file.parent)
    monkeypatch.setitem(sys.modules, "lmdb", None)
    with pytest.raises(InputError, match="pip install lmdb"):
        load(file.parent)


def test_training_never_takes_a_split_that_is_held_out(make):
    lists = {
        "a/rec_gt_train.txt": "yes",
        "a/rec_gt_test.txt": "no",
        "a/all.txt": "no",
        "b/train/x.tsv": "yes",
        "b/Validation/x.tsv": "no",
        "b/x.tsv": "no",
        "c/testSet.tsv": "no",
        "contest/latest.tsv": "yes",
    }
    folder = make({"x.png": 1})
    make({name: f"{folder / 'x.png'}\t{text}" for name, text in lists.items()})
    make({"b/meta.json": '{"case_faithful": false, "unit": "word", "weight": 0.5}'})
    write_lmdb(folder / "d" / "MJ" / "MJ_train", [b"yes"])
    write_lmdb(folder / "d" / "MJ" / "MJ_valid", [b"no"])
    found = find_training(folder)
    assert [crop.text for each in found for crop in each.crops] == ["yes"] * 4
    assert [each.meta for each in found[:2]] == [
        DatasetMeta(),
        DatasetMeta(False, words=True, weight=0.5),
    ]
    assert crops(*find_training(folder / "b" / "Validation")) == [(1, "no")]
    with pytest.raises(InputError, match=r"only labels for testing .*testSet\.tsv"):
        find_training(folder / "c")


def test_one_list_of_all_splits_trains_on_its_training_images(make):
    folder = make({"train/a.png": 1, "test/a.png": 2, "all.csv": "train/a.png,a\ntest/a.png,b"})
    assert crops(*find_training(folder)) == [(1, "a")]
    assert crops(load(folder)) == [(1, "a"), (2, "b")]


def test_detection_labels_saved_by_a_spreadsheet(make):
    quoted = json.dumps([{"transcription": "a\xa0b", "points": BOX}]).replace('"', '""')
    assert texts(load(make({"a.png": 1, "det.txt": f'a.png\t"{quoted}"'}))) == ["a b"]


def result():
    """A heading, a paragraph of two lines and a table of two cells."""

    def line(text):
        words = [{"text": word, "chars": [{"text": c} for c in word]} for word in text.split()]
        return {"text": text, "polygon": BOX, "words": words}

    page = {
        "width": 100,
        "height": 40,
        "lines": [*map(line, AS_READ)],
        "blocks": [
            {"kind": "heading", "text": "No 7", "lines": [0]},
            {"kind": "paragraph", "text": "a broken word", "lines": [1, 2]},
            {"kind": "table", "text": "Tea 4.5", "lines": [3, 4]},
        ],
        "tables": [{"cells": [{"text": "Tea", "lines": [3]}, {"text": "4.5", "lines": [4]}]}],
    }
    return {"version": 1, "source": "a.png", "pages": [page]}


AS_READ = ["No 7", "a bro-", "ken word", "Tea", "4.5"]


@pytest.mark.parametrize(
    ("part", "text", "changes"),
    [
        (lambda page: page["lines"][1], "A bro-", {1: "A bro-"}),
        (lambda page: page["lines"][2]["words"][1], "ward", {2: "ken ward"}),
        (lambda page: page["blocks"][0], "No7", {0: "No7"}),
        (lambda page: page["tables"][0]["cells"][1], "4.6", {4: "4.6"}),
        (lambda page: page["blocks"][1], "a broken ward", {2: ""}),
        (lambda page: page["blocks"][1], "a broken words", {2: ""}),
        (lambda page: page["blocks"][2], "Tee 4.5", {3: ""}),
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_correction_is_taken_or_reported(make, part, text, changes, indent):
    document = result()
    part(document["pages"][0])["text"] = text
    dataset = load(make({"a.png": 1, "out/a.json": json.dumps(document, indent=indent)}) / "out")
    assert texts(dataset) == [changes.get(k, old) for k, old in enumerate(AS_READ)]
    assert len(dataset.problems) == ("" in changes.values())


@pytest.mark.parametrize(
    ("block", "text"),
    [(0, "No 7 ____"), (0, "____No 7"), (0, "    No 7"), (2, "Tea____4.5"), (2, "Tea 4.5 ____")],
)
def test_blanks_and_indentation_are_no_corrections(make, block, text):
    document = result()
    document["pages"][0]["blocks"][block]["text"] = text
    dataset = load(make({"a.png": 1, "a.json": json.dumps(document)}))
    assert texts(dataset) == AS_READ
    assert not dataset.problems


def test_lines_may_be_deleted_or_moved(make):
    deleted, moved = result(), result()
    del deleted["pages"][0]["lines"][0]
    deleted["pages"][0]["tables"][0]["cells"][0]["text"] = "Tee"
    lines = moved["pages"][0]["lines"]
    lines.append(lines.pop(0))
    content = f'{json.dumps(deleted, indent=1)}\n{{"version": 1\n{json.dumps(moved)}'
    dataset = load(make({"a.png": 1, "a.jsonl": content}))
    assert texts(dataset) == ["a bro-", "ken word", "", "4.5", *AS_READ[1:], "No 7"]
    assert "a.jsonl:1: page 1: the line 'Tea' differs" in str(dataset.problems[0])
    assert f"a.jsonl:{content.count(chr(10))}: not JSON" in str(dataset.problems[1])


def test_results_of_a_turned_page_in_a_pdf(cli_here, notice, reader, tmp_path):
    (tmp_path / "scans").mkdir()
    turned = notice.rotate(90, expand=True)
    grey(255).save(
        tmp_path / "scans" / "a.pdf", append_images=[turned], save_all=True, dpi=(150, 150)
    )
    assert cli_here("read", "scans", "-o", "out/", "-f", "json", "--pages", "2").returncode == 0
    (dataset,) = find_training(tmp_path / "out")
    (page,) = dataset.pages
    assert (texts(dataset), dataset.problems) == (NOTICE, [])
    assert [line.text for line in reader.read(page.load()).pages[0].lines] == NOTICE
    assert page.regions[0].band().angle == pytest.approx(-np.pi / 2, abs=0.05)


@pytest.mark.parametrize(
    ("points", "text", "upper_edge"),
    [
        (BOX, "word", [[10, 10], [90, 10]]),
        (BOX[2:] + BOX[:2], "upside down", [[90, 30], [10, 30]]),
        (BOX[1:] + BOX[:1], "word", [[10, 10], [90, 10]]),
        (BOX[::-1], "word", [[10, 10], [90, 10]]),
        ([*BOX, BOX[0]], "word", [[10, 10], [90, 10]]),
        ([BOX[k] for k in (0, 1, 3, 2)], "word", [[10, 10], [90, 10]]),
        ([[0, 0], [20, 0], [20, 80], [0, 80]], "竖排文字", [[20, 0], [20, 80]]),
        ([[0, 0], [0, 80], [20, 80], [20, 0]], "竖排文字", [[20, 0], [20, 80]]),
        ([[0, 0], [4, 0], [4, 20], [0, 20]], "1", [[0, 0], [4, 0]]),
    ],
)
def test_the_band_of_a_box(points, text, upper_edge):
    band = Label(np.array(points), text).band()
    np.testing.assert_allclose(band.edges[0], upper_edge, atol=1e-3)


@pytest.mark.parametrize(
    "redrawn", [np.copy, np.flipud, lambda p: np.roll(p, 3, 0), lambda p: np.delete(p, 2, 0)]
)
def test_the_band_of_an_arc(redrawn):
    turns = np.exp(1j * np.linspace(-2.3, -0.84, 7))
    outline = np.concatenate([120 * turns, 100 * turns[::-1]])
    band = Label(redrawn(np.column_stack([outline.real, outline.imag])), "CURVED").band()
    radii = np.linalg.norm(resampled(band), axis=2)
    np.testing.assert_allclose(radii, [[120] * 9, [100] * 9], atol=4)
    assert band.angle == pytest.approx(0, abs=0.05)


def test_a_polygon_without_area_has_no_band():
    assert Label(np.array([[0, 0], [5, 5], [9, 9], [0, 0]]), "a").band() is None


def word(right, down=0):
    return Label(np.add(BOX, (right, down)), "word").band()


def test_words_join_into_lines():
    lines = join_words([word(90).reversed(), word(180), word(0), word(400), word(0, 25)])
    ends = [line.edges[0, [0, -1]].round().tolist() for line in lines]
    assert ends == [[[10, 10], [270, 10]], [[410, 10], [490, 10]], [[10, 35], [90, 35]]]


def test_ink_without_a_label_is_found_but_not_rules():
    rgb = np.full((120, 300, 3), 255, np.uint8)
    rgb[12:28, 12:88:4] = rgb[62:78, 112:188:4] = rgb[100] = 0
    (box,) = unlabelled_ink(rgb, [word(0)])
    np.testing.assert_allclose(box.mean(axis=0), (149, 70), atol=2)


def test_a_mark_of_unread_writing_is_no_label():
    corners = np.array([(0, 0), (9, 0), (9, 9), (0, 9)])
    label = region(corners, "東京\ufffd天文台")
    assert (label.text, label.ignore) == ("", True)
