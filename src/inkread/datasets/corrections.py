"""The texts of a result's lines, wherever in its JSON they were corrected.

A text stands there four times: in the line, its words, their characters, and its block or cell.
What the characters spell is what was read, so whichever differs from that was edited.
"""

from dataclasses import dataclass
from typing import Any

from inkread.datasets.rows import field


@dataclass
class LineText:
    """`doubted` if a block or cell says otherwise, but not clearly what."""

    text: str
    edited: bool
    doubted: bool = False


TextPart = tuple[str, list[Any]]  # a block's or cell's text, and the indices of its lines


def corrected_texts(page: Any) -> list[LineText]:
    lines = [_line_text(line) for line in field(page, "lines", list)]
    tables, blocks = field(page, "tables", list, []), field(page, "blocks", list, [])
    cells = _parts([cell for table in tables for cell in field(table, "cells", list)])
    wholes = _parts(blocks)
    if _indices_hold(cells + wholes, lines):
        for text, indices in cells + wholes:
            _compare(text, [lines[index] for index in indices])
    elif wholes:
        # Lines were deleted, added or moved, so each has to be looked for.
        prose = _parts([block for block in blocks if block.get("kind") != "table"])
        copies = ["\n".join(text for text, _ in parts) for parts in (wholes, prose + cells)]
        for line in lines:
            line.doubted = not (line.edited or all(_stem(line.text) in copy for copy in copies))
    return lines


def _line_text(line: Any) -> LineText:
    text, words = field(line, "text", str), field(line, "words", list, [])
    by_words = " ".join(field(word, "text", str) for word in words)
    as_read = " ".join(
        "".join(field(char, "text", str) for char in field(word, "chars", list, [])) or word["text"]
        for word in words
    )
    corrected = by_words if text == as_read else text
    return LineText(corrected, edited=corrected != as_read)


def _parts(given: list[Any]) -> list[TextPart]:
    """One without a text has nothing to compare."""
    texts = [field(part, "text", str, "") for part in given]
    return [
        (text, field(part, "lines", list))
        for text, part in zip(texts, given, strict=True)
        if "text" in part
    ]


def _indices_hold(parts: list[TextPart], lines: list[LineText]) -> bool:
    indices = [index for _, own in parts for index in own]
    if any(type(index) is not int for index in indices) or {*indices} != {*range(len(lines))}:
        return False
    # A line that differs from its block has merely moved if it and the block's text both live on.
    of_parts, of_lines = {text for text, _ in parts}, {line.text for line in lines}
    pairs = [(text, lines[own[0]].text) for text, own in parts if len(own) == 1]
    return not any(text != held and held in of_parts and text in of_lines for text, held in pairs)


def _compare(text: str, lines: list[LineText]) -> None:
    """Take the edit of a block or cell of one line. In a longer one, doubt what it touches."""
    if len(lines) == 1 and not lines[0].edited:
        lines[0].edited, lines[0].text = text != lines[0].text, text
        return
    end, before, anchored = 0, None, True
    for line in lines:
        start = -1 if line.edited else text.find(_stem(line.text), end)
        if start < 0:
            line.doubted |= not line.edited
            anchored = False
            continue
        if anchored and _has_content(text[end:start]):
            line.doubted = (before or line).doubted = True
        end, before, anchored = start + len(_stem(line.text)), line, True
    if before and anchored and _has_content(text[end:]):
        before.doubted = True


def _stem(text: str) -> str:
    """A block drops the hyphen of a word that goes on in the next line."""
    return text.removesuffix("-")


def _has_content(gap: str) -> bool:
    return bool(gap.replace("-", "").strip())
