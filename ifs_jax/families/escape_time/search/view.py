"""A candidate as a vector that optimisers can move, each unit of which changes the picture about equally."""

import numpy as np
from jaxtyping import Complex, Float

from ifs_jax.families.escape_time.plane import PAPER_OFFSET, kernel_rows
from ifs_jax.families.escape_time.system import Julia, Mandelbrot

LENGTH = 10
Vector = Float[np.ndarray, " 10"]
Vectors = Float[np.ndarray, "candidate 10"]

# X and Y place the anchor, a point of the plane, in the frame. Zooming and turning leave it where it is, so it should
# be in view: z = 0 for a whole set, and a nearby point for a close-up. ZOOM and STRETCH are logarithms.
REAL, IMAGINARY, ZOOM, X, Y, ROTATION, STRETCH, RADIUS, ANCHOR_REAL, ANCHOR_IMAGINARY = range(LENGTH)
# What a search may change: in the paper's framing, in an upright view, or in any.
C = (REAL, IMAGINARY)
PAPER = (*C, ZOOM)
UPRIGHT = (*PAPER, X, Y, STRETCH)
ANY = (*UPRIGHT, ROTATION)
# The value of each other entry in the paper's framing.
PAPER_VECTOR = np.array([0, 0, 0, -PAPER_OFFSET.real, -PAPER_OFFSET.imag, 0, 0, 0, 0, 0])
# Squaring the escape radius moves every band by one count, and takes this much of RADIUS.
BAND = 0.1


def pair(vectors: Vectors, first: int) -> Complex[np.ndarray, " candidate"]:
    """Entries `first` and the next, as one number."""
    return vectors[..., first] + 1j * vectors[..., first + 1]


def set_pair(vectors: Vectors, first: int, values: complex | Complex[np.ndarray, " candidate"]) -> None:
    vectors[..., first], vectors[..., first + 1] = np.real(values), np.imag(values)


def step_matrices(vectors: Vectors) -> Float[np.ndarray, "candidate move entry"]:
    """What a unit move of each entry does to the vector.

    A change of c would carry the set out of a close-up long before its shape changed, so the anchor goes along: it
    keeps its image under the steps of z -> z^2 + c that blow the view up to the size of the whole set.
    """
    c, z, half = pair(vectors, REAL), pair(vectors, ANCHOR_REAL), np.exp(-vectors[:, ZOOM])
    gain, drift, going = np.ones_like(z), np.zeros_like(z), np.ones(len(z), bool)
    for _ in range(24):
        going &= (abs(gain) * half < np.minimum(abs(z), 0.8)) & (abs(z) < 2) & (abs(gain * z) > 0.05)
        if not going.any():
            break
        z, gain = np.where(going, z * z + c, z), np.where(going, 2 * z * gain, gain)
        drift -= going / gain
    matrices = np.tile(np.eye(LENGTH), (len(z), 1, 1))
    set_pair(matrices[:, REAL], ANCHOR_REAL, drift)
    set_pair(matrices[:, IMAGINARY], ANCHOR_REAL, 1j * drift)
    # Squaring folds a view about z = 0 into a far smaller one about c.
    folded = 2 * (abs(gain) * half) ** 2 + 4 * np.maximum(abs(z) - abs(gain) * half, 0)
    matrices[:, C] *= np.minimum(np.minimum(half, 1) ** 0.4, np.maximum(folded, 1e-3))[:, None, None]
    return matrices


def anchored(vectors: Vectors, anchor: complex | Complex[np.ndarray, " candidate"]) -> Vectors:
    """The same views, held by another anchor."""
    moved = vectors.copy()
    shift = (anchor - pair(vectors, ANCHOR_REAL)) * np.exp(vectors[:, ZOOM] + 1j * vectors[:, ROTATION])
    moved[:, X] += shift.real * np.exp(vectors[:, STRETCH])
    moved[:, Y] += shift.imag
    set_pair(moved, ANCHOR_REAL, anchor)
    return moved


def centres(vectors: Vectors) -> Complex[np.ndarray, " candidate"]:
    return _fields(vectors)[2]


def _fields(vectors: Vectors) -> tuple[np.ndarray, ...]:
    _, _, log_zoom, x, y, turn, log_stretch, radius, _, _ = vectors.T
    zoom, stretch = np.exp(np.clip(log_zoom, -5, 9)), np.exp(np.clip(log_stretch, -2, 2))
    centre = pair(vectors, ANCHOR_REAL) - (x / stretch + 1j * y) * np.exp(-1j * turn) / zoom
    return pair(vectors, REAL), zoom, centre, np.degrees(turn), stretch, 2**2 ** np.clip(radius / BAND, -0.9, 4.5)


def to_rows(vectors: Vectors) -> Float[np.ndarray, "candidate 9"]:
    return kernel_rows(*_fields(vectors))


def to_system(vector: Vector, iterations: int, aspect: float, smooth: bool, mandelbrot: bool) -> Julia | Mandelbrot:
    c, zoom, centre, rotation, stretch, radius = (field.item() for field in _fields(vector[None]))
    if not mandelbrot:
        # A half turn about z = 0 changes nothing, so the smaller rotation stands for both.
        half_turns = round(rotation / 180)
        rotation, centre = rotation - 180 * half_turns, centre * (-1) ** half_turns
    in_paper_view = not mandelbrot and not np.delete(vector - PAPER_VECTOR, [*PAPER, RADIUS]).any()
    fields = {
        "iterations": iterations,
        "zoom": round(zoom, 6),
        "centre": None if in_paper_view else rounded(centre, 6 + max(int(np.log10(zoom)), 0)),
        "rotation": round((rotation + 180) % 360 - 180, 4) + 0.0,
        "stretch": round(stretch, 6),
        "aspect": aspect,
        "escape_radius": round(radius, 4),
        "smooth": smooth,
    }
    return Mandelbrot(**fields) if mandelbrot else Julia(c, **fields)


def from_julia(system: Julia) -> Vector:
    """Of a system in the paper's framing."""
    return np.array([system.c.real, system.c.imag, np.log(system.zoom), *PAPER_VECTOR[X:]])


def rounded(z: complex, digits: int) -> complex:
    return complex(round(z.real, digits) + 0.0, round(z.imag, digits) + 0.0)
