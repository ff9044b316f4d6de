"""How many iterations to draw, when nobody has said."""

import numpy as np

from ifs_jax.errors import InputError
from ifs_jax.families.lsystem.system import LSystem

_MOST_ITERATIONS, _MOST_STROKES, _MOST_SYMBOLS = 20, 20_000, 5e6
# In sides of the figure: the shortest step, and the most line.
_FINEST_STEP, _MOST_LINE = 1 / 450, 100


def legible_iterations(system: LSystem) -> int:
    """The most at which the strokes can still be told apart in a picture of the usual size."""
    best = 0
    for count, (strokes, symbols, _) in enumerate(system.turtle.sizes(_MOST_ITERATIONS)):
        if symbols > _MOST_SYMBOLS or (best and strokes > _MOST_STROKES):
            break
        try:
            drawn = system.turtle.strokes(system.angle, count)
        except InputError:
            break
        if len(drawn):
            side = max(np.ptp(drawn.real), np.ptp(drawn.imag))
            distinct = len(np.unique((drawn.sum(1) + 0.123j).round(3)))
            if best > 1 and (1 / side < _FINEST_STEP or distinct / side > _MOST_LINE):
                break
            best = count
    return best
