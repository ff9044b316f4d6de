"""A trained model as a function from pictures to systems."""

import dataclasses
import functools
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Float, Int, UInt8
from scipy.special import softmax

from ifs_jax.errors import InputError
from ifs_jax.families.affine.system import Affine
from ifs_jax.families.lsystem import captions
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.families.lsystem.turtle import MAX_OPEN_BRACKETS, MAX_SYMBOLS
from ifs_jax.models.affine_head import Slots, likely_affines
from ifs_jax.models.autoencoder import AutoEncoder, Pixels, Variables
from ifs_jax.models.beam import beam_search
from ifs_jax.models.encoders.layers import Features
from ifs_jax.models.spec import PAPER_FAMILIES, ModelSpec

_MOST_STROKES = 1_000_000
# Past this, the heads overflow.
_MOST_FEATURE = 1e15


class NotFinite(InputError):
    """A network whose weights are finite can still overflow."""


@dataclasses.dataclass(frozen=True)
class Network:
    spec: ModelSpec
    variables: Variables

    def features(self, pictures: UInt8[np.ndarray, "batch height width 3"]) -> Features:
        # Given f's variables alone, models that differ in their heads share this compilation.
        own = {collection: {"f": heads["f"]} for collection, heads in self.variables.items() if "f" in heads}
        features = _encode(self.spec, own, pictures)
        if not abs(np.asarray(features)).max() < _MOST_FEATURE:
            raise NotFinite("the network's features are not finite: its training diverged")
        return features

    def julia_parameters(self, features: Features) -> Float[np.ndarray, "batch 4"]:
        return np.asarray(_pooled_head(self.spec, "g2", self.variables, features))

    def view_probabilities(self, features: Features) -> dict[str, Float[np.ndarray, "batch bin"]]:
        """The view head's histograms. Only a model with `view_shares` has that head."""
        logits = jax.device_get(_pooled_head(self.spec, "views", self.variables, features))
        return {name: softmax(values.astype(float), -1) for name, values in logits.items()}

    def families(self, features: Features) -> list[list[str]]:
        """For each picture, those of the paper's families that the network knows, from the likeliest down."""
        if self.spec.paper_families != PAPER_FAMILIES:
            return [list(self.spec.paper_families)] * len(features)
        logits = np.asarray(_pooled_head(self.spec, "family", self.variables, features))
        return [[PAPER_FAMILIES[index] for index in order] for order in np.argsort(-logits)]

    def lsystems(self, features: Features, beam_width: int) -> list[list[LSystem]]:
        """For each picture, the beam's systems from the likeliest down. Each can be drawn."""
        tokens, scores = jax.device_get(_decode(self.spec, beam_width, self.variables, features))
        return [
            [_within_limits(captions.from_caption(captions.decode(row))) for row in beam[np.isfinite(likelihoods)]]
            for beam, likelihoods in zip(tokens, scores, strict=True)
        ]

    def affines(self, features: Features) -> list[list[Affine]]:
        """For each picture, a system of each number of maps from the likeliest down, in the picture's own plane."""
        slots = jax.device_get(_affine_slots(self.spec, self.variables, features))
        return [likely_affines(Slots(*parts)) for parts in zip(*slots, strict=True)]


def _within_limits(system: LSystem) -> LSystem:
    """The count is emitted before the rules, so it may have to move to the nearest one that can be drawn."""
    strokes, symbols, saves = system.turtle.sizes(len(captions.NUMBERS)).T
    excess = np.max([strokes / _MOST_STROKES, symbols / MAX_SYMBOLS, saves / MAX_OPEN_BRACKETS], 0)
    usable = np.flatnonzero((strokes > 0) & (excess <= 1))
    return dataclasses.replace(system, iterations=int(usable[abs(usable - system.iterations).argmin()]))


@functools.partial(jax.jit, static_argnums=0)
def _encode(spec: ModelSpec, variables: Variables, pictures: Pixels) -> Features:
    return AutoEncoder(spec).bind(variables).encode(pictures)


@functools.partial(jax.jit, static_argnums=(0, 1))
def _pooled_head(spec: ModelSpec, head: str, variables: Variables, features: Features) -> Any:
    return getattr(AutoEncoder(spec).bind(variables), head)(features.mean((1, 2)))


@functools.partial(jax.jit, static_argnums=0)
def _affine_slots(spec: ModelSpec, variables: Variables, features: Features) -> Slots:
    return AutoEncoder(spec).bind(variables).affine(features)


@functools.partial(jax.jit, static_argnums=(0, 1))
def _decode(
    spec: ModelSpec, width: int, variables: Variables, features: Features
) -> tuple[Int[Array, "batch beam token"], Float[Array, "batch beam"]]:
    model = AutoEncoder(spec)

    def search(grid: Float[Array, "row column channel"]) -> tuple:
        memory, carry = model.apply(variables, method=lambda bound: bound.g1.begin(grid[None]))

        def step(carry: tuple, previous: Array) -> tuple:
            return model.apply(variables, method=lambda bound: bound.g1.step(carry, previous, memory))

        return beam_search(step, carry, width, spec.max_tokens)

    return jax.vmap(search)(features)
