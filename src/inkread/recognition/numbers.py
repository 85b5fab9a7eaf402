"""The forms that numbers take. They weigh the network's hypotheses, and show which are doubtful."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from inkread.core.transcript import Transcript

# Factors on the odds of a hypothesis. UNLIKELY yields only to what the network reads plainly.
UNUSUAL, UNLIKELY = 0.15, 0.01
CLOSE_CALL = 0.1  # the share of a line's probability that other readings of a number may have
DOUBTFUL = 0.5  # the most confidence that a doubtful separator keeps

_NUMBER = re.compile(r"\d+(?:(?:[.,]|,\.|\.,)\d+)+")
_SEPARATOR, _GROUP = re.compile("[.,]"), re.compile(r"\d[.,]\d{3}(?!\d)")
# The digits of an amount with at least two separators, of which some may be wrong or missing.
_LIKE_AMOUNT = re.compile(
    r"(?=.*[.,]\d{3}|\d{3,},)[1-9]\d{0,2}(?:[.,]?\d{3})+(?:[.,]?\d\d|[.,]\d)?"
)
_AMOUNT = re.compile(
    r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,3}(?:\.\d{3})+(?:,\d+)?"
    r"|\d\d?(?:,\d\d)+,\d{3}(?:\.\d+)?"  # India
)
_BYTE = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_ADDRESS = re.compile(rf"{_BYTE}(?:\.{_BYTE}){{3}}")
_VERSION = re.compile(r"(?:\bv|\bver\.?|version|release|版本号?)[:： ]*$", re.IGNORECASE)
_SPLIT_DECIMAL = re.compile(r"(?<=\d\.) (?=\d)")
_SPLIT_GROUP = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:, ?\d{3})+\.\d\d(?!\d)|\d+ [.,]\d+)")
_WORD = re.compile(r"[A-Za-z]{3}|[\u3040-\u9fff]")
_ITEM = re.compile(r"\(?\d{1,2}\. .*[=A-Za-z\u3040-\u9fff]")  # 3. 25+17=
_FALSE_TIMES = re.compile(r"(?:(?<=\d)|^) ?[xX] ?(?=\d[^=]*=)")
_FALSE_YEN = re.compile(r"(?<!\w)Y ?\d+[.,]\d\d")
# The year in the number of an official Chinese document stands in 〔〕.
_FALSE_BRACKETS = re.compile(r"[\u4e00-\u9fff] ?[（(](?:19|20)\d\d[）)] ?\d+ ?号")


def factor(text: str) -> float:
    """The factor on the odds of a line, for the forms of its numbers."""
    false_signs = _FALSE_TIMES, _FALSE_YEN, _FALSE_BRACKETS
    odds = UNUSUAL ** sum(len(each.findall(text)) for each in false_signs)
    for number in _malformed(text):
        odds *= UNUSUAL if _may_be_list(number[0]) else UNLIKELY
    for space in _false_spaces(text):
        in_prose = _WORD.search(text, 0, space) and _WORD.search(text, space)
        odds *= UNUSUAL if in_prose else UNLIKELY
    return odds


def is_odd(text: str) -> bool:
    """Whether a number has an impossible form, or a space after its separator."""
    return any(_malformed(text)) or any(_false_spaces(text))


def chosen(hypotheses: Mapping[str, float]) -> str:
    """The first of the hypotheses, which are ranked, unless a close one mends its numbers."""
    best = next(iter(hypotheses))
    if not any(_malformed(best)):
        return best
    close = (text for text, p in hypotheses.items() if p >= CLOSE_CALL * hypotheses[best])
    alike = (text for text in close if _SEPARATOR.sub("", text) == _SEPARATOR.sub("", best))
    return next((text for text in alike if not any(_malformed(text))), best)


def has_doubtful_amount(hypotheses: Mapping[str, float]) -> bool:
    """Whether the first of the hypotheses has a doubtful number with a group of thousands."""
    text = next(iter(hypotheses))
    return bool(_GROUP.search(text) and _doubtful(text, hypotheses))


def doubted(transcript: Transcript, hypotheses: Mapping[str, float]) -> Transcript:
    """Lowers the confidence of a separator in each doubtful number."""
    if not (doubtful := _doubtful(transcript.text, hypotheses)):
        return transcript
    confidences = transcript.confidences.copy()
    for places in map(_separators, doubtful):
        weakest = places[confidences[places].argmin()]
        confidences[weakest] = min(confidences[weakest], DOUBTFUL)
    most = DOUBTFUL if any(_malformed(transcript.text)) else 1
    probability = min(transcript.probability, most)
    return replace(transcript, probability=probability, confidences=confidences)


def _doubtful(text: str, hypotheses: Mapping[str, float]) -> list[re.Match[str]]:
    """The numbers that are malformed, or that the other hypotheses make a close call."""
    found, total = list(_malformed(text)), sum(hypotheses.values())
    for number in _NUMBER.finditer(text):
        others = sum(p for each, p in hypotheses.items() if number[0] not in _NUMBER.findall(each))
        if others > CLOSE_CALL * total:
            found.append(number)
    return found


def _separators(number: re.Match[str]) -> list[int]:
    return [each.start() for each in _SEPARATOR.finditer(number.string, *number.span())]


def _malformed(text: str) -> Iterator[re.Match[str]]:
    """Numbers such as 69,558.687.59. Dates, versions and addresses do not look like amounts."""
    for number in _NUMBER.finditer(text):
        digits = number[0]
        if (
            len(_separators(number)) > 1
            and (_LIKE_AMOUNT.fullmatch(digits) or ",." in digits or ".," in digits)
            and not (_AMOUNT.fullmatch(digits) or _ADDRESS.fullmatch(digits))
            and not _VERSION.search(text, 0, number.start())
        ):
            yield number


def _may_be_list(number: str) -> bool:
    """100,200,50 may be three numbers, and 10.100.5 a version."""
    return sorted(_SEPARATOR.findall(number)) in ([",", ","], [".", "."])


def _false_spaces(text: str) -> Iterator[int]:
    """Where a space seems to split a number. The one after a list's marker does not."""
    start = text.index(" ") + 1 if _ITEM.match(text) else 0
    yield from (space.start() for space in _SPLIT_DECIMAL.finditer(text, start))
    for number in _SPLIT_GROUP.finditer(text):
        yield from (k for k in range(*number.span()) if text[k] == " ")
