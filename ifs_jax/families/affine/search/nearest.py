"""Which of many points lies nearest to a place, by looking it up in a table of pixels."""

import cv2
import numpy as np
from jaxtyping import Float, Int

from ifs_jax.compiling import compiled
from ifs_jax.families.affine.attractor import Points


class Nearest:
    """Exact to a fraction of a pixel inside the table. `points` are (column, row), and there is at least one."""

    def __init__(self, points: Points, shape: tuple[int, int]) -> None:
        self.points, self._shape = points, shape
        owners = _middlemost(points, *shape)
        _, labels = cv2.distanceTransformWithLabels(
            (owners < 0).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        # OpenCV numbers the occupied pixels in reading order, from 1.
        self._owners, self._labels = np.concatenate([[0], owners[owners >= 0]]), np.asarray(labels, np.int32)

    @property
    def table(self) -> Int[np.ndarray, "height width"]:
        return self._owners[self._labels]

    def indices(self, places: Float[np.ndarray, "*place 2"]) -> Int[np.ndarray, "*place"]:
        return self._owners.take(self._labels.take(pixels_of(places, self._shape)))

    def offsets(self, places: Float[np.ndarray, "*place 2"]) -> Float[np.ndarray, "*place 2"]:
        """From each place to its nearest point."""
        return self.points.take(self.indices(places), 0) - places

    def distances(self, places: Float[np.ndarray, "*place 2"]) -> Float[np.ndarray, "*place"]:
        return lengths(self.offsets(places))


def thinned(points: Points, cell: float) -> Points:
    """In each occupied cell of a grid, the point nearest its middle."""
    scaled = points / cell
    scaled -= [np.floor(axis.min()) for axis in scaled.T]
    owners = _middlemost(scaled, int(scaled[:, 1].max()) + 1, int(scaled[:, 0].max()) + 1)
    return points.take(owners[owners >= 0], 0)


@compiled
def _middlemost(points: Points, height: int, width: int) -> Int[np.ndarray, "height width"]:
    """The index of the point nearest each pixel's middle, of those in it, or -1."""
    owners, offsets = np.full((height, width), -1, np.int32), np.empty((height, width), np.float32)
    for index in range(len(points)):
        x, y = points[index, 0], points[index, 1]
        row, column = int(min(max(y, 0), height - 1)), int(min(max(x, 0), width - 1))
        offset = (x - column - 0.5) ** 2 + (y - row - 0.5) ** 2
        if owners[row, column] < 0 or offset < offsets[row, column]:
            owners[row, column], offsets[row, column] = index, offset
    return owners


def lengths(offsets: Float[np.ndarray, "*place 2"]) -> Float[np.ndarray, "*place"]:
    return np.sqrt(offsets[..., 0] ** 2 + offsets[..., 1] ** 2)


def pixels_of(places: Float[np.ndarray, "*place 2"], shape: tuple[int, int]) -> Int[np.ndarray, "*place"]:
    """Indices in reading order. A place outside gets the nearest pixel of the edge."""
    return places[..., 1].clip(0, shape[0] - 1).astype(int) * shape[1] + places[..., 0].clip(0, shape[1] - 1).astype(
        int
    )
