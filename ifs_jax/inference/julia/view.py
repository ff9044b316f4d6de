"""A Julia candidate as a vector that optimisers can move, each unit of which changes the picture about equally."""

import numpy as np
from jaxtyping import Float

from ifs_jax.systems.julia import PAPER_OFFSET, Julia, kernel_rows

Vector = Float[np.ndarray, " 8"]
Vectors = Float[np.ndarray, "candidate 8"]

# X and Y place z = 0 in the frame, which keeps them independent of the zoom. ZOOM and STRETCH are logarithms.
REAL, IMAGINARY, ZOOM, X, Y, ROTATION, STRETCH, RADIUS = range(8)
# What a search may change: in the paper's framing, in an upright view, or in any.
PAPER = (REAL, IMAGINARY, ZOOM)
UPRIGHT = (*PAPER, X, Y, STRETCH)
ANY = (*UPRIGHT, ROTATION)
# The value of each other entry in the paper's framing.
PAPER_VECTOR = np.array([0, 0, 0, -PAPER_OFFSET.real, -PAPER_OFFSET.imag, 0, 0, 0])
# Squaring the escape radius moves every band by one count, and takes this much of RADIUS.
BAND = 0.1


def _fields(vectors: Vectors) -> tuple[np.ndarray, ...]:
    real, imaginary, log_zoom, x, y, turn, log_stretch, radius = vectors.T
    zoom, stretch = np.exp(np.clip(log_zoom, -5, 9)), np.exp(np.clip(log_stretch, -2, 2))
    centre = -(x / stretch + 1j * y) * np.exp(-1j * turn) / zoom
    return real + 1j * imaginary, zoom, centre, np.degrees(turn), stretch, 2**2 ** np.clip(radius / BAND, -0.9, 4.5)


def to_rows(vectors: Vectors) -> Float[np.ndarray, "candidate 9"]:
    return kernel_rows(*_fields(vectors))


def to_julia(vector: Vector, iterations: int, aspect: float, smooth: bool = False) -> Julia:
    c, zoom, centre, rotation, stretch, radius = (field.item() for field in _fields(vector[None]))
    in_paper_view = np.array_equal(vector[X:RADIUS], PAPER_VECTOR[X:RADIUS])
    return Julia(
        c=_rounded(c),
        iterations=iterations,
        zoom=round(zoom, 6),
        centre=None if in_paper_view else _rounded(centre),
        rotation=round(rotation, 4),
        stretch=round(stretch, 6),
        aspect=aspect,
        escape_radius=round(radius, 4),
        smooth=smooth,
    )


def from_julia(system: Julia) -> Vector:
    """Of a system in the paper's framing."""
    return np.array([system.c.real, system.c.imag, np.log(system.zoom), *PAPER_VECTOR[X:]])


def _rounded(z: complex) -> complex:
    return complex(round(z.real, 6) + 0.0, round(z.imag, 6) + 0.0)
