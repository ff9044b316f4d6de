"""`.ifs` files: affine maps."""

import numpy as np

from ifs_jax.errors import InputError
from ifs_jax.formats.fractint.blocks import Block, block_text, credit, number_text
from ifs_jax.systems import Affine, attractor
from ifs_jax.systems.attractor import as_matrices, maps_through

# Fractint does not frame an attractor: it opens on this middle, width and height.
_WINDOW_MIDDLE, _WINDOW = np.array([0.0, 5.0]), np.array([16.0, 12.0])
_FILL = 0.9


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
    if width == 7 and (maps[:, 6] >= 0).all() and (rest := 1 - maps[:, 6].sum()) > 0:
        maps[-1, 6] = round(maps[-1, 6] + rest, 12)
    return Affine(maps.tolist(), block.name)


def _numbers(text: str, line: int) -> list[float]:
    try:
        return [float(word) for word in text.replace(",", " ").replace("\N{MINUS SIGN}", "-").split()]
    except ValueError:
        raise InputError(f"line {line} holds something other than numbers") from None


def to_text(system: Affine, name: str) -> str:
    """The figure stands as in its picture. It is moved and scaled only if Fractint's window would not show it well."""
    view = as_matrices(np.array([[*(system.view or (1, 0, 0, 1))[:4], 0, 0]]))[0]
    view[:2] /= np.linalg.norm(view[:2, :2], 2)
    maps = maps_through(view, np.array(system.maps))
    low, high = attractor.bounds(as_matrices(maps))
    share = ((high - low) / _WINDOW).max()
    if share < 0.5 or (abs(np.array([low, high]) - _WINDOW_MIDDLE) > _WINDOW / 2).any():
        scale = _FILL / share if share > 1e-9 else 1
        shift = _WINDOW_MIDDLE - scale * (low + high) / 2
        maps = maps_through(as_matrices(np.array([[scale, 0, 0, scale, *shift]]))[0], maps)
    width = max(len(number_text(value, 10)) for value in maps.flat)
    rows = (" ".join(f"{number_text(value, 10):>{width}}" for value in row) for row in maps)
    return block_text(name, credit(system.name, system.source), rows)
