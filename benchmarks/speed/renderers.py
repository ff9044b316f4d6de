"""Julia counts beside a scalar numba loop, and L-system pictures beside matplotlib."""

import dataclasses
from argparse import Namespace
from collections.abc import Iterator

import numba
import numpy as np
from jaxtyping import Int

from benchmarks import reference
from benchmarks.speed import Row, ratio_row, timed
from ifs_jax.backend import set_up_program
from ifs_jax.families.escape_time.system import Julia, sample_julia
from ifs_jax.families.lsystem import catalogue
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.systems import render_batch

_REPEATS = 3


@numba.njit(parallel=True, fastmath=True)
def _scalar_counts(c: complex, depth: int, zoom: float, size: int) -> Int[np.ndarray, "size size"]:
    counts = np.empty((size, size), np.int32)
    for index in numba.prange(size):
        # Interleaved, so that both threads get a share of the slow rows.
        row = index * 2 % size + index * 2 // size
        for column in range(size):
            x, y, count = (2 * column / (size - 1) - 1) / zoom, (2 * (size - row) / (size - 1) - 1) / zoom, 0
            while count < depth and x * x + y * y < 4:
                x, y, count = x * x - y * y + c.real, 2 * x * y + c.imag, count + 1
            counts[row, column] = count
    return counts


def _julia_row(systems: list[Julia], size: int) -> Row:
    def ours() -> list[np.ndarray]:
        return [each.counts(size, size)[0, :1].copy() for each in systems]

    def theirs() -> list[np.ndarray]:
        return [_scalar_counts(each.c, each.iterations, each.zoom, size)[0, :1].copy() for each in systems]

    first = systems[0]
    assert (first.counts(512, 512) == _scalar_counts(first.c, first.iterations, first.zoom, 512)).mean() > 0.95
    times = np.min([[timed(ours), timed(theirs)] for _ in range(_REPEATS)], 0) / len(systems)
    return ratio_row(f"Julia counts, {size:,} px, depth {first.iterations:,}", times[0], times[1], 2)


def _lsystem_row(label: str, systems: list[LSystem]) -> Row:
    ours = min(timed(lambda: sum(1 for _ in render_batch(systems * 10, 256))) / 10 for _ in range(_REPEATS))
    theirs = timed(lambda: list(map(reference.paper_lsystem_picture, systems)))
    return ratio_row(f"L-system in the paper's look, {label}", ours / len(systems), theirs / len(systems), 500)


def rows(options: Namespace) -> Iterator[Row]:
    set_up_program()
    numba.set_num_threads(2)
    rng = np.random.default_rng(options.seed)
    julias = [sample_julia(rng) for _ in range(50)]
    for size, depth in ((512, 30), (512, 1000), (2048, 30)):
        yield _julia_row([dataclasses.replace(each, iterations=depth) for each in julias], size)
    drawings = [system for grammar in catalogue.own_grammars() for system in grammar.systems()]
    drawings = [drawings[index] for index in rng.permutation(len(drawings))]
    yield _lsystem_row("as in the data set", drawings[:40])
    largest = sorted(drawings[:400], key=lambda system: system.turtle.sizes(system.iterations)[-1, 0])[-8:]
    yield _lsystem_row("its largest 2%", largest)
