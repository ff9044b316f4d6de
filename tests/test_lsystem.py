import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from skimage.metrics import structural_similarity
from strategies import lsystems

from benchmarks import reference
from ifs_jax.errors import InputError
from ifs_jax.families.lsystem import raster
from ifs_jax.families.lsystem.catalogue import own_grammars
from ifs_jax.families.lsystem.raster import Pose
from ifs_jax.families.lsystem.system import LSystem

KOCH = LSystem("F", {"F": "F+F--F+F"}, 60, 4)


@settings(max_examples=600)
@given(lsystems)
def test_turtle_agrees_with_rewriting_the_word(system):
    try:
        expected = reference.turtle_strokes(system)
    except IndexError:
        with pytest.raises(InputError, match="nothing to restore"):
            system.strokes()
    else:
        np.testing.assert_allclose(system.strokes(), expected, atol=1e-8)


def test_koch_curve_has_its_known_length_and_height():
    strokes = KOCH.strokes()
    assert len(strokes) == 4**4
    assert strokes[-1, 1] == pytest.approx(3**4)
    assert strokes.imag.max() == pytest.approx(3**4 * np.sqrt(3) / 6)


def test_restoring_does_not_undo_negation():
    assert LSystem("[!]+F", {}, 90, 0).strokes()[0, 1] == pytest.approx(-1j)


def test_too_many_strokes_are_counted_not_attempted():
    with pytest.raises(InputError, match=r"1\.48e\+38 strokes"):
        LSystem("F", {"F": "FFF"}, 90, 80).strokes()


@pytest.mark.parametrize(
    "system",
    [
        own_grammars()[4].at(35, 13),
        own_grammars()[20].at(120, 12),
        LSystem("F+F+F+F", {"F": "FF+F+F+F+FF"}, 90, 3),
        LSystem("F" * 30 + "+" + "F" * 31 + "++" + "F" * 9, {}, 85, 0),
    ],
    ids=["sparse", "retraced", "square", "nearly square"],
)
def test_paper_look_agrees_with_matplotlib(system):
    ours, theirs = (np.asarray(p.convert("L")) for p in (system.picture(256), reference.paper_lsystem_picture(system)))
    assert structural_similarity(ours, theirs) >= 0.95
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] >= 0.9


@pytest.mark.parametrize("degrees", [0, 20, 45, 90, 160])
@pytest.mark.parametrize("width", [0.15, 1, 5])
def test_a_stroke_inks_its_area_however_often_it_is_retraced(degrees, width):
    # Overlapping strokes, so that they must cover each other and cannot just be skipped as repeats.
    strokes = np.array([[-40, 40], [40, -10], [-25, 30]], complex)
    pose = Pose(np.exp(1j * np.radians(degrees)), 50.3 + 50.2j)
    caps = np.pi * width**2 / 4
    assert raster.coverage(strokes, pose, width, (100, 100), fine=False).sum() == pytest.approx(80 * width + caps, 0.03)


def test_strokes_outside_the_frame_are_clipped():
    shares = raster.coverage(np.array([[-1e5, 1e5]], complex), Pose(1, 5j), 2, (10, 10), fine=False)
    assert shares.sum() == pytest.approx(20)


def test_rotation_and_mirroring_act_on_the_picture():
    system = LSystem("FF+F+FFF-F", {}, 90, 0, line_width=0.03, fill=0.8)
    plain = system.coverage(64, 64)
    assert abs(dataclasses.replace(system, rotation=90).coverage(64, 64) - np.rot90(plain)).max() < 0.15
    assert abs(dataclasses.replace(system, mirror=True).coverage(64, 64) - plain[::-1]).max() < 0.15


def test_a_placed_system_draws_at_its_pose():
    pose = Pose(1.3 * np.exp(0.7j), 20 + 15j, 1.02)
    expected = raster.coverage(KOCH.screen_strokes(), pose, 1.5, (100, 140))
    assert abs(KOCH.placed(pose, 1.5, 100, 140).coverage(100, 140) - expected).max() < 0.1


def test_the_default_data_set_has_59_grammars_that_draw_distinct_figures():
    grammars = own_grammars()
    assert [len(grammar.systems()) for grammar in grammars] == [35 * 5] * 59
    drawings = np.array([g.at(65, g.iteration_counts[0]).coverage(64, 64).ravel() for g in grammars])
    assert (np.corrcoef(drawings) - np.eye(59)).max() < 0.95


def test_a_gradient_runs_from_the_first_stroke_to_the_last():
    system = LSystem("F" * 50, {}, 0, 0, line_width=0.1, fill=1, gradient=("red", "lime", "blue"))
    picture = np.asarray(system.picture(100), int)
    assert abs(picture[50, [0, 50, 99]] - 255 * np.eye(3)).max() < 60
    assert not picture[:40].any()
