"""The catalogue's systems by name."""

import difflib
import functools
import re
import unicodedata

from ifs_jax.families import all_families, family_named
from ifs_jax.systems import System

# Other names by which the classics are widely known.
_ALIASES = {
    "Heighway dragon": ("Dragon", "Dragon curve", "Harter-Heighway dragon", "Paperfolding curve"),
    "Sierpinski triangle": ("Sierpinski gasket", "Sierpinski sieve"),
    "Sierpinski arrowhead": ("Sierpinski arrowhead curve", "Arrowhead curve"),
    "Koch snowflake": ("Snowflake", "Koch star", "Koch island", "Von Koch snowflake"),
    "Koch curve": ("Von Koch curve",),
    "Levy C curve": ("C curve", "Levy curve", "Levy dragon"),
    "Gosper curve": ("Flowsnake", "Peano-Gosper curve"),
    "Twindragon": ("Davis-Knuth dragon",),
    "Barnsley fern": ("Fern", "Barnsley's fern", "Black spleenwort"),
    "Minkowski sausage": ("Minkowski curve",),
    "Douady rabbit": ("Rabbit", "Douady's rabbit"),
}


def named_systems(family: str | None = None) -> list[tuple[str, System]]:
    """Those of one family, or of all in the registry's order."""
    return [each for one in ([family_named(family)] if family else all_families()) for each in _named(one)]


_named = functools.cache(lambda family: family.named())


def spelling(name: str) -> str:
    """Without case, accents, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).casefold())


def by_name(name: str, family: str | None = None) -> tuple[str, System] | None:
    """The whole name, another that the figure goes by, or the beginning of only one."""
    name = next((title for title, others in _ALIASES.items() if spelling(name) in map(spelling, others)), name)
    known = named_systems(family)
    exact = [each for each in known if spelling(each[0]) == spelling(name)]
    begun = [each for each in known if spelling(each[0]).startswith(spelling(name))]
    return exact[0] if exact else begun[0] if len(begun) == 1 else None


def nearest_names(name: str, names: list[str]) -> list[str]:
    titles = {spelling(title): title for title in reversed(names)}
    within = sorted((key for key in titles if spelling(name) and spelling(name) in key), key=len)
    return [titles[key] for key in dict.fromkeys(within + difflib.get_close_matches(spelling(name), titles))][:3]
