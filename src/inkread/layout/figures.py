"""Finds what takes up room on a page without being text: pictures, drawings and long rules."""

from collections.abc import Sequence

import cv2
import numpy as np

from inkread.layout.boxes import Figure, Piece
from inkread.layout.ink import Ink

LEAST_CONTRAST = 14  # grey levels
NARROWEST = 4
MOST_PROSE = 2  # lines inside it; with more, it is a frame or a tint behind the text


def find(ink: Ink, pieces: Sequence[Piece]) -> list[Figure]:
    prose = np.array([(piece.x, piece.y) for piece in pieces if piece.is_prose])
    if len(prose) <= MOST_PROSE:
        return []
    size = [max(side // 2, 1) for side in ink.grey.shape[::-1]]
    grey, covered = (cv2.resize(each, size) for each in (ink.grey, ink.text))
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    marked = cv2.subtract(cv2.threshold(edges, LEAST_CONTRAST, 255, cv2.THRESH_BINARY)[1], covered)
    marked = cv2.threshold(marked, 254, 255, cv2.THRESH_BINARY)[1]
    found = []
    for outline in cv2.findContours(marked, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        if (
            2 * width < ink.pixels(NARROWEST) or cv2.contourArea(outline, oriented=True) > 0
        ):  # a hole
            continue
        low, high = ink.to_frame(2 * np.array([(x, y), (x + width, y + height)]))
        if ((low < prose) & (prose < high)).all(1).sum() <= MOST_PROSE:
            (left, top), (right, bottom) = low.tolist(), high.tolist()
            found.append(Figure(left, right, (top + bottom) / 2, bottom - top, ink.size))
    return found
