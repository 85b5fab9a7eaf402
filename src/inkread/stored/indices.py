"""Finds the lines of each block and cell again, after lines were added, deleted or moved."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

from inkread.core.errors import InputError
from inkread.stored.line_texts import stem

NEAR = 100  # the most empty cells between two lines that are looked past


class Owner(NamedTuple):
    """A cell, or a block that is no table."""

    text: str
    indices: list[int]


def have_shifted(owners: Sequence[Owner], as_read: Sequence[str]) -> bool:
    """An added line was not read, so its text in `as_read` is empty."""
    if not all(0 <= index < len(as_read) for owner in owners for index in owner.indices):
        return True
    texts = [squeezed(stem(text)) for text in as_read]
    strays, short = set(range(len(texts))), []
    for owner in owners:
        own = squeezed(owner.text)
        found = {index for index in owner.indices if texts[index] and texts[index] in own}
        strays -= found
        if found != set(owner.indices):
            short.append((own, owner.indices))
    # One that misses a line has the text of another line, which is itself in the wrong place.
    return any(
        texts[index] == own or (len(texts[index]) > 3 and texts[index] in own)
        for own, indices in short
        for index in strays.difference(indices)
        if texts[index]
    )


def found_again(owners: Sequence[Owner], readings: Sequence[tuple[str, str]]) -> list[Owner]:
    """Looks for each line's text, as read or corrected. Text that no line has was deleted.

    Raises for a line that was read, but is nowhere.
    """
    texts = [squeezed(owner.text) for owner in owners]
    whole = "\0".join(texts) + "\0"
    starts = [0, *accumulate(len(text) + 1 for text in texts)]
    held: list[list[tuple[int, int]]] = [[] for _ in owners]
    taken, end = bytearray(len(whole)), 0
    read = [
        (index, [text for each in own if (text := squeezed(stem(each) or each))])
        for index, own in enumerate(readings)
        if own[0].strip()
    ]
    for (index, wanted), (_, following) in pairwise([*read, (0, [])]):
        places = [range(start, start + len(t)) for t in wanted for start in _find_all(t, whole)]
        places = [place for place in places if not any(taken[place.start : place.stop])]
        if not places:
            raise InputError(
                f"the line {readings[index][0]!r} differs from its block or cell, and lines were "
                'added, deleted or moved; correct the line\'s own "text" instead'
            )
        best = min(places, key=partial(_rank, whole, end, tuple(following)))
        start, end = best.start, best.stop
        taken[start:end] = b"\1" * len(best)
        held[bisect_right(starts, start) - 1].append((start, index))
    return [
        Owner(
            _remaining(owner, taken[start : start + len(owner.text)])
            if owner.indices
            else owner.text,
            indices,
        )
        for owner, start, own in zip(owners, starts, held, strict=False)
        for indices in [[index for _, index in sorted(own)]]
    ]


def squeezed(text: str) -> str:
    return "".join(text.split())


def _find_all(text: str, whole: str) -> list[int]:
    places = [whole.find(text)]
    while places[-1] >= 0:
        places.append(whole.find(text, places[-1] + 1))
    return places[:-1]


def _rank(whole: str, end: int, following: tuple[str, ...], place: range) -> tuple[int, bool, int]:
    """Best is a place between its neighbours, and then the next after `end`, where the last was."""
    start, stop = place.start, place.stop
    follows = 0 <= start - end < NEAR and not whole[end:start].strip("\0-")
    after = whole[stop : stop + 2].lstrip("-")
    fits_after = after.startswith("\0") or whole.startswith(following, stop + (whole[stop] == "-"))
    return -(follows or whole[start - 1] == "\0") - fits_after, start < end, abs(start - end)


def _remaining(owner: Owner, taken: bytearray) -> str:
    """Its text without what no line has taken."""
    kept, place, keeps = [], 0, True
    for character in owner.text:
        if not character.isspace():
            keeps = bool(taken[place]) or (keeps and character == "-" and place > 0)
            place += 1
        kept.append(character * keeps)
    return "".join(kept).rstrip()
