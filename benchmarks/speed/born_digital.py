"""PDFs with their own text, beside Poppler's pdftotext."""

import subprocess
import tempfile
from compileall import compile_dir
from functools import partial
from pathlib import Path
from statistics import median

import inkread

from .clock import Table, command, processor_time, shown

MANUAL = Path("/usr/share/doc/r-doc-pdf/manual/R-intro.pdf")  # from Debian's r-doc-pdf
ROUNDS, PEER_RUNS = 3, 3


def pdfs(work: Path) -> Table:
    """Each PDF in FOLDER/born-digital, or else the manual, to Markdown on one thread.

    The methods alternate, and the median of their processor time is shown. The command includes
    its start; the library has read the file before.
    """
    reader = inkread.Reader(threads=1)
    compile_dir(Path(inkread.__file__).parent, quiet=1)  # as pip does, unless it is editable
    yield ["PDF", "Method", "A page", "Times pdftotext"]
    for path in sorted(work.glob("born-digital/*.pdf")) or filter(Path.exists, [MANUAL]):
        count = sum(1 for _ in reader.pages(path))
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "out.md")
            peer = partial(subprocess.run, ["pdftotext", path, Path(folder, "out.txt")], check=True)
            methods = {
                "library": lambda p=path, o=output: inkread.write(reader.pages(p), o, source=p),
                "command": partial(
                    command, "read", path, "--threads=1", "--overwrite", "-o", output
                ),
            }
            times: dict[str, list[float]] = {name: [] for name in ("pdftotext", *methods)}
            for name, method in [*methods.items()] * ROUNDS:
                times["pdftotext"] += [processor_time(peer) for _ in range(PEER_RUNS)]
                times[name].append(processor_time(method))
        for name, own in times.items():
            ratio = median(own) / median(times["pdftotext"])
            yield [path.name, name, shown(median(own) / count), f"{ratio:.1f}"]
