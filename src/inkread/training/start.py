"""Builds the network that a run starts from: a new one, or a checkpoint with added classes."""

import string
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import torch
from pydantic import ValidationError

from inkread.core.errors import ModelError, TrainingError
from inkread.models import model_folder
from inkread.models.designs import DESIGNS, Design
from inkread.training import checkpoints, designs
from inkread.training.models import TorchModel
from inkread.training.settings import Settings, TomlTable, settings_error

ALPHANUMERIC = string.digits + string.ascii_lowercase


def origin(source: Path, design: Design) -> TorchModel:
    """Loads the checkpoint of this design from `source`; see `checkpoints.find`."""
    networks = [checkpoints.load(file) for file in checkpoints.find(source)]
    for network in networks:
        if network.design == design:
            return network
    held = " and a ".join(_preset(network.design) for network in networks)
    raise ModelError(f"{source}: holds a {held}, so {_preset(design)} cannot start from it")


def alphabet(settings: Settings, old: TorchModel | None, texts: Iterable[str]) -> str:
    """The run's alphabet. New characters go at the end, so the known ones keep their classes."""
    known, found = "", {character for text in texts for character in text}
    if old:
        known = old.alphabet
    elif settings.data.alphabet == "alphanumeric":
        known = ALPHANUMERIC
    elif settings.data.alphabet == "shipped" or not found:
        known = model_folder.load(None, "recognizer").alphabet
    found.update(settings.data.characters.replace("\n", ""))
    return known + "".join(sorted(found.difference(known)))


def network(settings: Settings, old: TorchModel | None, from_data: TomlTable) -> TorchModel:
    """`from_data` is the part of the configuration that the labels decide."""
    if "alphabet" in settings.model:
        raise TrainingError("setting model.alphabet: the labels and data.alphabet decide it")
    if settings.freeze_classes and not old:
        raise TrainingError("setting freeze_classes: it needs --from, whose classes it keeps")
    torch.manual_seed(settings.seed)
    config = (asdict(old.config) if old else {}) | from_data | settings.model
    try:
        new = designs.build(settings.design, config)
    except ValidationError as error:
        raise settings_error(error, "model") from error
    if old:
        _grow(new, old)
    return new


def _grow(new: TorchModel, old: TorchModel) -> None:
    """Copy the weights. A new class starts as the mean of the old ones."""
    added = len(new.alphabet) - len(old.alphabet)
    grown, known = new.state_dict(), old.state_dict()
    if grown.keys() != known.keys() or any(
        now - before not in (0, added)
        for name in known
        for now, before in zip(grown[name].shape, known[name].shape, strict=True)
    ):
        raise TrainingError("setting model: with --from, the checkpoint decides the sizes")
    for name in known:
        target, weight = grown[name], known[name]
        if weight.ndim and len(target) > len(weight):
            target[len(weight) :] += weight.mean(0)
        target[tuple(map(slice, weight.shape))] = weight


def _preset(design: Design) -> str:
    return f"{design}-fast" if f"{design}-paper" in DESIGNS else design
