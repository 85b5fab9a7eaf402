"""Recognizes printed amounts, and gives Excel a format that shows each as it was printed."""

import re
from collections import Counter
from typing import NamedTuple

from inkread.core.results import Table

MOST_DIGITS = 15  # that Excel keeps
_CURRENCY = r"(?:(?:US|HK|NT|S|A|C)?\$|[¥￥€£]|RMB?|USD|EUR|CNY) ?"
_SIGN = r"[-+−–－(（]"
# Ten digits without a separator, or a leading zero, make an ID.
_AMOUNT = re.compile(
    rf"(?P<before>{_SIGN}(?:{_CURRENCY})?|{_CURRENCY}{_SIGN}?)?"
    r"(?P<whole>0|[1-9]\d{0,8}|[1-9]\d*(?=\.\d\d\b)|(?P<grouped>[1-9]\d{0,2}(?:,\d{3})+))"
    r"(?P<decimals>\.\d{1,8})?(?P<after>(?: ?[%％€元])?[)）]?|[)）] ?%)",
    re.ASCII,
)
_NIL = re.compile(rf"(?:{_CURRENCY})?[-−–—－]{{1,2}}")
_ID_COLUMN = re.compile(
    r"\b(?:id|code|zip|postcode|phone|tel|fax|sku|ref)\b|[a-z] ?(?:\bno\.?|\bnumber|#)$"
    r"|^account$|[编账帐卡单学工证票]号|[号代编]码|邮编|电话|手机",
    re.IGNORECASE,
)
_COUNT = re.compile(r"\b(?:total|average|mean)\b|\bof\b|[数费额]", re.IGNORECASE)


class Amount(NamedTuple):
    value: float
    format: str

    @property
    def is_plain(self) -> bool:
        """Whether it is only digits, as an ID may be."""
        return self.format == "0"


def parse(text: str) -> Amount | None:
    """None unless Excel can hold it exactly. Brackets make it negative."""
    if not (found := _AMOUNT.fullmatch(text)):
        return None
    before, after, decimals = found["before"] or "", found["after"], found["decimals"] or ""
    digits = found["whole"].replace(",", "") + decimals
    opens, closes = bool(re.search("[(（]", before)), bool(re.search("[)）]", after))
    is_negative = opens or bool(re.search("[-−–－]", before))
    if opens != closes or len(digits) - bool(decimals) > MOST_DIGITS:
        return None
    value = float(digits + "e-2" * ("%" in after or "％" in after))
    if is_negative and not value:  # Excel has no negative zero
        return None
    number = ("#,##0" if found["grouped"] else "0") + re.sub(r"\d", "0", decimals)
    # The format also shows a value of the other sign, which an edit may give it.
    unsigned = _literal(re.sub(_SIGN, "", before)) + number + _literal(re.sub("[)）]", "", after))
    printed = _literal(before) + number + _literal(after)
    if is_negative:
        return Amount(-value, unsigned if before == "-" else f"{unsigned};{printed}")
    return Amount(value, f"{printed};-{unsigned}" if "+" in before else printed)


def _literal(text: str) -> str:
    """Quoted, except the percent sign, which scales the value."""
    return "%".join(part and f'"{part}"' for part in re.split("[%％]", text))


def is_nil(text: str) -> bool:
    """Whether it is the dash that stands for no amount."""
    return bool(_NIL.fullmatch(text))


def columns(table: Table) -> set[int]:
    """Those in which most texts are amounts."""
    votes: Counter[int] = Counter()
    for cell in table.cells:
        if cell.row >= table.header_rows and cell.text:
            votes[cell.column] += 1 if _AMOUNT.fullmatch(cell.text) or is_nil(cell.text) else -1
    return set(+votes)


def id_columns(table: Table) -> set[int]:
    """Those whose header says that their digits are codes."""
    header = (cell for cell in table.cells if cell.row < (table.header_rows or 1))
    return {
        cell.column
        for cell in header
        if cell.column_span == 1 and _ID_COLUMN.search(cell.text) and not _COUNT.search(cell.text)
    }
