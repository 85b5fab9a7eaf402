"""Expands the paths that a Unix shell would have expanded, since those of Windows do not."""

import glob
import os
import re

SHELL_EXPANDS = os.name != "nt"


def with_home(path: str) -> str:
    """Only a whole `~` counts: on Windows, the names of some files begin with one."""
    if SHELL_EXPANDS or not re.match(r"~([/\\]|$)", path):
        return path
    return os.path.expanduser(path)  # noqa: PTH111 (Path would drop a final slash)


def expanded(pattern: str) -> list[str]:
    """`*`, `?` and `**` are wildcards, and brackets are not. Without a match, the pattern stays."""
    pattern = with_home(pattern)
    if SHELL_EXPANDS or not re.search("[*?]", pattern):
        return [pattern]
    return sorted(glob.glob(pattern.replace("[", "[[]"), recursive=True)) or [pattern]  # noqa: PTH207
