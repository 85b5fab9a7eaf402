"""Counts the variants that a page uses, to break ties: quotes, punctuation width, hanzi script."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from inkread.core.characters import is_hanzi, is_wide

STRENGTH, MIN_FACTOR = 1.0, 0.01  # STRENGTH is the exponent on the ratio of the two counts

Variant = tuple[str, bool]  # a pair of variants, and which of the two this is

_ANYWHERE = {"'": "‘’", '"': "“”", "¥": "￥", "(": "（", ")": "）"}
_AFTER_HANZI = {",": "，", ":": "：", ";": "；", "?": "？", "!": "！", ".": "。"}


class Conventions:
    def __init__(self, texts: Iterable[str]) -> None:
        page = "\n".join(texts)
        counts = Counter(filter(None, map(_variant, f" {page}", page)))
        self._factors = {
            (kind, not which): max(((counts[kind, not which] + 1) / count) ** STRENGTH, MIN_FACTOR)
            for (kind, which), count in counts.items()
            if count > counts[kind, not which] + 1
        }

    def factor(self, previous: str, addition: str) -> float:
        """The factor on the odds of `addition`, after the character `previous`."""
        factor = 1.0
        for variant in filter(None, map(_variant, previous + addition, addition)):
            factor *= self._factors.get(variant, 1)
        return factor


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
