"""Brings the edits of a block's or a cell's text, and those of its lines, together."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from rapidfuzz.distance import Levenshtein

from inkread.stored.indices import squeezed
from inkread.stored.line_texts import stem


@dataclass
class LineEdit:
    as_read: str
    text: str


def merge(text: str, lines: Sequence[LineEdit]) -> str:
    """Returns `text` with the edits of the lines, and gives the lines those of `text`.

    Where a line was edited in both, its own text wins.
    """
    if not lines:
        return text
    merged: list[str] = []
    for line, piece in zip(lines, _pieces(text, [line.as_read for line in lines]), strict=True):
        own = _without_blanks(piece.strip(), line.as_read)
        # Its last word goes on in the next line, and has lost the hyphen in `text`.
        healed = (
            bool(own) and line is not lines[-1] and piece[-1] != "-" and piece == piece.rstrip()
        )
        hyphen = "-" * (healed and line.as_read.endswith("-"))
        if line.text != line.as_read:
            new = stem(line.text) if hyphen else line.text
            if own:
                piece = piece.replace(own, new, 1) if new else ""
            elif new:
                piece = f"{' ' * bool(merged and merged[-1][-1:].strip())}{new} "
        elif squeezed(own + hyphen) != squeezed(line.as_read) or _differ_in_spaces(own, line):
            line.text = " ".join(own.split()) + hyphen
        merged.append(piece)
    return text if "".join(merged) == text else "".join(merged).rstrip()


def _without_blanks(own: str, as_read: str) -> str:
    """The layout writes underlined blanks between the lines. A line may have some of its own."""
    if "_" not in own or not (bare := own.strip("_ ")):
        return own
    lead, tail = as_read.removesuffix(as_read.lstrip("_ ")), as_read[len(as_read.rstrip("_ ")) :]
    return lead + bare + tail if lead + bare + tail in own else own


def _differ_in_spaces(own: str, line: LineEdit) -> bool:
    """The layout itself closes up Chinese that was spaced out."""
    return own.isascii() and own.rstrip("-").split() != line.as_read.rstrip("-").split()


def _pieces(text: str, as_read: Sequence[str]) -> list[str]:
    """Cuts `text` where each line starts. Space stays with the line before it."""
    if len(as_read) == 1:
        return [text]
    old, new = " ".join(as_read), text
    starts = list(accumulate(len(line) + 1 for line in as_read[:-1]))
    steps, cuts = iter(Levenshtein.opcodes(old, new)), [0]
    step = next(steps, None)
    for start in starts:
        while step and step.src_end <= start and step.src_start < start:
            step = next(steps, None)
        cut = min(step.dest_start + start - step.src_start, step.dest_end) if step else len(new)
        while new[cut : cut + 1].isspace():
            cut += 1
        cuts.append(max(cut, cuts[-1]))
    return [text[start:stop] for start, stop in pairwise([*cuts, len(text)])]
