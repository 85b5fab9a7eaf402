"""Combines the results of inputs that share one output: a file, or standard output."""

import io
from collections.abc import Iterable, Iterator
from typing import IO

from inkread.batch.conversion import Conversion, Converted, ReadTask
from inkread.batch.plan import BatchPlan
from inkread.outputs import picture_folder, text
from inkread.outputs.formats import Format
from inkread.outputs.result import Result, WriteReport
from inkread.outputs.saving import render

OutputParts = Iterable[tuple[ReadTask, IO[bytes]]]


def merged(plan: BatchPlan, conversion: Conversion, contents: OutputParts) -> Converted:
    """One document. Each content must be JSON."""
    from inkread.stored import loading  # loads NumPy

    report = WriteReport()
    pictures = picture_folder.archive(picture_folder.name_for(plan.file, plan.format))

    def results() -> Iterator[Result]:
        for task, content in contents:
            (document,) = loading.documents(content.read().decode(), task.name)
            pages = document.pages(corrected=False)
            yield conversion.result(task, pages, titled=True, pictures=pictures, report=report)

    whole = render(results(), plan.format)
    return Converted(whole, 0, (), report.doubts, pictures.finish() if pictures else None)


def parts(plan: BatchPlan, contents: OutputParts) -> Iterator[IO[bytes]]:
    """The parts of an output in which the inputs simply follow each other."""
    for index, (task, content) in enumerate(contents):
        if plan.format is Format.TEXT and plan.many:
            yield io.BytesIO(text.title(task.path, is_first=not index))
        yield content
