"""The sequence head g1, from features to the tokens of an L-system, as the paper's LSTM."""

from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from ifs_jax.families.lsystem.captions import BEGIN, VOCABULARY
from ifs_jax.models.encoders.layers import Features
from ifs_jax.models.spec import ModelSpec

Carry = tuple[Float[Array, "batch width"], Float[Array, "batch width"]]


class Memory(NamedTuple):
    """What attention reads at every token, worked out once for each picture."""

    values: Float[Array, "batch cell channel"]
    keys: Float[Array, "batch place width"]
    pooling: Float[Array, "place cell"]


def adaptive_pooling(cells: int, places: int) -> Float[np.ndarray, "place cell"]:
    """Average pooling of one axis to any length, as a matrix."""
    place, cell = np.arange(places)[:, None], np.arange(cells)
    window = (cell >= place * cells // places) & (cell < -(-(place + 1) * cells // places))
    return (window / window.sum(1, keepdims=True)).astype(np.float32)


class AttentionLSTM(nn.Module):
    """An LSTM with gated additive attention (Xu et al., 2015)."""

    spec: ModelSpec
    channels: int

    def setup(self) -> None:
        width = self.spec.decoder_width
        self.embed = nn.Embed(len(VOCABULARY), width)
        self.key, self.query, self.score = nn.Dense(width), nn.Dense(width), nn.Dense(1)
        self.gate = nn.Dense(self.channels)
        self.first_cell, self.first_hidden = nn.Dense(width), nn.Dense(width)
        self.cell = nn.OptimizedLSTMCell(width)
        self.dropout = nn.Dropout(self.spec.dropout)
        self.logits = nn.Dense(len(VOCABULARY))

    def begin(self, features: Features) -> tuple[Memory, Carry]:
        batch, rows, columns, channels = features.shape
        grid = self.spec.attention_grid
        pooling = jnp.asarray(np.kron(adaptive_pooling(rows, grid), adaptive_pooling(columns, grid)), features.dtype)
        # Pooling is linear, so it is applied to the narrow keys and to the weights instead of to the wide features.
        values = features.reshape(batch, rows * columns, channels)
        mean = pooling.mean(0) @ values
        return Memory(values, pooling @ self.key(values), pooling), (self.first_cell(mean), self.first_hidden(mean))

    def attend(
        self, carry: Carry, word: Float[Array, "batch width"], memory: Memory
    ) -> tuple[Carry, tuple[Float[Array, "batch width"], Float[Array, "batch place"]]]:
        hidden = carry[1]
        attention = nn.softmax(self.score(nn.relu(memory.keys + self.query(hidden)[:, None]))[..., 0])
        context = ((attention @ memory.pooling)[..., None] * memory.values).sum(1)
        carry, hidden = self.cell(carry, jnp.concatenate([word, nn.sigmoid(self.gate(hidden)) * context], -1))
        return carry, (hidden, attention)

    def step(
        self, carry: Carry, previous: Int[Array, " batch"], memory: Memory
    ) -> tuple[Carry, Float[Array, "batch vocabulary"]]:
        carry, (hidden, _) = self.attend(carry, self.embed(previous), memory)
        return carry, self.logits(hidden)

    def __call__(
        self, features: Features, tokens: Int[Array, "batch token"], train: bool
    ) -> tuple[Float[Array, "batch token vocabulary"], Float[Array, "batch token place"]]:
        """Logits and attention at each position, given the true tokens before it."""
        memory, carry = self.begin(features)
        previous = jnp.pad(tokens[:, :-1], ((0, 0), (1, 0)), constant_values=BEGIN)
        unroll = nn.scan(
            AttentionLSTM.attend,
            variable_broadcast="params",
            split_rngs={"params": False},
            in_axes=(1, nn.broadcast),
            out_axes=1,
        )
        _, (hidden, attention) = unroll(self, carry, self.embed(previous), memory)
        return self.logits(self.dropout(hidden, deterministic=not train)), attention
