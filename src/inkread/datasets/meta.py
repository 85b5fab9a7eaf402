"""Reads a set's `meta.json`. If it gives no unit (word or line), infers it from the labels."""

import math
from collections.abc import Sequence
from pathlib import Path

from inkread.core.characters import is_wide
from inkread.core.errors import InputError
from inkread.core.json_fields import field
from inkread.datasets.labels import LAYOUT_SCORES, DatasetMeta, LabelledPage
from inkread.datasets.rows import json_in
from inkread.system.files import read_text

META = "meta.json"
MOST_PHRASES = 0.03  # word-level sets have a few regions with a space or a hanzi


def read_meta(folder: Path, pages: Sequence[LabelledPage]) -> DatasetMeta:
    file = next(filter(Path.is_file, (folder / META, folder.resolve().parent / META)), None)
    if file is None:
        return DatasetMeta(words=_are_words(pages))
    try:
        meta = json_in(read_text(file), "JSON")
        unit, weight = field(meta, "unit", str, ""), meta.get("weight", 1)
        if type(weight) not in (int, float) or not 0 <= weight < math.inf:
            raise ValueError('"weight" must be a number, 0 or more')
        scores = tuple(field(meta, "scores", list, [*LAYOUT_SCORES]))
        if any(score not in LAYOUT_SCORES for score in scores):
            raise ValueError(f'"scores" may only list {", ".join(LAYOUT_SCORES)}')
        return DatasetMeta(
            case_faithful=field(meta, "case_faithful", bool, True),
            keeps_spaces=field(meta, "keeps_spaces", bool, True),
            words=unit == "word" if unit else _are_words(pages),
            partial=field(meta, "partial", bool, False),
            weight=float(weight),
            scores=scores,
        )
    except ValueError as error:
        raise InputError(f"{file}: {error}") from error


def _are_words(pages: Sequence[LabelledPage]) -> bool:
    texts = [label.text for page in pages for label in page.regions if label.text]
    phrases = sum(" " in text or any(map(is_wide, text)) for text in texts)
    return phrases < MOST_PHRASES * len(texts)
