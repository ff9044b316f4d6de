"""The catalogue's systems by name."""

import dataclasses
import difflib
import functools
import re
import unicodedata

from ifs_jax import catalogue
from ifs_jax.systems import Julia, Mandelbrot, System
from ifs_jax.systems.lsystem import PIXEL_LINE_WIDTH

_JULIA_SETS = {
    "Basilica": -1,
    "Douady rabbit": -0.122561 + 0.744862j,
    "Airplane": -1.754878,
    "Dendrite": 1j,
    "San Marco": -0.75,
    "Cauliflower": 0.25,
    "Siegel disk": -0.390541 - 0.586788j,
}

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


@functools.cache
def named_systems() -> list[tuple[str, System]]:
    """Where two families have a figure of one name, the L-system is first."""
    grammars = (entry.system for entry in catalogue.classics() + catalogue.own_grammars())
    return [
        *((system.name, dataclasses.replace(system, line_width=PIXEL_LINE_WIDTH)) for system in grammars),
        *((system.name, system) for system in catalogue.attractors()),
        *((name, Julia(c)) for name, c in _JULIA_SETS.items()),
        ("Mandelbrot set", Mandelbrot()),
    ]


def spelling(name: str) -> str:
    """Without case, accents, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).casefold())


def by_name(name: str, family: str | None = None) -> tuple[str, System] | None:
    """The whole name, another that the figure goes by, or the beginning of only one."""
    name = next((title for title, others in _ALIASES.items() if spelling(name) in map(spelling, others)), name)
    known = [(title, system) for title, system in named_systems() if family in (None, system.family)]
    exact = [each for each in known if spelling(each[0]) == spelling(name)]
    begun = [each for each in known if spelling(each[0]).startswith(spelling(name))]
    return exact[0] if exact else begun[0] if len(begun) == 1 else None


def nearest_names(name: str, names: list[str]) -> list[str]:
    titles = {spelling(title): title for title in reversed(names)}
    within = sorted((key for key in titles if spelling(name) and spelling(name) in key), key=len)
    return [titles[key] for key in dict.fromkeys(within + difflib.get_close_matches(spelling(name), titles))][:3]
