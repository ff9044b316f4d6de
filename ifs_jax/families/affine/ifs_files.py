"""`.ifs` files: affine maps."""

import numpy as np
from jaxtyping import Float

from ifs_jax.errors import InputError
from ifs_jax.families.affine import attractor
from ifs_jax.families.affine.attractor import as_matrices, maps_through
from ifs_jax.families.affine.isometries import without_isometries
from ifs_jax.families.affine.system import Affine
from ifs_jax.formats.fractint_blocks import Block, block_text, credit, number_text
from ifs_jax.signs import plain_signs

# Fractint does not frame an attractor: it opens on this middle, width and height.
_WINDOW_MIDDLE, _WINDOW = np.array([0.0, 5.0]), np.array([16.0, 12.0])
_FILL = 0.9
_LEAST_CHANCE = 1e-3


def parse(block: Block) -> Affine:
    lines = [_numbers(text, number) for number, text in block.items]
    numbers, lengths = [value for line in lines for value in line], set(map(len, lines))
    if lengths == {6, 7}:
        number = next(number for (number, _), line in zip(block.items, lines, strict=True) if len(line) == 6)
        raise InputError(f"the map on line {number} has no probability, but others have")
    # Line breaks mean nothing to Fractint, but only they tell seven maps of six numbers from six of seven.
    width = 6 if lengths == {6} or (len(numbers) % 7 and all(length % 6 == 0 for length in lengths)) else 7
    if not numbers or len(numbers) % width:
        raise InputError(f"has {len(numbers)} numbers, and each map needs seven, or six without its probability")
    maps = np.reshape(numbers, (-1, width))
    if width == 6 or not np.isfinite(maps).all():
        return Affine(maps=maps.tolist(), name=block.name)
    maps[:, 6] = _chances(maps[:, 6])
    return Affine(maps=without_isometries(maps[maps[:, 6] > 0]).tolist(), name=block.name)


def _chances(given: Float[np.ndarray, " map"]) -> Float[np.ndarray, " map"]:
    """Fractint takes the first map at which the running sum reaches a random share, or else the last."""
    if given.min() >= 0 and given.sum() >= 1:
        # Weights such as 1, 7, 7, 85 are meant in proportion.
        return given
    reached = np.maximum.accumulate(given.cumsum()[:-1]).clip(0, 1)
    return np.diff(reached, prepend=0, append=1).round(12)


def _numbers(text: str, line: int) -> list[float]:
    try:
        return [float(word) for word in plain_signs(text).replace(",", " ").split()]
    except ValueError:
        raise InputError(f"line {line} holds something other than numbers") from None


def to_text(system: Affine, name: str) -> str:
    """The figure stands as in its picture. It is moved and scaled only if Fractint's window would not show it well."""
    view = as_matrices(np.array([[*(system.view or (1, 0, 0, 1))[:4], 0, 0]]))[0]
    view[:2] /= np.linalg.norm(view[:2, :2], 2)
    maps = maps_through(view, np.array(system.maps))
    # Our picture shows even a map of probability 0, which Fractint would never choose.
    maps[:, 6] = np.where(maps[:, 6] > 0, maps[:, 6], _LEAST_CHANCE)
    maps[:, 6] /= maps[:, 6].sum()
    low, high = attractor.bounds(as_matrices(maps))
    share = ((high - low) / _WINDOW).max()
    if share < 0.5 or (abs(np.array([low, high]) - _WINDOW_MIDDLE) > _WINDOW / 2).any():
        scale = _FILL / share if share > 1e-9 else 1
        shift = _WINDOW_MIDDLE - scale * (low + high) / 2
        maps = maps_through(as_matrices(np.array([[scale, 0, 0, scale, *shift]]))[0], maps)
    width = max(len(number_text(value, 10)) for value in maps.flat)
    rows = (" ".join(f"{number_text(value, 10):>{width}}" for value in row) for row in maps)
    return block_text(name, credit(system.name, system.source), rows)
