"""The networks, free of training code."""

from typing import Any, ClassVar

from torch import nn

from inkread.models.designs import Design


class TorchModel(nn.Module):
    """The base class of each design's network. `config` is a dataclass, stored in checkpoints."""

    design: ClassVar[Design]
    config: Any

    @property
    def alphabet(self) -> str:
        """The characters of classes 1 and up. Empty for a detector."""
        return getattr(self.config, "alphabet", "")
