"""A figure's coarse shape, in a form that can be compared at every rotation, mirroring and stretch at once.

The figure is squeezed until its convex hull is round, which undoes any stretch and does not depend on line weight. Its
nearness to ink is then sampled on rings, so that turning it only shifts the phases of each ring's Fourier coefficients.
"""

import cmath
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Bool, Complex, Float, UInt8

from ifs_jax.compiling import fast
from ifs_jax.families.lsystem import raster
from ifs_jax.families.lsystem.raster import Pose
from ifs_jax.inference.polar import Spectra, ring_spectra

RINGS, HARMONICS, SPOKES = 12, 24, 96
# In cells of the sketch that the rings are sampled from.
_RADIUS, _CANVAS, _REACH = 38, 80, 3.0
_MIDDLE = _CANVAS / 2 * (1 + 1j)
_RADII = ((np.arange(RINGS)[:, None] + 0.7) / RINGS).astype(np.float32)
_PLACES = _MIDDLE - 0.5 - 0.5j + _RADIUS * _RADII * np.exp(2j * np.pi * np.arange(SPOKES) / SPOKES)
_MAPS = cv2.convertMaps(_PLACES.real.astype(np.float32), _PLACES.imag.astype(np.float32), cv2.CV_16SC2)
# Added to a hull's variance on both axes, as a share of the total, so that a flat figure has some height.
_THICKENING = 5e-4
_SLICES = 128


class Frame(NamedTuple):
    """With z measured from `centre`, (z + squeeze * conj(z)) / radius has a round hull that touches the unit circle."""

    centre: complex
    radius: float
    squeeze: complex

    @classmethod
    def around(cls, points: Complex[np.ndarray, " point"]) -> "Frame":
        hull = cv2.convexHull(points.astype(np.complex64).view(np.float32).reshape(-1, 2))
        corners, moments = hull.view(np.complex64).ravel(), cv2.moments(hull)
        if (area := moments["m00"]) > 0.05:
            centre = complex(moments["m10"], moments["m01"]) / area
            total = moments["mu20"] + moments["mu02"]
            skew = complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"]) / total
        else:
            centre = complex(corners.mean())
            skew = cmath.rect(1, 2 * cmath.phase(corners[0] - centre))
        skew /= 1 + 2 * _THICKENING
        squeeze = -skew / (1 + (1 - abs(skew) ** 2) ** 0.5)
        corners = corners - centre
        return cls(centre, max(float(abs(corners + squeeze * corners.conj()).max()), 1e-3), squeeze)

    @property
    def size(self) -> float:
        """The radius of the circle with the same area as the figure's ellipse."""
        return self.radius / (1 - abs(self.squeeze) ** 2) ** 0.5

    def mirrored(self) -> "Frame":
        return Frame(self.centre.conjugate(), self.radius, self.squeeze.conjugate())

    def onto_sketch(self) -> Pose:
        """A pose can only stretch along x, so the sketch has the squeezed axis level. `spectra` turns it back."""
        amount = abs(self.squeeze)
        scale = cmath.rect(_RADIUS / self.radius * (1 - amount), -cmath.phase(self.squeeze) / 2)
        return Pose(scale, 0j, (1 + amount) / (1 - amount)).pinned(self.centre, _MIDDLE)


class Sketch(NamedTuple):
    frame: Frame
    # The distance to the nearest ink, in cells.
    gaps: Float[np.ndarray, "ring spoke"]


def of_marks(inked: Bool[np.ndarray, "height width"]) -> Sketch:
    rows, columns = np.nonzero(inked)
    return of_strokes(np.repeat(columns + 1j * rows + (0.5 + 0.5j), 2).reshape(-1, 2))


def of_strokes(strokes: Complex[np.ndarray, "stroke 2"]) -> Sketch:
    frame = Frame.around(_outermost(strokes))
    empty = np.ones((_CANVAS, _CANVAS), np.uint8)
    _clear_cells(strokes, *frame.onto_sketch(), empty)
    return Sketch(frame, cv2.remap(cv2.distanceTransform(empty, cv2.DIST_L2, 3), *_MAPS, cv2.INTER_LINEAR))


def spectra(sketches: list[Sketch]) -> Spectra:
    """Each has unit length."""
    # Outer rings count for their greater area.
    rings = (np.exp(np.stack([sketch.gaps for sketch in sketches]) / -_REACH) - 0.5) * np.sqrt(_RADII)
    tilts = np.angle([sketch.frame.squeeze for sketch in sketches]) / 2
    back = np.exp(-1j * np.arange(HARMONICS)[:, None, None] * tilts[:, None]).astype(np.complex64)
    return ring_spectra(rings, HARMONICS) * back


def distortion(
    squeeze: Complex[np.ndarray, "*pose"], target: Frame, spin: Complex[np.ndarray, "*pose"]
) -> Complex[np.ndarray, "*pose"]:
    """What laying a turned figure's hull on the target's takes: a stretch (real part) and a shear (imaginary part)."""
    turned = spin * spin * squeeze
    return (turned - target.squeeze) / (1 - target.squeeze.conjugate() * turned)


def pose_onto(figure: Frame, target: Frame, spin: complex) -> Pose:
    """Lays the figure's hull on the target's, as nearly as a pose can."""
    size = target.radius / figure.radius / (1 - abs(target.squeeze) ** 2)
    scale = size * (spin - target.squeeze * (spin * figure.squeeze).conjugate())
    amount = float(distortion(np.array(figure.squeeze), target, np.array(spin)).real)
    return Pose(scale * (1 - amount), 0j, (1 + amount) / (1 - amount)).pinned(figure.centre, target.centre)


def _outermost(strokes: Complex[np.ndarray, "stroke 2"]) -> Complex[np.ndarray, " point"]:
    """The top and bottom of each upright slice, which have nearly the same hull as all the strokes."""
    if len(strokes) <= _SLICES:
        return strokes.ravel()
    low, high = raster.bounds(strokes, 1 + 0j)
    width = (high - low).real / (_SLICES - 1) + 1e-9
    ends = np.empty((_SLICES, 2), complex)
    return ends[: _find_ends(strokes.ravel(), low.real, width, ends)].ravel()


@fast
def _find_ends(
    points: Complex[np.ndarray, " point"], left: float, width: float, ends: Complex[np.ndarray, "slice 2"]
) -> int:
    """Fills `ends` for the slices that hold points, and returns their number."""
    for column in range(_SLICES):
        ends[column, 0] = complex(1e30, -1e30)
    # Until the second loop, a slice's first entry holds its least and greatest height.
    for point in points:
        column = int((point.real - left) * (1 / width) + 0.5)
        ends[column, 0] = complex(min(ends[column, 0].real, point.imag), max(ends[column, 0].imag, point.imag))
    count = 0
    for column in range(_SLICES):
        span = ends[column, 0]
        if span.real <= span.imag:
            ends[count, 0] = complex(left + column * width, span.real)
            ends[count, 1] = complex(left + column * width, span.imag)
            count += 1
    return count


@fast
def _clear_cells(
    strokes: Complex[np.ndarray, "stroke 2"],
    scale: complex,
    origin: complex,
    stretch: float,
    empty: UInt8[np.ndarray, "cell cell"],
) -> None:
    """Zeroes the cells that strokes pass through. The index draws too many for the anti-aliasing renderer."""
    for stroke in range(len(strokes)):
        start, step = strokes[stroke, 0] * scale, (strokes[stroke, 1] - strokes[stroke, 0]) * scale
        parts = int(1.5 * (abs(step.real) * stretch + abs(step.imag))) + 1
        for part in range(parts):
            point = start + step * ((part + 0.5) / parts)
            row, column = int(point.imag + origin.imag), int(point.real * stretch + origin.real)
            if 0 <= row < _CANVAS and 0 <= column < _CANVAS:
                empty[row, column] = 0
