"""Prose and source code from Debian packages, divided between the splits."""

import hashlib
import html
import json
import random
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

from inkread.core.characters import is_wide

from .packages import Packages

SEEN = Path(__file__).with_name("seen.txt")  # digests of passages that training shares
GUIDE, HISTORY = "installation-guide-amd64", "debian-history"
PROSE = {
    "en": [("debian-faq", "*.html"), (HISTORY, "*.en.html"), (GUIDE, "en/*.html")],
    "zh-cn": [("debian-faq-zh-cn", "*.html"), (GUIDE, "zh_CN/*.html")],
    "zh-tw": [("maint-guide-zh-tw", "*.html")],
    **{
        language: [(HISTORY, f"*.{language}.html"), (GUIDE, f"{language}/*.html")]
        for language in ("de", "fr", "es", "pt", "it")
    },
}
QUOTATIONS = [("fortunes-min", "literature"), ("fortunes", "science"), ("fortunes", "wisdom")]
CODE = {
    "c": [("zlib1g-dev", "examples/*.c")],
    "js": [("libjs-underscore", "underscore.js")],
    "sh": [("gzip", f"bin/{name}") for name in ("zgrep", "zdiff", "gzexe", "znew", "zless")],
}
CODE_LINES = 26
DEV_SHARE = 0.3
ENGLISH = re.compile(r"\b(the|and|you|with|is|of|for)\b", re.IGNORECASE)
FULL_WIDTH_MARKS = "，。、；：？！（）《》「」『』【】"


class Texts:
    """Samples passages without replacement, and starts again when all are used."""

    def __init__(self, packages: Packages, split: str) -> None:
        self.packages, self.split = packages, split
        self.counts: Counter[str] = Counter()
        self._pools: dict[tuple[str, str], list[str]] = {}
        self._seen = set(SEEN.read_text().split())
        manifest = (files("inkread") / "weights/manifest.json").read_text("utf-8")
        self._alphabet = {*json.loads(manifest)["recognizer"]["alphabet"], "\n"}

    def sample(self, language: str, form: str, fits: Callable[[str], bool]) -> str:
        """`form` is "paragraph", "heading" or "code"."""
        if (language, form) not in self._pools:
            self._pools[language, form] = self._pool(language, form)
        pool = self._pools[language, form]
        for index, passage in enumerate(pool):
            if fits(passage):
                pool.append(pool.pop(index))
                return passage
        raise LookupError(f"no {form} in {language} fits")

    def _pool(self, language: str, form: str) -> list[str]:
        pool = []
        for passage in passages(self.packages, language, form):
            key = digest(passage)
            if (int(key, 16) < DEV_SHARE * 16 ** len(key)) != (self.split == "dev"):
                continue
            self.counts["passages"] += 1
            if key in self._seen:
                self.counts["dropped: in the training corpus"] += 1
            elif not self._alphabet.issuperset(passage):
                self.counts["dropped: outside the alphabet"] += 1
            else:
                pool.append(passage)
        random.Random(language).shuffle(pool)
        return pool


def digest(passage: str) -> str:
    return hashlib.sha256(passage.encode()).hexdigest()[:8]


def width(text: str) -> int:
    """The width of the text, in Latin characters."""
    return len(text) + sum(map(is_wide, text))


@cache
def passages(packages: Packages, language: str, form: str) -> list[str]:
    if form == "code":
        return sorted(set(_code(packages, language)))
    found = set()
    for source in _contents(packages, PROSE[language]):
        tags = "p" if form == "paragraph" else "h[1-5]|dt"
        for _, inner in re.findall(rf"<({tags})\b[^>]*>(.*?)</\1>", source, re.DOTALL):
            text = _tidy(html.unescape(re.sub(r"<[^>]*>", "", inner)))
            if form == "heading":
                text = re.sub(r"^[A-Z\d]\d*(\.\d+)*\. ", "", text)  # pages do their own numbering
            if _is_in(language, text):
                found.add(text)
    if (language, form) == ("en", "paragraph"):
        for source in _contents(packages, QUOTATIONS):
            found.update(_typeset(_tidy(quotation)) for quotation in source.split("\n%\n"))
    return sorted(text for text in found if width(text) >= (40 if form == "paragraph" else 4))


def _contents(packages: Packages, sources: list[tuple[str, str]]) -> Iterator[str]:
    for package, pattern in sources:
        for file in packages.files(package, pattern):
            yield file.read_text("utf-8", "replace")


def _code(packages: Packages, language: str) -> Iterator[str]:
    for source in _contents(packages, CODE[language]):
        lines = [line.expandtabs(8).rstrip() for line in source.splitlines()]
        for start in range(0, len(lines) - CODE_LINES, CODE_LINES):
            yield "\n".join(lines[start : start + CODE_LINES]).strip("\n")


def _tidy(text: str) -> str:
    """Also removes the spaces that wrapping the source file left inside Chinese sentences."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    text = re.sub(rf" ?([{FULL_WIDTH_MARKS}]) ?", r"\1", text)
    return re.sub(r"(?<=[一-鿿“”]) (?=[一-鿿])|(?<=[一-鿿]) (?=[“”])", "", text)


def _typeset(text: str) -> str:
    """Typewriter quotes and dashes, as a word processor would correct them."""
    text = re.sub(r'(^|[ (\[])"', r"\1“", text).replace('"', "”")
    text = re.sub(r"(^|[ (\[“])['`]", r"\1‘", text).replace("'", "’")
    return re.sub(r"-{2,}", "—", text)


def _is_in(language: str, text: str) -> bool:
    """Translations keep some passages in English."""
    if language.startswith("zh"):
        return sum(map(is_wide, text)) > 0.45 * len(text)
    return language == "en" or not ENGLISH.search(text)
