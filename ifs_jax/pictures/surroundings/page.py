"""A picture seen as marks on a page of one colour."""

import functools

import cv2
import numpy as np
from jaxtyping import Bool, Float, Int, Shaped, UInt8

from ifs_jax.pictures.imaging import background_colour, distance_from

Pixels = UInt8[np.ndarray, "height width 3"]
Mask = Bool[np.ndarray, "height width"]
Corners = Int[np.ndarray, " 4"]
Chosen = Bool[np.ndarray, " mark"]
Boxes = Int[np.ndarray, "mark 4"]
# How much to cut from the left, top, right and bottom.
Cuts = Int[np.ndarray, " 4"]

VISIBLE = 12
# Added to a box, this moves each side inwards.
INWARD = np.array([1, 1, -1, -1])


class Components:
    """The connected parts of a mask. Part `i` has the box `boxes[i]` and the label `i + 1`."""

    def __init__(self, mask: Mask) -> None:
        self.mask = mask
        _, self.labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
        self.sizes: Int[np.ndarray, "mark 2"] = stats[1:, 2:4]
        self.boxes: Boxes = np.hstack([stats[1:, :2], stats[1:, :2] + self.sizes])
        self.areas: Int[np.ndarray, " mark"] = stats[1:, 4]

    def shape_of(self, index: int) -> Mask:
        return self.labels[window(self.boxes[index])] == index + 1


class Page:
    """Unless told otherwise, the page has the commonest colour of the picture's edge."""

    def __init__(self, pixels: Pixels, colour: Float[np.ndarray, " 3"] | None = None) -> None:
        self.pixels = pixels
        self.height, self.width = pixels.shape[:2]
        self.box: Corners = np.array([0, 0, self.width, self.height])
        self.colour = background_colour(pixels, 1) if colour is None else colour
        self.amounts = distance_from(self.colour, pixels)
        self.edge = np.concatenate([side[0] for side in from_each_side(self.amounts)])

    @functools.cached_property
    def marks(self) -> Components:
        """Leaves out the halo that resizing and JPEG put around strong marks."""
        nearby = cv2.dilate(self.amounts, np.ones((15, 15), np.uint8))
        return Components(self.amounts > np.maximum(nearby // 4, 7))

    @functools.cached_property
    def is_marked_at_edge(self) -> bool:
        edge = self.edge
        # JPEG leaves ripples beside a frame that has been cut away.
        is_rippled = np.sum((edge > 0) & (edge <= VISIBLE)) > 2 * np.sum(edge > VISIBLE)
        return bool(edge.max() > max(VISIBLE, is_rippled * 0.25 * self.amounts.max()))

    @functools.cached_property
    def is_two_tone(self) -> bool:
        """Ink on paper: the strong marks have one colour, and no broad area is shaded."""
        strong = (self.amounts > self.amounts.max() // 2).view(np.uint8)
        is_faint = (self.amounts > VISIBLE) & (strong == 0)
        shaded = cv2.morphologyEx(is_faint.view(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
        inks = self.pixels[::3, ::3][strong[::3, ::3] > 0] - self.colour
        spreads = np.linalg.eigvalsh(inks.T @ inks)
        return bool(shaded.mean() < 0.03 and spreads[-1] >= 0.97 * spreads.sum())


def window(box: Corners) -> tuple[slice, slice]:
    left, top, right, bottom = np.maximum(box, 0)
    return slice(top, bottom), slice(left, right)


def bounds(boxes: Boxes) -> Corners:
    return np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])


def within(boxes: Boxes, box: Corners) -> Chosen:
    return ((boxes - box) * INWARD >= 0).all(1)


def from_each_side(
    array: Shaped[np.ndarray, "height width *channel"],
) -> list[Shaped[np.ndarray, "depth along *channel"]]:
    """Views whose first axis runs inwards from the left, top, right and bottom."""
    return [array.swapaxes(0, 1), array, array.swapaxes(0, 1)[::-1], array[::-1]]
