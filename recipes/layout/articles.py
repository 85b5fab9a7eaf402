"""Turns JATS articles, and the true blocks of other pages, into plain HTML."""

import base64
import re
from collections.abc import Iterator
from html import escape
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import pypdfium2
from lxml import etree  # type: ignore[import-untyped]
from parts import DoubtfulError, Part

from inkread.layout.wording import unwrapped

SAME = {"table", "thead", "tbody", "tr", "td", "th", "sub", "sup"}
RENAMED = {"bold": "b", "italic": "i", "list-item": "li", "disp-quote": "blockquote"}
BLOCKS = {"list", "fig", "table-wrap", "disp-formula", "disp-quote", "preformat", "p"}
SKIPPED = {"object-id", "graphic", "tex-math", "supplementary-material", "media", "pub-id"}
MATHML = "{http://www.w3.org/1998/Math/MathML}"


def from_jats(file: Path) -> tuple[str, list[str]]:
    """The front matter, and the blocks that follow it."""
    parser = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True)
    if (root := etree.parse(file, parser).getroot()) is None:
        raise DoubtfulError("too little text")
    names = [" ".join(reversed([*name.itertext()])) for name in root.iterfind("front//name")]
    front = [f"<h1>{_inline(each)}</h1>" for each in root.findall("front//article-title")[:1]]
    front.append(_tag("p", escape(", ".join(names[:12])), "authors"))
    front += (_tag("p", _inline(each), "address") for each in root.findall("front//aff")[:4])
    for abstract in root.findall("front//abstract")[:1]:
        front.append(f"<aside><h2>Abstract</h2>{''.join(_blocks(abstract, 3))}</aside>")
    body = [block for each in root.iterfind("body") for block in _blocks(each, 1)]
    floats = [block for each in root.xpath("floats-group | back/sec") for block in _blocks(each, 1)]
    for index, block in enumerate(floats, 1):
        body.insert(index * len(body) // (len(floats) + 1), block)
    body.append("<h2>References</h2>")
    for number, reference in enumerate(root.findall("back//ref")[:25], 1):
        words = (text for each in reference if each.tag != "label" for text in each.itertext())
        body.append(f"<p class=reference>{number}. {escape(' '.join(words))}</p>")
    return "".join(front), body


def _tag(name: str, content: str, style: str = "", kind: str = "text") -> str:
    return f"<{name} class='{style}' data-kind={kind}>{content}</{name}>" if content.strip() else ""


def _inline(element: Any) -> str:
    """Without the blocks inside it."""
    parts = [escape(element.text or "")]
    for child in element:
        tag = RENAMED.get(child.tag, child.tag)
        if tag == MATHML + "math":
            parts.append(
                re.sub(r"(</?)\w+:", r"\1", etree.tostring(child, with_tail=False).decode())
            )
        elif tag == "break":
            parts.append("<br>")
        elif tag in SAME | {"b", "i"}:
            spans = "".join(f" {k}={v}" for k, v in child.items() if k in ("rowspan", "colspan"))
            parts.append(f"<{tag}{spans}>{_inline(child)}</{tag}>")
        elif isinstance(tag, str) and tag not in SKIPPED:
            is_apart = child.tag in BLOCKS and element.tag == "p"
            parts.append(
                "" if is_apart else _inline(child) + " " * (tag in ("p", "title", "label"))
            )
        parts.append(escape(child.tail or ""))
    return "".join(parts)


def _blocks(element: Any, depth: int) -> Iterator[str]:
    for child in element:
        if child.tag == "title" and child.getparent().tag != "abstract":
            yield _tag(f"h{min(depth, 4)}", _inline(child), kind="heading")
        elif child.tag == "p":
            yield _tag("p", _inline(child))
            yield from _blocks([each for each in child if each.tag in BLOCKS], depth)
        elif child.tag == "list":
            items = "".join(f"<li>{_inline(item)}</li>" for item in child.iterfind("list-item"))
            yield f"<ul>{items}</ul>" if child.get("list-type") == "bullet" else f"<ol>{items}</ol>"
        elif child.tag == "disp-formula" and child.find(f".//{MATHML}math") is not None:
            yield _tag("p", _inline(child), "formula", "formula")
        elif child.tag == "preformat":
            yield _tag("pre", _inline(child), kind="code")
        elif child.tag in ("fig", "table-wrap"):
            yield _float(child)
        elif child.tag in ("sec", "disp-quote", "boxed-text"):
            yield from _blocks(child, depth + (child.tag == "sec"))


def _float(element: Any) -> str:
    label = escape(element.findtext("label") or "")
    words = " ".join(map(_inline, element.iterfind("caption")))
    caption = _tag("p", label and f"<b>{label}</b> {words}", "caption", "caption")
    if element.tag == "fig":
        return f"<div class=figure><img>{caption}</div>"
    if (table := element.find(".//table")) is None:
        return ""
    notes = (_tag("p", _inline(each), "note") for each in element.iterfind("table-wrap-foot//p"))
    return f"<div class=table>{caption}<table>{_inline(table)}</table>{''.join(notes)}</div>"


def from_blocks(parts: list[Part], page: pypdfium2.PdfPage) -> Iterator[str]:
    for part in parts:
        text = escape(re.sub("[\ue000-\uf8ff]", "•", unwrapped(line.text for line in part.lines)))
        if part.kind == "table":
            yield f"<div class=table><table>{''.join(_rows(part))}</table></div>"
        elif part.kind in ("figure", "formula"):
            yield _picture(part, page)
        elif part.kind == "heading":
            yield _tag(f"h{min(part.level + 1, 4)}", text, kind="heading")
        elif part.kind == "code":
            yield _tag("pre", escape("\n".join(line.text for line in part.lines)), kind="code")
        elif part.kind in ("paragraph", "item", "caption") and not part.drawn:
            yield _tag("p", text, part.kind, "text" if part.kind == "paragraph" else part.kind)


def _rows(table: Part) -> Iterator[str]:
    slots = {place: slot for slot in table.cells for place in product(slot.rows, slot.columns)}
    height, width = (max(axis) + 1 for axis in zip(*slots, strict=True))
    for row in range(height):
        yield "<thead>" * (row == 0 < table.header_rows) + "<tbody>" * (row == table.header_rows)
        yield "<tr>"
        for column in range(width):
            if not (slot := slots.get((row, column))):
                yield "<td>"
            elif (row, column) == (slot.rows.start, slot.columns.start):
                text = escape(unwrapped(line.text for line in slot.content.lines))
                yield f"<td rowspan={len(slot.rows)} colspan={len(slot.columns)}>{text}"


def _picture(part: Part, page: pypdfium2.PdfPage) -> str:
    left, top, right, bottom = (max(round(2.5 * edge), 0) for edge in part.box)
    png = cv2.imencode(".png", page.render(2.5).to_numpy()[top : bottom + 1, left : right + 1])[1]
    source = f"data:image/png;base64,{base64.b64encode(png.tobytes()).decode()}"
    image = f"<img src='{source}' style='width:{part.box.width:.0f}pt' data-kind={part.kind}>"
    return f"<div class={part.kind}>{image}</div>"
