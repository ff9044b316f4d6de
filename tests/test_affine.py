import dataclasses
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import ndimage
from strategies import affines

from ifs_jax import InputError, load, render, save
from ifs_jax.families.affine import attractor
from ifs_jax.families.affine.system import Affine

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SIERPINSKI = [[0.5, 0, 0, 0.5, x, y] for x, y in ((0, 0), (0.5, 0), (0, 0.5))]
SQUARE = [*SIERPINSKI, [0.5, 0, 0, 0.5, 0.5, 0.5]]
HEIGHWAY = [[0.5, -0.5, 0.5, 0.5, 0, 0], [-0.5, -0.5, 0.5, -0.5, 1, 0]]
# The unit square fills the frame.
UNIT = (2, 0, 0, 2, -1, -1)


def ink(system, size):
    """Indexed by y, then x."""
    return np.asarray(system.picture(size))[::-1].any(-1)


def spans(mask):
    y, x = np.nonzero(mask)
    return np.array([x.min(), x.max() + 1, y.min(), y.max() + 1])


def weighted(maps, weights):
    return np.column_stack([maps, weights])


def test_chaos_game_stays_on_the_sierpinski_triangle():
    x, y = (attractor.chaos_game(weighted(SIERPINSKI, [1] * 3), 20_000, np.random.default_rng(0))[0].T * 64).astype(int)
    assert not (x & y).any()
    assert len(set(zip(x, y, strict=True))) == 3**6


def test_the_whole_sierpinski_triangle_is_pascals_modulo_2():
    y, x = np.indices((128, 128))
    drawn, truth = ink(Affine(SIERPINSKI, view=UNIT), 128), (x & y) == 0
    assert drawn[truth].all()
    # The triangle touches the corners of the next pixels.
    assert not drawn[~ndimage.binary_dilation(truth, np.ones((3, 3)))].any()


def test_even_points_name_the_point_and_map_that_made_them():
    matrices = Affine(HEIGHWAY).matrices
    points, makers, parents = attractor.even_points(matrices, 50)
    assert attractor.moved(matrices, points)[makers, parents] == pytest.approx(points)


def test_the_heighway_dragon_has_its_known_bounds_and_areas():
    matrices = Affine(HEIGHWAY).matrices
    assert np.ravel(attractor.bounds(matrices)) == pytest.approx([-1 / 3, -1 / 3, 7 / 6, 2 / 3], abs=1e-4)
    x, y = attractor.hull(matrices).T
    assert (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2 == pytest.approx(7 / 6, abs=1e-3)
    # Its boundary has dimension 1.52, so what the pixels add to the area halves as the size is quadrupled.
    coarse, fine = (ink(Affine(HEIGHWAY, view=(1, 0, 0, 1, -0.4, 0)), n).mean() * 4 for n in (256, 1024))
    assert 2 * fine - coarse == pytest.approx(1 / 2, abs=0.02)


@pytest.mark.parametrize("depth", [0, 1, 2, 3])
def test_each_round_leaves_three_quarters_of_the_triangle(depth):
    drawn = ink(Affine(SIERPINSKI, view=UNIT, iterations=depth), 1024)
    assert drawn.mean() == pytest.approx(0.75**depth / 2, rel=0.04)


def test_a_maps_share_of_the_points_is_its_probability():
    system = Affine(weighted(SQUARE, [4, 3, 2, 1]), view=UNIT, points=10_000)
    shares = ink(system, 2000).reshape(2, 1000, 2, 1000).sum((1, 3)).ravel() / 10_000
    assert shares == pytest.approx([0.4, 0.3, 0.2, 0.1], abs=0.015)


def test_maps_without_probabilities_are_weighted_by_area_and_flat_ones_still_count():
    system = Affine([[0.8, 0, 0, 0.5, 0, 0], [0.3, 0, 0, -0.3, 1, 0], [0, 0, 0, 0.5, 0, 1]])
    assert system.probabilities == pytest.approx([0.8, 0.18, 0.02])


def test_the_whole_attractor_does_not_depend_on_the_probabilities():
    assert Affine(weighted(HEIGHWAY, [1, 0])).picture(100) == Affine(HEIGHWAY).picture(100)


def test_faint_points_darken_as_they_pile_up():
    system = Affine([[0, 0, 0, 0, 0, 0]], points=3, opacity=0.5)
    assert np.asarray(system.picture(9)).max() == round(255 * 7 / 8)


@pytest.mark.parametrize("style", [{}, {"points": 200_000}, {"iterations": 2}])
def test_a_view_places_the_figure_with_y_up(style):
    # A quarter turn, so that the square covers x from -0.5 to 0.3 and y from 0.1 to 0.4.
    drawn = ink(Affine(SQUARE, view=(0, -0.8, 0.3, 0, 0.3, 0.1), aspect=2, **style), 200)
    assert drawn.shape == (100, 200)
    assert spans(drawn) == pytest.approx([50, 130, 60, 90], abs=1)


@pytest.mark.parametrize(("aspect", "expected"), [(2, [60, 160, 5, 105]), (0.5, [5, 105, 60, 160])])
def test_without_a_view_the_figure_is_in_the_middle_with_a_margin(aspect, expected):
    assert spans(ink(Affine(SQUARE, aspect=aspect), 220)) == pytest.approx(expected, abs=1)


def test_framed_maps_draw_the_same_picture_with_no_change_of_view():
    system = Affine(HEIGHWAY, view=(0.9, 0.3, -0.1, 0.4, -0.4, 0))
    framed = Affine(system.framed_maps(), view=(1, 0, 0, 1, 0, 0))
    assert (ink(system, 200) != ink(framed, 200)).sum() < 0.01 * ink(system, 200).sum()


def test_a_close_up_is_as_full_as_the_whole():
    whole, close = (ink(Affine(SIERPINSKI, view=(zoom, 0, 0, zoom, -1, -1)), 128) for zoom in (2, 2**21))
    y, x = np.indices(close.shape)
    assert close[(x & y) == 0].all() and close.sum() < 1.5 * whole.sum()


@pytest.mark.parametrize("dot", [0.02, 0.1])
def test_a_dot_is_a_disc_of_its_width(dot):
    drawn = ink(Affine([[0.5, 0, 0, 0.5, 3, 4]], dot=dot), 1000)
    assert drawn.sum() == pytest.approx(np.pi * (500 * dot) ** 2, rel=0.05)
    assert ndimage.center_of_mass(drawn) == pytest.approx((499.5, 499.5), abs=1)


@pytest.mark.parametrize("style", [{}, {"points": 100_000}, {"iterations": 3}, {"dot": 0.05}])
def test_each_map_has_its_ink_and_the_inks_repeat(style):
    picture = Affine(SQUARE, ink=("red", "lime", "blue"), background="white", **style).picture(64)
    colours = [picture.getpixel(place) for place in ((16, 48), (48, 48), (16, 16), (48, 16), (0, 0))]
    assert colours == [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 0, 0), (255, 255, 255)]


@pytest.mark.parametrize("rate", [0.95, 0.99])
def test_a_slow_map_is_drawn_right_up_to_its_fixed_point(rate):
    # One map squeezes the unit square towards its left edge, and the other fills the strip that this leaves.
    maps = [[rate, 0, 0, 1 / 2, 0, y] for y in (0, 0.5)] + [[1 - rate, 0, 0, 1 / 2, rate, y] for y in (0, 0.5)]
    assert ink(Affine(maps, view=UNIT), 200).all()
    segment = [[rate, 0, 0, rate, 0, 0], [1 - rate, 0, 0, 1 - rate, rate, 0]]
    assert ink(Affine(segment, view=(2, 0, 0, 2, -1, 0.001)), 500).any(0).all()


@pytest.mark.parametrize("rate", [0.95, 0.99])
def test_a_slow_spiral_holds_every_point_of_its_chaos_game(rate):
    turn = rate * np.exp(0.05j)
    system = Affine([[turn.real, -turn.imag, turn.imag, turn.real, 0, 0], [0.1, 0, 0, 0.1, 1, 0]])
    sampled = ink(dataclasses.replace(system, points=300_000), 300)
    assert ndimage.binary_dilation(ink(system, 300), np.ones((3, 3)))[sampled].all()


def test_a_stretched_view_of_a_slow_spiral_still_contracts():
    turn = 0.97 * np.exp(0.2j)
    maps = [[turn.real, -turn.imag, turn.imag, turn.real, 0, 0]] + [[0.1, 0, 0, 0.1, x, 1] for x in (-1, 0, 1)]
    stretched = Affine(Affine(maps, view=(3, 0, 0, 1, 0, 0)).framed_maps())
    assert np.linalg.norm(stretched.matrices[0, :2, :2], 2) > 1
    assert 0.97 <= attractor.contraction(stretched.matrices) < 1


@pytest.mark.slow
def test_a_large_picture_has_no_gaps_and_fits_in_2_gb():
    program = f"""
import resource, sys
from ifs_jax.families.affine.system import Affine
picture = Affine({SQUARE}, view=(1.9, 0.05, -0.05, 0.25, -0.95, -0.1)).picture(8192)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(picture.getchannel(0).crop((500, 3700, 7900, 4500)).getextrema()[0], peak)
"""
    darkest, peak = map(int, subprocess.check_output([sys.executable, "-c", program]).split())
    assert darkest == 255 and peak < 2e9


@pytest.mark.parametrize("style", [{}, {"points": 5000}, {"iterations": 3}])
def test_points_lines_and_empty_frames_are_drawn_as_what_they_are(style):
    for point in ([[0.5, 0, 0, 0.5, 1e9, -7]], [[0.3, 0.1, 0, 0.3, 0.6, 0.7], [0.9, 0, 0, 0.9, 0.1, 0.1]]):
        assert spans(ink(Affine(point, **style), 33)).tolist() == [16, 17, 16, 17]
    assert spans(ink(Affine(SIERPINSKI[:2], **style), 55)) == pytest.approx([2.5, 52.5, 27, 28], abs=0.5)
    assert not ink(Affine(SQUARE, view=(1, 0, 0, 1, 1e9, 5), **style), 32).any()
    assert ink(Affine(SQUARE, **style), 1).all()


@settings(max_examples=60)
@given(affines)
def test_a_system_survives_its_file_and_draws(tmp_path_factory, system):
    path = tmp_path_factory.getbasetemp() / "affine.json"
    save(system, path)
    assert load(path) == system
    assert max(render(path, 24).size) == 24


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"maps": [*SIERPINSKI, [1, 0, 0, 0.5, 0, 0]]}, "maps: map 4 does not contract"),
        ({"maps": [[0.6, -0.8, 0.8, 0.6, 0, 0]]}, "maps: map 1 does not contract"),
        ({"maps": [[0, 2, 0, 0, 0, 0], [0, 0, 2, 0, 1, 0]]}, "maps: some chains of the maps do not contract"),
        ({"maps": [[0.5, 0, 0, float("nan"), 0, 0]]}, "maps.0.3: .*finite"),
        ({"maps": [[0.5, 0, 0, 0.5, 1e300, 0]]}, "maps.0.4: .*less than"),
        ({"maps": [[0.5, 0, 0, 0.5, 10**400, 0]]}, "maps.0.4: "),
        ({"maps": [[0.5, 0, 0, "half", 0, 0]]}, "maps.0.3: .*number"),
        ({"maps": [SQUARE[0], [0.5, 0, 0, 0.5]]}, "maps: map 2 has 4 numbers"),
        ({"maps": [[*SQUARE[0], 1], SQUARE[1]]}, "maps: map 2 has no probability"),
        ({"maps": [[*SQUARE[0], -1]]}, "maps.0.6: .*greater than"),
        ({"maps": [[*SQUARE[0], 1e308]] * 2}, "maps.0.6: .*less than"),
        ({"maps": [[*SQUARE[0], 0]] * 2}, "maps: the probabilities are all 0"),
        ({"maps": SQUARE[0]}, "maps.0: "),
        ({"maps": []}, "maps: .*at least 1"),
        ({"maps": SQUARE * 17}, "maps: .*at most 64"),
        ({"view": [1, 2, 0.5, 1 + 1e-15, 0, 0]}, "view: flattens the plane"),
        ({"aspect": 1e308}, "aspect: .*less than"),
        ({"iterations": 11}, "11 iterations of 4 maps make over"),
    ],
)
def test_bad_input_is_refused_in_one_line(fields, message):
    with pytest.raises(InputError, match=f"^system: {message}[^\n]*$"):
        render({"family": "affine", "maps": SQUARE} | fields, 16)
