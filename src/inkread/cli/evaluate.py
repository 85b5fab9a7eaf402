"""`inkread eval`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from inkread.cli import options, terminal
from inkread.errors import InputError
from inkread.files import write_whole


class Match(StrEnum):
    LOOSE = "loose"
    STRICT = "strict"
    ALPHANUMERIC = "alphanumeric"


def command(
    data: Annotated[
        list[Path],
        typer.Argument(metavar="DATA...", help="Folders with a labels.jsonl, or Parquet files."),
    ],
    match: Annotated[
        Match, typer.Option(help="Loose ignores spaces, case and character width.")
    ] = Match.LOOSE,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write the worst errors here.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON line per set.")] = False,
    most: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Images to take from each set.")
    ] = None,
    threads: options.Threads = None,
    model: options.Model = None,
    accurate: options.Accurate = False,
) -> None:
    """Measure accuracy on labelled pages or crops."""
    from inkread.evaluation import datasets, metrics, scoring
    from inkread.evaluation import report as reporting
    from inkread.reader import Reader

    if report and report.suffix.lower() not in (".html", ".htm"):
        raise typer.BadParameter("its name must end in .html", param_hint="--report")
    sets, problems = [], []
    for path in data:
        try:
            sets.append(datasets.load(path).sample(most))
        except InputError as error:
            problems.append(error)
    reader = Reader(model=model, threads=threads, accurate=accurate)
    total = sum(len(each.pages) + len(each.crops) for each in sets)
    with terminal.ProgressBar("Scoring", total) as bar:
        scores = [scoring.score(reader, each, metrics.FOLDS[match], bar.advance) for each in sets]

    problems += [failure for score in scores for failure in score.failures]
    for problem in problems:
        terminal.complain(problem)
    if as_json:
        rows = ({"set": s.name, "images": s.images, **s.tally.figures()} for s in scores)
        terminal.emit("".join(f"{json.dumps(row)}\n" for row in rows).encode())
    elif scores:
        table = [reporting.SUMMARY_HEADINGS, *map(reporting.summary_row, scores)]
        terminal.emit(terminal.as_table(table).encode())
    if report and scores:
        write_whole(report, reporting.as_html(scores))
    if problems:
        raise typer.Exit(1)
