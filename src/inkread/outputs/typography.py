"""What hOCR and ALTO state of a line beyond the result: baseline, direction and language."""

import cmath
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from inkread.core.characters import is_hanzi, is_wide
from inkread.core.geometry import middle_line
from inkread.core.results import Line

# The share of a line's height that lies below its baseline. The detector's outline follows the ink,
# so the share depends on the deepest character. A PDF's own line is one em high.
_DEPTHS = (
    (re.compile("[gjpqy]"), 0.28),
    (re.compile(r"[Q,;(){}\[\]@|_₀-₎]"), 0.22),
    (re.compile("[\u2e80-\uffef]"), 0.14),
)
SHALLOW_DEPTH, EMBEDDED_DEPTH = 0.08, 0.15
_KANA = re.compile("[ぁ-ゖァ-ヺ]")
UNDETERMINED = "und"


def baseline(line: Line) -> list[complex]:
    """Points x + yj in reading order: two, or more along a curve."""
    depths = (depth for characters, depth in _DEPTHS if characters.search(line.text))
    depth = EMBEDDED_DEPTH if line.embedded else next(depths, SHALLOW_DEPTH)
    points = [complex(*point) for point in line.polygon]
    pairs = zip(points[: len(points) // 2], reversed(points), strict=False)
    return [below + depth * (above - below) for above, below in pairs]


def direction(line: Line) -> int:
    """Where the line runs: 0, 90, 180 or 270 degrees counter-clockwise from the right."""
    start, end, _ = middle_line(line.polygon)
    return round(-cmath.phase(end - start) / (math.pi / 2)) % 4 * 90


def is_column(line: Line, page_angle: int) -> bool:
    """Whether it is vertical writing: mostly wide characters that run down the upright page."""
    downwards = (direction(line) + page_angle) % 360 == 270
    return downwards and 2 * sum(map(is_wide, line.text)) > len(line.text)


def language(lines: Iterable[Line]) -> str | None:
    """`zh`, `en` or `und` by the script of most words, or None for text without letters.

    A hanzi counts as a word. Beside kana it is not Chinese.
    """
    text = unicodedata.normalize("NFKC", " ".join(line.text for line in lines))
    if text.isascii():
        return "en" if any(map(str.isalpha, text)) else None
    hanzi = UNDETERMINED if _KANA.search(text) else "zh"
    votes = Counter({hanzi: sum(map(is_hanzi, text))})
    for is_word, letters in groupby(text, lambda each: each.isalpha() and not is_hanzi(each)):
        if is_word:
            is_latin = unicodedata.name(next(letters), "").startswith("LATIN")
            votes["en" if is_latin else UNDETERMINED] += 1
    return votes.most_common(1)[0][0] if votes.total() else None
