"""Tables as CSV for Excel, with an empty row between them."""

import codecs
import csv
import re
from collections.abc import Iterable
from typing import IO

from inkread.outputs import sheets
from inkread.outputs.result import Result

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(r"[-+](?:\d[\d,]*\.?\d*%?)?")


def write(results: Iterable[Result], file: IO[bytes]) -> None:
    file.write(codecs.BOM_UTF8)  # or Excel takes it for the local code page
    writer, started = csv.writer(codecs.getwriter("utf-8")(file)), False
    for result in results:
        for sheet in sheets.of(result):
            title = [[result.title]] if result.titled else []
            writer.writerows([[]] * started)
            writer.writerows(map(_as_text, row) for row in (*title, *sheet.table.rows))
            started = True


def _as_text(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text
