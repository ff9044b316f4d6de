"""The misfits by which starts are compared, one set for each assumption about the colouring."""

from typing import NamedTuple

import numpy as np

from ifs_jax.families.escape_time.formulas import QUADRATIC, Formula
from ifs_jax.families.escape_time.orbits import Measure
from ifs_jax.families.escape_time.search.colouring import SHALLOW
from ifs_jax.families.escape_time.search.dust import Stray
from ifs_jax.families.escape_time.search.misfit import Misfit
from ifs_jax.families.escape_time.search.refine import Loss
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.systems.fields import Plane


class Objectives(NamedTuple):
    """One kind of misfit, from quick and forgiving to slow and strict."""

    rough: Loss
    middle: Loss
    close: Loss
    inner: Measure | None = None


class ObjectiveSampler:
    """Draws new pixels for each set of objectives, so that no round inherits another's bad luck."""

    def __init__(
        self, target: Target, mandelbrot: bool, rng: np.random.Generator, formula: Formula = QUADRATIC
    ) -> None:
        self._target, self._mandelbrot, self._rng, self._formula = target, mandelbrot, rng, formula
        self.close = self._sample(2048, 0.008, 128)

    def _sample(self, count: int, reach: float, depth: int, texture: bool = False) -> Misfit:
        return self._target.sample(count, reach, depth, self._rng, texture).but(
            mandelbrot=self._mandelbrot, formula=self._formula
        )

    def by_colour(self, depth: int, inner: Measure | None = None) -> Objectives:
        misfits = self._sample(128, 0.1, depth), self._sample(512, 0.04, max(depth, 96)), self.close
        rough, middle, close = (misfit.but(inner=inner) for misfit in misfits)
        return Objectives(rough, middle, close, inner)

    def by_texture(self, depth: int) -> Objectives:
        """For outlines, unknown colourings, and palettes that cycle too fast to follow."""
        settings = (128, 0.1, depth), (512, 0.1, max(depth, 96)), (2048, 0.04, 128)
        rough, middle, close = (self._sample(*setting, texture=True) for setting in settings)
        return Objectives(rough, middle, close)

    def by_angle(self) -> Objectives:
        """For decomposition, which shows best in the wide cells far from the set."""
        rough, middle, close = (self._sample(count, 0.3, SHALLOW).but(measure="angle") for count in (256, 512, 2048))
        return Objectives(rough, middle, close)

    def by_outline(self, ink: Plane) -> Objectives:
        settings = (12, 5), (25, 7), (60, 9)
        rough, middle, close = (Stray(ink, self._target.grid, max(ink.shape) / parts, n) for parts, n in settings)
        return Objectives(rough, middle, close)
