"""From maps in the figure's plane to the system that the user gets: placed on the picture, and in its look."""

import dataclasses
from typing import Any

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from ifs_jax.families.affine.attractor import Maps, Matrices, Matrix, as_rows, seen_through
from ifs_jax.families.affine.search.point_set import PointSet
from ifs_jax.families.affine.search.verdict import AttractorCheck
from ifs_jax.families.affine.system import Affine, frame_to_pixels
from ifs_jax.inference.answer import Finding
from ifs_jax.pictures.imaging import blur, detail_correlation
from ifs_jax.systems.fields import Plane, hex_colour

_DECIMALS = 5
# A trial sees only which pixels are inked, and so may take a close weave of lines for a solid tile.
_LEAST_SCORE = 0.5
# A map's probability beside its share of the area, and a dot beside the figure.
_LEAST_USE, _WIDEST_DOT = 0.05, 0.0125
_MOST_POINTS, _POINTS_FOR_COLOURS = 5_000_000, 1_000_000
# Out of 255. Maps whose inks differ by less share one.
_SAME_INK = 60


def finding(trial: AttractorCheck, classic: tuple[Affine, Matrix] | None = None, maps: Maps | None = None) -> Finding:
    """`classic` is a catalogue entry and its view in the figure's plane. `maps` have probabilities that stand."""
    figure = trial.figure
    height, width = figure.marks.picture_shape
    to_frame = np.linalg.solve(frame_to_pixels(height, width), figure.to_picture)
    shades, makers, look, weights = _look(trial)
    weights = weights if maps is None else maps[:, 6]
    system = Affine(
        _rounded(as_rows(seen_through(to_frame, trial.matrices), weights), _DECIMALS), view=_view(np.eye(3))
    )
    if classic:
        entry, view = classic
        system = dataclasses.replace(system, name=entry.name, source=entry.source)
        # A stretched fern is still that fern, but stretching turns a regular figure into another.
        if _keeps_angles(view[None]) or not _keeps_angles(entry.matrices):
            rows = as_rows(entry.matrices, entry.probabilities if weights is None else weights)
            system = dataclasses.replace(system, maps=_rounded(rows, 7), view=_view(to_frame @ view))
    system = dataclasses.replace(
        system,
        aspect=width / height,
        ink=_inks(figure, shades, makers, len(trial.matrices)),
        background=hex_colour(figure.marks.background),
        **look,
    )
    sigma = max(0.8, figure.extent / 500, figure.dot / 3) * (2 if "points" in look else 1)
    score = detail_correlation(figure.amounts, shades, sigma)
    is_shown = weights is None or _cloud_shows_maps(trial, weights, bool(classic))
    return Finding(system, score, trial.matches and score >= _LEAST_SCORE and is_shown, stroke=0.0)


def _cloud_shows_maps(trial: AttractorCheck, weights: Float[np.ndarray, " map"], is_classic: bool) -> bool:
    """Not a map that draws next to nothing, nor free maps under dots much wider than their tolerance."""
    areas = abs(np.linalg.det(trial.matrices))
    are_all_drawn = (weights * areas.sum() >= _LEAST_USE * areas * weights.sum()).all()
    return bool(are_all_drawn and (is_classic or trial.figure.dot <= _WIDEST_DOT * trial.figure.extent))


def _look(
    trial: AttractorCheck,
) -> tuple[Plane, UInt8[np.ndarray, "height width"], dict[str, Any], Float[np.ndarray, " map"] | None]:
    """The redrawing in the figure's plane, the map behind each pixel, the fields of its look, and the probabilities."""
    figure = trial.figure
    side = max(figure.marks.picture_shape) / figure.to_picture[0, 0]
    dot = figure.dot if figure.dot > 1 else 0.0
    drawn = dataclasses.replace(trial.system, iterations=trial.depth, dot=min(dot / max(figure.shape), 0.1))
    if trial.matches:
        shades, makers = drawn.coverage(*figure.shape)
        whole = shades / np.float32(255)
    else:
        # Maps that miss mostly overlap much, and an exact drawing of those takes a second.
        whole, makers = trial.inked, dataclasses.replace(drawn, points=_POINTS_FOR_COLOURS).coverage(*figure.shape)[1]
    look: dict[str, Any] = {"dot": round(min(dot / side, 0.1), 5), "iterations": trial.depth}
    error = _unexplained(figure.amounts, whole)
    if trial.depth or error < 0.01 or (shading := trial.shading).error > 0.7 * error:
        return whole, makers, look, None
    # The faintest marks are single points.
    amounts = figure.marks.amounts
    peaks = amounts[figure.marks.inked & (amounts == cv2.dilate(amounts, np.ones((3, 3))))]
    opacity = float(np.quantile(peaks, 0.1).clip(0.02, 1))
    opacity = 1.0 if opacity > 0.85 else round(opacity, 2)
    area = max(np.pi / 4 * dot**2, figure.to_picture[0, 0] ** -2)
    points = float(f"{shading.exposure * max(shading.gain, 1) / opacity / area:.2g}")
    return (
        shading.tone,
        makers,
        look | {"points": int(np.clip(points, 1, _MOST_POINTS)), "opacity": opacity},
        shading.maps[:, 6],
    )


def _unexplained(amounts: Plane, drawn: Plane) -> float:
    first, second = blur(amounts, 1), blur(drawn, 1)
    return 1 - float((first * second).sum() ** 2 / (np.square(first).sum() * np.square(second).sum() + 1e-12))


def _inks(
    figure: PointSet, shades: Plane, makers: UInt8[np.ndarray, "height width"], count: int
) -> str | tuple[str, ...]:
    """The colour of each map's strongest ink."""
    tints = cv2.resize(figure.marks.tints, figure.shape[::-1], interpolation=cv2.INTER_NEAREST)
    strengths = np.linalg.norm(tints, axis=2) * (shades > 0)

    def colour(strengths: Plane) -> Float[np.ndarray, " 3"]:
        strong = strengths >= (np.quantile(strengths[strengths > 0], 0.7) if strengths.any() else 0)
        return np.median(tints[strong], axis=0)

    inks = np.array([colour(strengths * (makers == maker)) for maker in range(count)])
    hues = inks / (np.linalg.norm(inks, axis=1, keepdims=True) + 1e-6)
    if 255 * np.ptp(hues, axis=0).max() < _SAME_INK:
        return hex_colour(figure.marks.background + colour(strengths))
    return tuple(hex_colour(figure.marks.background + ink) for ink in inks)


def _keeps_angles(matrices: Matrices) -> bool:
    longer, shorter = np.linalg.svd(matrices[:, :2, :2], compute_uv=False).T
    return bool((shorter > 0.995 * longer).all())


def _rounded(maps: Maps, decimals: int) -> Any:
    return (np.column_stack([maps[:, :6].round(decimals), maps[:, 6].round(4)]) + 0.0).tolist()


def _view(matrix: Matrix) -> Any:
    return [float(f"{value:.6g}") + 0.0 for value in as_rows(matrix[None])[0, :6]]
