"""Labelled pages and crops, in the forms that people have them."""

from inkread.datasets.labels import (
    Dataset,
    Example,
    Label,
    LabelledCrop,
    LabelledPage,
    Traits,
    spread,
)
from inkread.datasets.loading import find_training, load

__all__ = [
    "Dataset",
    "Example",
    "Label",
    "LabelledCrop",
    "LabelledPage",
    "Traits",
    "find_training",
    "load",
    "spread",
]
