"""The kinds of picture, and one finished picture of a kind."""

import numpy as np

from benchmarks.varied_pictures import Case
from benchmarks.varied_pictures.attractors import affine, affine_classic, affine_near_miss, solid_pieces
from benchmarks.varied_pictures.cuts import cut
from benchmarks.varied_pictures.distractors import distractor
from benchmarks.varied_pictures.escape import (
    bent,
    cusp,
    foreign,
    julia,
    julia_close_up,
    mandelbrot,
    other_formula,
    small_copy,
    zoom,
)
from benchmarks.varied_pictures.figures import dressed, worn
from benchmarks.varied_pictures.lines import classic, near_miss
from benchmarks.varied_pictures.silhouettes import silhouette

KINDS = {
    "julia": julia,
    "mandelbrot": mandelbrot,
    "classic": classic,
    "near-miss": near_miss,
    "other-formula": other_formula,
    "foreign": foreign,
    "julia-close-up": julia_close_up,
    "zoom": zoom,
    "distractor": distractor,
    "affine": affine,
    "affine-classic": affine_classic,
    "affine-near-miss": affine_near_miss,
    "silhouette": silhouette,
    "small-copy": small_copy,
    "cusp": cusp,
    "bent": bent,
    "cut": cut,
    "solid-pieces": solid_pieces,
}
_DRESSED_SHARE = 0.25


def draw_case(kind: str, seed: int, index: int) -> Case:
    rng = np.random.default_rng([seed, index])
    system, picture = KINDS[kind](rng)
    if is_dressed := bool(rng.random() < _DRESSED_SHARE):
        picture, _ = dressed(picture, rng)
    final = worn(picture, rng)
    wear = {"dressed": is_dressed, "reduced": final.size != picture.size, "jpeg": final.format == "JPEG"}
    return system | wear, final.convert("RGB")
