"""One self-contained HTML page with the figures and the worst errors of each set."""

import base64
import io
from collections.abc import Sequence
from html import escape
from pathlib import Path

from PIL import Image
from rapidfuzz.distance import Levenshtein

from inkread.core.errors import InputError
from inkread.evaluation.metrics import FIGURES
from inkread.evaluation.scoring import Mistake, Score

SUMMARY_HEADINGS = ("Set", "Images", *FIGURES.values())
PICTURE_SIZE = (640, 160)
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
    summary = [[escape(cell) for cell in summary_row(score)] for score in scores]
    parts = [HEAD, _table(SUMMARY_HEADINGS, summary)]
    for score in scores:
        rows = [_mistake_row(mistake) for mistake in score.mistakes]
        parts.append(f"<h2>Worst errors in {escape(score.name)}</h2>")
        headings = "Image", "Label", "Read", "Edits", "Where"
        parts.append(_table(headings, rows) if rows else "<p>None.</p>")
    return "\n".join(parts).encode(errors="backslashreplace")


def summary_row(score: Score) -> list[str]:
    figures = score.tally.figures().values()
    return [score.name, str(score.images), *("-" if f is None else f"{f:.1f}" for f in figures)]


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "\n".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table><tr>{head}</tr>\n{body}</table>"


def _mistake_row(mistake: Mistake) -> list[str]:
    comparison = mistake.comparison
    wanted, read = comparison.wanted, comparison.read
    marked = _marked(wanted, read), _marked(read, wanted)
    where = f"{mistake.example.name}\n{Path(mistake.example.image).name}".strip()
    return [_picture(mistake), *marked, str(comparison.tally.edits), escape(where)]


def _marked(text: str, other: str) -> str:
    """`text` as HTML, with the parts that `other` lacks highlighted."""
    pieces = []
    for step in Levenshtein.opcodes(text, other):
        piece = escape(text[step.src_start : step.src_end])
        pieces.append(f"<mark>{piece}</mark>" if piece and step.tag != "equal" else piece)
    return "".join(pieces)


def _picture(mistake: Mistake) -> str:
    try:
        pixels = mistake.example.load()
    except InputError:
        return "unreadable"
    if mistake.comparison.bounds:
        left, top, right, bottom = (max(round(side), 0) for side in mistake.comparison.bounds)
        pixels = pixels[max(top - 4, 0) : bottom + 4, max(left - 4, 0) : right + 4]
    if not pixels.size:
        return "outside the image"
    image, file = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail(PICTURE_SIZE)
    image.save(file, "JPEG", quality=85)
    return f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}">'
