"""Drawn examples: lines with and without other scripts, and ink that is not writing."""

import gettext
import random
import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from examples import IF_UNREAD, UNKNOWN, Example, Span
from PIL import Image, ImageDraw, ImageFont

from inkread.core.arrays import Array, Rgb
from inkread.core.characters import is_hanzi
from inkread.models.frames import HEIGHT
from inkread.synthesis.font_files import Font, given_fonts

LOCALES = Path("/usr/share/locale")  # the system's translations are the text in other scripts
LANGUAGES = {
    "ko": 20, "ru": 12, "uk": 2, "bg": 1, "el": 6, "ar": 6, "fa": 1, "th": 5, "hi": 5,
    "he": 3, "bn": 1, "ta": 1, "ka": 1, "hy": 1, "te": 0.5, "gu": 0.5, "pa": 0.5, "kn": 0.5,
}  # fmt: skip
CORPORA = {"zh": 5, "zh_hant": 2, "zh_terms": 1, "ja": 1.5, "en": 5, "latin": 1.5}
HANGUL = re.compile("[가-힣]")
RARE_HANZI = [chr(code) for code in range(0x4E00, 0x9FA5)]
SYMBOLS = [chr(code) for code in (*range(0x2190, 0x2200), *range(0x2460, 0x27C0))]
ICONS = [chr(code) for code in range(0xF000, 0xF2E0)]  # Font Awesome
BULLETS = "•●○◎■□☐☑☒✓✔✗▪▫◆◇★☆►▶➢➤→※①②③☎✉♥"
FILLERS = ".", ". ", "·", "…", "_", "_ ", "-", "- ", "—", "─", "=", "*", "~", " ", " ", "| ", "/"
FORMULAS = [*"αβγδεθλμπστφωΔΣΩ", "μm", "μg", "kΩ", "Δt", "2πr", "αβ", "x²", *"±≤=+∑∫√∞℃"]
SIMPLE_HANZI = "一二卜力口工夕八"  # their strokes are also those of other scripts
EM = 40


class Run(NamedTuple):
    text: str
    foreign: int


class Painter:
    """`assets` has fonts/, corpus/ and backgrounds/. `fonts` has fonts for the other scripts."""

    def __init__(self, assets: Path, fonts: list[Path], alphabet: str) -> None:
        self._alphabet = set(alphabet)
        self._own = {
            name: (assets / "corpus" / f"{name}.txt").read_text("utf-8").splitlines()
            for name in CORPORA
        }
        self._other = {name: texts for name in LANGUAGES if (texts := self._translations(name))}
        self._photos = sorted((assets / "backgrounds").iterdir())
        basic = "".join(chr(code) for code in range(0x10000))
        self._fonts = given_fonts([assets / "fonts", *fonts], basic)
        pictorial = (f for folder in fonts for f in folder.rglob("*.ttf") if _is_pictorial(f))
        self._fonts += given_fonts(sorted(pictorial), basic)
        self._covers = np.array([font.covers for font in self._fonts])
        # Other fonts keep parts of letters among the private code points.
        self._covers[[not _is_pictorial(font.path) for font in self._fonts], 0xE000:0xF900] = False

    def examples(self, count: int) -> Iterator[Example]:
        kinds = {self._foreign: 30, self._mixed: 17, self._plain: 22, self._decorated: 23}
        kinds[self._ornament] = 8
        for kind in random.choices(list(kinds), list(kinds.values()), k=count):
            if example := self._example(kind(), writing=kind != self._ornament):
                yield example
        for _ in range(count // 150):
            yield Example(self._printed(_barcode()), writing=0)
        for _ in range(count // 25):
            if example := self._example(self._plain(), writing=True):
                yield Example(_scrawled(example.crop), writing=1, default=UNKNOWN)

    def _translations(self, language: str) -> list[str]:
        texts: set[str] = set()
        for file in sorted(LOCALES.glob(f"{language}/LC_MESSAGES/*.mo")):
            with file.open("rb") as opened:
                try:
                    messages = vars(gettext.GNUTranslations(opened))["_catalog"].values()
                except (OSError, ValueError, IndexError):
                    continue
            texts |= {" ".join(re.sub(r"%\S+|_", "", each).split()) for each in messages}
        return sorted(
            text
            for text in texts
            if text.isprintable() and 2 * len(text.encode("ascii", "ignore")) < len(text)
        )

    def _is_foreign(self, character: str) -> bool:
        if character in self._alphabet or is_hanzi(character):
            return False
        return character > "\u0370" and unicodedata.category(character)[0] in "LM"

    def _runs(self, text: str) -> list[Run]:
        """A Greek word is foreign as a whole, though the alphabet has letters for formulas."""
        greek = {k for word in re.finditer("[Ά-ώ]{2,}", text) for k in range(*word.span())}

        def label(k: int) -> int:
            if k in greek or self._is_foreign(text[k]):
                return 1
            return 0 if text[k] in self._alphabet else IF_UNREAD if text[k].isalpha() else UNKNOWN

        runs = groupby(range(len(text)), label)
        return [Run("".join(text[k] for k in places), foreign) for foreign, places in runs]

    def _own_text(self, longest: int) -> str:
        (name,) = random.choices(list(CORPORA), list(CORPORA.values()))
        text = _excerpt(random.choice(self._own[name]), longest)
        return text.upper() if random.random() < 0.15 else text

    def _other_text(self, longest: int) -> str:
        (name,) = random.choices(list(self._other), [LANGUAGES[each] for each in self._other])
        text = _excerpt(random.choice(self._other[name]), longest)
        return text.upper() if random.random() < 0.15 else text

    def _foreign(self) -> list[Run]:
        return self._runs(self._other_text(36))

    def _plain(self) -> list[Run]:
        return [Run(self._own_text(36), 0)]

    def _mixed(self) -> list[Run]:
        if random.random() < 0.5:
            return self._runs(self._among_hanzi())
        parts = [self._own_text(16), self._other_text(14), self._own_text(16), _number()]
        parts = random.sample(parts, random.randint(2, 4))
        return self._runs(random.choice([" ", " ", ", ", ": "]).join(parts))

    def _among_hanzi(self) -> str:
        """Hanzi with hangul between them, as in older Korean, or with a rare hanzi."""
        text = _excerpt(random.choice(self._own[random.choice(["zh", "zh_hant"])]), 28)
        korean = "ko" in self._other and random.random() < 0.7
        pool = HANGUL.findall(random.choice(self._other["ko"])) if korean else []
        for _ in range(random.randint(1, 4) if pool else 1):
            cut, count = random.randint(0, len(text)), random.choice([1, 1, 2, 3] if pool else [1])
            text = text[:cut] + "".join(random.choices(pool or RARE_HANZI, k=count)) + text[cut:]
        return text

    def _decorated(self) -> list[Run]:
        parts = [self._own_text(12), random.choice([self._own_text(12), _number()])]
        parts = parts[: random.choice([1, 2, 2, 2])]
        for _ in range(random.randint(1, 2)):
            mark = random.choice(
                [
                    random.choice(FILLERS) * random.randint(1, 14),
                    random.choice(random.choice([BULLETS, SYMBOLS, ICONS])),
                    random.choice(random.choice([BULLETS, ICONS])),
                    " ".join(random.choices([*FORMULAS, *SIMPLE_HANZI], k=random.randint(1, 4))),
                ]
            )
            parts.insert(random.randint(0, len(parts)), mark)
        return [Run(part + random.choice(["", " "]), 0) for part in parts]

    def _ornament(self) -> list[Run]:
        pool = random.choice([SYMBOLS, ICONS, ICONS, BULLETS, FILLERS, "▏▎▍▌▏▎ ", "▖▗▘▙▚▛▜▝▞▟"])
        count, gap = random.randint(1, 12), random.choice(["", "", " "])
        same = random.random() < 0.3
        marks = [random.choice(pool)] * count if same else random.choices(pool, k=count)
        return [Run(mark + gap, 0) for mark in marks]

    def _font(self, text: str) -> Font | None:
        codes = [min(ord(character), 0xFFFF) for character in text.replace(" ", "")]
        able = np.flatnonzero(self._covers[:, codes].all(1))
        return self._fonts[random.choice(able)] if len(able) else None

    def _example(self, runs: list[Run], writing: bool) -> Example | None:
        """Each run is shaped by itself, from left to right."""
        common = self._font("".join(run.text for run in runs))
        fonts = [common or self._font(run.text) for run in runs]
        faces = [_face(font.path, font.face) for font in fonts if font]
        if not runs or len(faces) < len(runs):
            return None
        wide = np.mean([ord(c) > 0x2E7F for run in runs for c in run.text] or [0]) > 0.8
        column = wide and random.random() < 0.15
        spacing = random.choice([0, 0, 0, random.uniform(0, 0.5)]) * EM * wide
        canvas = Image.new("L", (50 * EM, 3 * EM))
        pen, x, places = ImageDraw.Draw(canvas), float(EM), []
        for (text, foreign), face in zip(runs, faces, strict=True):
            start = x
            for piece in text if column or spacing else [text]:
                if column:
                    canvas.paste(255, (round(x), EM), _on_its_side(piece, face))
                else:
                    pen.text((x, 1.88 * EM), piece, 255, face, anchor="ls")
                x += (EM if column else face.getlength(piece)) + spacing
            places.append(
                (start, x - spacing, UNKNOWN if text.isspace() and len(runs) > 1 else foreign)
            )
        if not (box := canvas.getbbox()):
            return None
        left, top, right, bottom = box
        if bottom - top < 0.5 * EM:
            top, bottom = min(top, round(1.1 * EM)), max(bottom, 2 * EM)
        height = bottom - top
        if random.random() < 0.1:
            y = bottom + random.uniform(-0.15, 0.1) * height
            pen.line([(0, y), (canvas.width, y)], 255, random.randint(1, 3))
        if random.random() < 0.06:
            edge = random.choice([left - 0.15 * height, right + 0.15 * height])
            pen.line([(edge, 0), (edge, canvas.height)], 255, random.randint(1, 3))
        left, right = (
            round(at + way * height * random.uniform(0.05, 0.5))
            for at, way in ((left, -1), (right, 1))
        )
        top, bottom = (
            round(at + way * height * random.uniform(0, 0.28))
            for at, way in ((top, -1), (bottom, 1))
        )
        ink = np.asarray(canvas.crop((left, top, right, bottom)), np.float32) / 255
        spans = (
            Span((a - left) / (right - left), (b - left) / (right - left), f) for a, b, f in places
        )
        return Example(self._printed(ink), int(writing), tuple(spans))

    def _printed(self, ink: Array) -> Rgb:
        """In any colours, on paper or a photograph, with the flaws of a scanner or a camera."""
        rows = random.choice([random.randint(9, 20), random.randint(16, 40), 40])
        columns = max(round(ink.shape[1] * rows / len(ink) * random.uniform(0.85, 1.15)), 4)
        if random.random() < 0.15:
            ink = random.choice([cv2.dilate, cv2.erode])(ink, np.ones((2, 2), np.uint8))
        if random.random() < 0.2:
            slant = random.uniform(-0.2, 0.2)
            shear = np.array([[1, slant, -slant * len(ink) / 2], [0, 1, 0]])
            ink = cv2.warpAffine(ink, shear, ink.shape[::-1])
        ink = cv2.resize(ink, (columns, rows), interpolation=cv2.INTER_AREA)[..., None]
        tint = random.choice([0, 0, 90])
        dark, light = (
            random.uniform(*levels) + np.random.uniform(-tint, tint, 3) / 2
            for levels in (
                random.choice([(0, 0), (0, 100)]),
                random.choice([(255, 255), (170, 255)]),
            )
        )
        pen, paper = (light, dark) if random.random() < 0.22 else (dark, light)
        if random.random() < 0.15:
            photo = _photo(random.choice(self._photos))
            top = random.randrange(len(photo) - 20)
            paper = 0.6 * paper + 0.4 * cv2.resize(photo[top : top + 20], (columns, rows))
        image = (ink * pen + (1 - ink) * paper).astype(np.float32)
        if random.random() < 0.3:
            image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.01, 0.05) * rows)
        if random.random() < 0.3:
            image += np.random.normal(0, random.uniform(2, 14), ink.shape)
        pixels = image.clip(0, 255).astype(np.uint8)
        if random.random() < 0.35:
            quality = cv2.IMWRITE_JPEG_QUALITY, random.randint(25, 90)
            pixels = cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_COLOR)
        return cv2.resize(pixels, (round(columns * HEIGHT / rows), HEIGHT))


def _is_pictorial(file: Path) -> bool:
    return bool(re.search("awesome|symbol", file.name.lower()))


def _excerpt(text: str, longest: int) -> str:
    wide = sum(ord(character) > 0x2E7F for character in text) > len(text) / 2
    length = random.randint(1, longest // 2 + 2 if wide else longest)
    starts = range(len(text)) if wide else [word.start() for word in re.finditer(r"\S+", text)]
    start = random.choice([k for k in starts if k + length <= len(text)] or [0])
    return text[start : start + length].strip()


def _number() -> str:
    digits = str(random.randrange(10 ** random.randint(1, 8)))
    return random.choice([digits, f"{digits}.{random.randrange(100):02}", f"({digits})"])


def _barcode() -> Array:
    widths = np.random.randint(1, 5, random.randint(15, 80)) * random.randint(1, 3)
    bars = np.repeat(np.arange(len(widths)) % 2, widths).astype(np.float32)
    return np.pad(np.tile(bars, (EM, 1)), random.randint(0, 6))


def _scrawled(crop: Rgb) -> Rgb:
    """Warps the crop until it may be illegible, like handwriting."""
    rows, columns = crop.shape[:2]
    cell, strength = random.randint(5, 10), random.uniform(1.2, 3)
    shifts = np.random.normal(0, strength, (rows // cell + 1, columns // cell + 1, 2))
    field = cv2.resize(shifts, (columns, rows), interpolation=cv2.INTER_CUBIC)
    places = (np.indices((columns, rows)).T + field).astype(np.float32)
    return cv2.remap(crop, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _on_its_side(character: str, face: ImageFont.FreeTypeFont) -> Image.Image:
    """Draws a character on its side, as it lies in the crop of a vertical line."""
    cell = Image.new("L", (EM, EM))
    ImageDraw.Draw(cell).text((EM / 2, 0.88 * EM), character, 255, face, anchor="ms")
    return cell if character in "ー（）「」()—…" else cell.rotate(90)


@lru_cache(300)
def _face(path: Path, index: int) -> ImageFont.FreeTypeFont:
    return ImageFont.FreeTypeFont(path, EM, index)


@cache
def _photo(path: Path) -> Array:
    return np.asarray(Image.open(path).convert("RGB").resize((256, 256)))
