"""Renders results in a format, and saves them to a path or a file."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

from inkread.core.errors import InkreadError, OutputError
from inkread.core.results import Document, Page
from inkread.outputs import overwriting, picture_folder, seals
from inkread.outputs.formats import FORMAT_OF, Format
from inkread.outputs.result import Result
from inkread.system import files, out_of_memory

if TYPE_CHECKING:
    from inkread.inputs import Source

Output = str | os.PathLike[str] | IO[bytes]


def write(
    document: Document | Iterable[Page],
    output: Output,
    format: str | None = None,
    *,
    source: "Source | None" = None,
    password: str | None = None,
    discard_signature: bool = False,
    highlight: bool = True,
    overwrite: bool = False,
) -> None:
    """Write a document, or the pages from `Reader.pages`, to a path or a binary file.

    Without `format`, the extension of the path decides. A searchable PDF and an overlay need the
    `source` that was read, unless the document knows its path. Word and Markdown take their
    pictures from it. `highlight` marks doubtful words in Word and Excel files.

    A PDF, picture or Word file at that path is replaced only with `overwrite`, unless inkread wrote
    it and it has not been changed since.
    """
    chosen = chosen_format(output, format)
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    if isinstance(document, Document):
        name, document = name or document.source, document.pages
    result = Result(name, document, source, password, discard_signature, highlight=highlight)
    if source is None and name and (chosen.spec.needs_source or files.is_regular(Path(name))):
        result = replace(result, source=name, source_is_guessed=True)
    save([result], output, chosen, [name or source], overwrite)


def chosen_format(output: Output, format: str | None) -> Format:
    suffix = Path(output).suffix.lower() if isinstance(output, str | os.PathLike) else ""
    chosen = format or FORMAT_OF.get(suffix)
    if chosen not in tuple(Format):
        raise OutputError(f"give a format, or an extension that has one: {', '.join(Format)}")
    return Format(chosen)


def save(
    results: Iterable[Result],
    output: Output,
    format: Format,
    used: Iterable[object],
    overwrite: bool,
) -> None:
    """`used` is the inputs, of which none may be replaced."""
    if not isinstance(output, str | os.PathLike):
        with render(results, format) as content, files.writing("the output"):
            files.copy_all(content, output)
        return
    path, option = Path(output), "overwrite=True"
    names = (e if isinstance(e, str | os.PathLike) else str(getattr(e, "name", "")) for e in used)
    if (same := files.identity(path)) and same in (files.identity(Path(name)) for name in names):
        raise OutputError(f"{path} is the input and would be overwritten")
    files.check_writable(path)
    if not overwrite:
        overwriting.check(path, format, option=option)
    pictures = picture_folder.archive(picture_folder.name_for(path, format))
    with render((replace(each, pictures=pictures) for each in results), format, path) as content:
        if not overwrite:  # again, as the pages may have been read meanwhile
            overwriting.check(path, format, option=option)
        with picture_folder.saved(pictures.finish() if pictures else None, path, overwrite, option):
            files.write_whole(path, content)


def render(results: Iterable[Result], format: Format, path: Path | None = None) -> IO[bytes]:
    """The whole output, rewound, for the caller to close. `path` is its intended location."""
    jpeg = format is Format.OVERLAY and path and path.suffix.lower() in (".jpg", ".jpeg")
    write = partial(format.spec.write, image_format="JPEG") if jpeg else format.spec.write
    sources: list[Source] = []

    def noted() -> Iterator[Result]:
        for result in results:
            if format.spec.needs_source or result.source is not None:
                sources.append(result.original)
            yield result

    content = files.spool()
    with files.writing("the temporary folder"):
        try:
            write(noted(), content)
            if format.spec.sealed:
                seals.add(content, seals.digests(sources, format.spec.needs_source))
            content.seek(0)
        except BaseException as error:
            content.close()
            if not isinstance(error, InkreadError) and out_of_memory.caused(error):
                raise OutputError(out_of_memory.MESSAGE) from error
            raise
    return content
