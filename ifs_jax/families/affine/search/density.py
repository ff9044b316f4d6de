"""Searches a picture as a smooth density, which the frame may have cut short."""

from collections.abc import Iterator

import numpy as np
from PIL import Image
from scipy.ndimage import laplace

from ifs_jax.families.affine.attractor import Maps, as_matrices, maps_through
from ifs_jax.families.affine.search.point_set import PointSet
from ifs_jax.families.affine.search.polish import is_sound
from ifs_jax.families.affine.search.shading import DensityFit, fit_shading
from ifs_jax.families.affine.search.spectrum import SpectralPopulation
from ifs_jax.systems.fields import Plane

_LARGEST_SIDE = 128
# Room for what lies beyond a side where the ink runs into the frame, as a share of the figure.
_BEYOND = 0.25
_GENERATIONS = 14
_REFINED, _STEPS = 3, 10
# No other maps would fit visibly better.
_EXACT = 0.0025


class Density:
    def __init__(self, figure: PointSet) -> None:
        distances = Image.fromarray(figure.marks.distances)
        box = (figure.to_picture @ [[0, figure.shape[1]], [0, figure.shape[0]], [1, 1]])[:2].T.ravel()
        side = (box[2:] - box[:2]).max()
        is_cut = np.concatenate([box[:2] < 0, box[2:] > distances.size])
        box = (box + is_cut * _BEYOND * side * np.array([-1, -1, 1, 1])).round().astype(int)
        factor = int(np.ceil(side / 1.2 / _LARGEST_SIDE))
        box[2:] += (box[:2] - box[2:]) % factor

        def cut_out(picture: Image.Image) -> Plane:
            return np.asarray(picture.crop(box.tolist()).convert("F").reduce(factor))

        self._amounts, self._seen = cut_out(distances), cut_out(Image.new("L", distances.size, 1))
        self._amounts = self._amounts / self._amounts.max()
        self._blur = _blur_variance(self._amounts, self._seen)
        self._to_figure = np.linalg.solve(figure.to_picture, [[factor, 0, box[0]], [0, factor, box[1]], [0, 0, 1]])
        self.is_blurred = self._blur > 1.5

    def fits(self, count: int, epochs: int, suggestions: list[Maps]) -> Iterator[tuple[Maps, float]]:
        """After each epoch, its best `count` maps in the figure's plane, and the share they leave unexplained."""
        rng, best = np.random.default_rng(0), None
        seeds = [maps_through(np.linalg.inv(self._to_figure), maps) for maps in suggestions]
        for epoch in range(epochs):
            # A collage needs the whole density, so the best guess so far supplies what the frame cuts off.
            density = self._amounts + (1 - self._seen) * best.tone if best else self._amounts
            # Most epochs start afresh, since a leader's children crowd out better families.
            starts = [best.maps] if best and epoch % 3 == 1 else [] if epoch else seeds
            population = SpectralPopulation(density, self._blur, count, starts, rng)
            population.evolve(_GENERATIONS)
            leaders = [maps for maps in population.leaders(_REFINED) if is_sound(as_matrices(maps))]
            if not leaders:
                continue
            rough = min((self._refined(maps, _STEPS // 3) for maps in leaders), key=lambda fit: fit.error)
            found = self._refined(rough.maps, _STEPS)
            best = found if best is None or found.error < best.error else best
            yield maps_through(self._to_figure, found.maps), found.error
            if best.error < _EXACT:
                return

    def _refined(self, maps: Maps, steps: int) -> DensityFit:
        return fit_shading(self._amounts, maps, self._blur**0.5, steps, self._seen, move_maps=True)


def _blur_variance(amounts: Plane, seen: Plane) -> float:
    """In square pixels, from how quickly the power falls with frequency."""
    curvature = laplace(np.where(seen == 1, amounts, np.nan))
    third = sum(np.nansum(np.diff(curvature, axis=axis) ** 2) for axis in (0, 1))
    return max(float(2.25 * np.nansum(curvature**2) / (third + 1e-12)), 0.2)
