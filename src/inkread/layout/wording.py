"""What a text's own characters say about its place in the layout."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from inkread.core.characters import BLANK, is_wide, usual_width
from inkread.models import ngrams

BULLETS = "•●○◦■□▪◆◇►▶➢✓√★☆※·"
_NUMERAL = "[一二三四五六七八九十]{1,3}"
MARKER = re.compile(
    rf"[{BULLETS}]|[-–—*](?= |$)|\d{{1,3}}[.．](?!\d)|\d{{1,3}}[)）、]|[a-z][.)](?= |$)|[①-⑳]"
    rf"|[(（](?:\d{{1,3}}|[a-z]|[ivx]{{2,4}}|{_NUMERAL})[)）]|{_NUMERAL}、"
)
NUMBER = re.compile(r"[-–+(]?(?:[$€£¥￥]|RM)? ?\d[\d,.]*[%)元]?")
LEADER = re.compile(r"(?: ?[.·…．]){5,} ?| ?(?:…+|\.{2,}) ?(?=\d+$)")
_LABEL = re.compile(r"[^,，。;；\d]{1,24}[:：](?!/)|.*[:：]$")
_ENDING = re.compile(r"[.!?:。！？：…][\"'”’)）」』]*$")
# A word that is no part of a compound, an address or a path, and the rest of it on the next line.
_BROKEN_WORD = re.compile(r"(?<![\w/.@=\\-])(?:[^\W\d_]+/)?([^\W\d_]{2,})-$")
_CLOSED_DASH = re.compile(r"\w[-–—]$")  # has no space before it, and so none after
_REST = re.compile(r"[^\W\d_]++(?![@_\d]|\.\w)")
_CHINESE_MARKS = "“”‘’—…·"
HEALING = 4  # nats by which a word must be likelier without its hyphen; a lost one misleads more
UNKNOWN_LETTER = 12  # nats


def is_wordy(text: str) -> bool:
    text = LEADER.sub("", text)
    return 2 * sum(map(str.isalpha, text)) > len(text) - text.count(" ")


def is_labelled(text: str) -> bool:
    """Whether it is a field's label, or begins with one."""
    return bool(_LABEL.match(text))


def ends_sentence(text: str) -> bool:
    return bool(_ENDING.search(text))


def change_script(above: str, below: str) -> bool:
    """Whether one line is Chinese and the next is not, as a title and its translation are."""
    has_words = is_wordy(above) and (is_wordy(below) or is_wide(below[0]))
    return has_words and any(map(is_wide, above)) != any(map(is_wide, below))


def first_word_width(text: str) -> float:
    """What would have had to fit on the line above. Chinese takes a following mark with it."""
    word = text[:2] if is_wide(text[0]) else re.split("[ \u2e80-\uffff]", text, maxsplit=1)[0]
    return sum(map(usual_width, word))


def spaced(texts: Sequence[str]) -> str:
    """Joins the texts of a row. A blank has no space beside Chinese, or before a stop."""
    parts = list(texts[:1])
    for before, text in pairwise(texts):
        beside = text[0] if before == BLANK else before[-1] if text == BLANK else " "
        is_tight = is_wide(beside) or beside == "_" or (before == BLANK and beside in ".,;?!)")
        parts.append(text if is_tight else f" {text}")
    return "".join(parts)


def unwrapped(lines: Iterable[str]) -> str:
    """Chinese joins without a space and English with one. A word that was hyphenated heals."""
    parts: list[str] = []
    for line in lines:
        last = parts[-1] if parts else ""
        if _is_hyphenated(last, line):
            parts[-1] = last[:-1]
        elif last and not _CLOSED_DASH.search(last) and not _meet_in_chinese(last, line):
            parts.append(" ")
        parts.append(line)
    return "".join(parts)


def _is_hyphenated(above: str, below: str) -> bool:
    """Whether the hyphen that ends `above` only breaks a word, unlike that of state-owned."""
    if not (above.endswith("-") and below[0].islower()) or is_wide(above[-2:][0]):
        return False
    if not ((start := _BROKEN_WORD.search(above)) and (rest := _REST.match(below))):
        return False
    if rest[0][0] > "\u024f":  # the language model knows only the Latin script
        return True
    return _cost(start[1] + rest[0]) + HEALING <= _cost(f"{start[1]}-{rest[0]}")


def _cost(word: str) -> float:
    context, total = " ", 0.0
    for character in ngrams.folded(f"{word} "):
        context, cost = ngrams.shipped().step(context, character)
        total += UNKNOWN_LETTER if cost is None else cost
    return total


def _meet_in_chinese(before: str, after: str) -> bool:
    seam = before.rstrip(_CHINESE_MARKS)[-1:] + after.lstrip(_CHINESE_MARKS)[:1]
    return any(is_wide(each) and not "가" <= each <= "힣" for each in seam)  # Korean has spaces
