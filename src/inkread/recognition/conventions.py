"""Counts the variants that a page uses, to break ties: quotes, separators, script and others."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from inkread.core.characters import is_hanzi, is_kana, is_wide

STRENGTH, MIN_FACTOR = 1.0, 0.01  # STRENGTH is the exponent on the ratio of the two counts
# A page of 43,120 may hold 1.236 too, and a simplified one a traditional name or a kana.
MIN_MIXED_FACTOR = 0.1
MIXED_KINDS = "thousands", "decimals", "hanzi"
FEWEST_KANA = 3  # on a Japanese page

Variant = tuple[str, bool]  # a pair of variants, and which of the two this is

_ANYWHERE = {"'": "‘’", '"': "“”", "¥": "￥", "(": "（", ")": "）"}
_AFTER_HANZI = {",": "，", ":": "：", ";": "；", "?": "？", "!": "！", ".": "。"}
_SEPARATOR = re.compile(r"(?<=\d)([.,])(\d{1,3})(?!\d)")
_KANA = re.compile("[ぁ-ヺ]")  # without ー, which any dash may be read as


class Conventions:
    def __init__(self, texts: Iterable[str]) -> None:
        page = "\n".join(texts)
        counts = Counter(filter(None, map(_variant, f" {page}", page)))
        counts.update(_separator_variants(page))
        # Japanese mixes simplified and traditional forms. Without a page, any script may come.
        self.is_japanese = len(_KANA.findall(page)) >= FEWEST_KANA
        self._kana_factor = 1.0 if self.is_japanese or not page else MIN_MIXED_FACTOR
        self._factors = {
            (kind, not which): max(
                ((counts[kind, not which] + 1) / count) ** STRENGTH,
                MIN_MIXED_FACTOR if kind in MIXED_KINDS else MIN_FACTOR,
            )
            for (kind, which), count in counts.items()
            if count > counts[kind, not which] + 1 and not (kind == "hanzi" and self.is_japanese)
        }

    def factor(self, previous: str, addition: str) -> float:
        """The factor on the odds of `addition`, after the character `previous`."""
        factor = self._kana_factor ** sum(map(is_kana, addition))
        for variant in filter(None, map(_variant, previous + addition, addition)):
            factor *= self._factors.get(variant, 1)
        return factor

    def line_factor(self, text: str) -> float:
        """The factor on the odds of a line, for the separators of its numbers."""
        return math.prod(self._factors.get(variant, 1.0) for variant in _separator_variants(text))


def _separator_variants(text: str) -> list[Variant]:
    """Whether each separator in a number is a comma, before three digits or before fewer."""
    return [
        ("thousands" if len(digits) == 3 else "decimals", separator == ",")
        for separator, digits in _SEPARATOR.findall(text)
    ]


def _variant(previous: str, character: str) -> Variant | None:
    variant = _own_variant(character)
    if variant and variant[0] in _AFTER_HANZI:
        return ("stop", variant[1]) if is_wide(previous) or previous == "”" else None
    return variant


@cache
def _own_variant(character: str) -> Variant | None:
    if is_hanzi(character):
        simplified, traditional = (bool(character.encode(c, "ignore")) for c in ("gb2312", "big5"))
        return ("hanzi", traditional) if simplified != traditional else None
    for plain, others in (_ANYWHERE | _AFTER_HANZI).items():
        if character == plain or character in others:
            return plain, character != plain
    return None
