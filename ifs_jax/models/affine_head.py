"""A head, not in the paper, that reads a set of affine maps off the feature grid.

A piece of a fractal looks much the same turned or mirrored, and the mean of those maps would shrink it to a point. So
each slot weighs several guesses at its map.
"""

from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from ifs_jax.families.affine.attractor import Maps, Matrices, as_matrices, as_rows, contraction, rates
from ifs_jax.families.affine.system import Affine
from ifs_jax.models.encoders.layers import MOMENTUM, Features
from ifs_jax.models.lstm import adaptive_pooling
from ifs_jax.models.spec import ModelSpec

SLOTS, _FEWEST_MAPS = 8, 2
_GRID, _BLOCKS = 3, 3
_SLOWEST = 0.96
# The guesses start as eight turns of a half-size copy, and their mirror images.
_TURNS = np.exp(2j * np.pi * np.arange(8) / 8) / 2
_FIRST_GUESSES = np.array([[z.real, -s * z.imag, z.imag, s * z.real, 0, 0] for s in (1, -1) for z in _TURNS], "f4")


class Slots(NamedTuple):
    guesses: Float[Array, "*batch slot guess 6"]
    guess_logits: Float[Array, "*batch slot guess"]
    # How far off each guess expects to be.
    log_spreads: Float[Array, "*batch slot guess"]
    # A map's probability is the softmax of these over the slots that are used.
    weight_logits: Float[Array, "*batch slot"]
    presence_logits: Float[Array, "*batch slot"]


class AffineHead(nn.Module):
    spec: ModelSpec

    @nn.compact
    def __call__(self, features: Features, train: bool = False) -> Slots:
        width, pooling = 4 * self.spec.decoder_width, adaptive_pooling(features.shape[1], _GRID)
        places = jnp.einsum("ir,jc,brcw->bijw", pooling, pooling, features)
        # An encoder trained on other pictures leaves these features far from centred, and some nearly constant.
        standardise = nn.BatchNorm(not train, momentum=MOMENTUM, epsilon=0.01, use_bias=False, use_scale=False)
        x = nn.Dense(width)(standardise(places.reshape(len(places), -1)))
        for _ in range(_BLOCKS):
            x += nn.Dense(width)(nn.gelu(nn.Dense(width)(nn.LayerNorm()(x))))
        x = nn.LayerNorm()(x)

        def output(name: str, *shape: int) -> Array:
            return nn.DenseGeneral((SLOTS, *shape), kernel_init=nn.initializers.normal(0.002), name=name)(x)

        shared, own = output("shared", 8), output("own", len(_FIRST_GUESSES), 8)
        guesses = _FIRST_GUESSES + 0.3 * (shared[..., None, :6] + own[..., :6])
        return Slots(guesses, own[..., 6], own[..., 7] - 2, shared[..., 6], shared[..., 7])


def affine_in_frame(maps: Maps) -> Affine:
    """From maps in the picture's own plane. Those of probability 0 are padding."""
    return Affine(maps[maps[:, 6] > 0].tolist(), view=(1, 0, 0, 1, 0, 0))


def padded_maps(system: Affine) -> Float[np.ndarray, "slot 7"]:
    return np.pad(system.framed_maps(), ((0, SLOTS - len(system.maps)), (0, 0))).astype(np.float32)


def likely_affines(slots: Slots) -> list[Affine]:
    """For one picture, the likeliest system of each number of maps, from the likeliest number down."""
    guesses, guess_logits, _, weight_logits, presence_logits = (np.asarray(part, float) for part in slots)
    order = np.argsort(-presence_logits)
    matrices = as_matrices(guesses[order, guess_logits[order].argmax(1)])
    weights, log_odds = np.exp(weight_logits[order].clip(-30, 30)), np.cumsum(presence_logits[order])
    counts = sorted(range(_FEWEST_MAPS, SLOTS + 1), key=lambda count: -log_odds[count - 1])
    return [affine_in_frame(as_rows(_contracting(matrices[:count]), weights[:count])) for count in counts]


def _contracting(matrices: Matrices) -> Matrices:
    # In a stretched view a true map may lengthen some direction, so only a system that needs it is changed.
    if rates(matrices).max() <= _SLOWEST and contraction(matrices) < 1:
        return matrices
    left, stretches, right = np.linalg.svd(matrices[:, :2, :2])
    capped = matrices.copy()
    capped[:, :2, :2] = left * np.minimum(stretches, _SLOWEST)[:, None] @ right
    return capped
