"""Word's own lists, set up so that they show the markers that were printed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from inkread.outputs import markers
from inkread.outputs.word.markup import tag, twips

LEVELS, STEP = 9, 1.8  # Word's limit; ems of indent per level
_UNITS = ["", *"一二三四五六七八九"]
_ROMAN = [
    "x" * tens + unit
    for tens in range(3)
    for unit in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
]
# What Word shows for 0, 1, 2 and so on.
_SERIES: dict[str, Sequence[str]] = {
    "decimal": [str(number) for number in range(1000)],
    "lowerLetter": ["", *"abcdefghijklmnopqrstuvwxyz"],
    "upperLetter": ["", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ"],
    "lowerRoman": _ROMAN,
    "chineseCounting": [*_UNITS, *(f"{ten}十{u}" for ten in ["", *_UNITS[2:]] for u in _UNITS)],
    "decimalEnclosedCircle": ["", *map(chr, range(ord("①"), ord("⑳") + 1))],
}
_NUMBER = re.compile(
    r"(?:([(（]?)([0-9]{1,3}|[A-Za-z]|[ivx]{2,5}|[一二三四五六七八九十]{1,3})"
    r"([)）、]|[.．](?![0-9]|[A-Za-z]\.))|()([①-⑳])()) ?(?=\S)"
)


class _ListKind(NamedTuple):
    level: int
    series: str
    pattern: str


class ListItem(NamedTuple):
    """`start` is where the text begins, after the marker that Word now supplies."""

    style: str
    numbering: str
    start: int


class Lists:
    def __init__(self) -> None:
        self._kinds: dict[_ListKind, int] = {}
        self._lists: list[str] = []
        self._latest: dict[_ListKind, tuple[int, int]] = {}  # a list, and its next number

    def item(self, text: str, level: int) -> ListItem | None:
        """None for a marker that Word cannot count, and for a check box."""
        level = min(max(level, 1), LEVELS) - 1
        if bullet := markers.BULLET.match(text):
            kind = _ListKind(level, "bullet", bullet[0].strip())
            return ListItem("ListBullet", self._numbering(kind, 1, 0), bullet.end())
        if not (found := _NUMBER.match(text)):
            return None
        before, number, after = (group for group in found.groups() if group is not None)
        readings = [
            (_ListKind(level, name, f"{before}%{level + 1}{after}"), series.index(number))
            for name, series in _SERIES.items()
            if number in series
        ]
        if not readings:
            return None
        # An "i" is a letter only after an "h".
        kind, value = min(readings, key=lambda each: (not self._is_next(*each), each[1]))
        return ListItem("ListNumber", self._numbering(kind, value, 1), found.end())

    def definitions(self, size: float) -> str:
        """`size` is that of the text, in points."""
        kinds = (_definition(kind, key, size) for kind, key in self._kinds.items())
        return "".join([*kinds, *self._lists])

    def _is_next(self, kind: _ListKind, value: int) -> bool:
        return kind in self._latest and self._latest[kind][1] == value

    def _numbering(self, kind: _ListKind, value: int, step: int) -> str:
        if self._is_next(kind, value):
            key = self._latest[kind][0]
        else:
            key, definition = len(self._lists) + 1, self._kinds.setdefault(kind, len(self._kinds))
            start = tag("lvlOverride", tag("startOverride", val=value), ilvl=kind.level)
            self._lists.append(tag("num", tag("abstractNumId", val=definition) + start, numId=key))
        self._latest[kind] = key, value + step
        return tag("numPr", tag("ilvl", val=kind.level) + tag("numId", val=key))


def indent(level: int, size: float, hanging: float = STEP) -> str:
    """`level` counts from 0."""
    return tag("ind", left=twips((level * STEP + hanging) * size), hanging=twips(hanging * size))


def _definition(kind: _ListKind, key: int, size: float) -> str:
    """All levels are defined, so that an item can be moved in or out."""
    hanging = STEP + (max(len(kind.pattern) - 3, 0) + 2 * (not kind.pattern.isascii())) / 2
    levels = (
        tag(
            "lvl",
            tag("start", val=1)
            + tag("numFmt", val=kind.series)
            + tag("lvlText", val=re.sub(r"%\d", f"%{level + 1}", kind.pattern))
            + tag("pPr", indent(level, size, STEP if kind.series == "bullet" else hanging)),
            ilvl=level,
        )
        for level in range(LEVELS)
    )
    content = tag("multiLevelType", val="hybridMultilevel") + "".join(levels)
    return tag("abstractNum", content, abstractNumId=key)
