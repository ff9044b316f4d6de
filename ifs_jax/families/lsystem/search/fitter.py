"""Fits systems to one picture's ink, from a first pose to a finished finding."""

import cmath
import dataclasses
from collections.abc import Sequence

import cv2
import numpy as np
from scipy.optimize import minimize_scalar

from ifs_jax.families.lsystem import raster
from ifs_jax.families.lsystem.raster import Pose
from ifs_jax.families.lsystem.search import verdict
from ifs_jax.families.lsystem.search.colours import coloured
from ifs_jax.families.lsystem.search.fit import Fit, Level, bending_rate, displacement, with_angle
from ifs_jax.families.lsystem.search.line_drawing import LineDrawing
from ifs_jax.families.lsystem.search.shortlist import best_poses
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.inference.answer import RUNNERS_UP, Finding

# A free angle can mimic blur, so it replaces a plainer one only if it leaves less than this share of the misfit.
_WORTHWHILE = 0.65
# As a share of the figure's diameter.
_HAIR = 0.002
_HAIR_DEGREES = 0.2
_PLAIN_TURN = cmath.pi / 12
# A bend that makes another figure, as a share of the figure's spread.
_OTHER_FIGURE = 0.015
# Above this bending rate, only angles too near the indexed one to show from afar can be reached.
_SCRAMBLED = 0.3


class Fitter:
    def __init__(self, ink: LineDrawing) -> None:
        self.ink = ink
        self.coarse, self.middle = (
            (Level(ink, 170, 0.8), Level(ink, 340, 0.8))
            if ink.is_dense
            else (Level(ink, 80, 0.9), Level(ink, 190, 0.8))
        )
        self.fine = Level(ink, max(ink.amounts.shape), 0.8)

    def fills_own_frame(self, system: LSystem) -> bool:
        """Whether the system, where it says it lies, has about the ink's width and height."""
        strokes = system.screen_strokes()
        pose, _ = self.ink.from_picture(system.pose(strokes, *self.ink.picture_shape), 0)
        low, high = raster.bounds(strokes, complex(pose.scale))
        _, _, width, height = cv2.boundingRect(self.ink.inked.view(np.uint8))
        return abs(high - low - complex(width, height)) < 0.03 * self.ink.diameter + 3

    def in_own_framing(self, system: LSystem) -> Fit:
        """Scored where the system itself says it lies, which for a catalogue entry is the paper's framing."""
        shape = self.ink.picture_shape
        pose = system.pose(system.screen_strokes(), *shape)
        return self.fine.refine(Fit(system, *self.ink.from_picture(pose, system.line_width * max(shape))), 0)

    def roughly(self, start: Fit) -> Fit:
        return self.coarse.refine(self.coarse.weighed(start), 2)

    def from_scratch(self, system: LSystem) -> Fit:
        fits = map(self.roughly, best_poses(system, self.ink, 8 if self.ink.is_dense else 4))
        return self.middle.refine(min(fits, key=lambda fit: fit.misfit), 3)

    def closely(self, fit: Fit) -> Fit:
        """`fit` comes from `roughly`."""
        straight = self.middle.refine(fit, 2)
        if bending_rate(fit.system) > _SCRAMBLED:
            return straight
        bent = self.coarse.refine(fit, 3, free_angle=True)
        if bent.misfit > 0.9 * fit.misfit:
            return straight
        bent = dataclasses.replace(bent, prior_cost=max(bent.prior_cost, 2 + bent.prior_cost % 1))
        return _bent_if_worthwhile(straight, self.middle.refine(bent, 3, free_angle=True))

    def exactly(self, fit: Fit, free_angle: bool = True) -> Fit:
        def at_width(octaves: float) -> Fit:
            return self.fine.refine(dataclasses.replace(fit, line_width=fit.line_width * 2**octaves), 0)

        found = minimize_scalar(lambda octaves: -at_width(octaves).score, bounds=(-3, 1), options={"xatol": 0.3})
        fit = self.fine.refine(at_width(found.x), 2, weigh=False)
        if not free_angle:
            return fit
        return _bent_if_worthwhile(fit, self.fine.refine(fit, 3, weigh=False, free_angle=True))

    def unstretched(self, fit: Fit, free_angle: bool = True) -> Fit:
        """With equal axes, unless the picture calls for others. A flat figure hardly shows its stretch."""
        scale, _, stretch = fit.pose
        if 1 / 1.15 < stretch < 1.15 or self.ink.diameter > 6 * self.ink.sketch.frame.size:
            # The size is kept along the figure's longer side.
            is_wide = self.ink.amounts.shape[1] > self.ink.amounts.shape[0]
            even = self._reposed(fit, scale * stretch**is_wide)
            if fit.is_stretched:
                even = self.middle.refine(even, 3, weigh=False, free_angle=free_angle, free_stretch=False)
            even = self.fine.refine(
                even, 2, weigh=False, free_angle=free_angle and fit.is_stretched, free_stretch=False
            )
            if 1 - even.score < 1.1 * (1 - fit.score) + 1e-3:
                fit = even
        return fit

    def with_round_angle(self, fit: Fit) -> Fit:
        """The plainest angle that the picture cannot tell from the fitted one."""
        strokes = fit.system.screen_strokes()
        for unit in (5, 1, 0.5, 0.1, 0.01, 0.001):
            angle = round(round(fit.system.angle / unit) * unit, 3)
            if angle == fit.system.angle:
                break
            if (moved := displacement(fit, strokes, angle)) < 2:
                rounded = with_angle(fit, strokes, angle)[0]
                rounded = self.fine.refine(rounded, 2, weigh=False, free_stretch=fit.pose.stretch != 1)
                # Parting retraced strokes by a hair looks like the heavier line that most programs draw there.
                is_hair = moved < _HAIR * self.ink.diameter and abs(angle - fit.system.angle) < _HAIR_DEGREES
                slack = 0.015 if unit >= 1 and is_hair else 0
                is_as_good = 1 - fit.score + slack > (_WORTHWHILE if unit >= 1 else 0.9) * (1 - rounded.score)
                if is_as_good and (is_hair or rounded.score > fit.score - 0.015):
                    return rounded
        return fit

    def _reposed(self, fit: Fit, scale: complex, stretch: float = 1.0) -> Fit:
        centre = self.ink.sketch.frame.centre
        return dataclasses.replace(fit, pose=Pose(scale, 0j, stretch).pinned(fit.pose.undo(centre), centre))

    def _levelled(self, fit: Fit) -> Fit:
        """Without a tilt that is only noise, and would show at print size."""
        scale, _, stretch = fit.pose
        plain = cmath.rect(abs(scale), round(cmath.phase(scale) / _PLAIN_TURN) * _PLAIN_TURN)
        level = self.fine.refine(self._reposed(fit, plain, stretch), 0)
        return level if level.score > fit.score - 1e-3 else fit

    def _angle_rivals(self, fit: Fit) -> list[Fit]:
        """A stretch can make up for a wrong angle, above all in a slender figure."""
        if not fit.is_stretched or (rate := bending_rate(fit.system)) < 1e-6:
            return []
        strokes, change = fit.system.screen_strokes(), _OTHER_FIGURE / rate
        bent = (with_angle(fit, strokes, fit.system.angle + sign * change)[0] for sign in (1, -1))
        return [self.fine.refine(self.middle.refine(rival, 2, weigh=False), 2, weigh=False) for rival in bent]

    def finding(self, fits: Sequence[Fit], may_be_plain: bool = False) -> Finding:
        """The first fit is the answer, and the others are its rivals."""
        best, ink = self._levelled(fits[0]), self.ink
        comparison = verdict.compare(ink, best)
        matches = (
            comparison.passes
            and verdict.shows_strokes(best, ink.diameter)
            and not ink.is_solid_shape
            and (may_be_plain or not verdict.is_plain_shape(best))
            and not verdict.is_ambiguous(ink, fits[0], [*fits[1:], *self._angle_rivals(best)])
        )
        others = () if matches else tuple(map(self._placed, fits[1 : 1 + RUNNERS_UP]))
        stroke = abs(best.pose.scale) / ink.reduction
        return Finding(self._placed(best), comparison.detail, bool(matches), others, stroke)

    def _placed(self, fit: Fit) -> LSystem:
        ink = self.ink
        return coloured(ink, fit).placed(*ink.in_picture(fit.pose, fit.line_width), *ink.picture_shape)


def _bent_if_worthwhile(straight: Fit, bent: Fit) -> Fit:
    return bent if bent.misfit < 0.9 * straight.misfit else straight
