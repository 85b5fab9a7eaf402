"""The settings of a run: a preset, overridden by the user's TOML.

`docs/training.md` explains each.
"""

import json
import tomllib
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal

import torch
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError

from inkread.core.errors import TrainingError
from inkread.models.designs import Design
from inkread.synthesis.resources import MIX_KINDS
from inkread.system.files import read_text

PRESETS = Path(__file__).parent / "presets"

TomlTable = dict[str, Any]
Share = Annotated[float, Field(ge=0, le=1)]
Factor = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DataSettings(Section):
    alphabet: Literal["data", "shipped", "alphanumeric"] = "data"
    characters: str = ""
    grow: bool = True
    synthetic: Share = 0.0
    augment: Share = 1.0
    plain: bool = False
    mix: dict[str, Positive] = {}
    fonts: tuple[Path, ...] = ()
    texts: tuple[Path, ...] = ()
    backgrounds: tuple[Path, ...] = ()
    assets: Path | None = None
    tile: Annotated[int, Field(ge=128, multiple_of=32)] = 512
    echo: PositiveInt = 1


class OptimizerSettings(Section):
    kind: Literal["sgd", "adadelta", "muon"]
    rate: Positive
    rates: dict[str, Factor] = {}
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.95
    epsilon: Positive = 1e-6
    weight_decay: Factor = 0.0
    clip: Factor = 0.0
    schedule: Literal["constant", "drop", "decay"] = "constant"
    warmup: NonNegativeInt = 0
    hold: Annotated[float, Field(ge=0, lt=1)] = 0.0
    adam: tuple[str, ...] = ()


class Settings(Section):
    design: Design
    steps: PositiveInt | None = None
    minutes: Positive | None = None
    batch: PositiveInt
    seed: NonNegativeInt = 0
    device: Literal["cpu", "cuda"]
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    workers: NonNegativeInt | None = None
    cuda_graphs: bool = True
    validations: NonNegativeInt = 5
    save_seconds: Factor = 60.0
    freeze_norms: Share = 1.0
    freeze_classes: bool = False
    contenders: NonNegativeInt = 0
    tuning: bool = True
    imagenet: str = ""
    model: TomlTable = {}
    data: DataSettings = DataSettings()
    optimizer: OptimizerSettings
    loss: dict[str, Factor]


def parse(text: str, source: object) -> TomlTable:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise TrainingError(f"{source}: not TOML: {error}") from error


def assignment(text: str) -> TomlTable:
    """`key=value` as TOML. A word or path needs no quotes, since a shell would remove them."""
    key, _, value = text.partition("=")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return parse(f"{key} = {json.dumps(value, ensure_ascii=False)}", text)


def read(file: Path) -> TomlTable:
    return parse(read_text(file), file)


def resolve(preset: str, layers: Sequence[TomlTable] = (), *, tuning: bool = False) -> Settings:
    """Later layers win. A preset's tables `cpu` and `tuning` apply on a CPU and to fine-tuning."""
    base, overrides = read(PRESETS / f"{preset}.toml"), reduce(_merged, layers, TomlTable())
    device = overrides.get("device", "cuda" if torch.cuda.is_available() else "cpu")
    tuning = overrides.get("tuning", True) is not False and tuning
    cases = (base.pop("cpu", {}), device == "cpu"), (base.pop("tuning", {}), tuning)
    tables = [base, *(table for table, applies in cases if applies), overrides, {"device": device}]
    try:
        settings = Settings.model_validate(reduce(_merged, tables))
    except ValidationError as error:
        raise settings_error(error) from error
    if settings.design != base["design"]:
        raise TrainingError("setting design: the preset decides it")
    if unknown := sorted(settings.loss.keys() - base["loss"].keys()):
        raise TrainingError(f"setting loss.{unknown[0]}: {preset} has {', '.join(base['loss'])}")
    for name in "contenders", "freeze_classes":
        if getattr(settings, name) and name not in base:
            raise TrainingError(f"setting {name}: it is for scatter-fast")
    if unknown := sorted(settings.data.mix.keys() - MIX_KINDS):
        raise TrainingError(f"setting data.mix.{unknown[0]}: the kinds are {', '.join(MIX_KINDS)}")
    if not any(settings.loss.values()):
        raise TrainingError("setting loss: every weight is 0")
    return settings


def settings_error(error: ValidationError, *table: str) -> TrainingError:
    first = error.errors()[0]
    unknown = first["type"] in ("extra_forbidden", "unexpected_keyword_argument")
    name = ".".join(map(str, [*table, *first["loc"]]))
    return TrainingError(f"setting {name}: {'there is no such' if unknown else first['msg']}")


def _merged(lower: TomlTable, upper: TomlTable) -> TomlTable:
    merged = dict(lower)
    if "steps" in upper or "minutes" in upper:  # setting one of the two limits clears the other
        merged |= {"steps": None, "minutes": None}
    for name, value in upper.items():
        both = isinstance(value, dict) and isinstance(merged.get(name), dict)
        merged[name] = _merged(merged[name], value) if both else value
    return merged
