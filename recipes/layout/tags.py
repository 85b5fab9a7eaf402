"""Reads a PDF's structure tree, and turns its elements on one page into parts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import grids
import pikepdf
from marks import UNMARKED, Marks
from parts import DoubtfulError, Part, joined

from inkread.core.results import Kind

FIGURES = {"Figure", "InlineShape", "Chart", "Diagram", "Formula"}
NOTES = {"Footnote", "Endnote", "Note"}
TEXT_BOXES = {"Textbox", "TextBox"}
INLINE = {"Span", "Link", "NonStruct", "Lbl", "LBody", "Reference", "Code", "Em", "Strong", "Quote"}
KINDS: dict[str, Kind] = {"Caption": "caption", "LI": "item", "Title": "heading", "H": "heading"}
# Chromium has no tags for these kinds, but it keeps an element's language: `lang="en-x-code"`.
STATED: dict[str, Kind] = {
    "text": "paragraph",
    "heading": "heading",
    "caption": "caption",
    "item": "item",
    "code": "code",
    "formula": "formula",
    "footnote": "footnote",
}


@dataclass(eq=False)
class Element:
    """A child is an element, or the page and MCID of marked content."""

    role: str
    children: list["Element | tuple[int, int]"] = field(default_factory=list)
    pages: set[int] = field(default_factory=set)
    spans: tuple[int, int] = 1, 1
    stated: Kind | None = None

    def find(self, roles: set[str]) -> Iterator["Element"]:
        """The outermost descendants with one of the roles."""
        for child in self.children:
            if isinstance(child, Element):
                yield from [child] if child.role in roles else child.find(roles)

    def marks(self, page: int) -> Iterator[int]:
        for child in self.children:
            if isinstance(child, Element):
                yield from child.marks(page) if page in child.pages else ()
            elif child[0] == page:
                yield child[1]


def read_tree(pdf: pikepdf.Pdf) -> Element:
    if "/StructTreeRoot" not in pdf.Root:
        raise DoubtfulError("no tags")
    root = pdf.Root.StructTreeRoot
    numbers = {page.obj.objgen: number for number, page in enumerate(pdf.pages)}
    roles = {name[1:]: str(role)[1:] for name, role in dict(root.get("/RoleMap", {})).items()}

    def read(node: Any, page: int) -> Element:
        given = dict(node.items())
        role = bytes(given.get("/S", b""))[1:].decode("latin-1")
        element = Element(role if role in FIGURES | NOTES | TEXT_BOXES else roles.get(role, role))
        page = numbers.get(given["/Pg"].objgen, -1) if given.get("/Pg") is not None else page
        element.stated = STATED.get(str(given.get("/Lang", "")).partition("-x-")[2])
        if element.role in ("TD", "TH"):
            values = [each for each in _listed(given.get("/A")) if not isinstance(each, int)]
            rows, columns = (
                max([1, *(int(each.get(name, 1)) for each in values)])
                for name in ("/RowSpan", "/ColSpan")
            )
            element.spans = rows, columns
        for child in _listed(given.get("/K")):
            if isinstance(child, int):
                element.children.append((page, child))
                element.pages.add(page)
            elif "/S" in child:
                element.children.append(inner := read(child, page))
                element.pages |= inner.pages
            elif "/MCID" in child:
                own = numbers.get(child.Pg.objgen, -1) if "/Pg" in child else page
                element.children.append((own, int(child.MCID)))
                element.pages.add(own)
        return element

    return read(root, -1)


def _listed(value: Any) -> list[Any]:
    values = value if isinstance(value, pikepdf.Array) else [value]
    return [each for each in values if isinstance(each, int | pikepdf.Dictionary)]


class PageParts:
    """`parts` are in the order of the tags. `untagged` has the text that no element claims."""

    def __init__(self, tree: Element, page: int, marks: Marks) -> None:
        self._page, self._marks = page, marks
        self.parts = self._block(tree)
        claimed = set(tree.marks(page))
        unclaimed = sorted({*marks.glyphs, *marks.images} - claimed | {UNMARKED})
        glyphs = [glyph for mark in unclaimed for glyph in marks.glyphs[mark]]
        self.untagged = Part("running_head", glyphs)
        self.parts += self._images(unclaimed)

    def _block(self, element: Element, kind: Kind = "paragraph", depth: int = 0) -> list[Part]:
        role = element.role
        if role == "Table":
            return self._table(element)
        if role in FIGURES and not any(element.find({"Table", "Caption"})):
            return [] if (figure := self._figure(element)).is_empty else [figure]
        numbered = re.fullmatch(r"H(\d)", role)
        kind = "heading" if numbered else "footnote" if role in NOTES else KINDS.get(role, kind)
        kind, depth = element.stated or kind, depth + (role == "L")
        level = int(numbered[1]) if numbered else depth
        parts = [Part(kind, level=level, settled=bool(element.stated))]
        beside: list[Part] = []
        for child in self._contents(element):
            if isinstance(child, int):
                parts[-1].glyphs += self._marks.glyphs[child]
                beside += self._images([child])
                continue
            inner = self._block(child, kind, depth)
            if child.role in FIGURES | NOTES | TEXT_BOXES:
                beside += inner
            elif inner:
                if role == "LI" and len(parts) == 1 and len(parts[0].text) < 8:  # the marker
                    inner[0].glyphs[:0] = parts.pop().glyphs
                parts += [*beside, *inner, Part(kind, level=level)]
                beside = []
        goes_on = any(page < self._page for page in element.pages)
        for part in parts[not goes_on :] if role == "LI" else ():
            if part.kind == "item" and part.level == depth:  # it has no marker
                part.kind = "paragraph"
        for part in parts + beside:
            part.floating |= role in TEXT_BOXES
        return [part for part in parts + beside if not part.is_empty]

    def _contents(self, element: Element) -> Iterator[Element | int]:
        for child in element.children:
            if not isinstance(child, Element):
                yield from [child[1]] if child[0] == self._page else ()
            elif self._page in child.pages:
                is_inline = child.role in INLINE and child.stated in (None, element.stated)
                yield from self._contents(child) if is_inline else [child]

    def _images(self, marks: list[int]) -> list[Part]:
        boxes = (box for mark in marks for box in self._marks.images[mark])
        return [Part("figure", drawn=[box], has_image=True) for box in boxes]

    def _figure(self, element: Element) -> Part:
        marks = list(element.marks(self._page))
        is_formula = element.role == "Formula" or element.stated == "formula"
        figure = joined(self._images(marks), "formula" if is_formula else "figure")
        for mark in marks:
            figure.glyphs += self._marks.glyphs[mark]
            figure.drawn += self._marks.paths[mark]
        return figure

    def _table(self, table: Element) -> list[Part]:
        captions = (each for each in table.find({"Caption", "TR"}) if each.role == "Caption")
        heads = {row for head in table.find({"THead"}) for row in head.find({"TR"})}
        rows = [
            [self._cell(cell, row in heads) for cell in row.find({"TD", "TH"})]
            for row in table.find({"TR"})
            if self._page in row.pages or not row.pages
        ]
        parts = [part for caption in captions for part in self._block(caption)]
        return parts + grids.parts_of(rows, starts_here=min(table.pages) == self._page)

    def _cell(self, cell: Element, in_head: bool) -> grids.TaggedCell:
        marks = (mark for mark in cell.marks(self._page) if self._marks.glyphs[mark])
        clips = [self._marks.clips[mark] for mark in marks if mark in self._marks.clips]
        clip = max(clips, key=lambda box: box.width * box.height, default=None)
        is_head = in_head or cell.role == "TH"
        return grids.TaggedCell(self._block(cell), cell.spans, clip, is_head, not cell.children)
