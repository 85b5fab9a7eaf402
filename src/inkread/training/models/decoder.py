"""SCATTER's selective decoder: a gate on the features D = (V, H), then additive attention."""

import torch
from torch import Tensor, nn


class SelectiveDecoder(nn.Module):
    """As published, the gate has no activation, the cell is an LSTM and only it feeds the output.

    Otherwise a sigmoid bounds the gate, the cell is a GRU, and the output also sees the glimpse.
    """

    def __init__(
        self,
        features: int,
        inputs: int,
        outputs: int,
        *,
        state: int,
        keys: int,
        published: bool = False,
    ) -> None:
        super().__init__()
        self.published, self.units = published, state
        self.gate = nn.Linear(features, features)
        self.key = nn.Linear(features, keys)  # U and b
        self.query = nn.Linear(state, keys, bias=False)  # W
        self.energy = nn.Linear(keys, 1, bias=False)  # w
        self.cell = (nn.LSTMCell if published else nn.GRUCell)(features + inputs, state)
        self.output = nn.Linear(state if published else state + features, outputs)

    def select(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """D (B, frames, channels) to the gated D', its attention keys and the first state."""
        gate = self.gate(features)
        values = features * (gate if self.published else gate.sigmoid())
        size = self.units * (2 if self.published else 1)  # an LSTM's output, then its memory
        return values, self.key(values), values.new_zeros(values.shape[0], size)

    def step(
        self, values: Tensor, keys: Tensor, state: Tensor, previous: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The next state, the glimpse g_t and the attention alpha_t."""
        parts = state.chunk(2 if self.published else 1, -1)
        energy = self.energy((keys + self.query(parts[0])[:, None]).tanh())
        attention = energy.squeeze(-1).softmax(-1)
        glimpse = (attention[:, None] @ values).squeeze(1)
        x = torch.cat([glimpse, previous], -1)
        state = torch.cat(self.cell(x, parts), -1) if self.published else self.cell(x, state)
        return state, glimpse, attention

    def emit(self, state: Tensor, glimpse: Tensor) -> Tensor:
        """The next character: its logits as published, or else its embedding."""
        inputs = state[..., : self.units] if self.published else torch.cat([state, glimpse], -1)
        emitted: Tensor = self.output(inputs)
        return emitted

    def forward(self, features: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        """Teacher forcing: the previous characters (B, steps, inputs) to outputs and attention."""
        values, keys, state = self.select(features)
        steps = []
        for character in previous.to(values.dtype).unbind(1):
            steps.append(self.step(values, keys, state, character))
            state = steps[-1][0]
        states, glimpses, attention = (torch.stack(part, 1) for part in zip(*steps, strict=True))
        return self.emit(states, glimpses), attention
