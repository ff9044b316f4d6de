"""The drawings and poses whose signatures are nearest a picture's."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from ifs_jax.inference.lsystem import signature
from ifs_jax.inference.lsystem.fit import Fit
from ifs_jax.inference.lsystem.index import Index
from ifs_jax.inference.lsystem.signature import Signature
from ifs_jax.systems import LSystem

# Nearly symmetric figures fit almost as well in several poses, so the leading drawings get more than one.
_LEADERS, _POSES_PER_LEADER = 6, 4


class Shortlist:
    def __init__(self, indexes: Sequence[Index], target: Signature) -> None:
        self._indexes, self._target = indexes, target
        self._scores = np.concatenate([signature.similarities(index.spectra, target) for index in indexes])
        self._ends = np.cumsum([index.spectra.shape[1] for index in indexes])

    def upright(self, count: int) -> list[Fit]:
        """Neither turned nor mirrored."""
        return self._fits([(row, 0) for row in np.argsort(-self._scores[:, 0, 0], kind="stable")[:count]])

    def in_any_pose(self, count: int) -> list[Fit]:
        ranked = np.argsort(-self._scores.max((1, 2)), kind="stable")[:count]
        poses = [
            _peaks(self._scores[row], _POSES_PER_LEADER if rank < _LEADERS else 1) for rank, row in enumerate(ranked)
        ]
        return self._fits([(row, pose) for row, some in zip(ranked, poses, strict=True) for pose in some])

    def _fits(self, picks: list[tuple[int, int]]) -> list[Fit]:
        """In the order of the indexes, so that ties go to the earlier entry."""
        fits = []
        for row, pose in sorted(picks):
            which = int(np.searchsorted(self._ends, row, "right"))
            index, row_from_end = self._indexes[which], int(row - self._ends[which])
            if (figure := index.signature(row_from_end)).spectrum.any():
                fits.append(_posed(index.system(row_from_end), figure, self._target, pose))
        return fits


def best_poses(system: LSystem, target: Signature, count: int) -> list[Fit]:
    system = dataclasses.replace(system, mirror=False)
    figure = signature.of_strokes(system.screen_strokes())
    scores = signature.similarities(figure.spectrum.T[:, None], target)[0]
    return [_posed(system, figure, target, pose) for pose in _peaks(scores, count)]


def _peaks(scores: Float[np.ndarray, "mirror turn"], count: int) -> list[int]:
    """The best local maxima, as flat positions. A slight bias settles ties for right angles and no mirroring."""
    scores = scores + 2e-3 * (np.arange(signature.TURNS) % (signature.TURNS // 4) == 0)
    scores[0] += 1e-3
    scores[0, 0] += 2e-3
    is_peak = (scores >= np.roll(scores, 1, 1)) & (scores >= np.roll(scores, -1, 1))
    return np.argsort(-np.where(is_peak, scores, -1), axis=None, kind="stable")[:count].tolist()


def _posed(system: LSystem, figure: Signature, target: Signature, pose: int) -> Fit:
    mirror, turn = divmod(pose, signature.TURNS)
    return Fit(
        dataclasses.replace(system, mirror=bool(mirror)), signature.pose_onto(figure, target, bool(mirror), turn)
    )
