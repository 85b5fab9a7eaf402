"""The table of network designs. A new design adds its name and one entry here."""

from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from inkread.models import anchors, frames, paper_anchors

Role = Literal["detector", "recognizer"]
Design = Literal["ctpn", "ctpn-paper", "scatter", "scatter-paper", "crnn"]


class DesignSpec(NamedTuple):
    """What a model folder holds for a design, and which class runs it."""

    role: Role
    reader: str  # "module:class" of a `LineDetector` or a `LineReader`, made with (model, runtime)
    networks: tuple[str, ...]  # the ONNX files that the folder must have
    conventions: dict[str, Any]  # the input and output layout; a folder with another is refused
    settings: tuple[str, ...] = ()  # numbers that the manifest must give

    def reader_class(self) -> Any:
        """Imports it only now, because it is in a higher layer."""
        return resolve_name(self.reader)


def _anchors(row: int, column: int, heights: list[float]) -> dict[str, Any]:
    return {"input": _BYTES, "cell": [row, column], "anchors": [round(h, 2) for h in heights]}


_BYTES = "uint8 RGB, NHWC"
_LINES = {"input": _BYTES, "height": frames.HEIGHT}
_DECODER = "rectifier", "selector", "decoder"

DESIGNS: dict[Design, DesignSpec] = {
    "ctpn": DesignSpec(
        "detector",
        "inkread.detection.detector:Detector",
        ("detector",),
        _anchors(anchors.ROW, anchors.SLICE, anchors.HEIGHTS.tolist()),
    ),
    "ctpn-paper": DesignSpec(
        "detector",
        "inkread.detection.paper:PaperDetector",
        ("detector",),
        _anchors(paper_anchors.CELL, paper_anchors.CELL, paper_anchors.HEIGHTS.tolist()),
        ("short_side", "side_refinement"),
    ),
    "scatter": DesignSpec(
        "recognizer",
        "inkread.recognition.scatter:ScatterReader",
        ("visual", "context", "classifier", "shortlist", *_DECODER),
        _LINES | {"stride": frames.STRIDE, "padding": frames.PADDING, "word": [*frames.WORD_INPUT]},
    ),
    "scatter-paper": DesignSpec(
        "recognizer",
        "inkread.recognition.paper:PaperScatterReader",
        ("encoder", *_DECODER),
        _LINES,
        ("width", "widest"),
    ),
    "crnn": DesignSpec(
        "recognizer",
        "inkread.recognition.crnn:CrnnReader",
        ("crnn",),
        _LINES | {"stride": frames.STRIDE},
    ),
}
# The design of a manifest entry that names none.
DEFAULT_DESIGNS: dict[Role, Design] = {"detector": "ctpn", "recognizer": "scatter"}
