"""Loads labelled documents, pages and crops from the common OCR dataset formats."""

from inkread.datasets.labels import (
    Dataset,
    DatasetMeta,
    Example,
    Label,
    LabelledCrop,
    LabelledDocument,
    LabelledPage,
    spread,
)
from inkread.datasets.loading import find_training, load

__all__ = [
    "Dataset",
    "DatasetMeta",
    "Example",
    "Label",
    "LabelledCrop",
    "LabelledDocument",
    "LabelledPage",
    "find_training",
    "load",
    "spread",
]
