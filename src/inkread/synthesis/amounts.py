"""Makes up amounts and meter readings, in the forms that documents and displays give them."""

import random
import string

from inkread.synthesis.random_values import chance, letters, weighted

SEPARATORS = {  # of thousands, and of decimals
    (",", "."): 60, ("", "."): 25, (".", ","): 7, (" ", ","): 2, ("", ","): 3, ("'", "."): 0.5,
    (" ", "."): 0.5,
}  # fmt: skip
DECIMALS = {2: 54, 0: 20, 1: 9, 3: 7, 4: 6, 6: 4}
LENGTHS = {1: 12, 2: 10, 3: 10, 4: 13, 5: 12, 6: 11, 7: 10, 8: 8, 9: 7, 10: 4, 11: 2, 12: 1}
FORMS = {
    "{}": 62, "-{}": 12, "({})": 5, "+{}": 1.5, "¥{}": 3, "￥{}": 2, "${}": 3, "$ {}": 0.5,
    "€{}": 0.7, "{} €": 0.7, "£{}": 0.7, "-${}": 0.4, "¥-{}": 0.4, "{}%": 3, "-{}%": 1.5, "{}元": 2,
    "{}万元": 1, "{}-": 0.3, "{} CR": 0.3, "RMB {}": 0.4, "*{}": 0.3,
}  # fmt: skip
IRREGULAR = 0.03  # the share with any separators, so that a network still reads what is printed


def amount() -> str:
    length, (thousands, point) = weighted(LENGTHS), weighted(SEPARATORS)
    digits = _digits(length + weighted(DECIMALS))
    whole, decimals = int(digits[:length]), digits[length:]
    number = f"{whole:,}".replace(",", thousands) + point * bool(decimals) + decimals
    if chance(IRREGULAR):
        number = "".join(random.choice(".,") if c in ".," else c for c in number)
    return weighted(FORMS).format(number)


def meter_reading() -> str:
    if chance(0.15):
        return ":".join(f"{random.randrange(60):02}" for _ in range(random.randint(2, 3)))
    decimals = letters(string.digits, 0, 3)
    return "-" * chance(0.15) + letters(string.digits, 1, 5) + "." * bool(decimals) + decimals


def _digits(count: int) -> str:
    """Often with a run of one digit, which is hard to count."""
    digits = letters(string.digits, count, count)
    if chance(0.2):
        start = random.randint(1, count)
        return digits[:start].ljust(count, random.choice("0000019"))
    return digits
