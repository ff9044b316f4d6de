"""The score and the verdict, by which a system of any family is held against a picture.

Both compare the directions of edges, from the structure tensor. An edge's strength levels off, so that a faint filament
counts like a bold outline and the colours hardly matter. What is tolerable comes from the system itself: a second
drawing of it, resampled, shows how much rounding and chance alone change.
"""

import functools

import cv2
import numpy as np
from jaxtyping import Float
from PIL import Image

from ifs_jax.families import family_named
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.gauss_newton import damped_step
from ifs_jax.pictures.imaging import blur, detail_correlation, structure_tensor
from ifs_jax.pictures.region import Region
from ifs_jax.systems import System

# Each edge's doubled angle, as a vector of length up to 1.
Edges = Float[np.ndarray, "height width 2"]

# Below this score, a system does not resemble the picture.
_LEAST_RESEMBLANCE = 0.5
# In pixels of the finest octave, how far a plain shape's edges keep their direction.
_STRAIGHT = 4
# The longer side at which a system is drawn, at most, and those at which edges are compared.
_DRAWN_SIZE, _SCALES = 800, (400, 200, 100)
# An edge with this share of the mean energy has half its full length.
_HALF_STRENGTH = 0.1
# A match agrees with the picture at least this well, beside how well it agrees with its own second drawing.
_LEAST_AGREEMENT = 0.76
# How much of one place a match may ink where the picture is bare, and how much difference there is worth a mention.
_MOST_UNFOUNDED, _VISIBLE = 0.3, 0.2
# A bend counts if it moves edges by this many pixels of the finest octave, and explains this share of what differs.
_BEND, _BENT_SHARE = 0.12, 0.02
# A place is this many pixels of the finest octave in radius. It may differ this many times as much as by chance.
_PLACE, _BY_CHANCE = 3, 2
_CHOOSING_SIZE = 1024
# Between matches that are about as close, one of strokes is the better only if they are this many pixels long.
_HEAD_START, _VISIBLE_STROKE = 0.02, 4


class Verifier:
    """It holds a region's edges, and those of each system that it has drawn."""

    def __init__(self, region: Region) -> None:
        self._picture = region.picture
        self._drawings: dict[System, list[Edges]] = {}

    def score(self, system: System) -> float:
        """From 0 for an unrelated picture to 1: the cosine between the edge fields, averaged over three octaves."""
        return max(float(np.mean(list(map(_cosine, self._own, self._drawn(system))))), 0.0)

    def resembles(self, system: System) -> bool:
        """A few straight or smooth edges are easy to come near. So the system may leave at most twice as much
        unexplained as the plain account, that every edge runs straight on for a few pixels.
        """
        own = self._own[0]
        straightness = np.linalg.norm(blur(own, _STRAIGHT), axis=2).sum() / (np.linalg.norm(own, axis=2).sum() + 1e-9)
        return self.score(system) >= max(_LEAST_RESEMBLANCE, 1 - 2 * (1 - float(straightness)))

    def confirms(self, finding: Finding) -> bool:
        """Whether the finest octave agrees overall, with no bend, and in the worst place."""
        own, drawn = self._own[0], self._drawn(finding.system)[0]
        agreement = _cosine(own, drawn)
        if agreement < _LEAST_AGREEMENT and agreement < _LEAST_AGREEMENT * _cosine(drawn, self._twin(finding.system)):
            return False
        # A drawing that is mostly chance is as near to any picture as to its twin.
        if self.score(finding.system) < _LEAST_RESEMBLANCE or _is_bent(own, drawn):
            return False
        # Bands of colour may differ with the palette, but ink is there or not. Clutter only adds to the picture.
        if finding.stroke is None or (unfounded := _unmatched(drawn, own)).max() <= _MOST_UNFOUNDED:
            return True
        return bool((unfounded - _BY_CHANCE * _unmatched(drawn, self._twin(finding.system))).max() <= _MOST_UNFOUNDED)

    def worst_place(self, system: System) -> tuple[float, float] | None:
        """Where the drawing differs most, in shares of the width and height, if it clearly does anywhere."""
        drawn = self._drawn(system)[0]
        found, by_chance = (
            blur(np.square(drawn - other).sum(2), _PLACE) for other in (self._own[0], self._twin(system))
        )
        _, excess, _, (column, row) = cv2.minMaxLoc(found - _BY_CHANCE * by_chance)
        return ((column + 0.5) / found.shape[1], (row + 0.5) / found.shape[0]) if excess > _VISIBLE else None

    def _drawn(self, system: System) -> list[Edges]:
        if system not in self._drawings:
            self._drawings[system] = self._octaves(system.picture(min(max(self._picture.size), _DRAWN_SIZE)))
        return self._drawings[system]

    def _twin(self, system: System) -> Edges:
        """The finest octave of a second drawing, with other random points and half a pixel aside."""
        aside = 0.5 + 0.5 / min(max(self._picture.size), _SCALES[0])
        return self._drawn(family_named(system.family).resampled(system).zoomed(1, (aside, aside)))[0]

    @functools.cached_property
    def _own(self) -> list[Edges]:
        return self._octaves(self._picture)

    def _octaves(self, picture: Image.Image) -> list[Edges]:
        pixels, fields = np.asarray(picture), []
        for scale in _SCALES:
            factor = min(scale / max(self._picture.size), 1)
            shape = [max(round(side * factor), 1) for side in self._picture.size]
            pixels = cv2.resize(pixels, shape, interpolation=cv2.INTER_AREA)
            fields.append(_edges(pixels.astype(np.float32)))
        return fields


def merit_among_matches(picture: Image.Image, finding: Finding) -> float:
    """Matches of two families differ only in detail that is too fine for the score."""
    redrawing = finding.system.picture(min(max(picture.size), _CHOOSING_SIZE))
    first, second = (np.asarray(each.convert("L"), np.float32) for each in (picture.resize(redrawing.size), redrawing))
    likeness = detail_correlation(first, second, max(redrawing.size) / 700 + 0.4)
    return likeness + (_HEAD_START * np.sign(finding.stroke - _VISIBLE_STROKE) if finding.stroke else 0)


def _edges(pixels: Float[np.ndarray, "height width 3"]) -> Edges:
    tensor = structure_tensor(pixels)
    energy = tensor[..., 2:]
    return tensor[..., :2] / (energy + _HALF_STRENGTH * energy.mean() + 1e-3)


def _unmatched(first: Edges, second: Edges) -> Float[np.ndarray, "height width"]:
    """Place by place, the strength of the first's edges that the second has nothing on or beside."""
    one, other = (np.hypot(each[..., 0], each[..., 1]) for each in (first, second))
    return blur(np.maximum(one - cv2.dilate(other, np.ones((3, 3))), 0), _PLACE)


def _is_bent(own: Edges, drawn: Edges) -> bool:
    """Whether the picture is the drawing with a slight bend, as a slightly different formula or a look-alike gives.

    The bend is z^2, beside any affine map, and is fitted by one step of Lucas and Kanade's method.
    """
    if min(own.shape[:2]) < 2:
        return False
    own, drawn = blur(own, 1), blur(drawn, 1)
    down, right = (each[::2, ::2] for each in np.gradient((own + drawn) / 2, axis=(0, 1)))
    energy = (down * down + right * right).sum(2)
    if len((pixels := np.nonzero(energy > 0.03 * energy.mean()))[0]) < 100:
        return False
    z, slopes = pixels[1] + 1j * pixels[0], right[pixels] - 1j * down[pixels]
    z = (z - z.mean()) / z.std()
    design = np.stack(
        [(slopes * (unit * move)[:, None]).real.ravel() for move in (z**0, z, z.conj(), z * z) for unit in (1, 1j)], 1
    )
    residuals = (own - drawn)[::2, ::2][pixels].ravel()
    curvature, gradient = design.T @ design, design.T @ residuals
    affine, bent = (
        gradient[:count] @ damped_step(curvature[:count, :count], gradient[:count], 1e-6) for count in (6, 8)
    )
    return bent - affine > max(_BEND**2 * energy[pixels].sum() / 2, _BENT_SHARE * (residuals @ residuals - affine))


def _cosine(first: Edges, second: Edges) -> float:
    return float(np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))
