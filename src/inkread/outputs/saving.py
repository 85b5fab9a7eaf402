"""Renders results in a format, and saves them to a path or a file."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

from inkread.core.errors import InkreadError, OutputError
from inkread.core.results import Document, Page
from inkread.outputs import overwriting, seals
from inkread.outputs.formats import FORMAT_OF, Format
from inkread.outputs.result import Result
from inkread.system import files, out_of_memory

if TYPE_CHECKING:
    from inkread.inputs import Source


def write(
    document: Document | Iterable[Page],
    output: str | os.PathLike[str] | IO[bytes],
    format: str | None = None,
    *,
    source: "Source | None" = None,
    password: str | None = None,
    discard_signature: bool = False,
    overwrite: bool = False,
) -> None:
    """Write a document, or the pages from `Reader.pages`, to a path or a binary file.

    Without `format`, the extension of the path decides. A searchable PDF and an overlay need the
    `source` that was read, unless the document knows its path.

    A PDF or picture at that path is replaced only with `overwrite`, unless inkread wrote it and it
    has not been changed since.
    """
    path = Path(output) if isinstance(output, str | os.PathLike) else None
    chosen = format or FORMAT_OF.get(path.suffix.lower() if path else "")
    if chosen not in tuple(Format):
        raise OutputError(f"give a format, or an extension that has one: {', '.join(Format)}")
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    if isinstance(document, Document):
        name, document = name or document.source, document.pages
    read = name or str(getattr(source, "name", ""))
    if path and (same := files.identity(path)) and same == files.identity(Path(read)):
        raise OutputError(f"{path} is the input and would be overwritten")
    result = Result(name, document, name if source is None else source, password, discard_signature)
    if path:
        files.check_writable(path)
        if not overwrite:
            overwriting.check(path, Format(chosen), option="overwrite=True")
    with render([result], Format(chosen), path) as content:
        if isinstance(output, str | os.PathLike):
            if not overwrite:  # again, as the pages may have been read meanwhile
                overwriting.check(Path(output), Format(chosen), option="overwrite=True")
            files.write_whole(Path(output), content)
        else:
            with files.writing("the output"):
                files.copy_all(content, output)


def render(results: Iterable[Result], format: Format, path: Path | None = None) -> IO[bytes]:
    """The whole output, rewound, for the caller to close. `path` is its intended location."""
    jpeg = format is Format.OVERLAY and path and path.suffix.lower() in (".jpg", ".jpeg")
    write = partial(format.spec.write, image_format="JPEG") if jpeg else format.spec.write
    sources: list[Source] = []

    def noted() -> Iterator[Result]:
        for result in results:
            if format.spec.sealed:
                sources.append(result.original)
            yield result

    content = files.spool()
    with files.writing("the temporary folder"):
        try:
            write(noted(), content)
            if format.spec.sealed:
                seals.add(content, map(seals.digest_of, sources))
            content.seek(0)
        except BaseException as error:
            content.close()
            if not isinstance(error, InkreadError) and out_of_memory.caused(error):
                raise OutputError(out_of_memory.MESSAGE) from error
            raise
    return content
