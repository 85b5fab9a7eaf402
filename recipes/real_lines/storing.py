"""Writes a set of crops as `train.parquet` and `meta.json`, small enough to send to a GPU host."""

import io
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from inkread.datasets.labels import normalized

type Crop = tuple[Image.Image, str]

WORD_ASPECT = 4  # narrower crops may be read as words, at twice the height of lines
WORD_HEIGHT, LINE_HEIGHT, CHARACTER_HEIGHT = 48, 36, 40
QUALITY = 75


def store(crops: Iterable[Crop], meta: Mapping[str, object], folder: Path) -> str:
    """Returns a line that says how large the set is."""
    texts = ((image, normalized(text)) for image, text in crops)
    rows = [{"image": _encoded(image, text), "text": text} for image, text in texts if text]
    if not rows:  # a set of boxes without text
        return f"{folder.name:18}has no texts"
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / "train.parquet"
    pq.write_table(pa.Table.from_pylist(rows), file, compression="zstd")
    (folder / "meta.json").write_text(json.dumps(meta, ensure_ascii=False, indent=1), "utf-8")
    return f"{folder.name:18}{len(rows):7} crops{file.stat().st_size / 1e6:7.1f} MB"


def _encoded(image: Image.Image, text: str) -> bytes:
    height = WORD_HEIGHT if image.width < WORD_ASPECT * image.height else LINE_HEIGHT
    height = CHARACTER_HEIGHT if len(text) == 1 else height
    if image.height > height:
        width = max(round(image.width * height / image.height), 1)
        image = image.resize((width, height), Image.Resampling.LANCZOS)
    file = io.BytesIO()
    image.save(file, "WEBP", quality=QUALITY)
    return file.getvalue()
