"""The base class of the networks, and the layers that several designs share."""

from typing import Any, ClassVar

from torch import nn

from inkread.models.designs import Design


class TorchModel(nn.Module):
    """The base class of each design's network. `config` is a dataclass, stored in checkpoints."""

    design: ClassVar[Design]

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config = config

    @property
    def alphabet(self) -> str:
        """The characters of classes 1 and up. Empty for a detector."""
        return getattr(self.config, "alphabet", "")
