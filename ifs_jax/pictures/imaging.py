"""Image measurements that the families share."""

import cv2
import numpy as np
from jaxtyping import Float, UInt8

# Left, top, right and bottom, in pixels of the upright picture.
Box = tuple[int, int, int, int]


def blur(image: Float[np.ndarray, "height width *channel"], sigma: float) -> Float[np.ndarray, "height width *channel"]:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def structure_tensor(pixels: Float[np.ndarray, "height width 3"]) -> Float[np.ndarray, "height width 3"]:
    """The colours' gradient at twice its angle, with its energy as its length, and then all the energy."""
    smooth, channels = blur(pixels, 0.8), np.ones(3, np.float32)
    right, down = (cv2.Sobel(smooth, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    across, along, mixed = (product @ channels for product in (right * right, down * down, right * down))
    return blur(np.dstack([across - along, 2 * mixed, across + along]), 1)


def correlation(first: Float[np.ndarray, "*pixel"], second: Float[np.ndarray, "*pixel"]) -> float:
    """From 0 to 1; opposite and featureless pictures both give 0."""
    first, second = first - first.mean(), second - second.mean()
    spread = (float((first * first).sum()) * float((second * second).sum())) ** 0.5
    return min(max(float((first * second).sum()) / spread, 0.0), 1.0) if spread > 1e-9 else 0.0


def detail_correlation(
    first: Float[np.ndarray, "height width *channel"], second: Float[np.ndarray, "height width *channel"], sigma: float
) -> float:
    """Correlation in the band from `sigma` to three times that. Overall shape, which flatters, is filtered out."""
    return correlation(*(blur(image, sigma) - blur(image, 3 * sigma) for image in (first, second)))


def background_colour(pixels: UInt8[np.ndarray, "height width 3"], band: int) -> Float[np.ndarray, " 3"]:
    """The commonest colour within `band` pixels of the edge."""
    sides = (pixels[:band], pixels[-band:], pixels[:, :band], pixels[:, -band:])
    border = np.concatenate([side.reshape(-1, 3) for side in sides])
    bins = (border // 8).astype(int) @ [1024, 32, 1]
    return np.median(border[bins == np.bincount(bins).argmax()], axis=0)


def distance_from(
    colour: Float[np.ndarray, " 3"], pixels: UInt8[np.ndarray, "height width 3"]
) -> UInt8[np.ndarray, "height width"]:
    """The largest difference in any channel."""
    red, green, blue = cv2.split(cv2.absdiff(pixels, np.array([*colour.round(), 0], float)))
    return np.maximum(np.maximum(red, green), blue)
