"""Finding fonts, and what their tables say. Read directly, as a full parse takes 0.2 s a font."""

import csv
import os
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import IO

import numpy as np
from PIL import ImageFont

from inkread.core.arrays import Array
from inkread.core.errors import InputError
from inkread.synthesis import input_files
from inkread.system.files import read_text

SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
COLOUR_TABLES = (b"COLR", b"CBDT", b"sbix", b"SVG ")
PICTORIAL = re.compile(
    r"symbol|emoji|math|dings|dingbat|icon|awesome|ornament|last ?resort|bar ?code|braille|music"
    r"|marlett|mdl2|mt extra|outlook|specialty|keyboard|blank|redacted|d050000l"
    r"|^(cm(ex|sy|mi)|ms[ab]m|wasy|esint|stmary|rsfs|eufm|stix(size|int|non|var))"
)
SIMPLIFIED = re.compile(r"\b(sc|gb|cn)\b")
KIND_BY_NAME = {
    "mono": "mono|courier|consol|code|menlo|monaco|typewriter",
    "fangsong": "fang ?song",
    "kai": "kai",
    "round": "round|yuan",
    "hand": "script|hand|brush|comic|chancery|callig|z003",
    "pixel": "pixel|unifont",
    "sans": "sans|gothic|hei|arial|helvet|grotes",
    "serif": "serif|song|sun|ming|mincho|roman|times|book|georgia|garamond|c059|p052",
}
PANOSE_HAND, PANOSE_DECORATIVE, PANOSE_PICTORIAL = 3, 4, 5
DAMAGED = (OSError, ValueError, KeyError, IndexError, struct.error)


@dataclass(frozen=True, eq=False)
class Font:
    path: Path
    face: int  # within a collection
    family: str
    script: str  # "cjk", "latin" or "other"
    kind: str
    caps_only: bool
    covers: Array  # for each of the characters asked for, whether it has a glyph


def open_face(path: Path, face: int, em: int) -> ImageFont.FreeTypeFont:
    # Not `truetype`, which looks for a namesake among the system's fonts when a file is broken.
    return ImageFont.FreeTypeFont(path, em, face, layout_engine=ImageFont.Layout.BASIC)


def system_fonts(characters: str) -> list[Font]:
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home raises if there is none)
    folders = [
        *map(Path, ("/usr/share/fonts", "/usr/local/share/fonts")),
        *map(Path, ("/System/Library/Fonts", "/Library/Fonts")),
        *(home / name for name in (".fonts", ".local/share/fonts", "Library/Fonts")),
        *(
            Path(os.environ[root], name)
            for root, name in (("WINDIR", "Fonts"), ("LOCALAPPDATA", "Microsoft/Windows/Fonts"))
            if root in os.environ
        ),
    ]
    files = [file for folder in folders for file in input_files.files_under(folder, SUFFIXES)]
    codes = _codes(characters)
    return [font for file in files if (font := _inspect(file, codes, trusted=False))]


def given_fonts(paths: Sequence[Path], characters: str) -> list[Font]:
    """A file that is named itself is taken at its word; a folder is sifted like the system's."""
    fonts, codes = [], _codes(characters)
    for path in paths:
        files = input_files.expand([path], SUFFIXES)
        usable = [font for file in files if (font := _inspect(file, codes, trusted=file == path))]
        if not usable:
            raise InputError(f"{path}: no usable TrueType or OpenType font")
        fonts += usable
    return fonts


def listed_fonts(assets: Path, characters: str) -> list[Font]:
    table, fonts, codes = assets / "fonts.tsv", [], _codes(characters)
    for row in csv.DictReader(read_text(table).splitlines(), delimiter="\t"):
        if not all(row.get(column) for column in ("file", "script", "kind", "caps_only")):
            raise InputError(f"{table}: each row needs a file, script, kind and caps_only")
        path = assets / "fonts" / row["file"]
        try:
            face, tables = _tables(path)
            covers = _coverage(tables[b"cmap"], codes)
        except DAMAGED as error:
            raise InputError(f"{path}: no usable TrueType or OpenType font") from error
        caps_only = row["caps_only"] == "1"
        fonts.append(Font(path, face, row["file"], row["script"], row["kind"], caps_only, covers))
    return fonts


def _codes(characters: str) -> Array:
    return np.array([ord(character) for character in characters], np.int64)


def _inspect(path: Path, codes: Array, trusted: bool) -> Font | None:
    try:
        face, tables = _tables(path)
        opened, cmap = open_face(path, face, 40), tables[b"cmap"]
        family = (opened.getname()[0] or path.stem).lower()
        panose = tables.get(b"OS/2", b"")[32:34].ljust(2, b"\0")
        coloured = any(tag in tables for tag in COLOUR_TABLES)
        if not trusted and (coloured or panose[0] == PANOSE_PICTORIAL or PICTORIAL.search(family)):
            return None
        lettered = _coverage(cmap, _codes("xlp.H")).all()
        if lettered and not trusted and not _shows_letters(opened):
            return None
        if _coverage(cmap, _codes("的一是这们说")).all():
            script = "cjk"
        else:
            some = trusted and _coverage(cmap, _codes("A0a")).any()
            script = "latin" if lettered or some else "other"
        fixed = script == "latin" and any(tables.get(b"post", b"")[12:16])
        kind = "mono" if fixed else _kind(family, panose)
        caps_only = bool(lettered) and _lacks_small_letters(opened)
        return Font(path, face, family, script, kind, caps_only, _coverage(cmap, codes))
    except DAMAGED:
        return None


def _kind(family: str, panose: bytes) -> str:
    for kind, pattern in KIND_BY_NAME.items():
        if re.search(pattern, family):
            return kind
    by_class = {PANOSE_HAND: "hand", PANOSE_DECORATIVE: "display"}
    return by_class.get(panose[0], "serif" if 2 <= panose[1] <= 10 else "sans")


def _height(opened: ImageFont.FreeTypeFont, character: str) -> float:
    return -opened.getbbox(character, anchor="ls")[1]


def _shows_letters(opened: ImageFont.FreeTypeFont) -> bool:
    """Pictures and bars in the places of letters do not spare the full stop."""
    capital = _height(opened, "H")
    return capital > 0.3 * opened.size and _height(opened, ".") < 0.5 * capital


def _lacks_small_letters(opened: ImageFont.FreeTypeFont) -> bool:
    tall, short = (median(_height(opened, c) for c in letters) for letters in ("bdhkl", "aenrx"))
    return tall < 1.12 * short


def _tables(path: Path) -> tuple[int, dict[bytes, bytes]]:
    """The face to use and its tables, of which only the few that matter have their content."""
    with path.open("rb") as file:
        face = start = 0
        if file.read(4) == b"ttcf":
            (count,) = _unpack(file, 8, ">I")
            names = (open_face(path, k, 12).getname()[0] or "" for k in range(count))
            face = next((k for k, name in enumerate(names) if SIMPLIFIED.search(name.lower())), 0)
            (start,) = _unpack(file, 12 + 4 * face, ">I")
        (count,) = _unpack(file, start + 4, ">H")
        file.seek(start + 12)
        tables = {}
        for tag, offset, length in struct.iter_unpack(">4s4xII", file.read(16 * count)):
            file.seek(offset)
            tables[tag] = file.read(min(length, {b"cmap": 1 << 24, b"OS/2": 34}.get(tag, 16)))
        return face, tables


def _unpack(file: IO[bytes], offset: int, layout: str) -> tuple[int, ...]:
    file.seek(offset)
    return struct.unpack(layout, file.read(struct.calcsize(layout)))


def _coverage(cmap: bytes, codes: Array) -> Array:
    """Which codes the font's widest Unicode table maps to a glyph other than the box."""
    (count,) = struct.unpack_from(">H", cmap, 2)
    by_format = {
        struct.unpack_from(">H", cmap, offset)[0]: offset
        for platform, encoding, offset in struct.iter_unpack(">HHI", cmap[4 : 4 + 8 * count])
        if platform == 0 or (platform == 3 and encoding in (1, 10))
    }
    if 12 in by_format:
        (count,) = struct.unpack_from(">I", cmap, by_format[12] + 12)
        groups = np.frombuffer(cmap, ">u4", 3 * count, by_format[12] + 16).reshape(-1, 3)
        starts, ends, firsts = groups.T.astype(np.int64)
        at = ends.searchsorted(codes).clip(max=count - 1)
        glyphs = firsts[at] + codes - starts[at]
    else:
        offset = by_format[4]
        words = np.frombuffer(cmap, ">u2", (len(cmap) - offset) // 2, offset).astype(np.int64)
        count = words[3] // 2
        ends = words[7 : 7 + count]
        starts, deltas, jumps = words[8 + count : 8 + 4 * count].reshape(3, count)
        at = ends.searchsorted(codes).clip(max=count - 1)
        listed = words.take(8 + 3 * count + at + jumps[at] // 2 + codes - starts[at], mode="clip")
        glyphs = np.where(jumps[at], (listed + deltas[at]) * (listed > 0), codes + deltas[at])
        glyphs %= 1 << 16
    covered: Array = (starts[at] <= codes) & (codes <= ends[at]) & (glyphs > 0)
    return covered
