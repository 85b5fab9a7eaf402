import os

# Before the libraries load. Their threads crawl on a busy machine, and their number changes the
# last digits of a training run.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"

import compileall
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

import drawing
import pytest
from click.testing import CliRunner

import inkread
from inkread.batch import conversion, pool
from inkread.cli import main
from inkread.models import model_folder
from inkread.runtime import cpu
from inkread.system import process

# Each file goes whole to the next free worker, so a long one must not start late.
LONGEST_FIRST = ["presets", "training", "ray", "service_workers", "service", "web_page", "batches"]

# A shell starts background jobs deaf to Ctrl+C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure(config):
    """With PYTHONDONTWRITEBYTECODE, each of hundreds of processes would compile the package."""
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(Path(inkread.__file__).parent, quiet=2)


def pytest_collection_modifyitems(items):
    ranks = {f"test_{name}": rank for rank, name in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: ranks.get(item.path.stem, len(ranks)))


@pytest.fixture(scope="session", autouse=True)
def shared_networks():
    """The readers of this process share the shipped networks, which take a second to compile."""
    make, made = cpu._OpenVinoNetwork, {}

    def shared(file, options, masked=False):
        network = make(file, options, masked)
        if not (isinstance(file, Path) and file.parent == model_folder.SHIPPED):
            return network
        return made.setdefault((os.getpid(), file, masked, *options.items()), network)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cpu, "_OpenVinoNetwork", shared)
        yield


@pytest.fixture(scope="session")
def reader():
    return inkread.Reader(threads=1)


@pytest.fixture
def searched(reader, monkeypatch):
    """The tiles that `reader` gives to its detector's network."""
    detector, tiles = reader._page_reader.detector, []
    network = detector._network
    monkeypatch.setattr(detector, "_network", lambda tile: tiles.append(tile) or network(tile))
    return tiles


@pytest.fixture(scope="session")
def notice():
    return drawing.page(drawing.NOTICE)


@pytest.fixture
def python(tmp_path):
    """Runs a new interpreter in the test's folder. None in `env` unsets a variable."""

    def run(*arguments, stdin=b"", env=None):
        merged = {k: v for k, v in (os.environ | (env or {})).items() if v is not None}
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=tmp_path, input=stdin, env=merged, capture_output=True, timeout=300
        )
        return _with_text(done)

    return run


@pytest.fixture
def cli(python):
    return lambda *arguments, **options: python("-m", "inkread", *arguments, **options)


@pytest.fixture
def cli_here(tmp_path, monkeypatch):
    """Like `cli`, but without a process for the command or its workers, which saves seconds.

    It cannot show crashes, signals, the environment, or what libraries print.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(conversion, "_reader", cache(inkread.Reader))
    monkeypatch.setattr(pool.FileWorker, "run", lambda _, work, *more: work(more[-1]))
    monkeypatch.setattr(process, "exit_now", sys.exit)
    for setup in "prepare", "prepare_training":
        monkeypatch.setattr(process, setup, lambda: None)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["inkread", *map(str, arguments)])
        with CliRunner().isolation(stdin) as streams:
            with pytest.raises(SystemExit) as ending:
                main()
            sys.stdout.flush()
            sys.stderr.flush()
            out, err, _ = (each.getvalue() for each in streams)
        return _with_text(subprocess.CompletedProcess(arguments, ending.value.code, out, err))

    return run


def _with_text(done):
    done.out, done.err = (each.decode(errors="replace") for each in (done.stdout, done.stderr))
    return done
