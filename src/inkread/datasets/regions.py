"""Prepares a real page's labels for training a line detector."""

import cv2
import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.geometry import Band
from inkread.datasets.polygons import NODES

# Limits between two words of a line, along and across it, in heights of the larger word.
GAP, MOST_ASIDE = (-0.3, 1.0), 0.3
LEAST_COSINE, MOST_LOG_RATIO = 0.72, 0.4  # of their directions, and of their heights


def resampled(band: Band) -> Array:
    """Both edges (2, NODES, 2), at even steps from end to end."""
    return band.edges_at(np.linspace(0, band.length, NODES))


def join_words(bands: list[Band]) -> list[Band]:
    """Join words that continue one another into lines, along curves too."""
    if len(bands) < 2:
        return bands
    # Each word in both directions, since its label's direction is unreliable.
    edges = np.array([resampled(way) for band in bands for way in (band, band.reversed())])
    following: dict[int, int] = {}
    line_of = list(range(len(bands)))
    for first, second in _continuations(edges, np.repeat([band.height for band in bands], 2)):
        kept, merged = line_of[first // 2], line_of[second // 2]
        if kept != merged and first not in following and second ^ 1 not in following:
            following[first], following[second ^ 1] = second, first ^ 1
            line_of = [kept if line == merged else line for line in line_of]
    chains: dict[int, list[list[int]]] = {line: [] for line in line_of}
    for start in range(len(edges)):
        if start ^ 1 not in following:
            chain = [start]
            while chain[-1] in following:
                chain.append(following[chain[-1]])
            chains[line_of[start // 2]].append(chain)
    # Each line was walked from both ends; the walk that reverses fewer words is the right one.
    lines = [min(walks, key=lambda chain: sum(k % 2 for k in chain)) for walks in chains.values()]
    return [_joined(edges[chain]) if chain[1:] else bands[chain[0] // 2] for chain in lines]


def _continuations(edges: Array, heights: Array) -> list[list[int]]:
    """The pairs of words in which the second continues the first, closest first."""
    centres = edges.mean(axis=1) @ (1, 1j)
    entering, leaving = (np.exp(1j * np.angle(centres[:, k + 1] - centres[:, k])) for k in (0, -2))
    gap = (centres[:, 0] - centres[:, -1, None]) / np.maximum(heights[:, None], heights)
    gap *= np.conj(leaving[:, None] + entering) / 2  # now along the line, and across it
    fits = (GAP[0] < gap.real) & (gap.real < GAP[1]) & (np.abs(gap.imag) < MOST_ASIDE)
    fits &= (leaving[:, None] * np.conj(entering)).real > LEAST_COSINE
    fits &= np.abs(np.log(heights[:, None] / heights)) < MOST_LOG_RATIO
    pairs: list[list[int]] = np.argwhere(fits)[np.abs(gap[fits]).argsort()].tolist()
    return pairs


def _joined(words: Array) -> Band:
    """Joins the edges of words, dropping their inner end points, which may overlap."""
    inner = np.concatenate(words[:, :, 1:-1], axis=1)
    edges = np.concatenate([words[0, :, :1], inner, words[-1, :, -1:]], axis=1)
    return Band(resampled(Band(edges)))


def unlabelled_ink(rgb: Rgb, bands: list[Band]) -> list[Array]:
    """Boxes around the marks on a scan that are large enough to be text but have no label."""
    if not bands:
        return []
    size = max(4, int(np.median([band.height for band in bands])))
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    ink = cv2.adaptiveThreshold(grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 31, 20)
    for rule in ((1, 3 * size), (3 * size, 1)):
        ink[cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(rule, np.uint8)) > 0] = 0
    for band in bands:
        outline = [band.outline.astype(np.int32)]
        cv2.fillPoly(ink, outline, 0)
        cv2.polylines(ink, outline, True, 0, 3)
    marks = cv2.connectedComponentsWithStats(cv2.dilate(ink, np.ones((3, size), np.uint8)))[2][1:]
    return [
        np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], float)
        for x, y, width, height, _ in marks.tolist()
        if height > 0.5 * size + 2 and width > 1.4 * size and width * height < 400 * size**2
    ]
