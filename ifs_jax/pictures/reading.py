"""What the network makes of a picture before any search."""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image, ImageOps

from ifs_jax.models.network import Network
from ifs_jax.models.view_head import KINDS, letterboxed
from ifs_jax.pictures.imaging import background_colour, distance_from

_USUAL_KINDS = {"julia": 0.5, "lsystem": 0.4, "mandelbrot": 0.1}
_SOLID = 0.05
_PATCH_SHARE = 0.1
# At least so many pictures of many colours are of escape times, and at most so many with solid patches are of lines.
_IF_MANY_COLOURED, _IF_MOTTLED = 0.6, 0.1


class Reading(NamedTuple):
    # The probability of each kind that the network knows.
    kinds: Mapping[str, float]
    # The paper's head g2, for the picture's middle square.
    julia_parameters: Float[np.ndarray, " 4"] | None = None
    # The view head's histograms of c and the view.
    histograms: dict[str, Float[np.ndarray, " bin"]] | None = None
    has_plain_ground: bool = False
    # Broad ink in one tone. The network takes that for a Julia set, and the L-system search is slow on it.
    is_solid: bool = False
    # Solid in places, as a fern is, and a line drawing seldom.
    has_patches: bool = False
    # Whether its colours are more than one ink's blends with the ground.
    is_many_coloured: bool = False

    @property
    def escape_time(self) -> float:
        """The probability of any picture that is coloured by iterating each pixel. The network knows only z^2 + c."""
        known = self.kinds.get("julia", 0.0) + self.kinds.get("mandelbrot", 0.0)
        return max(known, _IF_MANY_COLOURED * self.is_many_coloured)


def known_kinds(network: Network) -> tuple[str, ...]:
    """Those that the network can tell apart. It takes an attractor for a line drawing."""
    families = tuple(family for family in network.spec.families if family in KINDS)
    return (*families, "mandelbrot") if "julia" in families else families


def read(network: Network | None, picture: Image.Image) -> Reading:
    pixels = np.asarray(picture.resize((384, 384), Image.Resampling.NEAREST))
    amounts = distance_from(ground := background_colour(pixels, 12), pixels)
    evidence = _evidence_of_lines(amounts)
    patches = cv2.erode((amounts > amounts.max() / 2).view(np.uint8), np.ones((5, 5))).sum()
    reading = (_read(network, picture, evidence) if network else Reading(_USUAL_KINDS))._replace(
        has_plain_ground=bool((amounts <= 3).mean() > 0.25),
        is_solid=evidence == _SOLID,
        has_patches=bool(evidence > _SOLID and patches > _PATCH_SHARE * (amounts > 12).sum()),
        is_many_coloured=_is_many_coloured(pixels[amounts > 12] - ground),
    )
    if reading.is_many_coloured and (reading.is_solid or reading.has_patches) and "lsystem" in reading.kinds:
        return reading._replace(kinds={**reading.kinds, "lsystem": min(reading.kinds["lsystem"], _IF_MOTTLED)})
    return reading


def _read(network: Network, picture: Image.Image, evidence_of_lines: float) -> Reading:
    size = network.spec.image_size
    features = network.features(np.asarray(ImageOps.fit(picture, (size, size)))[None])
    parameters = network.julia_parameters(features)[0] if "julia" in network.spec.families else None
    if not network.spec.view_shares:
        # The family head gives only an order.
        order = dict.fromkeys((*network.families(features)[0], *known_kinds(network)))
        return Reading(dict(zip(order, _USUAL_KINDS.values(), strict=False)), parameters)
    batch = network.view_probabilities(network.features(letterboxed(picture, size)[None]))
    histograms = {name: histogram for name, (histogram,) in batch.items()}
    kinds = dict(zip(KINDS, histograms.pop("kind").tolist(), strict=True))
    # The view head has seen few line drawings, so what looks like one gets the benefit of the doubt.
    kinds["lsystem"] += evidence_of_lines
    return Reading({kind: kinds[kind] / sum(kinds.values()) for kind in known_kinds(network)}, parameters, histograms)


def _is_many_coloured(inks: Float[np.ndarray, "pixel 3"]) -> bool:
    """Measured from the ground, one ink and its blends lie on a line."""
    least, middle, most = np.linalg.eigvalsh(inks.T @ inks)
    return bool(least + middle > 0.01 * most)


def _evidence_of_lines(amounts: UInt8[np.ndarray, "384 384"]) -> float:
    """High for thin marks on a plain ground, low for solid ones, and 0 with broad shading or no such ground."""
    inked, faint = amounts > 12, (amounts > 3) & (amounts < amounts.max() / 3)
    solid, shaded = (cv2.erode(mask.view(np.uint8), np.ones((7, 7))).mean() for mask in (inked, faint))
    if inked.mean() > 0.75:
        return 0.0
    if shaded > 0.03:
        return 0.0 if solid > 0.2 else 0.01
    return 2.0 if solid < 0.1 * inked.mean() else _SOLID
