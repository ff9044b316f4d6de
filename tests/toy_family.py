"""A whole family in one file: concentric rings."""

from typing import Literal

import numpy as np
from PIL import Image, ImageOps
from pydantic.dataclasses import dataclass

from ifs_jax.families.base import Family, Variation
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.scheduler import Step
from ifs_jax.inference.search import Searcher
from ifs_jax.systems.base import Painter, System


@dataclass(frozen=True)
class Rings(System):
    count: float
    ink: str = "white"
    aspect: float = 1.0
    family: Literal["rings"] = "rings"

    def recoloured(self, colours=(), background=None):
        return self.with_fields(ink=colours)

    def _zoomed(self, factor, place):
        return self.with_fields(count=self.count / factor)

    def _painter(self, height, width, samples):
        def paint(rows):
            radii = np.hypot(np.arange(width) + 0.5 - width / 2, np.array(rows)[:, None] + 0.5 - height / 2) / width
            shades = Image.fromarray(np.uint8(127.5 + 127.5 * np.cos(4 * np.pi * self.count * radii)))
            return ImageOps.colorize(shades, "black", self.ink)

        return Painter(paint, height * width)


class RingSearcher(Searcher):
    def probability(self, region):
        return 1.0

    def search(self, region):
        for system in map(Rings, range(1, 30)):
            is_same = system.picture(region.picture.width).tobytes() == region.picture.tobytes()
            yield Step(0.001, Finding(system, 1.0, True) if is_same else None)


class RingFamily(Family):
    system = Rings
    parameters = ("count",)

    def describe(self, system):
        return [f"{system.count:g} rings"]

    def changed(self, system, amount, rng):
        count = round(system.count * 2 ** (amount * rng.uniform(-1, 1)), 1)
        return Variation(system.with_fields(count=count), f"{count} rings")

    def searcher(self, request):
        return RingSearcher(request)
