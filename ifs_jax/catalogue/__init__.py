"""The L-systems and affine systems that ship with the package."""

import functools
from pathlib import Path

from ifs_jax.catalogue.generated import generated
from ifs_jax.formats.library import read_library
from ifs_jax.systems import Affine
from ifs_jax.systems.grammar import Grammar

OWN_GRAMMARS = Path(__file__).parent / "grammars.json"
CLASSICS = Path(__file__).parent / "classics.json"
ATTRACTORS = Path(__file__).parent / "attractors.json"


@functools.cache
def own_grammars() -> list[Grammar]:
    """The 59 grammars of the default data set, found by tools/find_grammars.py."""
    return list(read_library(OWN_GRAMMARS).grammars)


@functools.cache
def classics() -> list[Grammar]:
    return list(read_library(CLASSICS).grammars)


@functools.cache
def attractors() -> list[Affine]:
    return list(read_library(ATTRACTORS).attractors)


def built_in() -> list[Grammar]:
    """Every L-system that is searched by default."""
    return classics() + own_grammars() + generated()
