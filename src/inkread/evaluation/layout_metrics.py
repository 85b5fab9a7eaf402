"""Scores for tables, reading order and headings, and the counts from which they are computed."""

from collections import Counter
from collections.abc import Collection
from dataclasses import astuple, dataclass
from itertools import pairwise, product

from rapidfuzz.distance import Levenshtein

from inkread.evaluation import teds
from inkread.evaluation.metrics import one_to_one
from inkread.evaluation.structure import PlainTable, Structure

LAYOUT_FIGURES = {
    "table_teds": "TEDS",
    "table_structure_teds": "TEDS-S",
    "false_tables": "False tables",
    "body_edit_distance": "Body edits",
    "heading_f1": "Heading F1",
}
SAME_TABLE = 1 / 3  # share of the smaller table's pairs of characters that the other has too
SAME_HEADING = 0.2  # normalized edit distance


@dataclass(frozen=True)
class LayoutTally:
    for_tables: int = 0  # documents in which tables were scored
    tables: int = 0  # labelled
    teds: float = 0  # summed over those
    structure_teds: float = 0
    false_tables: int = 0
    bodies: int = 0
    body_distance: float = 0  # summed over those
    right_headings: int = 0
    headings: int = 0  # labelled and found

    def __add__(self, other: "LayoutTally") -> "LayoutTally":
        return LayoutTally(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def error(self) -> float:
        """Ranks documents. A missed or false table, all text or all headings each count 1."""
        headings = 1 - 2 * self.right_headings / self.headings if self.headings else 0
        return self.tables - self.teds + self.false_tables + self.body_distance + headings

    def figures(self) -> dict[str, float | None]:
        """Percentages, and a count of false tables; None where there is nothing to measure."""

        def percent(part: float, whole: int) -> float | None:
            return round(100 * part / whole, 2) if whole else None

        values = (
            percent(self.teds, self.tables),
            percent(self.structure_teds, self.tables),
            self.false_tables if self.for_tables else None,
            percent(self.body_distance, self.bodies),
            percent(2 * self.right_headings, self.headings),
        )
        return dict(zip(LAYOUT_FIGURES, values, strict=True))


def compare(wanted: Structure, found: Structure, scores: Collection[str]) -> LayoutTally:
    """`scores` names what the labels cover, of "tables", "text" and "headings"."""
    tally = _tables(wanted.tables, found.tables) if "tables" in scores else LayoutTally()
    if "text" in scores:
        distance = Levenshtein.normalized_distance("".join(wanted.body), "".join(found.body))
        tally += LayoutTally(bodies=1, body_distance=distance)
    if "headings" in scores:
        tally += _headings(wanted.headings, found.headings)
    return tally


def _tables(wanted: list[PlainTable], found: list[PlainTable]) -> LayoutTally:
    fits = {
        (i, j): teds.similarity(wanted[i], found[j])
        for (i, ours), (j, theirs) in product(
            enumerate(map(_character_pairs, wanted)), enumerate(map(_character_pairs, found))
        )
        if (ours & theirs).total() > SAME_TABLE * min(ours.total(), theirs.total())
    }
    pairs = one_to_one((fit, i, j) for (i, j), fit in fits.items() if fit > 0)
    with_text = sum(fits[pair] for pair in pairs)
    without = sum(teds.similarity(wanted[i], found[j], with_text=False) for i, j in pairs)
    return LayoutTally(1, len(wanted), with_text, without, len(found) - len(pairs))


def _character_pairs(table: PlainTable) -> Counter[tuple[str, str]]:
    return Counter(pairwise("".join(cell.text for row in table for cell in row)))


def _headings(wanted: list[str], found: list[str]) -> LayoutTally:
    pairs = one_to_one(
        (1 - distance, i, j)
        for (i, ours), (j, theirs) in product(enumerate(wanted), enumerate(found))
        if (distance := Levenshtein.normalized_distance(ours, theirs)) <= SAME_HEADING
    )
    return LayoutTally(right_headings=len(pairs), headings=len(wanted) + len(found))
