"""The training splits of sets of handwriting."""

import csv
import hashlib
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from xml.etree import ElementTree

import numpy as np
from clones import Clone
from PIL import Image, ImageDraw
from storing import Crop

type File = tuple[PurePosixPath, str]  # with its text

# Spaces that IAM's labels have and the writing has not: "it 's 15, 000 ."
STRAY_SPACE = re.compile(r" (?=[.,;:!?)]|'(?:s|t|d|m|re|ve|ll)\b)|(?<=\() |(?<=\d,) (?=\d{3}\b)")
UNSURE_SPACING = re.compile(r"[\"#]|(^| )'|\bM Ps?\b")  # "#" is a word that is crossed out
ESUN_TEST, IAM_TEST, NAMES_TEST = 68, 12, 5  # one key in so many is in the test split
PHRASE = 4  # words
SURE_LENGTH = 7  # shorter words are mostly the same few, so only a share is taken
PAPER, LINE_MARGIN = 240, 6
PEN_HEIGHT, PEN_MARGIN = 192, 14
CAPTIONED_WIDTH, CAPTION = 388, 78  # one form has its caption on the same row as the name


def esun_chars(clone: Clone) -> Iterator[Crop]:
    files = (((path, path.stem.split("_")[1]), path.name) for path in clone.files("data/train"))
    return ((clone.image(path), text) for path, text in _for_training(clone, files, ESUN_TEST))


def iam_online(clone: Clone) -> Iterator[Crop]:
    files = _for_training(clone, _pen_files(clone), IAM_TEST)
    return ((_drawn(clone.read(path)), text) for path, text in files)


def names(clone: Clone) -> Iterator[Crop]:
    files = []
    for part in ("validation", "test"):
        for row in csv.DictReader(clone.lines(f"written_name_{part}_v2.csv")):
            path = PurePosixPath(f"{part}_v2_test", row["FILENAME"])
            text = " ".join(row["IDENTITY"].upper().split())
            if path in clone.blobs and text not in ("", "EMPTY", "UNREADABLE"):
                files.append(((path, text), text))
    for path, text in _for_training(clone, files, NAMES_TEST):
        yield _name_alone(clone.image(path, "L")), text


def iam_lines(clone: Clone, online: Clone) -> Iterator[Crop]:
    """Pastes scanned words back where they stood."""
    phrases = _tested_phrases(online)
    lines = defaultdict(list)
    for row in clone.lines("words_new.txt"):
        name, _, _, left, top, _, _, _, word = row.split(maxsplit=8)
        path = PurePosixPath(f"database/{name}.png")
        lines[name.rpartition("-")[0]].append((path, int(left), int(top), word))
    for words in lines.values():
        text = STRAY_SPACE.sub("", " ".join(word for *_, word in words))
        whole = all(path in clone.blobs and left >= 0 for path, left, *_ in words)
        if whole and not UNSURE_SPACING.search(text) and not _phrases(text) & phrases:
            yield _pasted([(clone.image(path, "L"), x, y) for path, x, y, _ in words]), text


def iam_words(clone: Clone, online: Clone, labels: Clone) -> Iterator[Crop]:
    """Words from the forms that `iam_lines` cannot use, since their places are not known."""
    phrases, dice = _tested_phrases(online), random.Random(0)
    last_placed = clone.lines("words_new.txt")[-1].split()[0]
    for row in labels.lines("ascii/lines.txt"):
        if row.startswith("#"):
            continue
        name, segmented, *_, text = row.strip().split(maxsplit=8)
        if name > last_placed and segmented == "ok" and not _phrases(text) & phrases:
            for number, word in enumerate(text.split("|")):
                path = PurePosixPath(f"database/{name}-{number:02}.png")
                wanted = word.isalnum() and dice.random() < len(word) / SURE_LENGTH
                if wanted and len(word) > 1 and path in clone.blobs:
                    yield _pasted([(clone.image(path, "L"), 0, 0)]), word


def _tested_phrases(online: Clone) -> set[tuple[str, ...]]:
    """IAM's two sets were copied from the same texts, and no test sentence may be learnt."""
    tested = (text for (_, text), key in _pen_files(online) if _is_test(key, IAM_TEST))
    return set().union(*map(_phrases, tested))


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    starts = range(max(len(words) - PHRASE + 1, 1))
    return {tuple(words[start : start + PHRASE]) for start in starts}


def _pasted(words: list[tuple[Image.Image, int, int]]) -> Image.Image:
    left = min(x for _, x, _ in words) - LINE_MARGIN
    top = min(y for _, _, y in words) - LINE_MARGIN
    right = max(x + image.width for image, x, _ in words) + LINE_MARGIN
    bottom = max(y + image.height for image, _, y in words) + LINE_MARGIN
    line = np.full((bottom - top, right - left), PAPER, np.uint8)
    for image, x, y in words:
        place = line[y - top :, x - left :][: image.height, : image.width]
        np.minimum(place, np.asarray(image), out=place)
    return Image.fromarray(line)


def _is_test(key: str, one_in: int) -> bool:
    return int(hashlib.sha1(key.encode()).hexdigest(), 16) % one_in == 0


def _for_training(clone: Clone, files: Iterable[tuple[File, str]], one_in: int) -> list[File]:
    """Leaves out the test split, chosen by a hash of each file's key, and all copies of a file."""
    unique = {clone.blobs[file[0]]: (file, key) for file, key in files}
    return [file for _, (file, key) in sorted(unique.items()) if not _is_test(key, one_in)]


def _pen_files(clone: Clone) -> Iterator[tuple[File, str]]:
    """A form's text file lists, after "CSR:", what was written on each of its lines."""
    forms = defaultdict(list)
    for path in clone.files("data/lineStrokes"):
        forms[path.stem.rpartition("-")[0]].append(path)
    for form in clone.files("data/ascii"):
        written = clone.read(form).decode("latin-1").partition("CSR:")[2]
        texts = [" ".join(line.split()) for line in written.splitlines() if line.strip()]
        if len(paths := sorted(forms[form.stem])) == len(texts):
            for path, text in zip(paths, texts, strict=True):
                if not re.search("#|%%|Enter Transcription", text):  # crossed out, or no label
                    yield (path, STRAY_SPACE.sub("", text)), form.parent.name


def _drawn(track: bytes) -> Image.Image:
    """Draws at double size and halves it, for smooth edges. The file seeds the pen's width."""
    strokes = [
        np.array([(int(point.attrib["x"]), int(point.attrib["y"])) for point in stroke])
        for stroke in ElementTree.fromstring(track).iter("Stroke")
    ]
    points = np.concatenate(strokes)
    corner, (width, height) = points.min(axis=0), np.ptp(points, axis=0)
    scale = (PEN_HEIGHT - 2 * PEN_MARGIN) / height
    image = Image.new("L", (round(width * scale) + 2 * PEN_MARGIN, PEN_HEIGHT), "white")
    draw, pen = ImageDraw.Draw(image), random.Random(track).randint(4, 10)
    for stroke in strokes:
        line = ((stroke - corner) * scale + PEN_MARGIN).round().tolist()
        draw.line(line, fill="black", width=pen)
        for point in line:  # round joints and ends
            draw.circle(point, (pen - 1) / 2, fill="black")
    return image.reduce(2)


def _name_alone(image: Image.Image) -> Image.Image:
    """Cuts away the form's print: a caption to the left, and the rows above and below."""
    if image.width == CAPTIONED_WIDTH:
        image = image.crop((CAPTION, 0, image.width, image.height))
    ink = np.asarray(image) < 160
    rows = np.flatnonzero(ink.any(axis=1))
    if not rows.size:
        return image
    band = max(np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1), key=len).tolist()
    columns = np.flatnonzero(ink[band].any(axis=0)).tolist()
    left, right = max(columns[0] - 5, 0), min(columns[-1] + 6, image.width)
    return image.crop((left, max(band[0] - 3, 0), right, min(band[-1] + 4, image.height)))
