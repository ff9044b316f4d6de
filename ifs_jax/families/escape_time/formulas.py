"""Formulas as values, which the escape-time loop and the searches take. A built-in one is a line of arithmetic."""

import dataclasses
import functools
import math
import re
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
from jaxtyping import Complex

from ifs_jax.errors import InputError
from ifs_jax.families.escape_time.arithmetic import ELEMENTARY, FUNCTIONS, Pair, evaluated
from ifs_jax.families.escape_time.expressions import Tree, parsed

# Beside z and c, a formula may use a second parameter, and the z before this one.
_VARIABLES = ("z", "c", "p", "previous")
DEGREES = range(2, 33)
_TRANSCENDENTAL_RADIUS = 50.0
_COSTS = {"/": 1.0, "previous": 2.0} | dict.fromkeys(ELEMENTARY, 20.0)
# Points with nothing special about them, at which a formula's properties are tried.
_ANY_Z, _ANY_C = np.array([0.3 + 0.7j, -0.9 + 0.2j, -0.4 - 0.6j]), 0.3 + 0.2j


@dataclasses.dataclass(frozen=True)
class Formula:
    """`text` is the arithmetic. A built-in formula also has a `title`, and some have a `name` to be typed."""

    text: str
    title: str = ""
    name: str = ""
    # The middle of its parameter plane.
    centre: complex = 0j
    # Into how many equal parts turning divides a Julia set, and the parameter plane.
    julia_symmetry: int = 1
    plane_symmetry: int = 1
    block: ClassVar[int] = 4

    def step(self, z: Pair, c: Pair, others: Sequence[Pair], previous: Pair, xp: ModuleType) -> Pair:
        return evaluated(self.tree, {"z": z, "c": c, "p": others[0], "previous": previous}, xp)

    def gauge(self, z: Pair, others: Sequence[Pair]) -> tuple[Any, Any]:
        """An orbit stops once the first of these reaches the square of the radius. The second is kept from then."""
        square = z[0] * z[0] + z[1] * z[1]
        return square, square

    def uses(self, *names: str) -> bool:
        return not set(names).isdisjoint(_names(self.tree))

    @functools.cached_property
    def tree(self) -> Tree:
        return parsed(self.text, _VARIABLES, FUNCTIONS)

    @functools.cached_property
    def degree(self) -> float:
        """The power by which large z grow. Smooth counts need it."""
        with np.errstate(all="ignore"):
            near, far = np.log(abs(self._of(np.array([1e3, 1e5]) * (0.8 + 0.6j), _ANY_C)))
            degree = float((far - near) / math.log(100))
        return round(degree, 1) if 1.2 < degree < 60 else 2.0

    @functools.cached_property
    def is_mirrored(self) -> bool:
        """Whether conjugate parameters draw the mirror image, so that the imaginary axis may point either way."""
        return np.allclose(self._of(_ANY_Z.conj(), _ANY_C.conjugate()), self._of(_ANY_Z, _ANY_C).conj())

    @functools.cached_property
    def folds(self) -> bool:
        """Whether it takes z and its conjugate to one point, so that each Julia set is its own mirror image."""
        return np.allclose(self._of(_ANY_Z.conj(), _ANY_C), self._of(_ANY_Z, _ANY_C))

    @property
    def least_radius(self) -> float:
        """Orbits of exponentials come back from far away."""
        return _TRANSCENDENTAL_RADIUS if self.uses(*ELEMENTARY[2:]) else 0.0

    @property
    def smooth_radius(self) -> float:
        """It is wide enough for smooth counts, and a step from there stays within single precision."""
        return max(2 ** min(6, 56 / self.degree), self.least_radius)

    @functools.cached_property
    def cost(self) -> float:
        """Roughly, the work of a step beside one of z^2 + c."""
        names = list(_names(self.tree))
        return max(len(names) / 10, math.log2(self.degree) / 1.6, 1) + sum(_COSTS.get(name, 0) for name in names)

    @property
    def spelling(self) -> str:
        return self.name or self.text

    def _of(self, z: Complex[np.ndarray, " point"], c: complex) -> Complex[np.ndarray, " point"]:
        with np.errstate(all="ignore"):
            x, y = self.step((z.real, z.imag), (c.real, c.imag), [(0.1, 0.0)], (0.0, 0.0), np)
            return x + 1j * y + np.zeros(len(z))


def _names(tree: Tree) -> Iterator[str]:
    for part in tree if isinstance(tree, tuple) else [tree]:
        if isinstance(part, tuple):
            yield from _names(part)
        elif isinstance(part, str):
            yield part


QUADRATIC = Formula("z^2 + c", "Mandelbrot set", "", -0.7, 2, 1)
POWERS = {2: QUADRATIC} | {d: Formula(f"z^{d} + c", "Multibrot set", "", 0, d, d - 1) for d in DEGREES[1:]}
OTHERS = (
    Formula("(|re(z)| + i|im(z)|)^2 + c", "Burning Ship", "burning-ship", -0.45 - 0.5j, 2),
    Formula("conj(z)^2 + c", "Tricorn", "tricorn", -0.4, 2, 3),
    Formula("|re(z^2)| + i im(z^2) + c", "Celtic set", "celtic", -0.75, 2, 1),
    Formula("z^2 + c + p previous", "Phoenix set", "phoenix", -0.5),
)


@functools.lru_cache(maxsize=256)
def formula_of(text: str | None) -> Formula:
    """The formula of this name or arithmetic, which is a built-in one wherever it is written alike."""
    if text is None:
        return QUADRATIC
    if named := {each.name: each for each in OTHERS}.get(re.sub(r"[\s_-]+", "-", text.strip().lower())):
        return named
    own = Formula(text)
    if not own.uses("z"):
        raise InputError("the formula must use z, as z^2 + c does")
    return next(
        (each for each in (*POWERS.values(), *OTHERS) if each.tree == own.tree), Formula(" ".join(text.split()))
    )
