"""What the network makes of a picture before any search."""

import dataclasses
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import UInt8
from PIL import Image, ImageOps

from ifs_jax.inference.imaging import background_colour, distance_from
from ifs_jax.inference.julia.odds import Odds, usual_odds
from ifs_jax.models.heads import julia_from_parameters
from ifs_jax.models.network import Network
from ifs_jax.models.view_head import KINDS, letterboxed
from ifs_jax.systems import Julia

_USUAL_KINDS = {"julia": 0.5, "lsystem": 0.4, "mandelbrot": 0.1}
_SOLID_ODDS = 0.05
_PATCH_SHARE = 0.1


class Reading(NamedTuple):
    # The odds of each family that may be answered.
    kinds: dict[str, float]
    # The paper's head, for the picture's middle square.
    paper_guess: Julia | None
    view_odds: Odds | None
    # Broad ink in one tone. The network takes that for a Julia set, and the L-system search is slow on it.
    is_solid: bool = False
    # Solid in places, as a fern is, and a line drawing seldom.
    has_patches: bool = False

    @property
    def odds(self) -> Odds:
        return self.view_odds or usual_odds()


def known_kinds(network: Network) -> tuple[str, ...]:
    """Those that the network can tell apart. It takes an attractor for a line drawing."""
    families = tuple(family for family in network.spec.families if family in KINDS)
    return (*families, "mandelbrot") if "julia" in families else families


def read(network: Network | None, picture: Image.Image) -> Reading:
    amounts = _from_ground(picture)
    drawing_odds = _drawing_odds(amounts)
    reading = _read(network, picture, drawing_odds)
    # Just behind L-systems, which are quicker to rule out. Any figure on a plain ground has a chance.
    odds = max(0.9 * reading.kinds.get("lsystem", 0), 0.03 * ((amounts <= 3).mean() > 0.25))
    patches = cv2.erode((amounts > amounts.max() / 2).view(np.uint8), np.ones((5, 5))).sum()
    has_patches = drawing_odds > _SOLID_ODDS and patches > _PATCH_SHARE * (amounts > 12).sum()
    kinds = reading.kinds | {"affine": odds}
    return reading._replace(kinds=kinds, is_solid=drawing_odds == _SOLID_ODDS, has_patches=bool(has_patches))


def _read(network: Network | None, picture: Image.Image, drawing_odds: float) -> Reading:
    if network is None:
        return Reading(_USUAL_KINDS, None, None)
    size, guess = network.spec.image_size, None
    features = network.features(np.asarray(ImageOps.fit(picture, (size, size)))[None])
    if "julia" in network.spec.families:
        guess = julia_from_parameters(network.julia_parameters(features)[0])
    if not network.spec.view_shares:
        # The family head gives only an order.
        order = dict.fromkeys((*network.families(features)[0], *known_kinds(network)))
        return Reading(dict(zip(order, _USUAL_KINDS.values(), strict=False)), guess, None)
    batch = network.view_odds(network.features(letterboxed(picture, size)[None]))
    histograms = {name: histogram for name, (histogram,) in batch.items()}
    kinds = dict(zip(KINDS, histograms.pop("kind").tolist(), strict=True))
    # The view head has seen few line drawings, so what looks like one gets the benefit of the doubt.
    kinds["lsystem"] += drawing_odds
    odds = Odds(histograms)
    return Reading(
        {kind: kinds[kind] / sum(kinds.values()) for kind in known_kinds(network)},
        guess and _seconded(guess, odds),
        odds,
    )


def _from_ground(picture: Image.Image) -> UInt8[np.ndarray, "384 384"]:
    pixels = np.asarray(picture.resize((384, 384), Image.Resampling.NEAREST))
    return distance_from(background_colour(pixels, 12), pixels)


def _drawing_odds(amounts: UInt8[np.ndarray, "384 384"]) -> float:
    """High for thin marks on a plain ground, low for solid ones, and 0 with broad shading or no such ground."""
    inked, faint = amounts > 12, (amounts > 3) & (amounts < amounts.max() / 3)
    solid, shaded = (cv2.erode(mask.view(np.uint8), np.ones((7, 7))).mean() for mask in (inked, faint))
    if inked.mean() > 0.75:
        return 0.0
    if shaded > 0.03:
        return 0.0 if solid > 0.2 else 0.01
    return 2.0 if solid < 0.1 * inked.mean() else _SOLID_ODDS


def _seconded(guess: Julia, odds: Odds) -> Julia | None:
    """The paper's head knows only the paper's framing. If the view head sees that framing, it lends its better c."""
    others = [odds.likeliest(name) for name in ("right", "up", "turn", "stretch")]
    is_papers = np.abs([odds.likeliest("zoom") - np.log(guess.zoom), *others]).max() < 0.2
    return dataclasses.replace(guess, c=odds.likeliest_c()) if is_papers else None
