"""A TrueType font without ink. Glyph n is n / STEPS of an em wide, so any width can be set."""

import struct
from functools import cache

NAME = "InkreadBlank"
# The em is much larger than a line is high, because Poppler takes lines that are over 1.5 em apart
# for cells of a table, and reads across the columns.
EM, ASCENT, DESCENT = 1000, 600, 100
LINE = ASCENT + DESCENT
STEPS, GLYPHS = 25, 201


def width(glyph: int) -> int:
    return glyph * EM // STEPS


@cache
def program() -> bytes:
    """The font file, with only the tables that PDF requires."""
    outlines = [_outline(width(glyph)) for glyph in range(GLYPHS)]
    widest = width(GLYPHS - 1)
    box = 0, -DESCENT, widest, ASCENT
    tables = {
        b"glyf": b"".join(outlines),
        b"head": struct.pack(
            ">4I2H16x4h5H", 1 << 16, 1 << 16, 0, 0x5F0F3CF5, 3, EM, *box, 0, 1, 2, 0, 0
        ),
        b"hhea": struct.pack(
            ">I8h14xH", 1 << 16, ASCENT, -DESCENT, 0, widest, 0, 0, widest, 1, GLYPHS
        ),
        b"hmtx": b"".join(struct.pack(">Hh", width(glyph), 0) for glyph in range(GLYPHS)),
        b"loca": b"".join(struct.pack(">H", k * len(outlines[0]) // 2) for k in range(GLYPHS + 1)),
        b"maxp": struct.pack(">I6H16x", 1 << 16, GLYPHS, 2, 1, 0, 0, 2),
    }
    directory, body = struct.pack(">I4H", 1 << 16, len(tables), 64, 2, 32), b""
    for tag, table in tables.items():
        padded = table + bytes(-len(table) % 4)
        checksum = sum(struct.unpack(f">{len(padded) // 4}I", padded)) % 2**32
        directory += struct.pack(
            ">4s3I", tag, checksum, 12 + 16 * len(tables) + len(body), len(table)
        )
        body += padded
    return directory + body


def _outline(advance: int) -> bytes:
    """Two opposite corners: they enclose nothing, but give the glyph a box for selection."""
    box, points = (0, -DESCENT, advance, ASCENT), (0, advance, -DESCENT, LINE)
    return struct.pack(">5h2H2B4h", 1, *box, 1, 0, 1, 1, *points)
