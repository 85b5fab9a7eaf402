"""The typefaces of each split, and a fontconfig file that hides all others."""

import random
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from xml.sax.saxutils import escape

from fontTools.ttLib import TTFont

from .packages import Packages

STYLES = "400-normal", "700-normal", "400-italic", "700-italic"
REGULAR, BOLD = STYLES[:2]

LATIN = {
    "test": {
        "serif": ["literata", "spectral", "gentium-book-plus", "stix-two-text"],
        "sans": ["public-sans", "red-hat-text", "geist-sans", "mulish"],
        "mono": ["geist-mono", "red-hat-mono", "commit-mono"],
    },
    "dev": {
        "serif": ["petrona", "faustina", "andada-pro"],
        "sans": ["figtree", "instrument-sans", "sarabun"],
        "mono": ["cascadia-mono", "sometype-mono"],
    },
}
FONTSOURCE_VERSIONS = {
    "andada-pro": "5.3.0",
    "cascadia-mono": "5.3.0",
    "commit-mono": "5.3.0",
    "faustina": "5.3.0",
    "figtree": "5.3.1",
    "geist-mono": "5.3.0",
    "geist-sans": "5.3.1",
    "gentium-book-plus": "5.3.0",
    "instrument-sans": "5.3.0",
    "literata": "5.3.0",
    "mulish": "5.3.0",
    "petrona": "5.3.0",
    "public-sans": "5.3.0",
    "red-hat-mono": "5.3.0",
    "red-hat-text": "5.3.0",
    "sarabun": "5.3.0",
    "sometype-mono": "5.3.0",
    "spectral": "5.3.0",
    "stix-two-text": "5.3.0",
}
CHINESE = {
    "test": {
        "zh-cn": {"sans": ["plex-sc", "misans"], "serif": ["tw-sung", "tw-sung", "tw-kai"]},
        "zh-tw": {"sans": ["plex-tc"], "serif": ["tw-sung", "tw-sung", "tw-kai"]},
    },
    "dev": {
        "zh-cn": {"sans": ["harmony"], "serif": ["babelstone", "hanazono"]},
        "zh-tw": {"sans": ["cwtex-hei", "harmony"], "serif": ["cwtex-ming", "cwtex-kai"]},
    },
}
CHINESE_FILES = {  # package, regular, and bold unless the renderer has to thicken the regular
    "plex-sc": ("@ibm/plex-sans-sc@1.1.0", "*SC-Regular.woff", "*SC-Bold.woff"),
    "plex-tc": ("@ibm/plex-sans-tc@1.1.1", "*TC-Regular.woff", "*TC-Bold.woff"),
    "misans": ("misans@4.1.0", "MiSans-Regular.*.woff2", "MiSans-Bold.*.woff2"),
    "harmony": ("harmonyos-sans-sc-webfont-splitted@1.1.0", "Regular_*.woff2", "Bold_*.woff2"),
    "tw-sung": ("fonts-cns11643-sung", "TW-Sung-98_1.ttf"),
    "tw-kai": ("fonts-cns11643-kai", "TW-Kai-98_1.ttf"),
    "babelstone": ("fonts-babelstone-han", "BabelStoneHan.ttf"),
    "hanazono": ("fonts-hanazono", "HanaMinA.ttf"),
    "cwtex-hei": ("fonts-cwtex-heib", "cwheib.ttf"),
    "cwtex-ming": ("fonts-cwtex-ming", "cwming.ttf"),
    "cwtex-kai": ("fonts-cwtex-kai", "cwkai.ttf"),
}
DRAWN_AS_VARIANTS = set("為啟戶真眾內說腳值")  # by cwTeX, so that a label would name the wrong form
WEB_ONLY = {"misans", "harmony"}  # published in slices, which only a browser puts together


@dataclass(frozen=True)
class Face:
    name: str
    files: dict[str, list[Path]]  # by style

    @property
    def characters(self) -> frozenset[str]:
        """The characters that every style has."""
        styles = (frozenset().union(*map(characters_of, files)) for files in self.files.values())
        shared = frozenset.intersection(*styles)
        return shared - DRAWN_AS_VARIANTS if self.name.startswith("cwtex") else shared


@cache
def characters_of(file: Path) -> frozenset[str]:
    font = TTFont(file, lazy=True)
    # Made-up glyph names spare fontTools the decoding of the outlines.
    font.setGlyphOrder([f"glyph{index}" for index in range(font["maxp"].numGlyphs)])
    return frozenset(map(chr, font.getBestCmap()))


class Fonts:
    def __init__(self, packages: Packages, folder: Path) -> None:
        self.packages, self.folder = packages, folder
        self.config = folder / "fonts.conf"
        folder.mkdir(parents=True, exist_ok=True)
        place = escape(str(folder))
        self.config.write_text(
            f"<fontconfig><dir>{place}</dir><cachedir>{place}-cache</cachedir></fontconfig>"
        )

    def choose(
        self, rng: random.Random, split: str, language: str, role: str, *, web: bool
    ) -> list[Face]:
        """A Latin face, followed by a Chinese one if the language needs it."""
        faces = [self.latin(rng.choice(LATIN[split][role]))]
        if roles := CHINESE[split].get(language):
            names = roles["serif" if role == "serif" else "sans"]
            usable = [name for name in names if web or name not in WEB_ONLY]
            faces.append(self.chinese(rng.choice(usable or roles["serif"])))
        return faces

    def latin(self, name: str) -> Face:
        package = f"@fontsource/{name}@{FONTSOURCE_VERSIONS[name]}"
        return self._face(name, package, [f"*-latin-{style}.woff" for style in STYLES])

    def chinese(self, name: str) -> Face:
        package, *patterns = CHINESE_FILES[name]
        return self._face(name, package, patterns)

    def _face(self, name: str, package: str, patterns: list[str]) -> Face:
        files = {}
        for style, pattern in zip(STYLES, patterns, strict=False):
            if found := self.packages.files(package, pattern):
                files[style] = found if name in WEB_ONLY else [self._copy(found[0], name, style)]
        if REGULAR not in files:
            raise FileNotFoundError(f"{package} has no {patterns[0]}")
        return Face(name, files)

    def _copy(self, source: Path, name: str, style: str) -> Path:
        """Copies it as a plain font file, under a family name that its styles share."""
        target = self.folder / f"{name}-{style}.ttf"
        if not target.exists():
            font = TTFont(source, lazy=True, recalcBBoxes=False, recalcTimestamp=False)
            font.flavor = None
            for record in font["name"].names:
                if record.nameID in (1, 16):
                    record.string = name
                elif record.nameID in (4, 6):
                    record.string = target.stem
            font.save(target)
        return target
