"""The published SCATTER and CRNN, against values worked out independently."""

import itertools
import math
import random

import numpy as np
import pytest
import torch
from drawing import tight
from rapidfuzz.distance import Levenshtein
from torch import nn

from inkread import InputError
from inkread.recognition import crnn, ctc
from inkread.recognition.lexicon import BkTree, Lexicon
from inkread.recognition.paper import pieces
from inkread.recognition.recognizer import Recognizer
from inkread.synthesis.lines import Shape
from inkread.training import designs, graphs, settings
from inkread.training.designs import scatter_paper
from inkread.training.models import tps
from inkread.training.models.decoder import SelectiveDecoder
from inkread.training.models.layers import grey
from inkread.training.start import ALPHANUMERIC
from inkread.training.tasks import line_losses


def size(module):
    return sum(weight.numel() for weight in module.parameters())


def small_scatter(blocks=3):
    torch.manual_seed(0)
    config = {"alphabet": "abc", "blocks": blocks, "channels": 16, "state": 8}
    return designs.build("scatter-paper", config).eval()


def batch_of(*texts):
    """Labels as a batch holds them, for the alphabet abc."""
    classes, slots = torch.zeros(len(texts), 26, dtype=int), torch.zeros(len(texts), 25, dtype=int)
    for row, text in enumerate(texts):
        classes[row, 1 : len(text) + 1] = torch.tensor([" abc".index(c) for c in text])
        slots[row, : len(text)] = torch.tensor([text.index(c) + 1 for c in text])
    lengths = torch.tensor([len(text) for text in texts])
    labels = {"classes": classes, "others": 0 * classes, "slots": slots, "lengths": lengths}
    return labels | {"length": lengths.float(), "images": 255 * torch.rand(len(texts), 3, 32, 100)}


def recognizer(network, lexicon=None, **replaced):
    parts = designs.get(network.design).graphs(network.eval())
    runtime = graphs.TorchRuntime(parts | replaced)
    return Recognizer(graphs.described(network, parts), runtime, lexicon)


def thin_plate(sources, targets, point):
    """Where the spline that takes `sources` to `targets` takes `point`."""

    def basis(p):
        radii = np.linalg.norm(sources - p, axis=1)
        return [*(r * r * math.log(r) if r else 0 for r in radii), 1, *p]

    rows = np.array([basis(p) for p in sources])
    system = np.vstack([rows, np.hstack([rows[:, -3:].T, np.zeros((3, 3))])])
    return basis(point) @ np.linalg.solve(system, np.vstack([targets, np.zeros((3, 2))]))


def table_of(alphabet, *frames):
    """Each frame maps characters to their probabilities; the blank has the rest."""
    rows = [[frame.get(c, 0) for c in alphabet] for frame in frames]
    return np.array([[1 - sum(row), *row] for row in rows])


def crnn_reading(table, alphabet, lexicon=None):
    network = designs.build("crnn", {"alphabet": alphabet, "channels": 8, "state": 4})
    reader = recognizer(network, lexicon, crnn=lambda _: [table[None]])
    return reader.read([np.zeros((32, 100, 3), np.uint8)])[0]


def test_crnn_has_the_published_size_and_frames():
    network = designs.build("crnn", {"alphabet": ALPHANUMERIC})
    convolutions = [m for m in network.modules() if isinstance(m, nn.Conv2d)]
    assert [m.out_channels for m in convolutions] == [64, 128, 256, 256, 512, 512, 512]
    assert [m.bias is None for m in convolutions] == [0, 0, 0, 0, 1, 1, 0]  # normalized ones
    assert round(size(network), -5) == 8_300_000
    assert network(torch.zeros(2, 3, 32, 100)).shape == (2, 25, 37)


def test_grey_runs_from_minus_one_to_one():
    pixels = torch.tensor([0.0, 128, 255]).view(1, 1, 1, 3).expand(1, 3, 1, 3)
    assert grey(pixels).flatten().tolist() == pytest.approx([-1, 0, 127 / 128], abs=1e-6)


@pytest.mark.parametrize(("shape", "width"), [((64, 60), 100), ((16, 160), 320)])
def test_crnn_keeps_the_aspect_from_100_px_up(shape, width):
    assert crnn.fit(np.zeros((*shape, 3), np.uint8)).shape == (32, width, 3)


def test_ctc_merges_repeats_and_then_drops_blanks():
    table = table_of("a", {"a": 0.9}, {"a": 0.9}, {}, {"a": 0.9})
    assert crnn_reading(table, "a").text == "aa"


def test_repeated_characters_need_a_frame_between_them():
    shape = Shape(32, 20, 20, 25, 0)
    assert (shape.holds("abab"), shape.holds("aabb")) == (True, False)


def test_the_ctc_loss_and_its_gradient_sum_over_all_paths():
    logits = torch.randn(1, 5, 4, generator=torch.manual_seed(1), requires_grad=True)
    scores, batch = logits.log_softmax(-1), batch_of("bb")
    paths = [
        path
        for path in itertools.product(range(4), repeat=5)
        if [k for k, _ in itertools.groupby(path) if k] == [2, 2]
    ]
    wanted = -sum(scores[0, range(5), path].sum().exp() for path in paths).log()
    loss = line_losses.ctc([line_losses.label_scores(scores, batch)], batch).sum()
    torch.testing.assert_close(loss, wanted)
    torch.testing.assert_close(
        *(torch.autograd.grad(x, logits, retain_graph=True) for x in (loss, wanted))
    )
    chance = ctc.likelihoods(scores[0].exp().detach().numpy(), [[2, 2]])[0]
    assert chance == pytest.approx(math.exp(-wanted.item()), rel=1e-5)


def test_the_bk_tree_finds_what_a_scan_does():
    draw = random.Random(0)
    words = ["".join(draw.choices("abcd", k=draw.randint(1, 9))) for _ in range(600)]
    tree = BkTree(words[0])
    for word in words:
        tree.add(word)
    for query in "abc", "ddddddd", "x":
        near = {word for word in words if Levenshtein.distance(word, query) <= 3}
        assert sorted(tree.near(query, 3)) == sorted(near)


def test_a_lexicon_picks_the_likeliest_word_and_not_the_nearest():
    alphabet = "abcot"
    table = table_of(alphabet, {"c": 0.6, "b": 0.4}, {"o": 0.6, "a": 0.4}, {"t": 0.98, "b": 0.02})
    assert crnn_reading(table, alphabet).text == "cot"
    read = crnn_reading(table, alphabet, ["cob", "Bat", "taco", "中"])
    assert (read.text, read.probability) == ("Bat", pytest.approx(0.1568 / (0.1568 + 0.0072)))


def test_a_word_far_from_the_lexicon_stays_as_it_was_read():
    frames = [{c: 0.9, "b": 0.05} for c in "cotat"] + [{" ": 1}, {"a": 0.6, "b": 0.4}]
    assert crnn_reading(table_of("abcot ", *frames), "abcot ", ["b"]).text == "cotat b"
    with pytest.raises(InputError, match="no word"):
        Lexicon(["中文", ""], "abc")


def test_scatter_has_the_published_parts():
    with torch.device("meta"):
        resnet = scatter_paper._resnet(512)
    layers = [m for m in resnet.modules() if isinstance(m, nn.Conv2d) and m.kernel_size != (1, 1)]
    assert (len(layers), round(size(resnet), -6)) == (29, 44_000_000)
    assert resnet(torch.zeros(1, 1, 32, 100, device="meta")).shape == (1, 512, 1, 26)
    rectifier = tps.paper_rectifier(512, 100)
    widths = [len(w) for w in rectifier.parameters() if w.ndim > 1]
    assert widths == [64, 128, 256, 512, 256, 40]
    assert [block.num_layers for block in small_scatter().blocks] == [2, 2, 2]


def test_the_spline_starts_as_the_identity_and_then_follows_its_points():
    rectifier = small_scatter().rectifier
    x, y = ((torch.arange(side) + 0.5) * 2 / side - 1 for side in (100, 32))
    ramps = torch.stack([x.expand(32, 100), y[:, None].expand(32, 100), torch.zeros(32, 100)])[None]
    torch.testing.assert_close(rectifier(ramps), ramps, atol=1e-4, rtol=0)
    shift = nn.init.normal_(rectifier.shift.bias, std=0.05).detach().view(20, 2)
    controls = np.array([(x, y) for y in (-1, 1) for x in np.linspace(-1, 1, 10)])
    wanted = thin_plate(controls, controls + shift.numpy(), np.array([x[30], y[12]]))
    assert rectifier(ramps)[0, :2, 12, 30].tolist() == pytest.approx(wanted, abs=1e-4)


def test_text_attention_scales_each_column():
    network, words = small_scatter(), 255 * torch.rand(1, 3, 32, 100)
    nn.init.zeros_(network.text_attention.weight)
    nn.init.constant_(network.text_attention.bias, math.log(3))
    visual, contexts = network(words)
    torch.testing.assert_close(visual, 0.75 * network.resnet(grey(words))[:, :, 0].mT)
    torch.testing.assert_close(contexts[2], network.blocks[2](contexts[1])[0])


def test_the_selective_decoder_follows_its_equations():
    torch.manual_seed(0)
    decoder = SelectiveDecoder(4, 3, 3, state=5, keys=6, published=True)
    features, previous = torch.randn(1, 7, 4), torch.eye(3)[None, [0, 2]]
    logits, attention = (each[0].detach().numpy() for each in decoder(features, previous))
    w = {name: value.numpy() for name, value in decoder.state_dict().items()}
    d = features[0].numpy()
    d = d * (d @ w["gate.weight"].T + w["gate.bias"])
    s, memory = np.zeros(5), np.zeros(5)
    for t, y in enumerate(previous[0].numpy()):
        e = (
            np.tanh(w["query.weight"] @ s + d @ w["key.weight"].T + w["key.bias"])
            @ w["energy.weight"][0]
        )
        alpha = np.exp(e) / np.exp(e).sum()
        gates = w["cell.weight_ih"] @ [*alpha @ d, *y] + w["cell.weight_hh"] @ s
        i, f, g, o = (gates + w["cell.bias_ih"] + w["cell.bias_hh"]).reshape(4, 5)
        memory = memory / (1 + np.exp(-f)) + np.tanh(g) / (1 + np.exp(-i))
        s = np.tanh(memory) / (1 + np.exp(-o))
        np.testing.assert_allclose(attention[t], alpha, atol=1e-6)
        np.testing.assert_allclose(logits[t], w["output.weight"] @ s + w["output.bias"], atol=1e-6)


@pytest.mark.parametrize("intermediate", [1, 0])
def test_the_loss_has_ctc_and_a_term_for_each_decoder(intermediate):
    network, batch = small_scatter(), batch_of("a", "bc")
    for layer in network.visual_ctc, *(decoder.output for decoder in network.decoders):
        layer.weight.data.zero_(), layer.bias.data.zero_()
    weights = settings.resolve("scatter-paper").loss
    assert weights == {"visual": 0.1, "intermediate": 1, "decoder": 1}
    terms = scatter_paper.loss_terms(network, weights | {"intermediate": intermediate}, batch)
    means = line_losses.means_per_word(terms, batch)
    # All four classes are equally likely. A text of n distinct letters has C(26 + n, 2n) paths.
    paths = math.comb(27, 2) * math.comb(28, 4)
    wanted = {"visual": 26 * math.log(4) - math.log(paths) / 2, "decoder": 2.5 * math.log(4)}
    wanted |= {"intermediate": 5 * math.log(4)} if intermediate else {}
    assert {name: (a / b).item() for name, (a, b) in means.items()} == pytest.approx(wanted)


def test_only_the_last_decoder_reads_and_pruning_keeps_an_earlier_one():
    network, word = small_scatter(4), np.random.default_rng(0).integers(255, size=(1, 32, 100, 3))
    word = word.astype(np.uint8)

    def first_step(network):
        parts = designs.get(network.design).graphs(network)
        return parts["decoder"](*parts["selector"](*parts["encoder"](word)), np.zeros(1, int))[0]

    visual, contexts = network(torch.tensor(word).permute(0, 3, 1, 2).float())
    start = network.embed(torch.zeros(1, 1, dtype=int))
    second = network.decoders[1](torch.cat([visual, contexts[1]], -1), start)[0][0].softmax(-1)
    np.testing.assert_allclose(first_step(network.pruned(2)), second.detach(), atol=1e-6)
    before = first_step(network)
    for weight in network.decoders[:-1].parameters():
        nn.init.constant_(weight, math.nan)
    assert np.array_equal(first_step(network), before)


@pytest.mark.parametrize("quarters", [1, 3])
def test_a_tall_crop_is_also_read_turned(quarters):
    def step(values, keys, state, previous):
        sure = 0.3 + 0.6 * values.item()
        return [np.array([[1, 0, 0, 0] if previous[0] else [0.1, sure, 0.9 - sure, 0]]), state]

    word = np.zeros((32, 100, 3), np.uint8)
    word[:, :10] = 255  # the right way up, its left end is bright
    reader = recognizer(
        small_scatter(),
        encoder=lambda lines: [lines[..., :9, :].mean().reshape(1, 1, 1) / 255],
        selector=lambda features: [features] * 3,
        decoder=step,
    )
    (read,) = reader.read([np.rot90(word, quarters)])
    assert (read.text, read.legibility) == ("a", pytest.approx(0.9, abs=0.01))


def test_a_long_line_is_cut_into_words():
    line = np.asarray(tight("All  readers  are  welcome", margin=3))
    assert [spaced for *_, spaced in pieces(line, 6)] == [False, True, True, True]
    hanzi = np.asarray(tight("城南图书馆本周活动安排", margin=3))
    parts = pieces(hanzi, 4)
    assert max(end - start for start, end, _ in parts) <= 4 * len(hanzi)
    assert all(hanzi[:, start].min() > 200 and not spaced for start, _, spaced in parts)


@pytest.mark.parametrize(
    ("preset", "wanted"), [("crnn", (64, 0.9, 0, 0)), ("scatter-paper", (128, 0.95, 5, 0.4))]
)
def test_adadelta_as_published(preset, wanted):
    chosen = settings.resolve(preset, [{"device": "cuda"}])
    optimizer = chosen.optimizer
    assert (optimizer.kind, optimizer.rate, optimizer.schedule) == ("adadelta", 1, "constant")
    assert (chosen.batch, optimizer.momentum, optimizer.clip, chosen.data.augment) == wanted
