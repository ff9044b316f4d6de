"""What a family of systems tells the rest of the package. Only three methods have no default."""

import abc
import contextlib
import dataclasses
from collections.abc import Callable, Collection, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from ifs_jax.errors import InputError
from ifs_jax.formats.exports import Export
from ifs_jax.formats.fractint_blocks import Block
from ifs_jax.systems import System

if TYPE_CHECKING:
    from ifs_jax.inference.search import Request, Searcher

Own = TypeVar("Own", bound=System)

_HALVINGS = 8


class Variation(NamedTuple):
    system: System
    label: str


class Film(NamedTuple):
    systems: Sequence[System]
    # Whether it runs back to its start, or into it, without a pause.
    is_mirrored: bool = False
    is_circular: bool = False


class Family(abc.ABC, Generic[Own]):
    """A family is a class of system with its words, files, variations and search."""

    system: type[Own]
    # By a file's ending: what is written, and how an entry of Fractint's kind is read.
    exports: Mapping[str, Export] = MappingProxyType({})
    readers: Mapping[str, Callable[[Block], Own]] = MappingProxyType({})
    # The fields that can be swept.
    parameters: tuple[str, ...] = ()
    usual_animation, usual_zoom = "zoom", 30.0

    @abc.abstractmethod
    def describe(self, system: Own) -> list[str]:
        """The system in words: a title, and then its details."""

    @abc.abstractmethod
    def changed(self, system: Own, amount: float, rng: np.random.Generator) -> Variation:
        """One random small change. It may raise a ValueError, if that leaves no system."""

    @abc.abstractmethod
    def searcher(self, request: "Request") -> "Searcher":
        """The family's search. It is imported here, so that drawing does not wait for it."""

    def named(self) -> Sequence[tuple[str, Own]]:
        """The family's part of the catalogue."""
        return ()

    def from_text(self, text: str) -> Own | None:
        """The system that this text spells out, if it does."""
        return None

    def takes(self, formula: str) -> bool:
        """Whether its search can keep to this formula. One that cannot be read is an error."""
        return False

    def library_entry(self, system: Own, default_name: str) -> object | None:
        """What the search keeps of a system in a user's library. None passes it over."""
        return None

    def foreign_entry(self, fields: dict[str, Any], default_name: str) -> object | None:
        """The same for a JSON object in another program's format, if the family knows that."""
        return None

    def settable(self, system: Own) -> Collection[str]:
        """The fields that flags of the same names may set."""
        return [field.name for field in dataclasses.fields(system)]

    def reframed(self, system: Own) -> Own:
        """After a change, the system with its figure back in the frame."""
        return system

    def resolved(self, system: Own) -> Own:
        """After a change of view, the system with as much detail as that view needs."""
        return system

    def resampled(self, system: Own) -> Own:
        """The same figure with other random choices, if its drawing makes any."""
        return system

    def unverified(self, system: Own) -> Own:
        """The system without what only a match may claim."""
        return system

    def for_zooming(self, system: Own) -> Own:
        """The system in a look that stays the same at every zoom."""
        return system

    def growth(self, system: Own, frames: int) -> Sequence[Own]:
        """Up to this many stages, of which the last is the system. By default, ever more iterations."""
        if not (last := vars(system).get("iterations")):
            raise InputError("this system has no iterations to grow by")
        counts = np.unique(np.geomspace(1, last, frames).round().astype(int))
        return [system.with_fields(iterations=count) for count in counts.tolist()]

    def with_value(self, system: Own, name: str, value: complex) -> Own:
        if name not in self.parameters:
            raise InputError(f"{name!r} cannot be swept; this system has {', '.join(self.parameters) or 'nothing'}")
        return system.with_fields(**{name: real(name, value)})

    def sweep(self, system: Own, frames: int, name: str, start: complex, end: complex) -> Film:
        eased = (1 - np.cos(np.linspace(0, np.pi, frames))) / 2
        values = (start + (end - start) * part for part in eased.tolist())
        return Film([self.reframed(self.with_value(system, name, value)) for value in values], is_mirrored=True)

    def usual_sweep(self, system: Own, frames: int) -> Film:
        name, middle, reach = self.usual_range(system)
        # The system may stop being one well within the range.
        for _ in range(_HALVINGS):
            with contextlib.suppress(ValueError):
                return self.sweep(system, frames, name, middle - reach, middle + reach)
            reach /= 2
        return self.sweep(system, frames, name, middle, middle)

    def usual_range(self, system: Own) -> tuple[str, float, float]:
        """The parameter to sweep, its value, and how far it goes either way."""
        if not self.parameters:
            raise InputError("this system has nothing to sweep")
        value = getattr(system, self.parameters[0])
        return self.parameters[0], value, abs(value) / 4


def real(name: str, value: complex) -> float:
    if value.imag:
        raise InputError(f"{name} is a real number")
    return value.real


def evenly_chosen(counts: Sequence[int], most: int) -> list[int]:
    return [counts[round(place)] for place in np.linspace(0, len(counts) - 1, min(most, len(counts)))]
