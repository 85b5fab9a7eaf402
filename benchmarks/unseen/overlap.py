"""Finds the passages that share wording with the training corpus."""

from collections import defaultdict
from pathlib import Path

from . import texts
from .packages import Packages

ANY_RUN, HANZI_RUN = 40, 12  # characters, without spaces
STRIDE = 4  # so a shared run is sure to be found if it is three characters longer


def shared_passages(packages: Packages, corpus: Path) -> list[str]:
    """The digests of those passages."""
    pools = [(language, form) for language in texts.PROSE for form in ("paragraph", "heading")]
    owners = defaultdict(list)
    for language, form in [*pools, *((language, "code") for language in texts.CODE)]:
        for passage in texts.passages(packages, language, form):
            key, squeezed = texts.digest(passage), "".join(passage.split())
            for start in range(len(squeezed) - HANZI_RUN + 1):
                short, long = (squeezed[start : start + size] for size in (HANZI_RUN, ANY_RUN))
                if min(short) > "\u3000":
                    owners[hash(short)].append(key)
                elif len(long) == ANY_RUN:
                    owners[hash(long)].append(key)
    shared = set()
    for file in corpus.glob("*.txt"):
        squeezed = "".join(file.read_text("utf-8").split())
        for size in (HANZI_RUN, ANY_RUN):
            for start in range(0, len(squeezed), STRIDE):
                shared.update(owners.get(hash(squeezed[start : start + size]), ()))
    return sorted(shared)
