"""The probability of each c and view: the network's for one picture, or that in people's pictures at large."""

import dataclasses
import functools

import numpy as np
from jaxtyping import Complex, Float, Int

from ifs_jax.families.escape_time.parameters import sample_c
from ifs_jax.models.view_head import AXES

Histogram = Float[np.ndarray, " bin"]


@dataclasses.dataclass(frozen=True)
class ViewPrior:
    """Histograms as the view head gives them."""

    histograms: dict[str, Histogram]

    def hedged(self, share: float) -> "ViewPrior":
        """Flattened, and mixed with the usual prior, in case the network is sure and wrong."""
        usual, flatter = usual_prior().histograms, {name: h ** (1 - share) for name, h in self.histograms.items()}
        return ViewPrior(
            {name: (1 - share) * flatter[name] / flatter[name].sum() + share * usual[name] for name in usual}
        )

    def closer(self) -> "ViewPrior":
        """Given that the first rounds found nothing, which mostly happens to close-ups."""
        zoom = self.histograms["zoom"] * np.exp(1.5 * np.minimum(AXES["zoom"].centres, 1.2))
        return ViewPrior(self.histograms | {"zoom": zoom / zoom.sum()})

    def likeliest(self, name: str) -> float:
        return float(AXES[name].centres[self.histograms[name].argmax()])

    def likeliest_c(self) -> complex:
        """The mean about the highest bin."""
        centres, shares = (AXES["real"].centres[:, None] + 1j * AXES["imaginary"].centres).ravel(), self.histograms["c"]
        return complex(np.average(centres, weights=shares * (abs(centres - centres[shares.argmax()]) < 0.12)))

    def draw(self, name: str, count: int, rng: np.random.Generator) -> Float[np.ndarray, " draw"]:
        axis = AXES[name]
        return rng.choice(axis.centres, count, p=self.histograms[name]) + axis.step * rng.uniform(-0.5, 0.5, count)

    def draw_c(self, count: int, rng: np.random.Generator, pool: np.ndarray | None = None) -> Complex[np.ndarray, " c"]:
        """Bins by their probability, and within a bin one of the `pool`: by default, a c that people might pick."""
        pool = _usual_c() if pool is None else pool
        bins = _c_bins(pool)
        weights = self.histograms["c"][bins] / np.bincount(bins)[bins]
        return rng.choice(pool, count, p=weights / weights.sum())

    def of(self, name: str, values: Float[np.ndarray, "*value"]) -> Float[np.ndarray, "*value"]:
        return self.histograms[name][_bins(name, values)]


@functools.cache
def usual_prior() -> ViewPrior:
    def bumps(name: str, *parts: tuple[float, float, float]) -> Histogram:
        """Each part is a share, a mean and a deviation."""
        shapes = [np.exp(-0.5 * ((AXES[name].centres - mean) / deviation) ** 2) for _, mean, deviation in parts]
        return np.sum([part[0] * shape / shape.sum() for part, shape in zip(parts, shapes, strict=True)], 0)

    c = np.bincount(_c_bins(_usual_c()), minlength=AXES["real"].bins * AXES["imaginary"].bins)
    return ViewPrior(
        {
            "c": c / c.sum(),
            "zoom": bumps("zoom", (0.7, -0.55, 0.35), (0.3, 0.7, 0.8)),
            "turn": bumps("turn", (0.72, 0, 0.01), (0.08, np.pi / 2, 0.01), (0.2, 0, 100)),
            "stretch": bumps("stretch", (0.75, 0, 0.01), (0.25, 0.15, 0.25)),
        }
        | {name: bumps(name, (0.5, 0, 0.05), (0.5, 0, 0.7)) for name in ("right", "up")}
    )


@functools.cache
def _usual_c() -> Complex[np.ndarray, " c"]:
    return sample_c(100_000, np.random.default_rng(0))


def _bins(name: str, values: Float[np.ndarray, "*value"]) -> Int[np.ndarray, "*value"]:
    axis = AXES[name]
    return np.clip(np.rint((values - axis.low) / axis.step), 0, axis.bins - 1).astype(int)


def _c_bins(c: Complex[np.ndarray, " c"]) -> Int[np.ndarray, " c"]:
    return _bins("real", c.real) * AXES["imaginary"].bins + _bins("imaginary", c.imag)
