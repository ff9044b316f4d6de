"""Where to point the frame: at the whole figure, or at a place that bears a close look."""

import dataclasses
from typing import TypeVar

import cv2
import numpy as np

from ifs_jax.inference.imaging import blur
from ifs_jax.systems import Affine, LSystem, System
from ifs_jax.systems.attractor import as_rows

Figure = TypeVar("Figure", bound=System)

_SIDE, _FILL = 160, 0.9
# Each look magnifies this much, and then aims again.
_LOOK = 4


def whole(system: Figure) -> Figure:
    """A figure of ink, standing as before, in the middle of its frame and filling it."""
    if isinstance(system, LSystem):
        return dataclasses.replace(system, fill=_FILL, centre=0j)  # type: ignore[return-value]
    if isinstance(system, Affine) and system.view:
        framing = Affine(system.framed_maps().tolist(), aspect=system.aspect).frame_view
        return dataclasses.replace(system, view=as_rows(framing[None] @ system.frame_view)[0, :6].tolist())  # type: ignore[return-value]
    return system


def detailed_place(system: System, factor: float, rng: np.random.Generator | None = None) -> tuple[float, float]:
    """Shares of the width and height at which there is still detail after this zoom. `rng` picks among several."""
    place, zoom = np.array([0.5, 0.5]), 1.0
    while True:
        grey = np.asarray(system.zoomed(zoom, (place[0], place[1])).preview(_SIDE).convert("L"), np.float32)
        detail = blur(abs(cv2.Laplacian(grey, cv2.CV_32F)), 2)
        offsets = np.meshgrid(*((np.arange(side) + 0.5) / side - 0.5 for side in grey.shape[::-1]))
        merit = (detail + 1e-3) * np.exp(-6 * np.hypot(*offsets) ** 2)
        best = (merit * (rng.random(merit.shape) ** 30 if rng else 1)).argmax()
        place = (place + np.array([offset.flat[best] for offset in offsets]) / zoom).clip(0, 1)
        if (zoom := zoom * _LOOK) >= factor:
            return float(place[0]), float(place[1])
