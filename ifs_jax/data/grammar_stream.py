"""Pictures of random grammars for g1, drawn as they are needed and as `infer` shows ink to the network."""

import dataclasses
from collections.abc import Iterable

import numpy as np
from jaxtyping import Int, UInt8

from ifs_jax.families.lsystem import captions
from ifs_jax.families.lsystem.random_grammars import MOST_SYMBOLS, Rng, sample_grammar
from ifs_jax.families.lsystem.system import LSystem

Pictures = UInt8[np.ndarray, "batch size size 3"]
Tokens = Int[np.ndarray, "batch token"]

# The angle, the iteration count and the end take nine tokens.
LONGEST_CAPTION = MOST_SYMBOLS + 9
_FILL = 1 / 1.1
# As shares of the side. `infer` brings the strongest ink to white, so a thinner line than a pixel looks as strong.
_THINNEST, _THICKEST, _PIXEL = 0.0012, 0.012, 0.003


def with_random_grammars(
    pictures: Pictures, tokens: Tokens, rngs: Iterable[Rng], share: float
) -> tuple[Pictures, Tokens]:
    """Each row is replaced by a new grammar with the probability `share`."""
    pictures, tokens = pictures.copy(), tokens.copy()
    for picture, row, rng in zip(pictures, tokens, rngs, strict=False):
        if rng.random() < share:
            system = captions.captioned(sample_grammar(rng))
            caption = captions.encode(captions.to_caption(system))
            row[: len(caption)], row[len(caption) :] = caption, captions.PAD
            picture[:] = _ink(in_any_pose(system, rng), len(picture))[..., None]
    return pictures, tokens


def in_any_pose(system: LSystem, rng: Rng) -> LSystem:
    """Turned, perhaps mirrored, and in any line weight. Most people's pictures lie along an axis."""
    rotation = 90 * int(rng.integers(4)) if rng.random() < 0.6 else rng.uniform(0, 360)
    line_width = _THINNEST * (_THICKEST / _THINNEST) ** rng.random() ** 1.5
    return dataclasses.replace(system, rotation=rotation, mirror=rng.random() < 0.5, fill=_FILL, line_width=line_width)


def _ink(system: LSystem, size: int) -> UInt8[np.ndarray, "size size"]:
    shades = system.coverage(size, size)
    return (shades * (255 * min(max(_PIXEL / system.line_width, 1), 1 / shades.max()))).astype(np.uint8)
