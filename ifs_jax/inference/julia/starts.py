"""Where the search for a Julia set begins, and the race that picks the most promising starts."""

import functools

import numpy as np
from jaxtyping import Bool, Complex

from ifs_jax.inference.julia import view
from ifs_jax.inference.julia.misfit import Misfit
from ifs_jax.inference.julia.target import Target
from ifs_jax.inference.julia.view import Vector, Vectors
from ifs_jax.systems.escape import escape_counts
from ifs_jax.systems.julia import kernel_rows

Freedom = Bool[np.ndarray, "candidate 8"]
# Candidates, and which entries of each may change.
Entrants = tuple[Vectors, Freedom]

_OFFSPRING = 15


@functools.cache
def _near_mandelbrot_edge() -> Complex[np.ndarray, " c"]:
    """Most Julia sets that people draw have their c here."""
    rng = np.random.default_rng(0)
    c = rng.uniform(-2, 0.6, 131_072) + 1j * rng.uniform(-1.25, 1.25, 131_072)
    rows = kernel_rows(c, 1.0, 0j, 0.0, 1.0, 2.0)
    counts = np.asarray(escape_counts(rows, np.zeros((2, 1), np.float32), 128))[:, 0]
    return c[(counts > 12) & (counts < 128)]


def _freedom(count: int, free: tuple[int, ...]) -> Freedom:
    return np.tile(np.isin(np.arange(8), free), (count, 1))


def paper_starts(count: int, guess: Vector, rng: np.random.Generator) -> Entrants:
    """In the paper's framing: half around the network's guess, and half anywhere in the paper's ranges."""
    freedom = _freedom(count, view.PAPER)
    vectors = guess + freedom * rng.normal(0, 0.08, (count, 8))
    vectors[count // 2 :, :3] = rng.uniform([-1, -1, np.log(0.5)], [1, 1, np.log(1.5)], (count - count // 2, 3))
    return vectors, freedom


def free_starts(count: int, guess: Vector, target: Target, rng: np.random.Generator) -> Entrants:
    def some(share: float) -> Bool[np.ndarray, " candidate"]:
        return rng.random(count) < share

    def noise(sigma: float) -> Complex[np.ndarray, " candidate"]:
        return rng.normal(0, sigma, count) + 1j * rng.normal(0, sigma, count)

    anywhere = rng.uniform(-1.6, 1.1, count) + 1j * rng.uniform(-1.2, 1.2, count)
    c = np.where(some(0.7), rng.choice(_near_mandelbrot_edge(), count) + noise(0.015), anywhere)
    c = np.where(some(0.05), complex(*guess[:2]) + noise(0.1), c)
    vectors, freedom = np.zeros((count, 8)), _freedom(count, view.UPRIGHT)
    vectors[:, view.REAL], vectors[:, view.IMAGINARY] = c.real, c.imag
    vectors[:, view.ZOOM] = np.where(some(0.85), rng.normal(-0.3, 0.35, count), rng.uniform(-1.5, 2, count))
    vectors[some(0.9), view.X : view.Y + 1] = target.centre_of_symmetry
    # Programs often map a square of the plane onto an oblong picture, or swap the axes.
    vectors[:, view.STRETCH] = np.select([some(0.15), some(0.15)], [np.log(target.aspect), rng.normal(0, 0.25, count)])
    turned = some(0.2)
    vectors[:, view.ROTATION] = np.select([turned, some(0.12)], [rng.uniform(-np.pi / 2, np.pi / 2, count), np.pi / 2])
    freedom[:, view.ROTATION] = turned
    return vectors, freedom


def with_any_radius(vectors: Vectors, freedom: Freedom, rng: np.random.Generator) -> Entrants:
    vectors[:, view.RADIUS], freedom[:, view.RADIUS] = rng.uniform(view.BAND, 3 * view.BAND, len(vectors)), True
    return vectors, freedom


def starts_near(count: int, vector: Vector, rng: np.random.Generator) -> Entrants:
    """Other c in the same view. Where orbits escape slowly, look-alikes lie a few thousandths apart."""
    vectors = np.tile(vector, (count, 1))
    vectors[:, :2] += rng.normal(size=(count, 2)) * rng.choice([0.003, 0.01, 0.03], (count, 1))
    return vectors, _freedom(count, view.UPRIGHT)


def race(
    misfit: Misfit,
    vectors: Vectors,
    freedom: Freedom,
    runners: int,
    winners: int,
    rng: np.random.Generator,
    step: float = 0.05,
) -> Entrants:
    """Successive halving: each runner takes random steps of its own size, and the worse ones drop out."""
    losses = misfit(vectors)
    steps = np.full(len(vectors), step)
    while True:
        kept = _distinct_best(vectors, losses, runners, 0.8 * step)
        vectors, freedom, losses, steps = vectors[kept], freedom[kept], losses[kept], steps[kept]
        if runners <= winners:
            return vectors, freedom
        for _ in range(3):
            moves = rng.normal(size=(len(vectors), _OFFSPRING, 8)) * freedom[:, None] * steps[:, None, None]
            tried = misfit((vectors[:, None] + moves).reshape(-1, 8)).reshape(-1, _OFFSPRING)
            better = tried.min(1) < losses
            vectors[better] += moves[better, tried[better].argmin(1)]
            losses, steps = np.minimum(losses, tried.min(1)), steps * np.where(better, 0.95, 0.6)
        runners = max(runners // 2, winners)


def _distinct_best(vectors: Vectors, losses: np.ndarray, count: int, apart: float) -> list[int]:
    kept: list[int] = []
    for candidate in np.argsort(losses, kind="stable")[: 8 * count]:
        if not kept or abs(vectors[kept] - vectors[candidate]).max(1).min() > apart:
            kept.append(candidate)
            if len(kept) == count:
                break
    return kept
