"""Folders to read, decoders that misbehave, and runs that can be killed."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from drawing import encoded, page

# Loaded into every process. A file chooses its fate by the word after its end.
FAULTS = """
import builtins, ctypes, dataclasses, os, pathlib, sys, time

def misbehave(file):
    file.seek(0)
    word = file.read().rpartition(b"FATE:")[2]
    here = pathlib.Path(__file__).parent
    if word == b"crash":
        ctypes.string_at(0)
    if word == b"raise":
        raise ZeroDivisionError
    if word == b"greedy":
        raise RuntimeError("std::bad_alloc")
    if word == b"once" and not (here / "died").exists():
        (here / "died").touch()
        os.kill(os.getpid(), 9)
    while word == b"hang" and not (here / "go").exists():
        (here / f"hung-{os.getpid()}").touch()
        time.sleep(0.05)

def flagged(file, pages, decode):
    misbehave(file)
    file.seek(0)
    hidden = file.read().endswith(b"FATE:hidden")
    return (dataclasses.replace(each, hidden_text=hidden) for each in decode(file, pages))

def importing(name, *more, real=builtins.__import__, **options):
    module = real(name, *more, **options)
    images = sys.modules.get("inkread.inputs.images")
    if hasattr(images, "decode"):
        builtins.__import__, decode = real, images.decode
        images.decode = lambda file, pages: flagged(file, pages, decode)
    return module

builtins.__import__ = importing
"""


def with_faults(folder):
    """The environment in which files meet their fate."""
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(FAULTS)
    paths = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
    return {"PYTHONPATH": os.pathsep.join(paths)}


def save(path, text="Hello", fate=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(page([text])) + (f"FATE:{fate}".encode() if fate else b""))


def outputs(folder):
    found = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def stamps(folder):
    return {name: (folder / name).stat().st_mtime_ns for name in outputs(folder)}


def counts(messages):
    """Read, skipped and failed."""
    summary = re.search(r"inkread: (\d+) read, (\d+) skipped, (\d+) failed; .*\n\Z", messages)
    assert summary, messages
    return tuple(map(int, summary.groups()))


def wait_for(condition):
    deadline = time.monotonic() + 200
    while not (met := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return met


def is_gone(process):
    """A zombie counts too, since a container may have nobody to collect it."""
    with suppress(OSError):
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    return True


@contextmanager
def started(*arguments, cwd, env):
    """A Python in a process group of its own, which ends with the block."""
    command = [sys.executable, *map(str, arguments)]
    options = {"cwd": cwd, "env": os.environ | env, "text": True, "start_new_session": True}
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **options, **pipes) as run:
        try:
            yield run
        finally:
            with suppress(OSError):
                os.killpg(run.pid, signal.SIGKILL)
