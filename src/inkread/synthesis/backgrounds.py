"""Background images: the user's photographs, or procedural textures."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from inkread.core.arrays import Array
from inkread.core.errors import InputError
from inkread.synthesis import input_files
from inkread.synthesis.random_values import chance

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
LONGEST_SIDE = 512
TEXTURES, TEXTURE_SIDE = 256, 256


class Backgrounds:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._files = input_files.expand(paths, SUFFIXES)
        for file in self._files:
            with _opened(file):
                pass

    def __len__(self) -> int:
        return len(self._files) or TEXTURES

    def picture(self, index: int) -> Array:
        return _photograph(self._files[index]) if self._files else _texture(index)

    def view(self, width: int, height: int) -> Array:
        """A random crop of a random background, resized and sometimes flipped."""
        image = _cached_picture(self, random.randrange(len(self)))
        scale = min(image.shape[1] / width, image.shape[0] / height, 1.8) * random.uniform(0.55, 1)
        across, down = max(1, int(width * scale)), max(1, int(height * scale))
        x, y = random.randint(0, image.shape[1] - across), random.randint(0, len(image) - down)
        image = cv2.resize(image[y : y + down, x : x + across], (width, height))
        return cv2.flip(image, random.randint(-1, 1)) if chance(0.6) else image


_cached_picture = lru_cache(TEXTURES)(Backgrounds.picture)


@contextmanager
def _opened(file: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(file) as image:
            yield image
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{file}: cannot be read as a picture") from error


def _photograph(file: Path) -> Array:
    with _opened(file) as image:
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        return np.asarray(image.convert("RGB"))


def _texture(index: int) -> Array:
    """Coloured polygons under multi-scale noise. The same index gives the same image."""
    rng, size = np.random.default_rng(index), (TEXTURE_SIDE, TEXTURE_SIDE)
    base, spread = rng.uniform(40, 215) + rng.normal(0, 25, 3), rng.uniform(10, 60)
    image: Array = np.full((*size, 3), base, np.float32)
    for _ in range(rng.choice([0, 4, 12, 40])):
        corners = rng.uniform(0, TEXTURE_SIDE, 2) + rng.normal(0, rng.uniform(8, 80), (4, 2))
        colour = base + rng.normal(0, spread) + rng.normal(0, spread / 2, 3)
        cv2.fillPoly(image, [corners.astype(np.int32)], colour.tolist())
    image = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.4, 2))
    roughness, streak = rng.uniform(0.1, 0.7), rng.choice([1, 1, 8])
    for cells in (3, 8, 24, 96):
        noise = rng.normal(0, 1, (cells, cells // streak + 2, 4)).astype(np.float32)
        layer = (noise[..., :1] + 0.3 * noise[..., 1:]) * (0.6 * spread * (3 / cells) ** roughness)
        image += cv2.resize(layer, size, interpolation=cv2.INTER_CUBIC)
    return np.ascontiguousarray(np.rot90(image.clip(0, 255).astype(np.uint8), index))
