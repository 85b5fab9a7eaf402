"""The training side of each design that `inkread.models.designs` lists.

The module named after a design (`ctpn_paper` for `ctpn-paper`) declares it as `DESIGN`.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple, cast

from pydantic import TypeAdapter

from inkread.models.designs import DESIGNS, Design
from inkread.models.model_folder import Model
from inkread.recognition.recognizer import Effort
from inkread.training.graphs import Graphs, TorchRuntime, described
from inkread.training.models import TorchModel
from inkread.training.tasks.task import Task, TaskInputs


class TrainingDesign(NamedTuple):
    """How a design is built, trained and exported. The last three take the network."""

    network: Callable[[Any], TorchModel]  # from a `config`
    config: type
    task: Callable[[TaskInputs], Task]
    graphs: Callable[[Any], Graphs]  # the network must be in evaluation mode
    load_imagenet: Callable[[Any, str], None] | None = None
    efforts: Callable[[Any], dict[str, Effort]] = lambda _: {}  # extra INT8 checks, by title


def get(design: Design) -> TrainingDesign:
    if design not in DESIGNS:  # a checkpoint's header must not choose what is imported
        raise KeyError(design)
    return cast(TrainingDesign, import_module(f"{__name__}.{design.replace('-', '_')}").DESIGN)


def build(design: Design, config: dict[str, Any]) -> TorchModel:
    """A new network. Raises pydantic's ValidationError if `config` does not suit the design."""
    chosen = get(design)
    return chosen.network(TypeAdapter(chosen.config).validate_python(config, extra="forbid"))


def live(network: TorchModel) -> tuple[Model, TorchRuntime]:
    """The model and runtime with which the reading code runs `network` without an export."""
    graphs = get(network.design).graphs(network)
    return described(network, graphs), TorchRuntime(graphs)
