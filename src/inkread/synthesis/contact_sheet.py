"""A contact sheet: the first samples of a set in one image, for checking by eye."""

import math

import cv2
import numpy as np

from inkread.core import imaging
from inkread.core.arrays import Array, Rgb
from inkread.synthesis.page.canvas import Canvas
from inkread.synthesis.page.colours import flat
from inkread.synthesis.pages import Drawing
from inkread.synthesis.resources import Resources
from inkread.synthesis.typesetting import TextStyle, typeset

CROPS, PAGES = 100, 12  # how many are shown
WIDTH, GAP, THUMBNAIL = 1600, 12, 512  # px
CAPTION_EM = 16
GROUND, CAPTION, LINE, IGNORED = (236, 236, 236), (0, 0, 160), (0, 190, 0), (255, 0, 0)


def captioned(resources: Resources, rgb: Rgb, text: str) -> Array:
    font = resources.fonts.plainest
    ink = typeset(resources, text, TextStyle(font, font, CAPTION_EM, space=0.4), 1000)
    if ink is None:
        return rgb
    caption = ink.mask[CAPTION_EM - 2 : CAPTION_EM * 5 // 2, int(ink.box[0]) :]
    height, width = rgb.shape[:2]
    cell = flat(max(width, caption.shape[1]), height + len(caption), GROUND)
    cell[:height, :width] = rgb
    Canvas(resources, cell, GROUND).paint(caption, 0, height, CAPTION)
    return cell[:, : WIDTH - 2 * GAP]


def outlined(drawing: Drawing) -> Array:
    """A thumbnail with the labels outlined. A dot marks the top left of each line's text."""
    height, width = drawing.rgb.shape[:2]
    scale = min(THUMBNAIL / max(height, width), 1)
    size = math.ceil(width * scale), math.ceil(height * scale)
    cell = imaging.resize(drawing.rgb, *size).copy()
    lines = [(band.outline * scale).astype(np.int32) for band, _ in drawing.lines]
    cv2.polylines(
        cell, [(each * scale).astype(np.int32) for each in drawing.ignored], True, IGNORED
    )
    cv2.polylines(cell, lines, True, LINE)
    for outline in lines:
        cv2.circle(cell, outline[0].tolist(), 2, LINE, cv2.FILLED)
    return cell


def sheet(cells: list[Array]) -> Array:
    """Packs `cells` from left to right, wrapping into rows."""
    places, x, y, bottom = [], GAP, GAP, GAP
    for cell in cells:
        if x + cell.shape[1] + GAP > WIDTH:
            x, y = GAP, bottom
        places.append(np.s_[y : y + len(cell), x : x + cell.shape[1]])
        x, bottom = x + cell.shape[1] + GAP, max(bottom, y + len(cell) + GAP)
    rgb = flat(WIDTH, bottom, GROUND)
    for place, cell in zip(places, cells, strict=True):
        rgb[place] = cell
    return rgb
