"""Reads a page with inkread, and puts the lines that it finds into the true blocks."""

import random
from dataclasses import replace
from itertools import groupby, product
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
from conventions import MARGIN
from parts import Box, DoubtfulError, Part

from inkread import Block, Cell, Line, Page, Reader, Table
from inkread.core.arrays import Array
from inkread.core.results import bounds
from inkread.layout.wording import unwrapped
from inkread.layout.words import part_of

DPI, CROP_DPI = (100, 200), (75, 150)
REACH = 7  # points from a character to the text that it belongs to
MOST_LOST = 6  # characters that belong to no block
TEXT_IN_FIGURE = 0.16  # of its area; with more, it is likely a picture of text or of a table
FINENESS = 2  # cells of the map of blocks, per point


def _scanned(page: pypdfium2.PdfPage, crop: Box | None, dice: random.Random) -> tuple[bytes, Array]:
    """A JPEG, and the transform from points to its pixels. Half of whole pages are damaged."""
    scale = dice.uniform(*(CROP_DPI if crop else DPI)) / 72 * min(1, 850 / max(page.get_size()))
    pixels = page.render(scale).to_numpy()[..., :3]
    height, width = pixels.shape[:2]
    turn: Array = np.eye(2, 3)
    quality = 92
    if crop:
        left, top = (max(round((edge - dice.uniform(2, 5)) * scale), 0) for edge in crop[:2])
        right, bottom = (round((edge + dice.uniform(2, 5)) * scale) for edge in crop[2:])
        pixels, turn[:, 2] = pixels[top:bottom, left:right], (-left, -top)
    elif dice.random() < 0.5:
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), dice.gauss(0, 0.7), 1)
        pixels = cv2.warpAffine(pixels, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
        if dice.random() < 0.5:
            pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        pixels = cv2.GaussianBlur(pixels, (0, 0), dice.uniform(0.15, 0.45) * scale)
        light = np.random.default_rng(dice.getrandbits(32)).uniform(0.85, 1, (3, 3))
        shade = cv2.resize(light.astype(np.float32), (width, height))[..., None]
        pixels = (pixels * shade + dice.uniform(0, 30)).clip(0, 255).astype(np.uint8)
        quality = dice.randint(30, 85)
    jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
    return jpeg, turn * (scale, scale, 1)


def from_pixels(
    reader: Reader, page: pypdfium2.PdfPage, parts: list[Part], dice: random.Random
) -> tuple[Page, bytes]:
    """A table that is the only part is cut out of the page."""
    crop = parts[0].box if len(parts) == 1 and parts[0].cells else None
    jpeg, to_pixels = _scanned(page, crop, dice)
    return _labelled(reader.read(jpeg).pages[0], parts, to_pixels, page.get_size()), jpeg


def from_own_text(
    reader: Reader, page: pypdfium2.PdfPage, parts: list[Part], file: Path, number: int
) -> tuple[Page, bytes]:
    read = reader.read(file, pages=[number]).pages[0]
    scale = read.width / page.get_width()
    labelled = _labelled(read, parts, np.eye(2, 3) * scale, page.get_size())
    pixels = page.render(scale).to_numpy()[: read.height, : read.width, :3]
    return replace(labelled, number=1), cv2.imencode(".jpg", pixels)[1].tobytes()


def _labelled(read: Page, parts: list[Part], to_pixels: Array, size: tuple[float, float]) -> Page:
    if read.angle:
        raise DoubtfulError("read as turned")
    units = [unit for part in parts for unit in [s.content for s in part.cells] or [part]]
    to_points = cv2.invertAffineTransform(to_pixels)
    owners, body = _map(units, size), Box.around(p.box for p in parts if p.kind != "running_head")
    found: dict[Part, list[tuple[Box, Line]]] = {unit: [] for unit in units}
    above, below, lost = [], [], 0
    for line in read.lines:
        centres = np.array([np.mean(char.polygon, 0) for char in line.chars])
        x, y = (centres @ to_points[:, :2].T + to_points[:, 2]).T
        rows, columns = (y * FINENESS).astype(int), (x * FINENESS).astype(int)
        own = owners[rows.clip(0, owners.shape[0] - 1), columns.clip(0, owners.shape[1] - 1)]
        if (known := np.flatnonzero(own >= 0)).size:
            own = own[known[abs(np.arange(len(own))[:, None] - known).argmin(1)]]
        elif y.max() < min(body.top, MARGIN * size[1]):
            above.append(Block("running_head", line.text, (line,)))
        elif y.min() > max(body.bottom, (1 - MARGIN) * size[1]):
            below.append(Block("running_head", line.text, (line,)))
        else:
            lost += len(own)
        start = 0
        for owner, run in groupby(own.tolist()) if known.size else ():
            stop = start + len(list(run))
            box = Box(x[start], y[start], x[stop - 1], y[stop - 1])
            is_whole = stop - start == len(own)
            found[units[owner]].append((box, line if is_whole else part_of(line, start, stop)))
            start = stop
    lines = {unit: _in_rows(own, unit.size) for unit, own in found.items()}
    _check(read, lines, lost, float(np.hypot(*to_pixels[0, :2])))
    blocks = (_block(part, lines, to_pixels) for part in parts)
    kept = [block for block in blocks if block.lines or block.kind == "figure"]
    return replace(read, blocks=(*above, *kept, *below))


def _map(units: list[Part], size: tuple[float, float]) -> Array:
    """For each place, the index of the nearest block or cell, or -1 if none is in reach."""
    owners = np.full((round(size[1] * FINENESS), round(size[0] * FINENESS)), -1, np.int32)
    areas = [
        (box, index)
        for index, unit in enumerate(units)
        for box in (
            [unit.box]
            if unit.kind in ("figure", "formula")
            else unit.drawn + [line.box for line in unit.lines]
        )
    ]
    for reach, (box, index) in product((REACH, REACH / 2, 1.5, 0), areas):
        left, top = (max(round((edge - reach) * FINENESS), 0) for edge in box[:2])
        right, bottom = (round((edge + reach) * FINENESS) for edge in box[2:])
        owners[top:bottom, left:right] = index
    return owners


def _in_rows(lines: list[tuple[Box, Line]], size: float) -> tuple[Line, ...]:
    rows: list[list[tuple[Box, Line]]] = []
    for each in sorted(lines, key=lambda each: each[0].y):
        if not rows or each[0].y - rows[-1][0][0].y > 0.6 * size:
            rows.append([])
        rows[-1].append(each)
    return tuple(line for row in rows for _, line in sorted(row, key=lambda each: each[0].x))


def _check(read: Page, lines: dict[Part, tuple[Line, ...]], lost: int, scale: float) -> None:
    if lost > MOST_LOST:
        raise DoubtfulError("text outside the blocks")
    texts = [unit for unit in lines if unit.kind not in ("figure", "formula")]
    seen = sum(len(line.chars) for unit in texts for line in lines[unit])
    if seen < 0.8 * sum(len(unit.inked) for unit in texts):
        raise DoubtfulError("text that is hidden or was not read")
    for unit, own in lines.items():
        if unit.kind == "figure":
            boxes = [Box(*bounds([line.polygon])) for line in own]
            area = sum(box.width * box.height for box in boxes) / scale**2
            if area > TEXT_IN_FIGURE * unit.box.width * unit.box.height and len(own) > 1:
                raise DoubtfulError("a picture of text")


def _block(part: Part, lines: dict[Part, tuple[Line, ...]], to_pixels: Array) -> Block:
    if part.cells:
        return _table(part, lines)
    texts = [line.text for line in lines[part]]
    if part.kind not in ("figure", "formula"):
        text = "\n".join(texts) if part.kind == "code" else unwrapped(texts)
        return Block(part.kind, text, lines[part], part.level)
    left, top, right, bottom = part.box
    corners = np.array([(left, top, 1), (right, top, 1), (right, bottom, 1), (left, bottom, 1)])
    polygon = tuple((x, y) for x, y in (corners @ to_pixels.T).round(1).tolist())
    return Block(part.kind, " ".join(texts), lines[part], polygon=polygon)


def _table(part: Part, lines: dict[Part, tuple[Line, ...]]) -> Block:
    cells = []
    for slot in part.cells:
        place = slot.rows.start, slot.columns.start, len(slot.rows), len(slot.columns)
        own = lines[slot.content]
        cells.append(Cell(*place, unwrapped(line.text for line in own), own))
    taken = {place for slot in part.cells for place in product(slot.rows, slot.columns)}
    grid = product(*(range(max(axis) + 1) for axis in zip(*taken, strict=True)))
    cells += [Cell(row, column, 1, 1, "", ()) for row, column in grid if (row, column) not in taken]
    cells.sort(key=lambda cell: (cell.row, cell.column))
    rows = groupby((cell for cell in cells if cell.text), lambda cell: cell.row)
    text = "\n".join(" ".join(cell.text for cell in row) for _, row in rows)
    own = tuple(line for cell in cells for line in cell.lines)
    return Block("table", text, own, table=Table(tuple(cells), part.header_rows))
