"""The published CTPN, against values worked out independently."""

import math

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from inkread import ModelError
from inkread.core.geometry import Band
from inkread.detection import paper
from inkread.models import paper_anchors
from inkread.synthesis.pages import Drawing
from inkread.training import designs, settings
from inkread.training.designs import ctpn_paper as targets
from inkread.training.designs.ctpn_paper import windows
from inkread.training.optimizers import Optimizer, schedule


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    return designs.build("ctpn-paper", {})


def page(*boxes, ignored=()):
    bands = [Band(np.array([[[a, b], [c, b]], [[a, d], [c, d]]], float)) for a, b, c, d in boxes]
    return Drawing(np.zeros((160, 320, 3), np.uint8), [(band, "") for band in bands], list(ignored))


def anchors_where(mask):
    return set(map(tuple, np.argwhere(mask).tolist()))


def lines(*rows, refine=False):
    """Rows are (column, y, height, score) or (column, y, height, score, side)."""
    column, y, height, score, side = np.array([(*row, 0)[:5] for row in rows], float).T
    found = paper.build_lines(paper.Proposals(column.astype(int), y, height, side, score), refine)
    return sorted(found, key=lambda band: band.edges[0, 0].tolist())


def spans(*rows, **options):
    return [band.edges[0, :, 0].tolist() for band in lines(*rows, **options)]


def test_size_and_stride(network):
    vgg, lstm = 14_714_688, 2 * 4 * 128 * (4608 + 128 + 2)
    assert sum(w.numel() for w in network.parameters()) == vgg + lstm + 257 * 512 + 513 * 50
    assert network(torch.zeros(1, 3, 32, 80)).shape == (1, 2, 5, 10, 5)


def test_the_receptive_field_is_228_px():
    small = designs.build("ctpn-paper", {"channels": 8})
    pools = [isinstance(layer, torch.nn.MaxPool2d) for layer in small.features]
    layers = [
        torch.nn.AvgPool2d(2) if pool else x for pool, x in zip(pools, small.features, strict=True)
    ]
    for weight in small.parameters():
        torch.nn.init.constant_(weight, 0.1)
    image = torch.ones(1, 3, 16, 480, requires_grad=True)
    windows(torch.nn.Sequential(*layers)(image))[0, 0, 15].sum().backward()
    assert (image.grad[0, 0, 0] != 0).sum() == 228


def test_a_window_holds_its_nine_neighbours():
    maps = torch.arange(1.0, 7).view(1, 1, 2, 3)
    assert windows(maps)[0, 0, 1].tolist() == [0, 0, 0, 1, 2, 3, 4, 5, 6]


def test_the_bilstm_runs_along_rows_only(network):
    cells = torch.randn(1, 2, 6, 4608, requires_grad=True)
    network.head(cells)[0, 0, 2].sum().backward()
    assert (cells.grad[0].abs().sum(-1) > 0).tolist() == [[True] * 6, [False] * 6]


def test_new_layers_start_small(network):
    assert network.head.fc.weight.std().item() == pytest.approx(0.01, rel=0.02)
    assert not network.head.fc.bias.any()


def test_anchor_heights():
    assert paper_anchors.HEIGHTS.round().tolist() == [11, 16, 22, 32, 46, 65, 93, 134, 191, 273]


@pytest.mark.parametrize(
    ("size", "wanted"),
    [((1200, 900), (800, 608)), ((100, 400), (608, 2400)), ((4000, 1), (126496, 32))],
)
def test_the_short_side_becomes_600_px_to_the_nearest_cell(size, wanted):
    assert paper_anchors.input_size(*size, 600) == wanted


def test_encoding_and_back():
    assert paper_anchors.encode(30, 22, 24, 11) == pytest.approx((6 / 11, math.log(2)))
    assert paper_anchors.decode(6 / 11, math.log(2), 24, 11) == pytest.approx((30, 22))
    assert paper_anchors.encode_side(35, 40) == -5 / 16
    assert paper_anchors.decode_side(-5 / 16, 40) == 35


def test_labels_follow_the_overlap():
    # 20 px high around y = 40, the centre of row 2. Anchors of 11, 15.7, 22.4 and 32.1 px there
    # overlap it by 0.55, 0.79, 0.89 and 0.62; the next, of 45.8 px, by 0.44.
    target = targets.label(page((35, 30, 200, 50)))
    positive = {(2, column, anchor) for column in range(2, 13) for anchor in (1, 2)}
    between = {(2, column, anchor) for column in range(2, 13) for anchor in (0, 3)}
    assert anchors_where(target[..., targets.CLASS]) == positive
    assert anchors_where(target[..., targets.HAS_CLASS] == 0) == between
    assert anchors_where(target[..., targets.HAS_VERTICAL]) == positive | between
    assert target[2, 5, 0, [targets.V_C, targets.V_H]] == pytest.approx([0, math.log(20 / 11)])


def test_sides_are_taught_within_32_px_of_an_end():
    target = targets.label(page((35, 30, 200, 50)))[2, :, 2]
    taught = np.flatnonzero(target[:, targets.HAS_SIDE])
    assert taught.tolist() == [0, 1, 2, 3, 10, 11, 12, 13, 14]
    assert target[[2, 3, 12], targets.SIDE] == pytest.approx([-5 / 16, -21 / 16, 0])


def test_tiny_text_gets_its_best_anchor():
    target = targets.label(page((32, 39, 48, 43)))  # its best overlap is 4 / 11
    assert anchors_where(target[..., targets.CLASS]) == {(2, 2, 0)}
    assert target[2, 2, 0, targets.V_C] == pytest.approx(1 / 11)


def test_ignored_text_is_no_negative():
    square = np.array([[1, 1], [30, 1], [30, 14], [1, 14]], float)
    unlabelled = targets.label(page(ignored=[square]))[..., targets.HAS_CLASS] == 0
    assert anchors_where(unlabelled.all(-1)) == {(0, 0), (0, 1)}


@pytest.mark.parametrize(
    ("boxes", "positives"),
    [([], 0), ([(35, 30, 200, 50)], 22), ([(0, 30, 320, 50), (0, 94, 320, 114)], 64)],
)
def test_128_anchors_are_sampled(boxes, positives):
    target = targets.targets(page(*boxes))
    sampled = target[target[..., targets.HAS_CLASS] > 0]
    assert (len(sampled), sampled[:, targets.CLASS].sum()) == (128, positives)


def test_each_loss_is_a_mean_over_its_own_anchors():
    cells = torch.tensor([[0, math.log(3), 0.5, 0, 3], [0, 0, 0, -2, 9], [9, 0, 9, 9, 9]])
    target = torch.tensor([[1, 0, 0, 1, 1, 1, 1], [0, 0, 0, 0, 1, 1, 0], [1, 0, 0, 0, 0, 0, 0.0]])
    means = {name: float(a / b) for name, (a, b) in targets.losses(cells, target).items()}
    score = (-math.log(3 / 4) - math.log(1 / 2)) / 2
    assert means == pytest.approx({"score": score, "vertical": (0.125 + 1.5) / 2, "side": 1.5})
    assert settings.resolve("ctpn-paper").loss == {"score": 1, "vertical": 1, "side": 2}


def test_sgd_as_published():
    chosen = settings.resolve("ctpn-paper")
    rates = [
        chosen.optimizer.rate * schedule(chosen.optimizer, k, k / chosen.steps)
        for k in (0, 15_999, 16_000)
    ]
    assert (chosen.steps, chosen.batch, rates) == (20_000, 1, pytest.approx([1e-3, 1e-3, 1e-4]))
    small = designs.build("ctpn-paper", {"channels": 8})
    optimizer = Optimizer(small, chosen.optimizer, half=False)
    frozen = [name for name, weight in small.named_parameters() if not weight.requires_grad]
    assert frozen == [f"features.{k}.{part}" for k in (0, 2) for part in ("weight", "bias")]
    weight = torch.nn.init.ones_(small.head.fc.bias)
    for step in range(2):
        weight.grad.fill_(2)
        optimizer.step(step, 0, loss_scale=1)
    first = 1 - 1e-3 * 2.0005
    assert weight[0].item() == pytest.approx(first - 1e-3 * (0.9 * 2.0005 + 2 + 5e-4 * first))


@pytest.mark.parametrize("name", ["vgg.safetensors", "vgg.pth"])
def test_imagenet_weights_come_from_a_file(tmp_path, name):
    source, small = (designs.build("ctpn-paper", {"channels": 8}) for _ in range(2))
    (save_file if name.endswith("tensors") else torch.save)(source.state_dict(), tmp_path / name)
    targets.load_imagenet(small, str(tmp_path / name))
    torch.testing.assert_close(small.features.state_dict(), source.features.state_dict())
    with pytest.raises(ModelError, match="not the weights of a VGG16 of 16 channels"):
        targets.load_imagenet(designs.build("ctpn-paper", {"channels": 16}), str(tmp_path / name))


def test_only_scores_over_07_are_proposed():
    cells = np.zeros((3, 4, 10, 5))
    cells[2, 1, 0, 1:] = math.log(0.71 / 0.29), 1, math.log(2), -0.25
    cells[0, 0, 0, 1] = math.log(0.69 / 0.31)
    assert np.ravel(paper.from_cells(cells)) == pytest.approx([1, 51, 22, 20, 0.71])


@pytest.mark.parametrize(
    ("second", "wanted"),
    [
        ((3, 50, 20), [[0, 64]]),  # 48 px away
        ((4, 50, 20), [[0, 16], [64, 80]]),
        ((1, 55.9, 20), [[0, 32]]),  # the overlap is 0.705
        ((1, 56.1, 20), [[0, 16], [16, 32]]),
        ((1, 50, 14.1), [[0, 32]]),  # and here the ratio of heights
        ((1, 50, 13.9), [[0, 16], [16, 32]]),
        ((0, 60, 20), [[0, 16]]),  # suppressed at an IoU of 0.33
        ((0, 62, 20), [[0, 16], [0, 16]]),
    ],
)
def test_what_joins_a_line(second, wanted):
    assert spans((0, 50, 20, 0.9), (*second, 0.8)) == wanted


def test_only_mutual_neighbours_link_and_the_higher_score_wins():
    upper, lower = lines((0, 44.5, 20, 0.8), (0, 55.5, 20, 0.9), (1, 50, 20, 0.8))
    assert (upper.edges[0, :, 0].tolist(), lower.edges[0, :, 0].tolist()) == ([0, 16], [0, 32])
    assert lower.score == pytest.approx(0.85)


def test_sides_move_only_the_ends_and_edges_are_fitted():
    rows = (1, 50, 20, 0.9, 20), (2, 52, 20, 0.9, 0), (3, 54, 20, 0.9, 60)
    assert spans(*rows) == [[16, 64]]
    wanted = [[[20, 39.5], [60, 44.5]], [[20, 59.5], [60, 64.5]]]
    np.testing.assert_allclose(lines(*rows, refine=True)[0].edges, wanted)


def test_a_line_on_a_better_one_is_dropped():
    tall = [(0, 50, 40, 0.9), (2, 50, 40, 0.9)]
    assert spans(*tall, (1, 50, 26, 0.8), (3, 50, 26, 0.8)) == [[0, 48]]
