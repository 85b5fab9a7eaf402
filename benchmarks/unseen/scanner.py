"""Makes a poor scan of a page. It shares no code with the degradation used in training."""

import cv2
import numpy as np

LEAST_LINE_HEIGHT = {False: 17, True: 22}  # pixels, by whether the page is Chinese


def poor_scan(
    pixels: np.ndarray, polygons: np.ndarray, rng: np.random.Generator, *, chinese: bool
) -> tuple[bytes, np.ndarray]:
    """Returns a JPEG file, and the (lines, 4, 2) polygons moved to match."""
    # Damage scales with the size of the page's small print, so that all of it stays legible.
    line_height = np.percentile(polygons[:, 3, 1] - polygons[:, 0, 1], 20)
    shrink = min(1, max(rng.uniform(0.5, 0.75), LEAST_LINE_HEIGHT[chinese] / line_height))
    page, polygons = _skewed(pixels, polygons, rng.choice([-1, 1]) * rng.uniform(0.3, 1.8))
    if rng.random() < 0.7:
        page = cv2.cvtColor(page, cv2.COLOR_BGR2GRAY)
    blur = line_height * rng.uniform(0.03, 0.046) * (0.8 if chinese else 1)
    page = cv2.GaussianBlur(page.astype(np.float32), (0, 0), blur)
    page = cv2.resize(page, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    page = np.atleast_3d(page)
    height, width, channels = page.shape

    is_black_on_white = np.median(page) > 245 and np.mean(page < 200) < 0.12
    can_be_bilevel = channels == 1 and is_black_on_white and line_height * shrink >= 20
    if can_be_bilevel and rng.random() < 0.5:
        # Scanners sharpen before they threshold; without that, bold hanzi fill in.
        page += 2.5 * (page - cv2.GaussianBlur(page, (0, 0), 2 * blur * shrink)[..., None])
        threshold, _ = cv2.threshold(page.clip(0, 255).astype(np.uint8), 0, 255, cv2.THRESH_OTSU)
        page = 255.0 * (page + rng.normal(0, 9, page.shape) > threshold)
        page[rng.random(page.shape) < 1e-4] = 0  # dust
    else:
        lighting = rng.uniform(0.78, 1, (4, 3)).astype(np.float32)
        paper = cv2.resize(lighting, (width, height), interpolation=cv2.INTER_CUBIC)[..., None]
        tint = np.array([0.92, 0.98, 1]) if channels == 3 else 1
        black = rng.uniform(10, 45)
        page = (black + page * (1 - black / 255)) * paper * tint
        page += rng.normal(0, rng.uniform(5, 12), (height, width, 1))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 56))]
    _, file = cv2.imencode(".jpg", page.clip(0, 255).astype(np.uint8), quality)
    return file.tobytes(), polygons * shrink


def _skewed(
    pixels: np.ndarray, polygons: np.ndarray, degrees: float
) -> tuple[np.ndarray, np.ndarray]:
    """Rotates the page, on a sheet large enough to keep the corners."""
    height, width = pixels.shape[:2]
    margin = np.ceil(np.array([height, width]) * np.sin(np.radians(abs(degrees))) / 2).astype(int)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    turn[:, 2] += margin
    size = (np.array([width, height]) + 2 * margin).tolist()
    paper = np.median(pixels[::8, ::8], axis=(0, 1)).tolist()
    page = cv2.warpAffine(pixels, turn, size, flags=cv2.INTER_CUBIC, borderValue=paper)
    return page, polygons @ turn[:, :2].T + turn[:, 2]
