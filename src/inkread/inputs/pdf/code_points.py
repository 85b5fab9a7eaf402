"""Maps the code points that a PDF gives to the characters that they stand for."""

import unicodedata
from functools import cache

from inkread.core.characters import UNREAD

_HYPHENS = "\x02\xad\ufffe"  # pdfium marks one at the end of a line in these ways
_BULLETS = "\uf06c\uf06e\uf075\uf076\uf0a7\uf0b7\uf0d8\uf0fc"  # Word's, in Symbol and Wingdings
# A font draws a radical and its hanzi with one glyph, and browsers save the lower code point.
# Normalization covers the Kangxi radicals, but not these. It gives 靑, an old form, for the last.
_RADICALS = str.maketrans(
    "⺁⺂⺃⺄⺅⺆⺉⺊⺋⺎⺏⺐⺒⺓⺔⺖⺘⺙⺛⺝⺞⺟⺠⺡⺢⺣⺤⺦⺨⺩⺫⺬⺭⺯⺰⺱⺲⺹⺺⺾⺿⻀⻁⻂⻃⻄⻅"
    "⻆⻈⻉⻋⻌⻍⻎⻐⻑⻒⻓⻔⻖⻗⻘⻙⻚⻛⻜⻝⻟⻠⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲⻳⾭",
    "厂乛乚乙亻冂刂卜㔾兀尣尢巳幺彑忄扌攵旡月歺母民氵氺灬爫丬犭王罒示礻糹纟罓罒耂肀艹艹艹虎衤覀西见"
    "角讠贝车辶辶辶钅長镸长门阝雨青韦页风飞食飠饣马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟青",
)
DOOR = "⼾"  # its hanzi depends on the language: see `door_in`


@cache
def character(code: int) -> str:
    """Returns "" for a format character, and `UNREAD` for one that has no meaning."""
    given = chr(code).translate(_RADICALS) if code <= 0x10FFFF else UNREAD
    category = unicodedata.category(given)
    if given in _HYPHENS or given in _BULLETS:
        return "-" if given in _HYPHENS else "•"
    if category == "Zs" or given == "\t":
        return " "
    if given != DOOR and ("\u2f00" <= given <= "\u2fd5" or "\uf900" <= given <= "\ufaff"):
        return unicodedata.normalize("NFKC", given)
    if category in ("Cc", "Co", "Cn") and given not in "\r\n":
        return UNREAD
    return "" if category == "Cf" else given


def door_in(text: str) -> str:
    """The simplified, traditional or Japanese form, by the encoding that suits `text` best."""
    forms = {"gb2312": "户", "big5": "戶", "shift_jis": "戸"}
    return forms[max(forms, key=lambda name: len(text.encode(name, "ignore")))]
