"""What the layout network is told of a text: its kinds of character, and patterns that it fits."""

import re
from collections.abc import Sequence

import numpy as np

from inkread.core.arrays import Array

_CLASSES = (
    "A-ZÀ-Þ", "a-zß-ÿ", r"\d", "\u3400-\u9fff", ".。!?！？", ",，;；、", ":：", "-–—−", r"(（\[",
    r")）\]", "%‰", "$¥€£￥", "•●○■□▪◆►·*①-⑳", "=+<>±×/∑α-ω≤≥", " ", r"\s\S",
)  # fmt: skip
_CLASS = re.compile("|".join(f"([{characters}])" for characters in _CLASSES))
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"\d{1,2}(\.\d{1,2})+\.? ?[^\W\d]",  # 2.1 Methods
        r"\d{1,2}[.、]? ?[^\W\d]",  # 2. Methods
        r"[（(]?[一二三四五六七八九十]+[、）)]|第.{1,3}[章节条]",
        r"(?i)(table|tab\.|exhibit|表) ?[\dA-Z]",
        r"(?i)(figure|fig\.?|图表?) ?[\dA-Z]",
        r"(?i)(source|note)s?:|.{0,2}来源|注[:：]|单位[:：]",
        r"[(（\[]?\w{1,2}[)）\].]$",  # a marker alone
        r"[(（\[]\w{1,3}[)）\]] ?\S",  # a marker and its text
        r"[-+(<$]*[\d,. ]+[%)*]*$",
        r"(19|20)\d\d$",
        r".*[:：].",
        r".*(\.\.|…)",
        r".*[,，;。].",
        r"(?i)(sub|grand )?total|[合总小] ?计",
        r"(?i)(abstract|references|acknowledg\w+|introduction|摘 ?要|参考文献|目 ?录)\W?$",
        r"(?i)(page \d+.{0,8}|第 ?\d+ ?页.{0,8}|[-—·] ?\d+ ?[-—·]|\d+ ?/ ?\d+)$",
        r"(?i).*(www\.|http|@|©|doi)",
        r".*([{}_]|\w\(\w*[),]|[=;]$|\w\.\w+\(| = )",  # program code
        r"(?i).* (the|of|and|to|in|a|for|with|by|is|that|or|from|as|on|at)$",
        r"([A-Z]\S*( (of|and|the|for|in|to|on))*( |$)){2,}$",  # Title Case
        r".*(\d{4} ?[-/.年] ?\d{1,2} ?[-/.月]|\d{1,2}[-/.]\d{1,2}[-/.]\d{2})",
        r".*[□☑☒√]",
    )
]
COUNT = 3 * len(_CLASSES) + len(_PATTERNS)
LONGEST = 200  # characters that the patterns see


class _ClassOf(dict[int, int]):
    """A table for `str.translate`, filled on demand."""

    def __missing__(self, code: int) -> int:
        match = _CLASS.match(chr(code))
        self[code] = ((match and match.lastindex) or len(_CLASSES)) - 1
        return self[code]


_CLASS_OF = _ClassOf()


def of(texts: Sequence[str]) -> Array:
    """(N, COUNT): the share of each class, the first and the last class, and the patterns."""
    count, kinds = len(texts), len(_CLASSES)
    lengths = np.array([len(text) for text in texts])
    classes = np.frombuffer("".join(texts).translate(_CLASS_OF).encode(), np.uint8)
    owners, ends = np.repeat(np.arange(count), lengths), lengths.cumsum()
    counts = np.bincount(owners * kinds + classes, minlength=count * kinds).reshape(count, kinds)
    first, last = np.eye(kinds)[classes[[ends - lengths, ends - 1]]]
    fits = [
        [pattern.match(text, 0, LONGEST) is not None for pattern in _PATTERNS] for text in texts
    ]
    return np.hstack([np.sqrt(counts / lengths[:, None]), first, last, fits], dtype=np.float32)
