"""Whether a Julia set really draws the picture, and whether the picture settles its c."""

import numpy as np

from ifs_jax.inference.imaging import detail_correlation
from ifs_jax.inference.julia import view
from ifs_jax.inference.julia.misfit import SUBPIXELS, Misfit
from ifs_jax.inference.julia.refine import Candidate, refine
from ifs_jax.inference.julia.target import Target
from ifs_jax.inference.julia.view import Vectors
from ifs_jax.systems import Julia

LEAST_DETAIL = 0.9
# A match claims c to within this distance.
_RIVAL_DISTANCE = 0.004
_CLEAR_LEAD, _NOISE = 1.15, 0.002


def detail(target: Target, system: Julia, blended: bool) -> float:
    places = [target.points + target.pixel * offset[:, None] for offset in SUBPIXELS.T] if blended else [target.points]
    layers = system.colours(np.stack([system.counts_at(points) for points in places]))
    redrawing = layers.mean(0, dtype=np.float32).reshape(target.colours.shape)
    return detail_correlation(target.colours, redrawing, max(1.0, max(redrawing.shape) / 512))


def settles_c(misfit: Misfit, best: Candidate) -> bool:
    """Whether every fit is clearly worse with c held away from the answer's, and the view free to make up for it."""

    def pushed_out(vectors: Vectors) -> Vectors:
        offsets = vectors[:, :2] - best.vector[:2] + 1e-12
        stretch = np.maximum(_RIVAL_DISTANCE / np.linalg.norm(offsets, axis=1, keepdims=True), 1)
        return np.hstack([best.vector[:2] + offsets * stretch, vectors[:, view.ZOOM :]])

    rival = refine(lambda vectors: misfit(pushed_out(vectors)), best.vector, best.free, 0.002, 10 * len(best.free))
    return rival.misfit > _CLEAR_LEAD * best.misfit + _NOISE
