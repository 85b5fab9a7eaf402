"""A checkpoint is one safetensors file: a network's weights, with its configuration as metadata."""

import json
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from safetensors.torch import save as serialize

from inkread.core.errors import ModelError
from inkread.models import model_folder
from inkread.system.files import write_whole
from inkread.training.designs import build
from inkread.training.models import TorchModel

VERSION = 1
SHIPPED = Path(__file__).parents[1] / "checkpoints"


def save(model: TorchModel, path: Path) -> None:
    """Matrices are stored in half precision; biases and statistics stay in float32."""
    tensors = {
        name: (value.half() if value.ndim > 1 else value).cpu().contiguous().clone()
        for name, value in model.state_dict().items()
    }
    header = {"version": VERSION, "network": model.design, "config": asdict(model.config)}
    write_whole(path, serialize(tensors, {"inkread": json.dumps(header, ensure_ascii=False)}))


def load(path: Path) -> TorchModel:
    """The network in a checkpoint, in float32 and in evaluation mode."""
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["inkread"])
        if header["version"] > VERSION:
            raise ModelError(f"{path}: made by a newer inkread; upgrade to use it")
        model = build(header["network"], header["config"])
        model.load_state_dict(load_file(path))
    except OSError as error:
        raise ModelError(f"{path}: cannot be opened: {error}") from error
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ModelError(f"{path}: not an inkread checkpoint, or damaged") from error
    return model.eval()


def find(source: Path) -> list[Path]:
    """The checkpoint files of `source`, which is a file, a run's folder or the word `shipped`."""
    folder = SHIPPED if _is_shipped(source) and not source.is_file() else source
    if not folder.is_dir():
        return [source]
    if found := sorted(folder.glob("*.safetensors")):
        return found
    raise ModelError(f"{source}: holds no checkpoint; give the folder that `inkread train` wrote")


def exported(source: Path) -> Path | None:
    """The model folder that was exported from the checkpoints of `source`, if it is known."""
    if _is_shipped(source):
        return model_folder.SHIPPED
    folder = source if source.is_dir() else source.parent
    return folder if (folder / model_folder.MANIFEST).exists() else None


def _is_shipped(source: Path) -> bool:
    named = source == Path("shipped") and not source.exists()
    places = {model_folder.SHIPPED.resolve(), SHIPPED.resolve()}
    return named or source.resolve() in places or source.resolve().parent == SHIPPED.resolve()
