"""Writes stored results in any format, without reading their pages again."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO

from inkread import inputs
from inkread.core.errors import InputError, OutputError
from inkread.core.results import Page
from inkread.core.selection import Selection
from inkread.core.signatures import kind_of
from inkread.inputs import Source
from inkread.inputs.decoded_page import DecodeOptions
from inkread.outputs import figures, saving
from inkread.outputs.formats import Format
from inkread.outputs.result import Result, WriteReport
from inkread.stored import loading
from inkread.stored.loading import StoredDocument
from inkread.system import files

Stored = str | os.PathLike[str] | bytes | IO[bytes]


def convert(
    result: Stored | list[Stored],
    output: saving.Output,
    format: str | None = None,
    *,
    source: Source | None = None,
    password: str | None = None,
    discard_signature: bool = False,
    highlight: bool = True,
    overwrite: bool = False,
) -> WriteReport:
    """Write inkread's JSON, with any corrections made in it, to a path or a binary file.

    `result` is a path, bytes or a binary file, or a list of them. Several documents become one
    output. The other arguments are those of `write`.

    Without `source`, the file that the JSON names is used if it can be found. That is done only for
    a result that is given by its path, so JSON from a stranger cannot make inkread open a file.
    """
    chosen, report = saving.chosen_format(output, format), WriteReport()
    given = result if isinstance(result, list) else [result]
    found = [(document, inputs.path_of(each)) for each in given for document in _loaded(each)]
    if not any(document.packed for document, _ in found):
        raise InputError("there are no pages to convert")
    if len(found) > 1 and (source is not None or chosen is Format.OVERLAY):
        needs = "an overlay" if source is None else "a source"
        raise InputError(f"there are {len(found)} results, but {needs} goes with only one")
    if isinstance(source, str | os.PathLike):
        with inputs.naming_source(source), inputs.opened(source):
            pass  # a mistyped path must not pass in silence, even if no pixels are needed
    base = Result(None, (), source, password, discard_signature, len(found) > 1, highlight)
    results = [_result(replace(base, report=report), *each, chosen) for each in found]
    used = [*given, *(each.source for each in results)]
    saving.save(results, output, chosen, used, overwrite)
    return report


def _loaded(stored: Stored) -> list[StoredDocument]:
    if isinstance(stored, str | os.PathLike):
        if isinstance(stored, str) and stored.lstrip().startswith("{") and '"pages"' in stored:
            raise InputError("a text is taken as a path; give the JSON itself as bytes")
        name = os.fspath(stored)
        with inputs.naming_source(name), inputs.opened(name) as file:
            is_image, content = kind_of(file), file.read()
        if is_image and not content.lstrip(b"\xef\xbb\xbf \r\n\t").startswith((b"{", b"[")):
            raise InputError(f"{name}: is an image or PDF; make a result of it with `inkread read`")
    else:
        name, content = "the result", stored if isinstance(stored, bytes) else stored.read()
    text = files.decoded(content, name)
    del content
    return loading.documents(text, name)


def _result(base: Result, document: StoredDocument, path: str | None, format: Format) -> Result:
    result = replace(base, name=document.source, pages=document.pages())
    if base.source is None and path and document.source:
        found = next(filter(files.is_regular, _places(document.source, Path(path))), None)
        result = replace(result, source=found, source_is_guessed=not format.spec.needs_source)
    if not format.spec.needs_source:
        return result
    if result.source is None:
        named = f" ({document.source})" if document.source else ""
        raise OutputError(
            f"{document.name}: {format} shows the pages themselves",
            "needs_source",
            f"give the file that was read{named} as the source",
        )
    if result.titled and format is Format.PDF and result.is_from_pdf:
        raise OutputError(f"{result.name} cannot share a PDF with others; convert it alone")
    return replace(result, pages=_matching(result))


def _places(source: str, result: Path) -> Iterable[Path]:
    """`source` is relative to the folder where `read` ran, which is often above the result."""
    folders = [Path(), result.parent, *result.resolve().parents[1:4]]
    return [*(folder / source for folder in folders), result.parent / Path(source).name]


def _matching(result: Result) -> Iterator[Page]:
    """Its pages, once the first has been compared with the source."""
    pages, source = iter(result.pages), result.original
    for page in (first := list(islice(pages, 1))):
        options = DecodeOptions(Selection.of(page.number), result.password)
        with closing(inputs.decode(source, options)) as sheets:
            pixels = next(sheets).pixels
        with inputs.naming_source(source):
            figures.check_shape(pixels, page.number, page.width, page.height)
    return chain(first, pages)
