"""The L-systems that ship with the package."""

import functools
from pathlib import Path

from ifs_jax.families.lsystem.generated import generated
from ifs_jax.families.lsystem.grammar import Grammar
from ifs_jax.formats.library import read_library

OWN_GRAMMARS = Path(__file__).parent / "grammars.json"
CLASSICS = Path(__file__).parent / "classics.json"


def grammars_in(library: Path) -> list[Grammar]:
    return [entry for entry in read_library(library) if isinstance(entry, Grammar)]


@functools.cache
def own_grammars() -> list[Grammar]:
    """The 59 grammars of the default data set, found by tools/find_grammars.py."""
    return grammars_in(OWN_GRAMMARS)


@functools.cache
def classics() -> list[Grammar]:
    return grammars_in(CLASSICS)


def built_in() -> list[Grammar]:
    """Every L-system that is searched by default."""
    return classics() + own_grammars() + generated()
