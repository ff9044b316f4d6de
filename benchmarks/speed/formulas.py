"""Each built-in formula, and Newton's method, beside a scalar numba loop."""

from argparse import Namespace
from collections.abc import Callable, Iterator

import numba
import numpy as np
from jaxtyping import Int

from benchmarks.speed import Row, ratio_row, timed
from ifs_jax.backend import set_up_program
from ifs_jax.families.escape_time.plane import FRAME_EDGE, frame_grid
from ifs_jax.families.escape_time.plane_view import PlaneView
from ifs_jax.families.escape_time.system import Mandelbrot
from ifs_jax.families.newton.polynomials import roots_of
from ifs_jax.families.newton.system import Newton

_SIZE, _ZOOM, _DEPTH, _REPEATS = 1024, 0.65, 100, 5
_STEPS = {
    "z^3 + c": lambda z, c, before: z * z * z + c,
    "z^8 + c": lambda z, c, before: ((z * z) * (z * z)) * ((z * z) * (z * z)) + c,
    "burning-ship": lambda z, c, before: complex(z.real**2 - z.imag**2, 2 * abs(z.real * z.imag)) + c,
    "tricorn": lambda z, c, before: (z * z).conjugate() + c,
    "celtic": lambda z, c, before: complex(abs(z.real**2 - z.imag**2), 2 * z.real * z.imag) + c,
    "phoenix": lambda z, c, before: z * z + c - 0.5 * before,
}


def _on_every_pixel(count: Callable[[complex], int]) -> Callable[[], Int[np.ndarray, "size size"]]:
    @numba.njit(parallel=True, fastmath=True)
    def counts() -> Int[np.ndarray, "size size"]:
        out, pixel = np.empty((_SIZE, _SIZE), np.int32), 2 * FRAME_EDGE / _ZOOM / _SIZE
        for index in numba.prange(_SIZE):
            # Interleaved, so that both threads get a share of the slow rows.
            row = index * 2 % _SIZE + index * 2 // _SIZE
            for column in range(_SIZE):
                out[row, column] = count(pixel * complex(column - (_SIZE - 1) / 2, (_SIZE - 1) / 2 - row))
        return out

    return counts


def _escaping(step: Callable[[complex, complex, complex], complex]) -> Callable[[complex], int]:
    compiled = numba.njit(fastmath=True)(step)

    @numba.njit(fastmath=True)
    def count(c: complex) -> int:
        z, before, steps = c, 0j, 0
        while steps < _DEPTH and z.real**2 + z.imag**2 < 4:
            z, before, steps = compiled(z, c, before), z, steps + 1
        return steps

    return count


def _converging(roots: tuple[complex, ...]) -> Callable[[complex], int]:
    @numba.njit(fastmath=True)
    def count(z: complex) -> int:
        for steps in range(_DEPTH):
            total = 0j
            for root in roots:
                square = (z - root).real ** 2 + (z - root).imag ** 2
                if square < 1e-6:
                    return steps
                total += (z - root).conjugate() * (1 / square)
            z -= total.conjugate() * (1 / (total.real**2 + total.imag**2 + 1e-300))
        return _DEPTH

    return count


def _row(label: str, system: PlaneView, count: Callable[[complex], int]) -> Row:
    def ours() -> np.ndarray:
        return system.orbits(frame_grid(_SIZE, _SIZE)).counts

    theirs = _on_every_pixel(count)
    assert (ours() == theirs()).mean() > 0.98
    times = np.min([[timed(ours), timed(theirs)] for _ in range(_REPEATS)], 0)
    return ratio_row(f"{label}, {_SIZE:,} px, depth {_DEPTH}", times[0], times[1], 2)


def rows(options: Namespace) -> Iterator[Row]:
    set_up_program()
    numba.set_num_threads(2)
    for formula, step in _STEPS.items():
        yield _row(f"Plane of {formula}", Mandelbrot(_DEPTH, _ZOOM, 0j, formula=formula), _escaping(step))
    for text in ("z^3 - 1", "z^8 - 1"):
        yield _row(f"Newton's method for {text}", Newton(roots := roots_of(text), _DEPTH, _ZOOM), _converging(roots))
