"""A model folder: ONNX files and the manifest that describes them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from inkread.core.errors import ModelError
from inkread.models.designs import DEFAULT_DESIGNS, DESIGNS, Design, Role

VERSION = 1
MANIFEST = "manifest.json"
SHIPPED = Path(__file__).parents[1] / "weights"


@dataclass(frozen=True)
class Model:
    """The detector, recognizer or layout of a folder. `alphabet` holds classes 1 and up."""

    design: Design
    networks: dict[str, Path]
    alphabet: str = ""
    settings: dict[str, float] = field(default_factory=dict)

    def open_reader(self, runtime: object) -> Any:
        """Makes the design's reader. Its class is imported by name, as it is in a higher layer."""
        return resolve_name(f"inkread.{DESIGNS[self.design].reader}")(self, runtime)

    def text(self, classes: Iterable[int]) -> str:
        """The characters of these classes, which must not include the blank."""
        return "".join([self.alphabet[index - 1] for index in classes])

    @property
    def role(self) -> Role:
        return DESIGNS[self.design].role


def load(folder: Path | None, role: Role) -> Model:
    """The model that `folder` has for a role, or the shipped one if it has none."""
    models = _read(folder) if folder else {}
    return models[role] if role in models else _read(SHIPPED)[role]


def files(folder: Path) -> set[Path]:
    networks = (path for model in _read(folder).values() for path in model.networks.values())
    return {folder / MANIFEST, *networks}


def manifest(models: Iterable[Model]) -> bytes:
    content: dict[str, Any] = {"version": VERSION}
    for model in sorted(models, key=lambda model: list(DEFAULT_DESIGNS).index(model.role)):
        entry = {
            "design": model.design != DEFAULT_DESIGNS[model.role] and model.design,
            "conventions": DESIGNS[model.design].conventions,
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
        models = {
            role: _model(folder, role, content[role]) for role in DEFAULT_DESIGNS if role in content
        }
    except OSError as error:
        raise ModelError(f"{folder}: not a model folder: {MANIFEST}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"{path}: not an inkread manifest, or damaged") from error
    if not models:
        raise ModelError(f"{path}: lists no detector, recognizer or layout")
    return models


def _model(folder: Path, role: Role, entry: dict[str, Any]) -> Model:
    design = entry.get("design", DEFAULT_DESIGNS[role])
    spec = DESIGNS.get(design)
    if not spec or (spec.role, spec.conventions) != (role, entry["conventions"]):
        raise ModelError(f"{folder}: its {role} expects input that this inkread does not make")
    networks = {name: folder / file for name, file in entry["networks"].items()}
    for name in sorted({*spec.networks, *networks}):
        if name not in networks or not networks[name].is_file():
            raise ModelError(f"{folder}: the {name} network is missing")
    settings = {name: float(entry["settings"][name]) for name in spec.settings}
    return Model(design, networks, entry["alphabet"] if role == "recognizer" else "", settings)
