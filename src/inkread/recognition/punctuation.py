"""Normalizes punctuation that a crop leaves ambiguous: bullets, leaders, dashes and spacing."""

import re
from typing import cast

import cv2
import numpy as np

from inkread.core.arrays import Rgb
from inkread.core.characters import UNREAD
from inkread.core.geometry import Band, distances_in_crop
from inkread.core.imaging import Pyramid
from inkread.core.transcript import PlacedText, Transcript
from inkread.recognition.crops import cut

BULLET = re.compile(r"^[·•。] ?(?=\w.*\w)")  # traditional fonts centre their full stop
# A full-width mark fills only half of its cell, and the other half looks like a space.
BUILT_IN_SPACE = re.compile(
    "(?<=[，。、；！？（）《》「」『』〔〕・]) | (?=[，。、；：！？（）《》「」『』〔〕・])"
)
# A date or a telephone number, unlike a range, has hyphens however long they are.
HYPHENATED = re.compile(r"\d+(?:[-–]\d+){2,}|\d\d–\d\d(?= \d\d:\d\d)")
DOUBLE_HYPHEN = re.compile("-–|–-")
TIMES = re.compile(r"✗(?= ?\d)(?:(?<=\d✗)|(?<=\d ✗)|(?=.*=))")  # a cross is no operator
PLUSES = re.compile("[十+]{2,4}")  # a lab result, as no word is made of 十 alone
LETTER_TIMES = re.compile(r"(?:(?<=\d)|(?<=\d ))[xX](?= ?\d[^=]*=)")
SURE_LETTER = 0.8  # the confidence from which such an x stays
# Pinyin has no breve, and no other writing has both kinds of accent.
PINYIN = re.compile("(?=.*[āēīōūǎǐǒǔǚǜ]).*[àèìòùáéíóú]")
CARONS = str.maketrans("ăĕĭŏŭ", "ǎěǐǒǔ")
DOUBLED_STROKE = re.compile("I(?=[Ⅱ-ⅣⅨ])")  # the first stroke of a Roman numeral, read twice
SLASHED_ZERO = re.compile(r"(?<=\d)∅|(?<=\d[.,])∅")  # a diameter's ∅ comes before its number
NARROW_STOP = re.compile("(?<=[\u3400-\u9fff])[,:;?!]")
WIDE_STOPS = str.maketrans(",:;?!", "，：；？！")
REAL_GAP = 1.9  # heights between the centres on either side of a space
STUBS = re.compile(r"^[.·… ]+(?=[^.·… ])"), re.compile(r"(?<=[^.·… ])[.·… ]+$")
LEADER_LENGTH, MIN_DOTS, FAINT = 4, 4, 12  # in heights, in that length, and in grey levels


def normalized(page: Pyramid, line: PlacedText) -> PlacedText:
    band, transcript = line
    if transcript.is_column:
        transcript = _with_vertical_stops(transcript)
    else:
        for stub, onwards in zip(STUBS, (False, True), strict=True):
            if stub.search(transcript.text) and _leader_continues(page, band, onwards):
                transcript = transcript.edited(stub.sub("", transcript.text))
        text = _without_look_alikes(transcript)
        text = HYPHENATED.sub(lambda number: number[0].replace("–", "-"), text)
        text = TIMES.sub("×", DOUBLE_HYPHEN.sub("--", text))
        transcript = transcript.edited(_with_wide_end(BULLET.sub("• ", text)))

    def space(match: re.Match[str]) -> str:
        sides = transcript.centres[[match.start() - 1, match.end()]]
        return " " * bool(np.ptp(distances_in_crop(band, sides)) > REAL_GAP * band.height)

    return PlacedText(band, transcript.edited(BUILT_IN_SPACE.sub(space, transcript.text)))


def _without_look_alikes(transcript: Transcript) -> str:
    """The text, with the characters mended that its context rules out."""
    if PLUSES.fullmatch(transcript.text):
        return "+" * len(transcript.text)
    sure = transcript.confidences >= SURE_LETTER
    text = LETTER_TIMES.sub(lambda x: x[0] if sure[x.start()] else "×", transcript.text)
    text = SLASHED_ZERO.sub("0", text)
    return DOUBLED_STROKE.sub("", text.translate(CARONS) if PINYIN.match(text) else text)


def _with_wide_end(text: str) -> str:
    """Only the next character shows a mark's width, so a final one after hanzi is made wide."""
    first = NARROW_STOP.search(text)
    return (
        text[:-1] + text[-1].translate(WIDE_STOPS) if first and first.end() == len(text) else text
    )


def _with_vertical_stops(transcript: Transcript) -> Transcript:
    """In vertical writing all stops are wide. They are misread as degree signs and quotes."""
    wide = NARROW_STOP.sub(lambda stop: stop[0].translate(WIDE_STOPS), transcript.text)
    transcript = transcript.rewritten(wide)
    if "“" in transcript.text:
        return transcript
    stops = re.sub(
        f"(?<=[ぁ-ー\u3400-\u9fff{UNREAD}])[°”’]",
        lambda m: "。" if m[0] == "°" else "，",
        transcript.text,
    )
    return transcript.rewritten(stops)


def _leader_continues(page: Pyramid, band: Band, onwards: bool) -> bool:
    """The detector stops a dot or two into a leader, which would read as a full stop."""
    reach = LEADER_LENGTH * band.height
    start = band.length if onwards else -reach
    beyond = Band(band.edges_at(np.array([start, start + reach])))
    x, y = np.clip(beyond.centres[onwards], 0, (page.width - 1, page.height - 1)).astype(int)
    crop = cut(page, beyond, tuple(page.pixels[y, x].tolist()))
    grey = cv2.blur(cast(Rgb, cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)), (2, 4)).astype(np.float32)
    middle = grey[len(grey) // 4 :, len(grey) // 2 : -len(grey) // 2]
    contrast = np.abs(middle - np.median(middle))
    row = contrast[contrast.mean(1).argmax()]
    inked = row > (row.max() + row.min()) / 2
    flat = np.mean(contrast.mean(1) > row.mean() / 2) < 0.45
    # A rule made of underscores has gaps too, but they are few and shallow.
    broken = np.ptp(row) > max(FAINT, row.max() / 3) and inked.mean() < 0.9
    return bool(flat and broken and np.diff(inked).sum() >= 2 * MIN_DOTS - 2)
