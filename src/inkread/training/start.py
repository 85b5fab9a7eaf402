"""The network that a run starts from: new, with ImageNet weights, or a checkpoint that grows."""

import string
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from pydantic import ValidationError
from safetensors.torch import load_file

from inkread.core.errors import ModelError, TrainingError
from inkread.models import model_folder
from inkread.models.designs import DESIGNS, Design
from inkread.training import checkpoints
from inkread.training.models import PaperCtpn, TorchModel, alphabet_of, build
from inkread.training.settings import Settings, TomlTable, refusal

ALPHANUMERIC = string.digits + string.ascii_lowercase


def origin(source: Path, design: Design) -> TorchModel:
    """The checkpoint of this design among those that `source` stands for."""
    networks = [checkpoints.load(file) for file in checkpoints.find(source)]
    for network in networks:
        if network.design == design:
            return network
    held = " and a ".join(_preset(network.design) for network in networks)
    raise ModelError(f"{source}: holds a {held}, so {_preset(design)} cannot start from it")


def alphabet(settings: Settings, old: TorchModel | None, texts: Iterable[str]) -> str:
    """Characters are only ever added at the end, so that the known ones keep their classes."""
    known, found = "", {character for text in texts for character in text}
    if old:
        known = alphabet_of(old)
    elif settings.data.alphabet == "alphanumeric":
        known = ALPHANUMERIC
    elif settings.data.alphabet == "shipped" or not found:
        known = model_folder.load(None, "recognizer").alphabet
    return known + "".join(sorted(found.difference(known)))


def network(settings: Settings, old: TorchModel | None, from_data: TomlTable) -> TorchModel:
    """`from_data` is the part of the configuration that the labels decide."""
    if "alphabet" in settings.model:
        raise TrainingError("setting model.alphabet: the labels and data.alphabet decide it")
    torch.manual_seed(settings.seed)
    config = (asdict(old.config) if old else {}) | from_data | settings.model
    if config.get("skimmer") is False:  # TOML has no null
        config["skimmer"] = None
    try:
        new = build(settings.design, config)
    except ValidationError as error:
        raise refusal(error, "model") from error
    if old:
        _grow(new, old)
    return new


def load_imagenet(network: TorchModel, source: str) -> None:
    """VGG16's convolutions, from a file or from a repository on the Hugging Face hub."""
    if not isinstance(network, PaperCtpn):
        raise TrainingError("setting imagenet: only ctpn-paper takes ImageNet weights")
    file = Path(source)
    if not file.is_file() and file.suffix not in (".safetensors", ".pth", ".pt", ".bin"):
        try:
            file = Path(hf_hub_download(source, "model.safetensors"))
        except Exception as error:  # the hub's client raises those of its HTTP library too
            raise ModelError(
                f"{source}: cannot be fetched from the hub; set imagenet to a file of VGG16 weights"
            ) from error
    try:
        safe = file.suffix == ".safetensors"
        weights = load_file(file) if safe else torch.load(file, "cpu", weights_only=True)
        own = {name: weights[f"features.{name}"] for name in network.features.state_dict()}
        network.features.load_state_dict(own)
    except OSError as error:
        raise ModelError(f"{source}: cannot be opened: {error.strerror or error}") from error
    except Exception as error:  # unpickling can raise anything
        channels = network.config.channels
        raise ModelError(f"{source}: not the weights of a VGG16 of {channels} channels") from error


def _grow(new: TorchModel, old: TorchModel) -> None:
    """Copy the weights. A new class starts as the mean of the old ones."""
    added = len(alphabet_of(new)) - len(alphabet_of(old))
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
