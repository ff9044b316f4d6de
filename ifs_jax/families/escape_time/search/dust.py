"""How badly a candidate explains a picture of the boundary alone, in lines or in the dust of inverse iteration."""

import cv2
import numpy as np
from jaxtyping import Float

from ifs_jax.families.escape_time.orbits import preimages
from ifs_jax.families.escape_time.plane import Grid, in_frame, on_grid, spacing
from ifs_jax.families.escape_time.search import view
from ifs_jax.families.escape_time.search.view import Vectors
from ifs_jax.pictures.imaging import blur
from ifs_jax.systems.fields import Plane

_POINTS_PER_CALL = 65_536


class Stray:
    """Called with candidates, it gives from 0 to 1 how far points of their sets fall from the ink.

    `reach`, in pixels, is the distance from which a point counts as a miss.
    """

    def __init__(self, ink: Plane, grid: Grid, reach: float, generations: int) -> None:
        self._grid, self._generations = grid, generations
        inked = ink > 0.25
        gaps = cv2.distanceTransform((~inked).astype(np.uint8), cv2.DIST_L2, 5)
        self._costs = blur(np.minimum(gaps / reach, 1), 0.6)
        # Points alone would be content with a tiny set inside one blot, so the outline's extent must agree as well.
        self._directions = np.exp(2j * np.pi * np.arange(8) / 16).astype(np.complex64)
        rows, columns = np.nonzero(inked)
        self._extent = self._extents((columns + 1j * rows)[None])
        self._is_cut_off = bool(inked[[0, -1]].any() or inked[:, [0, -1]].any())

    def __call__(self, vectors: Vectors) -> Float[np.ndarray, " candidate"]:
        batch = max(_POINTS_PER_CALL >> self._generations, 1)
        return np.concatenate([self._of(vectors[first : first + batch]) for first in range(0, len(vectors), batch)])

    def _of(self, vectors: Vectors) -> Float[np.ndarray, " candidate"]:
        points = preimages(view.pair(vectors, view.REAL), self._generations)
        places = on_grid(self._grid, in_frame(view.to_rows(vectors), points)).astype(np.complex64)
        border = cv2.BORDER_REPLICATE if self._is_cut_off else cv2.BORDER_CONSTANT
        costs = cv2.remap(self._costs, places[..., None].view(np.float32), None, cv2.INTER_LINEAR, None, border, 1)
        short = np.maximum(self._extent - self._extents(places[:, :: max(places.shape[1] // 256, 1) | 1]), 0)
        return costs.mean(1) + np.maximum(short * spacing(self._grid) - 0.08, 0).mean(1)

    def _extents(self, places: np.ndarray) -> Float[np.ndarray, "candidate direction"]:
        return np.ptp((places[:, None] * self._directions[:, None]).real, axis=-1)
