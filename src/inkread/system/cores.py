"""How many cores this process may use, and how many processes to spread over them."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

MOST_ON_A_GPU = 4  # processes, each of which takes memory there
PROCESS = Path("/proc/self")


def usable_cores() -> int:
    """The cores that the process may run on, or its container's CPU quota, rounded up, if less."""
    # `os.process_cpu_count` needs Python 3.13, and training also runs on 3.12.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min([cores or 1, *map(_quota, _control_groups())]))


def processes_for(device: str, threads: int) -> int:
    return threads if device == "cpu" else min(threads, MOST_ON_A_GPU)


def _control_groups() -> Iterator[Path]:
    """The folders of the process's cgroups that can limit CPU time, and of their ancestors."""
    groups = {}  # by the type of their file system
    for controllers, group in re.findall(r"(?m)^\d+:([^:\n]*):(.*)$", _text(PROCESS / "cgroup")):
        if not controllers or "cpu" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = PurePosixPath(group)
    mounts = re.findall(r"(?m)^(?:\S+ ){3}(\S+) (\S+) .* - (\S+) ", _text(PROCESS / "mountinfo"))
    for *paths, kind in mounts:
        root, place = map(_unescaped, paths)  # a container mounts only its own part of the tree
        if kind in groups and groups[kind].is_relative_to(root):
            inside = groups[kind].relative_to(root)
            yield from (Path(place, each) for each in (inside, *inside.parents))


def _quota(group: Path) -> float:
    """In cores. For no limit, cgroup v2 writes "max" and v1 writes -1."""
    names = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"
    match " ".join(_text(group / name) for name in names).split():
        case [quota, period] if quota.isdecimal():
            return int(quota) / int(period)
    return math.inf


def _text(file: Path) -> str:
    """Empty where the system has no such file, or hides it."""
    try:
        return os.fsdecode(file.read_bytes())
    except OSError:
        return ""


def _unescaped(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), path)
