"""A drawing in any colours, as the amount of ink in each pixel."""

import cv2
import numpy as np
from jaxtyping import Bool, Float, Shaped, UInt8
from PIL import Image

from ifs_jax.pictures.background import paper_colour, without_grid
from ifs_jax.pictures.imaging import blur, distance_from
from ifs_jax.systems.fields import Plane

# Out of 255. One of the paper's hairlines, shared between two rows of pixels, is about 20.
_FAINTEST_INK = 8
_MARGIN = 0.06
# Brightness, and the two colour differences at a lower weight, because JPEG smears them.
_CHANNELS = np.array([[0.299, 0.587, 0.114], [-0.042, -0.083, 0.125], [0.125, -0.105, -0.02]], np.float32)
# JPEG spreads a line's ripples over a block of 16 pixels.
_RIPPLES = np.ones((29, 29))
_NEIGHBOURHOOD = np.ones((11, 11))
_MOST_GAIN = 8
_SPECK_AREA, _SPECK_STRENGTH = 40, 0.25

Tints = Float[np.ndarray, "height width 3"]


class Separation:
    """A picture without its grid, the colour of its ground, and how far each pixel is from that."""

    def __init__(self, picture: Image.Image, background: Float[np.ndarray, " 3"] | None = None) -> None:
        self.picture = without_grid(picture)
        self.pixels = np.asarray(self.picture)
        self.background = paper_colour(self.pixels) if background is None else background
        self.distances = distance_from(self.background, self.pixels)


class Foreground:
    """The figure cut out with a margin and, if large, reduced. Its strongest ink is about 1."""

    def __init__(self, separation: Separation, largest_extent: int) -> None:
        pixels, distances = separation.pixels, separation.distances
        self.picture_shape = (separation.picture.height, separation.picture.width)
        self.background, self.distances = separation.background, distances
        visible = distances > min(_FAINTEST_INK, int(distances.max()) / 2)
        left, top, width, height = cv2.boundingRect(visible.view(np.uint8))
        strengths = _strength(pixels[visible][:: int(visible.sum()) // 100_000 + 1] - self.background)
        strongest = float(np.quantile(strengths, 0.995))
        self._faintest = min(_FAINTEST_INK * strongest / int(distances.max()), strongest / 2) / strongest

        margin = round(_MARGIN * max(width, height)) + 2
        self.corner = complex(left - margin, top - margin)
        self.reduction = min(largest_extent / max(width, height), 1)
        part = pixels[top : top + height, left : left + width]
        part = cv2.copyMakeBorder(
            part, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=self.background.tolist()
        )
        # Each pixel's colour less the background's.
        self.tints: Tints = np.subtract(reduced(part, self.reduction), self.background, dtype=np.float32)
        self.amounts: Plane = _strength(self.tints) / strongest
        self._is_rippled = _is_rippled(self.amounts)
        # Never empty, although reducing a picture can fade a lone dot.
        self.inked = _without_specks(self.marks(self.amounts), self.amounts) | (self.amounts == self.amounts.max())
        if self._is_rippled:
            self.amounts *= cv2.dilate(self.inked.view(np.uint8), np.ones((3, 3)))
        if _has_many_hues(self.tints):
            self.amounts = _evened(self.amounts)

    def marks(self, amounts: Plane) -> Bool[np.ndarray, "height width"]:
        """Where there is ink, leaving out the halo that resizing and JPEG put around strong lines."""
        halo = 0.2 * cv2.dilate(amounts, np.ones((7, 7)))
        if self._is_rippled:
            halo = np.maximum(1.5 * halo, 0.2 * cv2.dilate(amounts, _RIPPLES))
        return amounts > np.maximum(halo, self._faintest)

    @property
    def paper_frame(self) -> tuple[float, float, float]:
        """The left, top and side of a square around the ink with a 5% margin."""
        left, top, width, height = cv2.boundingRect(self.inked.astype(np.uint8))
        side = 1.1 * max(max(width, height) - 1, 1)
        return left + (width - side) / 2, top + (height - side) / 2, side

    def in_paper_look(self, size: int) -> UInt8[np.ndarray, "size size 3"]:
        """White on black in the `paper_frame`, as the network knows drawings."""
        left, top, side = self.paper_frame
        pad = round(side)
        x, y = pad + left, pad + top
        grey = Image.fromarray(np.pad(np.minimum(self.amounts * 255, 255).astype(np.uint8), pad))
        square = grey.resize((size, size), Image.Resampling.BICUBIC, (x, y, x + side, y + side))
        return np.asarray(square.convert("RGB"))


def _strength(tints: Float[np.ndarray, "*pixel 3"]) -> Float[np.ndarray, "*pixel"]:
    return np.sqrt(np.square(tints @ _CHANNELS.T) @ np.ones(3, np.float32))


def _is_rippled(amounts: Plane) -> bool:
    """Whether the background beside the lines is uneven, as after JPEG. In a clean picture it is exactly bare."""
    nearest, near = (cv2.dilate(amounts, np.ones((side, side))) for side in (5, 11))
    beside = amounts[(nearest < 0.25 * near) & (near > 0.2)]
    return bool(np.count_nonzero(beside) > 0.4 * len(beside))


def _without_specks(marks: Bool[np.ndarray, "height width"], amounts: Plane) -> Bool[np.ndarray, "height width"]:
    """Small, faint marks are dirt, such as the ripples of a frame that was cut away. They would spoil the hull."""
    _, found, boxes, _ = cv2.connectedComponentsWithStats(marks.view(np.uint8))
    labels, is_kept = np.asarray(found, int), boxes[:, cv2.CC_STAT_AREA] > _SPECK_AREA
    is_kept[labels[amounts > _SPECK_STRENGTH]] = True
    return marks & is_kept[labels]


def _has_many_hues(tints: Tints) -> bool:
    """Any amount of one ink tints the background in one direction."""
    colours = reduced(tints, max(1 / 8, 1 / min(tints.shape[:2]))).reshape(-1, 3)
    spreads = np.linalg.eigvalsh(colours.T @ colours)
    return bool(spreads[1] > 2e-3 * spreads[2])


def _evened(amounts: Plane) -> Plane:
    """Each line as a share of the strongest ink near it, so that faint colours count like the others."""
    return np.minimum(amounts / np.maximum(blur(cv2.dilate(amounts, _NEIGHBOURHOOD), 2), 1 / _MOST_GAIN), 1)


def reduced(plane: Shaped[np.ndarray, "height width *channel"], factor: float) -> Shaped[np.ndarray, "..."]:
    return plane if factor == 1 else cv2.resize(plane, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
