"""Joins each accent that is drawn as a glyph of its own with its letter, as in TeX's B¨orsch."""

import unicodedata
from dataclasses import replace

from inkread.inputs.pdf.glyphs import Glyph

_COMBINING = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
REACH = 24  # glyphs
NEAR = 0.3  # of a letter's advance, from its middle to that of its accent


def composed(glyphs: list[Glyph]) -> list[Glyph]:
    """An accent is drawn right before its letter, or after the string that holds it."""
    changed: dict[int, Glyph | None] = {}
    for k in [k for k, glyph in enumerate(glyphs) if glyph.text in _COMBINING]:
        for other in k + 1, *range(k - 1, k - REACH, -1):
            letter = changed.get(other, glyphs[other]) if 0 <= other < len(glyphs) else None
            if letter and (text := _accented(letter, glyphs[k])):
                spaced = glyphs[k].spaced if k < other else letter.spaced
                changed |= {k: None, other: replace(letter, text=text, spaced=spaced)}
                break
    if not changed:
        return glyphs
    return [kept for k, glyph in enumerate(glyphs) if (kept := changed.get(k, glyph))]


def _accented(letter: Glyph, accent: Glyph) -> str:
    """The character that both make, or "" if the accent is not on that letter."""
    step = (accent.centre - letter.centre) / letter.direction
    if (
        abs(step.real) > NEAR * max(letter.advance, accent.advance)
        or abs(step.imag) > letter.em / 2
    ):
        return ""
    text = unicodedata.normalize("NFC", letter.text.replace("ı", "i") + _COMBINING[accent.text])
    return text if len(text) == 1 else ""
