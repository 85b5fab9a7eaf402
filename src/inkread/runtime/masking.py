"""Where a ResNet needs the mask that keeps packed lines apart, whichever library runs it."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple


class GraphNode(NamedTuple):
    """`stride` and `padding` are those of a convolution along the line, and 0 for other nodes."""

    inputs: Iterable[Hashable]
    outputs: Iterable[Hashable]
    stride: int = 0
    padding: int = 0


def mask_strides(nodes: Iterable[GraphNode]) -> Iterator[int]:
    """For each node, in topological order: the pixels per column of its input, or 0 for no mask.

    The columns between two lines are zeroed before each convolution that is wider than one column,
    like its padding. The first needs no mask, because PADDING is normalized to zero.
    """
    strides: dict[Hashable, int] = {}
    for node in nodes:
        given = max((strides.get(each, 0) for each in node.inputs), default=0)
        yield given if node.padding else 0
        made = max(given, 1) * node.stride if node.stride else given
        strides.update(dict.fromkeys(node.outputs, made))
