"""The registry of families. Everything about a family is in its folder, and is imported when it is first needed."""

import functools
import pkgutil
from typing import TYPE_CHECKING

from ifs_jax.errors import InputError

if TYPE_CHECKING:
    from ifs_jax.families.base import Family

# Where two families have a figure of one name, the earlier is meant.
REGISTRY = {
    "julia": "ifs_jax.families.escape_time.family:JuliaFamily",
    "mandelbrot": "ifs_jax.families.escape_time.family:MandelbrotFamily",
    "newton": "ifs_jax.families.newton.family:NewtonFamily",
    "lsystem": "ifs_jax.families.lsystem.family:LSystemFamily",
    "affine": "ifs_jax.families.affine.family:AffineFamily",
}


def family_named(name: object) -> "Family":
    if not isinstance(name, str) or name not in REGISTRY:
        raise InputError(f"family must be one of {', '.join(REGISTRY)}, not {name!r}")
    return _loaded(REGISTRY[name])


def all_families() -> list["Family"]:
    return list(map(family_named, REGISTRY))


@functools.cache
def _loaded(address: str) -> "Family":
    return pkgutil.resolve_name(address)()
