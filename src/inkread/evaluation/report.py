"""One self-contained HTML page with the figures and the worst errors of each set."""

import base64
import heapq
import io
from collections.abc import Sequence
from html import escape
from pathlib import Path

from PIL import Image
from rapidfuzz.distance import Levenshtein

from inkread.core.errors import InputError
from inkread.datasets import Example
from inkread.evaluation.layout_metrics import LAYOUT_FIGURES
from inkread.evaluation.metrics import FIGURES, Tally
from inkread.evaluation.scoring import Mistake, Score

WORST_LAYOUTS = 20
LINE_SIZE, PAGE_SIZE = (640, 160), (640, 640)
HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>inkread evaluation</title>
<style>
body { font: 15px system-ui, sans-serif; margin: 2em }
table { border-collapse: collapse }
th, td { border-bottom: 1px solid #ddd; padding: .4em .8em; text-align: left }
td { overflow-wrap: anywhere; white-space: pre-wrap }
img { max-width: 40vw; min-height: 24px; object-fit: contain }
mark { background: #ffc9c9 }
</style>
<h1>inkread evaluation</h1>
"""


def as_html(scores: Sequence[Score]) -> bytes:
    parts = [HEAD]
    for headings, *summary in summaries(scores):
        parts.append(_table(headings, [[escape(cell) for cell in row] for row in summary]))
    for score in scores:
        if _has_lines(score):
            rows = [_mistake_row(mistake) for mistake in score.mistakes]
            parts.append(f"<h2>Worst errors in {escape(score.name)}</h2>")
            parts.append(_table(("Image", "Label", "Read", "Edits", "Where"), rows))
        if score.layouts:
            worst = heapq.nlargest(WORST_LAYOUTS, score.layouts, lambda each: each[1].error)
            rows = [
                [_picture(example, None, PAGE_SIZE), *_cells(tally.figures()), _where(example)]
                for example, tally in worst
                if tally.error > 0
            ]
            parts.append(f"<h2>Worst layouts in {escape(score.name)}</h2>")
            parts.append(_table(("First page", *LAYOUT_FIGURES.values(), "Where"), rows))
    return "\n".join(parts).encode(errors="backslashreplace")


def summaries(scores: Sequence[Score]) -> list[list[list[str]]]:
    """A table for lines and one for layout, each with its headings and the sets that have them."""
    lines = [[s.name, str(s.images), *_cells(s.tally.figures())] for s in scores if _has_lines(s)]
    layouts = [[s.name, str(s.images), *_cells(s.layout.figures())] for s in scores if s.layouts]
    tables = (FIGURES, lines), (LAYOUT_FIGURES, layouts)
    return [[["Set", "Images", *names.values()], *rows] for names, rows in tables if rows]


def _has_lines(score: Score) -> bool:
    return score.tally != Tally() or not score.layouts


def _cells(figures: dict[str, float | None]) -> list[str]:
    return [
        "-" if figure is None else f"{figure:.1f}" if isinstance(figure, float) else str(figure)
        for figure in figures.values()
    ]


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return "<p>None.</p>"
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "\n".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table><tr>{head}</tr>\n{body}</table>"


def _mistake_row(mistake: Mistake) -> list[str]:
    comparison = mistake.comparison
    wanted, read = comparison.wanted, comparison.read
    marked = _marked(wanted, read), _marked(read, wanted)
    picture = _picture(mistake.example, comparison.bounds, LINE_SIZE)
    return [picture, *marked, str(comparison.tally.edits), _where(mistake.example)]


def _where(example: Example) -> str:
    return escape(f"{example.name}\n{Path(example.image).name}".strip())


def _marked(text: str, other: str) -> str:
    """`text` as HTML, with the parts that `other` lacks highlighted."""
    pieces = []
    for step in Levenshtein.opcodes(text, other):
        piece = escape(text[step.src_start : step.src_end])
        pieces.append(f"<mark>{piece}</mark>" if piece and step.tag != "equal" else piece)
    return "".join(pieces)


def _picture(example: Example, bounds: tuple[float, ...] | None, size: tuple[int, int]) -> str:
    try:
        pixels = example.load()
    except InputError:
        return "unreadable"
    if bounds:
        left, top, right, bottom = (max(round(side), 0) for side in bounds)
        pixels = pixels[max(top - 4, 0) : bottom + 4, max(left - 4, 0) : right + 4]
    if not pixels.size:
        return "outside the image"
    image, file = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail(size)
    image.save(file, "JPEG", quality=85)
    return f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}">'
