"""Finds the corrected text of each line of a JSON result, wherever it was edited.

The text is stored four times: in the line, its words, their characters, and its block or cell.
The characters are taken as the original reading, so a copy that differs from them was edited.
"""

from dataclasses import dataclass
from typing import Any

from inkread.core.characters import BLANK
from inkread.core.json_fields import field


@dataclass
class LineText:
    """`uncertain` if its block or cell was edited, and the edit cannot be assigned to a line."""

    text: str
    edited: bool
    uncertain: bool = False


TextPart = tuple[str, list[Any]]  # a block's or cell's text, and the indices of its lines


def corrected_texts(page: Any) -> list[LineText]:
    lines = [_line_text(line) for line in field(page, "lines", list)]
    tables, blocks = field(page, "tables", list, []), field(page, "blocks", list, [])
    cells = _parts([cell for table in tables for cell in field(table, "cells", list)])
    block_parts = _parts(blocks)
    if _indices_are_valid(cells + block_parts, lines):
        for text, indices in cells + block_parts:
            _compare(text, [lines[index] for index in indices])
    elif block_parts:
        # Lines were deleted, added or moved, so each has to be looked for.
        prose = _parts([block for block in blocks if block.get("kind") != "table"])
        copies = ["\n".join(text for text, _ in parts) for parts in (block_parts, prose + cells)]
        for line in lines:
            line.uncertain = not (line.edited or all(stem(line.text) in copy for copy in copies))
    return lines


def readings(line: Any) -> tuple[str, str]:
    """A line's text as it was read, and as it was corrected in the line or its words."""
    text, words = field(line, "text", str), field(line, "words", list, [])
    by_words = " ".join(field(word, "text", str) for word in words)
    as_read = " ".join(
        "".join([field(char, "text", str) for char in field(word, "chars", list, [])])
        or word["text"]
        for word in words
    )
    return as_read, by_words if text == as_read else text


def _line_text(line: Any) -> LineText:
    as_read, corrected = readings(line)
    return LineText(corrected, edited=corrected != as_read)


def _parts(given: list[Any]) -> list[TextPart]:
    """Skips blocks and cells that have no text to compare."""
    texts = [field(part, "text", str, "") for part in given]
    return [
        (text, field(part, "lines", list))
        for text, part in zip(texts, given, strict=True)
        if "text" in part
    ]


def _indices_are_valid(parts: list[TextPart], lines: list[LineText]) -> bool:
    indices = [index for _, own in parts for index in own]
    if any(type(index) is not int for index in indices) or {*indices} != {*range(len(lines))}:
        return False
    # If a line and its block differ but both texts occur elsewhere, the line was moved.
    of_parts, of_lines = {text for text, _ in parts}, {line.text for line in lines}
    pairs = [(text, lines[own[0]].text) for text, own in parts if len(own) == 1]
    return not any(text != held and held in of_parts and text in of_lines for text, held in pairs)


def _compare(text: str, lines: list[LineText]) -> None:
    """Applies the edit of a one-line block or cell. In a longer one, marks lines uncertain."""
    if len(lines) == 1 and not lines[0].edited:
        if _written(text) != _written(lines[0].text):
            lines[0].edited, lines[0].text = True, _written(text)
        return
    end, before, anchored = 0, None, True
    for line in lines:
        start = -1 if line.edited else text.find(stem(line.text), end)
        if start < 0:
            line.uncertain |= not line.edited
            anchored = False
            continue
        if anchored and _has_content(text[end:start]):
            line.uncertain = (before or line).uncertain = True
        end, before, anchored = start + len(stem(line.text)), line, True
    if before and anchored and _has_content(text[end:]):
        before.uncertain = True


def stem(text: str) -> str:
    """A block drops the hyphen of a word that goes on in the next line."""
    return text.removesuffix("-")


def _written(text: str) -> str:
    """A block's text without its blanks and indentation, which are in no line."""
    return text.replace(f" {BLANK}", "").replace(BLANK, "").strip()


def _has_content(gap: str) -> bool:
    return bool(_written(gap.replace("-", "")))
