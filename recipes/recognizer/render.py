"""Ink masks of synthetic lines, on the CPU: glyph layout, clutter and geometry, but no colour."""

import csv
import json
import math
import random
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from random import uniform

import cv2
import foreign
import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont
from texts import LEADER, ROW_OF_DOTS, is_han

EM = 36
PRINT_KINDS = {
    "sans": 1,
    "serif": 1.3,
    "fangsong": 1.5,
    "kai": 0.8,
    "mono": 0.6,
    "round": 0.2,
    "pixel": 0.25,
    "hand": 0.12,
    "display": 0.03,
    "wild": 0,
}
SCENE_KINDS = {
    "sans": 1.5,
    "serif": 0.7,
    "fangsong": 0.3,
    "kai": 0.7,
    "mono": 0.2,
    "round": 1,
    "pixel": 0.15,
    "hand": 0.6,
    "display": 1.0,
    "wild": 0.25,
}
KERNED = re.compile(r"[TVWY][Aacegorsuy.,-]|[AL][TVWYvwy’]|[FP][A.,]|[rvwy][.,]|’[sd]")


def chance(probability: float) -> bool:
    return random.random() < probability


@dataclass
class Ink:
    mask: np.ndarray
    text: str
    centres: np.ndarray  # x of each character
    box: tuple[float, float, float, float]  # left, top, right, bottom
    em: int
    sideways: bool = False


class Fonts:
    def __init__(self, assets: Path, alphabet: list[str]) -> None:
        self.folder = assets / "fonts"
        with (assets / "fonts.tsv").open(encoding="utf-8") as table:
            self.rows = list(csv.DictReader(table, delimiter="\t"))
        drawable = alphabet + sorted(foreign.LETTERS)
        self.classes = {c: i for i, c in enumerate(drawable)}
        self.covers = self.read_coverage(assets / "coverage.npz", drawable)
        self.widest = int(
            (self.covers.sum(1) * [row["kind"] == "sans" for row in self.rows]).argmax()
        )
        self.face, self.glyph = lru_cache(8000)(self.face), lru_cache(1_200_000)(self.glyph)
        self.monospaced = [
            index
            for index, row in enumerate(self.rows)
            if (row["script"], row["kind"]) == ("latin", "mono")
        ]
        self.odds = {
            (script, scene): np.cumsum(
                [kinds.get(r["kind"], 0.3) * (r["script"] == script) for r in self.rows]
            )
            for script in ("cjk", "latin")
            for scene, kinds in ((False, PRINT_KINDS), (True, SCENE_KINDS))
        }

    def read_coverage(self, cache: Path, alphabet: list[str]) -> np.ndarray:
        key = json.dumps([[row["file"] for row in self.rows], alphabet])
        if cache.exists() and np.load(cache)["key"] == key:
            return np.load(cache)["covers"]
        maps = (
            TTFont(self.folder / row["file"], lazy=True).getBestCmap() or {} for row in self.rows
        )
        covers = np.array([[bool(c) and ord(c) in cmap for c in alphabet] for cmap in maps])
        np.savez_compressed(cache, key=key, covers=covers)
        return covers

    def pick(self, script: str, scene: bool) -> int:
        odds = self.odds[script, scene]
        return int(odds.searchsorted(random.random() * odds[-1], side="right"))

    def covering(self, letters: list[str]) -> int | None:
        """Any font that has all of `letters`."""
        fonts = np.flatnonzero(self.covers[:, [self.classes[c] for c in letters]].all(1))
        return int(random.choice(fonts)) if len(fonts) else None

    def face(self, font: int, em: int) -> ImageFont.FreeTypeFont:
        return ImageFont.truetype(
            self.folder / self.rows[font]["file"], em, layout_engine=ImageFont.Layout.BASIC
        )

    def glyph(
        self, font: int, em: int, character: str
    ) -> tuple[np.ndarray, int, int, float] | None:
        """Bitmap, its offset from the pen on the baseline, and the advance."""
        if character not in self.classes:
            return None
        if self.covers[font, self.classes[character]]:
            page = Image.new("L", (em * 3, em * 2))
            try:
                ImageDraw.Draw(page).text(
                    (em // 2, em * 3 // 2), character, 255, self.face(font, em), anchor="ls"
                )
            except OSError:  # broken hinting program
                return None
            if box := page.getbbox():
                advance = self.face(font, em).getlength(character)
                return np.array(page.crop(box)), box[0] - em // 2, box[1] - em * 3 // 2, advance
        return None if font == self.widest else self.glyph(self.widest, em, character)


def jostle(
    glyph: tuple[np.ndarray, int, int, float], turn: bool
) -> tuple[np.ndarray, int, int, float]:
    """A glyph of a logo: tilted and resized a little, or enlarged as an initial."""
    bitmap, left, top, advance = glyph
    scale, angle = (uniform(0.82, 1.18), uniform(-14, 14)) if turn else (uniform(1.15, 1.4), 0)
    size = [max(round(side * scale), 1) for side in bitmap.shape[::-1]]
    moved = np.array(
        Image.fromarray(bitmap).resize(size).rotate(angle, Image.Resampling.BILINEAR, expand=True)
    )
    if len(moved) > 2 * EM:
        return glyph
    return moved, round(left * scale), round(top * scale), advance * scale


def leader(
    fonts: Fonts, font: int, em: int, pen: float, room: float
) -> tuple[list[tuple[np.ndarray, int, int]], float]:
    """A row of dots from `pen` that fills about `room`, and where it ends."""
    bitmap, left, top, advance = fonts.glyph(font, em, ".") or fonts.glyph(fonts.widest, em, ".")
    pitch = max(min(advance, 0.6 * em) * random.choice([1, 1, 1.3, 2, 2.7]), 0.2 * em)
    pitch = min(pitch, max(room / 9, 0.2 * em))
    count = max(int(max(room, 2.6 * em) / pitch), 9)
    start = pen + em * random.choice([0, uniform(0, 0.5)])
    y = min(2 * em + top - (int(0.3 * em) if chance(0.2) else 0), 3 * em - len(bitmap))
    dots = [(bitmap, int(start + left + step * pitch), y) for step in range(count)]
    return dots, start + count * pitch + em * random.choice([0, uniform(0, 0.8)])


def typeset(fonts: Fonts, text: str, ems: float, scene: bool) -> Ink | None:
    """Lay out as much of `text` as fits in `ems`."""
    text = ROW_OF_DOTS.sub(LEADER, text).strip(" ")
    chinese = any(map(is_han, text))
    main = fonts.pick("cjk" if chinese or chance(0.1) else "latin", scene)
    latin = fonts.pick("latin", False) if chinese and chance(0.45) else main
    if not chinese and any(mark in text for mark in "_=") and chance(0.6):
        main = latin = random.choice(fonts.monospaced)
    unread = [c for c in text if c in foreign.LETTERS]
    abroad = fonts.covering(unread) if unread else None
    if unread and abroad is None:
        return None
    if unread and chinese:
        main = latin = abroad
    if fonts.rows[latin]["caps_only"] == "1":
        text = "".join(c if c in foreign.LETTERS else c.upper() for c in text)
    em = (
        random.choice((12, 14, 16, 20)) if not scene and chance(0.1) else EM
    )  # small sizes show hinting
    tracking = em * (
        uniform(0.1, 0.9 if chinese else 0.4) if chance(0.12) else uniform(-0.05, 0.07)
    )
    space = (
        em * (uniform(0.22, 0.42) if chance(0.7) else uniform(0.4, 1.1)) + max(tracking, 0) * 0.8
    )
    typographic = chance(0.25 if scene else 0.55)  # as a word processor or a browser sets it
    if typographic:
        tracking, space = 0, em * (uniform(0.18, 0.33) if chance(0.8) else uniform(0.33, 0.6))
    if fonts.rows[latin]["kind"] == "mono":
        space = max(space, 0.55 * em)
    wobble = em * uniform(0.02, 0.08) if fonts.rows[main]["kind"] == "hand" and chance(0.5) else 0
    vertical = chinese and LEADER not in text and chance(0.09 if scene else 0.035)
    upright_latin = vertical and chance(0.5)
    playful = scene and not vertical and not unread and chance(0.1)
    if scene and not chinese and not typographic and chance(0.15):
        tracking = em * uniform(-0.11, -0.04)  # letters that touch
    squeeze_marks, restless = chance(0.3), chance(0.12)

    placed, label, centres = [], [], []
    pen = float(em)
    for index, character in enumerate(text):
        if character == LEADER:
            room = (ems + 1) * em - pen - (0.65 * (len(text) - index) + 1.3) * em
            if room < 2 * em:
                break
            dots, end = leader(fonts, latin, em, pen, room)
            marks = " ... "[not label or label[-1] == " " :]
            placed += dots
            label += marks
            centres += [*(pen + em * np.array([0.1, 0.6, 1.2, 1.8])), end - 0.15 * em][
                -len(marks) :
            ]
            pen, ems = end, max(ems, end / em + 2)
            continue
        if character == " ":
            if unread and (not label or label[-1] == " "):
                pen += space
            elif label and label[-1] != " ":
                label.append(" ")
                centres.append(pen + space / 2)
                pen += space * (1.6 if is_han(label[-2]) and is_han(text[index + 1]) else 1)
                if len(label) == 2 and not label[0].isalnum():  # the indent after a bullet
                    pen += em * uniform(0, 0.8)
            if (
                restless
                and chance(0.3)
                and fonts.rows[other := fonts.pick("latin", False)]["caps_only"] != "1"
            ):
                latin = other  # emphasis, code
            continue
        han = is_han(character)
        font = main if han or character in "“”‘’—…·" else latin
        read, drawn = character not in foreign.LETTERS, character
        if typographic and index and fonts.rows[font]["kind"] in ("sans", "serif"):
            pair = text[index - 1 : index + 1]
            if KERNED.match(pair):
                pen -= em * uniform(0.02, 0.1)
            elif pair in ("fi", "fl", "ff") and chance(0.7):  # a ligature
                pen -= em * uniform(0.02, 0.06)
                drawn = "ı" if pair == "fi" and fonts.covers[font, fonts.classes["ı"]] else drawn
        glyph = fonts.glyph(font if read else abroad, em, drawn)
        if glyph is None:
            continue
        bitmap, left, top, advance = glyph
        if playful or (scene and not chinese and not placed and chance(0.06)):
            bitmap, left, top, advance = jostle(glyph, playful)
        if vertical and (
            han or not read or (upright_latin and character.isalnum())
        ):  # a column turned counter-clockwise
            bitmap = np.rot90(bitmap)
            left, top, advance = (
                (em - bitmap.shape[1]) // 2,
                -int(0.36 * em) - bitmap.shape[0] // 2,
                em,
            )
        elif squeeze_marks and character in "，。、；：）》":
            advance = max(advance * 0.6, left + bitmap.shape[1] + 1)
        if placed and pen + advance > (ems + 1) * em:
            if unread or LEADER in text:
                break
            if " " in label[len(label) // 2 :] and not chinese and chance(0.9):
                while label.pop() != " ":
                    placed.pop()
            break
        lift = int(random.gauss(0, wobble)) if wobble else 0
        placed.append(
            (
                bitmap,
                max(int(pen + left), 0),
                min(max(em * 2 + top + lift, 0), em * 3 - len(bitmap)),
            )
        )
        if read:
            label.append(character)
            centres.append(pen + left + bitmap.shape[1] / 2)
            pen += tracking if han or not chinese else min(tracking, 0.1 * em)
        pen += advance
    if not placed:
        return None

    left, right = min(x for _, x, _ in placed), max(x + b.shape[1] for b, x, _ in placed)
    top, bottom = min(y for _, _, y in placed), max(y + len(b) for b, _, y in placed)
    mask = np.zeros((em * 3, right + em), np.uint8)
    for bitmap, x, y in placed:
        window = mask[y : y + bitmap.shape[0], x : x + bitmap.shape[1]]
        np.maximum(window, bitmap, out=window)
    if bottom - top < 0.5 * em or chinese or chance(0.3):
        top, bottom = min(top, em * 1.25), max(bottom, em * 2.1)
    said = "".join(label).rstrip()
    return Ink(
        mask,
        said,
        np.array(centres[: len(said)]),
        (left, top, right, bottom),
        em,
        vertical and any(map(is_han, said)),
    )


def add_clutter(ink: Ink, neighbour: Ink | None, scene: bool, cell: bool) -> None:
    """Stroke weight, the text all round, underlines and table rules."""
    mask, em = ink.mask, ink.em
    left, top, right, bottom = map(int, ink.box)
    if em == EM and chance(0.2):
        bolder = cv2.dilate(mask, np.ones(random.choice([(2, 2), (1, 2), (2, 3)]), np.uint8))
        cv2.addWeighted(mask, 0.25, bolder, 0.75, 0, dst=mask)
    elif em == EM and scene and ink.text.isascii() and chance(0.12):
        brush = random.choice([(3, 3), (1, 4), (4, 1), (3, 4)])
        heavy = cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, brush))
        if heavy[top:bottom, left:right].mean() < 150:  # or the counters fill in
            mask[:] = heavy
    if scene and neighbour is not None and neighbour.em == em and chance(0.12):
        # Slivers of the words on either side: too little of a letter to read.
        first, _, last, _ = map(int, neighbour.box)
        width, gap = min(int(em * uniform(0.06, 0.2)), last - first), int(em * uniform(0.1, 0.25))
        if chance(0.6) and left >= gap + width:
            mask[:, left - gap - width : left - gap] |= neighbour.mask[:, last - width : last]
        if chance(0.6):
            mask[:, right + gap : right + gap + width] |= neighbour.mask[:, first : first + width]
    if neighbour is not None and neighbour.em == em and chance(0.4):
        rows = neighbour.mask[int(neighbour.box[1]) : int(neighbour.box[3])]
        rows = np.tile(rows, (1, mask.shape[1] // rows.shape[1] + 1))[:, : mask.shape[1]]
        above, below = (int(em * uniform(0.02, 0.3)) for _ in range(2))
        if (count := min(top - above, len(rows))) > 0 and chance(0.7):
            mask[top - above - count : top - above] |= rows[-count:]
        if (count := min(len(mask) - bottom - below, len(rows))) > 0 and chance(0.7):
            mask[bottom + below : bottom + below + count] |= rows[:count]
    if em == EM and chance(0.04):  # a wire, a branch or a fold across the text
        x = random.randint(left, right)
        ends = (x + random.randint(-em, em), 0), (x + random.randint(-em, em), len(mask))
        cv2.line(mask, *ends, random.choice([0, 0, 160]), random.randint(1, 4), cv2.LINE_AA)
    thickness = random.randint(1, max(1, em // 14))
    if chance(0.14):
        y = int(bottom + em * uniform(-0.12, 0.2))
        ends = (0, y), (mask.shape[1], y + random.randint(-2, 2))
        cv2.line(mask, *ends, random.randint(120, 255), thickness, cv2.LINE_AA)
    if chance(0.5 if cell else 0.04):  # column rules, which are not a 1, an I or a bar
        for edge, side in random.sample([(left, -1), (right, 1)], random.randint(1, 2)):
            x = int(edge + side * em * uniform(0.08, 0.35))
            ends = (x, 0), (x + random.randint(-1, 1), len(mask))
            cv2.line(mask, *ends, random.randint(120, 255), thickness, cv2.LINE_AA)
    elif chance(0.25 if cell else 0.07):
        gaps = [int(em * uniform(0.12, 0.5)) for _ in range(4)]
        corners = (left - gaps[0], top - gaps[1] // 2), (right + gaps[2], bottom + gaps[3] // 2)
        cv2.rectangle(mask, *corners, random.randint(120, 255), thickness)


def warp(ink: Ink) -> Ink:
    """Lettering of a logo or on cloth: upright letters on an arch or a wave, or changing size."""
    left, top, right, bottom = ink.box
    middle, half = (top + bottom) / 2, (bottom - top) / 2
    x = np.arange(ink.mask.shape[1], dtype=np.float32)
    along = ((x - left) / max(right - left, 1) * 2 - 1).clip(-1.1, 1.1)
    shapes = along, along**2 * 2 - 1, np.sin(along * uniform(2, 5) + uniform(0, 2 * math.pi))
    reach = min(half, 0.12 * (right - left))
    lift = random.choice(shapes) * reach * uniform(-1, 1) * chance(0.7)
    size = 1 + random.choice(shapes[:2]) * uniform(-0.35, 0.35) * chance(0.6)
    source_y = middle + (np.arange(len(ink.mask))[:, None] - middle - lift) / size
    source_x = np.tile(x, (len(ink.mask), 1))
    mask = cv2.remap(ink.mask, source_x, source_y.astype(np.float32), cv2.INTER_LINEAR)
    inside = slice(int(left), int(right))
    top, bottom = (lift - half * size)[inside].min(), (lift + half * size)[inside].max()
    return replace(ink, mask=mask, box=(left, middle + top, right, middle + bottom))


def bend(ink: Ink, amount: float) -> Ink:
    """Set the line on an arc whose tangent turns by `amount` radians from end to end."""
    left, top, right, bottom = ink.box
    middle, baseline = (left + right) / 2, (top + bottom) / 2
    radius = math.copysign(max((right - left) / abs(amount), 1.8 * ink.em), amount)
    angles = np.linspace(left - middle, right - middle, 9) / radius
    reach = radius + np.array([[baseline - top], [baseline - bottom]])
    xs, ys = reach * np.sin(angles), radius - reach * np.cos(angles)
    pad = ink.em
    x, y = np.meshgrid(
        np.arange(xs.min() - pad, xs.max() + pad, dtype=np.float32),
        np.arange(ys.min() - pad, ys.max() + pad, dtype=np.float32),
    )
    sign = math.copysign(1, radius)
    source_x = middle + radius * np.arctan2(sign * x, sign * (radius - y))
    source_y = baseline + radius - sign * np.hypot(x, radius - y)
    mask = cv2.remap(
        ink.mask, source_x.astype(np.float32), source_y.astype(np.float32), cv2.INTER_LINEAR
    )
    return Ink(
        mask,
        ink.text,
        ink.centres,
        (pad, pad, mask.shape[1] - pad, mask.shape[0] - pad),
        ink.em,
        ink.sideways,
    )


def loose_quad(ink: Ink, wild: bool) -> np.ndarray:
    """The corners that a detector, or a person drawing a box, might cut the line at."""
    left, top, right, bottom = ink.box
    height = bottom - top
    slant = uniform(-0.1, 0.3) * height if chance(0.35 if wild else 0.1) else 0.0
    tilt = uniform(-1, 1) * (
        min(0.4 * (right - left), 1.1 * height) if wild and chance(0.4) else 0.12 * height
    )
    margin = 0.32 if chance(0.25) else 0.17
    top, bottom = top - height * uniform(-0.04, margin), bottom + height * uniform(-0.04, margin)
    left, right = (
        edge + side * (height * uniform(-0.02, 0.36) + abs(slant) / 2)
        for edge, side in ((left, -1), (right, 1))
    )
    up, down = max(tilt, 0), max(-tilt, 0)
    quad = np.array(
        [[left, top - up], [right, top - down], [right, bottom + up], [left, bottom + down]]
    )
    quad[:, 0] += np.array([-1, -1, 1, 1]) * slant / 2
    if wild:
        quad[:, 0] += np.array([1, 1, -1, -1]) * tilt * height / max(right - left, height) / 2
        if chance(0.3):  # perspective: one end looks smaller
            near, far = random.choice([(0, 3), (1, 2)])
            quad[near, 1] -= height * uniform(0, 0.35)
            quad[far, 1] += height * uniform(0, 0.35)
    return quad.astype(np.float32)


def cut(
    image: np.ndarray, quad: np.ndarray, height: int, width: int, border: int
) -> tuple[np.ndarray, np.ndarray]:
    target = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    matrix = cv2.getPerspectiveTransform(quad - 0.5, target - 0.5)
    return cv2.warpPerspective(image, matrix, (width, height), borderMode=border), matrix


def doodle(height: int, width: int) -> np.ndarray:
    """Something that a detector might mistake for text."""
    mask = np.zeros((height, width), np.uint8)
    for _ in range(random.choice([0, 0, 4, 7, 12])):
        a, b = ((random.randrange(width), random.randrange(height)) for _ in range(2))
        random.choice([cv2.line, cv2.rectangle])(
            mask, a, b, random.randint(90, 255), random.randint(1, 5)
        )
    return mask
