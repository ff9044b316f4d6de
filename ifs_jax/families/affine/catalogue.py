"""The affine systems that ship with the package."""

import functools
from pathlib import Path

from ifs_jax.families.affine.system import Affine
from ifs_jax.formats.library import read_library

ATTRACTORS = Path(__file__).parent / "attractors.json"


@functools.cache
def attractors() -> list[Affine]:
    return [entry for entry in read_library(ATTRACTORS) if isinstance(entry, Affine)]
