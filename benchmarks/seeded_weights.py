"""Random weights and pictures that PyTorch and the tests can both make, from nothing but names and shapes."""

import zlib

import numpy as np
from jaxtyping import Float, UInt8


def seeded_tensor(name: str, shape: tuple[int, ...]) -> Float[np.ndarray, "..."]:
    """In PyTorch's layout, and scaled so that features neither vanish nor explode."""
    noise = 2 * np.random.default_rng(zlib.crc32(name.encode())).random(shape, np.float32) - 1
    if not name.endswith(("weight", "running_var")):
        return 0.1 * noise
    return 1 + 0.2 * noise if len(shape) == 1 else noise * np.float32(np.sqrt(3 / np.prod(shape[1:])))


def seeded_pictures(size: int) -> UInt8[np.ndarray, "2 size size 3"]:
    return np.random.default_rng(0).integers(0, 256, (2, size, size, 3), np.uint8)


def fingerprint(features: Float[np.ndarray, "batch row column channel"]) -> list[float]:
    """A few random projections, which any change to the features would move."""
    directions = np.random.default_rng(1).normal(size=(3, features.size))
    return (directions @ features.ravel() / np.linalg.norm(features)).round(4).tolist()
