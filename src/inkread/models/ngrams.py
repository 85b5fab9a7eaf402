"""A character n-gram model of Chinese, English and European text, in a table of hashes."""

import zlib
from bisect import bisect_left
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

FILE = Path(__file__).with_name("ngrams.npz")
STEPS_PER_NAT = 4  # a cost (-log p) is stored as a whole number of steps

_SAME = str.maketrans("123456789‘’“”–—İ\n", "000000000''\"\"--i ")


def folded(text: str) -> str:
    """Normalizes text for the model: lower case, every digit as 0, plain quotes and dashes."""
    return text.translate(_SAME).lower()


def key(ngram: str) -> int:
    return zlib.crc32(ngram.encode())


class Ngrams:
    """A backoff model. Each n-gram has a cost, and a backoff cost for when it is the context."""

    def __init__(self, file: Path) -> None:
        with np.load(file) as table:
            steps = np.ascontiguousarray(table["steps"].T).view("<u4").ravel()
            self._keys = steps.cumsum(dtype=np.uint32).data
            self._costs, self._backoffs = (table[name].tobytes() for name in ("costs", "backoffs"))
        self.step = lru_cache(50_000)(self._step)

    def _step(self, context: str, character: str) -> tuple[str, float | None]:
        """The next context, and -log p of a folded character; None if it is not in the model."""
        backed_off = 0
        for start in range(len(context) + 1):
            ngram = context[start:] + character
            if (row := self._row(ngram)) is not None:
                return ngram, (backed_off + self._costs[row]) / STEPS_PER_NAT
            if (row := self._row(context[start:])) is not None:
                backed_off += self._backoffs[row]
        return "", None

    def _row(self, ngram: str) -> int | None:
        wanted = key(ngram)
        row = bisect_left(self._keys, wanted)
        return row if row < len(self._keys) and self._keys[row] == wanted else None


@cache
def shipped() -> Ngrams:
    return Ngrams(FILE)
