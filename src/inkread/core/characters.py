"""Character widths. Width also tells Chinese from scripts that put spaces between words."""

import unicodedata
from functools import cache

UNREAD = "\ufffd"  # the mark that replaces a run of writing that could not be read
BLANK = "____"  # an underlined blank between the lines of a block, of any length


@cache
def is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in "WF"


@cache
def usual_width(character: str) -> float:
    """The approximate width, in line heights."""
    if character in " iljI.,:;!|'‘’()[]，。、：；":
        return 0.32
    if is_wide(character):
        return 1.0
    return 0.85 if character in "mwMW@%—…" else 0.68 if character.isupper() else 0.56


def is_kana(character: str) -> bool:
    """Hiragana or katakana, with the long vowel mark but without the middle dot."""
    return "ぁ" <= character <= "ー" and character != "・"


def is_hanzi_or_kana(character: str) -> bool:
    return is_hanzi(character) or is_kana(character)


def is_hanzi(character: str) -> bool:
    return "\u3400" <= character <= "\u9fff" or character >= "\U00020000"
