"""Draws the 2D entries of a Fractint .ifs file, whole and in black on white, into a folder with a truth.json.

python -m benchmarks.fractint_pictures FILE.ifs FOLDER
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.reference_attractors import Maps, corner_and_extent, even_points
from benchmarks.varied_pictures import Case, write_cases

_SIDE, _MARGIN, _CELLS = 512, 16, 1200


def entries(text: str) -> Iterator[tuple[str, Maps]]:
    for name, body in re.findall(r"([^{}\n]*)\{([^}]*)\}", re.sub(r";.*", "", text)):
        if name.strip().lower() not in ("", "comment") and "(3d)" not in name.lower():
            yield name.strip(), np.array(body.split(), float).reshape(-1, 7)


def drawn(name: str, maps: Maps) -> Case:
    points = even_points(maps, _CELLS)
    low, extent = corner_and_extent(points)
    places = (points - low - extent / 2) * (_SIDE - 2 * _MARGIN) / max(extent.real, extent.imag)
    pixels = np.full((_SIDE, _SIDE), 255, np.uint8)
    pixels[(_SIDE / 2 - places.imag).astype(int), (_SIDE / 2 + places.real).astype(int)] = 0
    return {"family": "affine", "name": name, "maps": maps.tolist()}, Image.fromarray(pixels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    found = entries(options.file.read_text(errors="replace"))
    write_cases(((re.sub(r"\W", "_", name), drawn(name, maps)) for name, maps in found), options.folder)


if __name__ == "__main__":
    main()
