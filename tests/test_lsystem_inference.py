"""The L-system search alone, with no network, on pictures drawn by other programs."""

import dataclasses

import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

import ifs_jax
from benchmarks import reference
from benchmarks.judging import is_right
from benchmarks.varied_pictures import lines
from ifs_jax.families.lsystem.search.fitter import Fitter
from ifs_jax.families.lsystem.search.line_drawing import LineDrawing
from ifs_jax.families.lsystem.search.search import Breadth, search
from ifs_jax.families.lsystem.searcher import built_in_index
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.formats.system_files import system_to_dict
from ifs_jax.pictures.background import without_grid
from ifs_jax.pictures.boxes import candidate_regions
from ifs_jax.pictures.foreground import Separation

KOCH = LSystem("F", {"F": "F+F--F+F"}, 60, 3)
DRAGON = LSystem("F", {"F": "F+G", "G": "F-G"}, 90, 8, "FG")
HILBERT = LSystem("A", {"A": "+BF-AFA-FB+", "B": "-AF+BFB+FA-"}, 90, 4)


@pytest.fixture(scope="module")
def find():
    index = built_in_index()
    return lambda picture: search(Fitter(LineDrawing(Separation(picture))), [], [index], Breadth())


def plotted(system, size=(4, 3), equal=True, grid=False, **style):
    figure = Figure(size, 100)
    axes = figure.add_axes((0, 0, 1, 1), frameon=False)
    axes.add_collection(LineCollection(reference.as_lines(reference.turtle_strokes(system)), **style))
    axes.autoscale()
    axes.axis("equal" if equal else "auto")
    axes.grid(grid)
    axes.tick_params(length=0, labelleft=False, labelbottom=False)
    axes.set_axisbelow(True)
    return reference.figure_pixels(figure)


def draws(system, truth):
    return is_right(system_to_dict(system), system_to_dict(truth))


@pytest.mark.parametrize(("name", "system", "angle"), [("Koch curve", KOCH, 73), ("Heighway dragon", DRAGON, 84.5)])
def test_a_curve_is_found_at_an_angle_of_its_own(find, name, system, angle):
    finding = find(plotted(dataclasses.replace(system, angle=angle)))
    assert (finding.matches, finding.system.name, finding.system.iterations) == (True, name, system.iterations)
    assert finding.system.angle == pytest.approx(angle, abs=0.1)


def test_rules_are_tried_on_a_square_that_their_angle_does_not_fit(find):
    truth = LSystem("F---F---F---F", {"F": "F++F----F++F"}, 30, 3)
    finding = find(plotted(truth))
    assert (finding.matches, finding.system.name) == (True, "Koch curve, on a square")
    assert draws(finding.system, truth)


def test_a_short_rule_that_is_in_no_book(find):
    truth = LSystem("F+F+F+F", {"F": "FF+F-FF"}, 90, 3)
    finding = find(plotted(truth))
    assert (finding.matches, finding.system.name) == (True, "Generated curve, on a square")
    assert draws(finding.system, truth)


def test_unequal_axes_and_a_grid(find):
    finding = find(plotted(HILBERT, (5, 3), equal=False, grid=True))
    assert (finding.matches, finding.system.name, finding.system.iterations) == (True, "Hilbert curve", 4)
    assert finding.system.stretch == pytest.approx(5 / 3, 0.01)


def test_a_closely_cut_curve_is_not_taken_for_a_grid():
    picture = plotted(HILBERT, (3, 3), array=np.arange(255), cmap="Greys").crop((11, 11, 289, 289))
    assert without_grid(picture) is picture


def test_a_rainbow_is_recovered_and_redrawn(find):
    picture = plotted(DRAGON, array=np.arange(256), cmap="hsv", linewidth=2, capstyle="round")
    finding = find(picture)
    assert (finding.matches, finding.system.name) == (True, "Heighway dragon")

    def error(system):
        return np.abs(np.subtract(system.picture(400).reduce(4), picture.reduce(4), dtype=float)).mean()

    assert error(finding.system) < 0.3 * error(dataclasses.replace(finding.system, gradient=None))
    assert find(plotted(DRAGON, color="teal")).system.gradient is None


def test_twigs_that_only_darken_a_dense_curve_cost_the_match(find):
    curve = dataclasses.replace(ifs_jax.load("Rounded Peano curve"), iterations=4, line_width=0.0027)
    twiggy = dataclasses.replace(curve, rules=dict(curve.rules) | {"F": "[+F]"})
    plain, dark = (find(system.picture(540)) for system in (curve, twiggy))
    assert plain.matches and dark.score > 0.9 and not dark.matches


def test_a_plain_shape_is_redrawn_but_not_claimed(find):
    picture = Image.new("RGB", (300, 280), "white")
    ImageDraw.Draw(picture).line([(v.real, v.imag) for v in 150 + 140j + 120 * np.exp(0.8j * np.pi * np.arange(6))], 0)
    finding = find(picture)
    assert finding.score > 0.9 and not finding.matches


def test_the_judge_minds_shape_but_not_pose_or_spelling():
    assert draws(LSystem("+FX", {"X": "X-YF-", "Y": "+FX+Y"}, 90, 8), DRAGON)
    assert not draws(dataclasses.replace(DRAGON, iterations=9), DRAGON)
    assert not draws(dataclasses.replace(DRAGON, angle=88), DRAGON)
    julia = {"family": "julia", "c": [0.3, 0.5]}
    assert is_right(julia | {"c": [0.304, 0.5]}, julia) and not is_right(julia | {"c": [0.3, 0.506]}, julia)
    assert not is_right(None, julia) and not is_right(julia, {"family": "mandelbrot"})


@pytest.mark.parametrize("seed", range(3))
def test_varied_pictures_are_answered_with_their_own_figure(find, seed):
    truth, picture = lines.classic(np.random.default_rng(seed))
    assert is_right(system_to_dict(find(picture.crop(candidate_regions(picture)[0])).system), truth)
