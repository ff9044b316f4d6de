"""A candidate as a vector that optimisers can move, each unit of which changes the picture about equally."""

import cmath

import numpy as np
from jaxtyping import Complex, Float

from ifs_jax.families.escape_time.formulas import QUADRATIC, Formula
from ifs_jax.families.escape_time.plane import FINEST_SINGLE, PAPER_OFFSET, Numbers, kernel_rows
from ifs_jax.families.escape_time.system import USUAL_P, EscapeTime, Julia, Mandelbrot

LENGTH = 15
Vector = Float[np.ndarray, " entry"]
Vectors = Float[np.ndarray, "candidate entry"]

# X and Y place the anchor, a point of the plane, in the frame. Zooming and turning leave it where it is, so it should
# be in view: z = 0 for a whole set, and a nearby point for a close-up. ZOOM and STRETCH are logarithms.
REAL, IMAGINARY, ZOOM, X, Y, ROTATION, STRETCH, RADIUS, ANCHOR_REAL, ANCHOR_IMAGINARY = range(10)
# How far p is from its usual value. The last three never move: whether the imaginary axis points down, whether the
# formula is another than z^2 + c, and how many iterations the place is known to need.
P_REAL, P_IMAGINARY, FLIPPED, IS_OTHER, DEPTH = range(10, LENGTH)
# What a search may change: in the paper's framing, in an upright view, or in any.
C = (REAL, IMAGINARY)
PAPER = (*C, ZOOM)
UPRIGHT = (*PAPER, X, Y, STRETCH)
ANY = (*UPRIGHT, ROTATION)
# The value of each other entry in the paper's framing.
PAPER_VECTOR = np.array([0, 0, 0, -PAPER_OFFSET.real, -PAPER_OFFSET.imag, *[0] * (LENGTH - 5)])
# Squaring the escape radius moves every band by one count, and takes this much of RADIUS.
BAND = 0.1
_MOST_KNOWN = 2000
_DEEPEST = np.log(Mandelbrot.DEEPEST_ZOOM)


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
    gain, drift, going = np.ones_like(z), np.zeros_like(z), vectors[:, IS_OTHER] == 0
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
    shift = _seen(anchor - pair(vectors, ANCHOR_REAL), vectors) * np.exp(vectors[:, ZOOM] + 1j * vectors[:, ROTATION])
    moved[:, X] += shift.real * np.exp(vectors[:, STRETCH])
    moved[:, Y] += shift.imag
    set_pair(moved, ANCHOR_REAL, anchor)
    return moved


def centres(vectors: Vectors) -> Complex[np.ndarray, " candidate"]:
    return _fields(vectors)[2]


def _seen(offsets: Complex[np.ndarray, " candidate"], vectors: Vectors) -> Complex[np.ndarray, " candidate"]:
    return np.where(vectors[:, FLIPPED], offsets.conj(), offsets)


def _fields(vectors: Vectors) -> tuple[np.ndarray, ...]:
    _, _, log_zoom, x, y, turn, log_stretch, radius, *_ = vectors.T
    zoom, stretch = np.exp(np.clip(log_zoom, -5, _DEEPEST)), np.exp(np.clip(log_stretch, -2, 2))
    centre = pair(vectors, ANCHOR_REAL) - _seen((x / stretch + 1j * y) * np.exp(-1j * turn), vectors) / zoom
    radius, p = 2**2 ** np.clip(radius / BAND, -0.9, 4.5), USUAL_P + pair(vectors, P_REAL)
    return pair(vectors, REAL), zoom, centre, np.degrees(turn), stretch, radius, p, vectors[:, FLIPPED] > 0


def to_rows(vectors: Vectors, pixel: float = 1.0, least_radius: float = 0.0) -> Float[np.ndarray, "candidate column"]:
    """They are in single precision, if that tells points apart which are a `pixel` apart in the frame."""
    c, zoom, centre, rotation, stretch, radius, p, flipped = _fields(vectors)
    precision = np.float64 if pixel / zoom.max() < FINEST_SINGLE / 4 else np.float32
    return kernel_rows(
        c, zoom, centre, rotation, stretch, np.maximum(radius, least_radius), p, flipped, precision=precision
    )


def to_system(
    vector: Vector, iterations: int, aspect: float, smooth: bool, mandelbrot: bool, formula: Formula = QUADRATIC
) -> Julia | Mandelbrot:
    c, zoom, centre, rotation, stretch, radius, p, flipped = (field.item() for field in _fields(vector[None]))
    # Some turns about 0 change nothing, so the smallest rotation stands for all.
    parts = formula.plane_symmetry if mandelbrot else formula.julia_symmetry
    turns = round(rotation * parts / 360) / parts
    rotation, centre = rotation - 360 * turns, centre * cmath.exp(2j * cmath.pi * turns * (-1) ** flipped)
    in_paper_view = not mandelbrot and not np.delete(vector - PAPER_VECTOR, [*PAPER, RADIUS]).any()
    fields = {
        "iterations": iterations,
        "zoom": float(f"{zoom:.7g}"),
        "centre": None if in_paper_view else rounded(centre, 6 + max(int(np.log10(zoom)), 0)),
        "rotation": round(rotation, 4) + 0.0,
        "stretch": round(stretch, 6),
        "aspect": aspect,
        "escape_radius": round(radius, 4),
        "smooth": smooth,
        "formula": formula.spelling,
        "p": rounded(p, 5) if formula.uses("p") else None,
        "flipped": flipped or None,
    }
    return Mandelbrot(**fields) if mandelbrot else Julia(c, **fields)


def from_julia(system: Julia) -> Vector:
    """Of a system in the paper's framing."""
    return np.array([system.c.real, system.c.imag, np.log(system.zoom), *PAPER_VECTOR[X:]])


def of_close_up(system: EscapeTime) -> Vectors:
    gain = system.zoom * np.exp(1j * np.radians(system.rotation))
    c = system.c if isinstance(system, Julia) else 0j
    return placing(c, system.middle, 0j, gain, min(system.iterations, _MOST_KNOWN), system.stretch)


def as_julia_sets(vectors: Vectors) -> Vectors:
    """For views of the Mandelbrot set, the Julia sets of their anchors, placed as they look most alike."""
    c, gains = pair(vectors, ANCHOR_REAL), np.exp(vectors[:, ZOOM] + 1j * vectors[:, ROTATION])
    z, slope, ratio = c, np.ones_like(c), np.ones_like(c)
    # Moving c as well as z moves the orbit this many times as far: the transversality sum.
    for _ in range(64):
        going = (abs(slope) < abs(gains)) & (abs(z) < 2)
        z, slope = np.where(going, z * z + c, z), np.where(going, 2 * z * slope, slope)
        ratio += going / (slope + 1e-9)
    return placing(c, c, pair(vectors, X), gains / ratio, vectors[:, DEPTH], np.exp(vectors[:, STRETCH]))


def placing(
    c: Numbers, anchor: Numbers, place: Numbers, gain: Numbers, depth: Numbers, stretch: Numbers = 1.0
) -> Vectors:
    """Views that have the anchor at this place in the frame, and that multiply offsets from it by the gain."""
    vectors = np.zeros((np.broadcast(c, anchor, place, gain).size, LENGTH))
    set_pair(vectors, REAL, np.asarray(c))
    set_pair(vectors, ANCHOR_REAL, np.asarray(anchor))
    set_pair(vectors, X, np.asarray(place))
    vectors[:, ZOOM], vectors[:, ROTATION] = np.log(np.abs(gain)), np.angle(gain)
    vectors[:, DEPTH], vectors[:, STRETCH] = depth, np.log(stretch)
    return vectors


def movable(mandelbrot: bool, formula: Formula, entries: tuple[int, ...] = ANY) -> tuple[int, ...]:
    """Of these entries and p, those that such a system has."""
    return (
        *(entry for entry in entries if not (mandelbrot and entry in C)),
        *(P_REAL, P_IMAGINARY) * formula.uses("p"),
    )


def rounded(z: complex, digits: int) -> complex:
    return complex(round(z.real, digits) + 0.0, round(z.imag, digits) + 0.0)
