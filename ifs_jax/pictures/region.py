"""A part of a picture that may be the fractal, with all that the searches measure on it."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from PIL import Image

from ifs_jax.models.network import Network
from ifs_jax.pictures.boxes import candidate_regions, is_blank, touches_edge, without_labels
from ifs_jax.pictures.foreground import Separation
from ifs_jax.pictures.imaging import Box
from ifs_jax.pictures.reading import Reading, read

Prepared = TypeVar("Prepared")

# Each region after the first is this much less likely.
_LATER = 0.04


class Region:
    """Each measurement is made once, when it is first asked for. A later region is given the `first`."""

    def __init__(
        self, whole: Image.Image, box: Box | None = None, network: Network | None = None, first: "Region | None" = None
    ) -> None:
        self.box, self.is_first = box or (0, 0, *whole.size), first is None
        self._whole, self._network, self._first = whole, network, first
        self._prepared: dict[Callable, Any] = {}

    @functools.cached_property
    def picture(self) -> Image.Image:
        return without_labels(self._whole.crop(self.box))

    @functools.cached_property
    def is_blank(self) -> bool:
        return is_blank(self.picture)

    @functools.cached_property
    def separation(self) -> Separation:
        return Separation(self.picture)

    @functools.cached_property
    def reading(self) -> Reading:
        return read(self._network, self.picture)

    @property
    def probability(self) -> float:
        """How likely this region is to be the fractal, beside the likeliest."""
        return 1.0 if self.is_first else _LATER

    @property
    def probability_if_whole(self) -> float:
        """The same, for a figure that has to lie wholly inside it."""
        return 1.0 if self._first and self._first.is_cut and not self.is_cut else self.probability

    @functools.cached_property
    def is_cut(self) -> bool:
        """Whether ink runs into a frame that was taken off, which shows that the frame may be part of the drawing."""
        return self.picture.size != self._whole.size and not self.is_blank and touches_edge(self.separation.picture)

    def prepared(self, prepare: Callable[["Region"], Prepared]) -> Prepared:
        """A family's own measurements of the region."""
        if prepare not in self._prepared:
            self._prepared[prepare] = prepare(self)
        return self._prepared[prepare]


def regions_of(picture: Image.Image, network: Network | None) -> list[Region]:
    """One to three, the likeliest first."""
    first, *others = candidate_regions(picture)
    likeliest = Region(picture, first, network)
    return [likeliest, *(Region(picture, box, network, likeliest) for box in others)]
