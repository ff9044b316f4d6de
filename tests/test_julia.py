import jax
import matplotlib
import numpy as np
import pytest

from benchmarks import reference
from ifs_jax.families.escape_time.escape import julia_counts
from ifs_jax.families.escape_time.orbits import preimages
from ifs_jax.families.escape_time.plane import FRAME_EDGE, frame_grid
from ifs_jax.families.escape_time.system import Julia, Mandelbrot, Shading, sample_julia
from ifs_jax.systems import render_batch


def test_paper_look_equals_a_double_precision_reference():
    rng = np.random.default_rng(0)
    systems = [sample_julia(rng) for _ in range(5)]
    for system, picture in zip(systems, render_batch(systems, 512), strict=True):
        counts, _ = reference.escape(reference.paper_plane(system.zoom), system.c, system.iterations)
        expected = matplotlib.colormaps["cubehelix"]((counts - counts.min()) / np.ptp(counts), bytes=True)[..., :3]
        assert (np.asarray(picture) == expected).all(-1).mean() >= 0.999


def test_the_renderer_composes_with_jit_and_vmap():
    settings = np.array([-0.8 + 0.156j, 0.3 + 0.5j]), np.array([30, 11]), np.array([0.65, 1.2])
    for counts, c, iterations, zoom in zip(jax.jit(jax.vmap(julia_counts))(*settings), *settings, strict=True):
        assert (counts == reference.escape(reference.paper_plane(zoom), c, iterations)[0]).mean() >= 0.999


def test_c_zero_fills_the_unit_disc():
    inside = Julia(0, 200, zoom=0.5, centre=0).counts(400, 400) == 200
    assert inside.mean() * (4 * FRAME_EDGE) ** 2 == pytest.approx(np.pi, rel=2e-3)


def test_an_orbit_that_returns_inside_stays_escaped():
    # 0 is inside; -4 is outside; but from z = 2.1, outside, the next point 0.41 is inside again.
    assert Julia(-4, 20, zoom=1e4, centre=2.1).counts(4, 4).max() == 0


def test_the_view_turns_shifts_and_stretches():
    system = Julia(-0.8 + 0.156j, 60, zoom=3, centre=0.3 - 0.1j, rotation=25, stretch=1.5)
    rows, columns = np.mgrid[:120, :200]
    frame = ((columns - 99.5) / 1.5 + 1j * (59.5 - rows)) * FRAME_EDGE / 60
    expected, _ = reference.escape(system.centre + frame * np.exp(-1j * np.radians(25)) / 3, system.c, 60)
    assert (system.counts(120, 200) == expected).mean() > 0.999


def test_positive_rotation_is_anticlockwise():
    upright, turned = (Julia(0.3 + 0.5j, 20, centre=0.2, rotation=angle).counts(64, 64) for angle in (0, 90))
    assert (np.rot90(upright) == turned).mean() > 0.999


def test_smooth_counts_follow_the_potential():
    counts = Julia(0, 50, zoom=1, centre=3, escape_radius=100, smooth=True).counts(1, 1)
    assert counts[0, 0] == pytest.approx(1 + np.log2(np.log(100) / np.log(3)), abs=1e-4)


def test_palette_spans_the_counts_and_aspect_shapes_the_frame():
    picture = Julia(0, 30, zoom=0.4, aspect=2, palette=("red", "blue")).picture(100)
    assert picture.size == (100, 50)
    assert (picture.getpixel((0, 0)), picture.getpixel((50, 25))) == ((255, 0, 0), (0, 0, 255))


def test_the_mandelbrot_set_has_its_known_area_and_equals_the_reference():
    system = Mandelbrot(2000, zoom=0.7, centre=-0.7)
    assert (system.counts(400, 400) == 2000).mean() * (2 * FRAME_EDGE / 0.7) ** 2 == pytest.approx(1.5066, rel=0.01)
    right, up = frame_grid(200, 200)
    plane = -0.7 + (right + 1j * up).astype(complex) / 0.7
    expected, _ = reference.escape(plane, plane, 150)
    assert (Mandelbrot(150, zoom=0.7, centre=-0.7).counts(200, 200) == expected).mean() > 0.998


def test_each_measure_of_the_unit_circle():
    grid = frame_grid(300, 300)
    orbits, z = Julia(0, 40, zoom=0.5, centre=0, escape_radius=100).orbits(grid), 2 * (grid[0] + 1j * grid[1])
    outside, size, turns = ~orbits.inside, abs(z), 2**orbits.counts
    near = outside & (size > 1.1)
    np.testing.assert_allclose(np.exp(orbits.measure("distance"))[near], (size * np.log(size) / 2)[near], rtol=1e-3)
    np.testing.assert_allclose(orbits.measure("modulus")[near], (turns * np.log(size))[near], rtol=1e-3)
    assert np.cos(orbits.measure("angle") - turns * np.angle(z))[near].min() > 0.999
    np.testing.assert_allclose(orbits.measure("nearest")[outside], size[outside], rtol=1e-5)
    np.testing.assert_allclose(np.exp(orbits.measure("edge")), abs(size - 1) / 2, atol=0.02)
    dust = np.exp(orbits.measure("dust"))
    assert dust[abs(size - 1) < 0.05].sum() * (2 * FRAME_EDGE / 300) ** 2 == pytest.approx(1, abs=0.01)


def test_preimages_of_minus_two_fill_its_line_segment():
    (points,) = preimages(np.array([-2 + 0j]), 8)
    expected = 2 * np.cos(2 * np.pi * np.arange(256) / 256)
    np.testing.assert_allclose(np.sort_complex(points), np.sort(expected), atol=2e-3)


def test_stops_place_the_colours_and_a_shading_overrides_them():
    inside = Shading("nearest", 0, 1, ("lime",))
    system = Julia(0, 100, zoom=0.4, centre=0, palette=("red", "blue"), stops=(0.005, 0.01), inside=inside)
    assert {colour for _, colour in system.picture(50).getcolors()} == {(255, 0, 0), (0, 0, 255), (0, 255, 0)}
