"""A model folder: ONNX files and the manifest that describes them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from inkread import anchors, frames
from inkread.errors import ModelError

VERSION = 1
MANIFEST = "manifest.json"
SHIPPED = Path(__file__).parent / "weights"

Role = Literal["detector", "recognizer"]

# What each role's networks must have been built for. A folder that says otherwise is refused.
CONVENTIONS: dict[Role, dict[str, Any]] = {
    "detector": {
        "input": "uint8 RGB, NHWC",
        "cell": [anchors.ROW, anchors.SLICE],
        "anchors": [round(height, 2) for height in anchors.HEIGHTS.tolist()],
    },
    "recognizer": {
        "input": "uint8 RGB, NHWC",
        "height": frames.HEIGHT,
        "stride": frames.STRIDE,
        "padding": frames.PADDING,
        "word": list(frames.WORD_INPUT),
    },
}
_NEEDED: dict[Role, set[str]] = {
    "detector": {"detector"},
    "recognizer": {
        "visual",
        "context",
        "classifier",
        "shortlist",
        "rectifier",
        "selector",
        "decoder",
    },
}


@dataclass(frozen=True)
class Model:
    """The detector or the recognizer of a folder. `alphabet` holds classes 1 and up."""

    networks: dict[str, Path]
    alphabet: str = ""


def load(folder: Path | None, role: Role) -> Model:
    """The model that `folder` has for a role, or else the shipped one."""
    models = _read(folder) if folder else {}
    return models[role] if role in models else _read(SHIPPED)[role]


def files(folder: Path) -> set[Path]:
    networks = (path for model in _read(folder).values() for path in model.networks.values())
    return {folder / MANIFEST, *networks}


def manifest(models: dict[Role, Model]) -> bytes:
    content: dict[str, Any] = {"version": VERSION}
    for role, model in models.items():
        files = {name: path.name for name, path in model.networks.items()}
        content[role] = {"conventions": CONVENTIONS[role], "networks": files}
        if model.alphabet:
            content[role]["alphabet"] = model.alphabet
    return (json.dumps(content, ensure_ascii=False, indent=2) + "\n").encode()


def _read(folder: Path) -> dict[Role, Model]:
    path = folder / MANIFEST
    try:
        content = json.loads(path.read_bytes())
        if content["version"] > VERSION:
            raise ModelError(f"{folder}: made by a newer inkread; upgrade to use it")
        models = {role: _model(folder, role, content[role]) for role in _NEEDED if role in content}
    except OSError as error:
        raise ModelError(f"{folder}: not a model folder: {MANIFEST}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"{path}: not an inkread manifest, or damaged") from error
    if not models:
        raise ModelError(f"{path}: lists neither a detector nor a recognizer")
    return models


def _model(folder: Path, role: Role, entry: dict[str, Any]) -> Model:
    if entry["conventions"] != CONVENTIONS[role]:
        raise ModelError(f"{folder}: its {role} expects input that this inkread does not make")
    networks = {name: folder / file for name, file in entry["networks"].items()}
    for name in sorted(_NEEDED[role] | set(networks)):
        if name not in networks or not networks[name].is_file():
            raise ModelError(f"{folder}: the {name} network is missing")
    return Model(networks, entry["alphabet"] if role == "recognizer" else "")
