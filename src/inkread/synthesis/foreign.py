"""Scripts outside the alphabet. They are drawn unlabelled, so a model learns to skip them."""

import random
import unicodedata
from collections.abc import Callable

from inkread.synthesis.random_values import letters, weighted

# Letters that could pass for a hanzi, or for a Latin or Greek letter, are left out.
KANA = (
    "あいうえおかきけさすせそたちてとなにぬねのはひふほまみむめもやゆよらりるれろわをん"
    "がぎげござじずだでどばびぶぼっょのをはがるたすでま"
    "アウキグサシジスズダッツデドネバパビピフブプポマメモャュョラリルレン"
)
HANGUL = (
    "가각간감강개거건것게경계고공과관교구국그금기나남내년노는니다단당대더데도동되된들등라람래로록"
    "를리마만말며면명모무문물미민바반발방법보본부분비사산상생서선성세소수습시식신실아안야어업에여"
    "역연영오요용우운원위유으은을음의이인일입있자작장재적전정제조주중지진차체치카타터트파하학한할"
    "함합해했행현화회후"
)
THAI = "กขคงจชดตถทนบปผพมยรลวสหอะาเแโใไ"
HEBREW = "אבגדהחכלמנעפצקרשת"
CYRILLIC = "бвгджзийклмнптфцчшщыьэюяилнд"
CYRILLIC_SHARED = "ааеееооорсс"
CYRILLIC_ONLY = frozenset("бджийлцчшщыэюя")


def _arabic_forms(form: str) -> str:
    """Presentation forms for one position in a word, because `typeset` does no shaping."""
    letters = map(chr, range(0xFE8D, 0xFEF5))
    return "".join(c for c in letters if f"{form} FORM" in unicodedata.name(c))


INITIAL, MEDIAL, FINAL = map(_arabic_forms, ("INITIAL", "MEDIAL", "FINAL"))
SCRIPTS = {  # keyed by the first word of their letters' Unicode names
    ("HIRAGANA", "KATAKANA"): KANA,
    ("HANGUL",): HANGUL,
    ("THAI",): THAI,
    ("HEBREW",): HEBREW,
    ("ARABIC",): INITIAL + MEDIAL + FINAL,
    ("CYRILLIC",): CYRILLIC + CYRILLIC_SHARED + (CYRILLIC + CYRILLIC_SHARED).upper(),
}
LETTERS = "".join(SCRIPTS.values())


def unread(alphabet: str, drawable: str) -> frozenset[str]:
    """The drawable letters of the scripts of which the alphabet has none."""
    names = {unicodedata.name(c, "?").split()[0] for c in alphabet if c.isalpha()}
    absent = "".join(pool for starts, pool in SCRIPTS.items() if names.isdisjoint(starts))
    return frozenset(absent).intersection(drawable)


def _russian() -> str:
    while True:
        word = letters(CYRILLIC + CYRILLIC_SHARED * 2, 3, 10)
        if sum(c in CYRILLIC_ONLY for c in word) >= 2:
            return word


def _arabic() -> str:
    """In visual order, from left to right."""
    return "".join(
        letters(FINAL, 1, 1) + letters(MEDIAL, 0, 3) + letters(INITIAL, 1, 1)
        for _ in range(random.randint(1, 2))
    )


WORDS: dict[Callable[[], str], float] = {
    _russian: 3,
    lambda: _russian().capitalize(): 1,
    lambda: _russian().upper(): 1,
    lambda: letters(HANGUL, 2, 4): 5,
    _arabic: 3,
    lambda: letters(THAI, 4, 12): 1,
    lambda: letters(HEBREW, 3, 7): 1,
}


def words(count: int) -> list[str]:
    """Made-up words of one script that is written with spaces."""
    word = weighted(WORDS)
    return [word() for _ in range(count)]
