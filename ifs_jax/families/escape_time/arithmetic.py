"""Works out a formula's tree on real and imaginary parts, which vectorise far better than complex arrays do."""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

from ifs_jax.families.escape_time.expressions import Tree

# Each part is an array or a plain number. Terms with a plain 0 are left out, since a compiler may not drop them.
Pair = tuple[Any, Any]

ELEMENTARY = ("sqrt", "log", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh")
FUNCTIONS = ("re", "im", "abs", "conj", *ELEMENTARY)
_HIGHEST_UNROLLED = 64


def evaluated(tree: Tree, variables: Mapping[str, Pair], xp: ModuleType) -> Pair:
    """`xp` is NumPy or `jax.numpy`."""
    if not isinstance(tree, tuple):
        return variables[tree] if isinstance(tree, str) else (tree.real, tree.imag)
    name, first, second = (
        tree[0],
        evaluated(tree[1], variables, xp),
        evaluated(tree[-1], variables, xp) if tree[2:] else (),
    )
    x, y = first
    if not second:
        if name in ELEMENTARY:
            return _elementary(name, first, xp)
        if name == "abs":
            return abs(x) if _is_zero(y) else xp.sqrt(x * x + y * y), 0.0
        return {"re": (x, 0.0), "im": (y, 0.0), "conj": (x, -y)}[name]
    if name in "+-":
        return _sum(x, second[0], name), _sum(y, second[1], name)
    if name == "^":
        return _power(first, second, xp)
    return product(first, second if name == "*" else reciprocal(second, xp))


def product(first: Pair, second: Pair) -> Pair:
    (a, b), (c, d) = first, second
    return _sum(_times(a, c), _times(b, d), "-"), _sum(_times(a, d), _times(b, c), "+")


def reciprocal(z: Pair, xp: ModuleType) -> Pair:
    scale = xp.divide(1.0, z[0] * z[0] + z[1] * z[1])
    return _times(z[0], scale), -_times(z[1], scale)


def _power(z: Pair, exponent: Pair, xp: ModuleType) -> Pair:
    whole, imaginary = exponent
    if not (
        isinstance(whole, float) and _is_zero(imaginary) and whole.is_integer() and abs(whole) <= _HIGHEST_UNROLLED
    ):
        return _elementary("exp", product(exponent, _elementary("log", z, xp)), xp)
    x, y = z if whole else (1.0, 0.0)
    for bit in f"{abs(int(whole)):b}"[1:]:
        x, y = _sum(_times(x, x), _times(y, y), "-"), _times(2 * x, y)
        x, y = product((x, y), z) if bit == "1" else (x, y)
    return reciprocal((x, y), xp) if whole < 0 else (x, y)


def _elementary(name: str, z: Pair, xp: ModuleType) -> Pair:
    value = getattr(xp, name)(z[0] + 1j * z[1])
    return value.real, value.imag


def _sum(first: Any, second: Any, sign: str) -> Any:
    if _is_zero(second):
        return first
    if _is_zero(first):
        return second if sign == "+" else -second
    return first + second if sign == "+" else first - second


def _times(first: Any, second: Any) -> Any:
    return 0.0 if _is_zero(first) or _is_zero(second) else first * second


def _is_zero(part: Any) -> bool:
    return isinstance(part, float) and part == 0
