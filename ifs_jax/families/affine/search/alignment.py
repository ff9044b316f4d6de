"""Brings a nearly right attractor to within a fraction of a pixel, by comparing blurred pictures of it and the ink."""

import cv2
import numpy as np

from ifs_jax.families.affine.attractor import Maps, Matrices, Points, as_matrices, maps_through, seen_through
from ifs_jax.families.affine.search.ancestry import Cloud, stepped
from ifs_jax.families.affine.search.nearest import Nearest
from ifs_jax.families.affine.search.point_set import PointSet, mask_of
from ifs_jax.families.affine.search.polish import is_sound
from ifs_jax.families.affine.search.shading import fit_shading
from ifs_jax.families.affine.stamping import disc
from ifs_jax.pictures.foreground import reduced
from ifs_jax.pictures.imaging import blur
from ifs_jax.systems.fields import Plane

# In pixels, one for each step.
_BLURS = (2.5, 2.5, 1.8, 1.3, 1.3, 1.3)
CELL = 0.7
_MOST_PIXELS = 8000
_SHADING_STEPS = 12


def aligned(figure: PointSet, matrices: Matrices, sources: Points | None = None) -> Matrices:
    """With `sources`, what is aligned is the maps' images of those points, and not their attractor."""
    ink = mask_of(figure.ink, figure.shape).astype(np.float32)
    for sigma in _BLURS:
        sigma = max(sigma, 0.6 * figure.grain)
        cloud = (
            Cloud.of_attractor(matrices, figure.extent / CELL)
            if sources is None
            else Cloud.of_collage(matrices, sources)
        )
        points = cloud.points[cloud.first :]
        drawn = cv2.dilate(mask_of(points, figure.shape).view(np.uint8), disc(figure.dot))
        target, model = blur(ink, sigma), blur(drawn.astype(np.float32), sigma)
        # A cloud is denser in some parts than in others, which says nothing about the maps.
        gain = _nearby(target * model) / (_nearby(model * model) + 1e-6)
        right, down = (gain * cv2.Sobel(model, -1, *order, ksize=1, scale=-0.5) for order in ((1, 0), (0, 1)))
        # cv2.magnitude rounds in a way that depends on where the arrays lie in memory, so answers would not repeat.
        steepness = np.sqrt(right * right + down * down)
        pixels = np.flatnonzero(steepness > 0.08 * steepness.max())
        pixels = pixels[:: len(pixels) // _MOST_PIXELS + 1]
        rows, columns = np.divmod(pixels, figure.shape[1])
        chosen = cloud.first + Nearest(points, figure.shape).indices(np.column_stack([columns, rows]))
        slopes, errors = steepness.take(pixels).astype(float), (target - gain * model).take(pixels)
        changes = slopes[:, None] * cloud.slopes(
            chosen, np.column_stack([right.take(pixels), down.take(pixels)]) / slopes[:, None]
        )
        damping = 3e-4 * float(slopes @ slopes) / len(matrices)
        better = stepped(matrices, changes.T @ changes, changes.T @ errors, damping, figure.landmarks)
        if sources is None and not is_sound(better):
            break
        matrices = better
    return matrices


def aligned_to_shading(figure: PointSet, maps: Maps) -> Matrices:
    halving = np.diag([0.5, 0.5, 1])
    start = maps_through(halving, maps)
    fit = fit_shading(reduced(figure.amounts, 0.5), start, max(0.15 * figure.dot, 0.3), _SHADING_STEPS, move_maps=True)
    return seen_through(np.linalg.inv(halving), as_matrices(fit.maps))


def _nearby(plane: Plane) -> Plane:
    return cv2.blur(plane, (25, 25))
