"""`ifs_jax.infer` on the pictures in examples/."""

from collections.abc import Iterator

import ifs_jax
from benchmarks.gpu import Measurement
from benchmarks.speed import ROOT, duration
from ifs_jax.backend import set_up_program

# What tools/draw_examples.py drew: a family, or a Julia set's c.
_EXAMPLES: dict[str, str | complex] = {
    "julia.png": -0.4 + 0.6j,
    "rabbit.jpg": -0.123 + 0.745j,
    "plant.png": "lsystem",
    "plot.png": "lsystem",
    "fern.png": "affine",
}
_C_TOLERANCE = 0.005


def measurements(small: bool) -> Iterator[Measurement]:
    set_up_program()
    for name, truth in _EXAMPLES.items():
        first, second = (ifs_jax.infer(ROOT / "examples" / name) for _ in range(2))
        result = f"{second.verdict} in {duration(second.seconds)}, and {duration(first.seconds)} the first time"
        yield Measurement(f"`infer examples/{name}`", result, _is_right(first, truth) and _is_right(second, truth))


def _is_right(answer: ifs_jax.Answer, truth: str | complex) -> bool:
    if answer.verdict != "match" or answer.system is None:
        return False
    if isinstance(truth, str):
        return answer.system.family == truth
    return isinstance(answer.system, ifs_jax.Julia) and abs(answer.system.c - truth) < _C_TOLERANCE
