"""One of the systems in a file, or the reason why it cannot be used."""

from collections.abc import Callable
from typing import NamedTuple

from ifs_jax.errors import InputError
from ifs_jax.formats.files import blaming
from ifs_jax.systems import System


class Entry(NamedTuple):
    name: str
    # The file, and the name and line where it holds several. Messages begin with this.
    place: str
    content: System | InputError

    @classmethod
    def parsed(cls, name: str, place: str, parse: Callable[[], System]) -> "Entry":
        try:
            with blaming(place):
                return cls(name, place, parse())
        except InputError as error:
            return cls(name, place, error)

    def system(self) -> System:
        if isinstance(self.content, InputError):
            raise self.content
        return self.content
