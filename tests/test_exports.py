"""SVG, flames and PNGs that carry their system."""

import dataclasses
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import resvg_py
from hypothesis import given, settings
from PIL import Image
from strategies import affines, julias, lsystems, mandelbrots

from ifs_jax import InputError, LSystem, load, render, save
from ifs_jax.families.affine import flame_files
from ifs_jax.families.lsystem import svg_files

SVG = "{http://www.w3.org/2000/svg}"


def paths(text):
    shapes = ElementTree.fromstring(text).iter(f"{SVG}path")
    return [np.array(re.split("[ ML]", shape.get("d")[1:]), float).view(complex) for shape in shapes]


@pytest.mark.parametrize("zoom", [1, 3])
def test_an_svg_draws_what_the_picture_does_and_stays_on_the_page(zoom):
    plant = dataclasses.replace(load("Fractal plant"), line_width=0.006, rotation=70, mirror=True, aspect=0.8)
    system = plant.recoloured(["navy", "green"], "white").zoomed(zoom)
    text = svg_files.to_text(system, "<a & b>\x00", 300)
    theirs = Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(text, background="white")))).convert("RGB")
    assert np.corrcoef(np.ravel(theirs), np.ravel(render(system, 300)))[0, 1] > 0.98
    points = np.concatenate(paths(text))
    assert points.real.min() >= 0 and points.imag.min() >= 0 and points.real.max() <= 240 and points.imag.max() <= 300
    assert ElementTree.fromstring(text).find(f"{SVG}title").text == "<a & b> "


def test_a_plotter_draws_each_line_once_in_few_paths():
    text = svg_files.to_text(LSystem("FFF+FF+FFF+FF+FFF|FFF", {}, 90, 0), "box", 100)
    assert [len(path) for path in paths(text)] == [5]
    root = ElementTree.fromstring(text)
    assert {shape.tag for shape in root.iter()} == {f"{SVG}{tag}" for tag in ("svg", "title", "g", "path")}
    assert (root.find(f"{SVG}g").get("fill"), root.find(f"{SVG}g").get("stroke")) == ("none", "#000000")
    assert [len(path) for path in paths(svg_files.to_text(load("Hilbert curve"), "", 999))][1:] == []


@given(affines)
def test_a_flame_has_the_framed_maps_with_y_down(system):
    flame = ElementTree.fromstring(flame_files.to_text(system, system.name, 1024)).find("flame")
    for (a, b, c, d, e, f, _), form in zip(system.framed_maps(), flame.iter("xform"), strict=True):
        xx, xy, yx, yy, x0, y0 = map(float, form.get("coefs").split())
        # The point (2, 3) is (2, -3) in the flame.
        assert (2 * xx - 3 * yx + x0, 3 * yy - 2 * xy - y0) == pytest.approx((2 * a + 3 * b + e, 2 * c + 3 * d + f))
    assert len("".join(flame.find("palette").text.split())) == 6 * 256


@settings(max_examples=40)
@given(julias | mandelbrots | affines | lsystems.filter(lambda system: "]" not in str(system.rules) + system.axiom))
def test_a_png_carries_its_system(tmp_path_factory, system):
    save(system, path := tmp_path_factory.getbasetemp() / "a.PNG", 16)
    assert load(path) == system


def test_a_failed_save_leaves_the_old_file(tmp_path):
    (old := tmp_path / "a.xbm").write_text("precious")
    with pytest.raises(InputError, match=r"a\.xbm"):
        save("Koch curve", old, 16)
    with pytest.raises(InputError, match=r"cannot be saved as \.svg; try \.png, \.json, \.par"):
        save(1j, tmp_path / "a.svg")
    assert old.read_text() == "precious" and list(tmp_path.iterdir()) == [old]
