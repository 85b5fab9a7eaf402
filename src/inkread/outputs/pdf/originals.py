"""A PDF that was given as input: its password and its signatures."""

from collections.abc import Iterator
from typing import IO, BinaryIO, cast

import pikepdf
from pikepdf import Array, Dictionary, Name, Object

from inkread.core.errors import OutputError


def opened(file: IO[bytes], password: str | None) -> pikepdf.Pdf:
    for attempt in "", password or "":
        try:
            return pikepdf.open(cast(BinaryIO, file), password=attempt, conversion_mode="implicit")
        except pikepdf.PasswordError:
            file.seek(0)
    raise OutputError("the PDF is encrypted, and adding text needs its password", "needs_password")


def is_signed(pdf: pikepdf.Pdf) -> bool:
    """Whether the PDF has a signature. An empty signature field does not count."""
    return Name.Perms in pdf.Root or any(_signatures(pdf))


def unsign(pdf: pikepdf.Pdf) -> None:
    """Removes the signatures, which viewers would report as tampered with. Their pictures stay."""
    for field in list(_signatures(pdf)):
        del field[Name.V]
        if Name.SigFlags in pdf.Root.AcroForm:
            del pdf.Root.AcroForm[Name.SigFlags]
    if Name.Perms in pdf.Root:
        del pdf.Root[Name.Perms]


def _signatures(pdf: pikepdf.Pdf) -> Iterator[Dictionary]:
    form = pdf.Root.get(Name.AcroForm)
    waiting: list[tuple[Object | None, Object | None]]
    waiting = [(form.get(Name.Fields), None)] if isinstance(form, Dictionary) else []
    seen = set()
    while waiting:
        fields, inherited = waiting.pop()
        for field in fields.as_list() if isinstance(fields, Array) else ():
            if isinstance(field, Dictionary) and not (field.is_indirect and field.objgen in seen):
                seen.add(field.objgen)
                kind = field.get(Name.FT, inherited)
                if kind == Name.Sig and Name.V in field:
                    yield field
                waiting.append((field.get(Name.Kids), kind))
