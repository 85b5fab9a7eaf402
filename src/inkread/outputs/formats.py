"""The table of output formats. The library, the command, the service and the web page all read it.

To add a format, write a module in this package with a function `write(results, file)`, and add a
member to `Format`.
"""

from collections.abc import Callable
from enum import StrEnum
from importlib import import_module
from typing import NamedTuple, Self


class FormatSpec(NamedTuple):
    module: str  # in `inkread.outputs`
    extensions: tuple[str, ...]  # the first is used when inkread names a file
    media_type: str
    label: tuple[str, str]  # in the web page's download menu: English, Chinese
    menu_position: int = 99
    binary: bool = False  # not printed to a terminal
    needs_source: bool = False  # holds the page images
    embeds_pictures: bool = False  # holds the figures, if the source is there to cut them from
    sealed: bool = False  # is not replaced once it was edited: see `outputs.seals`
    highlights: bool = False  # shows which words may be wrong
    has_folder: bool = False  # keeps its pictures in a folder beside it
    streams: bool = False  # the writer only appends, page by page, so the service can stream it
    concatenates: bool = False  # the outputs of several inputs can simply follow each other
    names_source: bool = False  # holds the input's path, so another path gives another output

    @property
    def write(self) -> Callable[..., None]:
        """Imported on use: some writers take longer to load than a small image takes to read."""
        write: Callable[..., None] = import_module(f"inkread.outputs.{self.module}").write
        return write


class Format(StrEnum):
    spec: FormatSpec

    def __new__(cls, name: str, *spec: FormatSpec) -> Self:
        member = str.__new__(cls, name)
        member._value_, member.spec = name, spec[0]
        return member

    # fmt: off
    TEXT = "text", FormatSpec(
        "text", (".txt",), "text/plain; charset=utf-8", ("Plain text", "纯文本"),
        menu_position=3, streams=True, concatenates=True,
    )
    JSON = "json", FormatSpec(
        "json_lines", (".json", ".jsonl"), "application/json", ("JSON", "JSON"),
        menu_position=8, streams=True, concatenates=True, names_source=True,
    )
    MARKDOWN = "markdown", FormatSpec(
        "markdown", (".md", ".markdown"), "text/markdown; charset=utf-8", ("Markdown", "Markdown"),
        menu_position=4, streams=True, has_folder=True,
    )
    CSV = "csv", FormatSpec(
        "csv_file", (".csv",), "text/csv; charset=utf-8", ("Text and tables as CSV", "CSV"),
        menu_position=6, streams=True,
    )
    XLSX = "xlsx", FormatSpec(
        "xlsx", (".xlsx",), "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        ("Text and tables for Excel", "Excel 文字和表格"), menu_position=5, binary=True,
        highlights=True,
    )
    DOCX = "docx", FormatSpec(
        "word", (".docx",),
        "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
        ("Word document", "Word 文档"), menu_position=2, binary=True, sealed=True, highlights=True,
        embeds_pictures=True,
    )
    HOCR = "hocr", FormatSpec(
        "hocr", (".hocr", ".html"), "application/xhtml+xml", ("hOCR", "hOCR"),
        streams=True, names_source=True,
    )
    ALTO = "alto", FormatSpec(
        "alto", (".xml", ".alto"), "application/xml", ("ALTO", "ALTO"),
        streams=True, names_source=True,
    )
    PDF = "pdf", FormatSpec(
        "pdf", (".pdf",), "application/pdf", ("Searchable PDF", "可搜索的 PDF"),
        menu_position=1, binary=True, needs_source=True, sealed=True,
    )
    OVERLAY = "overlay", FormatSpec(
        "overlay", (".png", ".jpg", ".jpeg"), "image/png", ("Picture with outlines", "标注图"),
        menu_position=7, binary=True, needs_source=True, sealed=True,
    )
    # fmt: on


FORMAT_OF = {extension: format for format in Format for extension in format.spec.extensions}
