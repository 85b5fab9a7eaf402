"""`inkread eval`."""

import json
from pathlib import Path
from typing import Any

import click

from inkread.cli import options, terminal
from inkread.core.errors import InputError, OutputError
from inkread.system.files import check_writable, write_whole, writing

REPORT_TITLE = b"<title>inkread evaluation</title>"


@click.command("eval")
@click.argument("data", nargs=-1, required=True, callback=options.paths)
@click.option(
    "--match",
    type=click.Choice(["loose", "strict", "alphanumeric"]),
    default="loose",
    help="How texts are compared. The default, loose, ignores spaces, case and character width.",
)
@options.path_option("--report", metavar="FILE.html", help="Show the worst errors.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON line per set.")
@options.count_option("--most", help="Documents or images to take per set.")
@options.threads
@options.device
@options.model
@options.fast
@options.accurate
@options.allow
@options.lexicon
def command(
    data: tuple[Path, ...],
    match: str,
    report: Path | None,
    as_json: bool,
    most: int | None,
    **settings: Any,
) -> None:
    """Measure accuracy on labelled documents, pages or crops."""
    from inkread import datasets
    from inkread.evaluation import metrics, scoring
    from inkread.evaluation import report as reporting
    from inkread.reader import Reader

    if report and report.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("its name must end in .html", param_hint="--report")
    if report:
        _check_replaceable(report)
    sets = []
    problems: list[InputError] = []
    for path in data:
        try:
            sets.append(datasets.load(path, for_scoring=True).sample(most))
            problems += sets[-1].problems
        except InputError as error:
            problems.append(error)
    reader = Reader(**settings)
    total = sum(len(each.documents) + len(each.pages) + len(each.crops) for each in sets)
    with terminal.ProgressBar("Scoring", total) as bar:
        scores = [scoring.score(reader, each, metrics.FOLDS[match], bar.advance) for each in sets]

    problems += [failure for score in scores for failure in score.failures]
    for problem in problems:
        terminal.print_message(problem)
    if as_json:
        rows = (
            {"set": s.name, "images": s.images, **s.tally.figures(), **s.layout.figures()}
            for s in scores
        )
        terminal.print_output("".join(f"{json.dumps(row)}\n" for row in rows).encode())
    elif scores:
        tables = map(terminal.as_table, reporting.summaries(scores))
        terminal.print_output("\n".join(tables).encode())
    if report and scores:
        write_whole(report, reporting.as_html(scores))
    if problems:
        raise SystemExit(1)


def _check_replaceable(report: Path) -> None:
    check_writable(report)
    with writing(report):
        if report.is_file():
            with report.open("rb") as file:
                head = file.read(200)
            if head and REPORT_TITLE not in head:
                raise OutputError(f"{report}: exists, and is no report; choose a new name")
