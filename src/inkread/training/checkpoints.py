"""A checkpoint is one safetensors file: a network's weights, with its configuration as metadata."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from safetensors.torch import save as serialize

from inkread.errors import ModelError
from inkread.files import write_whole
from inkread.training.models.ctpn import Ctpn, CtpnConfig
from inkread.training.models.scatter import Scatter, ScatterConfig
from inkread.training.models.trunk import Stage, TrunkConfig

VERSION = 1
SHIPPED = Path(__file__).parents[1] / "checkpoints"


def save(model: Ctpn | Scatter, path: Path) -> None:
    """Matrices are stored in half precision; biases and statistics stay whole."""
    tensors = {
        name: (value.half() if value.ndim > 1 else value).cpu().contiguous().clone()
        for name, value in model.state_dict().items()
    }
    header = {
        "version": VERSION,
        "network": "ctpn" if isinstance(model, Ctpn) else "scatter",
        "config": asdict(model.config),
    }
    write_whole(path, serialize(tensors, {"inkread": json.dumps(header, ensure_ascii=False)}))


def load(path: Path) -> Ctpn | Scatter:
    """The network in a checkpoint, in float32 and in evaluation mode."""
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["inkread"])
        if header["version"] > VERSION:
            raise ModelError(f"{path}: made by a newer inkread; upgrade to use it")
        model = _BUILDERS[header["network"]](header["config"])
        model.load_state_dict(load_file(path))
    except OSError as error:
        raise ModelError(f"{path}: cannot be opened: {error}") from error
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ModelError(f"{path}: not an inkread checkpoint, or damaged") from error
    return model.eval()


def _ctpn(config: dict[str, Any]) -> Ctpn | Scatter:
    return Ctpn(CtpnConfig(tuple(config.pop("channels")), **config))


def _scatter(config: dict[str, Any]) -> Ctpn | Scatter:
    trunk, skimmer = config.pop("trunk"), config.pop("skimmer")
    return Scatter(
        ScatterConfig(trunk=_trunk(trunk), skimmer=skimmer and _trunk(skimmer), **config)
    )


def _trunk(config: dict[str, Any]) -> TrunkConfig:
    stages = [Stage(stride=tuple(each.pop("stride")), **each) for each in config.pop("stages")]
    return TrunkConfig(tuple(stages), **config)


_BUILDERS = {"ctpn": _ctpn, "scatter": _scatter}
