"""A document as one line of JSON. `docs/formats.md` describes the fields."""

import json
from itertools import count
from typing import Any

from inkread.results import Char, Document, Line, Page, Word

VERSION = 1


def write(document: Document) -> bytes:
    pages = [_page(page) for page in document.pages]
    content = {"version": VERSION, "source": document.source, "pages": pages}
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":")) + "\n"
    return text.encode(errors="backslashreplace")  # a file name need not be valid Unicode


def _page(page: Page) -> dict[str, Any]:
    numbers = count()
    return {
        "width": page.width,
        "height": page.height,
        "angle": page.angle,
        "lines": [_placed(line, words=[*map(_word, line.words)]) for line in page.lines],
        "blocks": [{"lines": [next(numbers) for _ in block.lines]} for block in page.blocks],
    }


def _word(word: Word) -> dict[str, Any]:
    return _placed(word, chars=[*map(_placed, word.chars)])


def _placed(item: Line | Word | Char, **parts: Any) -> dict[str, Any]:
    return {"text": item.text, "confidence": item.confidence, "polygon": item.polygon, **parts}
