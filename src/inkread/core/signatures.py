"""Detects the format of a file from its first bytes."""

import re
from typing import IO

HEAD = 1024  # readers of PDF accept this much junk before the header

_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
    "WEBP": rb"RIFF.{4}WEBP",
    "AVIF": rb".{4}ftyp(?:avi[fs]|m[is]f1.{4}(?:.{4}){0,4}avi[fs])",
    "HEIC": rb".{4}ftyp(?:he[iv][cxms]|m[is]f1)",
    "BMP": rb"BM.{12}[\x0c-\x7c]\x00{3}",
    "GIF": rb"GIF8[79]a",
    "JPEG2000": rb"\x00{3}\x0cjP  |\xffO\xffQ",
    "PPM": rb"P[1-6f]\s+[#0-9]",
    "PDF": rb"[^\x00]*?%PDF-\d",  # no zeros before it, or it is an archive that holds a PDF
}


def kind_of(file: IO[bytes]) -> str | None:
    """Pillow's name for the image format, or "PDF". Rewinds the file."""
    file.seek(0)
    head = file.read(HEAD)
    file.seek(0)
    return next((kind for kind, sign in _SIGNATURES.items() if re.match(sign, head, re.S)), None)
