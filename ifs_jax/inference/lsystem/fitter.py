"""Fits systems to one picture's ink, from a first pose to a finished finding."""

import cmath
import dataclasses
from collections.abc import Callable, Sequence

from scipy.optimize import minimize_scalar

from ifs_jax.inference.answer import Finding
from ifs_jax.inference.lsystem import signature, verdict
from ifs_jax.inference.lsystem.fit import Fit, Level, displacement, with_angle
from ifs_jax.inference.lsystem.ink import Ink
from ifs_jax.inference.lsystem.shortlist import best_poses
from ifs_jax.systems import LSystem
from ifs_jax.systems.fields import hex_colour
from ifs_jax.systems.raster import Pose

# A free angle can mimic blur, so it replaces a plainer one only if it leaves less than this share of the misfit.
_WORTHWHILE = 0.65
# As a share of the figure's radius.
_HAIR = 0.004
_HAIR_DEGREES = 0.2
_PLAIN_TURN = cmath.pi / 12


class Fitter:
    def __init__(self, ink: Ink) -> None:
        self.ink, self.signature = ink, signature.of_marks(ink.inked)
        self.coarse, self.middle = Level(ink, 80, 0.9), Level(ink, 170, 0.8)
        self.fine = Level(ink, max(ink.amounts.shape), 0.8)

    def in_own_framing(self, system: LSystem) -> Fit:
        """Scored where the system itself says it lies, which for a catalogue entry is the paper's framing."""
        shape = self.ink.picture_shape
        pose = system.pose(system.screen_strokes(), *shape)
        return self.fine.refine(Fit(system, *self.ink.from_picture(pose, system.line_width * max(shape))), 0)

    def roughly(self, start: Fit) -> Fit:
        return self.coarse.refine(self.coarse.weighed(start), 2)

    def from_scratch(self, system: LSystem) -> Fit:
        fits = map(self.roughly, best_poses(system, self.signature, 3))
        return self.middle.refine(max(fits, key=lambda fit: fit.score), 3)

    def closely(self, fit: Fit) -> Fit:
        return _bent_if_worthwhile(self.middle.refine(fit, 2), lambda fit: self.middle.refine(fit, 3, free_angle=True))

    def exactly(self, fit: Fit, free_angle: bool = True) -> Fit:
        fit = self.fine.refine(fit, 2)

        def at_width(octaves: float) -> Fit:
            return self.fine.refine(dataclasses.replace(fit, line_width=fit.line_width * 2**octaves), 0)

        found = minimize_scalar(lambda octaves: -at_width(octaves).score, bounds=(-3, 1), options={"xatol": 0.2})
        fit = self.fine.refine(at_width(found.x), 2, weigh=False)
        if not free_angle:
            return fit
        fit = _bent_if_worthwhile(fit, lambda fit: self.fine.refine(fit, 2, weigh=False, free_angle=True))
        return self._with_round_angle(fit)

    def _with_round_angle(self, fit: Fit) -> Fit:
        """The plainest angle that the picture cannot tell from the fitted one."""
        strokes = fit.system.screen_strokes()
        for unit in (5, 1, 0.5, 0.1, 0.01, 0.001):
            angle = round(round(fit.system.angle / unit) * unit, 3)
            if angle == fit.system.angle:
                break
            if (moved := displacement(fit, strokes, angle)) < 2:
                rounded = self.fine.refine(with_angle(fit, strokes, angle)[0], 2, weigh=False)
                # Parting retraced strokes by a hair looks like the heavier line that most programs draw there.
                is_hair = moved < _HAIR * self.signature.radius and abs(angle - fit.system.angle) < _HAIR_DEGREES
                slack = 0.015 if unit >= 1 and is_hair else 0
                if 1 - fit.score + slack > (_WORTHWHILE if unit >= 1 else 0.9) * (1 - rounded.score):
                    return rounded
        return fit

    def _squared_up(self, fit: Fit) -> Fit:
        """Without a stretch or a tilt that is only noise, and would show at print size."""
        scale, origin, stretch = fit.pose
        pivot = self.signature.centre - origin
        pivot = complex(pivot.real / stretch, pivot.imag) / scale
        plain = cmath.rect(abs(scale) * stretch**0.5, round(cmath.phase(scale) / _PLAIN_TURN) * _PLAIN_TURN)
        for choice in (plain, scale * stretch**0.5):
            squared = self.fine.refine(
                dataclasses.replace(fit, pose=Pose(choice, self.signature.centre - choice * pivot)), 0
            )
            if squared.score > fit.score - 1e-3:
                return squared
        return fit

    def finding(self, fits: Sequence[Fit]) -> Finding:
        best, ink = self._squared_up(fits[0]), self.ink
        comparison = verdict.compare(ink, best)
        matches = comparison.passes and verdict.shows_strokes(best, 2 * self.signature.radius)
        matches = matches and not ink.is_solid_shape and not verdict.is_ambiguous(ink, fits[0], fits[1:])
        # Thin lines never reach their full colour, which follows from how much ink there is.
        colour = ink.background + (ink.colour - ink.background) * comparison.strength
        coloured = dataclasses.replace(best.system, ink=hex_colour(colour), background=hex_colour(ink.background))
        placed = coloured.placed(*ink.in_picture(best.pose, best.line_width), *ink.picture_shape)
        return Finding(placed, comparison.detail, matches)


def _bent_if_worthwhile(fit: Fit, bend: Callable[[Fit], Fit]) -> Fit:
    bent = bend(fit)
    return bent if 1 - bent.score < _WORTHWHILE * (1 - fit.score) else fit
