import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein

from inkread import InputError, OutputError, datasets
from inkread.cli import synth
from inkread.core.geometry import overlaps, shapes_of
from inkread.models import model_folder
from inkread.synthesis import corpus_texts, font_files, fonts, input_files, painter, samples
from inkread.synthesis.distortion import cut
from inkread.synthesis.lines import Shape, draw_lines
from inkread.synthesis.pages import add_signs, draw_page
from inkread.synthesis.painter import Painter
from inkread.synthesis.random_values import seed_all
from inkread.synthesis.resources import Resources

NOTO = Path(ImageFont.truetype("NotoSansCJK-Regular.ttc").path)
ALPHABET = model_folder.load(None, "recognizer").alphabet
WORD, SHORT = Shape(32, 100, 24, 18, 0.95, word=True), Shape(32, 160, 20, 18, 0.58)
LONG, TINY = Shape(32, 704, 320, 104, 0.12), Shape(32, 12, 8, 1, 0.5)


@pytest.fixture(scope="module")
def resources():
    return Resources(ALPHABET, fonts=[NOTO])


@pytest.fixture
def latin_font(tmp_path):
    path = tmp_path / "fonts" / "latin.ttf"
    path.parent.mkdir()
    path.write_bytes(ImageFont.load_default(12).font_bytes)
    return path


@pytest.fixture(autouse=True)
def seeded():
    seed_all(0)


def text_file(folder, text):
    (folder / "own.txt").write_text(text, "utf-8-sig")
    return folder / "own.txt"


def error_rate(readings, truths):
    pairs = [
        (a.replace(" ", ""), b.replace(" ", "")) for a, b in zip(readings, truths, strict=True)
    ]
    return sum(Levenshtein.distance(*pair) for pair in pairs) / sum(len(b) for _, b in pairs)


def run(*arguments):
    done = CliRunner().invoke(synth.command, [*map(str, arguments)], catch_exceptions=False)
    return done.exit_code, done.stderr


def contents(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


@pytest.mark.parametrize("alphabet", [ALPHABET, "0123456789", "ABC ", "中一", ".-"], ids=len)
def test_labels_keep_to_the_alphabet_and_the_shape(alphabet):
    resources = Resources(alphabet, fonts=[NOTO])
    for shape in WORD, SHORT, LONG, TINY:
        lines = draw_lines(resources, shape, 40)
        assert len(lines) == 40
        for line in lines:
            assert set(line.text) <= set(alphabet) and line.text == " ".join(line.text.split())
            assert shape.holds(line.text) and len(line.centres) in (0, len(line.text))
            assert len(line.mask) == shape.height and line.mask.shape[1] <= shape.width
    for size in [(128, 128), (128, 400), (300, 131)] * 4:
        drawing = draw_page(resources, *size)
        assert drawing.rgb.shape == (*size[::-1], 3)
        assert all(text and set(text) <= set(alphabet) for _, text in drawing.lines)


def test_twins_need_a_frame_between_them():
    assert Shape(32, 20, 8, 9, 0).holds("abcd") and not Shape(32, 20, 8, 9, 0).holds("abBd")


def test_the_reader_reads_what_lines_are_labelled(resources, reader):
    for words in False, True:
        crops = samples.line_samples(resources, 40, 1, words=words, plain=True, damage=0)
        images, texts = zip(*crops, strict=True)
        assert error_rate([line.text for line in reader.recognize(list(images))], texts) < 0.06


def test_the_reader_reads_what_pages_are_labelled(resources, reader):
    """Each line is cut by its own corners, which checks their order for turned text and columns."""
    crops, texts, columns = [], [], 0
    for page in samples.page_samples(resources, 40, 2, (320, 320), damage=0):
        for band, text in [each for each in page.lines if each[0].straight][:3]:
            width = max(round(32 * band.length / band.height), 8)
            crops.append(cut(page.rgb, band.outline.astype(np.float32), 32, width)[0])
            texts.append(text)
            columns += band.vertical
    assert columns and len(texts) > 50
    assert error_rate([line.text for line in reader.recognize(crops)], texts) < 0.1


def test_centres_lie_on_ink():
    for line in draw_lines(Resources("中国", fonts=[NOTO]), LONG, 10, plain=True):
        assert line.mask[:, line.centres.round().astype(int)].max(0).min() > 50


def test_a_third_of_lines_hold_favoured_characters():
    resources = Resources(ALPHABET + "한กД", fonts=[NOTO])
    assert "ก" not in resources.drawable  # the font has no Thai
    texts = [line.text for line in draw_lines(resources, SHORT, 300, favoured="한กД")]
    assert 70 < sum("한" in text or "Д" in text for text in texts) < 130
    assert "ก" not in "".join(texts)
    assert len(draw_lines(resources, SHORT, 9, favoured="ก")) == 9


def test_a_script_is_read_once_the_alphabet_has_any_of_it(resources, tmp_path):
    assert {"д", "한"} <= resources.texts.unread
    unread = Resources(ALPHABET + "Ж", fonts=[NOTO]).texts.unread
    assert "한" in unread and unread.isdisjoint("かд")
    assert not Resources(ALPHABET, fonts=[NOTO], texts=[text_file(tmp_path, "a")]).texts.unread


def test_a_mix_makes_a_kind_of_text_more_frequent():
    def raised(**mix):
        texts = Resources(ALPHABET, fonts=[NOTO], mix=mix).texts
        return sum("²" in texts.sample("line", 30) for _ in range(400))

    assert raised(notation=1000) > 2 * raised()


def test_the_built_in_text_reaches_the_whole_alphabet():
    alphabet = ALPHABET[:500] + "かД"
    texts = Resources(alphabet, fonts=[NOTO]).texts
    assert {c for _ in range(8000) for c in texts.sample("line", 20)} >= texts.known


def test_all_text_comes_from_the_users_files(tmp_path):
    entries = ["AB-1234", "Привет мир", "很长的一句话没有空格也没有标点"]
    alphabet = ALPHABET + "Приветм"
    resources = Resources(alphabet, fonts=[NOTO], texts=[text_file(tmp_path, "\n".join(entries))])
    for shape in WORD, SHORT, LONG:
        for line in draw_lines(resources, shape, 30, favoured="П"):
            assert any(line.text in entry for entry in entries)
    said = {c for _ in range(20) for _, text in draw_page(resources, 256, 256).lines for c in text}
    assert said <= set("".join(entries))


def test_what_no_font_has_is_left_out(latin_font):
    resources = Resources(ALPHABET, fonts=[latin_font.parent])
    assert "a" in resources.drawable and "中" not in resources.drawable
    said = {c for line in draw_lines(resources, LONG, 50) for c in line.text}
    assert said <= set(resources.drawable + " ")


def test_fonts_are_known_by_their_tables(latin_font):
    (latin_font.parent / "broken.otf").write_bytes(latin_font.read_bytes()[:300])
    noto, latin = font_files.given_fonts([NOTO, latin_font.parent], "a中ก")
    assert (noto.family, noto.script, noto.kind) == ("noto sans cjk sc", "cjk", "sans")
    assert (latin.script, latin.caps_only) == ("latin", False)
    assert noto.covers.tolist() == [True, True, False]
    assert latin.covers.tolist() == [True, False, False]
    assert "中" in Resources("中").drawable  # from the system's fonts


def test_assets_supply_everything(latin_font, tmp_path):
    rows = "file\tscript\tkind\tcaps_only\nlatin.ttf\tlatin\twild\t1\n"
    (tmp_path / "fonts.tsv").write_text(rows)
    (tmp_path / "corpus").mkdir()
    for file in corpus_texts.BUILT_IN.iterdir():
        (tmp_path / "corpus" / file.name).write_text("some words\n")
    (tmp_path / "backgrounds").mkdir()
    Image.new("L", (9, 700), 77).save(tmp_path / "backgrounds" / "a.png")
    before = contents(tmp_path)
    resources = Resources(ALPHABET, assets=tmp_path)
    texts = [text for _, text in samples.line_samples(resources, 40, 0)]
    assert "WORDS" in "".join(texts) and "words" not in "".join(texts)
    assert (resources.backgrounds.view(20, 30) == 77).all()
    assert contents(tmp_path) == before


def test_bad_resources_are_named(tmp_path, monkeypatch):
    (tmp_path / "gbk.txt").write_bytes("中文".encode("gbk"))
    for name in "bad.ttf", "bad.png":
        (tmp_path / name).write_bytes(b"not what it seems")
    for alphabet, options, complaint in [
        ("a", {"fonts": [tmp_path / "absent"]}, "absent: No such file"),
        ("a", {"fonts": [tmp_path / "bad.ttf"]}, "bad.ttf: no usable"),
        ("ก", {}, "no font has any character"),
        (" ", {}, "no character to draw"),
        ("a", {"texts": [tmp_path / "gbk.txt"]}, "gbk.txt: not UTF-8"),
        ("a", {"texts": [text_file(tmp_path, "123")]}, "own.txt: no text that"),
        ("a", {"backgrounds": [tmp_path / "bad.png"]}, "bad.png: cannot be read"),
        ("a", {"backgrounds": [NOTO.parent]}, "holds no file"),
        ("a", {"assets": tmp_path}, "fonts.tsv: No such file"),
    ]:
        with pytest.raises(InputError, match=complaint):
            Resources(alphabet, **{"fonts": [NOTO]} | options)
    monkeypatch.setattr(input_files, "files_under", lambda *_: [])
    with pytest.raises(InputError, match="the system's fonts"):
        Resources("a")


def test_plain_pages_have_level_whole_lines(resources):
    for width, height in [(128, 128), (400, 200)] * 10:
        drawing = draw_page(resources, width, height, plain=True)
        assert drawing.lines and not drawing.ignored
        for band, _ in drawing.lines:
            assert band.angle == 0 and band.height >= 11
            assert (band.edges >= 0).all() and (band.edges <= (width, height)).all()


def test_signs_keep_clear_of_the_text_that_is_there(resources):
    added = 0
    for _ in range(10):
        page = draw_page(resources, 400, 400, plain=True)
        before = page.rgb.copy()
        lines = add_signs(resources, page).lines
        old, new = lines[: len(page.lines)], lines[len(page.lines) :]
        assert old == page.lines and (page.rgb == before).all()
        assert not overlaps(*(shapes_of([band.outline for band, _ in each]) for each in (old, new)))
        added += len(new)
    assert added


def test_results_depend_on_the_seed_alone(resources):
    def everything(resources, *key):
        seed_all(*key)
        lines, page = draw_lines(resources, WORD, 8), draw_page(resources, 200, 200)
        masks = torch.from_numpy(np.stack([line.mask for line in lines]))[:, None] / 255
        brush, ones = Painter(resources, "cpu"), torch.ones(8, 1, 1, 1)
        images = brush.capture(brush.paint(masks, ones), ones)
        return [line.text for line in lines], page.rgb.tobytes(), images.numpy().tobytes()

    fresh = pickle.loads(pickle.dumps(resources))
    assert everything(resources, 1, 2) != everything(resources, 1, 2, 0)
    assert everything(resources, 1, 2) == everything(fresh, 1, 2)


@pytest.mark.parametrize("device", ["cpu", "meta"])  # meta fails at whatever waits for a value
@pytest.mark.parametrize("shape", [(1, 32, 100), (3, 5, 9), (40, 64, 37)])
def test_the_painter_takes_any_batch_and_leaves_it_alone(resources, device, shape):
    count, height, width = shape
    brush, ones = Painter(resources, device), torch.ones(count, 1, 1, 1, device=device)
    masks = torch.rand(count, 1, height, width, device=device)
    images = torch.rand(count, 3, height, width, device=device)
    before = torch.cat([masks, images], 1)
    for result in (
        brush.paint(masks, ones),
        brush.recolour(images),
        brush.capture(images, ones),
        brush.capture_pages(images, 20 * ones),
    ):
        assert result.shape == images.shape
        assert device == "meta" or 0 <= result.min() <= result.max() <= 1
    assert device == "meta" or torch.equal(before, torch.cat([masks, images], 1))


def test_no_severity_leaves_a_line_sharp(resources):
    stripes = (torch.arange(64) % 2.0).expand(50, 3, 32, 64)
    captured = Painter(resources, "cpu").capture(stripes, torch.zeros(50, 1, 1, 1))
    assert captured[..., ::2].max() == 0 and captured[..., 1::2].min() > 0.4


def test_small_batches_get_every_resolution_alike(resources, monkeypatch):
    kept = []
    monkeypatch.setattr(
        painter, "_record", lambda part, rows: kept.extend([rows] * len(part)) or part
    )
    brush = Painter(resources, "cpu")
    for _ in range(400):
        count = random.choice([1, 2, 3, 7])
        brush.capture(torch.zeros(count, 3, 4, 4), torch.ones(count, 1, 1, 1))
    shares = np.histogram(kept, [0, 14.5, 19.5, 26, 31.999, 33])[0] / len(kept)
    assert shares == pytest.approx([0.2] * 5, abs=0.04)


def test_the_command_writes_the_same_set_in_any_process(cli, tmp_path):
    for name in "1", "2":
        done = cli("synth", "-o", name, "--count", 20, env={"PYTHONHASHSEED": name})
        assert done.returncode == 0, done.err
    assert contents(tmp_path / "1") == contents(tmp_path / "2")
    dataset = datasets.load(tmp_path / "1")
    assert len(dataset.crops) == 20 and not dataset.problems
    assert Image.open(tmp_path / "1" / "sheet.png").height > 64


def test_the_command_ignores_lines_that_an_edge_cuts(tmp_path):
    output = tmp_path / "pages"
    assert run("pages", "-o", output, "--count", 12, "--size", "300x200", "--font", NOTO)[0] == 0
    rows = map(json.loads, (output / "labels.jsonl").read_text("utf-8").splitlines())
    regions = [region for row in rows for region in row["regions"]]
    assert {region["ignore"] for region in regions} == {True, False}
    assert all(0 <= x <= 300 and 0 <= y <= 200 for each in regions for x, y in each["points"])
    assert len(datasets.load(output).pages) == 12


def test_the_command_takes_its_alphabet_from_the_text(tmp_path):
    text, output = text_file(tmp_path, "かな\nก"), tmp_path / "words"
    status, said = run("words", "-o", output, "--count", 9, "--text", text, "--font", NOTO)
    assert status == 0 and "no font has them: ก" in said
    assert "かな" in (output / "labels.jsonl").read_text("utf-8")


def test_the_command_replaces_only_its_own_output_and_only_whole(tmp_path, monkeypatch):
    output = tmp_path / "set"
    arguments = "-o", output, "--font", NOTO, "--alphabet", "01", "--count"
    run(*arguments, 5)
    (output / ".DS_Store").touch()
    (output / "images" / "Thumbs.db").touch()
    run(*arguments, 2)
    before = contents(tmp_path)
    assert len(before) == 4

    def disk_fills(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OutputError, match="No space left"):
        patch.setattr("inkread.synthesis.contact_sheet.sheet", disk_fills)
        run(*arguments, 7)
    assert contents(tmp_path) == before and list(tmp_path.iterdir()) == [output]

    (output / "images" / "mine.png").touch()
    with pytest.raises(OutputError, match="holds other things"):
        run(*arguments, 2)


@pytest.mark.parametrize(
    "arguments", ["pages --size 64x900", "pages --size big", "--size 200x200", "--damage nan"]
)
def test_the_command_refuses_bad_options(tmp_path, arguments):
    assert run(*arguments.split(), "-o", tmp_path / "set")[0] == 2


@pytest.mark.parametrize("character", "g图")
def test_a_glyph_copied_through_pillows_private_core_is_the_one_it_draws(character):
    font = font_files.Font(NOTO, 0, "Noto", "cjk", "sans", False, np.ones(1, bool))
    glyph, drawn = fonts._render(font, 36, character), Image.new("L", (100, 100))
    face = font_files.open_face(NOTO, 0, 36)
    ImageDraw.Draw(drawn).text((30, 60), character, 255, face, "ls")
    assert np.array_equal(glyph[0], drawn.crop(drawn.getbbox()))
