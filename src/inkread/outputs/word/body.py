"""The body of a Word file, divided into sections.

A page starts a section if its size or its running heads differ from those before, or if the page
before it ended early. Otherwise the text flows on.
"""

from collections.abc import Sequence
from typing import IO
from weakref import WeakSet

from inkread.joining.upright import UprightPage
from inkread.outputs.word import markup
from inkread.outputs.word.fitting import PageLoad
from inkread.outputs.word.markup import Paragraph, tag, twips
from inkread.outputs.word.package import WordPackage
from inkread.outputs.word.page_setup import A4, BOTTOM_MARGIN, PageSetup
from inkread.outputs.word.running_heads import EDGES, RunningHeads

FULL = 0.75  # of the page's height; a body that ends higher was ended on purpose
_THIN = tag("spacing", before=0, after=0, line=20, lineRule="exact")


class Body:
    """`setup` is the present section's paper, with the scale of the present page."""

    def __init__(self, file: IO[bytes], package: WordPackage) -> None:
        self._file, self._package = file, package
        self.setup = PageSetup(*A4, BOTTOM_MARGIN, BOTTOM_MARGIN, 1, 0)
        self.loads = [PageLoad()]  # of each section
        self.last: Paragraph | None = None  # not written yet, since it may have to end a section
        self._after_table = self._has_content = False
        self._heads, self._shown = RunningHeads(), dict.fromkeys(EDGES, "")
        self._page: UprightPage | None = None
        self._waiting: list[UprightPage] = []  # pages that belong to no section yet
        self._seen: WeakSet[UprightPage] = WeakSet()

    def note(self, page: UprightPage) -> None:
        """Every page must be noted, or its running heads are lost."""
        if page not in self._seen:
            self._seen.add(page)
            self._waiting.append(page)

    def turn_to(self, page: UprightPage, in_section: bool = False) -> None:
        """What is added next is from this page. `in_section` forbids a break."""
        if page not in self._waiting:
            return
        before, setup = self._page, PageSetup.of(page)
        while (skipped := self._waiting.pop(0)) is not page:
            self._heads.add(skipped)
        if not (in_section or (before and self._flows_on(before, page, setup))):
            if self._has_content:
                self._end_section()
            if not (before and setup.is_like(self.setup) and setup.margin > self.setup.margin - 9):
                self.setup = setup
        self.setup = self.setup._replace(scale=setup.scale, left=setup.left)
        self._heads.add(page)
        self._page = page

    def end_input(self) -> None:
        for page in self._waiting:
            self._heads.add(page)
        self._page, self._waiting = None, []

    def add(self, paragraph: Paragraph) -> None:
        if self._after_table and not paragraph.spacing:
            paragraph.spacing = tag("spacing", before=twips(6))
        self._write("")
        self.last, self._after_table, self._has_content = paragraph, False, True

    def add_table(self, parts: Sequence[str], is_start: bool) -> None:
        if is_start and self._after_table:  # or Word makes one table of the two
            self.add(Paragraph(spacing=tag("spacing", after=0, line=160, lineRule="exact")))
        self._write("".join(parts))
        self._after_table = self._has_content = True

    def finish(self) -> bytes:
        section = self._section()
        if not self.last:
            self.add(Paragraph(spacing=_THIN))
        self._write(section)
        self._file.seek(0)
        return self._file.read()

    def _flows_on(self, before: UprightPage, page: UprightPage, setup: PageSetup) -> bool:
        is_full = before.body is not None and before.body.bottom > FULL * before.height
        is_slide = before.width > before.height
        alike = setup.is_like(self.setup) and self._heads.are_those_of(page)
        return is_full and alike and not is_slide and page.body is not None

    def _write(self, content: str) -> None:
        self._file.write(f"{self.last or ''}{content}".encode())
        self.last = None

    def _end_section(self) -> None:
        section = self._section()
        if not self.last:
            self.add(Paragraph(spacing=_THIN))
        assert self.last
        self.last.section = section
        self._write("")
        self._heads, self._has_content = RunningHeads(), False
        self.loads.append(PageLoad())

    def _section(self) -> str:
        for text in self._heads.surplus:
            self.add(Paragraph(markup.runs([(text, False)]), "Header"))
        setup, references = self.setup, ""
        self.loads[-1].width, self.loads[-1].height = setup.text_width, setup.text_height
        for edge, root in zip(EDGES, ("hdr", "ftr"), strict=True):
            content = self._heads.paragraphs(edge, setup.text_width)
            if content != self._shown[edge]:  # without one of its own, it has the one before
                key = self._package.add(root, content or str(Paragraph(style=edge.title())))
                references += f'<w:{edge}Reference w:type="default" r:id="{key}"/>'
                self._shown[edge] = content
        turned = {"orient": "landscape"} if setup.width > setup.height else {}
        size = tag("pgSz", w=twips(setup.width), h=twips(setup.height), **turned)
        sides = {"top": setup.top, "right": setup.margin, "bottom": setup.bottom}
        sides |= {"left": setup.margin, "header": setup.top / 2, "footer": setup.bottom / 2}
        margins = tag("pgMar", **{side: twips(each) for side, each in sides.items()}, gutter=0)
        return tag("sectPr", references + size + margins)
