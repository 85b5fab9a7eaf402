"""A Word file of flowing text, with styles, lists, tables and pictures.

python-docx holds the parts and writes the package. Their XML is made as text, because its object
model searches the whole document for each paragraph, picture and header that is added.
"""

from collections.abc import Iterable
from typing import IO

from inkread.outputs.result import Result
from inkread.outputs.word.document import WordDocument
from inkread.system import files


def write(results: Iterable[Result], file: IO[bytes]) -> None:
    with files.spool() as body:
        document = WordDocument(body)
        for result in results:
            document.add(result)
        document.save(file)
