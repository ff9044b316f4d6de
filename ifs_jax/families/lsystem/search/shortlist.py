"""The drawings and poses whose signatures are nearest a picture's."""

import collections
import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Complex, Float

from ifs_jax.families.lsystem.search import signature
from ifs_jax.families.lsystem.search.fit import Fit
from ifs_jax.families.lsystem.search.index import SignatureTable
from ifs_jax.families.lsystem.search.line_drawing import LineDrawing
from ifs_jax.families.lsystem.search.signature import Frame
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.inference.polar import SPINS, TURNS, Spectra, correlations

Costs = Float[np.ndarray, "figure mirror turn"]

# Of each table, only this many rows are compared in every pose.
_EXAMINED = 2500
# Nearly symmetric figures fit almost as well in several poses, and one entry must not crowd out the others.
_POSES_PER_ROW, _SHARE_PER_ENTRY = 8, 1 / 4
# Distortions below this are as likely to come from thick lines or from an angle between two indexed ones.
_SLIGHT = 0.04
# The misfit of two sketches of the same figure.
_NOISE = 0.005
_ROUND = 1.5


class Shortlist:
    def __init__(self, tables: Sequence[SignatureTable], ink: LineDrawing) -> None:
        self._frame = ink.sketch.frame
        self._rows: list[tuple[SignatureTable, int]] = []
        costs, entries = [np.empty((0, 2, TURNS), np.float32)], []
        for table in tables:
            # A picture cannot show more line than the drawing has, but it can hide some.
            excess = np.log(table.lengths * self._frame.size / ink.line_length)
            penalties = 1 + 4 * np.maximum(-excess - 0.2, 0) + 0.25 * np.maximum(excess - 0.3, 0)
            rows = np.sort(np.argsort((1 + _NOISE - table.ceilings(ink.spectrum)) * penalties)[:_EXAMINED])
            costs.append(_costs(table.spectra(rows), table.squeezes[rows], ink) * penalties[rows, None, None])
            entries += [(id(table), entry) for entry in table.entries[rows].tolist()]
            self._rows += [(table, row) for row in rows.tolist()]
        self._costs, self._entries = np.concatenate(costs), entries

    def upright(self, count: int) -> list[LSystem]:
        """The best that are neither turned nor mirrored, in the order of the tables."""
        places = np.sort(np.argsort(self._costs[:, 0, 0], kind="stable")[:count])
        return [table.system(row) for table, row in (self._rows[place] for place in places)]

    def in_any_pose(self, count: int) -> list[Fit]:
        """In the order of the tables, so that ties go to the earlier entry."""
        lowest = self._costs.min((1, 2))
        # Rows with the very same cost are the same drawing, and the plainest stands for them.
        twins = collections.defaultdict(list)
        for place in np.argsort(lowest, kind="stable")[: 8 * count].tolist():
            twins[lowest[place]].append(place)
        places = [
            min(sorted(some), key=lambda place: SignatureTable.prior_cost(*self._rows[place]))
            for some in twins.values()
        ][: 2 * count]
        # Each further pose of a row is less likely to be a new one.
        choices = [
            (self._costs[place].flat[pose] * (1 + 0.1 * rank), place, pose)
            for place in places
            for rank, pose in enumerate(_troughs(self._costs[place], _POSES_PER_ROW))
        ]
        picks: list[tuple[int, int]] = []
        taken: collections.Counter[tuple[int, int]] = collections.Counter()
        for _, place, pose in sorted(choices):
            taken[self._entries[place]] += 1
            if taken[self._entries[place]] <= max(_SHARE_PER_ENTRY * count, 1):
                picks.append((place, pose))
        return [self._fit(*self._rows[place], pose) for place, pose in sorted(picks[:count])]

    def _fit(self, table: SignatureTable, row: int, pose: int) -> Fit:
        fit = _posed(table.system(row), table.frame(row), self._frame, pose)
        return dataclasses.replace(fit, prior_cost=table.prior_cost(row))


def best_poses(system: LSystem, ink: LineDrawing, count: int) -> list[Fit]:
    system = dataclasses.replace(system, mirror=False)
    sketch = signature.of_strokes(system.screen_strokes())
    costs = _costs(signature.spectra([sketch]), np.array([sketch.frame.squeeze]), ink)[0]
    return [_posed(system, sketch.frame, ink.sketch.frame, pose) for pose in _troughs(costs, count)]


def _costs(spectra: Spectra, squeezes: Complex[np.ndarray, " figure"], ink: LineDrawing) -> Costs:
    """The misfit in each pose, raised a little where it takes a stretch and a lot where it takes a shear."""
    misfits = np.maximum(1 - correlations(spectra, ink.spectrum), 0) + _NOISE
    both = np.stack([squeezes, squeezes.conj()], 1)[..., None]
    # A half turn leaves the distortion as it is.
    bends = signature.distortion(both, ink.sketch.frame, SPINS[: len(SPINS) // 2]) / _SLIGHT
    return misfits * np.tile(1 + 0.5 * np.minimum(bends.real**2, 1) + bends.imag**2, 2)


def _troughs(costs: Float[np.ndarray, "mirror turn"], count: int) -> list[int]:
    """The best local minima, as flat positions. A slight bias settles ties for right angles and no mirroring."""
    if costs.max() < _ROUND * costs.min():
        # A round figure's signature says nothing of its turn. Its texture repeats, so a few neighbouring ones will do.
        return [mirror * len(SPINS) + turn for turn in (0, 1, -1 % len(SPINS), 2) for mirror in (0, 1)][:count]
    costs = costs * (1 - 0.1 * (np.arange(len(SPINS)) % (len(SPINS) // 4) == 0))
    costs[0] *= 0.98
    costs[0, 0] *= 0.98
    troughs = np.flatnonzero((costs <= np.roll(costs, 1, 1)) & (costs <= np.roll(costs, -1, 1)))
    return troughs[np.argsort(costs.flat[troughs], kind="stable")[:count]].tolist()


def _posed(system: LSystem, figure: Frame, target: Frame, pose: int) -> Fit:
    mirror, turn = divmod(pose, len(SPINS))
    placed = signature.pose_onto(figure.mirrored() if mirror else figure, target, complex(SPINS[turn]))
    return Fit(dataclasses.replace(system, mirror=bool(mirror)), placed)
