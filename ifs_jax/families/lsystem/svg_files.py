"""An L-system as SVG for a pen plotter: long unfilled paths, each line drawn once, nothing off the page."""

from xml.etree import ElementTree

import numpy as np
from jaxtyping import Bool, Complex, Int

from ifs_jax.errors import InputError
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.formats.markup import xml_text
from ifs_jax.systems.fields import frame_shape, hex_colour

MAX_SVG_STROKES = 2_000_000
# Points are whole multiples of the longer side over this.
_GRID = 1_000_000
_GRADIENT_PENS = 16
_NAMESPACES = {"xmlns": "http://www.w3.org/2000/svg", "xmlns:inkscape": "http://www.inkscape.org/namespaces/inkscape"}

Strokes = Complex[np.ndarray, "stroke 2"]


def to_text(system: LSystem, name: str, size: int) -> str:
    """There is a layer for each colour. The background is no shape, since a plotter would trace it."""
    if (system.ink, system.background) == ("#ffffff", "#000000"):
        system = system.recoloured(background="white")
    height, width = frame_shape(size, system.aspect)
    strokes = system.screen_strokes()
    if len(strokes) > MAX_SVG_STROKES:
        raise InputError(f"{len(strokes):,} strokes are too many for SVG; the limit is {MAX_SVG_STROKES:,}")
    pens, inks = _pens(system, len(strokes))
    strokes, is_seen = _clipped(system.pose(strokes, height, width).apply(strokes), complex(width, height))
    strokes, pens = (strokes[is_seen] * (_GRID / size)).round(), pens[is_seen]
    kept = _drawn_once(strokes)

    page = {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
    svg = ElementTree.Element("svg", _NAMESPACES | page | {"style": f"background-color:{system.background}"})
    ElementTree.SubElement(svg, "title").text = xml_text(name)
    line = {"stroke-width": f"{system.line_width * size:.4g}", "stroke-linecap": "round", "stroke-linejoin": "round"}
    for number, pen in enumerate(np.unique(pens[kept]), 1):
        layer = {"inkscape:groupmode": "layer", "inkscape:label": f"{number} {inks[pen]}"}
        group = ElementTree.SubElement(svg, "g", layer | {"fill": "none", "stroke": inks[pen]} | line)
        for path in _paths(strokes[kept[pens[kept] == pen]]):
            points = (path * (size / _GRID)).tolist()
            ElementTree.SubElement(group, "path", d="M" + "L".join(f"{z.real:.6g} {z.imag:.6g}" for z in points))
    ElementTree.indent(svg)
    return ElementTree.tostring(svg, "us-ascii").decode() + "\n"


def _pens(system: LSystem, count: int) -> tuple[Int[np.ndarray, " stroke"], list[str]]:
    if (colours := system.stroke_colours(count)) is None:
        return np.zeros(count, int), [system.ink]
    labels, table = colours
    if system.gradient:
        step = 255 // (_GRADIENT_PENS - 1)
        labels = np.rint(labels / step).astype(int) * step
    distinct, pens = np.unique(table, axis=0, return_inverse=True)
    return pens.ravel()[labels], list(map(hex_colour, distinct))


def _clipped(strokes: Strokes, corner: complex) -> tuple[Strokes, Bool[np.ndarray, " stroke"]]:
    """Cut at the edges of the page, and whether anything is left of each."""
    start, step = strokes[:, :1], np.diff(strokes)
    enters, leaves = np.zeros(start.shape), np.ones(start.shape)
    for part in (np.real, np.imag):
        pace = np.where(part(step) == 0, 1e-200, part(step))
        crossings = np.stack([-part(start) / pace, (part(corner) - part(start)) / pace])
        enters, leaves = np.maximum(enters, crossings.min(0)), np.minimum(leaves, crossings.max(0))
    return start + step * np.hstack([enters, leaves]).clip(0, 1), (enters < leaves)[:, 0]


def _drawn_once(strokes: Strokes) -> Int[np.ndarray, " kept"]:
    """The first of each set of strokes with the same ends."""
    firsts = np.unique(np.sort(strokes).view(float), axis=0, return_index=True)[1]
    return np.sort(firsts[strokes[firsts, 0] != strokes[firsts, 1]])


def _paths(strokes: Strokes) -> list[Complex[np.ndarray, " point"]]:
    """Strokes that follow on make one path, with a point only where it turns."""
    steps = np.diff(strokes)[:, 0]
    is_first = np.append(True, strokes[1:, 0] != strokes[:-1, 1])
    bends = steps[1:] * steps[:-1].conj()
    # Rounding alone bends a straight line by a unit or two.
    is_straight = (bends.real > 0) & (abs(bends.imag) <= np.minimum(3 * abs(steps[1:]), 1e-3 * bends.real))
    is_corner = np.append(is_first[1:] | ~is_straight, True)
    is_kept = np.column_stack([is_first, is_corner])
    return np.split(strokes[is_kept], (np.cumsum(is_kept.sum(1)) - is_kept.sum(1))[is_first][1:])
