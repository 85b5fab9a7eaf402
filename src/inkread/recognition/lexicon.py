"""CRNN's lexicon decoding: the likeliest word within a few edits of the lexicon-free reading."""

from collections.abc import Iterable, Iterator

from rapidfuzz.distance import Levenshtein

from inkread.core.arrays import Array
from inkread.core.errors import InputError
from inkread.recognition import ctc

MAX_EDITS = 3


class BkTree:
    """A BK-tree: indexes words by edit distance, so that a search skips most of them."""

    __slots__ = "_children", "_word"

    def __init__(self, word: str) -> None:
        self._word = word
        self._children: dict[int, BkTree] = {}

    def add(self, word: str) -> None:
        node = self
        while distance := Levenshtein.distance(word, node._word):
            if distance not in node._children:
                node._children[distance] = BkTree(word)
            node = node._children[distance]

    def near(self, word: str, radius: int) -> Iterator[str]:
        waiting = [self]
        while waiting:
            node = waiting.pop()
            distance = Levenshtein.distance(word, node._word)
            if distance <= radius:
                yield node._word
            waiting += [each for at, each in node._children.items() if abs(at - distance) <= radius]


class Lexicon:
    """If the alphabet lacks an entry's case or punctuation, the entry is matched without them."""

    def __init__(self, entries: Iterable[str], alphabet: str) -> None:
        self._classes = {character: index for index, character in enumerate(alphabet, 1)}
        self._entries: dict[str, str] = {}
        for entry in (" ".join(entry.split()) for entry in entries):
            if spelling := self._in_alphabet(entry):
                self._entries.setdefault(spelling, entry)
        if not self._entries:
            raise InputError("the lexicon holds no word that the model's alphabet can spell")
        self._tree = BkTree(next(iter(self._entries)))
        for spelling in self._entries:
            self._tree.add(spelling)

    def choose(self, table: Array, reading: str) -> tuple[str, float] | None:
        """The entry with the highest CTC likelihood, and its share among the near entries."""
        near = sorted(self._tree.near(reading, MAX_EDITS)) if reading else []
        if not near:
            return None
        scores = ctc.likelihoods(table, [[self._classes[c] for c in word] for word in near])
        if not scores.any():
            return None
        return self._entries[near[scores.argmax()]], float(scores.max() / scores.sum())

    def _in_alphabet(self, entry: str) -> str:
        letters = (c if c in self._classes else c.swapcase() for c in entry)
        spelling = [c for c in letters if c in self._classes or c.isalnum()]
        return "".join(spelling) if all(c in self._classes for c in spelling) else ""
