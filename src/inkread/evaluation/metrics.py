"""Text and detection metrics, and the counts from which they are computed."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass

import shapely
from rapidfuzz.distance import LCSseq, Levenshtein

from inkread.core.arrays import Array
from inkread.core.geometry import overlaps, shapes_of
from inkread.datasets import Label, LabelledPage

Fold = Callable[[str], str]

FIGURES = {
    "character_f1": "Char F1",
    "character_error_rate": "Char errors",
    "exact_lines": "Exact lines",
    "detection_precision": "Precision",
    "detection_recall": "Recall",
    "detection_hmean": "H-mean",
}
GROUP_OVERLAP = 0.4  # share of the smaller shape that must overlap to group a label and a line
MATCH_IOU = 0.5  # intersection over union


def loose(text: str) -> str:
    """Removes spaces, case and character width, which labels rarely record exactly."""
    return "".join(unicodedata.normalize("NFKC", text).lower().split())


def alphanumeric(text: str) -> str:
    """Letters and digits only, as the papers score English scene words."""
    return "".join(filter(str.isalnum, loose(text)))


def strict(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


FOLDS: dict[str, Fold] = {"loose": loose, "strict": strict, "alphanumeric": alphanumeric}


@dataclass(frozen=True)
class Tally:
    matched: int = 0  # characters
    found: int = 0
    labelled: int = 0
    edits: int = 0
    exact: int = 0  # labelled lines or crops
    lines: int = 0
    hits: int = 0  # boxes
    boxes: int = 0
    true_boxes: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def figures(self) -> dict[str, float | None]:
        """Percentages; None where the labels give nothing to measure."""
        text, boxes = self.labelled > 0, self.true_boxes > 0
        shares = [
            (text, 2 * self.matched, self.found + self.labelled),
            (text, self.edits, self.labelled),
            (text, self.exact, self.lines),
            (boxes, self.hits, self.boxes),
            (boxes, self.hits, self.true_boxes),
            (boxes, 2 * self.hits, self.boxes + self.true_boxes),
        ]
        return {
            name: round(100 * part / max(whole, 1), 2) if measured else None
            for name, (measured, part, whole) in zip(FIGURES, shares, strict=True)
        }


@dataclass(frozen=True)
class Comparison:
    """The labelled text and the recognized text of one crop or group of regions."""

    wanted: str
    read: str
    tally: Tally
    bounds: tuple[float, ...] | None = None  # on the page: left, top, right, bottom


def compare_crop(wanted: str, read: str, fold: Fold) -> Comparison:
    return Comparison(wanted, read, _count([fold(wanted)], fold(read), fold))


def compare_page(page: LabelledPage, found: Sequence[Label], fold: Fold) -> list[Comparison]:
    """Compares each group of overlapping labels and found lines. Labels may be words or lines."""
    labels = [label for label in page.regions if label.text and not label.ignore]
    shapes, found_shapes = _shapes(labels), _shapes(found)
    unread = _shapes([label for label in page.regions if label.ignore or not label.text])
    ignored = _mostly_on(found_shapes, unread)
    comparisons = []
    for label_ids, found_ids in _groups(shapes, found_shapes):
        if not label_ids and ignored.issuperset(found_ids):
            continue
        wanted = [labels[k].text for k in _in_order(shapes, label_ids)]
        read = " ".join(found[k].text for k in _in_order(found_shapes, found_ids))
        bounds = shapely.total_bounds([*shapes[label_ids], *found_shapes[found_ids]]).tolist()
        tally = _count([fold(text) for text in wanted], fold(read), fold)
        comparisons.append(Comparison(" ".join(wanted), read, tally, tuple(bounds)))
    return comparisons


def compare_boxes(page: LabelledPage, found: Sequence[Label]) -> Tally:
    """A found line that matches nothing but lies on ignored text does not count."""
    wanted = [label for label in page.lines if not label.ignore]
    matched = {line for _, line in matches(wanted, found)}
    ignored = _mostly_on(_shapes(found), _shapes([label for label in page.lines if label.ignore]))
    boxes = len(found) - sum(found[index] not in matched for index in ignored)
    return Tally(hits=len(matched), boxes=boxes, true_boxes=len(wanted))


def matches(wanted: Sequence[Label], found: Sequence[Label]) -> list[tuple[Label, Label]]:
    """Matches labels and found lines one to one, greedily by intersection over union."""
    shapes, found_shapes = _shapes(wanted), _shapes(found)
    fits = [
        (common / (shapes[i].area + found_shapes[j].area - common), i, j)
        for i, j, common in overlaps(shapes, found_shapes)
    ]
    return [(wanted[i], found[j]) for i, j in one_to_one(f for f in fits if f[0] >= MATCH_IOU)]


def one_to_one(fits: Iterable[tuple[float, int, int]]) -> list[tuple[int, int]]:
    """Pairs of indices, the best fit first, in which no index occurs twice on its side."""
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for _, i, j in sorted(fits, reverse=True):
        if i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)
    return list(pairs.items())


def _count(wanted: list[str], read: str, fold: Fold) -> Tally:
    joined = fold(" ".join(wanted))
    edits = Levenshtein.editops(joined, read)
    wrong = Counter(min(edit.src_pos, len(joined) - 1) for edit in edits)
    exact, start = 0, 0
    for text in wanted:
        start = joined.find(text, start)
        exact += not any(wrong[index] for index in range(start, start + len(text)))
        start += len(text)
    if not joined:
        exact = len(wanted) * (not read)
    matched = LCSseq.similarity(joined, read)
    return Tally(matched, len(read), len(joined), len(edits), exact, len(wanted))


def _shapes(labels: Sequence[Label]) -> Array:
    return shapes_of([label.points for label in labels])


def _mostly_on(shapes: Array, others: Array) -> set[int]:
    covered: dict[int, float] = defaultdict(float)
    for index, _, common in overlaps(shapes, others):
        covered[index] += common
    return {index for index, area in covered.items() if area > 0.5 * shapes[index].area}


def _groups(first: Array, second: Array) -> list[tuple[list[int], list[int]]]:
    """The connected components of the bipartite graph of overlapping shapes."""
    parent = list(range(len(first) + len(second)))

    def find(node: int) -> int:
        while parent[node] != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    for i, j, common in overlaps(first, second):
        if common > GROUP_OVERLAP * min(first[i].area, second[j].area):
            parent[find(len(first) + j)] = find(i)
    groups: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for i in range(len(first)):
        groups[find(i)][0].append(i)
    for j in range(len(second)):
        groups[find(len(first) + j)][1].append(j)
    return list(groups.values())


def _in_order(shapes: Array, members: list[int]) -> list[int]:
    """Sorts row by row. A shape joins a row if the row's last shape spans its vertical middle."""
    boxes = dict(zip(members, shapely.bounds(shapes[members]).tolist(), strict=True))
    rows: list[list[int]] = []
    for member in sorted(members, key=lambda k: boxes[k][1] + boxes[k][3]):
        _, top, _, bottom = boxes[member]
        if rows and (top + bottom) / 2 < boxes[rows[-1][-1]][3]:
            rows[-1].append(member)
        else:
            rows.append([member])
    return [member for row in rows for member in sorted(row, key=lambda k: boxes[k][0])]
