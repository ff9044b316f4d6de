"""Holds the network and each family's searcher, so that many pictures share their loading."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PIL import Image

from ifs_jax.errors import InputError
from ifs_jax.families import REGISTRY, family_named
from ifs_jax.formats.library import Library, read_library
from ifs_jax.inference.answer import Answer, Event, Interrupted
from ifs_jax.inference.inference import Inference
from ifs_jax.inference.scheduler import EFFORTS
from ifs_jax.inference.search import Request
from ifs_jax.models.loading import load_network
from ifs_jax.models.network import Network
from ifs_jax.pictures.imaging import Box


class Solver:
    """Without a network, the searches start from what is usual in people's pictures."""

    def __init__(
        self,
        network: Network | None,
        effort: str = "normal",
        family: str | None = None,
        libraries: Sequence[Library] = (),
        catalogue: bool = True,
        maps: int | None = None,
        formula: str | None = None,
    ) -> None:
        if effort not in EFFORTS:
            raise InputError(f"effort must be one of {', '.join(EFFORTS)}, not {effort!r}")
        self._network, self._effort = network, EFFORTS[effort]
        entries = [entry for library in libraries for entry in library]
        request = Request(network, family is not None, entries, catalogue, maps, formula)
        names = [
            name
            for name in (REGISTRY if family is None else [family])
            if formula is None or family_named(name).takes(formula)
        ]
        if not names or (formula is not None and not self._effort):
            raise InputError(
                f"the family {family} has no formula"
                if self._effort
                else "a formula needs a search, so the effort cannot be none"
            )
        self._searchers = {name: family_named(name).searcher(request) for name in names}
        if network and family and self._searchers[family].lacks_head(self._effort > 0):
            raise InputError(f"the network was trained with no {family} head (paradigm {network.spec.paradigm})")

    @classmethod
    def from_files(
        cls,
        checkpoint: Path | None,
        effort: str,
        family: str | None,
        libraries: Sequence[Path],
        catalogue: bool = True,
        maps: int | None = None,
        formula: str | None = None,
    ) -> "Solver":
        return cls(
            load_network(checkpoint), effort, family, list(map(read_library, libraries)), catalogue, maps, formula
        )

    def begin(self, picture: Image.Image, crop: Box | None = None) -> Inference:
        return Inference(picture, crop, self._network, self._searchers)

    def solve(
        self, picture: Image.Image, crop: Box | None = None, watch: Callable[[Event], object] = lambda _: None
    ) -> Answer:
        """`watch` is told of each event. Ctrl-C raises `Interrupted`, once anything has been found."""
        inference = self.begin(picture, crop)
        try:
            for event in inference.events(self._effort):
                watch(event)
        except KeyboardInterrupt:
            if answer := inference.interrupted():
                raise Interrupted(answer) from None
            raise
        assert isinstance(event, Answer)
        return event
