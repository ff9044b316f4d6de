"""A trained model as a function from pictures to systems."""

import dataclasses
import functools

import jax
import numpy as np
from jaxtyping import Array, Float, Int, UInt8

from ifs_jax.formats import captions
from ifs_jax.models.autoencoder import AutoEncoder, Pixels, Variables
from ifs_jax.models.beam import beam_search
from ifs_jax.models.spec import ModelSpec
from ifs_jax.systems import Julia, LSystem
from ifs_jax.systems.turtle import MAX_OPEN_BRACKETS, MAX_SYMBOLS

_MOST_STROKES = 1_000_000


@dataclasses.dataclass(frozen=True)
class Network:
    spec: ModelSpec
    variables: Variables

    def read(
        self, pictures: UInt8[np.ndarray, "batch height width 3"]
    ) -> tuple[Float[np.ndarray, "batch 4"], Float[np.ndarray, "batch family"]]:
        """Julia parameters, and the probability of each family."""
        return jax.device_get(_read(self.spec, self.variables, pictures))

    def lsystems(self, pictures: UInt8[np.ndarray, "batch height width 3"], beam_width: int) -> list[list[LSystem]]:
        """For each picture, the beam's systems from the likeliest down. Each can be drawn."""
        tokens, scores = jax.device_get(_decode(self.spec, beam_width, self.variables, pictures))
        return [
            [_within_limits(captions.from_caption(captions.decode(row))) for row in beam[np.isfinite(likelihoods)]]
            for beam, likelihoods in zip(tokens, scores, strict=True)
        ]


def julia_from_parameters(parameters: Float[np.ndarray, " 4"]) -> Julia:
    real, imaginary, iterations, zoom = parameters.tolist()
    return Julia(complex(real, imaginary), min(max(round(iterations), 1), 1000), max(zoom, 0.05))


def _within_limits(system: LSystem) -> LSystem:
    """The count is emitted before the rules, so it may have to move to the nearest one that can be drawn."""
    strokes, symbols, saves = system.turtle.sizes(len(captions.NUMBERS)).T
    excess = np.max([strokes / _MOST_STROKES, symbols / MAX_SYMBOLS, saves / MAX_OPEN_BRACKETS], 0)
    usable = np.flatnonzero((strokes > 0) & (excess <= 1))
    return dataclasses.replace(system, iterations=int(usable[abs(usable - system.iterations).argmin()]))


@functools.partial(jax.jit, static_argnums=0)
def _read(spec: ModelSpec, variables: Variables, pictures: Pixels) -> tuple:
    return AutoEncoder(spec).bind(variables).read(pictures)


@functools.partial(jax.jit, static_argnums=(0, 1))
def _decode(
    spec: ModelSpec, width: int, variables: Variables, pictures: Pixels
) -> tuple[Int[Array, "batch beam token"], Float[Array, "batch beam"]]:
    model = AutoEncoder(spec)

    def search(features: Float[Array, "row column channel"]) -> tuple:
        memory, carry = model.apply(variables, method=lambda bound: bound.g1.begin(features[None]))

        def step(carry: tuple, previous: Array) -> tuple:
            return model.apply(variables, method=lambda bound: bound.g1.step(carry, previous, memory))

        return beam_search(step, carry, width, spec.max_tokens)

    return jax.vmap(search)(model.bind(variables).encode(pictures))
