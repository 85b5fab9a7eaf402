"""The strict character error rate of one page, with a cause for each error."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np

from inkread.core.characters import is_wide
from inkread.datasets import Label
from inkread.evaluation.metrics import compare_page

SEAM, LEADER = "\ue000", "\ue001"  # either one matches a space, the other, or nothing
LEADER_DOTS = re.compile(rf"[ {SEAM}]*(?:[.·…][ {SEAM}]*){{4,}}")
LOOK_ALIKES = set("lI1|"), set("0Oo")
QUOTES_AND_DASHES = set("'\"`‘’“”„«»′″「」『』-–—")
BULLETS = set("•·●○■□▪◆◇")


@dataclass(frozen=True)
class Difference:
    wanted: str
    read: str
    position: tuple[int, int]  # left and top
    edits: list[tuple[str, str, str]]  # cause, labelled character, character read


@dataclass
class PageScore:
    characters: int = 0
    differences: list[Difference] = field(default_factory=list)

    @property
    def causes(self) -> Counter[str]:
        return Counter(edit[0] for difference in self.differences for edit in difference.edits)

    @property
    def edits(self) -> int:
        return self.causes.total()


def score_page(regions: Sequence[Label], found: Sequence[Label]) -> PageScore:
    found = [line for line in found if line.text.strip()]
    score = PageScore(sum(_length(_joined([region])) for region in regions if not region.ignore))
    for labels, lines in _groups(regions, found):
        wanted, read = _joined(labels), _joined(lines)
        if not lines:
            edits = [("missed line", each, "") for each in wanted if each not in SEAM + LEADER]
        elif not labels:
            edits = [("invented line", "", each) for each in read]
        else:
            edits = [(cause_of(*pair), *pair) for pair in _edits(wanted, read)]
        if edits:
            left, top = np.min((labels or lines)[0].points, axis=0)
            shown = (" ".join(line.text for line in side) for side in (labels, lines))
            score.differences.append(Difference(*shown, (int(left), int(top)), edits))
    return score


def cause_of(wanted: str, read: str) -> str:
    """Either character may be empty."""
    pair = set(wanted + read)
    if pair == {" "}:
        return "space lost" if wanted else "space added"
    if wanted and read:
        if any(pair <= alike for alike in LOOK_ALIKES) and pair != set("Oo"):
            return "l/I/1/0/O"
        if wanted.lower() == read.lower():
            return "case"
        if len({unicodedata.normalize("NFKC", each).replace("。", ".") for each in pair}) == 1:
            return "punctuation width"
        if len({unicodedata.normalize("NFD", each)[0] for each in pair}) == 1:
            return "accents"
    character = wanted.strip() or read
    if character in BULLETS:
        return "bullets"
    if character in QUOTES_AND_DASHES:
        return "quotes/dashes"
    if not character.isalnum():
        return "other punctuation"
    return "hanzi" if is_wide(character) else "other letters/digits"


def _groups(
    regions: Sequence[Label], found: Sequence[Label]
) -> Iterator[tuple[list[Label], list[Label]]]:
    """Labels and found lines that overlap, each in reading order."""
    # Rows are told apart by height, which on a skewed page only works once it is levelled.
    edges = (np.subtract(region.points[1], region.points[0]) for region in regions)
    along = max(edges, key=np.linalg.norm, default=np.array([1, 0]))
    cosine, sine = along / np.linalg.norm(along)
    level = np.array([[cosine, -sine], [sine, cosine]])

    def numbered(lines: Sequence[Label]) -> list[Label]:
        return [Label(line.points @ level, str(k), line.ignore) for k, line in enumerate(lines)]

    for group in compare_page(SimpleNamespace(regions=numbered(regions)), numbered(found), str):
        yield (
            [regions[int(number)] for number in group.wanted.split()],
            [found[int(number)] for number in group.read.split()],
        )


def _joined(lines: Sequence[Label]) -> str:
    joined = ""
    for line in lines:
        text = " ".join(line.text.split())
        if joined and text:
            joined += SEAM if is_wide(joined[-1]) and is_wide(text[0]) else " "
        joined += text
    return LEADER_DOTS.sub(LEADER, joined)


def _length(text: str) -> int:
    return len(text) - text.count(LEADER)


def _edits(wanted: str, read: str) -> list[tuple[str, str]]:
    """The edits of a minimal Levenshtein alignment, as pairs of characters."""
    if wanted == read:
        return []
    gaps = {" ", SEAM, LEADER}

    def cost(a: str, b: str) -> int:
        return not (a == b or {a, b} <= gaps or a + b == SEAM or (a, b) == (LEADER, ""))

    def steps(i: int, j: int) -> Iterator[tuple[int, str, str]]:
        a, b = wanted[i - 1 : i], read[j - 1 : j]
        for own, other in [(a, b), (a, ""), ("", b)] if a and b else [(a, b)]:
            yield table[i - len(own)][j - len(other)] + cost(own, other), own, other

    table = [[0] * (len(read) + 1) for _ in range(len(wanted) + 1)]
    for i in range(len(wanted) + 1):
        for j in range(len(read) + 1):
            table[i][j] = min(steps(i, j))[0]
    pairs, i, j = [], len(wanted), len(read)
    while i or j:
        _, own, other = min(steps(i, j), key=lambda step: step[0])
        if cost(own, other):
            pairs.append((own.strip(SEAM + LEADER), other.strip(SEAM).replace(LEADER, "…")))
        i, j = i - len(own), j - len(other)
    return pairs[::-1]
