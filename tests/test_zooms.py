"""Close-ups of z^2 + c: drawing them at depth, their look-alikes, and finding where they are."""

import decimal

import numpy as np
import pytest
from scipy.stats import spearmanr

import ifs_jax
from benchmarks import reference
from ifs_jax import Julia, Mandelbrot
from ifs_jax.cli import main
from ifs_jax.families.escape_time.search import atlas, view
from ifs_jax.families.escape_time.search.relatives import relatives
from ifs_jax.reports.text import describe, system_lines
from tests.test_formulas import plane, tinted

# A Misiurewicz point, about which the set repeats itself at every scale.
BRANCH = -0.10109636384562 + 0.95628651080914j


def zoom_picture(centre, half, depth, size=300):
    counts, _ = reference.escape(grid := plane(centre, half, size), grid, depth)
    return tinted(counts - counts.min())


def test_a_view_at_ten_trillion_times_agrees_with_forty_digits():
    def count(c):
        x, y = real, imaginary = decimal.Decimal(c.real), decimal.Decimal(c.imag)
        for step in range(200):
            if x * x + y * y >= 4:
                return step
            x, y = x * x - y * y + real, 2 * x * y + imaginary
        return 200

    with decimal.localcontext(prec=40):
        wanted = np.vectorize(count)(plane(BRANCH, half := 1.5e-13, 12))
    assert np.ptp(wanted) > 5 and (Mandelbrot(200, 1 / half, BRANCH).counts(12, 12) == wanted).mean() > 0.9


def test_render_takes_a_width_and_chooses_the_iterations(tmp_path):
    flags = ["render", "mandelbrot", "--centre=-0.743644+0.131826i", "--width=1e-4", f"--out={tmp_path / 'a.json'}"]
    assert main(flags) == 0
    system = ifs_jax.load(tmp_path / "a.json")
    assert system.width == pytest.approx(1e-4) and system.centre == -0.743644 + 0.131826j
    own, deeper = (
        (each.counts(48, 48) >= each.iterations).mean() for each in (system, system.with_fields(iterations=20_000))
    )
    assert system.iterations < 10_000 and own - deeper < 0.01
    assert main([*flags, "--iterations=50"]) == 0 and ifs_jax.load(tmp_path / "a.json").iterations == 50
    assert main([*flags, "--width=0"]) == 1


@pytest.mark.parametrize("to_plane", [True, False])
def test_relatives_are_elsewhere_and_look_alike(to_plane):
    parent = Mandelbrot(200, 3e4, BRANCH + 2e-5)
    vectors = relatives(view.of_close_up(parent).repeat(100, 0), True, to_plane, np.random.default_rng(0))
    vectors = vectors[abs(view.centres(vectors) - parent.centre) > 10 / parent.zoom][:30]
    drawings = (view.to_system(each, 400, 1, False, to_plane).counts(32, 32).ravel() for each in vectors)
    likeness = [spearmanr(parent.counts(32, 32).ravel(), each).statistic for each in drawings if np.ptp(each)]
    assert len(likeness) > 20 and np.quantile(likeness, 0.75) > 0.9


def test_the_atlas_is_small_enough_to_ship():
    assert len(atlas.FILE.read_bytes()) < 10_000_000


def test_a_zoom_is_placed_and_its_region_named():
    answer = ifs_jax.infer(zoom_picture(centre := -0.7746 - 0.1242j, half := 0.004, 400))
    assert (answer.verdict, answer.system.family) == ("match", "mandelbrot")
    assert abs(answer.system.centre - centre) < half / 100 and answer.system.zoom == pytest.approx(1 / half, rel=0.01)
    assert "in seahorse valley" in describe(answer) and "The mirror place" in describe(answer)


def test_a_view_that_only_resembles_the_picture_gives_its_neighbourhood():
    title, *_ = system_lines(Mandelbrot(zoom=1e4, centre=-0.74512 + 0.11301j, location="nearby"))
    assert title == "Mandelbrot set, seahorse valley, near -0.745 + 0.113i"


@pytest.mark.slow
def test_a_place_that_repeats_itself_is_given_shallow_and_with_its_julia_set():
    answer = ifs_jax.infer(zoom_picture(BRANCH + 3e-10, half := 1e-9, 300), effort="deep")
    systems = {each.family: each for each in (answer.system, *answer.alternatives)}
    assert answer.verdict == "match" and systems.keys() == {"julia", "mandelbrot"}
    assert systems["mandelbrot"].location == "one of many" and systems["mandelbrot"].zoom < 1e-3 / half
    assert abs(systems["julia"].c.real - BRANCH.real) < 0.005


@pytest.mark.slow
def test_a_julia_close_up_at_fifty_times_is_found():
    c, z = -0.52 + 0.58j, 1 + 0j
    for sign in (1, -1, 1, 1, -1, -1, 1, -1, 1, 1, 1, -1, 1, -1, -1, 1):
        z = sign * np.sqrt(z - c)
    answer = ifs_jax.infer(tinted(reference.escape(plane(z, 0.03, 360), c, 200)[0]), effort="deep")
    julia = next(each for each in (answer.system, *answer.alternatives) if isinstance(each, Julia))
    assert answer.verdict == "match" and abs(julia.c - c) <= julia.c_error
