"""Groups things by the probability that two of them belong together."""

from collections.abc import Sequence

import numpy as np

from inkread.core.arrays import Array

LIKELY = 0.5


def clusters(alike: Array) -> list[Array]:
    """The indices in each cluster, by average linkage.

    Each round joins all pairs that are each other's nearest, so rounds are few.
    """
    count = len(alike)
    owners, sizes = np.arange(count), np.ones(count, np.float32)
    active, means = np.arange(count), alike
    while len(active) > 1:
        # Among near ties, neighbours in the list pair up, so that many pairs form at once.
        own = np.arange(len(active))
        scores = np.where(means > 0.98, 3 - (own ^ own[:, None]) / len(own), means)
        np.fill_diagonal(scores, 0)
        nearest = scores.argmax(1)
        hopeful = scores[own, nearest] > LIKELY
        first = np.flatnonzero(hopeful & (nearest[nearest] == own) & (own < nearest))
        if not len(first):
            break
        second, renamed = nearest[first], np.arange(count)
        renamed[active[second]] = active[first]
        owners, hopeful[second] = renamed[owners], False
        shares = np.eye(len(own), dtype=np.float32)
        together = sizes[first] + sizes[second]
        shares[first, first], shares[first, second] = sizes[[first, second]] / together
        sizes[first], shares = together, shares[hopeful]
        active, sizes, means = active[hopeful], sizes[hopeful], shares @ means @ shares.T
    order = owners.argsort(kind="stable")
    return np.split(order, np.flatnonzero(np.diff(owners[order])) + 1) if count else []


def averaging(parts: Sequence[Array], count: int, weights: Array | float = 1) -> Array:
    """The matrix (parts, count) that takes the mean over each part's indices."""
    shares = np.zeros((len(parts), count), np.float32)
    sizes = np.array([len(part) for part in parts])
    shares[np.repeat(np.arange(len(parts)), sizes), np.concatenate(parts)] = 1
    shares *= weights
    shares /= shares.sum(1, keepdims=True)
    return shares


def runs(alike: Array) -> list[Array]:
    """Clusters that keep the order of the indices: the division that agrees best with all pairs."""
    count = len(alike)
    gains = np.tril(alike - LIKELY, -1)
    # within[last, first] is the gain of one run from `first` to `last`.
    within = gains[:, ::-1].cumsum(1)[:, ::-1].cumsum(0)
    best, starts = np.zeros(count + 1), [0] * count
    for last in range(count):
        totals = best[: last + 1] + within[last, : last + 1]
        starts[last] = int(totals.argmax())
        best[last + 1] = totals[starts[last]]
    found: list[Array] = []
    while count:
        found.append(np.arange(starts[count - 1], count))
        count = starts[count - 1]
    return found[::-1]
