"""Which families to try in which regions of a picture, and how likely each is."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from PIL import Image

from ifs_jax.inference.answer import Box
from ifs_jax.inference.julia.target import Target
from ifs_jax.inference.paper import without_grid
from ifs_jax.inference.reading import Reading, read
from ifs_jax.inference.regions import candidate_regions, is_blank, touches_edge, without_labels
from ifs_jax.models.network import Network

# Each region after the first is this much less likely.
_LATER_REGION = 0.04


class Attempt(NamedTuple):
    """One family in one region. `odds` are the family's there, and `weight` counts the region's too."""

    family: str
    odds: float
    weight: float
    is_first_region: bool
    region: Box
    part: Image.Image
    reading: Reading
    target: Callable[[], Target]


def attempts_at(picture: Image.Image, network: Network | None, only: str | None) -> Iterator[Attempt]:
    """`only` names the one family that may be tried."""
    first_is_cut = False
    for rank, region in enumerate(candidate_regions(picture)):
        part = without_labels(picture.crop(region))
        if is_blank(part):
            continue
        reading, target = read(network, part), functools.cache(functools.partial(Target, part))
        # Ink that runs into a frame shows that the frame may be part of the drawing.
        is_cut = part.size != picture.size and touches_edge(without_grid(part))
        first_is_cut |= is_cut and rank == 0
        for family, odds in ({only: 1.0} if only else reading.kinds).items():
            weight = odds * _LATER_REGION ** min(rank, 1)
            if family == "affine" and first_is_cut:
                weight = odds * (1 if rank else 0.9)
            if family != "lsystem" or not is_cut:
                yield Attempt(family, odds, weight, rank == 0, region, part, reading, target)
