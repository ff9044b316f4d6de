"""Whether a system really draws an escape-time picture, and how closely the picture settles c."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ifs_jax.families.escape_time.plane_view import PlaneView
from ifs_jax.families.escape_time.search import view
from ifs_jax.families.escape_time.search.misfit import SUBPIXELS
from ifs_jax.families.escape_time.search.refine import Loss, ViewFit, refine
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.families.escape_time.search.view import Vectors
from ifs_jax.families.escape_time.system import C_TOLERANCE, decimals
from ifs_jax.pictures.imaging import blur, correlation

LEAST_DETAIL = 0.75
LEAST_LOCAL_DETAIL = 0.5
_TILES = 12
_LEAST_BOUNDARY_PIXELS = 200
# How far from the best c its rival is held, a little within the tolerance.
RIVAL_DISTANCE = 0.004
_CLEAR_LEAD, _NOISE = 1.06, 0.001
# Resizing, JPEG and unknown colourings bias c by more than the fit shows.
_SAFETY = 5
# Where they leave more than this share unexplained, the bias can reach this distance however sharp the fit is.
_INEXACT, _LEAST_BIAS = 0.01, 5e-5


class Agreement(NamedTuple):
    """Correlations of fine detail: over the whole picture, and in the tiles that agree least."""

    detail: float
    local_detail: float

    @property
    def passes(self) -> bool:
        return self.detail >= LEAST_DETAIL and self.local_detail >= LEAST_LOCAL_DETAIL


def agreement(target: Target, system: PlaneView, blended: bool) -> Agreement:
    offsets = target.pixel * SUBPIXELS.T[..., None, None] if blended else [0]
    layers = np.stack([system.colours(system.orbits(target.grid + offset)) for offset in offsets])
    redrawing = layers.mean(0, dtype=np.float32)
    sigma = max(1.0, max(redrawing.shape) / 512)
    # The band leaves out overall shape, which flatters, and single pixels, which rounding decides.
    first, second = (blur(image, sigma) - blur(image, 3 * sigma) for image in (target.colours, redrawing))
    shared, *energies = (
        cv2.resize(product @ np.ones(3, np.float32), (_TILES, _TILES), interpolation=cv2.INTER_AREA).ravel()
        for product in (first * second, first * first, second * second)
    )
    energy = np.mean(energies, 0) + 1e-9
    local = np.quantile(
        shared / energy, 0.1, weights=np.sqrt(energy) * (energy > 0.1 * energy.mean()), method="inverted_cdf"
    )
    return Agreement(correlation(first, second), float(local))


def shows_boundary(target: Target, system: PlaneView) -> bool:
    """Whether the picture has contrast where counts change fast. Some view of a smooth band fits any plain shape."""
    counts, contrast = (
        cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3)))
        for image in (system.orbits(target.grid).counts, target.colours)
    )
    return int(((counts >= 2) & (contrast.max(-1) > 0.1 * contrast.max())).sum()) >= _LEAST_BOUNDARY_PIXELS


def error_in_c(misfit: Loss, best: ViewFit, others: Sequence[ViewFit] = ()) -> float | None:
    """How far c can move, with the view free to make up for it, before the fit is clearly worse; None if too far."""
    effects = view.step_matrices(best.vector[None])[0, :2]

    def pushed_out(vectors: Vectors) -> Vectors:
        offsets = vectors[:, view.C] - best.vector[:2] + 1e-12
        shortfall = np.maximum(RIVAL_DISTANCE / np.linalg.norm(offsets, axis=1, keepdims=True) - 1, 0)
        return vectors + offsets * shortfall @ effects / effects[0, 0]

    rival = refine(lambda vectors: misfit(pushed_out(vectors)), best.vector, best.free, 0.003, 8 * len(best.free))
    allowed = _CLEAR_LEAD * best.misfit + _NOISE
    gaps = [abs(view.pair(other.vector - best.vector, view.REAL)) for other in others if other.misfit <= allowed]
    if rival.misfit <= allowed or max(gaps, default=0) > RIVAL_DISTANCE:
        return None
    # The rival lies in the direction that the picture settles least.
    shares = 0.6 ** np.arange(16)
    moves = shares[:, None] * (pushed_out(rival.vector[None]) - best.vector)
    is_worse = np.minimum(misfit(best.vector + moves), misfit(best.vector - moves)) > allowed
    is_worse[0] = True
    error = RIVAL_DISTANCE * shares[np.logical_and.accumulate(is_worse)].min()
    bound = min(float(np.max([_SAFETY * error, _LEAST_BIAS * (best.misfit > _INEXACT), *gaps])), C_TOLERANCE)
    return round(bound, decimals(bound))


def sharpness(misfit: Loss, best: ViewFit, pixel: float) -> float:
    """The share of the misfit of a view three pixels off that this one does without. Look-alikes hardly notice."""
    shifted = np.tile(best.vector, (4, 1))
    shifted[:, view.X : view.Y + 1] += 3 * pixel * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    return float(1 - misfit(best.vector[None])[0] / (misfit(shifted).mean() + 1e-9))
