"""Samples a line's fonts, spacing and other typographic options."""

import random
import re
from random import uniform

from inkread.core.characters import is_hanzi, is_wide
from inkread.synthesis.drawn_glyphs import SegmentDisplay
from inkread.synthesis.font_files import Font
from inkread.synthesis.fonts import EM, Fonts
from inkread.synthesis.handwriting import Hand
from inkread.synthesis.random_values import chance
from inkread.synthesis.resources import Medium, Resources
from inkread.synthesis.texts import LEADER
from inkread.synthesis.typesetting import TextStyle

HINTED_EMS = (12, 14, 16, 20)
DOTTED_EMS = {False: (10, 11, 12, 14), True: (14, 16, 16, 20)}  # in dots; True for Chinese
FIGURES = re.compile(r"\d[.,]\d")
PINYIN = re.compile("[ǎǐǒǔǚǜāīū]")
VERSE = re.compile("^(?:[^，。、]{2,8}[，。、]){2}")
CODE = re.compile(r"(?<!_)_(?!__)|[={`]|// ")
LAST_LATIN_OR_GREEK = "\u03ff"


def choose_style(
    resources: Resources, text: str, scene: bool, plain: bool, medium: Medium = "type"
) -> TextStyle | None:
    """None if no single font has all the unlabelled foreign letters of `text`."""
    fonts, unread = resources.fonts, [c for c in text if c in resources.texts.unread]
    chinese = any(is_wide(c) and c not in unread for c in text)
    em = random.choice(HINTED_EMS) if not scene and chance(0.1) else EM
    style = TextStyle(*_choose_fonts(fonts, text, chinese, scene), em)
    if unread:
        style.foreign_font = fonts.covering(unread)
        if style.foreign_font is None:
            return None
        if chinese:
            style.main = style.latin = style.foreign_font
    _choose_spacing(style, chinese, scene)
    style.tight_punctuation, style.mixed_fonts = chance(0.3), chance(0.12)
    style.true_minus = chance(0.3)
    style.whole_words = not unread and chance(0.9)
    style.script_size = uniform(0.55, 0.72) * chance(0.75)
    style.single_storey = bool(PINYIN.search(text)) and chance(0.5)
    style.centred_punctuation = not style.tight_punctuation and chance(0.15)
    if not scene and not unread and chance(0.2 if FIGURES.search(text) else 0.1 * chinese + 0.015):
        style.half_width, style.kerned, style.space = True, False, uniform(0.5, 0.7)
        style.tracking = uniform(0, 0.03)
    if not plain:
        style.other_glyphs, style.grey = chance(0.45), em == EM or chance(0.7)
        style.y_jitter = uniform(0.02, 0.08) if style.main.kind == "hand" and chance(0.5) else 0
        columns = 0.09 if scene else 0.035 + 0.2 * bool(VERSE.match(text))
        style.column = chinese and LEADER not in text and "___" not in text and chance(columns)
        style.upright_latin = chance(0.5)
        style.tight_punctuation |= style.column and chance(0.35)
        style.glyph_jitter = scene and not style.column and not unread and chance(0.1)
        style.initial = scene and not chinese and chance(0.06)
    if medium != "type" and not unread:
        _use_medium(style, medium, resources, text, chinese)
    return style


def _use_medium(
    style: TextStyle, medium: Medium, resources: Resources, text: str, chinese: bool
) -> None:
    fonts = resources.fonts
    style.em, style.grey, style.y_jitter = EM, True, 0
    style.kerned = style.glyph_jitter = style.initial = style.mixed_fonts = False
    if medium == "hand":
        style.drawn, style.tight_punctuation = Hand(resources, text), False
        style.printed = (text[:9].find("：") + 1) * chance(0.8)
        style.tracking = uniform(0.08, 0.5) if chance(0.15) else uniform(-0.03, 0.06)
        style.space = uniform(0.3, 0.8) + max(style.tracking, 0)
        style.latin = fonts.plainest if style.latin.caps_only else style.latin
    elif medium == "dots":
        style.em, style.grey, style.column = random.choice(DOTTED_EMS[chinese]), False, False
        style.tracking, style.space = uniform(0.02, 0.16), uniform(0.55, 0.8)
        style.script_size = 0
        if not chinese and (monospaced := fonts.of_kind("latin", "mono")) and chance(0.7):
            style.main = style.latin = random.choice(monospaced)
    else:
        style.tracking, style.half_width, style.true_minus = 0, False, False
        if (displays := fonts.of_kind("latin", "segment")) and chance(0.3):
            style.main = style.latin = random.choice(displays)
            style.other_glyphs = False
        else:
            style.drawn = SegmentDisplay()


def _choose_fonts(fonts: Fonts, text: str, chinese: bool, scene: bool) -> tuple[Font, Font]:
    main = fonts.pick("cjk" if chinese or chance(0.1) else "latin", scene, text * chance(0.9))
    # Otherwise a script that few fonts have would always use the same fallback font.
    letters = [c for c in text if c > LAST_LATIN_OR_GREEK and not is_hanzi(c) and c.isalpha()]
    letters += PINYIN.findall(text)
    if not all(fonts.has(main, letter) for letter in letters):
        hanzi = list(filter(is_hanzi, text[:16]))
        main = fonts.covering(letters + hanzi) or fonts.covering(letters) or main
    if chinese:
        return main, fonts.pick("latin", scene=False) if chance(0.45) else main
    if CODE.search(text) and (monospaced := fonts.of_kind("latin", "mono")) and chance(0.6):
        main = random.choice(monospaced)
    return main, main


def _choose_spacing(style: TextStyle, chinese: bool, scene: bool) -> None:
    style.kerned = chance(0.25 if scene else 0.55)  # as a word processor or a browser sets it
    if style.kerned:
        style.space = uniform(0.18, 0.33) if chance(0.8) else uniform(0.33, 0.6)
    else:
        widest = 0.9 if chinese else 0.4
        style.tracking = uniform(0.1, widest) if chance(0.12) else uniform(-0.05, 0.07)
        style.space = uniform(0.22, 0.42) if chance(0.7) else uniform(0.4, 1.1)
        style.space += max(style.tracking, 0) * 0.8
        if scene and not chinese and chance(0.15):  # letters that touch
            style.tracking = uniform(-0.11, -0.04)
    style.indent = uniform(0, 0.8)
    if style.latin.kind == "mono":
        style.space = max(style.space, 0.55)
