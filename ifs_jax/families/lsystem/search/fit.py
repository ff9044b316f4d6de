"""Lays an L-system's drawing on a picture's ink, by Gauss-Newton steps on its pose and angle."""

import cmath
import dataclasses
import functools
import math

import cv2
import numpy as np
from jaxtyping import Complex

from ifs_jax.families.lsystem import raster
from ifs_jax.families.lsystem.raster import Pose
from ifs_jax.families.lsystem.search.line_drawing import LineDrawing
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.inference.gauss_newton import damped_step
from ifs_jax.pictures.foreground import reduced
from ifs_jax.pictures.imaging import blur, correlation
from ifs_jax.systems.fields import Plane

Strokes = Complex[np.ndarray, "stroke 2"]

# Evens out faint and strong ink, so that a lone line counts beside a dense core, without amplifying noise near zero.
_TOE = 0.03
# Unequal axes are the rarer case, so a stretched fit must do this much better than a plain one.
_STRETCH_HANDICAP = 1.15
_SLIGHT_STRETCH = 0.02
_LONGEST_STEP = 2.0
# A step that changes the misfit by less than this share is the last.
_SETTLED = 0.02
# What a stroke and a call cost, in pixels drawn.
_STROKE, _CALL = 0.6, 12_000


@dataclasses.dataclass(frozen=True)
class Fit:
    """`pose` and `line_width` are in the pixels of the line drawing."""

    system: LSystem
    pose: Pose
    line_width: float = 1.0
    score: float = 0.0
    # See `SignatureTable.prior_cost`. It decides between descriptions of one figure.
    prior_cost: float = 3.0

    @property
    def is_stretched(self) -> bool:
        return abs(math.log(self.pose.stretch)) > _SLIGHT_STRETCH

    @property
    def misfit(self) -> float:
        return (1 - self.score) * (_STRETCH_HANDICAP if self.is_stretched else 1)


class Level:
    """The ink at one resolution, `extent` pixels across at most."""

    def __init__(self, ink: LineDrawing, extent: int, sigma: float) -> None:
        self._factor, self._sigma = min(extent / max(ink.amounts.shape), 1), sigma
        amounts = reduced(ink.amounts, self._factor)
        self._total, self._tally = float(amounts.sum()), ink.tally
        self._target = self._soften(amounts)

    def refine(
        self, fit: Fit, steps: int, weigh: bool = True, free_angle: bool = False, free_stretch: bool = True
    ) -> Fit:
        """The best fit met within `steps` steps. `weigh` also sets the line width so that the total ink agrees."""
        strokes, best = fit.system.screen_strokes(), fit
        for step in range(steps + 1):
            shares = self._coverage(strokes, fit)
            drawn = self._soften(shares)
            fit = dataclasses.replace(fit, score=correlation(drawn, self._target))
            has_settled = step > 0 and abs(fit.score - best.score) < _SETTLED * (1 - best.score)
            if step == 0 or fit.score > best.score:
                best = fit
            if step == steps or fit.score == 0 or has_settled:
                break
            fit, strokes = self._step(fit, strokes, drawn, free_angle, free_stretch)
            if weigh:
                fit = self._reweighed(fit, shares)
        return best

    def weighed(self, fit: Fit) -> Fit:
        """With about the right line width. Steps taken at a wrong one shrink or swell the figure to make up for it."""
        strokes = fit.system.screen_strokes()
        for _ in range(2):
            fit = self._reweighed(fit, self._coverage(strokes, fit))
        return fit

    def _reweighed(self, fit: Fit, shares: Plane) -> Fit:
        # Where lines overlap, ink grows more slowly than their width.
        overlap = float(np.square(shares).sum() / (shares.sum() + 1e-6))
        ratio = np.clip(self._total / (shares.sum() + 1e-6), 0.1, 10) ** (1 + overlap)
        # Lines much thicker than the turtle's step are slow to draw, and could not be a match.
        widest = min(max(abs(fit.pose.scale), 6), 24)
        return dataclasses.replace(fit, line_width=float(np.clip(fit.line_width * ratio, 0.08, widest)))

    def _coverage(self, strokes: Strokes, fit: Fit) -> Plane:
        pose, width = fit.pose.magnified(self._factor), fit.line_width * self._factor
        self._tally.add(self._target.size + _STROKE * len(strokes) + _CALL)
        return raster.coverage(strokes, pose, width, self._target.shape, fine=False)

    def _soften(self, amounts: Plane) -> Plane:
        return np.sqrt(blur(amounts, self._sigma) + _TOE) - _TOE**0.5

    @functools.cached_property
    def _grid(self) -> tuple[Plane, Plane, float]:
        height, width = self._target.shape
        reach = max(height, width) / 2
        y, x = np.mgrid[:height, :width].astype(np.float32)
        return (x + 0.5 - width / 2) / reach, (y + 0.5 - height / 2) / reach, reach

    def _step(
        self, fit: Fit, strokes: Strokes, drawn: Plane, free_angle: bool, free_stretch: bool
    ) -> tuple[Fit, Strokes]:
        gain = float(self._target.sum() / drawn.sum())
        # The mean of both images' gradients converges from further off than either's.
        both = (self._target / gain + drawn) / 2
        dx, dy = (cv2.Sobel(both, cv2.CV_32F, *order, ksize=1, scale=-0.5) for order in ((1, 0), (0, 1)))
        x, y, reach = self._grid
        stretch = float(fit.pose.stretch)
        # Each of the first five moves the figure's edge by about a pixel: right, down, larger, round, wider.
        columns = [dx, dy, dx * x + dy * y, dy * x / stretch - dx * y * stretch, dx * x * free_stretch, drawn]
        nudge = _angle_nudge(fit, strokes, 0.5 / self._factor) if free_angle else 0.0
        if nudge:
            nudged, nudged_strokes = with_angle(fit, strokes, fit.system.angle + nudge)
            columns.append(self._soften(self._coverage(nudged_strokes, nudged)) - drawn)
        design = np.stack(columns).reshape(len(columns), -1)
        normal, residual = (design @ design.T).astype(float), (self._target / gain - drawn).ravel()
        change = damped_step(normal, design @ residual, 1e-3 * np.trace(normal[:2, :2]) + 1e-9)
        if nudge:
            fit, strokes = with_angle(fit, strokes, fit.system.angle + nudge * float(np.clip(change[6], -4, 4)))

        right, down, larger, turn, wider = np.clip(change[:5], -_LONGEST_STEP, _LONGEST_STEP).tolist()
        middle = complex(*self._target.shape[::-1]) / 2
        before = fit.pose.magnified(self._factor)
        scale = before.scale * cmath.exp(complex(larger, turn) / reach)
        pose = Pose(scale, 0j, stretch * math.exp(wider / reach)).pinned(
            before.undo(middle), middle + complex(right, down)
        )
        return dataclasses.replace(fit, pose=pose.magnified(1 / self._factor)), strokes


def with_angle(fit: Fit, strokes: Strokes, angle: float) -> tuple[Fit, Strokes]:
    """The same grammar at another angle, posed so that its strokes move as little as possible."""
    system = dataclasses.replace(fit.system, angle=angle)
    bent = system.screen_strokes()
    old, new = _some_points(strokes), _some_points(bent)
    centred = new - new.mean()
    spin = np.vdot(centred, old) / (np.vdot(centred, centred) + 1e-12)
    origin = fit.pose.apply(old.mean() - spin * new.mean())
    pose = Pose(complex(fit.pose.scale * spin), complex(origin), fit.pose.stretch)
    return dataclasses.replace(fit, system=system, pose=pose), bent


def displacement(fit: Fit, strokes: Strokes, angle: float) -> float:
    """How far, in pixels and in the root mean square, a change to this angle moves the strokes."""
    other, bent = with_angle(fit, strokes, angle)
    moves = other.pose.apply(_some_points(bent)) - fit.pose.apply(_some_points(strokes))
    return float(np.sqrt(np.mean(abs(moves) ** 2)))


def bending_rate(system: LSystem) -> float:
    """How far a degree of angle moves the strokes, as a share of the figure's own spread."""
    strokes = system.screen_strokes()
    moved = displacement(Fit(system, Pose(1, 0j)), strokes, system.angle + 1e-4)
    return moved / 1e-4 / float(_some_points(strokes).std())


def _angle_nudge(fit: Fit, strokes: Strokes, pixels: float) -> float:
    """The change of angle that moves the strokes by `pixels`, or 0 if the angle hardly matters."""
    rate = displacement(fit, strokes, fit.system.angle + 1e-4) / 1e-4
    return pixels / rate if rate > pixels / 5 else 0.0


def _some_points(strokes: Strokes) -> Complex[np.ndarray, " point"]:
    return strokes[:: len(strokes) // 1000 + 1].ravel()
