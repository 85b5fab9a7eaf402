"""Takes a JPEG's metadata out, without decoding it."""

import re

# Not a stuffed byte, a fill byte, a restart or the image's start, none of which has a length.
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
END, SCAN, JFIF, ADOBE = 0xD9, 0xDA, 0xE0, 0xEE
PLAIN_FRAMES = {0xC0, 0xC1, 0xC2}  # PDF viewers need not know arithmetic or lossless coding


def bare(data: bytes) -> bytes | None:
    """Keeps only what decoding needs. Returns None if a PDF cannot hold this JPEG.

    Data after the end marker is dropped too: phones put further pictures and videos there.
    """
    kept, kinds, end = [], set(), 0
    while (marker := _MARKER.search(data, end)) and (kind := marker[0][1]) != END:
        start = marker.start()
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        if kind == SCAN:
            end = after.start() if (after := _MARKER.search(data, end)) else len(data)
        kinds.add(kind)
        # These two tell how the colours are coded. A thumbnail may follow JFIF's fixed part.
        if kind == JFIF and data.startswith(b"JFIF\0", start + 4):
            kept.append(b"\xff\xe0\x00\x10" + data[start + 4 : start + 16] + b"\0\0")
        elif kind < JFIF or (kind == ADOBE and data.startswith(b"Adobe", start + 4)):
            kept.append(data[start:end])
    return b"".join([b"\xff\xd8", *kept, b"\xff\xd9"]) if kinds & PLAIN_FRAMES else None
