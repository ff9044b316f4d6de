"""Pictures here come from benchmarks/reference.py, which shares no code with the renderers."""

import dataclasses
import json

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import ifs_jax
from benchmarks import reference
from ifs_jax import save
from ifs_jax.families.lsystem.catalogue import own_grammars
from ifs_jax.families.lsystem.system import LSystem

PLANE = np.linspace(-1.7, 1.5, 400) + 1j * np.linspace(1.3, -1.1, 300)[:, None]


def coloured(counts, palette):
    return Image.fromarray(matplotlib.colormaps[palette]((counts - counts.min()) / np.ptp(counts), bytes=True))


def paper_julia(c, iterations, zoom):
    return coloured(reference.escape(reference.paper_plane(zoom), c, iterations)[0], "cubehelix")


def pen_drawing(system, heading=0, size=420, width=1):
    strokes = reference.turtle_strokes(system) * np.exp(1j * np.radians(heading))
    strokes -= complex(strokes.real.min(), strokes.imag.min())
    strokes = strokes * size / max(strokes.real.max(), strokes.imag.max()) + 25 + 15j
    picture = Image.new("RGB", (int(strokes.real.max()) + 40, int(strokes.imag.max()) + 20), "ivory")
    for start, end in strokes:
        ImageDraw.Draw(picture).line([start.real, start.imag, end.real, end.imag], "darkred", width)
    return picture


def likeness(answer, picture):
    redrawing = ifs_jax.render(answer, max(picture.size))
    return np.corrcoef(*(np.ravel(p.convert("L").reduce(2)) for p in (redrawing, picture)))[0, 1]


@pytest.mark.parametrize(("c", "iterations", "zoom"), [(-0.61 + 0.47j, 23, 0.83), (-0.39 - 0.09j, 30, 0.9)])
def test_a_paper_julia_set_is_recovered_exactly(c, iterations, zoom):
    answer = ifs_jax.infer(paper_julia(c, iterations, zoom))
    assert answer.verdict == "match"
    assert abs(answer.system.c - c) < 1e-4 and abs(answer.system.zoom - zoom) < 1e-3
    assert (answer.system.iterations, answer.system.iterations_at_least) == (iterations, None)


def test_n_is_a_lower_bound_when_no_pixel_reaches_it():
    highest = reference.escape(reference.paper_plane(0.8), 0.93 + 0.9j, 30)[0].max()
    assert ifs_jax.infer(paper_julia(0.93 + 0.9j, 30, 0.8)).system.iterations_at_least == highest < 30


def test_a_resized_julia_set_is_still_right():
    answer = ifs_jax.infer(paper_julia(-0.61 + 0.47j, 23, 0.83).resize((256, 256)))
    assert answer.verdict == "match" and abs(answer.system.c - (-0.61 + 0.47j)) < 1e-3


def test_a_turned_julia_set_in_other_colours_inside_a_border():
    picture = coloured(reference.escape(PLANE * np.exp(0.4j), -0.7 - 0.3j, 80, radius=10)[0], "turbo").convert("RGB")
    answer = ifs_jax.infer(ImageOps.expand(picture, 30, "white"))
    assert (answer.verdict, answer.region) == ("match", (30, 30, 430, 330))
    assert abs(answer.system.c - (-0.7 - 0.3j)) < 1e-3
    assert likeness(answer, picture) > 0.97


OWN = LSystem("A+A", {"S": "A+A", "A": "F[-FB]+A", "B": "F|+[F]B"}, 55, 14)


def test_a_paper_lsystem_is_found_in_a_library(tmp_path):
    (tmp_path / "mine.json").write_text(json.dumps([{**OWN.rules, "iteration": 10}]))
    answer = ifs_jax.infer(reference.paper_lsystem_picture(OWN), library=tmp_path)
    assert (answer.verdict, answer.system.name, answer.system.angle, answer.system.iterations) == (
        "match",
        "mine",
        55,
        14,
    )


@pytest.mark.slow
def test_without_the_library_it_is_not_claimed():
    assert ifs_jax.infer(reference.paper_lsystem_picture(OWN)).verdict == "none"


def test_heavy_retraced_lines_do_not_bend_the_angle(tmp_path):
    rules = {"S": "AAFS", "A": "F[+FFF-B[A]]", "B": "[|F-F+B]"}
    (tmp_path / "mine.json").write_text(json.dumps([rules | {"iteration": 12}]))
    picture = reference.paper_lsystem_picture(LSystem("AAFS", rules, 90, 16))
    answer = ifs_jax.infer(ImageOps.expand(picture, (9, 0, 30, 0)), library=tmp_path)
    assert (answer.verdict, answer.system.angle, answer.system.iterations) == ("match", 90, 16)


def test_a_figures_own_outline_is_not_taken_for_a_frame(tmp_path):
    grid = LSystem("[FFF+FFF+FFF+FFF]F[+FFF]F[+FFF]F+F[+FFF]F[+FFF]", {}, 90, 0)
    save(grid, tmp_path / "grid.json")
    answer = ifs_jax.infer(reference.paper_lsystem_picture(grid), library=tmp_path)
    assert (answer.verdict, answer.system.name, answer.region) == ("match", "grid", (0, 0, 256, 256))


def test_a_turned_and_mirrored_plant_at_an_odd_angle():
    picture = pen_drawing(LSystem("X", {"X": "F[+X]F[-X]+X", "F": "FF"}, 23.7, 6), heading=-70)
    answer = ifs_jax.infer(picture)
    assert (answer.verdict, answer.system.name, answer.system.iterations) == (
        "match",
        "Plant with alternate branches",
        6,
    )
    assert answer.system.angle == pytest.approx(23.7, abs=0.3)
    assert likeness(answer, picture) > 0.85


@pytest.mark.slow
def test_strokes_so_dense_that_they_look_solid_are_still_searched_as_an_lsystem():
    grammar = own_grammars()[0]
    answer = ifs_jax.infer(reference.paper_lsystem_picture(grammar.at(25, grammar.iteration_counts[-1])))
    assert (answer.verdict, answer.system.family) == ("match", "lsystem")


def test_the_network_alone_is_near_on_julia_sets_and_knows_its_grammars():
    answer = ifs_jax.infer(paper_julia(-0.61 + 0.47j, 23, 0.83), effort="none")
    assert abs(answer.system.c - (-0.61 + 0.47j)) < 0.1
    assert answer.verdict == "approximate"
    systems = [grammar.at(50, grammar.iteration_counts[2]) for grammar in own_grammars()[:6]]
    answers = [ifs_jax.infer(system.picture(256), effort="none") for system in systems]
    assert sum(answer.system.rules == system.rules for answer, system in zip(answers, systems, strict=True)) >= 3


DRAGON = LSystem("FX", {"X": "X+YF+", "Y": "-FX-Y"}, 90, 9)
LOOK_ALIKES = {
    "Julia set of a fractional power": lambda: coloured(reference.escape(PLANE, 0.4 + 0.1j, 40, power=2.5)[0], "magma"),
    "noise": lambda: np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8),
    "ellipse": lambda: abs(PLANE.real + 1.5j * PLANE.imag) < 1,
    "filled square": lambda: np.pad(np.ones((200, 200)), 20),
    "dragon with thorns": lambda: pen_drawing(dataclasses.replace(DRAGON, rules={"X": "X+YF+", "Y": "-F[F]X-Y"})),
    "lines too thick to show the strokes": lambda: pen_drawing(dataclasses.replace(DRAGON, iterations=12), 0, 90, 4),
}

RESEMBLED_BY_NOTHING = ("Julia set of a fractional power", "noise")


@pytest.mark.slow
@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_look_alikes_are_not_called_a_match(name):
    assert ifs_jax.infer(LOOK_ALIKES[name]()).verdict == ("none" if name in RESEMBLED_BY_NOTHING else "approximate")


@pytest.mark.parametrize("size", [(1, 1), (200, 100)])
def test_a_blank_picture_has_no_system(size):
    answer = ifs_jax.infer(Image.new("RGB", size, "teal"))
    assert (answer.verdict, answer.system) == ("none", None)


@pytest.mark.parametrize("effort", ["none", pytest.param("normal", marks=pytest.mark.slow)])
@pytest.mark.parametrize(("shape", "dot"), [((40, 40), (20, 20)), ((8, 900), (0, 0))])
def test_a_single_dot_is_answered_but_not_matched(shape, dot, effort):
    pixels = np.zeros(shape, np.uint8)
    pixels[dot] = 255
    assert ifs_jax.infer(pixels, effort=effort).verdict != "match"


def test_a_strip_is_answered():
    marks = np.random.default_rng(0).random((200, 20_000)) < 0.01
    assert ifs_jax.infer(marks, family="affine", effort="none").verdict == "approximate"
