"""Other places that look like a close-up of z^2 + c, in the Mandelbrot set or in a Julia set.

Iteration blows a small view up, with little bending, until it is as large as the Julia set. So two views look alike if
their orbits end alike (Tan Lei, 1990), however they begin. So do two that hold a nucleus, by the size of its copy.
"""

import cmath

import numpy as np
from jaxtyping import Complex, Float

from ifs_jax.compiling import with_options
from ifs_jax.families.escape_time.search import view
from ifs_jax.families.escape_time.search.view import Vectors

Orbit = Complex[np.ndarray, " step"]
# A c, an anchor, the factor on the view's gain, and how many more steps the view takes. A factor of 0 is a failure.
Relative = tuple[complex, complex, complex, int]

MOST_STEPS = 5000
_FAILURE = (0j, 0j, 0j, 0)
# A view has been blown up once it reaches this far from its anchor.
_LARGE = 0.5
# How far c strays, at most: for a view that ends alike, and for one that holds another nucleus.
_NEAR, _FAR = 0.05, 2.0
_BY_NUCLEUS = 0.3
_NEWTON_STEPS = 8
# Deeper views of a Julia set show nothing new, unless they are very near a preimage of 0.
_DEEPEST, _DEEPEST_JULIA = 1e12, 1e4
_compiled = with_options(error_model="numpy")


def relatives(parents: Vectors, from_plane: bool, to_plane: bool, rng: np.random.Generator) -> Vectors:
    """Up to one of each parent. The flags say whether parents and relatives are views of the Mandelbrot set."""
    halves = np.exp(-parents[:, view.ZOOM])
    # The likeness is truest about the anchor, so each relative gets another.
    vectors = view.anchored(parents, view.centres(parents) + halves * (rng.normal(0, 0.4, (len(parents), 2)) @ [1, 1j]))
    anchors, draws = view.pair(vectors, view.ANCHOR_REAL), rng.random((len(parents), 5))
    c = anchors if from_plane else view.pair(vectors, view.REAL)
    c, moved, factors, more_steps = _relatives(c, anchors, halves, from_plane, to_plane, draws).T
    gains = factors * np.exp(vectors[:, view.ZOOM] + 1j * vectors[:, view.ROTATION])
    depths = np.maximum(vectors[:, view.DEPTH] + more_steps.real, 64)
    kept = (
        (abs(gains) > 0.3)
        & (abs(gains) < (_DEEPEST if to_plane else _DEEPEST_JULIA))
        & (depths < np.minimum(2 * vectors[:, view.DEPTH] + 300, MOST_STEPS))
    )
    c, stretches = c * (not to_plane), np.exp(vectors[:, view.STRETCH])
    found = view.placing(c, moved, view.pair(vectors, view.X), np.where(kept, gains, 1), depths, stretches)
    found[:, view.RADIUS] = vectors[:, view.RADIUS]
    return found[kept]


@_compiled
def _relatives(
    c: Complex[np.ndarray, " view"],
    anchors: Complex[np.ndarray, " view"],
    halves: Float[np.ndarray, " view"],
    from_plane: bool,
    to_plane: bool,
    draws: Float[np.ndarray, "view 5"],
) -> Complex[np.ndarray, "view 4"]:
    found = np.zeros((len(c), 4), np.complex128)
    orbit, slopes = np.empty(MOST_STEPS, np.complex128), np.empty(MOST_STEPS, np.complex128)
    for index in range(len(c)):
        last = _blown_up(anchors[index], c[index], halves[index], from_plane, orbit, slopes)
        own = orbit[: last + 1], slopes[: last + 1], c[index], halves[index], draws[index]
        if not to_plane:
            relative = _in_julia_set(*own)
        elif from_plane and draws[index, 4] < _BY_NUCLEUS:
            relative = _by_nucleus(*own)
        else:
            relative = _in_plane(*own)
        found[index, 0], found[index, 1], found[index, 2], found[index, 3] = relative
    return found


@_compiled
def _blown_up(z: complex, c: complex, half: float, in_plane: bool, orbit: Orbit, slopes: Orbit) -> int:
    """Writes the orbit and its derivative until the view is large, and gives the last step."""
    slope = 1 + 0j
    for step in range(len(orbit)):
        orbit[step], slopes[step] = z, slope
        z, slope = z * z + c, 2 * z * slope + in_plane
        if _square(slope) * half * half > _LARGE**2 or _square(z) > 9:
            break
    return step


@_compiled
def _in_plane(orbit: Orbit, slopes: Orbit, c: complex, half: float, draws: Float[np.ndarray, " 5"]) -> Relative:
    """From a random c nearby, Newton's method finds one whose orbit joins this one for its last steps."""
    joint, last = _joint(slopes, half, draws[0]), len(orbit) - 1
    # It may stay well within the view, where a place that repeats itself has its deeper and truer copies.
    shift = _shift(min(half / 30, 1e-4), _NEAR, draws[1], draws[2])
    c += shift
    target = _pulled_back(orbit, joint, c)
    z, slope, nearest, lead_in = c, 1 + 0j, 9.0, -1
    for step in range(last + MOST_STEPS // 10):
        gap = _square(z - target)
        if gap < nearest and gap < 4 * _square(slope * shift):
            nearest, lead_in = gap, step
        z, slope = z * z + c, 2 * z * slope + 1
        if _square(z) > 9:
            break
    if lead_in < 0:
        return _FAILURE
    for _ in range(2):
        c = _solved(c, lead_in, target)[0]
        target = _pulled_back(orbit, joint, c)
    c, slope = _solved(c, lead_in + last - joint, orbit[last])
    return c, c, _over(slope, slopes[last]), lead_in - joint


@_compiled
def _in_julia_set(orbit: Orbit, slopes: Orbit, c: complex, half: float, draws: Float[np.ndarray, " 5"]) -> Relative:
    """With c a little changed, the orbit's last steps are taken backwards, and then some random ones."""
    joint, lead_in, signs = _joint(slopes, half, draws[0]), int(draws[3] * 12), int(draws[4] * 4096)
    c += _shift(1e-6, _NEAR, draws[1], draws[2])
    anchor = _pulled_back(orbit, joint, c)
    for step in range(lead_in):
        anchor = cmath.sqrt(anchor - c) * (1 - 2 * (signs >> step & 1))
    z, slope = anchor, 1 + 0j
    for _ in range(lead_in + len(orbit) - 1 - joint):
        z, slope = z * z + c, 2 * z * slope
    return c, anchor, _over(slope, slopes[-1]), lead_in - joint


@_compiled
def _by_nucleus(orbit: Orbit, slopes: Orbit, c: complex, half: float, draws: Float[np.ndarray, " 5"]) -> Relative:
    """The view is carried from its nucleus of lowest period to that of a random atom domain."""
    own = 0
    while _square(orbit[own]) > 2 * _square(slopes[own]) * half * half:
        own += 1
        if own == len(orbit):
            return _FAILURE
    nucleus, slope = _solved(c, own, 0j)
    other = nucleus + _shift(half, _FAR, draws[1], draws[2])
    z, nearest, steps, steps_before = other, 9.0, 0, 0
    for step in range(2 * own + 100):
        if _square(z) < nearest:
            nearest, steps, steps_before = _square(z), step, steps
        z = z * z + other
        if _square(z) > 9:
            break
    steps = steps if draws[0] < 0.7 else steps_before
    other, other_slope = _solved(other, steps, 0j)
    if slope == 0 or other_slope == 0:
        return _FAILURE
    # The copy shrinks with both derivatives, and the pattern far around it with the first alone.
    factor = _over(other_slope, slope) * cmath.exp(
        min(int(draws[3] * 4) / 2, 1) * _log_ratio(other, steps, nucleus, own)
    )
    return other, other + _over(c - nucleus, factor), factor, (steps - own) * 20


@_compiled
def _log_ratio(c: complex, steps: int, other: complex, other_steps: int) -> complex:
    return cmath.log(_over(_multiplier(c, steps), _multiplier(other, other_steps)) + 1e-30)


@_compiled
def _multiplier(c: complex, steps: int) -> complex:
    z, product = c, 1 + 0j
    for _ in range(steps):
        z, product = z * z + c, 2 * z * product
    return product


@_compiled
def _solved(c: complex, steps: int, target: complex) -> tuple[complex, complex]:
    """A c nearby whose orbit is at the target after so many steps, and the derivative there. That is 0 if it fails."""
    for _ in range(_NEWTON_STEPS):
        z, slope = c, 1 + 0j
        for _ in range(steps):
            z, slope = z * z + c, 2 * z * slope + 1
        if not (_square(z) < 1e4 and _square(slope) > 0):
            break
        c -= _over(z - target, slope)
        if _square(z - target) < 1e-10 + 1e-30 * _square(slope):
            return c, slope
    return c, 0j


@_compiled
def _pulled_back(orbit: Orbit, step: int, c: complex) -> complex:
    """What this step of the orbit becomes under another c, if the orbit's end stays where it is."""
    z = orbit[-1]
    for earlier in range(len(orbit) - 2, step - 1, -1):
        z = cmath.sqrt(z - c)
        z = z if (z * orbit[earlier].conjugate()).real > 0 else -z
    return z


@_compiled
def _joint(slopes: Orbit, half: float, draw: float) -> int:
    """A step at which the view has a random size, mostly a large one."""
    size, step = (half / _LARGE) ** (draw * draw) * _LARGE, len(slopes) - 1
    while step and _square(slopes[step]) * half * half > size * size:
        step -= 1
    return step


@_compiled
def _shift(least: float, most: float, size: float, turn: float) -> complex:
    return least * (most / least) ** size * cmath.exp(2j * cmath.pi * turn)


@_compiled
def _over(first: complex, second: complex) -> complex:
    """The quotient, or 0. Numba's own complex division raises an error at 0."""
    return first * second.conjugate() * (1 / (_square(second) + 1e-300))


@_compiled
def _square(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag
