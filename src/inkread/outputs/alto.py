"""ALTO 4.4. A table is a composed block with a text block for each cell."""

from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import IO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from inkread.core.results import Block, Line, Page, Word, bounds
from inkread.outputs import typography
from inkread.outputs.result import Result
from inkread.version import VERSION

_START = b"""<?xml version="1.0" encoding="UTF-8"?>
<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#" SCHEMAVERSION="4.4">
"""


def write(results: Iterable[Result], file: IO[bytes]) -> None:
    results, numbers = iter(results), count(1)
    first = next(results)
    file.write(_START + _encoded(_description(first)) + b"<Layout>\n")
    for result in chain([first], results):
        for page in result.pages:
            index = next(numbers)
            file.write(_encoded(_page(page, index, index if result.titled else page.number)))
    file.write(b"</Layout>\n</alto>\n")


def _encoded(element: Element) -> bytes:
    indent(element, " ")
    return tostring(element, "unicode").encode() + b"\n"


def _description(result: Result) -> Element:
    description = Element("Description")
    SubElement(description, "MeasurementUnit").text = "pixel"
    if result.name and not result.titled:
        SubElement(
            SubElement(description, "sourceImageInformation"), "fileName"
        ).text = result.title
    software = SubElement(SubElement(description, "Processing", ID="ocr"), "processingSoftware")
    SubElement(software, "softwareName").text = "inkread"
    SubElement(software, "softwareVersion").text = VERSION
    return description


def _page(page: Page, index: int, number: int) -> Element:
    size = {"WIDTH": str(page.width), "HEIGHT": str(page.height)}
    element = Element("Page", size, PHYSICAL_IMG_NR=str(number))
    _set_language(element, page.lines)
    if others := {typography.language([line]) for line in page.lines} - {element.get("LANG"), None}:
        element.set("OTHERLANGS", " ".join(sorted(map(str, others))))
    if page.angle:
        element.set("ROTATION", str(-page.angle % 360))
    space = SubElement(element, "PrintSpace", size, HPOS="0", VPOS="0")
    for block in page.blocks:
        if block.polygon:
            _add(space, "Illustration", [block], TYPE=block.kind)
        if block.table and block.lines:
            table = _add(space, "ComposedBlock", block.lines, TYPE="table")
            for cell in block.table.cells:
                _add_text(table, cell.lines, page.angle)
        else:
            _add_text(space, block.lines, page.angle)
    named = ("Page", "Illustration", "ComposedBlock", "TextBlock", "TextLine", "String")
    for place, each in enumerate(each for each in element.iter() if each.tag in named):
        each.set("ID", f"{each.tag}_{index}_{place}")
    return element


def _add_text(parent: Element, lines: Sequence[Line], angle: int) -> None:
    if not lines:
        return
    block = _add(parent, "TextBlock", lines)
    _set_language(block, lines)
    longest = max(lines, key=lambda line: len(line.text))
    if typography.is_column(longest, angle):
        rotation = -angle % 360  # its characters stand as the page does
        block.set("BASEDIRECTION", "ttb")
    else:
        rotation = typography.direction(longest)
    if rotation or angle:  # without one, a block has the page's
        block.set("ROTATION", str(rotation))
    for line in lines:
        baseline = (f"{round(at.real)},{round(at.imag)}" for at in typography.baseline(line))
        element = _add(block, "TextLine", [line], BASELINE=" ".join(baseline))
        _set_language(element, [line])
        points = " ".join(f"{x},{y}" for x, y in line.polygon)
        SubElement(SubElement(element, "Shape"), "Polygon", POINTS=points)
        for word in line.words:
            if word is not line.words[0]:
                SubElement(element, "SP")
            _add(element, "String", [word], CONTENT=word.text, WC=str(word.confidence))


def _set_language(element: Element, lines: Sequence[Line]) -> None:
    if language := typography.language(lines):
        element.set("LANG", language)


def _add(parent: Element, tag: str, parts: Sequence[Block | Line | Word], **facts: str) -> Element:
    left, top, right, bottom = bounds(part.polygon for part in parts)
    box = {"HPOS": left, "VPOS": top, "WIDTH": right - left, "HEIGHT": bottom - top}
    return SubElement(parent, tag, {name: str(value) for name, value in box.items()} | facts)
