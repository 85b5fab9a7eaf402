"""The table of network designs. A new design adds its name and one entry here."""

from typing import Any, Literal, NamedTuple

from inkread.models import anchors, frames, paper_anchors, relations

Role = Literal["detector", "recognizer", "layout"]
Design = Literal["ctpn", "ctpn-paper", "scatter", "scatter-paper", "crnn", "layout"]


class DesignSpec(NamedTuple):
    """What a model folder holds for a design, and which class runs it."""

    role: Role
    reader: (
        str  # "module:class" of what runs it, such as a `LineReader`, made with (model, runtime)
    )
    networks: tuple[str, ...]  # the ONNX files that the folder must have
    conventions: dict[str, Any]  # the input and output layout; a folder with another is refused
    settings: tuple[str, ...] = ()  # numbers that the manifest must give


def _anchors(row: int, column: int, heights: list[float]) -> dict[str, Any]:
    return {"input": _BYTES, "cell": [row, column], "anchors": [round(h, 2) for h in heights]}


_BYTES = "uint8 RGB, NHWC"
_LINES = {"input": _BYTES, "height": frames.HEIGHT}
_CTPN = _anchors(anchors.ROW, anchors.SLICE, anchors.HEIGHTS.tolist())
_PAPER_CTPN = _anchors(paper_anchors.CELL, paper_anchors.CELL, paper_anchors.HEIGHTS.tolist())
_FRAMES = _LINES | {"stride": frames.STRIDE}
_DECODER = "rectifier", "selector", "decoder"

DESIGNS: dict[Design, DesignSpec] = {
    "ctpn": DesignSpec("detector", "detection.detector:Detector", ("detector",), _CTPN),
    "ctpn-paper": DesignSpec(
        "detector",
        "detection.paper:PaperDetector",
        ("detector",),
        _PAPER_CTPN,
        ("short_side", "side_refinement"),
    ),
    "scatter": DesignSpec(
        "recognizer",
        "recognition.scatter:ScatterReader",
        ("visual", "context", "classifier", "shortlist", *_DECODER),
        _FRAMES | {"padding": frames.PADDING, "word": [*frames.WORD_INPUT]},
    ),
    "scatter-paper": DesignSpec(
        "recognizer",
        "recognition.paper:PaperScatterReader",
        ("encoder", *_DECODER),
        _LINES,
        ("width", "widest"),
    ),
    "crnn": DesignSpec("recognizer", "recognition.crnn:CrnnReader", ("crnn",), _FRAMES),
    "layout": DesignSpec(
        "layout",
        "layout.network.predictor:LayoutPredictor",
        ("layout",),
        {"features": [relations.PIECE_FEATURES, relations.PAIR_FEATURES]},
    ),
}
# The design of a manifest entry that names none.
DEFAULT_DESIGNS: dict[Role, Design] = {
    "detector": "ctpn",
    "recognizer": "scatter",
    "layout": "layout",
}
