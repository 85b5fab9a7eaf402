"""Turns each passage into Word's paragraphs, tables and pictures."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import IO

from inkread.core.characters import BLANK
from inkread.core.results import Block, Cell
from inkread.joining.passages import Passage, joined
from inkread.joining.upright import Extent, around
from inkread.layout.arranging.ranks import DEEPEST
from inkread.outputs import doubts, figures, markers
from inkread.outputs.figures import CutPicture, FigureCutter
from inkread.outputs.indents import Indents
from inkread.outputs.result import Result
from inkread.outputs.word import lists, markup, setting, tables
from inkread.outputs.word.body import Body
from inkread.outputs.word.columns import TableColumns
from inkread.outputs.word.markup import Paragraph, tag, twips
from inkread.outputs.word.package import WordPackage
from inkread.outputs.word.styles import USUAL_SIZE, Styles

CODE_ADVANCE = 0.63  # ems, with a little to spare
_STYLES = {"caption": "Caption", "footnote": "FootnoteText", "code": "Code"}
_CONTENTS_ENTRY = re.compile(rf"{markers.LEADER.pattern}(?=[^.·… ]\S{{0,6}}$)")
_KEEP_WITH_NEXT = tag("keepNext")


class WordDocument:
    def __init__(self, spool: IO[bytes]) -> None:
        self._package, self._styles, self._lists = WordPackage(), Styles(), lists.Lists()
        self._body = Body(spool, self._package)
        self._result = Result(None, ())
        self._title = ""  # waits for the section of its input's first page
        self._columns = TableColumns([], [], 0)  # of the latest table
        self._above: Extent | None = None  # the last row of the latest paragraph
        self._beside: tuple[Paragraph, Extent, float] | None = None  # pictures, and their width

    def add(self, result: Result) -> None:
        self._result, self._title = result, result.title if result.titled else ""
        with FigureCutter(result) as cutter:
            for passage in joined(result.pages):
                for _, page in passage.parts:
                    self._body.note(page)
                block = passage.block
                if figures.is_picture(block):
                    self._add_figure(passage, cutter.cut(passage))
                elif block.table:
                    self._add_table(passage)
                elif block.text and block.kind != "running_head":
                    self._add_text(passage)
        self._body.end_input()

    def save(self, file: IO[bytes]) -> None:
        body = self._body.finish()
        size = self._styles.body_size(self._body.loads)
        self._package.add("styles", self._styles.definitions(size))
        self._package.add("numbering", self._lists.definitions(size))
        self._package.save(body, file)

    def _begin(self, passage: Passage) -> None:
        """A paragraph goes to the page that has most of it."""
        parts = passage.parts[:1] if passage.block.table else passage.parts
        _, page = max(parts, key=lambda part: len(part[0].text))
        self._body.turn_to(page, in_section=passage.resumed)
        if self._title:
            self._body.add(Paragraph(markup.runs([(self._title, False)]), "Title"))
            self._title = ""

    def _runs(self, part: Block | Cell, start: int = 0, bold: bool = False) -> str:
        if not self._result.highlight:
            return markup.runs([(part.text[start:], False)], bold)
        runs = doubts.runs(part, start)
        count = sum(doubtful for _, doubtful in runs)
        self._result.report.doubts += min(count, 1) if isinstance(part, Cell) else count
        return markup.runs(runs, bold)

    def _add_figure(self, passage: Passage, picture: CutPicture | None) -> None:
        block, page = passage.block, passage.page
        if not picture and not block.outlines:
            return
        self._begin(passage)
        if not picture:
            box = ", ".join(map(str, figures.box(passage)))
            name = f"[{block.kind.title()} on page {page.number} at {box}]" + "\n" * bool(
                block.text
            )
            self._body.add(Paragraph(markup.runs([(name, False)]) + self._runs(block), "Figure"))
            return
        setup = self._body.setup
        room = setup.text_height - 24
        scale = min(setup.scale, setup.text_width / picture.width, max(room, 24) / picture.height)
        drawing = self._package.drawing(picture, scale, block.text)
        width = picture.width * scale + 6
        place = page.box(point for each in block.outlines or [((0, 0),)] for point in each)
        if self._beside and self._beside[0] is self._body.last:
            paragraph, other, taken = self._beside
            if other.top < place.y < other.bottom and taken + width < setup.text_width:
                paragraph.content += markup.runs([("  ", False)]) + drawing
                paragraph.alignment = ""
                self._beside = paragraph, place, taken + width
                return
        self._body.add(paragraph := Paragraph(drawing, "Figure"))
        self._body.loads[-1].fixed += picture.height * scale + 12
        if block.outlines:
            paragraph.alignment = setting.side(place, page)
        self._beside = paragraph, place, width

    def _add_table(self, passage: Passage) -> None:
        table = passage.block.table
        assert table
        self._begin(passage)
        for _, page in passage.parts:
            self._body.turn_to(page, in_section=True)
        if not passage.resumed:
            self._columns = TableColumns.of(passage, self._body.setup)
            if self._body.last and self._body.last.style == "Caption":
                self._body.last.keep = _KEEP_WITH_NEXT
        columns, style = self._columns, self._styles.table_text(self._columns.size)
        slabs, indents = tables.slabs(len(columns.widths)), Indents(passage)

        def paragraph(cell: Cell) -> Paragraph:
            level = indents.of(cell)
            indent = tag("ind", left=twips(level * columns.size)) if level else ""
            return Paragraph(
                self._runs(cell, 0, cell.row < table.header_rows), style, indent=indent
            )

        self._body.loads[-1].fixed += table.height * (1.3 * columns.size + 3)
        for slab in slabs:
            is_start = not passage.resumed or len(slabs) > 1
            is_end = not passage.unfinished or len(slabs) > 1
            rows = tables.rows(table, columns, slab, paragraph)
            start, end = tables.start(columns, slab) * is_start, tables.END * is_end
            self._body.add_table([start, *rows, end], is_start)

    def _add_text(self, passage: Passage) -> None:
        self._begin(passage)
        block, (first, page) = passage.block, passage.parts[0]
        rows = page.rows(first.lines)
        is_level = bool(rows) and not page.quarter_turns(first.lines)
        if block.kind == "row" and is_level and len(block.lines) > 1 and BLANK not in block.text:
            paragraph = self._row(passage)
        elif block.kind == "item":
            paragraph = self._item(block)
        else:
            level = min(max(block.level, 1), DEEPEST)
            style = f"Heading{level}" if block.kind == "heading" else _STYLES.get(block.kind, "")
            paragraph = self._entry(block, 0, Paragraph(style=style))
            if is_level and block.kind != "code" and not paragraph.tabs:
                paragraph.alignment = setting.alignment(rows, page)
                is_plain = not style and paragraph.alignment in ("", "both")
                if is_plain and (ems := setting.first_indent(rows, page)):
                    indent = twips(ems * rows[0].size * self._body.setup.scale)
                    paragraph.indent = tag("ind", firstLineChars=100 * ems, firstLine=indent)
        if rows:
            self._measure(paragraph.style, rows, first.text)
        self._body.add(paragraph)
        self._body.loads[-1].add_text(block.text)
        self._body.loads[-1].fixed += 12 * (block.kind == "heading")

    def _entry(self, block: Block, start: int, paragraph: Paragraph) -> Paragraph:
        """Fills in the text. The dots before a page number become a tab, or they would wrap."""
        if block.kind != "code" and (dots := _CONTENTS_ENTRY.search(block.text, start)):
            block = replace(block, text=f"{block.text[: dots.start()]}\t{block.text[dots.end() :]}")
            paragraph.tabs = markup.tab_stops([("right", self._body.setup.text_width)], "dot")
        paragraph.content = self._runs(block, start)
        return paragraph

    def _item(self, block: Block) -> Paragraph:
        if item := self._lists.item(block.text, block.level):
            paragraph = Paragraph(style=item.style, numbering=item.numbering)
            return self._entry(block, item.start, paragraph)
        indent = lists.indent(min(max(block.level, 1), lists.LEVELS) - 1, USUAL_SIZE)
        return self._entry(block, 0, Paragraph(style="ListParagraph", indent=indent))

    def _row(self, passage: Passage) -> Paragraph:
        """Tab stops keep a label and its value where they stood."""
        lines, page, setup = passage.block.lines, passage.page, self._body.setup
        extents = page.extents(lines)
        column = page.column_of(around(extents))
        setup = setup._replace(left=column.left)
        stops = [("left", setup.position(extent.left)) for extent in extents[1:]]
        if column.right - extents[-1].right < 2 * extents[-1].size:
            stops[-1] = "right", setup.text_width
        texts = (self._runs(Block("row", line.text, (line,))) for line in lines)
        left = setup.position(extents[0].left)
        indent = tag("ind", left=twips(left)) if left > 2 * extents[0].size * setup.scale else ""
        return Paragraph(markup.TAB.join(texts), tabs=markup.tab_stops(stops), indent=indent)

    def _measure(self, style: str, rows: list[Extent], text: str) -> None:
        size, is_body = around(rows).size, not style or style.startswith("List")
        points = size * self._body.setup.scale
        if style == "Code":  # its lines must not wrap
            longest = max(map(len, text.split("\n")))
            points = min(points, self._body.setup.text_width / (CODE_ADVANCE * longest))
        self._styles.measure("Normal" if is_body else style, points, len(text))
        if is_body:
            for above, below in pairwise(rows):
                self._styles.measure("pitch", (below.y - above.y) / size)
            if self._above and 0 < (step := (rows[0].y - self._above.y) / size) < 4:
                self._styles.measure("step", step)
        self._above = rows[-1] if is_body else None
