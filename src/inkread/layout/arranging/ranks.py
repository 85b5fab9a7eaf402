"""Ranks the headings of a page by their size and by how they are numbered."""

import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import median

DEEPEST = 6
SAME_SIZE = 1.1
_HANZI = "[一二三四五六七八九十百零〇]+"
_NUMBERINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        *(rf"第\s*(?:{_HANZI}|\d+)\s*{unit}" for unit in ("[篇编部]", "章", "[节節]", "[条條]")),
        *(rf"{word}\s+(?:\d+|[IVX]+)\b" for word in ("part", "chapter", "(?:section|article)")),
        rf"{_HANZI}\s*、",
        rf"[(（]{_HANZI}[)）]",
        r"(?-i:[IVX]+)\.\s",
        *(rf"\d{{1,2}}(?:\.\d{{1,2}}){{{dots}}}(?!\.?\d|[%)）年月])" for dots in range(5)),
        r"(?-i:[A-H])\.\s",
        r"[(（]?\d{1,2}[)）]",
    )
]  # from the usually highest to the lowest


def numbering_of(text: str) -> int | None:
    """How a heading is numbered. A lower result usually means a higher heading."""
    return next((k for k, pattern in enumerate(_NUMBERINGS) if pattern.match(text)), None)


def levels(headings: Sequence[tuple[str, float]]) -> list[int]:
    """For each heading's text and size. Headings that are numbered alike have one level."""
    numberings = [numbering_of(text) for text, _ in headings]
    alike = defaultdict(list)
    for numbering, (_, size) in zip(numberings, headings, strict=True):
        alike[numbering].append(size)
    sizes = [
        size if numbering is None else median(alike[numbering])
        for numbering, (_, size) in zip(numberings, headings, strict=True)
    ]
    classes, largest = {}, max(sizes, default=0)
    for size in sorted(sizes, reverse=True):
        classes[size] = largest = size if size * SAME_SIZE < largest else largest
    # Within one size, a heading without a number stands with the highest numbered one.
    highest: dict[float, int] = {}
    for size, numbering in zip(sizes, numberings, strict=True):
        if numbering is not None:
            highest[classes[size]] = min(numbering, highest.get(classes[size], numbering))
    keys = [
        (-classes[size], highest.get(classes[size], 0) if numbering is None else numbering)
        for size, numbering in zip(sizes, numberings, strict=True)
    ]
    ranked = sorted(set(keys))
    return [min(ranked.index(key) + 1, DEEPEST) for key in keys]
