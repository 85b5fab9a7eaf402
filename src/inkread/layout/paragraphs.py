"""Makes paragraphs, headings and list items of the rows of one column."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from inkread.core.characters import is_wide, usual_width
from inkread.core.results import Block, Kind
from inkread.layout import wording
from inkread.layout.boxes import Piece, joined, lines_of

WIDEST_SPACE, WIDEST_TAB = 1.8, 5  # within a line of text; after a list's marker
HEADINGS = 1.75, 1.35, 1.2  # least size of each level, over that of the page's text
LONGEST_HEADING = 3  # rows
LEGIBLE = 0.3  # a stamp or a signature is large, but no heading
INDENT = 0.7
WIDEST_PITCH = 2.5
SHORTEST_FULL_LINE, SHORTEST_WRAPPED_ITEM, SURELY_PROSE = 7, 13, 20


def blocks(rows: Sequence[list[Piece]], body_size: float) -> Iterator[Block]:
    run: list[Piece] = []
    lines = [joined(row) for row in rows]
    pitches = sorted(step for a, b in pairwise(lines) if (step := (b.y - a.y) / a.size) > 0.9)
    widest = min(1.28 * pitches[len(pitches) // 4], WIDEST_PITCH) if pitches else 0
    for row, line in zip(rows, lines, strict=True):
        spread = _is_spread(row)
        if run and (spread or not _is_next_line(run[-1], line, widest, body_size)):
            yield from _wrapped(run, lines, body_size)
            run = []
        if spread:
            yield _block("row", [line])
        else:
            run.append(line)
    yield from _wrapped(run, lines, body_size)


def _is_spread(row: list[Piece]) -> bool:
    for first, second in pairwise(row):
        marks = first is row[0] and wording.MARKER.fullmatch(first.text)
        if second.left - first.right > (WIDEST_TAB if marks else WIDEST_SPACE) * second.size:
            return True
    return False


def _is_next_line(above: Piece, line: Piece, widest_pitch: float, body_size: float) -> bool:
    small, large = sorted((above.size, line.size))
    # A short line's height says little about its size.
    tolerance = 1.2 if large > HEADINGS[-1] * body_size and line.width > 4 * large else 1.4
    close = 0.7 * small < line.y - above.y < widest_pitch * max(large, body_size)
    alike = large < tolerance * small or abs(_advance(line) / _advance(above) - 1) < 0.1
    return close and alike and line.left < above.right and above.left < line.right + 3 * large


def _advance(line: Piece) -> float:
    """A measure of the text's size that, unlike its height, a loose box does not spoil."""
    return max(line.width, 1) / sum(map(usual_width, line.text))


def _wrapped(run: list[Piece], column: list[Piece], body_size: float) -> Iterator[Block]:
    """`run` is evenly spaced lines of one size."""
    if not run:
        return
    size = sorted(line.size for line in run)[(len(run) - 1) // 2]
    level = next((k for k, least in enumerate(HEADINGS, 1) if size > least * body_size), 0)
    field = level == len(HEADINGS) and wording.is_labelled(run[0].text)
    if level and len(run) <= LONGEST_HEADING and not field and all(map(_can_head, run)):
        reach = max(line.width for line in column[:200])
        filled = all(
            line.width > 0.6 * reach and is_wide(line.text[-1]) == is_wide(below.text[0])
            for line, below in pairwise(run)
        )
        for lines in [run] if filled else [[line] for line in run]:
            yield _block("heading", lines, level)
        return
    measure = _Measure(run)
    paragraph = [run[0]]
    for line in [*run[1:], None]:
        if line and measure.continues(paragraph, line):
            paragraph.append(line)
            continue
        yield _block("item" if _is_item(paragraph[0]) else "paragraph", paragraph)
        paragraph = [line] if line else []


def _is_item(line: Piece) -> bool:
    marker = wording.MARKER.match(line.text)
    return marker is not None and any(map(str.isalnum, line.text[marker.end() :]))


def _can_head(line: Piece) -> bool:
    text = line.text
    if wording.LEADER.search(text) or any(span.line.confidence < LEGIBLE for span in line.spans):
        return False
    worded = len(text) > 1 and wording.is_wordy(text) and text[-1] not in "，,。;；"
    return worded and not text[0].islower() and line.height < 2 * line.size


class _Measure:
    """The width that a run of lines was set in, if it was wrapped at all."""

    def __init__(self, run: list[Piece]) -> None:
        self._right = sorted(line.right for line in run)[-1 - len(run) // 10]  # some jut out
        self._width = max(line.width for line in run)
        full = [line for line in run[:-1] if self._right - line.right < 1.1 * line.size]
        running = sum(wording.is_running(line.text) for line in run)
        long = self._width > SURELY_PROSE * run[0].size
        self._justified = len(full) >= max(0.6 * (len(run) - 1), 2)
        self._is_prose = running >= 0.3 * len(run) or (long and self._justified and len(full) > 2)

    def continues(self, paragraph: list[Piece], line: Piece) -> bool:
        last, text = paragraph[-1], line.text
        size, shift = last.size, (line.left - last.left) / last.size
        centred = abs(line.x - last.x) < 0.4 * size and abs(shift) > INDENT
        room = self._width - last.width if centred else self._right - last.right
        if paragraph[1:] and abs(paragraph[-2].right - last.right) < 0.2 * size:
            room = min(room, max(line.right - last.right, 0))  # a narrower passage, as of a quote
        needed = wording.first_word_width(text) + 0.6
        if room > needed * size or last.width < SHORTEST_FULL_LINE * size:
            return False
        if _is_item(line) or wording.LEADER.search(last.text) or not wording.is_wordy(last.text):
            return False
        if text.isascii() and text.isupper() and " " in text and not last.text.isupper():
            return False
        hanging = len(paragraph) == 1 and _is_item(last)
        if hanging and INDENT < shift < WIDEST_TAB:
            return self._is_prose or last.width > SHORTEST_WRAPPED_ITEM * size
        if not centred and (shift > INDENT or shift < (-INDENT if paragraph[1:] else -WIDEST_TAB)):
            return False
        if wording.is_labelled(text) and wording.is_labelled(last.text):
            return False
        settled = self._justified or len(paragraph) > 1 or self._width > SURELY_PROSE * size
        if text[0].isupper() and last.text[-1].isalnum() and not is_wide(last.text[-1]):
            field = len(paragraph) == 1 and wording.is_labelled(last.text)
            return self._is_prose and not field and (settled or last.text[0].islower())
        if wording.ends_sentence(last.text):
            same_script = is_wide(last.text[-1]) == is_wide(text[0])
            return self._is_prose and same_script and settled and not wording.is_labelled(text)
        return self._is_prose or last.text[-1] in ",，、-"


def _block(kind: Kind, rows: list[Piece], level: int = 0) -> Block:
    by_row = [lines_of([row]) for row in rows]
    text = wording.unwrapped(" ".join(line.text for line in lines) for lines in by_row)
    return Block(kind, text, tuple(line for lines in by_row for line in lines), level)
