"""Reads the ink's colour, or its colours along the curve, off a picture that a system has been fitted to."""

import dataclasses

import numpy as np

from ifs_jax.families.lsystem import raster
from ifs_jax.families.lsystem.search.fit import Fit
from ifs_jax.families.lsystem.search.line_drawing import LineDrawing
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.pictures.imaging import blur
from ifs_jax.systems.fields import hex_colour

_STOPS = 16
# A gradient must leave less than this share of what one colour leaves unexplained.
_WORTHWHILE = 0.5
_LEAST_RANGE = 40


def coloured(ink: LineDrawing, fit: Fit) -> LSystem:
    """Thin lines never reach their full colour, so it is worked out from how much they tint the picture in all."""
    drawing = (fit.system.screen_strokes(), fit.pose, fit.line_width, ink.amounts.shape)
    shares = raster.coverage(*drawing, fine=False)
    plain = ink.tints.sum((0, 1)) / max(shares.sum(), 1e-6)
    system = dataclasses.replace(
        fit.system, ink=hex_colour(ink.background + plain), background=hex_colour(ink.background)
    )
    # Blurred, so that a line a little beside its place still counts.
    on_line = shares > 0
    shares, tints = blur(shares, 1)[on_line], blur(ink.tints, 1)[on_line]
    stops = np.rint(raster.progress(*drawing)[on_line] * ((_STOPS - 1) / 255)).astype(int)
    weights = np.bincount(stops, shares**2, _STOPS)
    if np.count_nonzero(weights) < _STOPS / 2:
        return system
    sums = np.transpose([np.bincount(stops, shares * channel, _STOPS) for channel in tints.T])
    # Stretches that later strokes hide take the colours beside them.
    seen = np.flatnonzero(weights)
    ramp = np.transpose([np.interp(range(_STOPS), seen, channel[seen] / weights[seen]) for channel in sums.T])
    graded, even = (
        np.square(tints - shares[:, None] * colours).sum() for colours in (ramp[stops], sums.sum(0) / weights.sum())
    )
    if graded > _WORTHWHILE * even or np.ptp(ramp, axis=0).max() < _LEAST_RANGE:
        return system
    return dataclasses.replace(system, gradient=tuple(map(hex_colour, ink.background + ramp)))
