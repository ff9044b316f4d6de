"""The family of affine iterated function systems."""

import re
from collections.abc import Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from ifs_jax.errors import InputError
from ifs_jax.families.affine import attractor, catalogue, flame_files, ifs_files
from ifs_jax.families.affine.system import Affine
from ifs_jax.families.affine.variations import bent, other_maps, slack
from ifs_jax.families.base import Family, Variation, evenly_chosen, real
from ifs_jax.formats.exports import Export

if TYPE_CHECKING:
    from ifs_jax.inference.search import Request, Searcher

_OF_A_MAP = re.compile(r"(turn|scale|[a-f])(\d{1,2})")
_MOST_PIECES, _MOST_POINTS = 20_000, 2_000_000


class AffineFamily(Family[Affine]):
    system = Affine
    exports = MappingProxyType(
        {
            ".ifs": Export("Fractint", lambda system, name, _: ifs_files.to_text(system, name)),
            ".flame": Export("flam3, Apophysis, JWildfire", flame_files.to_text, has_size=True),
        }
    )
    readers = MappingProxyType({".ifs": ifs_files.parse})
    usual_animation = "sweep"

    def describe(self, system: Affine) -> list[str]:
        return [
            f"Affine IFS of {len(system.maps)} maps" + (f": {system.name}" if system.name else ""),
            "x' = ax + by + e, y' = cx + dy + f, with probability p",
            "".join(f"{name:>9}" for name in "abcdefp"),
            *("".join(f" {round(value, 4) + 0.0:8.4f}" for value in row) for row in system.maps),
        ]

    def changed(self, system: Affine, amount: float, rng: np.random.Generator) -> Variation:
        other, label = other_maps(system.with_fields(name="", source=""), amount, rng)
        return Variation(self.reframed(other), label)

    def searcher(self, request: "Request") -> "Searcher":
        from ifs_jax.families.affine.search.searcher import AffineSearcher

        return AffineSearcher(request)

    def named(self) -> Sequence[tuple[str, Affine]]:
        return [(system.name, system) for system in catalogue.attractors()]

    def library_entry(self, system: Affine, default_name: str) -> Affine:
        return Affine(system.maps, system.name or default_name, system.source)

    def reframed(self, system: Affine) -> Affine:
        if not system.view:
            return system
        framing = Affine(system.framed_maps().tolist(), aspect=system.aspect).frame_view
        return system.with_fields(view=attractor.as_rows(framing[None] @ system.frame_view)[0, :6].tolist())

    def resampled(self, system: Affine) -> Affine:
        """The chaos game has one seed, so it takes another course only if the maps come in another order."""
        inks = [system.inks[index % len(system.inks)] for index in range(len(system.maps))]
        return system.with_fields(maps=system.maps[::-1], ink=inks[::-1])

    def for_zooming(self, system: Affine) -> Affine:
        return system.with_fields(points=None)

    def growth(self, system: Affine, frames: int) -> Sequence[Affine]:
        most = min(int(np.log(_MOST_PIECES) / np.log(max(len(system.maps), 2))), 14)
        rounds = most if system.iterations is None else system.iterations
        if system.iterations is not None or attractor.contraction(system.matrices) ** rounds < 0.02:
            return [*(system.with_fields(iterations=each) for each in evenly_chosen(range(rounds), frames - 1)), system]
        # The pieces of a slow map stay large, so the chaos game is shown instead.
        counts = np.geomspace(100, system.points or _MOST_POINTS, frames - 1).astype(int).tolist()
        return [*(system.with_fields(points=count) for count in counts), system]

    def with_value(self, system: Affine, name: str, value: complex) -> Affine:
        if not ((part := _OF_A_MAP.fullmatch(name)) and 0 < int(part[2]) <= len(system.maps)):
            known = "turn, scale or a to f with a map's number, such as turn2"
            raise InputError(f"{name!r} cannot be swept; this system has {known}")
        index = int(part[2]) - 1
        if len(part[1]) > 1:
            return bent(system, index, **{part[1]: real(name, value)})
        maps = np.array(system.maps)
        maps[index, "abcdef".index(part[1])] = real(name, value)
        return system.with_fields(maps=maps.tolist())

    def usual_range(self, system: Affine) -> tuple[str, float, float]:
        index = int(attractor.rates(system.matrices).argmax())
        return f"turn{index + 1}", 0, 40 * slack(system, index)
