"""Chooses the misfit that suits a picture: its depth, its kind of colouring, and whether pixels are blends."""

from collections.abc import Sequence

import cv2
import numpy as np

from ifs_jax.families.escape_time.formulas import QUADRATIC
from ifs_jax.families.escape_time.plane import on_grid
from ifs_jax.families.escape_time.search import view
from ifs_jax.families.escape_time.search.misfit import Misfit
from ifs_jax.families.escape_time.search.palette import INNER_MEASURES
from ifs_jax.families.escape_time.search.refine import ViewFit
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.families.escape_time.search.view import Vector

SHALLOW = 32
_DEPTHS = (SHALLOW, 64, 128, 256, 512, 1024)
# Where a place is known to need many iterations, these multiples of them are tried instead.
_BESIDE_KNOWN = (0.5, 1, 2)
# Each other kind of colouring must leave less than this share of what plain bands leave.
_COLOURINGS: tuple[tuple[dict, float], ...] = (
    ({}, 1),
    ({"smooth": True}, 0.88),
    ({"measure": "distance"}, 0.9),
    ({"measure": "dust"}, 0.9),
    ({"measure": "angle"}, 0.9),
    ({"measure": "modulus"}, 0.85),
)
# Bands that leave less than this unexplained are really there.
_BANDED = 0.01
_FEWEST_CALM, _CLEARLY_SMOOTH = 1024, 0.7
# In bands, the smallest first.
_NUDGES = 0.01 * np.array(sorted(range(-7, 9), key=abs))


def deep_enough(misfit: Misfit, candidate: ViewFit) -> Misfit:
    """More depth is tried for as long as it pays."""
    losses: list[float] = []
    known = candidate.vector[view.DEPTH]
    depths = (
        [int(known * share) for share in _BESIDE_KNOWN]
        if known > _DEPTHS[-2]
        else [each for each in _DEPTHS if 2 * each >= known]
    )
    for depth in depths:
        losses.append(misfit.but(depth=depth)(candidate.vector[None])[0])
        if len(losses) > 2 and losses[-1] < 0.9 and losses[-3] < 1.02 * losses[-1]:
            break
    return misfit.but(depth=depths[int(np.argmax(np.array(losses) <= 1.02 * min(losses)))])


def with_best_blending(misfit: Misfit, candidate: ViewFit) -> Misfit:
    if misfit.measure == "dust":
        return misfit
    colours_only = misfit.but(features=misfit.features * np.array([1, 1, 1, 0], np.float32))
    plain, blended = (colours_only.but(blended=blended)(candidate.vector[None])[0] for blended in (False, True))
    return misfit.but(blended=bool(blended < 0.85 * plain))


def with_best_smoothing(
    target: Target, misfit: Misfit, best: ViewFit, rng: np.random.Generator
) -> tuple[Misfit, ViewFit]:
    """Whether there are bands shows where counts change slowly. Elsewhere the error of single pixels hides it."""
    if misfit.measure or misfit.smooth or best.misfit < _BANDED:
        return misfit, best
    pixels = target.sample(4096, 0.1, misfit.depth, rng)
    system = view.to_system(best.vector, misfit.depth, target.aspect, False, misfit.mandelbrot, misfit.formula)
    counts = system.orbits(target.grid[:, ::2, ::2]).counts
    is_calm = (cv2.morphologyEx(counts, cv2.MORPH_GRADIENT, np.ones((3, 3))) <= 1) & (counts < misfit.depth)
    places = on_grid(target.grid, pixels.points[0] + 1j * pixels.points[1]) + 0.5 + 0.5j
    calm = np.flatnonzero(is_calm[(places.imag / 2).astype(int), (places.real / 2).astype(int)])
    if len(calm) < _FEWEST_CALM:
        return misfit, best
    calm = calm[np.linspace(0, len(calm) - 1, _FEWEST_CALM).astype(int)]
    outer = misfit.but(points=pixels.points[:, calm], features=pixels.features[calm], inner=None)
    vectors = np.tile(best.vector, (8, 1))
    vectors[:, view.RADIUS] = view.BAND * np.linspace(0, 3.5, 8)
    losses = outer.but(smooth=True)(vectors)
    if losses.min() > _CLEARLY_SMOOTH * outer(best.vector[None])[0]:
        return misfit, best
    return misfit.but(smooth=True), best._replace(vector=vectors[losses.argmin()])


def best_colouring(target: Target, misfit: Misfit, best: ViewFit) -> tuple[Misfit, ViewFit]:
    """Tries each kind of colouring, at every escape radius where that matters."""

    def at_best_radius(model: Misfit, radii: Sequence[float] | np.ndarray) -> tuple[float, Vector]:
        vectors = np.tile(best.vector, (len(radii), 1))
        vectors[:, view.RADIUS] = radii
        losses = model(vectors)
        return losses.min(), vectors[np.argmax(losses <= 1.005 * losses.min())]

    options = []
    for settings, handicap in _COLOURINGS:
        model = misfit.but(**{"smooth": False, "measure": None} | settings)
        if model.measure == "dust" and (model.mandelbrot or model.formula is not QUADRATIC or target.outline is None):
            continue
        is_radius_free = model.measure in ("distance", "dust")
        loss, vector = at_best_radius(model, np.linspace(0, 4.2, 32) * view.BAND if not is_radius_free else [0.2])
        if not is_radius_free and not model.smooth and loss < 0.9:
            loss, vector = at_best_radius(model, vector[view.RADIUS] + view.BAND * _NUDGES)
        options.append((loss / handicap, model, vector))
    _, model, start = min(options, key=lambda option: option[0])
    shaded = [model.but(inner=inner) for inner in (None, *INNER_MEASURES)]
    model = min(shaded, key=lambda option: option(start[None])[0] / (0.8 if option.inner else 1))
    return model, best._replace(vector=start)
