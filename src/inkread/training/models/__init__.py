"""The networks, free of training code."""

from typing import Any

from pydantic import TypeAdapter

from inkread.models.designs import Design
from inkread.training.models.crnn import Crnn, CrnnConfig
from inkread.training.models.ctpn import Ctpn, CtpnConfig
from inkread.training.models.paper_ctpn import PaperCtpn, PaperCtpnConfig
from inkread.training.models.paper_scatter import PaperScatter, PaperScatterConfig
from inkread.training.models.scatter import Scatter, ScatterConfig

__all__ = [
    "Crnn",
    "Ctpn",
    "DetectorModule",
    "PaperCtpn",
    "PaperScatter",
    "RecognizerModule",
    "Scatter",
    "TorchModel",
    "alphabet_of",
    "build",
]  # fmt: skip

DetectorModule = Ctpn | PaperCtpn
RecognizerModule = Scatter | PaperScatter | Crnn
TorchModel = DetectorModule | RecognizerModule

_KINDS: dict[Design, tuple[Any, Any]] = {
    "ctpn": (Ctpn, CtpnConfig),
    "ctpn-paper": (PaperCtpn, PaperCtpnConfig),
    "scatter": (Scatter, ScatterConfig),
    "scatter-paper": (PaperScatter, PaperScatterConfig),
    "crnn": (Crnn, CrnnConfig),
}


def build(design: Design, config: dict[str, Any]) -> TorchModel:
    """A new network. Raises pydantic's ValidationError if `config` does not suit the design."""
    kind, config_type = _KINDS[design]
    network: TorchModel = kind(TypeAdapter(config_type).validate_python(config, extra="forbid"))
    return network


def alphabet_of(network: TorchModel) -> str:
    return network.config.alphabet if isinstance(network, RecognizerModule) else ""
