"""Solid shapes that are no fractals. Affine maps can come near them, but none may be called a match."""

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from benchmarks.reference_attractors import Points
from benchmarks.varied_pictures import Case
from benchmarks.varied_pictures.distractors import drawn, ink_and_paper
from benchmarks.varied_pictures.figures import font

_TURN = np.linspace(0, 2 * np.pi, 1200, endpoint=False)


def silhouette(rng: np.random.Generator) -> Case:
    look, size = str(rng.choice(["letter", "leaf", "polygon", "blob"])), int(rng.integers(300, 800))
    if look == "letter":
        picture = _letter(size, rng)
    else:
        outline = {"leaf": _leaf, "polygon": _polygon, "blob": _blob}[look](rng)
        picture = drawn([outline * np.exp(2j * np.pi * rng.random())], (size, size), rng, filled=True)
    return {"family": "photo", "look": look}, picture


def _letter(size: int, rng: np.random.Generator) -> Image.Image:
    """Only letters with curves, since a few maps draw any shape made of bars exactly."""
    mask, (ink, paper) = Image.new("L", (size, size)), ink_and_paper(rng)
    letter = str(rng.choice(list("BCDGJPQRSaefg2358&")))
    ImageDraw.Draw(mask).text((size / 2, size / 2), letter, 255, font(rng, round(0.8 * size)), "mm")
    return ImageOps.colorize(mask, paper, ink)


def _leaf(rng: np.random.Generator) -> Points:
    """A bent, pointed blade with teeth or lobes, on a stalk."""
    along = (1 - np.cos(_TURN)) / 2
    teeth, depth = (rng.integers(12, 30), 0.08) if rng.random() < 0.5 else (rng.integers(3, 7), rng.uniform(0, 0.5))
    blade = np.sin(np.pi * np.clip((along - 0.15) / 0.85, 0, 1) ** rng.uniform(0.6, 1)) * rng.uniform(0.18, 0.35)
    width = np.maximum(blade * (1 - depth * abs(np.sin(np.pi * teeth * along))), 0.01 * (along < 0.5))
    return along + 1j * (np.sign(np.sin(_TURN)) * width + rng.uniform(-0.2, 0.2) * along**2)


def _polygon(rng: np.random.Generator) -> Points:
    """Uneven and with many corners, since triangles and parallelograms are attractors."""
    corners = int(rng.integers(6, 13))
    turns = (np.arange(corners) + rng.uniform(-0.3, 0.3, corners)) / corners
    return rng.uniform(0.4, 1, corners) * np.exp(2j * np.pi * turns)


def _blob(rng: np.random.Generator) -> Points:
    waves = np.arange(2, 8)[:, None]
    ripples = rng.normal(0, 0.4, waves.shape) / waves * np.cos(waves * _TURN + rng.uniform(0, 7, waves.shape))
    return np.exp(ripples.sum(0) + 1j * _TURN)
