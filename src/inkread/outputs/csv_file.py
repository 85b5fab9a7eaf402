"""All text and tables as CSV for Excel."""

import codecs
import csv
import re
from collections.abc import Iterable
from typing import IO

from inkread.outputs import spreadsheet_rows
from inkread.outputs.result import Result

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(r"[-+](?:\d[\d,]*\.?\d*%?)?")


def write(results: Iterable[Result], file: IO[bytes]) -> None:
    file.write(codecs.BOM_UTF8)  # or Excel takes it for the local code page
    writer, started = csv.writer(codecs.getwriter("utf-8")(file)), False
    for result in results:
        for index, part in enumerate(spreadsheet_rows.parts(result.pages)):
            title = [[result.title]] if result.titled and not index else []
            if part.apart or (started and not index):
                writer.writerow([])
            writer.writerows(map(_as_text, row) for row in (*title, *part.table.rows))
            started = True


def _as_text(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text
