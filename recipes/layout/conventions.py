"""Turns tagged parts into the blocks that a reader sees, and rejects pages that stay unclear.

Authors seldom use styles for headings, captions and code, and a figure is often many shapes.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, pairwise

import wording
from grids import TALLEST_INLINE
from parts import Box, DoubtfulError, Part, joined

from inkread.core.characters import is_hanzi

MARGIN = 0.13  # of the page: running heads lie within it
WIDE_GAP, LONGEST_HEADING = 2.5, 38  # ems
FEWEST_GLYPHS = 40


def blocks(parts: list[Part], untagged: Part, page: Box) -> list[Part]:
    """In reading order."""
    texts = [part for part in parts if part.kind not in ("figure", "formula")]
    if len(joined(texts).inked) < FEWEST_GLYPHS:
        raise DoubtfulError("too little text")
    pictures = [part.box for part in parts if part not in texts]
    parts = [each for part in parts for each in _divided(part, pictures)]
    heads, strays = _running_heads(parts, untagged, page)
    parts = _with_figures_whole(parts + strays, page)
    parts = _in_order(_with_formulas_placed(parts, strays))
    _name_kinds(parts)
    parts = _with_runs_joined(parts)
    _check(parts)
    above = [head for head in heads if head.box.y < parts[0].box.y]
    return above + parts + [head for head in heads if head not in above]


def _divided(part: Part, pictures: list[Box]) -> list[Part]:
    """Divides a paragraph where it goes on in the next column, or its author ended a line."""
    if part.kind in ("figure", "formula", "table") or len(lines := part.lines) < 2:
        return [part]
    size, boxes = part.size, [line.box for line in lines]
    columns = [[0]]
    for index, (above, box) in enumerate(pairwise(boxes), 1):
        if box.y < above.y - 2 * size and box.left > above.right - size:
            columns.append([])
        columns[-1].append(index)
    groups: list[list[Part]] = []
    for column in columns:
        whole = Box.around(boxes[index] for index in column)
        is_centred = all(abs(boxes[index].x - whole.x) < size for index in column)
        for index in column:
            above, box = boxes[index - 1], boxes[index]
            room, indent = (whole.right - above.right) / size, abs(box.left - above.left) / size
            ended = not is_centred and (room > max(7, whole.width / size / 4) or indent > 7)
            is_apart = box.top - above.bottom > 1.7 * size and room > 2
            is_clear = all(max(p.overlap(above)[1], p.overlap(box)[1]) < 0 for p in pictures)
            if index == column[0] or ((ended or is_apart) and is_clear and not part.settled):
                groups.append([])
            groups[-1].append(lines[index])
    divided = [replace(part, glyphs=joined(group).glyphs, drawn=[]) for group in groups]
    for rest in divided[1:] if part.kind == "item" else ():
        rest.kind = "paragraph"
    return divided


def _phrases(part: Part) -> Iterator[Part]:
    """The lines, divided at wide gaps."""
    for line in part.lines:
        phrase, last = Part(part.kind), None
        for glyph in line.glyphs:
            if not glyph.text.isspace():
                if last and -glyph.box.overlap(last)[0] > WIDE_GAP * glyph.size:
                    yield phrase
                    phrase = Part(part.kind)
                last = glyph.box
            phrase.glyphs.append(glyph)
        yield phrase


def _running_heads(parts: list[Part], untagged: Part, page: Box) -> tuple[list[Part], list[Part]]:
    """The untagged text in the margins, and the other. Tagged page numbers leave `parts`."""
    heads, strays = [], []
    for part in [part for part in parts if part.kind == "paragraph"]:
        is_number = re.fullmatch(r"(?i)[-– ]*\d{1,3}[-– ]*|table of contents", part.text)
        is_numbered = re.fullmatch(r"\d{1,3}( ?\|.*)?|.*\| ?\d{1,3}", [*_phrases(part)][-1].text)
        is_last = part is parts[-1] and (is_number or is_numbered) and len(part.lines) == 1
        is_footer = part.floating and part.box.top > page.y and len(part.lines) == 1
        if is_last or ((is_number or is_footer) and _is_in_margin(part.box, page)):
            parts.remove(part)
            heads.append(replace(part, kind="running_head"))
    body = [part.box for part in parts if part.inked and part.kind != "figure"] or [page]
    top, bottom = Box.around(body)[1::2]
    for phrase in _phrases(untagged):
        if _is_in_margin(phrase.box, page) and not top < phrase.box.y < bottom:
            heads.append(phrase)
        else:
            strays.append(replace(phrase, kind="figure"))
    return sorted(heads, key=lambda head: (round(head.box.y / 8), head.box.left)), strays


def _is_in_margin(box: Box, page: Box) -> bool:
    return box.bottom < MARGIN * page.bottom or box.top > (1 - MARGIN) * page.bottom


def _with_figures_whole(parts: list[Part], page: Box) -> list[Part]:
    """Joins the shapes of each figure with its labels, and drops backgrounds and ornaments."""
    texts = [(part, part.box) for part in parts if part.kind != "figure"]
    dropped: set[Part] = set()
    figures: dict[Part, Box] = {}
    for part in (part for part in parts if part.kind == "figure"):
        box = part.box
        covered = sum(len(text.glyphs) for text, own in texts if own.share_in(box) > 0.7)
        is_ornament = min(box.width, box.height) < 6 or _is_in_margin(box, page)
        is_plain = len(part.drawn) < 4 and covered > (40 if part.has_image else 20)
        if not part.inked and (is_ornament or is_plain or page.share_in(box) > 0.85):
            dropped.add(part)
            continue
        while near := [other for other, own in figures.items() if _touch(box, own)]:
            for other in near:
                part.take(other)
                box = Box.around([box, figures.pop(other)])
            dropped.update(near)
        figures[part] = box
    for figure, box in figures.items():
        for text, own in texts:
            is_inside = own.share_in(box) > 0.7 and box.height > TALLEST_INLINE
            if is_inside and text not in dropped and not text.cells and len(text.glyphs) < 60:
                if wording.CAPTION.match(text.text) or wording.NOTE.match(text.text):
                    raise DoubtfulError("a caption inside a figure")
                figure.take(text)
                dropped.add(text)
        if not (figure.inked or figure.has_image) and len(figure.drawn) < 6:
            dropped.add(figure)
    return [part for part in parts if part not in dropped]


def _touch(one: Box, other: Box) -> bool:
    is_large = max(one.height, other.height) > TALLEST_INLINE
    are_both_large = min(one.height, other.height) > 2 * TALLEST_INLINE
    return min(one.overlap(other)) > (8 if are_both_large else -6 if is_large else 0)


def _is_formula(part: Part) -> bool:
    inked = part.inked
    signs = sum(bool(wording.MATH_FONT.search(glyph.font)) for glyph in inked)
    if part.kind == "figure":
        return signs > 0.08 * len(inked) and sum(is_hanzi(glyph.text) for glyph in inked) < 8
    plain = "".join(glyph.text for glyph in part.glyphs if not wording.MATH_FONT.search(glyph.font))
    has_words = any(map(is_hanzi, plain)) or re.search("[a-z]{4}", plain)
    return signs > 2 and not has_words and not part.cells and not part.settled


def _with_formulas_placed(parts: list[Part], strays: list[Part]) -> list[Part]:
    """Puts an inline formula or picture in its paragraph or cell, and a number in its formula."""
    for part in parts:
        if _is_formula(part):
            part.kind = "formula"
    numbers = [p for p in parts if not p.cells and wording.EQUATION_NUMBER.fullmatch(p.text)]
    texts = [p for p in parts if p.kind not in ("figure", "formula") and p not in numbers]
    hosts = [each for text in texts for each in [s.content for s in text.cells] or [text]]
    lines = [(host, line.box) for host in hosts for line in host.lines]
    taken = []
    for part in parts:
        box = part.box
        if part.kind == "formula" or (part.kind == "figure" and box.height < TALLEST_INLINE):
            gaps = {
                -box.overlap(line)[0]: host
                for host, line in lines
                if box.overlap(line)[1] > 0.6 * min(box.height, line.height)
            }
            if gaps and min(gaps) < 14:
                gaps[min(gaps)].drawn.append(box)
                taken.append(part)
                continue
            if part in strays or (part.kind == "figure" and box.width > 2 * box.height):
                raise DoubtfulError("untagged text, or a small picture that may be a formula")
            for number in numbers:
                if box.top < number.box.y < box.bottom and box.left < number.box.left:
                    part.take(number)
                    taken.append(number)
        elif part in strays and not part.drawn:
            raise DoubtfulError("untagged text")
    return [part for part in parts if part not in taken]


def _in_order(parts: list[Part]) -> list[Part]:
    """The order of the tags, except that no part comes before one above it or to its left."""
    boxes = {part: part.box for part in parts}
    waits: dict[Part, set[Part]] = {part: set() for part in parts}
    for pair in combinations(parts, 2):
        one, other = (boxes[part] for part in pair)
        across, down = one.overlap(other)
        if across > 4 and down > 0.4 * min(one.height, other.height, 20):
            raise DoubtfulError("blocks that overlap")
        if across > 4 or down > 4:
            first, second = sorted(pair, key=lambda p: boxes[p].y if across > 4 else boxes[p].x)
            waits[second].add(first)
    ordered = []
    while waits:
        ready = [part for part, earlier in waits.items() if not earlier & waits.keys()]
        if not ready:
            raise DoubtfulError("no order")
        ordered.append(ready[0])
        del waits[ready[0]]
    return ordered


def _name_kinds(parts: list[Part]) -> None:
    texts = [part for part in parts if part.kind in ("paragraph", "item", "heading", "caption")]
    prose = [part for part in texts if len(part.lines) > 1 and part.kind != "heading"]
    inked = joined(prose or [part for part in parts if part.kind != "figure"]).inked
    if not inked:
        raise DoubtfulError("too little text")
    (size, colour), _ = Counter((round(g.size, 1), g.colour) for g in inked).most_common(1)[0]
    right = max(part.box.right for part in parts)
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        if part in texts and not part.settled:
            _name_kind(part, following, size, colour)
            if part.kind == "heading" and part.box.left > 0.6 * right:  # a signature or a date
                part.kind = "paragraph"
        part.level = max(part.level, 1) if part.kind in ("heading", "item") else 0
    notes = False  # whether a table or one of its notes came last
    for part in parts:
        if notes := bool(part.cells) or (notes and part.kind == "item" and part.size < 0.95 * size):
            part.kind, part.level = "table" if part.cells else "paragraph", 0
    sizes = sorted({round(part.size) for part in parts if part.kind == "heading"}, reverse=True)
    for part in parts:
        if part.kind == "heading" and not part.settled:
            depth = re.match(r"\d+(\.\d+)*", part.text)
            part.level = depth[0].count(".") + 1 if depth else sizes.index(round(part.size)) + 1


def _name_kind(part: Part, following: Part | None, size: float, colour: tuple[int, ...]) -> None:
    """`size` and `colour` are those of the page's prose."""
    text, inked, lines = part.text, part.inked, part.lines
    letters = [glyph for glyph in inked if glyph.text.isalpha()]
    hanzi = [glyph for glyph in letters if is_hanzi(glyph.text)]
    ems = sum(glyph.box.width for glyph in inked) / part.size
    is_short = len(lines) <= 3 and ems < LONGEST_HEADING * (1 + (part.kind == "heading"))
    is_bold = all(g.bold or re.search("SimHei|黑体", g.font) for g in hanzi or letters)
    is_apart = all(g.colour != colour or "Italic" in g.font for g in letters) and ems < 25
    leads_prose = following and len(following.lines) > 1 and following.size <= part.size
    stands_out = is_bold or part.size > 1.14 * size or (is_apart and leads_prose)
    has_ending = wording.ENDING.search(text.removesuffix(".") if is_bold and ems < 25 else text)
    is_title = is_short and len(letters) > 1 and not has_ending
    has_gap = len(list(_phrases(part))) > len(lines) and len(letters) > 3 and not part.drawn
    marker, section = wording.MARKER.match(text), wording.SECTION.match(text)
    is_field = re.search("[:：].", text) and not (section or part.kind == "heading")
    if wording.LEADER.search(text) or wording.NOTE.match(text) or wording.CHOICES.match(text):
        part.kind = "paragraph"
    elif wording.CAPTION.match(text) and (is_short or (len(lines) <= 2 and text[-1] != "。")):
        part.kind = "caption"
    elif sum(bool(wording.CODE_FONT.search(glyph.font)) for glyph in inked) > 0.6 * len(inked):
        part.kind = "code"
    elif has_gap and len(lines) == 1 and not (is_title and (section or marker) and stands_out):
        part.kind = "row"
    elif re.match(r"[(（].*[)）]$", text) and not (marker or section):
        part.kind = "paragraph"
    elif is_title and not is_field and (stands_out or part.kind == "heading" or section):
        is_bullet = marker and not (marker[0][-1].isalnum() or marker[0][-1] in ".．)）、")
        is_listed = marker and following and following.text.startswith(marker[0])
        part.kind = "item" if is_bullet and is_listed else "heading"
    elif marker:
        leads = following and not wording.MARKER.match(following.text) and not part.drawn
        is_number = any(map(str.isdigit, marker[0]))
        is_heading = (
            is_title and is_number and leads and ems < 20 and not re.search("[:：，]", text)
        )
        part.kind = "heading" if is_heading else "item"
    elif part.kind == "heading":
        part.kind = "paragraph"


def _with_runs_joined(parts: list[Part]) -> list[Part]:
    """Joins lines of code, and the lines of a centred title."""
    kept: list[Part] = []
    for part in parts:
        if kept and kept[-1].kind == part.kind and not part.settled:
            last = kept[-1]
            gap = -last.box.overlap(part.box)[1] / part.size
            is_centred = abs(last.box.x - part.box.x) < 3 < abs(last.box.left - part.box.left)
            is_title = part.kind == "heading" and is_centred and last.size == part.size
            if (part.kind == "code" and gap < 4) or (is_title and gap < 1):
                last.take(part)
                continue
        kept.append(part)
    return kept


def _check(parts: list[Part]) -> None:
    texts = [part for part in parts if part.kind not in ("figure", "formula", "table", "code")]
    guessed = [part for part in texts if not part.settled]
    right = max((part.box.right for part in texts), default=0)
    wrapped = [
        part.box.right > right - part.size and part.box.width > 25 * part.size
        for part in guessed
        if part.kind == "paragraph" and len(part.lines) == 1
        if part.text[-1].isalpha() and not wording.LEADER.search(part.text)
    ]
    rows = [one.kind == other.kind == "row" for one, other in pairwise(parts)]
    titles = [
        {part.kind for part in parts[k : k + 5]} == {"heading"} for k in range(len(parts) - 4)
    ]
    doubts = {
        "code in a text font": sum(bool(wording.PROGRAM.fullmatch(p.text)) for p in guessed) > 2,
        "a paragraph for each line": sum(wrapped) > 1,
        "a table made with tabs": sum(rows) > 1
        or any(len(list(_phrases(part))) > len(part.lines) + 2 > 3 for part in guessed),
        "too many headings": any(titles),
        "loose text boxes": sum(p.floating and len(p.text) < 12 for p in texts) > 2,
        "loose scraps": sum(len(part.inked) < 3 for part in guessed) > 2,
        "a table without tags": sum(a.box.overlap(b.box)[1] > 4 for a, b in pairwise(guessed)) > 2,
        "text on its side": any(not glyph.level for part in texts for glyph in part.inked),
    }
    for reason, holds in doubts.items():
        if holds:
            raise DoubtfulError(reason)
