"""What the solver asks of each family's search."""

import abc
import dataclasses
import threading
from collections.abc import Iterator, Sequence

from ifs_jax.inference.answer import Finding
from ifs_jax.inference.scheduler import Step
from ifs_jax.models.network import Network
from ifs_jax.pictures.region import Region

# What a search announces before its wide stage. Only an effort well above the normal one pays for that.
WIDE_STAGE = 25.0


@dataclasses.dataclass(frozen=True)
class Request:
    """What the user has asked for, and has given the searches to work with."""

    network: Network | None = None
    # Whether the user named this family, so that its best is wanted however poor it is.
    is_named: bool = False
    library: Sequence[object] = ()
    catalogue: bool = True
    maps: int | None = None
    formula: str | None = None


class Searcher(abc.ABC):
    """A searcher serves many pictures, and keeps what they can share."""

    def __init__(self, request: Request) -> None:
        self.request = request

    @abc.abstractmethod
    def probability(self, region: Region) -> float:
        """How likely the region is to show this family, if it is the fractal."""

    @abc.abstractmethod
    def search(self, region: Region) -> Iterator[Step]:
        """The likeliest and cheapest work first. The first step should only state the search's promise."""

    def prior(self, region: Region) -> float:
        """How likely the picture is to be this family in this region."""
        return region.probability * self.probability(region)

    def proposal(self, region: Region) -> Finding | None:
        """The network's own answer, with no search."""
        return None

    def alternative(self, region: Region, match: Finding, has_searched: bool) -> Iterator[Step]:
        """A short search for a system that draws what another family has matched, perhaps after a search of its own."""
        return iter(())

    def lacks_head(self, is_searched: bool) -> bool:
        """Whether the network was trained without something that this family needs."""
        return not is_searched


class Tally:
    """The work that a search has done since its last step, in its own units. Threads may add to it in any order."""

    def __init__(self, per_unit_of_effort: float) -> None:
        self._count, self._rate, self._lock = 0, per_unit_of_effort, threading.Lock()

    def add(self, count: float) -> None:
        with self._lock:
            self._count += int(count)

    def take(self) -> float:
        count, self._count = self._count, 0
        return count / self._rate
