"""The direction in which the escape count rises. A picture's edges show it, whatever the palette.

An edge does not show which side is the higher, so each direction is held as a vector at twice its angle. Its length,
up to 1, says how clear it is.
"""

import dataclasses
import functools

import cv2
import numpy as np
from jaxtyping import Complex, Float, UInt8

from ifs_jax.compiling import fast
from ifs_jax.families.escape_time.batches import CHUNK, Sites
from ifs_jax.families.escape_time.escape import wide_escape_counts
from ifs_jax.families.escape_time.formulas import Formula
from ifs_jax.families.escape_time.plane import FRAME_EDGE
from ifs_jax.families.escape_time.search import view
from ifs_jax.families.escape_time.search.misfit import CALL, step_cost
from ifs_jax.families.escape_time.search.view import Vectors
from ifs_jax.inference.search import Tally
from ifs_jax.parallel import thread_map
from ifs_jax.pictures.imaging import blur, structure_tensor

# Its rows run upwards, as the imaginary axis does.
Field = Float[np.ndarray, "height width 2"]

_SIDE = 512
# An edge of this energy, a step of about two levels of 255, is half clear.
_FAINT = 3.0
# In pixels, how far the edges of a wide band are carried into it.
_FILLING = (3, 9)
# A slope of this many counts to a cell is lost in the detail that causes it.
_STEEP = 10.0
_TRIANGLE = np.exp(2j * np.pi * np.arange(3) / 3)
_COMPARING = 40


def of_picture(pixels: UInt8[np.ndarray, "height width 3"], stretch: float = 1.0) -> Field:
    """The field of the picture once it is narrowed by `stretch`."""
    height, width = pixels.shape[0], pixels.shape[1] / stretch
    factor = min(_SIDE / max(height, width), 1)
    shape = max(round(width * factor), 2), max(round(height * factor), 2)
    tensor = structure_tensor(cv2.resize(pixels[::-1], shape, interpolation=cv2.INTER_AREA).astype(np.float32))
    clear = tensor / (tensor[..., 2:] + _FAINT)
    filled = clear.copy()
    for sigma in _FILLING:
        near = cv2.stackBlur(clear, (4 * sigma + 1,) * 2)
        filled += (1 - filled[..., 2:]) * near / (np.maximum(near[..., 2:], 0) + 0.03)
    return np.ascontiguousarray(filled[..., :2])


def reduced(field: Field, factor: float) -> Field:
    return cv2.resize(field, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


@fast
def of_counts(counts: Float[np.ndarray, "height+1 width+1"]) -> Field:
    """The field at the corners between smooth counts."""
    field = np.empty((counts.shape[0] - 1, counts.shape[1] - 1, 2), np.float32)
    for row in range(field.shape[0]):
        for column in range(field.shape[1]):
            rising, falling = (
                counts[row + 1, column + 1] - counts[row, column],
                counts[row, column + 1] - counts[row + 1, column],
            )
            x, y = (rising + falling) / 2, (rising - falling) / 2
            energy = x * x + y * y
            scale = 1 / ((energy + 1e-9) * (1 + energy / _STEEP**2))
            field[row, column, 0], field[row, column, 1] = (x * x - y * y) * scale, 2 * x * y * scale
    return field


@dataclasses.dataclass(frozen=True)
class DirectionMisfit:
    """Called with candidates, it gives from 0 how far their directions are from the picture's. Chance gives 1."""

    # A small triangle about each sampled point.
    sites: Sites
    side: float
    wanted: Complex[np.ndarray, " point"]
    tally: Tally
    mandelbrot: bool
    formula: Formula

    @classmethod
    def sampled(
        cls,
        field: Field,
        count: int,
        reach: float,
        rng: np.random.Generator,
        tally: Tally,
        mandelbrot: bool,
        formula: Formula,
    ) -> "DirectionMisfit":
        """Directions are averaged over about `reach`, a share of the shorter side, and sampled where they agree."""
        height, width, _ = field.shape
        factor = max(min(2 / (reach * min(height, width)), 1), 2 / min(height, width))
        means = blur(reduced(field, factor), 0.8).view(np.complex64)[..., 0]
        # A direction that differs from those around it tells places apart.
        wider = cv2.blur(means[..., None].view(np.float32), (13, 13)).view(np.complex64)[..., 0]
        cumulative = np.cumsum(abs(means) ** 2 * (abs(means - wider) ** 2 + 0.005) + 1e-9, dtype=float)
        chosen = np.searchsorted(cumulative, (np.arange(count) + rng.random(count)) * (cumulative[-1] / count))
        rows, columns = np.divmod(chosen, means.shape[1])
        points = (columns + 0.5) / factor - width / 2 + 1j * ((rows + 0.5) / factor - height / 2)
        corners = (points * (2 * FRAME_EDGE / min(height, width)) + reach * _TRIANGLE[:, None]).ravel()
        wanted = means.ravel()[chosen]
        sites = Sites(np.array([corners.real, corners.imag], np.float32))
        return cls(sites, reach, wanted / np.float32(abs(wanted).sum() + 1e-9), tally, mandelbrot, formula)

    def __call__(self, vectors: Vectors) -> Float[np.ndarray, " candidate"]:
        # Places of one depth go together, so that the shallow do not wait for the deep.
        order, size = np.argsort(vectors[:, view.DEPTH], kind="stable"), self.sites.views_per_call
        batches = [vectors[order[first : first + size]] for first in range(0, len(order), size)]
        misfits = np.empty(len(vectors))
        misfits[order] = np.concatenate(list((thread_map if len(batches) > 1 else map)(self._of_batch, batches)))
        self.tally.add(CALL)
        return misfits

    def _of_batch(self, vectors: Vectors) -> Float[np.ndarray, " candidate"]:
        rows, depth = view.to_rows(vectors, self.side / 4), int(vectors[:, view.DEPTH].max())
        rows[:, -1] = self.formula.smooth_radius
        self.tally.add(CHUNK * (depth * step_cost(self.formula, rows) + _COMPARING))
        kernel = functools.partial(wide_escape_counts, smooth=True, mandelbrot=self.mandelbrot, formula=self.formula)
        return direction_misfits(self.sites.run(kernel, rows, depth).reshape(len(rows), 3, -1), self.wanted)


@fast
def direction_misfits(
    counts: Float[np.ndarray, "candidate 3 point"], wanted: Complex[np.ndarray, " point"]
) -> Float[np.ndarray, " candidate"]:
    misfits = np.ones(len(counts))
    for candidate in range(len(counts)):
        for point in range(len(wanted)):
            second, third = counts[candidate, 1, point], counts[candidate, 2, point]
            x, y = (
                (counts[candidate, 0, point] - second) + (counts[candidate, 0, point] - third),
                3**0.5 * (second - third),
            )
            agreement = (x * x - y * y) * wanted[point].real + 2 * x * y * wanted[point].imag
            misfits[candidate] -= agreement / (x * x + y * y + 1e-12)
    return misfits
