"""Systems near a given one that are worth looking at, and that differ from each other."""

import contextlib
import numbers

import numpy as np
from jaxtyping import Float

from ifs_jax.errors import InputError
from ifs_jax.families import family_named
from ifs_jax.families.base import Variation
from ifs_jax.pictures.imaging import blur
from ifs_jax.progress import Progress, unwatched
from ifs_jax.systems import System

MAX_COUNT = 100
_AMOUNTS = (0.01, 10)
_SIDE = 128
_TRIES = 30
# Each try that fails makes the next less choosy, from this likeness up to 1.
_MOST_ALIKE = 0.8
_LEAST_DETAIL = 0.5


def nearby(system: System, count: int, amount: float, seed: int, progress: Progress = unwatched) -> list[Variation]:
    """There are fewer than `count` only if the system hardly can be varied."""
    if not isinstance(count, numbers.Integral) or count not in range(1, MAX_COUNT + 1):
        raise InputError(f"the count must be a whole number from 1 to {MAX_COUNT}, not {count}")
    if not _AMOUNTS[0] <= amount <= _AMOUNTS[1]:
        raise InputError(f"the amount must be from {_AMOUNTS[0]} to {_AMOUNTS[1]}, not {amount:g}")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
    family = family_named(system.family)
    rng, found, seen = np.random.default_rng(seed), list[Variation](), [_detail(family.reframed(system))]
    for done in range(1, count + 1):
        for lenience in np.linspace(0, 1, _TRIES):
            with contextlib.suppress(ValueError):
                variation = family.changed(system, amount, rng)
                detail = _detail(variation.system)
                size = np.linalg.norm(detail)
                likeness = max(detail @ other / (size * np.linalg.norm(other) + 1e-9) for other in seen)
                is_new = likeness < min(np.interp(lenience, (0, 1), (_MOST_ALIKE ** min(amount, 1), 1)), 1 - 1e-5)
                if is_new and abs(detail).sum() > _LEAST_DETAIL * (1 - lenience) * abs(seen[0]).sum():
                    found.append(variation)
                    seen.append(detail)
                    break
        progress(done / count)
    return found


def _detail(system: System) -> Float[np.ndarray, " pixel"]:
    grey = np.asarray(system.preview(_SIDE).convert("L"), np.float32)
    return (blur(grey, 1) - blur(grey, 4)).ravel()
