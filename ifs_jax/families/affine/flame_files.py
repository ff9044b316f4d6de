"""`.flame` files, for flam3, Apophysis and JWildfire."""

from xml.etree import ElementTree

import numpy as np
from PIL import ImageColor

from ifs_jax.families.affine.attractor import maps_through
from ifs_jax.families.affine.system import Affine
from ifs_jax.formats.markup import xml_text
from ifs_jax.systems.fields import frame_shape

_COLOURS = 256
_LOOK = {"quality": "50", "oversample": "2", "filter": "0.5", "brightness": "8", "gamma": "3", "vibrancy": "1"}
# Above 0, so that no part of the attractor is left out.
_LEAST_WEIGHT = 1e-3


def to_text(system: Affine, name: str, size: int) -> str:
    height, width = frame_shape(size, system.aspect)
    # A flame's y points down.
    maps = maps_through(np.diag([1.0, -1, 1]), system.framed_maps())
    background = " ".join(f"{channel / 255:.4g}" for channel in ImageColor.getrgb(system.background))
    frame = {"size": f"{width} {height}", "center": "0 0", "scale": f"{size / 2:g}", "background": background}
    flames = ElementTree.Element("flames")
    flame = ElementTree.SubElement(
        flames, "flame", {"name": xml_text(name)} | frame | _LOOK | {"estimator_radius": "0"}
    )
    for index, (a, b, c, d, e, f, p) in enumerate(maps):
        # A symmetry of -1 gives a point the colour of its last map alone.
        colour = {"color": f"{(index + 0.5) / len(maps):.6f}", "symmetry": "-1"}
        coefficients = " ".join(f"{value + 0.0:.12g}" for value in (a, c, b, d, e, f))
        fields = {"weight": f"{max(p, _LEAST_WEIGHT):.6g}", **colour, "linear": "1", "coefs": coefficients}
        ElementTree.SubElement(flame, "xform", fields)
    inks = [system.inks[slot * len(maps) // _COLOURS % len(system.inks)][1:].upper() for slot in range(_COLOURS)]
    palette = ElementTree.SubElement(flame, "palette", count=str(_COLOURS), format="RGB")
    palette.text = "".join(f"\n      {''.join(inks[start : start + 8])}" for start in range(0, _COLOURS, 8)) + "\n    "
    ElementTree.indent(flames)
    return ElementTree.tostring(flames, "us-ascii").decode() + "\n"
