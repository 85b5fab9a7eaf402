"""Turns a set page into the sketch that reading would give, with its errors of measurement."""

import math
from random import choice, gauss, randint, uniform

import numpy as np

from inkread.core.arrays import Array
from inkread.layout.network.sketch import Sketch, rows_of
from inkread.models.relations import PieceKind
from inkread.synthesis.layouts.labels import LABEL, LabelledSketch
from inkread.synthesis.layouts.sheet import BLACK, SetPiece, Sheet, Stretch
from inkread.synthesis.random_values import chance

SHORTEST_RULE = 1.3
_LOOK_ALIKES = str.maketrans("105):", "IOS].")


def measured(sheet: Sheet) -> LabelledSketch:
    rough = choice([0.1, 0.6, 0.6, 1, 1, 1, 1.6])  # the least is a PDF's own text
    pieces = _found(sheet.pieces, rough)
    count, texts = len(pieces), [piece.text for piece in pieces]
    shortness = 1 + 3 / (np.array([len(text) for text in texts]) + 1)
    boxes = rows_of([(p.left, p.right, p.y, p.style.size, p.height) for p in pieces], 5)
    errors = rough * np.random.randn(count, 4) * (0.09, 0.11, 0.05, 0.035)
    errors[:, 3] *= shortness * (1 + 2 * (np.random.rand(count) < 0.03))
    boxes[:, :3] += errors[:, :3] * boxes[:, 3:4]
    boxes[:, 1] = np.maximum(boxes[:, 1], boxes[:, 0] + 0.3)
    boxes[:, 3:] *= np.exp(errors[:, 3:])
    labels = np.array([(p.kind, p.block, *p.cell) for p in pieces], LABEL)
    looks = _looks(pieces, shortness, rough)
    looks[:, 0] -= errors[:, 3] / 2
    across, down = _joined(sheet.across), _joined(sheet.down)
    underlined = choice([0, 0.01, 0.01, 0.1, 1 if chance(0.1) else 0])
    across += [(p.left, p.right, p.y + 0.6 * p.height, 0) for p in pieces if chance(underlined)]
    pictures = rows_of(
        [*(p for p in sheet.pictures if chance(0.92)), *_false_pictures(boxes, labels)], 4
    )
    pictures += np.random.randn(*pictures.shape) * 0.4
    sketch = Sketch(
        texts,
        boxes,
        looks,
        _confidences(labels, rough),
        rows_of(across, 4),
        rows_of(down, 4),
        pictures,
    )
    return LabelledSketch(_bent(sketch) if rough > 0.5 and chance(0.2) else sketch, labels)


def varied(page: LabelledSketch) -> LabelledSketch:
    """A real page, a little different each time."""
    sketch, count = page.sketch, len(page.labels)
    size, stretch = float(np.median(sketch.boxes[:, 3])), np.exp(np.random.randn(2) * 0.08)
    x, y = stretch
    boxes = sketch.boxes * (x, x, y, 1, 1) + np.random.randn(count, 5) * 0.025 * size
    looks = sketch.looks + np.random.randn(count, 8) * (0.04, 0.05, *[0.004] * 6)
    missed = choice([0, 0, 0.1, 0.5])
    across, down = (
        (rules * scale)[np.random.rand(len(rules)) >= missed].astype(np.float32)
        for rules, scale in ((sketch.across, (x, x, y, 1)), (sketch.down, (y, y, x, 1)))
    )
    pictures = (sketch.pictures * (x, x, y, y))[np.random.rand(len(sketch.pictures)) < 0.85]
    changed = sketch._replace(
        boxes=boxes.astype(np.float32),
        looks=_recoloured(looks.astype(np.float32)),
        across=across,
        down=down,
        pictures=pictures.astype(np.float32),
    )
    page = page._replace(sketch=_bent(changed) if chance(0.1) else changed)
    kept = np.flatnonzero(np.random.rand(count) > choice([0, 0, 0.02]))
    return page.part(kept) if len(kept) else page


def _found(pieces: list[SetPiece], rough: float) -> list[SetPiece]:
    """Some lines are missed or misread, and cells that nearly touch are found as one."""
    kept, missed = pieces[:1], choice([0, 0, 0.01, 0.05]) * (rough > 0.5)
    garbled = choice([0, 0.01, 0.03, 0.2]) * rough
    for piece in pieces[1:]:
        last = kept[-1]
        touches = abs(piece.y - last.y) < 0.1 and 0 < piece.left - last.right < 0.6 * piece.height
        if touches and chance(0.5 if piece.block == last.block else 0.04):
            last.text, last.right = f"{last.text} {piece.text}", piece.right
        elif not chance(missed):
            kept.append(piece)
        if chance(garbled) and len(piece.text) > 2:
            piece.text = piece.text.translate(_LOOK_ALIKES) if chance(0.3) else piece.text
            piece.text = choice(
                [piece.text[1:], piece.text[:-1], piece.text + choice(".,'1")]
            ).strip()
    return kept


def _looks(pieces: list[SetPiece], shortness: Array, rough: float) -> Array:
    count = len(pieces)
    size, bold, italic = rows_of([piece.style[:3] for piece in pieces], 3).T
    blocks = np.array([piece.block for piece in pieces])
    spread = uniform(0.03, 0.06) * (1 + rough) * shortness**1.3 / 1.5
    weight = choice([uniform(0.1, 0.3), uniform(0.25, 0.55), uniform(0.25, 0.55)]) * bold
    weight += spread * np.random.randn(count) + uniform(-0.6, 0.2) * np.log(size).clip(max=0.3)
    weight += 0.04 * np.random.randn(blocks.max() + 1)[blocks]
    latin = np.array([piece.text[-1] < "\u2e80" for piece in pieces])
    slant = italic * np.random.normal(uniform(0.5, 1), 0.2, count)
    slant += np.random.rand(count) * (np.random.rand(count) < 0.05 * rough * shortness**2)
    ink = rows_of([piece.style.ink or BLACK for piece in pieces], 3)
    ground = rows_of([piece.ground for piece in pieces], 3)
    faded = uniform(0, 0.35) * (1 - 0.6 * bold) / size + 0.04 * shortness * np.random.randn(count)
    ink += (ground - ink) * faded.clip(0, 0.8)[:, None]
    looks = np.column_stack([weight, latin * slant.clip(0, 1), ink, ground]).astype(np.float32)
    looks[:, 2:] += 0.004 * np.random.randn(count, 6)
    if chance(0.2 * rough):  # uneven light and focus
        places = rows_of([(piece.left, piece.y) for piece in pieces], 2)
        wave = np.sin(places @ (np.random.randn(2) * 0.06) + uniform(0, 6))
        looks[:, 2:] *= 0.8 + uniform(0, 0.2) * wave[:, None]
        looks[:, 0] += gauss(0, 0.12) * wave
    return _recoloured(looks)


def _recoloured(looks: Array) -> Array:
    """As a grey scan, or on a dark screen."""
    if chance(0.15):
        for colour in looks[:, 2:5], looks[:, 5:8]:
            colour[:] = colour.mean(1, keepdims=True)
    if chance(0.03):
        looks[:, 2:] = 1.05 - looks[:, 2:]
    return looks


def _confidences(labels: Array, rough: float) -> Array:
    odds = np.full(len(labels), choice([0.03, 0.1, 0.3, 0.8]) * (rough > 0.5))
    odds[labels["kind"] == PieceKind.FORMULA] += 0.7 * (rough > 0.5)
    odds[labels["kind"] == PieceKind.FIGURE] *= 2
    doubt = np.random.rand(len(labels)) ** 1.5 * (np.random.rand(len(labels)) < odds)
    sure: Array = 1 - doubt - 0.05 * (rough > 0.5) * np.random.rand(len(labels))
    return sure.clip(0).astype(np.float32)


def _joined(rules: list[Stretch]) -> list[tuple[float, float, float, float]]:
    """As they are found: parts in line are one rule, and short or faint ones are missed."""
    merged: list[Stretch] = []
    for start, end, place in sorted(rules, key=lambda rule: (round(rule[2], 2), rule[0])):
        if merged and abs(merged[-1][2] - place) < 0.01 and start < merged[-1][1] + 0.05:
            merged[-1] = merged[-1][0], max(end, merged[-1][1]), place
        else:
            merged.append((start, end, place))
    missed, broken = choice([0, 0, 0, 0, 0.03, 0.03, 0.15, choice([0.5, 1])]), choice([0, 0, 0.2])
    found = []
    for start, end, place in merged:
        if chance(broken):
            gap = uniform(start, end)
            parts = [(start, gap), (gap + uniform(0.5, 6), end)]
        else:
            parts = [(start, end)]
        if not chance(missed):
            found += [(low, high, place, 0.0) for low, high in parts if high - low > SHORTEST_RULE]
    return found


def _false_pictures(boxes: Array, labels: Array) -> list[tuple[float, float, float, float]]:
    """Logos, seals and stains, and tables that were taken for pictures."""
    found = []
    for _ in range(choice([0, 0, 0, 0, 0, 1, 2])):
        x, _, y, *_ = boxes[randint(0, len(boxes) - 1)] + np.random.randn(5) * 3
        found.append((x, x + uniform(2, 9), y, y + uniform(2, 8)))
    for table in range(labels["table"].max() + 1):
        if chance(0.06) and len(own := boxes[labels["table"] == table]):
            found.append(
                (own[:, 0].min(), own[:, 1].max(), own[:, 2].min() - 1, own[:, 2].max() + 1)
            )
    return found


def _bent(sketch: Sketch) -> Sketch:
    """What is left of a photographed page's curl and perspective."""
    boxes = sketch.boxes.copy()
    unit, middle = float(np.median(boxes[:, 3])), (boxes[:, 0].mean(), boxes[:, 2].mean())
    strength = choice([0.3, 0.3, 1])
    tilt, shear, taper, fan, bend = (
        strength * np.random.randn(5) * (0.008, 0.02, 0.0015, 4e-4, 5e-4)
    )
    wave, phase = strength * gauss(0, 0.2), uniform(0, math.tau)

    def moved(x: Array, y: Array) -> tuple[Array, Array]:
        u, v = (x - middle[0]) / unit, (y - middle[1]) / unit
        rise = tilt * u + fan * u * v + bend * u * u + wave * np.sin(u / 7 + v / 11 + phase)
        return x + unit * (shear * v + taper * u * v), y + unit * rise

    left, right, y = sketch.boxes.T[:3]
    boxes[:, 0], boxes[:, 1] = moved(left, y)[0], moved(right, y)[0]
    boxes[:, 2] = moved((left + right) / 2, y)[1]
    boxes[:, 3:] *= (1 + taper * (y - middle[1]) / unit).clip(0.7, 1.3)[:, None]
    both = []
    for axis, rules in enumerate((sketch.across, sketch.down)):
        start, end, place, slope = rules.T
        ends = [(start, place), (end, place)]
        (a, b), (c, d) = (moved(*point[::-1])[::-1] if axis else moved(*point) for point in ends)
        centre = moved(place, (start + end) / 2)[0] if axis else moved((start + end) / 2, place)[1]
        both.append(
            np.column_stack([a, c, centre, slope + (d - b) / (c - a + 1e-3)]).astype(np.float32)
        )
    return sketch._replace(boxes=boxes, across=both[0], down=both[1])
