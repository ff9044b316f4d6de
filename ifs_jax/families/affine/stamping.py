"""Puts an attractor on pixels: whole, as a cloud of points, or as the pieces of a few rounds.

The matrices act on (column, row). In `makers` the maps count from 1, and 0 is bare paper.
"""

from collections.abc import Iterable

import cv2
import numpy as np
from jaxtyping import Float, Int, UInt8

from ifs_jax.compiling import compiled
from ifs_jax.errors import InputError
from ifs_jax.families.affine import attractor
from ifs_jax.families.affine.attractor import Matrices, Matrix, Points, moved

MAX_PIECES = 2_000_000
# The most cells across the even grid of one copy.
_MOST_CELLS = 2048
# Limits on the small copies that make up for a coarser grid, and on their points.
_MOST_COPIES, _MOST_STAMPS = 5000, 1_200_000_000
_WIDEST_DISC = 64

Bytes = UInt8[np.ndarray, "height width"]


def stamp_cloud(rounds: Iterable[tuple[Points, Int[np.ndarray, " point"]]], makers: Bytes) -> Float[np.ndarray, "h w"]:
    """Takes points and the maps that made them, and returns how often each pixel was hit."""
    hits = np.zeros(makers.shape, np.float32)
    for points, choices in rounds:
        _stamp_points(points, choices, makers, hits)
    return hits


@compiled
def _stamp_points(
    points: Points, choices: Int[np.ndarray, " point"], makers: Bytes, hits: Float[np.ndarray, "height width"]
) -> None:
    for index in range(len(points)):
        x, y = points[index, 0], points[index, 1]
        if 0 <= x < makers.shape[1] and 0 <= y < makers.shape[0]:
            makers[int(y), int(x)] = choices[index] + 1
            hits[int(y), int(x)] += 1


def stamp_pieces(matrices: Matrices, iterations: int, makers: Bytes) -> None:
    for maker, pieces in enumerate(_pieces(matrices, iterations)):
        is_seen = ((pieces.max(1) >= -1) & (pieces.min(1) <= np.add(makers.shape[::-1], 1))).all(1)
        for piece in (16 * pieces[is_seen].clip(-1e6, 1e6) - 8).round().astype(np.int32):
            cv2.fillConvexPoly(makers, piece, maker + 1, shift=4)


def _pieces(matrices: Matrices, iterations: int) -> Float[np.ndarray, "map piece corner 2"]:
    """The images of the attractor's convex hull after so many rounds, by the map applied last."""
    if len(matrices) ** iterations > MAX_PIECES:
        raise InputError(f"{iterations} iterations of {len(matrices)} maps make over {MAX_PIECES:,} pieces")
    corners = attractor.hull(matrices).astype(np.float32)
    shrinking = attractor.contraction(matrices) ** iterations
    pieces = cv2.approxPolyDP(corners, min(0.25 / max(shrinking, 1e-9), 0.02 * float(np.ptp(corners))), True)[
        None, None, :, 0
    ]
    for _ in range(iterations):
        pieces = moved(matrices.astype(np.float32), pieces.reshape(-1, 2)).reshape(len(matrices), -1, *pieces.shape[2:])
    return pieces


def stamp_whole(matrices: Matrices, cells_per_pixel: float, makers: Bytes) -> None:
    """The attractor is made of small copies of itself, in which a grid of even points is as fine as need be."""
    corners = attractor.hull(matrices)
    wanted = np.ptp(corners, axis=0).max() * cells_per_pixel
    scale = _MOST_CELLS / max(wanted, 1)
    # Maps that overlap much need too many copies. A few large ones then do better, and fill each other's gaps.
    for most in (_MOST_COPIES, _MOST_STAMPS // _MOST_CELLS**2):
        copies, owners = _copies(matrices, corners, makers.shape[::-1], scale, most)
        if (largest := np.linalg.norm(copies[:, :2, :2], 2, (1, 2)).max(initial=0)) <= scale:
            break
    cells = min(wanted * largest, _MOST_CELLS, np.sqrt(_MOST_STAMPS / max(len(copies), 1)))
    points = attractor.even_points(attractor.with_shortcuts(matrices), int(cells) + 1)[0]
    for index in owners.argsort():
        _stamp_copy(copies[index], points, owners[index] + 1, makers)


def _copies(
    matrices: Matrices, corners: Points, size: tuple[int, ...], scale: float, most: int
) -> tuple[Matrices, Int[np.ndarray, " map"]]:
    """Chains of maps that draw all in the frame, and each one's last map. They shrink to `scale` if `most` will do."""
    low, high = corners.min(0), corners.max(0)
    # The margin is for the parts of the attractor between the hull's corners.
    middle, reach = (low + high)[None] / 2, 0.55 * (high - low)
    chains, owners, count = matrices, np.arange(len(matrices)), 0
    found: list[tuple[Matrices, Int[np.ndarray, " map"]]] = []
    while len(chains):
        linear = chains[:, :2, :2]
        is_seen = (
            abs(moved(chains, middle)[:, 0] - np.divide(size, 2)) <= abs(linear) @ reach + np.divide(size, 2)
        ).all(1)
        is_coarse = is_seen & (np.linalg.norm(linear, 2, (1, 2)) > scale)
        count += int((is_seen & ~is_coarse).sum())
        is_coarse &= count + is_coarse.sum() * len(matrices) <= most and len(found) < most
        found.append((chains[is_seen & ~is_coarse], owners[is_seen & ~is_coarse]))
        chains, owners = (chains[is_coarse, None] @ matrices).reshape(-1, 3, 3), owners[is_coarse].repeat(len(matrices))
    return np.concatenate([part for part, _ in found]), np.concatenate([part for _, part in found])


@compiled
def _stamp_copy(matrix: Matrix, points: Points, maker: int, makers: Bytes) -> None:
    (a, b, e), (c, d, f) = matrix[0], matrix[1]
    for index in range(len(points)):
        x, y = a * points[index, 0] + b * points[index, 1] + e, c * points[index, 0] + d * points[index, 1] + f
        if 0 <= x < makers.shape[1] and 0 <= y < makers.shape[0]:
            makers[int(y), int(x)] = maker


def disc(diameter: float) -> UInt8[np.ndarray, "side side"]:
    """The pixels of a dot: at least one."""
    offsets = np.arange(-int(diameter / 2), int(diameter / 2) + 1)
    return (np.hypot(offsets, offsets[:, None]) <= diameter / 2).astype(np.uint8)


def widened(plane: Bytes, diameter: float) -> Bytes:
    """A wide disc is a sum of narrow ones, which cost far less."""
    rounds, rest = divmod(diameter, _WIDEST_DISC)
    for width in (*[_WIDEST_DISC] * int(rounds), rest):
        plane = cv2.dilate(plane, disc(width))  # type: ignore[assignment]
    return plane
