"""The whole model: one encoder and its heads, with parameters keyed f, g1, g2, g3 and family."""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, UInt8

from ifs_jax.errors import InputError
from ifs_jax.models.encoders import ENCODERS, Features
from ifs_jax.models.heads import Generator, JuliaHead
from ifs_jax.models.sequence import SEQUENCE_DECODERS
from ifs_jax.models.spec import ModelSpec

Pixels = UInt8[Array, "batch height width 3"]
Variables = dict[str, Any]
FAMILIES = ("julia", "lsystem")


class Batch(NamedTuple):
    """Equally many pictures from each of the three sources."""

    julia_pictures: Pixels
    julia_parameters: Float[Array, "batch 4"]
    lsystem_pictures: Pixels
    tokens: Int[Array, "batch token"]
    unlabelled_pictures: Pixels

    @property
    def pictures(self) -> Pixels:
        return jnp.concatenate([self.julia_pictures, self.lsystem_pictures, self.unlabelled_pictures])


class Outputs(NamedTuple):
    logits: Float[Array, "batch token vocabulary"]
    attention: Float[Array, "batch token place"]
    julia_parameters: Float[Array, "batch 4"]
    reconstructions: Float[Array, "3*batch height width 3"]
    family_logits: Float[Array, "2*batch family"]


class AutoEncoder(nn.Module):
    spec: ModelSpec

    def setup(self) -> None:
        self.f = _choose(ENCODERS, self.spec.encoder, "model.encoder")(self.spec)
        decoder = _choose(SEQUENCE_DECODERS, self.spec.sequence_decoder, "model.sequence_decoder")
        self.g1 = decoder(self.spec, self.f.channels)
        self.g2 = JuliaHead()
        self.g3 = Generator(self.spec)
        self.family = nn.Dense(len(FAMILIES))

    def encode(self, pictures: Pixels, train: bool = False) -> Features:
        return self.f(pictures / 255, train)

    def read(self, pictures: Pixels) -> tuple[Float[Array, "batch 4"], Float[Array, "batch family"]]:
        """Julia parameters, and the probability of each family."""
        pooled = self.encode(pictures).mean((1, 2))
        return self.g2(pooled), nn.softmax(self.family(pooled))

    def __call__(self, batch: Batch, train: bool) -> Outputs:
        # One pass over all sources, so that batch statistics cannot give the family away.
        features = self.encode(batch.pictures, train)
        pooled, count = features.mean((1, 2)), len(batch.tokens)
        logits, attention = self.g1(features[count : 2 * count], batch.tokens, train)
        # The paper has no family head. This one only looks on, so that the rest trains as published.
        family_logits = self.family(jax.lax.stop_gradient(pooled[: 2 * count]))
        return Outputs(logits, attention, self.g2(pooled[:count]), self.g3(pooled, train), family_logits)


def initialise(spec: ModelSpec, key: Array) -> Variables:
    pictures = jnp.zeros((1, spec.image_size, spec.image_size, 3), jnp.uint8)
    batch = Batch(pictures, jnp.zeros((1, 4)), pictures, jnp.zeros((1, spec.max_tokens), jnp.int32), pictures)
    return dict(AutoEncoder(spec).init(key, batch, train=False))


def variable_shapes(spec: ModelSpec) -> Variables:
    return jax.eval_shape(lambda: initialise(spec, jax.random.key(0)))


def _choose(options: dict[str, Any], name: str, key: str) -> Any:
    if name not in options:
        raise InputError(f"{key} must be one of {', '.join(options)}, not {name!r}")
    return options[name]
