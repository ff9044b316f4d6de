"""Where the search for a Julia set begins."""

import numpy as np
from jaxtyping import Complex

from ifs_jax.families.escape_time.orbits import preimage
from ifs_jax.families.escape_time.search import view
from ifs_jax.families.escape_time.search.halving import Starts, freedom_of
from ifs_jax.families.escape_time.search.prior import ViewPrior
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.families.escape_time.search.view import Vector, Vectors
from ifs_jax.models.view_head import AXES

Rng = np.random.Generator
# From this zoom on, the picture may show only a part of the set.
CLOSE_UP = np.log(1.3)


def paper_starts(count: int, guess: Vector | None, rng: Rng) -> Starts:
    """In the paper's framing: anywhere in its ranges, and half around the network's guess if there is one."""
    vectors, freedom = np.tile(view.PAPER_VECTOR, (count, 1)), freedom_of(count, view.PAPER)
    vectors[:, view.PAPER] = rng.uniform([-1, -1, np.log(0.5)], [1, 1, np.log(1.5)], (count, 3))
    if guess is not None:
        vectors[::2] = guess + freedom[::2] * rng.normal(0, 0.08, vectors[::2].shape)
    return vectors, freedom


def framed(count: int, prior: ViewPrior, target: Target, rng: Rng) -> Starts:
    """With a zoom, rotation and stretch drawn from the prior. Plain values are made exact, and held."""
    vectors, freedom = np.zeros((count, view.LENGTH)), freedom_of(count, view.UPRIGHT)
    for entry, name, unit in ((view.ROTATION, "turn", np.pi / 2), (view.STRETCH, "stretch", np.log(target.aspect))):
        values = prior.draw(name, count, rng)
        # Programs often swap the axes, or map a square of the plane onto an oblong picture.
        plain = unit * np.rint(values / (unit or 1))
        freedom[:, entry] = abs(values - plain) > 1.5 * AXES[name].step
        vectors[:, entry] = np.where(freedom[:, entry], values, plain)
    # A slight stretch is hard for the network to see.
    freedom[:, view.STRETCH] |= rng.random(count) < 0.3
    vectors[:, view.ZOOM] = own_zoom(prior.draw("zoom", count, rng), vectors[:, view.STRETCH], target)
    return vectors, freedom


def own_zoom(letterboxed: float | np.ndarray, stretch: float | np.ndarray, target: Target) -> float | np.ndarray:
    """From the zoom that the network reports to the picture's own. All are logarithms."""
    return letterboxed + abs(np.log(target.aspect)) - stretch / 2


def free_starts(count: int, prior: ViewPrior, target: Target, rng: Rng) -> Starts:
    vectors, freedom = framed(count, prior, target, rng)
    c, spin = prior.draw_c(count, rng), np.exp(1j * vectors[:, view.ROTATION])
    view.set_pair(vectors, view.REAL, c)
    is_close_up = vectors[:, view.ZOOM] > CLOSE_UP
    middle, symmetry = target.symmetry

    # The view's centre is where the prior puts it, or for a close-up the likeliest of a few points of the set.
    centre = (prior.draw("right", count, rng) + 1j * prior.draw("up", count, rng)) / spin
    choices = _backwards(np.ones((4, count), np.complex64), c, 8, rng) * spin
    choices = np.concatenate([choices, -choices])
    likeliest = (prior.of("right", choices.real) * prior.of("up", choices.imag) * rng.random(choices.shape)).argmax(0)
    on_set = is_close_up & (rng.random(count) < 0.6)
    view.set_pair(vectors, view.ANCHOR_REAL, np.where(on_set, choices[likeliest, np.arange(count)] / spin, centre))
    vectors[on_set, view.X : view.Y + 1] = rng.choice(target.sample(256, 0.02, 0, rng).points.T, on_set.sum())

    # A half turn preserves the picture about z = 0, and nearly does about its preimages.
    symmetric = rng.random(count) < np.interp(symmetry, [0.45, 0.85], [0.15, 0.92])
    hubs = _backwards(np.zeros(count, np.complex64), c, rng.integers(1, 6, count), rng)
    hubs *= is_close_up & (rng.random(count) < (0.7 if abs(middle) > 0.03 else 0.1))
    vectors[symmetric, view.ANCHOR_REAL : view.ANCHOR_IMAGINARY + 1] = np.stack([hubs.real, hubs.imag], 1)[symmetric]
    vectors[symmetric, view.X : view.Y + 1] = middle.real, middle.imag
    freedom[symmetric & (symmetry > 0.8) & (hubs == 0), view.X : view.Y + 1] = False
    return vectors, freedom


def _backwards(
    z: Complex[np.ndarray, "*point"], c: Complex[np.ndarray, " candidate"], steps: int | np.ndarray, rng: Rng
) -> Complex[np.ndarray, "*point"]:
    """A random preimage, `steps` back."""
    c = c.astype(np.complex64)
    for step in range(np.max(steps)):
        z = np.where(step < steps, preimage(z, c) * (2 * rng.integers(0, 2, z.shape, np.int8) - 1), z)
    return z


def with_any_radius(candidates: Starts, rng: Rng, share: float = 1.0) -> Starts:
    vectors, freedom = candidates
    freedom[:, view.RADIUS] = rng.random(len(vectors)) < share
    vectors[:, view.RADIUS] = freedom[:, view.RADIUS] * view.BAND * rng.uniform(0.7, 3.5, len(vectors))
    return vectors, freedom


def starts_near(count: int, vector: Vector, spread: float, rng: Rng) -> Starts:
    """Other c in the same view. Where orbits escape slowly, look-alikes lie a few thousandths apart."""
    moves = rng.normal(0, spread, (count, 2)) * rng.choice([0.002, 0.005, 0.012], (count, 1))
    vectors = vector + moves @ view.step_matrices(vector[None])[0, :2]
    return vectors, freedom_of(count, view.C)


def same_phase(vector: Vector, steps: int) -> Vector:
    """The c of the same Lavaurs phase at the cusp, in the same view.

    Its orbit takes so many more steps through the gate between the two fixed points, and then goes on alike.
    """
    turn = np.log(1 - np.sqrt(1 - 4 * view.pair(vector, view.REAL)) + 1e-12) / (2j * np.pi)
    # The passage takes 1 / turn steps, whichever way round it goes.
    multiplier = np.exp(2j * np.pi * turn / (1 + steps * turn * np.copysign(1, turn.real)))
    other = vector.copy()
    view.set_pair(other, view.REAL, multiplier / 2 - multiplier**2 / 4)
    return other


def neighbours(count: int, finalists: Vectors, rng: Rng) -> Starts:
    """Close-ups of z = 0 repeat, roughly, every hundredth or so along the Mandelbrot set's edge."""
    vectors = rng.choice(finalists, count)
    vectors[:, view.PAPER] += rng.normal(size=(count, 3)) * [1, 1, 6] * rng.choice([0.005, 0.015], (count, 1))
    return vectors, freedom_of(count, view.PAPER)


def iterated_views(count: int, finalists: Vectors, rng: Rng) -> Starts:
    """Other parts of the same sets that look like the finalists' views.

    z -> z^2 + c carries a Julia set onto itself, so a close-up has many slightly bent copies, and a search is far
    likelier to meet a copy than the original. Some steps forward and some back lead from one to the other.
    """
    vectors = rng.choice(view.anchored(finalists, view.centres(finalists)), count)
    vectors[:, view.X : view.Y + 1] = 0
    # The copies are truest about a point of the view that is near the set, so several are tried.
    offsets = rng.normal(0, 0.3, (count, 2)) @ [1, 1j] / np.exp(vectors[:, view.ZOOM])
    vectors = view.anchored(vectors, view.centres(vectors) + offsets)
    c, z, gain = view.pair(vectors, view.REAL), view.pair(vectors, view.ANCHOR_REAL), np.ones(count, complex)
    forward, back = rng.integers(0, 6, (2, count))
    for step in range(forward.max()):
        moving = (step < forward) & (abs(z) < 2)
        z, gain = np.where(moving, z * z + c, z), np.where(moving, 2 * z * gain, gain)
    for step in range(back.max()):
        z = np.where(step < back, _backwards(z, c, 1, rng), z)
        gain = np.where(step < back, gain / (2 * z + 1e-9), gain)
    view.set_pair(vectors, view.ANCHOR_REAL, z)
    vectors[:, view.ZOOM] = np.clip(vectors[:, view.ZOOM] - np.log(abs(gain) + 1e-9), -1, 4)
    vectors[:, view.ROTATION] = (vectors[:, view.ROTATION] - np.angle(gain)) % (2 * np.pi)
    return vectors, freedom_of(count, view.ANY)
