"""Finds a place in a system's picture that bears a close look."""

import cv2
import numpy as np

from ifs_jax.systems.base import System

_SIDE = 160
# Each look magnifies this much, and then aims again.
_LOOK = 4


def detailed_place(system: System, factor: float, rng: np.random.Generator | None = None) -> tuple[float, float]:
    """Shares of the width and height at which there is still detail after this zoom. `rng` picks among several."""
    place, zoom = np.array([0.5, 0.5]), 1.0
    while True:
        grey = np.asarray(system.zoomed(zoom, (place[0], place[1])).preview(_SIDE).convert("L"), np.float32)
        detail = cv2.GaussianBlur(abs(cv2.Laplacian(grey, cv2.CV_32F)), (0, 0), 2)
        offsets = np.meshgrid(*((np.arange(side) + 0.5) / side - 0.5 for side in grey.shape[::-1]))
        merit = (detail + 1e-3) * np.exp(-6 * np.hypot(*offsets) ** 2)
        best = (merit * (rng.random(merit.shape) ** 30 if rng else 1)).argmax()
        place = (place + np.array([offset.flat[best] for offset in offsets]) / zoom).clip(0, 1)
        if (zoom := zoom * _LOOK) >= factor:
            return float(place[0]), float(place[1])
