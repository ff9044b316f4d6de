"""Fits whole systems to a picture's shading, many at once, for pictures with no sharp outline or no exact answer.

The chaos game's density is the sum of its images under the maps, weighted by their probabilities. So its Fourier
transform obeys F(k) = sum of p exp(i k.t) F(L'k), where the right side needs only the picture's lower frequencies.
That holds through any blur, and overlapping images simply add.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Complex, Float
from scipy.special import softmax

from ifs_jax.families.affine.attractor import Maps, as_matrices, as_rows, maps_through, seen_through
from ifs_jax.families.affine.search.starts import any_orthogonal, orthogonal
from ifs_jax.inference.gauss_newton import damped_step
from ifs_jax.systems.fields import Plane

# In the plane where the density has unit covariance.
_FREQUENCIES, _HIGHEST = 96, 11.0
_TABLE_SIDE, _TABLE_STEP = 257, 0.1
_LEAST_CONTRACTION = 0.8
_POPULATION = 64
_STEPS = 12
# A system is its maps' rows, with the logarithm of each probability, and then the variance of the blur.
Systems = Float[np.ndarray, "system number"]


class _Target(NamedTuple):
    # F and its two derivatives.
    table: Complex[Array, "cell 3"]
    waves: Float[Array, "wave 2"]
    # From that plane to the picture's, at unit determinant. Blur and contraction are measured there.
    shape: Float[Array, "2 2"]
    most_blur: Float[Array, ""]


class SpectralPopulation:
    """Systems of `count` maps. A wrong map mostly has the right place and shape, so mutation turns it there."""

    def __init__(
        self, density: Plane, blur: float, count: int, suggestions: list[Maps], rng: np.random.Generator
    ) -> None:
        """`blur` is about the variance of the density's blur, in square pixels."""
        rows, columns = np.nonzero(density)
        places, masses = np.column_stack([columns, rows]) + 0.5, density[rows, columns] / density.sum()
        centre = masses @ places
        spread = np.linalg.cholesky((places - centre).T * masses @ (places - centre) + np.eye(2) / 12)
        self._frame = np.block([[spread, centre[:, None]], [np.array([0, 0, 1])]])
        self._places, self._masses = (places - centre) @ np.linalg.inv(spread).T, masses / masses.sum(dtype=float)
        self._target = _target(self._places, self._masses, spread, blur)
        self._count, self._rng = count, rng
        self._clusters = self._clustered()
        systems = np.column_stack([self._clusters.reshape(_POPULATION, -1), np.zeros(_POPULATION)])
        for system, maps in zip(systems, (maps for maps in suggestions if len(maps) == count), strict=False):
            own = maps_through(np.linalg.inv(self._frame), maps)
            system[:-1] = np.column_stack([own[:, :6], np.log(maps[:, 6] + 1e-3)]).ravel()
        self._systems, self._errors = self._improved(systems)

    def evolve(self, generations: int) -> None:
        for _ in range(generations):
            # Leaders have more children, but each replaces only its own parent, which keeps variety.
            order = np.argsort(self._errors)
            parents = order[(_POPULATION * self._rng.random(_POPULATION) ** 2.5).astype(int)]
            children, errors = self._improved(self._mutated(self._systems[parents]))
            for parent, child, error in zip(parents, children, errors, strict=True):
                if error < self._errors[parent]:
                    self._systems[parent], self._errors[parent] = child, error

    def leaders(self, count: int) -> list[Maps]:
        """In the density's pixels, best first."""
        rows = self._systems[np.argsort(self._errors)[:count], :-1].reshape(count, -1, 7)
        return [as_rows(seen_through(self._frame, as_matrices(maps)), np.exp(maps[:, 6])) for maps in rows]

    def _improved(self, systems: Systems) -> tuple[Systems, Float[np.ndarray, " system"]]:
        systems, errors = jax.device_get(_improve(systems.astype(np.float32), self._target))
        return systems.astype(float), np.nan_to_num(errors, nan=np.inf)

    def _clustered(self) -> Float[np.ndarray, "system map 7"]:
        """Mixtures of Gaussians, each as a map that gives the density that mean and covariance."""
        rng, count = self._rng, self._count
        points = rng.choice(self._places, 384, p=self._masses)
        means = rng.choice(points, (_POPULATION, count, 1))
        spreads, shares = np.eye(2) / count**0.5, np.ones((_POPULATION, count, 1))
        for _ in range(8):
            distances = np.square((points - means) @ np.linalg.inv(spreads).mT).sum(-1)
            claims = softmax(np.log(shares / np.linalg.det(spreads)[..., None]) - distances / 2, 1) + 1e-6
            shares = claims.sum(2, keepdims=True)
            means = (claims / shares)[:, :, None] @ points
            covariances = (points - means).mT * (claims / shares)[:, :, None] @ (points - means)
            spreads = np.linalg.cholesky(covariances + 0.01 * np.eye(2))
        linear = spreads @ any_orthogonal(_POPULATION * count, rng).reshape(spreads.shape)
        return np.concatenate([linear.reshape(-1, count, 4), means[:, :, 0], np.log(shares / len(points))], 2)

    def _mutated(self, systems: Systems) -> Systems:
        rng, maps = self._rng, systems[:, :-1].reshape(-1, 7).copy()
        is_chosen = rng.random((_POPULATION, self._count)) < 0.5 / self._count
        is_chosen[np.arange(_POPULATION), rng.integers(self._count, size=_POPULATION)] = True
        changed = np.where(rng.random((len(maps), 1)) < 0.7, maps, rng.permutation(self._clusters.reshape(-1, 7)))
        changed[:, :4] = (changed[:, :4].reshape(-1, 2, 2) @ any_orthogonal(len(maps), rng)).reshape(-1, 4)
        return np.column_stack(
            [np.where(is_chosen.reshape(-1, 1), changed, maps).reshape(_POPULATION, -1), systems[:, -1]]
        )


def _target(
    places: Float[np.ndarray, "pixel 2"],
    masses: Float[np.ndarray, " pixel"],
    spread: Float[np.ndarray, "2 2"],
    blur: float,
) -> _Target:
    # Binning keeps the sums short in a large picture, at the price of a slight blur.
    bins = np.arange(-8, 8.01, 0.04)
    binned = np.histogram2d(places[:, 0], places[:, 1], bins=bins, weights=masses)[0].astype(np.float32)
    middles = (bins[1:] + bins[:-1]) / 2
    turns = np.exp(1j * np.outer(_TABLE_STEP * (np.arange(_TABLE_SIDE) - _TABLE_SIDE // 2), middles)).astype(
        np.complex64
    )
    slopes = turns * (1j * middles).astype(np.complex64)
    table = np.stack([turns @ binned @ turns.T, slopes @ binned @ turns.T, turns @ binned @ slopes.T], -1)
    # A sunflower spiral, thinning outwards.
    order = np.arange(_FREQUENCIES)
    radii = 0.4 + (_HIGHEST - 0.4) * (order / _FREQUENCIES) ** 0.9
    waves = radii[:, None] * orthogonal(order * np.pi * (5**0.5 - 1) / 2)[:, 0]
    area = np.linalg.det(spread)
    return _Target(*map(jnp.asarray, (table.reshape(-1, 3), waves, spread / area**0.5, 1.3 * blur / area)))


def _looked_up(
    target: _Target, waves: Float[Array, "*wave 2"]
) -> tuple[Complex[Array, "*wave"], Complex[Array, "*wave 2"]]:
    cells = jnp.clip(jnp.round(waves / _TABLE_STEP), -(_TABLE_SIDE // 2), _TABLE_SIDE // 2)
    row, column = jnp.moveaxis(cells.astype(jnp.int32) + _TABLE_SIDE // 2, -1, 0)
    entries = target.table.at[row * _TABLE_SIDE + column].get(mode="promise_in_bounds")
    rest = jnp.clip(waves - _TABLE_STEP * cells, -_TABLE_STEP, _TABLE_STEP)
    return entries[..., 0] + entries[..., 1] * rest[..., 0] + entries[..., 2] * rest[..., 1], entries[..., 1:]


def _longest_axes(linear: Float[Array, "map 2 2"], target: _Target) -> Float[Array, " map"]:
    (a, b), (c, d) = jnp.moveaxis(target.shape @ linear @ jnp.linalg.inv(target.shape), 0, -1)
    return (jnp.sqrt((a + d) ** 2 + (b - c) ** 2 + 1e-8) + jnp.sqrt((a - d) ** 2 + (b + c) ** 2 + 1e-8)) / 2


def _leverage(system: Float[Array, " number"]) -> Float[Array, ""]:
    """By about this the attractor's error exceeds the collage's. Without it, maps that do nothing would win."""
    maps = system[:-1].reshape(-1, 7)
    sizes = jnp.sqrt(jnp.square(maps[:, :4]).sum(1) / 2 + 1e-8)
    return 1 / jnp.maximum(1 - jax.nn.softmax(maps[:, 6]) @ sizes, 0.05)


def _residuals(
    system: Float[Array, " number"], target: _Target
) -> tuple[Float[Array, " part"], Float[Array, "number part"]]:
    """The real and imaginary parts at each wave, and their derivatives."""
    maps, blur, waves = system[:-1].reshape(-1, 7), system[-1], target.waves
    x, y = waves.T
    a, b, c, d, e, f, _ = maps.T[..., None]
    sources, chances = jnp.stack([a * x + c * y, b * x + d * y], -1), jax.nn.softmax(maps[:, 6])[:, None]
    metric = jnp.linalg.inv(target.shape.T @ target.shape)
    leaning = sources[..., :1] * metric[0] + sources[..., 1:] * metric[1]
    # A map shrinks the picture's blur too, and this much has to be put back.
    lost = ((waves @ metric * waves).sum(-1) - (leaning * sources).sum(-1)) / 2
    factors = chances * jnp.exp(-blur * lost + 1j * (e * x + f * y))
    values, slopes = _looked_up(target, sources)
    terms = factors * values
    along, across = (factors * slopes[..., axis] + blur * terms * leaning[..., axis] for axis in (0, 1))
    total = terms.sum(0)
    by_map = jnp.stack(
        [along * x, across * x, along * y, across * y, 1j * x * terms, 1j * y * terms, terms - chances * total], 1
    )
    derivatives = jnp.concatenate([by_map.reshape(-1, len(waves)), -(lost * terms).sum(0)[None]])
    errors = total - _looked_up(target, waves)[0]
    errors, derivatives = (jnp.concatenate([part.real, part.imag], -1) for part in (errors, derivatives))
    leverage, growth = jax.value_and_grad(_leverage)(system)
    return leverage * errors, leverage * derivatives + growth[:, None] * errors


@jax.jit
def _improve(systems: Float[Array, "system number"], target: _Target) -> tuple[Array, Float[Array, " system"]]:
    """Gauss-Newton from coarse to fine: each step heeds higher frequencies."""
    squares = jnp.tile(jnp.square(target.waves).sum(-1), 2)

    def step(system: Array, progress: Array) -> tuple[Array, Any]:
        errors, derivatives = _residuals(system, target)
        weights = 1 / (1 + squares / (3 * 2**progress) ** 2) ** 2
        error = weights @ errors**2
        weighted = derivatives * weights
        moved = system - damped_step(weighted @ derivatives.T, weighted @ errors, 0.6 * error + 1e-3, xp=jnp)
        maps = moved[:-1].reshape(-1, 7)
        shrink = jnp.minimum(_LEAST_CONTRACTION / _longest_axes(maps[:, :4].reshape(-1, 2, 2), target), 1)
        logits = jnp.maximum(jax.nn.log_softmax(maps[:, 6]), -5)
        maps = jnp.column_stack([maps[:, :4] * shrink[:, None], maps[:, 4:6], logits])
        return jnp.append(maps.ravel(), moved[-1].clip(0, target.most_blur)), (system, error)

    def improve(system: Array) -> tuple[Array, Array]:
        history: Any = jax.lax.scan(step, system, jnp.minimum(jnp.linspace(0, 1.5, _STEPS), 1))[1]
        return history[0][-1], history[1][-1]

    return jax.vmap(improve)(systems)
