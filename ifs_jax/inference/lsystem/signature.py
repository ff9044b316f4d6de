"""A figure's coarse shape, in a form that can be compared at every rotation and mirroring at once.

The figure is sampled on rings inside its enclosing circle, which does not depend on line weight. Turning it then only
shifts the phases of each ring's Fourier coefficients.
"""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Bool, Complex, Float

from ifs_jax.inference.imaging import Plane, blur
from ifs_jax.inference.lsystem.ink import reduced
from ifs_jax.systems import raster
from ifs_jax.systems.raster import Pose

RINGS, HARMONICS, TURNS = 12, 24, 120
_EXTENT = 60
_CANVAS = 72
_RADII = (np.arange(RINGS)[:, None] + 0.7) / RINGS
_SPOKES = _RADII * np.exp(2j * np.pi * np.arange(96) / 96)
_WAVES = np.exp(2j * np.pi * np.arange(HARMONICS)[:, None] * np.arange(TURNS) / TURNS)
# Real and imaginary parts interleaved, so that the inverse transform is one real matrix product.
_INVERSE = np.stack([_WAVES.real, -_WAVES.imag], 1).reshape(-1, TURNS).astype(np.float32)


class Signature(NamedTuple):
    spectrum: Complex[np.ndarray, "ring harmonic"]
    centre: complex
    radius: float


def of_marks(inked: Bool[np.ndarray, "height width"]) -> Signature:
    centre, radius = _enclosing_circle(inked)
    factor = min(_EXTENT / (2 * radius), 1)
    return Signature(
        _spectrum(reduced(inked.astype(np.float32), factor), centre * factor, radius * factor), centre, radius
    )


def of_strokes(strokes: Complex[np.ndarray, "stroke 2"]) -> Signature:
    low, high = raster.bounds(strokes, 1 + 0j)
    scale = _EXTENT / max((high - low).real, (high - low).imag)
    origin = _CANVAS / 2 * (1 + 1j) - scale * (low + high) / 2
    shares = raster.coverage(strokes, Pose(scale, origin), 0.5, (_CANVAS, _CANVAS), fine=False)
    centre, radius = _enclosing_circle(cv2.resize(shares, None, fx=3, fy=3) > 0.15)
    centre, radius = centre / 3, radius / 3
    return Signature(_spectrum(shares, centre, radius), (centre - origin) / scale, (radius - 0.4) / scale)


def similarities(
    spectra: Complex[np.ndarray, "harmonic figure ring"], target: Signature
) -> Float[np.ndarray, "figure mirror turn"]:
    """The correlation of each figure with the target, for every pose."""
    wanted = target.spectrum.T
    upright, mirrored = np.moveaxis(spectra @ np.stack([wanted.conj(), wanted], -1), -1, 0)
    products = np.ascontiguousarray(np.stack([upright.T.conj(), mirrored.T], 1))
    return (products.view(np.float32).reshape(-1, 2 * HARMONICS) @ _INVERSE).reshape(-1, 2, TURNS)


def pose_onto(figure: Signature, target: Signature, mirror: bool, turn: int) -> Pose:
    """Lays the figure's circle, mirrored if asked, on the target's."""
    scale = (target.radius - 0.8) / figure.radius * np.exp(2j * np.pi * turn / TURNS)
    return Pose(scale, target.centre - scale * (figure.centre.conjugate() if mirror else figure.centre))


def _enclosing_circle(inked: Bool[np.ndarray, "height width"]) -> tuple[complex, float]:
    outlines, _ = cv2.findContours(inked.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    (x, y), radius = cv2.minEnclosingCircle(np.concatenate([*outlines] or [np.zeros((1, 1, 2), np.int32)]))
    return complex(x + 0.5, y + 0.5), max(radius, 2.0)


def _spectrum(shares: Plane, centre: complex, radius: float) -> Complex[np.ndarray, "ring harmonic"]:
    places = (centre - 0.5 - 0.5j + radius * _SPOKES).astype(np.complex64)
    rings = cv2.remap(blur(shares, radius / 28), places.real.copy(), places.imag.copy(), cv2.INTER_LINEAR)
    # The root evens out thin and thick lines; outer rings count for their greater area.
    rings = np.sqrt(np.maximum(rings, 0))
    rings = (rings - (rings * _RADII).mean() / _RADII.mean()) * np.sqrt(_RADII)
    spectrum = np.fft.rfft(rings)[:, :HARMONICS]
    spectrum[:, 0] /= np.sqrt(2)
    return (spectrum / (np.linalg.norm(spectrum) + 1e-9)).astype(np.complex64)
