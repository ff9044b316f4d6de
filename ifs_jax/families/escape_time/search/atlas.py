"""The atlas: charts of the landmarks of each built-in formula, in which a picture's landmarks are looked up.

One pair of like landmarks gives a whole view: its place, its scale and its turn. `tools/build_atlas.py` makes the file.
"""

import dataclasses
import functools
import importlib.resources
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Complex, Float, Int

from ifs_jax.families.escape_time.formulas import QUADRATIC, Formula, formula_of
from ifs_jax.families.escape_time.search import survey, view
from ifs_jax.families.escape_time.search.landmarks import Landmarks, Rings, joined, posed
from ifs_jax.families.escape_time.search.survey import Surveyed
from ifs_jax.families.escape_time.search.view import Vectors
from ifs_jax.families.escape_time.system import USUAL_P

FILE = importlib.resources.files("ifs_jax.families.escape_time.search") / "atlas.npz"
# A landmark's leading principal components, at unit length.
Codes = Float[np.ndarray, "landmark component"]
Likeness = Float[np.ndarray, "block pose"]

# Of so many landmarks in a row, which lie near each other, only the most similar is a start.
BLOCK = 32
_SCORES_AT_ONCE = 1 << 20
# What is stored of each chart, and into how many steps a code's unit length is divided.
_ARRAYS, _LEVELS = ("places", "sizes", "depths", "c", "p", "codes"), 20
_FINEST_UNCHARTED, _UNCHARTED_SETS = 2**-8, 400


class Basis(NamedTuple):
    mean: Float[np.ndarray, " entry"]
    components: Float[np.ndarray, "entry component"]

    def codes(self, rings: Rings) -> Codes:
        entries = np.ascontiguousarray(rings).view(np.float32).reshape(-1, len(self.mean))
        return _unit((entries - self.mean) @ self.components)


class Query(NamedTuple):
    """A picture's landmarks in its frame, each as it would be in the plane under several poses."""

    places: Complex[np.ndarray, " pose"]
    # A landmark's size, and the turn as its angle.
    gains: Complex[np.ndarray, " pose"]
    is_mirrored: Bool[np.ndarray, " pose"]
    codes: Codes
    stretch: float
    # How many of them each landmark has.
    poses: int

    @classmethod
    def of(cls, landmarks: Landmarks, turns: int, stretch: float = 1.0) -> "Query":
        """The landmarks are those of the picture without its stretch. The poses of each stand together."""
        angles, mirrors = np.tile(2 * np.pi * np.arange(turns) / turns, 2), np.repeat([False, True], turns)
        rings = np.stack([posed(landmarks.rings, *pose) for pose in zip(angles, mirrors, strict=True)], 1)
        places = np.repeat(stretch * landmarks.places.real + 1j * landmarks.places.imag, len(angles))
        gains = np.outer(landmarks.sizes, np.exp(1j * angles)).ravel()
        return cls(places, gains, np.resize(mirrors, len(places)), basis().codes(rings), stretch, len(angles))


@dataclasses.dataclass(frozen=True)
class Chart:
    """The landmarks of a formula's parameter plane, or of many of its Julia sets."""

    formula: Formula
    mandelbrot: bool
    places: Complex[np.ndarray, " landmark"]
    sizes: Float[np.ndarray, " landmark"]
    depths: Int[np.ndarray, " landmark"]
    c: Complex[np.ndarray, " landmark"]
    p: Complex[np.ndarray, " landmark"]
    codes: Codes

    @classmethod
    def of(cls, formula: Formula, mandelbrot: bool, parts: Sequence[Surveyed], coding: Basis | None = None) -> "Chart":
        places, sizes, rings = joined(part.landmarks for part in parts)
        counts = [len(part.landmarks.sizes) for part in parts]
        depths, c, p = (np.repeat([getattr(part, name) for part in parts], counts) for name in ("depth", "c", "p"))
        return cls(formula, mandelbrot, places, sizes, depths, c, p, (coding or basis()).codes(rings))

    def likeness(self, query: Query) -> Likeness:
        """For each block of landmarks, the similarity of the one that is most like each pose."""
        whole, poses = len(self.codes) // BLOCK * BLOCK, len(query.codes)
        if not (whole and poses):
            return np.zeros((whole // BLOCK, poses), np.float32)
        step = max(_SCORES_AT_ONCE // poses // BLOCK, 1) * BLOCK
        parts = (self.codes[first : min(first + step, whole)] @ query.codes.T for first in range(0, whole, step))
        return np.concatenate([part.reshape(-1, BLOCK, poses).max(1) for part in parts])

    def starts(self, query: Query, likeness: Likeness, count: int) -> tuple[Vectors, Float[np.ndarray, " start"]]:
        """Up to so many views, with the similarity of the pair of landmarks that gave each. The best is first."""
        poses, marks, similarities = self._nearest(query.codes, likeness, count)
        gains, is_mirrored = query.gains[poses] / self.sizes[marks], query.is_mirrored[poses]
        formula, anchors, c, p = self.formula, self.places[marks], self.c[marks], self.p[marks]
        is_flipped = is_mirrored & (not formula.is_mirrored and (self.mandelbrot or not formula.folds))
        anchors = np.where(is_mirrored & ~is_flipped, anchors.conj(), anchors)
        c = np.where(is_mirrored & formula.is_mirrored, c.conj(), c)
        # A turn by which the parameter plane repeats is a change of c instead.
        spins = np.exp(
            2j * np.pi * np.rint(np.angle(gains) * formula.plane_symmetry / (2 * np.pi)) / formula.plane_symmetry
        )
        vectors = view.placing(
            c * spins, anchors * spins, query.places[poses], gains / spins, self.depths[marks], query.stretch
        )
        view.set_pair(vectors, view.P_REAL, p - USUAL_P)
        vectors[:, view.FLIPPED], vectors[:, view.IS_OTHER] = is_flipped, formula is not QUADRATIC
        return vectors, similarities

    def _nearest(
        self, codes: Codes, best: Likeness, count: int
    ) -> tuple[Int[np.ndarray, " pair"], Int[np.ndarray, " pair"], np.ndarray]:
        if not best.size:
            return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
        # A plain landmark is like very many, and must not crowd out the others.
        best, whole = best - best.max(0) / 2, len(best) * BLOCK
        leaders = np.argpartition(best, -min(count, best.size), None)[-count:]
        blocks, poses = np.unravel_index(leaders, best.shape)
        scores = np.einsum("pbc,pc->pb", self.codes[:whole].reshape(len(best), BLOCK, -1)[blocks], codes[poses])
        order = np.argsort(-scores.max(1), kind="stable")
        return poses[order], (blocks * BLOCK + scores.argmax(1))[order], scores.max(1)[order]


def basis() -> Basis:
    return Basis(_stored("mean"), _stored("components"))


@functools.cache
def charted(mandelbrot: bool) -> list[Formula]:
    return [formula_of(text) for text in _stored(f"formulas.{mandelbrot}").tolist()]


@functools.cache
def chart(formula: Formula, mandelbrot: bool) -> Chart:
    """A formula that the file lacks is surveyed now, and roughly."""
    if formula not in charted(mandelbrot):
        parts = (
            survey.of_plane(formula, _FINEST_UNCHARTED)
            if mandelbrot
            else survey.of_julia_sets(formula, _UNCHARTED_SETS)
        )
        return Chart.of(formula, mandelbrot, list(parts))
    prefix = f"{charted(mandelbrot).index(formula)}.{mandelbrot}"
    with FILE.open("rb") as file, np.load(file) as arrays:
        places, sizes, depths, c, p, codes = (arrays[f"{prefix}.{name}"] for name in _ARRAYS)
    return Chart(formula, mandelbrot, places.astype(complex), sizes.astype(float), depths, c, p, _unit(codes.T))


def stored_arrays(coding: Basis, charts: Sequence[Chart]) -> Mapping[str, np.ndarray]:
    """What the file holds. Numbers are rounded as far as they can be, so that they pack well."""
    arrays = coding._asdict()
    for mandelbrot in (False, True):
        own = [each for each in charts if each.mandelbrot == mandelbrot]
        arrays[f"formulas.{mandelbrot}"] = np.array([each.formula.spelling for each in own])
        for index, each in enumerate(own):
            grid = 2 ** np.floor(np.log2(each.sizes / 8))
            values = (
                (np.rint(each.places / grid) * grid).astype(np.complex64),
                (2 ** (np.rint(16 * np.log2(each.sizes)) / 16)).astype(np.float32),
                each.depths.astype(np.int16),
                each.c.astype(np.complex64),
                each.p.astype(np.complex64),
                np.ascontiguousarray(np.rint(_LEVELS * each.codes.T), np.int8),
            )
            arrays |= {f"{index}.{mandelbrot}.{name}": value for name, value in zip(_ARRAYS, values, strict=True)}
    return arrays


@functools.cache
def _stored(name: str) -> np.ndarray:
    with FILE.open("rb") as file, np.load(file) as arrays:
        return arrays[name]


def _unit(vectors: np.ndarray) -> Codes:
    vectors = np.ascontiguousarray(vectors, np.float32)
    return vectors / (np.sqrt(np.einsum("lc,lc->l", vectors, vectors)) + np.float32(1e-6))[:, None]
