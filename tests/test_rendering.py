"""Bands, anti-aliasing, zooms and colours, for every family."""

import dataclasses
import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from ifs_jax import InputError, Julia, Mandelbrot, load, render
from ifs_jax.families.affine import system as affine
from ifs_jax.families.escape_time import system as julia
from ifs_jax.families.escape_time.system import Shading

FERN = dataclasses.replace(load("Barnsley fern"), aspect=0.8, ink=("red", "lime", "white"))
SYSTEMS = {
    "julia": Julia(-0.8 + 0.156j, 30, rotation=20, stretch=1.2, aspect=1.5, palette=("navy", "white")),
    "mandelbrot": Mandelbrot(30, palette=("black", "gold"), aspect=0.75),
    "lsystem": dataclasses.replace(load("Bush"), iterations=3, rotation=80, aspect=1.25, gradient=("red", "white")),
    "affine": FERN,
}


def levels(picture):
    return np.asarray(picture, float)


@pytest.mark.parametrize(
    "system",
    [
        Julia(-0.4 + 0.6j, 30),
        Julia(-0.12 + 0.75j, inside=Shading("edge", -5, -2, ("white", "black"))),
        FERN,
        dataclasses.replace(FERN, points=20_000, opacity=0.5, dot=0.02),
        dataclasses.replace(FERN, iterations=3, dot=0.05),
    ],
)
def test_bands_join_without_seams(system, monkeypatch):
    whole = levels(system.picture(200, 2))
    for module, name in ((julia, "_BAND_SAMPLES"), (affine, "_BAND_SAMPLES"), (affine, "_CLOUD_BAND_SAMPLES")):
        monkeypatch.setattr(module, name, 10_000)
    assert abs(levels(system.picture(200, 2)) - whole).mean((1, 2)).max() < 1.5


def test_a_banded_lsystem_is_the_small_one_enlarged():
    system = dataclasses.replace(SYSTEMS["lsystem"], line_width=0.004, aspect=1)
    assert abs(levels(system.picture(3000).reduce(10)) - levels(system.picture(300))).mean((1, 2)).max() < 4


@pytest.mark.parametrize("system", [SYSTEMS["julia"], SYSTEMS["mandelbrot"]])
def test_a_pixel_is_the_mean_of_its_area(system):
    truth = levels(system.picture(1200).reduce(10))
    errors = [abs(levels(picture) - truth).mean() for picture in (render(system, 120), render(system, 120, samples=1))]
    assert errors[0] < 0.45 * errors[1]


def test_attractors_have_soft_edges_and_the_papers_pictures_stay_exact():
    assert len(render("Barnsley fern", 100).getcolors()) > 5
    assert render(Julia(0.3j), 512) == Julia(0.3j).picture(512, 1) != Julia(0.3j).picture(512, 3)


@pytest.mark.parametrize("system", SYSTEMS.values(), ids=SYSTEMS)
def test_a_zoom_is_that_part_of_a_larger_picture(system):
    large, close = system.picture(960), system.zoomed(4, (0.375, 0.625))
    if system.family == "lsystem":
        close = dataclasses.replace(close, line_width=4 * system.line_width)
    box = np.multiply([0.25, 0.5, 0.5, 0.75], large.size * 2).round().astype(int).tolist()
    part = large.crop(box)
    assert np.corrcoef(np.ravel(part), np.ravel(close.picture(240).resize(part.size)))[0, 1] > 0.93


def test_a_deep_zoom_keeps_its_detail():
    # Around its repelling fixed point a Julia set looks the same at each power of the multiplier.
    point = 0.5 + (0.25 - 1j) ** 0.5
    near, deep = (
        Julia(1j, 60 + steps, 100 * abs(2 * point) ** steps, point, steps * np.angle(2 * point, deg=True))
        for steps in (0, 16)
    )
    assert deep.zoom > 1e9 and (deep.counts(64, 64) - 16 == near.counts(64, 64)).mean() > 0.8


@pytest.mark.parametrize("system", SYSTEMS.values(), ids=SYSTEMS)
def test_chosen_colours_are_the_only_ones(system):
    red, green, blue = levels(render(system.recoloured(["red"], "blue"), 100)).T
    assert green.max() == 0 and red.max() > 30 and abs(red + blue - 255).max() <= 2


def test_a_colour_that_would_hide_the_figure_turns_the_other_round():
    koch = load("Koch curve")
    assert (koch.recoloured(["black"]).background, koch.recoloured(background="white").ink) == ("#ffffff", "#000000")
    with pytest.raises(InputError, match="'blurple' is not a colour"):
        koch.recoloured(["blurple"])


@pytest.mark.parametrize("system", SYSTEMS.values(), ids=SYSTEMS)
def test_systems_are_immutable_and_show_in_a_notebook(system):
    assert max(Image.open(io.BytesIO(system._repr_png_())).size) == 480
    assert hash(system) == hash(dataclasses.replace(system))
    with pytest.raises(dataclasses.FrozenInstanceError):
        system.aspect = 2


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the peak is read from /proc")
def test_the_largest_picture_takes_under_two_gigabytes():
    program = (
        "import ifs_jax; picture = ifs_jax.render(ifs_jax.load('Bush').recoloured(['red', 'blue']), 16384);"
        "print(picture.width, *[line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line])"
    )
    width, kilobytes = map(int, subprocess.check_output([sys.executable, "-c", program]).split())
    assert width == 16384 and kilobytes * 1024 < 2e9
