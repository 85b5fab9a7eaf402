"""Homographies (3, 3) in coordinates where pixel i covers [i, i + 1)."""

import math
import random
from random import uniform

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.synthesis.random_values import chance


def shift(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def view(
    degrees: float, scale: float = 1.0, stretch: float = 1.0, shear: float = 0.0, depth: float = 0.0
) -> Array:
    """Rotates, scales and shears about the origin. `depth` bounds random perspective, per px."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    turn = [[cos, -sin, 0], [sin, cos, 0], [uniform(-depth, depth), uniform(-depth, depth), 1]]
    matrix: Array = np.array(turn) @ [[scale * stretch, scale * shear, 0], [0, scale, 0], [0, 0, 1]]
    return matrix


def transform(points: Array, matrix: Array) -> Array:
    """Applies a homography to points (..., 2)."""
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    divided: Array = moved[..., :2] / moved[..., 2:]
    return divided


def warp(image: Array, matrix: Array, onto: Array) -> Array:
    """Draw `image` over `onto`."""
    matrix = shift(-0.5, -0.5) @ matrix @ shift(0.5, 0.5)
    size, border = (onto.shape[1], len(onto)), cv2.BORDER_TRANSPARENT
    if matrix[2, :2].any():
        return cv2.warpPerspective(image, matrix, size, onto, borderMode=border)
    return cv2.warpAffine(image, matrix[:2], size, onto, borderMode=border)


def page_angle() -> float:
    """In degrees: mostly upright or a little skewed; at times sideways, upside down or anything."""
    if chance(0.07):
        return uniform(-180, 180)
    skews = [0, random.gauss(0, 1.5), random.gauss(0, 5), uniform(-30, 30)]
    skew = random.choices(skews, [42, 33, 17, 8])[0]
    return skew + random.choices([0, 90, 180, 270], [87, 4, 5, 4])[0]
