"""Where the search for a view of the Mandelbrot set begins."""

import functools

import cv2
import numpy as np
from jaxtyping import Complex

from ifs_jax.families.escape_time.parameters import near_mandelbrot_edge
from ifs_jax.families.escape_time.plane import spacing
from ifs_jax.families.escape_time.search import view
from ifs_jax.families.escape_time.search.halving import Starts
from ifs_jax.families.escape_time.search.prior import ViewPrior
from ifs_jax.families.escape_time.search.starts import framed
from ifs_jax.families.escape_time.search.target import Target

_LONGEST_PERIOD = 24
_DISCS = 4


def free_starts(count: int, prior: ViewPrior, target: Target, rng: np.random.Generator) -> Starts:
    """Half put a point of the edge on a busy part of the picture, and half put a bulb or cardioid on a plain disc."""
    vectors, freedom = framed(count, prior, target, rng)
    freedom[:, view.C] = False
    vectors[:, view.ROTATION] += np.pi * (rng.random(count) < np.where(vectors[:, view.ROTATION], 0.5, 0.05))
    # The network's scale ends before the closest views do.
    vectors[:, view.ZOOM] += (vectors[:, view.ZOOM] > 2.4) * rng.uniform(0, 2.5, count)
    edge = prior.draw_c(count, rng, near_mandelbrot_edge(30)) + rng.normal(0, 0.002, (count, 2)) @ [1, 1j]
    is_whole = vectors[:, view.ZOOM] < 0.3
    view.set_pair(vectors, view.ANCHOR_REAL, np.where(is_whole, prior.draw_c(count, rng), edge))
    busy = rng.choice(target.sample(256, 0.02, 0, rng).points.T, count)
    vectors[:, view.X : view.Y + 1] = busy * ~is_whole[:, None]

    centres, sizes = _components()
    by_disc = vectors[::2]
    weights = abs(sizes) ** 0.7
    which, (places, radii) = rng.choice(len(sizes), len(by_disc), p=weights / weights.sum()), _plain_discs(target)
    disc = rng.integers(len(radii), size=len(by_disc))
    # The largest disc in a cardioid lies a quarter of its size behind its nucleus.
    view.set_pair(by_disc, view.ANCHOR_REAL, centres[which] - sizes[which] * rng.choice([0, 0.25], len(which)))
    view.set_pair(by_disc, view.X, places[disc])
    by_disc[:, view.ZOOM] = np.log(2 * radii[disc] / abs(sizes[which])) + rng.normal(0.03, 0.06, len(which))
    return vectors, freedom


@functools.cache
def _components() -> tuple[Complex[np.ndarray, " component"], Complex[np.ndarray, " component"]]:
    """The nuclei of many bulbs and cardioids, and their sizes and directions beside the main cardioid's."""
    seeds = np.random.default_rng(0).choice(near_mandelbrot_edge(30), 4000)
    found = [np.array([[0j, 1]])]
    with np.errstate(all="ignore"):
        for period in range(2, _LONGEST_PERIOD + 1):
            c = seeds.copy()
            for _ in range(10):
                z, slope = c, np.ones_like(c)
                for _ in range(period - 1):
                    z, slope = z * z + c, 2 * z * slope + 1
                c = (c - z / slope)[abs(z) < 1e3]
            z, multiplier, total = c, np.ones_like(c), np.ones_like(c)
            for _ in range(period - 1):
                multiplier = 2 * z * multiplier
                z, total = z * z + c, total + 1 / multiplier
            size = 1 / (total * multiplier**2)
            # A nucleus of a shorter period has a multiplier of 0.
            kept = (abs(z) < 1e-9) & (abs(size) > 2e-4) & (abs(size) < 1)
            found.append(np.stack([c, size], 1)[kept][np.unique(c[kept].round(6), return_index=True)[1]])
    centres, sizes = np.concatenate(found).T
    return centres, sizes


def _plain_discs(target: Target) -> tuple[Complex[np.ndarray, " disc"], np.ndarray]:
    """The centres and radii, in the frame, of the largest discs without an edge in them."""
    contrast = cv2.morphologyEx(target.colours, cv2.MORPH_GRADIENT, np.ones((3, 3))).sum(-1)
    plain = np.pad((contrast <= 0.15 * contrast.max()).astype(np.uint8), 1)
    clearance = cv2.distanceTransform(plain, cv2.DIST_L2, 5)[1:-1, 1:-1].copy()
    areas = cv2.connectedComponents((clearance > 3).astype(np.uint8))[1]
    places, radii = [], []
    for _ in range(_DISCS):
        pixel = np.unravel_index(clearance.argmax(), clearance.shape)
        places.append(complex(*target.grid[:, pixel[0], pixel[1]]))
        radii.append((clearance[pixel] + 1) * spacing(target.grid))
        clearance[areas == areas[pixel]] = 0
    return np.array(places), np.array(radii)
