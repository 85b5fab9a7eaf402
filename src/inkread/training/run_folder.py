"""The folder of a run: the state for resuming, the checkpoint, the curves and the model."""

import json
import pickle
from pathlib import Path
from typing import Any, NamedTuple

import torch

from inkread.core.errors import OutputError, TrainingError
from inkread.models import model_folder
from inkread.models.designs import DESIGNS
from inkread.system import files
from inkread.training import checkpoints
from inkread.training.models import TorchModel

VERSION = 1
RUN, STATE, CURVES = "run.json", "state.pt", "curves"
# These may change when a run is resumed.
CHANGEABLE = {"steps", "minutes", "workers", "validations", "save_seconds", "cuda_graphs"}


class State(NamedTuple):
    step: int
    seconds: float
    network: dict[str, Any]
    optimizer: list[dict[str, Any]]


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.curves = path, path / CURVES

    def check_free(self) -> None:
        """Raises unless the folder is new, empty or that of a run."""
        with files.writing(self.path):
            if not self.path.exists() or (self.path / RUN).is_file():
                return
            others = [each for each in files.contents(self.path) if each.suffix != ".partial"]
        if others:
            raise OutputError(f"{self.path}: holds other things than a run; choose a new folder")

    def claim(self, run: dict[str, Any]) -> State | None:
        """Records `run` in the folder. Returns the saved state if that run was interrupted."""
        state = self._state() if (self.path / STATE).exists() else None
        if not state and any(self.path.glob("*.safetensors")):
            raise TrainingError(
                f"{self.path}: its run cannot resume without {STATE}; choose a new folder"
            )
        if state and (changed := self._changed(run)):
            remedy = "repeat its command to resume it, or choose a new folder"
            if "start" in changed:  # perhaps only because a release has new weights
                remedy += f" and go on with --from {self.path}"
            cause = f"{self.path}: holds a run with other {', '.join(changed)}"
            raise TrainingError(cause, remedy=remedy)
        content = json.dumps({"version": VERSION} | run, ensure_ascii=False, indent=2) + "\n"
        files.write_whole(self.path / RUN, content.encode(errors="backslashreplace"))
        files.remove_partials(self.path)
        return state

    def save(self, network: TorchModel, state: State) -> None:
        with files.replacing(self.path / STATE) as file:
            try:
                torch.save({"version": VERSION, **state._asdict()}, file)
            except RuntimeError as error:  # torch wraps the OSError of a full disk in its own error
                raise error.__context__ or error from None
        role = DESIGNS[network.design].role
        checkpoints.save(network, self.path / f"{role}.safetensors")

    def install(self, model: Path) -> None:
        """Copy a model folder in. The manifest is last, so it never mixes old and new files."""
        with files.writing(self.path):
            (self.path / model_folder.MANIFEST).unlink(missing_ok=True)
        for file in sorted(model.iterdir(), key=lambda each: each.name == model_folder.MANIFEST):
            files.write_whole(self.path / file.name, file.read_bytes())

    def _state(self) -> State:
        file = self.path / STATE
        try:
            stored = torch.load(file, "cpu", weights_only=True)
            if stored.pop("version") > VERSION:
                raise TrainingError(f"{file}: made by a newer inkread; upgrade to resume it")
            return State(**stored)
        except (OSError, EOFError, RuntimeError, KeyError, TypeError, pickle.PickleError) as error:
            raise TrainingError(
                f"{file}: damaged; go on in a new folder, with --from {self.path}"
            ) from error

    def _changed(self, run: dict[str, Any]) -> list[str]:
        """The settings that differ. One that the stored run lacks is from a later release."""
        try:
            before = _flat(json.loads(files.read_text(self.path / RUN)))
        except (ValueError, AttributeError) as error:
            raise TrainingError(f"{self.path / RUN}: damaged") from error
        now = _flat(json.loads(json.dumps(run)))
        return [k for k, new in now.items() if k not in CHANGEABLE and before.get(k, new) != new]


def _flat(run: dict[str, Any]) -> dict[str, Any]:
    flat = {key: value for key, value in run.items() if key not in ("data", "optimizer")}
    for table in "data", "optimizer":
        flat |= {f"{table}.{key}": value for key, value in run.get(table, {}).items()}
    return flat
