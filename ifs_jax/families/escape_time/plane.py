"""A frame's view of the complex plane."""

import functools
from types import ModuleType

import numpy as np
from jaxtyping import ArrayLike, Complex, Float, Num

PAPER_SIZE = 512
# The paper puts the outermost pixel centres of a 512 px frame at +-1, so the frame's edge is a little further out.
FRAME_EDGE = 512 / 511
# The paper's grid sits one row above the origin.
PAPER_OFFSET = 2j / 511

# Points closer together than this are followed in double precision.
FINEST_SINGLE = 2e-6

# Evenly spaced frame coordinates, (right, up), in rows from the top.
Grid = Float[np.ndarray, "2 height width"]
Numbers = Num[ArrayLike, "*system"]


def kernel_rows(
    c: Numbers,
    zoom: Numbers,
    centre: Numbers,
    rotation: Numbers,
    stretch: Numbers,
    radius: Numbers,
    p: Numbers = 0j,
    flipped: Numbers = False,
    *,
    precision: type = np.float32,
    xp: ModuleType = np,
) -> Float[np.ndarray, "system column"]:
    """Rows for `escape_counts`. Each argument is one value, or one for each system. `xp` is NumPy or `jax.numpy`."""
    up = 1j * xp.exp(-1j * xp.radians(rotation)) / zoom
    right = -1j * up / stretch
    sign = 1 - 2 * flipped
    view = right.real, up.real, centre.real, sign * right.imag, sign * up.imag, centre.imag
    columns = xp.broadcast_arrays(*view, c.real, c.imag, p.real, p.imag, radius)
    return xp.stack(columns, -1).reshape(-1, len(columns)).astype(precision)


def in_frame(
    rows: Float[np.ndarray, "system column"], z: Complex[np.ndarray, "system point"]
) -> Complex[np.ndarray, "system point"]:
    """Where points of the plane lie in each row's frame, as right + i up."""
    xu, xv, x0, yu, yv, y0 = rows.T[:6, :, None]
    area = xu * yv - xv * yu
    return (z.real - x0) * ((yv - 1j * yu) / area) + (z.imag - y0) * ((1j * xu - xv) / area)


@functools.lru_cache(maxsize=1)
def frame_grid(height: int, width: int, stride: int = 1, rows: range | None = None) -> Grid:
    """Pixel centres from the frame's middle; the shorter side spans +-FRAME_EDGE. `rows` picks a band."""
    pixel = 2 * FRAME_EDGE / min(height, width)
    right = (np.arange(0, width, stride) - (width - 1) / 2) * pixel
    up = ((height - 1) / 2 - np.array(rows or range(0, height, stride))[:, None]) * pixel
    # XLA copies an array unless it starts on a multiple of 64 bytes.
    room = np.empty(2 * up.size * right.size + 16, np.float32)
    grid = room[-room.ctypes.data % 64 // 4 :][: len(room) - 16].reshape(2, up.size, right.size)
    grid[0], grid[1] = right, up
    return grid


def spacing(grid: Grid) -> float:
    return float(np.ptp(grid[0, 0])) / max(grid.shape[2] - 1, 1) or 2 * FRAME_EDGE


def on_grid(grid: Grid, points: Complex[np.ndarray, "*point"]) -> Complex[np.ndarray, "*point"]:
    """Frame coordinates as column + i row."""
    return (points - complex(*grid[:, 0, 0])).conj() / spacing(grid)
