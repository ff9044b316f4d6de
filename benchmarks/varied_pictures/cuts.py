"""Classics with pieces cut out: nothing here may be called a match."""

import cv2
import numpy as np
from PIL import Image

from benchmarks.varied_pictures import Case
from benchmarks.varied_pictures.attractors import affine_classic
from benchmarks.varied_pictures.lines import classic


def cut(rng: np.random.Generator) -> Case:
    """One to eight discs are painted out, each 4% to 8% of the picture across and centred on a line or on dense ink."""
    while True:
        whole, picture = (classic if rng.random() < 0.6 else affine_classic)(rng)
        pixels = np.array(picture.convert("RGB"))
        paper = pixels[0, 0].copy()
        amounts = abs(pixels.astype(int) - paper).max(-1)
        inked = (amounts > amounts.max() / 2).astype(np.float32)
        # The margins may hold axes and titles.
        middle = np.pad(np.ones(np.subtract(inked.shape, 2 * (margin := min(inked.shape) // 6))), margin)
        if len(places := np.argwhere(inked * middle * cv2.blur(inked, (7, 7)) > 0.13)) < 100:
            continue
        for row, column in rng.choice(places, rng.choice([1, 1, 2, 4, 8])).tolist():
            cv2.circle(pixels, (column, row), round(max(picture.size) * rng.uniform(0.02, 0.04)), paper.tolist(), -1)
        return {"family": "other", "change": whole["family"], "near": whole["name"]}, Image.fromarray(pixels)
