"""The formats that results are written in."""

from enum import StrEnum


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    CSV = "csv"
    XLSX = "xlsx"
    HOCR = "hocr"
    ALTO = "alto"
    PDF = "pdf"
    OVERLAY = "overlay"


SUFFIXES = {
    Format.TEXT: (".txt",),
    Format.JSON: (".json", ".jsonl"),
    Format.MARKDOWN: (".md", ".markdown"),
    Format.CSV: (".csv",),
    Format.XLSX: (".xlsx",),
    Format.HOCR: (".hocr", ".html"),
    Format.ALTO: (".xml", ".alto"),
    Format.PDF: (".pdf",),
    Format.OVERLAY: (".png", ".jpg", ".jpeg"),
}
FORMAT_OF = {suffix: format for format, suffixes in SUFFIXES.items() for suffix in suffixes}
BINARY = (Format.XLSX, Format.PDF, Format.OVERLAY)
SEALED = (Format.PDF, Format.OVERLAY)  # they hold the pages themselves: see `outputs.seals`
