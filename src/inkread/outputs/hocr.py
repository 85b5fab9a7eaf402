"""hOCR 1.2, as XHTML."""

import os
from collections.abc import Iterable, Sequence
from itertools import count, groupby
from typing import IO
from xml.etree.ElementTree import Element, SubElement, tostring

from inkread.core.results import Block, Line, Page, Word, bounds
from inkread.outputs import typography
from inkread.outputs.result import Result, one_line
from inkread.version import VERSION

_START = f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>inkread</title>
<meta http-equiv="Content-Type" content="text/html;charset=utf-8"/>
<meta name="ocr-system" content="inkread {VERSION}"/>
<meta name="ocr-capabilities" content="ocr_page ocr_carea ocr_table ocr_image ocr_par ocr_line \
ocrx_word ocrp_lang ocrp_poly ocrp_wconf"/>
</head>
<body>
"""


def write(results: Iterable[Result], file: IO[bytes]) -> None:
    file.write(_START.encode())
    numbers = count()
    for result in results:
        for page in result.pages:
            element = _page(page, next(numbers), result)
            file.write(tostring(element, "unicode", short_empty_elements=False).encode() + b"\n")
    file.write(b"</body>\n</html>\n")


def _page(page: Page, number: int, result: Result) -> Element:
    name = one_line((result.name or "").replace(os.sep, "/"))  # hOCR forbids Windows' paths
    # Readers split the properties at semicolons, whether quoted or not.
    quoted = name.replace('"', "%22").replace(";", "%3B")
    facts = [f'image "{quoted}"'] if name else []
    physical = number if result.titled else page.number - 1
    facts += [f"bbox 0 0 {page.width} {page.height}", f"ppageno {physical}"]
    facts += [f"scan_res {round(page.dpi)} {round(page.dpi)}"] if page.dpi else []
    element = Element("div", {"class": "ocr_page", "title": "; ".join(facts)})
    _set_language(element, page.lines)
    for block in page.blocks:
        _add_block(element, block, page.angle)
    for index, each in enumerate(each for each in element.iter() if each.get("class")):
        each.set("id", f"{each.get('class', '').partition('_')[2]}_{number + 1}_{index}")
    return element


def _add_block(page: Element, block: Block, angle: int) -> None:
    if block.polygon:
        _add(page, "div", "ocr_image", [block])
    if not block.lines:
        return
    if not block.table:
        _add_paragraph(_add(page, "div", "ocr_carea", block.lines), block.lines, angle)
        return
    table = _add(page, "table", "ocr_table", block.lines)
    for _, cells in groupby(block.table.cells, lambda cell: cell.row):
        row = SubElement(table, "tr")
        for cell in cells:
            place = SubElement(row, "td", rowspan=str(cell.row_span), colspan=str(cell.column_span))
            if cell.lines:
                _add_paragraph(place, cell.lines, angle)


def _add_paragraph(parent: Element, lines: Sequence[Line], angle: int) -> None:
    paragraph = _add(parent, "p", "ocr_par", lines)
    _set_language(paragraph, lines)
    for line in lines:
        element = _add(paragraph, "span", "ocr_line", [line], *_line_facts(line))
        _set_language(element, [line])
        if typography.is_column(line, angle):
            element.set("style", "writing-mode: vertical-rl")
        for word in line.words:
            span = _add(
                element, "span", "ocrx_word", [word], f"x_wconf {word.confidence * 100:.0f}"
            )
            span.text, span.tail = word.text, " "


def _set_language(element: Element, lines: Sequence[Line]) -> None:
    if language := typography.language(lines):
        element.set("lang", language)


def _line_facts(line: Line) -> list[str]:
    outline = " ".join(str(round(value)) for point in line.polygon for value in point)
    angle = typography.direction(line)
    turned = [f"textangle {angle}"] if angle else []
    return [f"poly {outline}", *turned, _baseline(line, angle)]


def _baseline(line: Line, angle: int) -> str:
    """The baseline's slope, and its offset from the bottom left of the line's upright box."""
    turn = 1j ** (angle // 90)
    left, top, right, bottom = bounds([line.polygon])
    a, b = complex(left, top) * turn, complex(right, bottom) * turn
    corner = complex(min(a.real, b.real), max(a.imag, b.imag))
    points = [point * turn - corner for point in typography.baseline(line)]
    run, middle = points[-1] - points[0], sum(points) / len(points)
    slope = run.imag / max(run.real, 1)
    return f"baseline {slope:z.4f} {round(middle.imag - slope * middle.real)}"


def _add(
    parent: Element, tag: str, kind: str, parts: Sequence[Block | Line | Word], *facts: str
) -> Element:
    box = "bbox {} {} {} {}".format(*bounds(part.polygon for part in parts))
    element = SubElement(parent, tag, {"class": kind, "title": "; ".join([box, *facts])})
    element.tail = "\n"
    return element
