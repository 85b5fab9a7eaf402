"""Searchable PDF: the pages as they were, with the text laid invisibly on them."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO

import numpy as np
import pikepdf
from PIL import Image

from inkread import inputs
from inkread.core.errors import InputError, OutputError
from inkread.outputs.pdf import layers, originals, placing, sink
from inkread.outputs.pdf.image_pages import ImagePages
from inkread.outputs.result import Result
from inkread.system import files

# On saving, pikepdf warns of form fields that were already orphaned in the original.
warnings.filterwarnings("ignore", category=pikepdf.PageCopyWarning, module=__name__)


def write(results: Iterable[Result], file: IO[bytes]) -> None:
    results = iter(results)
    first = next(results)
    if not first.titled and first.is_from_pdf:
        _add_text(first, file)
    else:
        _from_images(chain([first], results), file)


def _add_text(result: Result, file: IO[bytes]) -> None:
    """Pages that were not read stay as they are."""
    pages = iter(result.pages)
    first = list(islice(pages, 1))  # read first, as the reader's error messages are clearer
    with _original(result) as pdf:
        if originals.is_signed(pdf) and not result.discard_signature:
            raise OutputError(
                "the PDF is signed, and adding text would void the signature",
                "signed",
                "--discard-signature accepts that",
            )
        originals.unsign(pdf)
        placer = placing.Placer(pdf)
        for page in chain(first, pages):
            if page.number > len(pdf.pages):
                raise pikepdf.PdfError(f"page {page.number} is missing")
            placer.place(pdf.pages[page.number - 1], layers.of(page))
        _save(pdf, file)


@contextmanager
def _original(result: Result) -> Iterator[pikepdf.Pdf]:
    source = result.original
    assert not isinstance(source, np.ndarray | Image.Image)
    if inputs.path_of(source) is None and hasattr(source, "seek"):
        source.seek(0)  # the reader shares this file
    try:
        with inputs.opened(source) as original, originals.opened(original, result.password) as pdf:
            yield pdf
    except pikepdf.PikepdfError as error:
        with inputs.naming_source(source):
            raise InputError("the PDF is too damaged to have text added", "damaged") from error


def _from_images(results: Iterable[Result], file: IO[bytes]) -> None:
    with files.spool() as pictures:
        album, texts = ImagePages(pictures), []
        for result in results:
            own = [layers.of(page) for page in result.pages]
            album.add(result.original, own)
            texts += own
        album.finish()
        with originals.opened(pictures, None) as pdf:
            placer = placing.Placer(pdf)
            for page, layer in zip(pdf.pages, texts, strict=True):
                placer.place(page, layer)
            _save(pdf, file)


def _save(pdf: pikepdf.Pdf, file: IO[bytes]) -> None:
    """Every stream that was there is copied as it is."""
    keep = {"encryption": True} if pdf.is_encrypted else {"deterministic_id": True}
    with sink.deferring_errors(file) as safe:
        pdf.save(safe, compress_streams=False, fix_metadata_version=False, **keep)  # type: ignore[arg-type]
