"""Finds font files, and reads the script, style and character coverage of each."""

import csv
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
from fontTools.ttLib import TTFont
from fontTools.ttLib.sfnt import readTTCHeader
from fontTools.ttLib.tables.O_S_2f_2 import Panose
from PIL import ImageFont

from inkread.core.arrays import Array
from inkread.core.errors import InputError
from inkread.synthesis import input_files
from inkread.system.files import read_text

SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
COLOUR_TABLES = ("COLR", "CBDT", "sbix", "SVG ")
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
    # For a broken file, `ImageFont.truetype` would load a system font of the same name.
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
    return [font for file in files if (font := _inspect(file, characters, trusted=False))]


def given_fonts(paths: Sequence[Path], characters: str) -> list[Font]:
    """Fonts in a folder are filtered like the system's. A file named directly is not."""
    fonts = []
    for path in paths:
        files = input_files.expand([path], SUFFIXES)
        usable = [font for file in files if (font := _inspect(file, characters, file == path))]
        if not usable:
            raise InputError(f"{path}: no usable TrueType or OpenType font")
        fonts += usable
    return fonts


def listed_fonts(assets: Path, characters: str) -> list[Font]:
    table, fonts = assets / "fonts.tsv", []
    for row in csv.DictReader(read_text(table).splitlines(), delimiter="\t"):
        if not all(row.get(column) for column in ("file", "script", "kind", "caps_only")):
            raise InputError(f"{table}: each row needs a file, script, kind and caps_only")
        path = assets / "fonts" / row["file"]
        try:
            face, tables = _open_tables(path)
            with tables:
                covers = _coverage(tables, characters)
        except Exception as error:
            raise InputError(f"{path}: no usable TrueType or OpenType font") from error
        caps_only = row["caps_only"] == "1"
        fonts.append(Font(path, face, row["file"], row["script"], row["kind"], caps_only, covers))
    return fonts


def _inspect(path: Path, characters: str, trusted: bool) -> Font | None:
    """None if the font is broken or, unless it is `trusted`, is not a font for text."""
    try:
        face, tables = _open_tables(path)
        with tables:
            opened = open_face(path, face, 40)
            family = (opened.getname()[0] or path.stem).lower()
            panose = tables["OS/2"].panose if "OS/2" in tables else Panose()
            pictorial = panose.bFamilyType == PANOSE_PICTORIAL or PICTORIAL.search(family)
            if not trusted and (pictorial or any(tag in tables for tag in COLOUR_TABLES)):
                return None
            lettered = _coverage(tables, "xlp.H").all()
            if lettered and not trusted and not _shows_letters(opened):
                return None
            latin = lettered or (trusted and _coverage(tables, "A0a").any())
            chinese = _coverage(tables, "的一是这们说").all()
            script = "cjk" if chinese else "latin" if latin else "other"
            # isFixedPitch. Parsing all of `post` would log warnings about its glyph names.
            fixed = "post" in tables and any(tables.getTableData("post")[12:16])
            kind = "mono" if fixed and script == "latin" else _kind(family, panose)
            caps_only = bool(lettered) and _lacks_small_letters(opened)
            return Font(path, face, family, script, kind, caps_only, _coverage(tables, characters))
    except Exception:  # fontTools raises errors of many types for a damaged font
        return None


def _kind(family: str, panose: Panose) -> str:
    for kind, pattern in KIND_BY_NAME.items():
        if re.search(pattern, family):
            return kind
    by_class = {PANOSE_HAND: "hand", PANOSE_DECORATIVE: "display"}
    return by_class.get(panose.bFamilyType, "serif" if 2 <= panose.bSerifStyle <= 10 else "sans")


def _height(opened: ImageFont.FreeTypeFont, character: str) -> float:
    return -opened.getbbox(character, anchor="ls")[1]


def _shows_letters(opened: ImageFont.FreeTypeFont) -> bool:
    """False for symbol and bar-code fonts, in which the full stop is as tall as a capital."""
    capital = _height(opened, "H")
    return capital > 0.3 * opened.size and _height(opened, ".") < 0.5 * capital


def _lacks_small_letters(opened: ImageFont.FreeTypeFont) -> bool:
    tall, short = (median(_height(opened, c) for c in letters) for letters in ("bdhkl", "aenrx"))
    return tall < 1.12 * short


def _open_tables(path: Path) -> tuple[int, TTFont]:
    """The face to use (of a collection, the Simplified Chinese or the first) and its tables."""
    with path.open("rb") as file:
        count = readTTCHeader(file).numFonts if file.read(4) == b"ttcf" else 0
    names = (open_face(path, k, 12).getname()[0] or "" for k in range(count))
    face = next((k for k, name in enumerate(names) if SIMPLIFIED.search(name.lower())), 0)
    tables = TTFont(path, fontNumber=face, lazy=True)
    tables.setGlyphOrder([".notdef"])  # the real glyph names are slow to parse, and not needed
    return face, tables


def _coverage(tables: TTFont, characters: str) -> Array:
    """For each character, whether the font's widest Unicode table maps it to a glyph."""
    if (cmap := tables.getBestCmap()) is None:
        raise ValueError("no Unicode table")
    return np.fromiter(map(cmap.__contains__, map(ord, characters)), bool)
