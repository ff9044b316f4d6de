"""What the L-system search measures on a line drawing."""

import functools

import cv2
import numpy as np
from jaxtyping import Int

from ifs_jax.families.lsystem.raster import Pose
from ifs_jax.families.lsystem.search import signature
from ifs_jax.inference.polar import Spectra
from ifs_jax.inference.search import Tally
from ifs_jax.pictures.foreground import Foreground, Separation

_LARGEST_EXTENT = 640
_PIXELS_PER_UNIT = 4e7
# A cloud of points may have a solid core, but it has a fringe of specks too.
_MOST_PIECES = 200


class LineDrawing(Foreground):
    def __init__(self, separation: Separation) -> None:
        super().__init__(separation, _LARGEST_EXTENT)
        self.tally = Tally(_PIXELS_PER_UNIT)

    @functools.cached_property
    def sketch(self) -> signature.Sketch:
        return signature.of_marks(self.inked)

    @functools.cached_property
    def spectrum(self) -> Spectra:
        return signature.spectra([self.sketch])

    @functools.cached_property
    def line_length(self) -> float:
        """In pixels: half the length of the ink's edges, which leaves out lines that have run together."""
        slopes = (cv2.Sobel(self.amounts, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
        return float(np.hypot(*slopes).sum()) / 4 + 1

    @functools.cached_property
    def diameter(self) -> float:
        return 2 * cv2.minEnclosingCircle(self._hull)[1]

    @functools.cached_property
    def _hull(self) -> Int[np.ndarray, "corner 1 2"]:
        return cv2.convexHull(cv2.findNonZero(self.inked.view(np.uint8)))

    @functools.cached_property
    def is_connected(self) -> bool:
        """Whether most of the ink is in one piece, as a turtle leaves it unless it lifts its pen."""
        _, _, boxes, _ = cv2.connectedComponentsWithStats(self.inked.view(np.uint8))
        return bool(boxes[1:, cv2.CC_STAT_AREA].max() > 0.5 * self.inked.sum() and len(boxes) < _MOST_PIECES)

    @functools.cached_property
    def is_dense(self) -> bool:
        """Whether the figure looks like a filled convex shape from afar, so that only its fine detail tells."""
        reach = int(self.diameter / 25) + 1
        closed = cv2.morphologyEx(self.inked.view(np.uint8), cv2.MORPH_CLOSE, np.ones((reach, reach)))
        return bool(closed.sum() > 0.9 * cv2.contourArea(self._hull))

    @functools.cached_property
    def is_filled(self) -> bool:
        """Whether there is ink nearly everywhere in the hull, as in a photograph."""
        return self.is_dense and bool(self.inked.sum() > 0.75 * cv2.contourArea(self._hull))

    @functools.cached_property
    def is_solid_shape(self) -> bool:
        """A filled convex shape, which any dense enough grammar of that outline draws."""
        solid = self.amounts > 0.7
        hull = cv2.contourArea(self._hull)
        return bool(hull > 0.05 * max(solid.shape) ** 2 and solid.sum() > 0.96 * hull)

    def in_picture(self, pose: Pose, line_width: float) -> tuple[Pose, float]:
        """From this array's pixels to the picture's."""
        scale, origin, stretch = pose.magnified(1 / self.reduction)
        return Pose(scale, origin + self.corner, stretch), line_width / self.reduction

    def from_picture(self, pose: Pose, line_width: float) -> tuple[Pose, float]:
        shifted = pose._replace(origin=pose.origin - self.corner)
        return shifted.magnified(self.reduction), line_width * self.reduction
