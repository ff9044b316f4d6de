"""The sequence head g1 as the decoder of Vaswani et al. (2017), with layer norm before each sublayer."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from ifs_jax.families.lsystem.captions import BEGIN, VOCABULARY
from ifs_jax.models.attention import Places, Tokens, attend
from ifs_jax.models.encoders.layers import Features
from ifs_jax.models.spec import ModelSpec

HEADS = 8
_DROPOUT = 0.1
# One layer's keys and values.
Pair = tuple[Places, Places]


class Carry(NamedTuple):
    position: Int[Array, " batch"]
    earlier: list[Pair]


def sinusoids(count: int, width: int) -> Float[np.ndarray, "count width"]:
    angles = np.arange(count)[:, None] / 10_000 ** np.linspace(0, 1, width // 2, endpoint=False)
    return np.hstack([np.sin(angles), np.cos(angles)])


class Layer(nn.Module):
    width: int

    def setup(self) -> None:
        self.norms = [nn.LayerNorm() for _ in range(3)]
        self.own, self.own_out = nn.Dense(3 * self.width), nn.Dense(self.width)
        self.query, self.picture = nn.Dense(self.width), nn.Dense(2 * self.width)
        self.picture_out = nn.Dense(self.width)
        self.widen, self.narrow = nn.Dense(4 * self.width), nn.Dense(self.width)
        self.dropout = nn.Dropout(_DROPOUT)

    def remember(self, places: Places) -> Pair:
        keys, values = jnp.split(self.picture(places), 2, -1)
        return keys, values

    def __call__(
        self, x: Tokens, positions: Int[Array, " token"], earlier: Pair, memory: Pair, train: bool
    ) -> tuple[Tokens, Pair]:
        """Adds the tokens' keys and values to `earlier`, at their consecutive `positions`."""
        queries, *new = jnp.split(self.own(self.norms[0](x)), 3, -1)
        keys, values = (
            jax.lax.dynamic_update_slice_in_dim(old, added, positions[0], 1)
            for old, added in zip(earlier, new, strict=True)
        )
        visible: Bool[Array, "token place"] = jnp.arange(keys.shape[1]) <= positions[:, None]
        x += self.dropout(self.own_out(attend(queries, keys, values, HEADS, visible)), not train)
        x += self.dropout(self.picture_out(attend(self.query(self.norms[1](x)), *memory, HEADS)), not train)
        return x + self.dropout(self.narrow(nn.relu(self.widen(self.norms[2](x)))), not train), (keys, values)


class Transformer(nn.Module):
    spec: ModelSpec
    channels: int

    def setup(self) -> None:
        width = self.spec.decoder_width
        self.embed = nn.Embed(len(VOCABULARY), width, embedding_init=nn.initializers.normal(1))
        self.project = nn.Dense(width)
        self.layers = [Layer(width) for _ in range(self.spec.transformer_layers)]
        self.norm = nn.LayerNorm()
        self.dropout = nn.Dropout(self.spec.dropout)
        self.logits = nn.Dense(len(VOCABULARY))

    def begin(self, features: Features) -> tuple[list[Pair], Carry]:
        batch, width = len(features), self.spec.decoder_width
        places = self.project(features.reshape(batch, -1, self.channels))
        places += sinusoids(places.shape[1], width).astype(places.dtype)
        blank = jnp.zeros((batch, self.spec.max_tokens, width), places.dtype)
        carry = Carry(jnp.zeros(batch, int), [(blank, blank)] * len(self.layers))
        return [layer.remember(places) for layer in self.layers], carry

    def read(
        self, carry: Carry, previous: Int[Array, "batch token"], memory: list[Pair], train: bool
    ) -> tuple[Carry, Float[Array, "batch token vocabulary"]]:
        positions = carry.position[0] + jnp.arange(previous.shape[1])
        x = self.embed(previous)
        x += jnp.asarray(sinusoids(self.spec.max_tokens, x.shape[-1]), x.dtype)[positions]
        pairs = []
        for layer, earlier, remembered in zip(self.layers, carry.earlier, memory, strict=True):
            # A beam shares one picture.
            remembered = jax.tree.map(lambda each: jnp.broadcast_to(each, (len(previous), *each.shape[1:])), remembered)
            x, pair = layer(x, positions, earlier, remembered, train)
            pairs.append(pair)
        return Carry(carry.position + len(positions), pairs), self.logits(self.dropout(self.norm(x), not train))

    def step(
        self, carry: Carry, previous: Int[Array, " batch"], memory: list[Pair]
    ) -> tuple[Carry, Float[Array, "batch vocabulary"]]:
        carry, logits = self.read(carry, previous[:, None], memory, False)
        return carry, logits[:, 0]

    def __call__(
        self, features: Features, tokens: Int[Array, "batch token"], train: bool
    ) -> tuple[Float[Array, "batch token vocabulary"], None]:
        """Logits at each position, given the true tokens before it. The attention penalty is the LSTM's alone."""
        memory, carry = self.begin(features)
        previous = jnp.pad(tokens[:, :-1], ((0, 0), (1, 0)), constant_values=BEGIN)
        return self.read(carry, previous, memory, train)[1], None
