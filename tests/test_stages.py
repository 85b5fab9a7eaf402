"""The stages alone, on inputs whose right answer can be worked out."""

import itertools
import math

import numpy as np
import pytest

from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid, nearest_size, resize
from inkread.core.transcript import PlacedText, Transcript
from inkread.detection import chains, proposals, tiling
from inkread.layout.boxes import Frame
from inkread.layout.rows import rows
from inkread.layout.sifting import sift
from inkread.models import anchors
from inkread.recognition import ctc
from inkread.recognition.classifier import TopClasses
from inkread.recognition.crops import cut
from inkread.runtime.packing import pack, padded_length


def band(left, top, right, bottom, degrees=0):
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    edges = np.array([[[left, top], [right, top]], [[left, bottom], [right, bottom]]], float)
    return Band(edges, 0.9).mapped(np.array([[cos, -sin, 0], [sin, cos, 0]]))


def transcript(text, score=0.99):
    return Transcript(text, score, np.full(len(text), score), np.linspace(0, 1, len(text)))


@pytest.mark.parametrize("length", [1, 31, 500, 1280, 1500, 2900, 50_000])
def test_tiles_keep_every_pixel_once(length):
    spans = tiling.cover(length)
    assert (spans[0].keep_start, spans[-1].keep_stop) == (0, spans[-1].stop)
    assert all(a.keep_stop == b.keep_start for a, b in itertools.pairwise(spans))
    assert all(edge % 32 == 0 for span in spans for edge in span)
    assert 0.89 * length <= spans[-1].stop <= 1.15 * length + 128


def test_sizes_are_few_and_near():
    sizes = {wanted: nearest_size(wanted, 16) for wanted in range(64, 1025)}
    assert len(set(sizes.values())) == 17
    assert all(size == pytest.approx(wanted, rel=0.13) for wanted, size in sizes.items())


def test_shrinking_averages_fine_detail():
    stripes = np.tile(np.array([0, 255], np.uint8)[None, :, None], (64, 400, 3))
    assert resize(stripes, 73, 9).astype(int) == pytest.approx(128, abs=2)


def test_cells_become_lines_with_refined_ends():
    cells = np.zeros((8, 12, anchors.CHANNELS), np.float32)
    scores = np.zeros((8, 12), np.float32)
    for first, last in (1, 4), (5, 9):  # two lines that touch, told apart by the links
        scores[3, first : last + 1] = 0.9
        cells[3, first : last + 1, anchors.LINKS] = 5
        cells[3, first, anchors.LINKS.start] = cells[3, last, anchors.LINKS.start + 1] = -5
    cells[..., anchors.SIDES] = 0.25
    cells[..., anchors.SCORE.start + 2] = 1
    cells[..., anchors.V_H] = math.log(20 / anchors.HEIGHTS[2])
    lines = chains.build_lines(proposals.merge(proposals.from_cells(cells, scores, 0, 0)))
    wanted = [band(20, 18, 76, 38).edges, band(84, 18, 156, 38).edges]
    assert np.array([line.edges for line in lines]) == pytest.approx(np.array(wanted), abs=1e-3)


def test_best_path_merges_repeats_before_dropping_blanks():
    probability = np.array([0.9, 0.9, 0.0, 0.8, 0.9])
    top = TopClasses(1 - probability, np.array([[7, 7, 1, 7, 3]]).T, probability[:, None])
    path = ctc.best_path(top)
    assert (path.classes.tolist(), path.frames.tolist()) == ([7, 7, 3], [0.5, 3, 4])


def test_likelihoods_equal_the_sum_over_all_paths():
    table = np.random.default_rng(0).dirichlet(np.ones(3), 5)
    totals = {}
    for path in itertools.product(range(3), repeat=5):
        text = tuple(label for label, _ in itertools.groupby(path) if label)
        totals[text] = totals.get(text, 0) + table[range(5), path].prod()
    totals[1, 1, 1, 1] = 0  # needs seven frames
    assert ctc.likelihoods(table, list(totals)) == pytest.approx(list(totals.values()))


@pytest.mark.parametrize("count", [1, 7, 300])
def test_packing_gives_each_line_a_place_with_a_gap_after_it(count):
    lengths = np.random.default_rng(0).integers(8, 300, 200).tolist()
    packed, placed, ends = pack(lengths, count), {}, []
    for row in packed:
        taken = np.zeros(padded_length(packed[0], 16), int)
        for line, frames in row:
            taken[frames.start : frames.stop + 1] += 1
            placed[line] = frames.stop - frames.start
        assert taken.max() == 1
        ends.append(taken.sum())
    assert placed == dict(enumerate(lengths))
    assert sum(ends) == sum(lengths) + len(lengths)
    assert len(packed) == min(count, 200)
    assert max(ends) - min(ends) <= max(lengths)
    assert padded_length(packed[0], 16) <= 1.125 * max(ends) + 16


def test_lines_in_a_row_have_the_paths_that_they_have_alone():
    rng = np.random.default_rng(0)
    probability = rng.random(60)
    probability[[20, 21, 45]] = 0
    top = TopClasses(1 - probability, rng.integers(1, 3, (60, 1)), probability[:, None])
    spans = [slice(22, 45), slice(0, 20), slice(46, 60)]
    for span, path in zip(spans, ctc.best_paths(top, spans), strict=True):
        alone = ctc.best_path(TopClasses(*(part[span] for part in top)))
        assert all(map(np.array_equal, path, alone))


@pytest.mark.parametrize("height", [20, 47, 90, 333, 700])
def test_a_crop_shows_the_same_from_any_reduced_copy(height):
    page = np.full((3 * height + 5, 12 * height + 3, 3), 255, np.uint8)
    page[height : 2 * height, height : 11 * height] = 0
    crop = cut(Pyramid(page), band(height, height, 11 * height, 2 * height))
    ink = 1 - crop[..., 0] / 255
    assert ink.mean() == pytest.approx(10 / 10.4 / 1.16, abs=0.025)
    for profile in ink.mean(0), ink.mean(1):
        middle = np.average(np.arange(len(profile)), weights=profile)
        assert middle == pytest.approx((len(profile) - 1) / 2, abs=0.1)


def test_tidying_keeps_each_character_with_its_place():
    tidy = Transcript(" a  b ", 1, np.arange(6), np.arange(6)).tidied()
    assert (tidy.text, tidy.centres.tolist()) == ("a b", [1, 2, 4])


@pytest.mark.parametrize("degrees", [0, -12, 20, 90])
def test_rows_follow_the_tilt_of_the_page(degrees):
    grid = [
        band(300 * x, 30 * y, 300 * x + 200, 30 * y + 20, degrees)
        for y in range(9)
        for x in range(3)
    ]
    outlines = [each.outline.tolist() for each in grid]
    frame = Frame.along(outlines, 90 * (degrees // 90 > 0))
    boxes = [frame.box(outline) for outline in outlines]
    found = rows(np.random.default_rng(0).permutation(boxes))
    assert found == [boxes[start : start + 3] for start in range(0, 27, 3)]


def test_fragments_are_dropped_and_neighbours_kept():
    lines = [
        PlacedText(band(0, 0, 400, 40), transcript("OPEN ALL DAY")),
        PlacedText(band(340, 2, 430, 38), transcript("DAY")),
        PlacedText(band(20, 5, 35, 20), transcript("o", 0.9)),
        PlacedText(band(0, 36, 400, 76), transcript("OPEN ALL DAY")),
        PlacedText(band(500, 0, 600, 40), transcript("xq", 0.2)),
    ]
    assert {line.band for line in sift(lines)} == {lines[0].band, lines[3].band}


def test_the_marked_part_of_a_tile_holds_its_marks_and_keeps_only_its_own_cells():
    draw = np.random.default_rng(0)
    for tile in tiling.cover(2900) * 100:
        first, last = sorted(draw.integers(tile.size, size=2).tolist())
        part = tile.around(first, last + 1 - first)
        assert tile.start <= part.start <= tile.start + first
        assert tile.start + last < part.stop <= tile.stop
        assert part.size % tiling.SIDE_STEP == part.start % tiling.ALIGNMENT == 0
        kept = set(range(tile.keep_start, tile.keep_stop)) & set(range(part.start, part.stop))
        assert set(range(part.keep_start, part.keep_stop)) == kept
