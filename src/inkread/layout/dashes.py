"""Finds a lone level stroke just beyond a line's end. The detector misses a thin 一 or a minus.

Distances are in heights of the line.
"""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid
from inkread.core.transcript import AnyDraft, Transcript

ROWS, COLUMNS, REACH = 20, 20, 2.0  # the samples beyond an end, and how far they go
HALF_HEIGHT, MIDDLE = 0.42, slice(6, 15)  # of the sampled strip; the rows in which a stroke lies
LARGEST = 48  # pixels of a line's height in the copy that is sampled
CONTRAST, PLAIN = 35, 0.45  # grey levels; the most contrast of the other rows, over a stroke's
NEAREST, SHORTEST, LONGEST, CLEAR = 0.5, 0.25, 1.25, 0.3  # its start, its length, the gap after it
SURE_ONE, SURE_MINUS = 0.6, 0.9  # confidences; a false minus does more harm
# The texts that may have lost a stroke, and those with one: at the start, and at the end.
_MAY_LACK = re.compile(r"^(?:[$€£¥￥]?\d|[丁-\u9fff、])"), re.compile(r"[丁-\u9fff]$")
_ADDED = re.compile(r"[-–](?= ?[$€£¥￥]?\d)|一(?=[丁-\u9fff、])"), re.compile("(?<=[丁-\u9fff])一$")


def extended[Draft: AnyDraft](
    page: Pyramid, drafts: dict[Band, Draft], read: Callable[[list[Band]], dict[Band, Draft]]
) -> dict[Band, Draft]:
    """Lengthens each line over such a stroke, if it then reads the same with a minus or a 一."""
    ends = [
        (band, onwards)
        for band, draft in drafts.items()
        for onwards, pattern in enumerate(_MAY_LACK)
        if not band.vertical and pattern.search(draft.transcript.text)
    ]
    drafts = dict(drafts)
    for index, longer in _extensions(page, ends):
        band, onwards = ends[index]
        for new, draft in read([longer] if band in drafts else []).items():
            if _is_added(drafts[band].transcript, draft.transcript, bool(onwards)):
                del drafts[band]
                drafts[new] = draft
    return drafts


def _is_added(old: Transcript, new: Transcript, onwards: bool) -> bool:
    """Whether `new` is `old` with a minus or a 一 at that end."""
    stroke = _ADDED[1].search(new.text) if onwards else _ADDED[0].match(new.text)
    if not stroke:
        return False
    if new.confidences[stroke.start()] < (SURE_ONE if stroke[0] == "一" else SURE_MINUS):
        return False
    rest = new.text[:-1] if onwards else new.text[1:]
    return rest.replace(" ", "") == old.text.replace(" ", "")


def _extensions(page: Pyramid, places: Sequence[tuple[Band, int]]) -> Iterator[tuple[int, Band]]:
    """The index of each place that has such a stroke, and its band with the stroke in it.

    A place is a band, and 0 for its start or 1 for its end.
    """
    if not places:
        return
    bands, onwards = zip(*places, strict=True)
    ends = np.array([b.edges[:, -1 if on else 0] for b, on in zip(bands, onwards, strict=True)])
    middle, down = ends.mean(1), ends[:, 1] - ends[:, 0]
    outwards = down[:, ::-1] * (1, -1) * np.where(onwards, 1, -1)[:, None]
    image, factor = page.reduced(2 * float(np.median(np.hypot(*down.T))) / LARGEST)
    step = REACH / COLUMNS
    xs, ys = (np.arange(COLUMNS) + 0.5) * step, np.linspace(-HALF_HEIGHT, HALF_HEIGHT, ROWS)
    points = middle.T[..., None, None] + down.T[..., None, None] * ys[:, None]
    points = (points + outwards.T[..., None, None] * xs) / factor
    x, y = (points[k].astype(int).clip(0, image.shape[1 - k] - 1) for k in (0, 1))
    grey = image[y, x, 1].astype(np.int16)
    contrast = abs(grey - (grey[:, :1] + grey[:, -1:]) // 2)
    stroke = contrast[:, MIDDLE].max(1)
    is_thin = (contrast > PLAIN * stroke[:, None]).sum(1) <= ROWS // 4
    others = np.maximum(contrast[:, : MIDDLE.start].max(1), contrast[:, MIDDLE.stop :].max(1))
    found = (stroke > CONTRAST) & is_thin & (others < PLAIN * stroke)
    for index in np.flatnonzero(found[:, : round(NEAREST / step)].any(1)).tolist():
        first = int(found[index].argmax())
        last = first + int(np.append(found[index, first:], False).argmin())
        beyond = found[index, last : last + round(CLEAR / step) + 3]
        if SHORTEST < (last - first + (first == 0)) * step < LONGEST and not beyond.any():
            band, extra = bands[index], (last + 0.5) * step * bands[index].height
            known = np.array(band.distances)
            known[-1 if onwards[index] else 0] += extra if onwards[index] else -extra
            yield index, Band(band.edges_at(known), band.score)
