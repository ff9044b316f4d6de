"""Newton fractals, beside a plain loop on the polynomial's coefficients."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import ifs_jax
from ifs_jax import InputError, Newton
from ifs_jax.families.escape_time.plane import frame_grid
from ifs_jax.families.newton.polynomials import plainest, roots_of, text_of
from ifs_jax.reports.text import describe
from tests.test_formulas import plane

INKS = np.array([[230, 60, 60], [60, 200, 90], [70, 90, 240], [240, 220, 80], [200, 90, 220]])


def basins(roots, z, tolerance=1e-3):
    polynomial, steps = np.poly(roots), np.zeros(z.shape, int)
    for _ in range(60):
        going = abs(z[..., None] - roots).min(-1) > tolerance
        z, steps = (
            np.where(going, z - np.polyval(polynomial, z) / np.polyval(np.polyder(polynomial), z), z),
            steps + going,
        )
    return steps, abs(z[..., None] - roots).argmin(-1)


@pytest.mark.parametrize(("text", "tolerance"), [("z^3 - 1", 1e-3), ("z^8 + 15z^4 - 16", 1e-9), ("z^5 - iz + 1", 0.01)])
def test_steps_and_roots_are_those_of_a_plain_loop(text, tolerance):
    system = Newton(roots_of(text), 60, 1 / 1.5, 0.01 + 0j, tolerance=tolerance)
    steps, roots = basins(np.array(system.roots), plane(0.01), tolerance)
    drawn = system.orbits(frame_grid(120, 120))
    assert (drawn.counts == steps).mean() > 0.99 and (drawn.roots == roots)[steps < 60].mean() > 0.995


def test_smooth_steps_have_no_bands_near_a_root():
    view = Newton(roots_of("z^3 - 1"), zoom=4, centre=1.4, smooth=True)
    steps = view.orbits(frame_grid(100, 100)).counts
    assert np.ptp(steps) > 1 and abs(np.diff(steps)).max() < 0.2


@given(st.lists(st.integers(-4, 4), min_size=2, max_size=7).filter(lambda terms: terms[-1]))
def test_a_polynomial_is_read_back_from_its_text(terms):
    text = text_of(np.roots([1, *terms]))
    assert np.poly(roots_of(text)) == pytest.approx([1, *terms], abs=1e-6)


@pytest.mark.parametrize("text", ["z^3 - 1", "z^3 - 2z + 2", "z^6 + z^3 - 1"])
def test_the_plainest_polynomial_is_found_in_any_frame(text):
    roots = np.array(roots_of(text)) * 0.37 + (0.2 - 0.1j) + np.random.default_rng(0).normal(0, 1e-4, int(text[2]))
    assert text_of(plainest(roots, 2e-3)[0]) == text


def test_roots_in_no_plain_position_stay_as_they_are():
    assert plainest(np.array([1, -0.31 + 0.77j, -0.52 - 0.93j, 0.13j]), 2e-3) is None


@pytest.mark.parametrize("text", ["newton z", "newton 1/z^3 - 1", "newton z^40 - 1", "newton z^2.5 - 1", "newton z/0"])
def test_what_is_no_polynomial_is_refused(text):
    with pytest.raises(InputError, match="needs a polynomial"):
        ifs_jax.load(text)


def test_it_is_saved_recoloured_varied_and_animated(tmp_path):
    system = ifs_jax.load("Newton z^4 - 1").recoloured("red,blue", "white")
    for ending in ("png", "json"):
        ifs_jax.save(system, tmp_path / f"a.{ending}", 64 if ending == "png" else None)
        assert ifs_jax.load(tmp_path / f"a.{ending}") == system
    ifs_jax.save(system, tmp_path / "a.par")
    assert "type=newtbasin" in (tmp_path / "a.par").read_text()
    assert len({each.roots for each in ifs_jax.vary(system, 3)}) == 3
    ifs_jax.animate(system, tmp_path / "a.gif", "sweep", size=48, frames=4)
    assert Image.open(tmp_path / "a.gif").n_frames == 4


@pytest.mark.parametrize(
    ("text", "fading"), [("z^3 - 1", 0), pytest.param("z^4 + z^2 - z + 1", 0.03, marks=pytest.mark.slow)]
)
def test_the_polynomial_is_found(text, fading):
    steps, roots = basins(np.array(roots_of(text)), plane(0.1j, 1.7, 260))
    picture = Image.fromarray((INKS[roots] * (1 - fading * steps[..., None]).clip(0)).astype(np.uint8))
    answer = ifs_jax.infer(picture)
    assert answer.verdict == "match" and f"Newton's method for {text}\n" in describe(answer)
    assert answer.system.centre == pytest.approx(0.1j, abs=0.01)
    assert abs(np.asarray(ifs_jax.render(answer, 260, samples=1), int) - picture).mean() < 6
