"""Opens a PDF in pdfium, or says why it cannot be."""

import ctypes
import os
import re
import threading
from typing import IO, BinaryIO, cast

import pikepdf
import pypdfium2
from pypdfium2 import raw

from inkread.core.errors import ErrorCode, InputError
from inkread.inputs import limits
from inkread.inputs.pdf import contents

LOCK = threading.RLock()  # pdfium is not thread-safe, even across documents
TAIL = 1 << 20  # bytes in which the end of the last revision must lie
PEN_SIZE = 28  # points
# pdfium keeps all that it has read until the file is closed. So the file is opened again after
# each run of this many pages that had an image, and otherwise after several runs.
PAGES_PER_OPENING, TEXT_RUNS = 8, 16


class PdfFile:
    def __init__(self, file: IO[bytes], password: str | None) -> None:
        if _is_cut_short(file):
            raise InputError("the PDF is cut short: its end is missing", "damaged")
        self._file, self._password, self.size = file, None, file.seek(0, os.SEEK_END)
        self._pens: dict[int, pypdfium2.PdfObject | None] = {}
        self._loaded, self.has_images = 0, False  # since the file was opened
        with LOCK:
            try:
                self.handle = self._open()
            except InputError:  # one password may be given for a folder in which some need none
                self._password = password
                self.handle = self._open()
            self.count = len(self.handle)
        try:
            limits.check_pages(self.count)
        except InputError:
            self.handle.close()
            raise
        self._objects = self._open_objects()

    def contents(self, number: int) -> contents.Contents:
        """Raises an InputError for a page that is past the limits."""
        if not self._objects:
            return contents.Contents()
        return contents.of(self._objects.pages[number - 1].obj, self.size)

    def load(self, number: int) -> pypdfium2.PdfPage:
        """Any page that was loaded before must be closed."""
        with LOCK:
            runs, rest = divmod(self._loaded, PAGES_PER_OPENING)
            if not rest and (self.has_images or runs == TEXT_RUNS):
                self._close_handle()
                self.handle, self._loaded, self.has_images = self._open(), 0, False
            self._loaded += 1
            return self.handle[number - 1]

    def pen(self, font: int) -> pypdfium2.PdfObject | None:
        """A text object, on no page, in the font at this address. None if that fails.

        It keeps the font at that address, with its rendered glyphs, until `handle` changes.
        """
        if font not in self._pens:
            with LOCK:
                handle = ctypes.cast(font, raw.FPDF_FONT)
                text = raw.FPDFPageObj_CreateTextObj(self.handle, handle, PEN_SIZE)
                # The wrapper frees it before its document, also if Python exits with both open.
                self._pens[font] = pypdfium2.PdfObject(text, pdf=self.handle) if text else None
        return self._pens[font]

    def close(self) -> None:
        with LOCK:
            self._close_handle()
            if self._objects:
                self._objects.close()

    def _close_handle(self) -> None:
        for pen in filter(None, self._pens.values()):
            pen.close()
        self._pens.clear()
        self.handle.close()

    def _open_objects(self) -> pikepdf.Pdf | None:
        """Opens the file in pikepdf too. Returns None if only pdfium can repair it."""
        try:
            self._file.seek(0)
            file, password = cast(BinaryIO, self._file), self._password or ""
            objects = pikepdf.open(file, password=password, conversion_mode="implicit")
            return objects if len(objects.pages) == self.count else None
        except (pikepdf.PikepdfError, pikepdf.PasswordError):
            return None

    def _open(self) -> pypdfium2.PdfDocument:
        try:
            handle = pypdfium2.PdfDocument(self._file, self._password)
            if handle.init_forms():  # needed to draw filled-in fields
                raw.FPDF_RemoveFormFieldHighlight(handle.formenv)
            return handle
        except pypdfium2.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_SECURITY:
                raise InputError(
                    "the PDF is encrypted in a way that is not supported", "unknown_encryption"
                ) from error
            if error.err_code == raw.FPDF_ERR_PASSWORD and self._is_encrypted():
                cause = "the password is wrong" if self._password else "needs its password"
                code: ErrorCode = "wrong_password" if self._password else "needs_password"
                raise InputError(f"the PDF is encrypted, and {cause}", code) from error
            raise InputError("the PDF is damaged or has no pages", "damaged") from error

    def _is_encrypted(self) -> bool:
        """pdfium's error code may be left over from an earlier file, so the bytes are checked."""
        self._file.seek(0)
        return b"/Encrypt" in self._file.read(TAIL) + _tail(self._file)


def _is_cut_short(file: IO[bytes]) -> bool:
    """Whether the file's end is missing. pdfium would show the rest without an error."""
    _, end, rest = _tail(file).rpartition(b"startxref")
    return not (end and re.match(rb"\s*\d", rest)) or bool(re.search(rb"\d \d+ obj", rest))


def _tail(file: IO[bytes]) -> bytes:
    file.seek(max(file.seek(0, os.SEEK_END) - TAIL, 0))
    return file.read()
