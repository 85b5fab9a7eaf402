"""Splits a long PDF into runs of pages, and joins the results. This runs in a worker process."""

import io
import math
import pickle
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress

from inkread.batch.conversion import Conversion, Converted, OnPage, ReadTask
from inkread.core.errors import InkreadError, InputError
from inkread.core.results import Page
from inkread.core.selection import Selection

# Each run needs the whole file. Above this size, runs get longer, so that copying stays cheap.
LARGE_FILE = 32 << 20

PageRun = tuple[int, ...]


def split(conversion: Conversion, task: ReadTask, _on_page: OnPage) -> Converted:
    """A pickled list of runs. It is empty for a bad file: reading that will report the error."""
    from inkread.inputs import pdf

    assert task.copy
    # A run begins where one reader would open the file afresh, so its pages come out the same.
    length = pdf.PAGES_PER_OPENING * math.ceil(task.copy.seek(0, io.SEEK_END) / LARGE_FILE)
    numbers = []
    with suppress(InputError), closing(pdf.document.PdfFile(task.copy, conversion.password)) as it:
        numbers = Selection.of(conversion.pages).among(it.count)
    runs = [tuple(numbers[start : start + length]) for start in range(0, len(numbers), length)]
    return Converted(io.BytesIO(pickle.dumps(runs)), 0)


def read(conversion: Conversion, task: ReadTask, on_page: OnPage) -> Converted:
    """Packs the pages that were read into bytes. If a page fails, its error comes last."""
    found: list[Page | InputError] = []
    try:
        for page in conversion.read(task):
            found.append(page)
            on_page(page.number)
    except InputError as error:
        found.append(error)
    return Converted(io.BytesIO(zlib.compress(pickle.dumps(found), 1)), len(found))


def join(conversion: Conversion, task: ReadTask, packed: list[bytes], on_page: OnPage) -> Converted:
    return conversion.render_pages(task, unpack(packed), on_page)


def unpack(packed: Iterable[bytes]) -> Iterator[Page]:
    for each in packed:
        for found in pickle.loads(zlib.decompress(each)):
            if isinstance(found, InkreadError):
                raise found
            yield found
