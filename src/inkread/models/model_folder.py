"""A model folder: ONNX files and the manifest that describes them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from inkread.core.errors import ModelError
from inkread.models import anchors, frames, paper_anchors

VERSION = 1
MANIFEST = "manifest.json"
SHIPPED = Path(__file__).parents[1] / "weights"

Role = Literal["detector", "recognizer"]
Design = Literal["ctpn", "ctpn-paper", "scatter", "scatter-paper", "crnn"]


class Contract(NamedTuple):
    role: Role
    conventions: dict[str, Any]  # what the networks were built for; others are refused
    networks: tuple[str, ...]
    settings: tuple[str, ...] = ()


def _anchors(row: int, column: int, heights: list[float]) -> dict[str, Any]:
    return {"input": _BYTES, "cell": [row, column], "anchors": [round(h, 2) for h in heights]}


_BYTES = "uint8 RGB, NHWC"
_LINES = {"input": _BYTES, "height": frames.HEIGHT}
_DECODER = "rectifier", "selector", "decoder"
CONTRACTS: dict[Design, Contract] = {
    "ctpn": Contract(
        "detector", _anchors(anchors.ROW, anchors.SLICE, anchors.HEIGHTS.tolist()), ("detector",)
    ),
    "ctpn-paper": Contract(
        "detector",
        _anchors(paper_anchors.CELL, paper_anchors.CELL, paper_anchors.HEIGHTS.tolist()),
        ("detector",),
        ("short_side", "side_refinement"),
    ),
    "scatter": Contract(
        "recognizer",
        _LINES | {"stride": frames.STRIDE, "padding": frames.PADDING, "word": [*frames.WORD_INPUT]},
        ("visual", "context", "classifier", "shortlist", *_DECODER),
    ),
    "scatter-paper": Contract("recognizer", _LINES, ("encoder", *_DECODER), ("width", "widest")),
    "crnn": Contract("recognizer", _LINES | {"stride": frames.STRIDE}, ("crnn",)),
}
_USUAL: dict[Role, Design] = {"detector": "ctpn", "recognizer": "scatter"}  # need not be named


@dataclass(frozen=True)
class Model:
    """The detector or the recognizer of a folder. `alphabet` holds classes 1 and up."""

    design: Design
    networks: dict[str, Path]
    alphabet: str = ""
    settings: dict[str, float] = field(default_factory=dict)

    @property
    def role(self) -> Role:
        return CONTRACTS[self.design].role


def load(folder: Path | None, role: Role) -> Model:
    """The model that `folder` has for a role, or else the shipped one."""
    models = _read(folder) if folder else {}
    return models[role] if role in models else _read(SHIPPED)[role]


def files(folder: Path) -> set[Path]:
    networks = (path for model in _read(folder).values() for path in model.networks.values())
    return {folder / MANIFEST, *networks}


def manifest(models: Iterable[Model]) -> bytes:
    content: dict[str, Any] = {"version": VERSION}
    for model in models:
        entry = {
            "design": model.design != _USUAL[model.role] and model.design,
            "conventions": CONTRACTS[model.design].conventions,
            "settings": model.settings,
            "networks": {name: path.name for name, path in model.networks.items()},
            "alphabet": model.alphabet,
        }
        content[model.role] = {key: value for key, value in entry.items() if value}
    return (json.dumps(content, ensure_ascii=False, indent=2) + "\n").encode()


def _read(folder: Path) -> dict[Role, Model]:
    path = folder / MANIFEST
    try:
        content = json.loads(path.read_bytes())
        if content["version"] > VERSION:
            raise ModelError(f"{folder}: made by a newer inkread; upgrade to use it")
        models = {role: _model(folder, role, content[role]) for role in _USUAL if role in content}
    except OSError as error:
        raise ModelError(f"{folder}: not a model folder: {MANIFEST}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"{path}: not an inkread manifest, or damaged") from error
    if not models:
        raise ModelError(f"{path}: lists neither a detector nor a recognizer")
    return models


def _model(folder: Path, role: Role, entry: dict[str, Any]) -> Model:
    design = entry.get("design", _USUAL[role])
    contract = CONTRACTS.get(design)
    if not contract or (contract.role, contract.conventions) != (role, entry["conventions"]):
        raise ModelError(f"{folder}: its {role} expects input that this inkread does not make")
    networks = {name: folder / file for name, file in entry["networks"].items()}
    for name in sorted({*contract.networks, *networks}):
        if name not in networks or not networks[name].is_file():
            raise ModelError(f"{folder}: the {name} network is missing")
    settings = {name: float(entry["settings"][name]) for name in contract.settings}
    return Model(design, networks, entry["alphabet"] if role == "recognizer" else "", settings)
