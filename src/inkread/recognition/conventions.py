"""A page keeps to one form of what has two: a mark's width or style, or the kind of hanzi."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from inkread.core.characters import is_hanzi, is_wide

STRENGTH, LEAST = 1.0, 0.01  # the power of the ratio of the two counts, and the smallest factor

Form = tuple[str, bool]  # what it is a form of, and which of the two

_ANYWHERE = {"'": "‘’", '"': "“”", "¥": "￥", "(": "（", ")": "）"}
_AFTER_HANZI = {",": "，", ":": "：", ";": "；", "?": "？", "!": "！", ".": "。"}


class Conventions:
    def __init__(self, texts: Iterable[str]) -> None:
        page = "\n".join(texts)
        counts = Counter(filter(None, map(_form, f" {page}", page)))
        self._factors = {
            (kind, not which): max(((counts[kind, not which] + 1) / count) ** STRENGTH, LEAST)
            for (kind, which), count in counts.items()
            if count > counts[kind, not which] + 1
        }

    def factor(self, previous: str, addition: str) -> float:
        """On the odds of text that follows the character `previous`."""
        factor = 1.0
        for form in filter(None, map(_form, previous + addition, addition)):
            factor *= self._factors.get(form, 1)
        return factor


def _form(previous: str, character: str) -> Form | None:
    form = _own_form(character)
    if form and form[0] in _AFTER_HANZI:
        return ("stop", form[1]) if is_wide(previous) or previous == "”" else None
    return form


@cache
def _own_form(character: str) -> Form | None:
    if is_hanzi(character):
        simplified, traditional = (bool(character.encode(c, "ignore")) for c in ("gb2312", "big5"))
        return ("hanzi", traditional) if simplified != traditional else None
    for plain, others in (_ANYWHERE | _AFTER_HANZI).items():
        if character == plain or character in others:
            return plain, character != plain
    return None
