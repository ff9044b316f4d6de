"""The Julia renderer beside the double-precision reference, and its speed."""

import dataclasses
import functools
from collections.abc import Iterator

import numpy as np

from benchmarks import reference
from benchmarks.gpu import Measurement, at_most
from benchmarks.speed import duration, timed
from ifs_jax.backend import set_up_program
from ifs_jax.families.escape_time.plane import frame_grid
from ifs_jax.families.escape_time.system import Julia, Mandelbrot, sample_julia


def measurements(small: bool) -> Iterator[Measurement]:
    set_up_program()
    rng = np.random.default_rng(0)
    julias = [sample_julia(rng) for _ in range(3 if small else 20)]
    yield at_most("Julia counts unlike the reference's, worst share", max(map(_share_wrong, julias)), 0.001)

    # Single precision could not tell these pixels apart.
    centre, zoom, iterations = 1j, 1e7, 100
    right, up = frame_grid(64, 64)
    plane = centre + (right + 1j * up).astype(complex) / zoom
    wrong = Mandelbrot(iterations, zoom, centre).counts(64, 64) != reference.escape(plane, plane, iterations)[0]
    yield at_most("... and in a Mandelbrot view at a zoom of 1e7", wrong.mean(), 0.001)

    for size, depth in ((512, 30), (512, 1000), (2048, 30)):
        draws = [functools.partial(dataclasses.replace(each, iterations=depth).counts, size, size) for each in julias]
        draws[0]()
        yield Measurement(f"Julia counts, {size:,} px, depth {depth:,}", duration(float(np.mean([*map(timed, draws)]))))


def _share_wrong(system: Julia) -> float:
    expected, _ = reference.escape(reference.paper_plane(system.zoom), system.c, system.iterations)
    return float((system.counts(512, 512) != expected).mean())
