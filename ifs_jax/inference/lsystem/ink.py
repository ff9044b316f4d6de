"""A line drawing in any colours, as the amount of ink in each pixel."""

import functools

import cv2
import numpy as np
from jaxtyping import Bool, UInt8
from PIL import Image

from ifs_jax.inference.imaging import Plane, background_colour, distance_from
from ifs_jax.systems.raster import Pose

_LARGEST_EXTENT = 640
# Out of 255. One of the paper's hairlines, shared between two rows of pixels, is about 20.
_FAINTEST_INK = 8
_MARGIN = 0.06


class Ink:
    """The figure cut out with a margin and, if large, reduced. Its strongest ink is about 1."""

    def __init__(self, picture: Image.Image) -> None:
        pixels = np.asarray(picture)
        self.picture_shape = (picture.height, picture.width)
        self.background = background_colour(pixels, max(min(picture.size) // 20, 1))
        amounts = distance_from(self.background, pixels)
        self._faintest = min(_FAINTEST_INK, int(amounts.max()) / 2)
        left, top, width, height = cv2.boundingRect((amounts > self._faintest).astype(np.uint8))
        amounts, pixels = (array[top : top + height, left : left + width] for array in (amounts, pixels))
        strongest = np.quantile(amounts[amounts > self._faintest], 0.995)
        self.colour = np.median(pixels[amounts >= strongest], axis=0)

        margin = round(_MARGIN * max(width, height)) + 2
        self._corner = complex(left - margin, top - margin)
        self._reduction = min(_LARGEST_EXTENT / max(width, height), 1)
        self.amounts: Plane = reduced(np.pad(amounts, margin).astype(np.float32), self._reduction) / float(strongest)
        self._faintest /= strongest

    @functools.cached_property
    def inked(self) -> Bool[np.ndarray, "height width"]:
        return self.marks(self.amounts)

    @functools.cached_property
    def is_solid_shape(self) -> bool:
        """A filled convex shape, which any dense enough grammar of that outline draws."""
        solid = self.amounts > 0.7
        hull = cv2.contourArea(cv2.convexHull(np.argwhere(self.inked).astype(np.int32))) if solid.any() else 0
        return bool(hull > 0.05 * max(solid.shape) ** 2 and solid.sum() > 0.96 * hull)

    def marks(self, amounts: Plane) -> Bool[np.ndarray, "height width"]:
        """Where there is ink, leaving out the halo that resizing and JPEG put around strong lines."""
        return amounts > np.maximum(0.2 * cv2.dilate(amounts, np.ones((7, 7))), self._faintest)

    def in_picture(self, pose: Pose, line_width: float) -> tuple[Pose, float]:
        """From this array's pixels to the picture's."""
        scale, origin, stretch = pose.magnified(1 / self._reduction)
        return Pose(scale, origin + self._corner, stretch), line_width / self._reduction

    def from_picture(self, pose: Pose, line_width: float) -> tuple[Pose, float]:
        shifted = pose._replace(origin=pose.origin - self._corner)
        return shifted.magnified(self._reduction), line_width * self._reduction

    def in_paper_look(self, size: int) -> UInt8[np.ndarray, "size size 3"]:
        """White on black in a square with a 5% margin, as the network knows L-systems."""
        left, top, width, height = cv2.boundingRect(self.inked.astype(np.uint8))
        side = 1.1 * max(max(width, height) - 1, 1)
        pad = round(side)
        x, y = pad + left + (width - side) / 2, pad + top + (height - side) / 2
        grey = Image.fromarray(np.pad(np.minimum(self.amounts * 255, 255).astype(np.uint8), pad))
        square = grey.resize((size, size), Image.Resampling.BICUBIC, (x, y, x + side, y + side))
        return np.asarray(square.convert("RGB"))


def reduced(plane: Plane, factor: float) -> Plane:
    return plane if factor == 1 else cv2.resize(plane, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
