"""Measures Word, Excel and Markdown output on real documents. See docs/documents.md.

DATA holds sets of documents with their Markdown. What is read is kept in WORK, and used again.
"""

import argparse
import html
import io
import json
import resource
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path

import pikepdf
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

import inkread
from inkread.cli.terminal import as_table
from inkread.evaluation import structure
from inkread.joining.linking import linked
from inkread.outputs import doubts

FORMATS = "markdown", "xlsx", "docx"
Rows = Iterator[list[str]]


@cache
def reader() -> inkread.Reader:
    return inkread.Reader(threads=1)


def labels(data: Path) -> Iterator[tuple[str, list[Path]]]:
    for file in sorted(data.glob("*/labels.jsonl")):
        for label in map(json.loads, file.read_bytes().splitlines()):
            yield label["markdown"], [file.parent / image for image in label["images"]]


def stored(image: Path, work: Path) -> Path:
    if not (path := work / image.parents[1].name / f"{image.stem}.json").exists():
        inkread.write(reader().read(image), path)
    return path


def plain(text: str) -> str:
    source = f"<table><tr><td>{html.escape(text)}</td></tr></table>"
    return structure.of_markdown(source).tables[0][0][0].text


def doubt(data: Path, work: Path) -> Rows:
    """A cell is right if a labelled cell has its text, and misread if one has half of it.

    A cell whose lines are all in the label is left out: only its structure is wrong.
    """
    counts: Counter[tuple[str, bool, bool]] = Counter()
    for markdown, images in labels(data):
        label = structure.of_markdown(markdown)
        texts = [cell.text for table in label.tables for row in table for cell in row]
        true, whole = set(texts) - {""}, "".join([*label.body, *texts])
        for image in images if true else ():
            (page,) = inkread.from_json(stored(image, work).read_bytes()).pages
            for cell in (cell for table in page.tables for cell in table.cells):
                text, lines = plain(cell.text), [plain(line.text) for line in cell.lines]
                if is_misread := text not in true:
                    if all(e.rstrip("-") in whole and (len(e) > 3 or e in true) for e in lines):
                        continue
                    if (
                        process.extractOne(text, true, scorer=Levenshtein.normalized_distance)[1]
                        > 0.5
                    ):
                        continue
                is_marked = any(doubtful for _, doubtful in doubts.runs(cell))
                counts.update((name, is_misread, is_marked) for name in (image.parts[-3], "~all"))
    yield ["Set", "Misread cells", "Marked", "Right cells", "Marked"]
    for name in sorted({name for name, *_ in counts}):
        row = [name.lstrip("~")]
        for is_misread in True, False:
            total = counts[name, is_misread, True] + counts[name, is_misread, False]
            row += [str(total), f"{counts[name, is_misread, True] / max(total, 1):.1%}"]
        yield row


def cost(data: Path, work: Path) -> Rows:
    """Processor time for every fifth page, each as a file of its own, with its pictures."""
    images = [image for _, own in labels(data) for image in own][::5]
    spent: Counter[str] = Counter()
    for index, image in enumerate([images[0], *images]):
        started = time.process_time()
        document = reader().read(image)
        spent["read"] += time.process_time() - started
        result = work / "cost.json"
        steps = {
            f: partial(inkread.write, document, work / f"cost.{f}", f) for f in ("json", *FORMATS)
        }
        steps["convert to docx"] = partial(inkread.convert, result, io.BytesIO(), "docx")
        for name, step in steps.items():
            started = time.process_time()
            step()
            spent[name] += time.process_time() - started
        if not index:  # it paid for the imports
            spent.clear()
    yield ["Step", "Per page", "Of reading"]
    for name, seconds in spent.items():
        yield [name, f"{1000 * seconds / len(images):.0f} ms", f"{seconds / spent['read']:.1%}"]


def long(data: Path, work: Path) -> Rows:
    """A scanned PDF that repeats pages. Each is read once; the writer gets a new copy each time."""
    images = [image for _, own in labels(data) for image in own]
    pages = {
        image: inkread.from_json(stored(image, work).read_bytes()).pages[0] for image in images
    }
    ledger = max(images, key=lambda each: _cells_if_alone(pages[each]))
    scans = [e for e in images if e.suffix == ".jpg" and pages[e].width * pages[e].height < 5e6]
    yield ["Document", "Format", "50 pages", "500 pages", "Peak memory"]
    for kind, chosen in ("mixed", scans[::6]), ("one table", [ledger]):
        results = [stored(image, work) for image in chosen]
        _write_scan(chosen, pages, scan := work / "long.pdf")
        for format in FORMATS + ("convert",) * (kind == "mixed"):
            with ProcessPoolExecutor(1) as pool:
                job = partial(_write_long, results, kind == "one table", scan, format)
                (short, _), (whole, memory) = pool.map(job, (50, 500))
            yield [kind, format, f"{short:.1f} s", f"{whole:.1f} s", f"{memory:.0f} MB"]


def _cells_if_alone(page: inkread.Page) -> int:
    return len(page.tables[0].cells) if len(page.tables) == 1 and page.tables[0].header_rows else 0


def _write_scan(images: list[Path], pages: dict[Path, inkread.Page], path: Path) -> None:
    sheets = []
    for image in images:
        empty = replace(pages[image], blocks=())
        inkread.write([empty], file := io.BytesIO(), "pdf", source=image)
        sheets.append(pikepdf.open(file))
    whole = pikepdf.new()
    whole.pages.extend(each.pages[0] for each in islice(cycle(sheets), 500))
    whole.save(path)


def _write_long(
    results: list[Path], only_tables: bool, scan: Path, format: str, count: int
) -> tuple[float, float]:
    """Seconds of writing, and the megabytes of a process that has also read three pages."""
    loading = 0.0

    def pages() -> Iterator[inkread.Page]:
        nonlocal loading
        for number, result in enumerate(islice(cycle(results), count), 1):
            started = time.process_time()
            (page,) = inkread.from_json(result.read_bytes()).pages
            blocks = (replace(b, continued=None) for b in page.blocks if b.table or not only_tables)
            page = replace(page, number=number, blocks=tuple(blocks))
            loading += time.process_time() - started
            yield page

    output = scan.with_name(f"long-{count}")
    if format == "convert":
        _write_result(results, count, Path(f"{output}.json"))
    elif count == 50:
        reader().read(scan, pages="1-3")
    started = time.process_time()
    if format == "convert":
        inkread.convert(f"{output}.json", f"{output}.docx", source=scan, overwrite=True)
    else:
        inkread.write(linked(pages()), f"{output}.{format}", format, source=scan, overwrite=True)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return time.process_time() - started - loading, memory


def _write_result(results: list[Path], count: int, path: Path) -> None:
    pages = [json.loads(result.read_bytes())["pages"][0] | {"number": None} for result in results]
    texts = [json.dumps(page, ensure_ascii=False, separators=(",", ":")) for page in pages]
    with path.open("w", encoding="utf-8") as file:
        file.write('{"version":1,"source":null,"pages":[')
        for number, text in enumerate(islice(cycle(texts), count), 1):
            file.write("," * (number > 1) + text.replace('"number":null', f'"number":{number}'))
        file.write("]}")


def main() -> None:
    groups = {group.__name__: group for group in (doubt, cost, long)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=groups, default=list(groups))
    options = parser.parse_args()
    for name in options.only:
        print(as_table(list(groups[name](options.data, options.work))), flush=True)


if __name__ == "__main__":
    main()
