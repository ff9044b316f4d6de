import numpy as np
import pytest
from scipy import ndimage

from benchmarks import density_maps
from benchmarks.judging import is_right, whitened
from benchmarks.reference_attractors import linear_parts
from benchmarks.varied_pictures.attractors import catalogue
from ifs_jax.families.affine import attractor
from ifs_jax.families.affine.system import Affine
from ifs_jax.formats.system_files import system_from_dict
from ifs_jax.inference.answer import Answer

SKEW = (0.3, 1.1, 0.8, -0.2, 5, 1)
# Affine images of one figure are more alike than this.
ALIKE = 0.7


def named(name):
    return next(entry for entry in catalogue() if entry["name"] == name)


def skewed(entry):
    return entry | {"maps": Affine(entry["maps"], view=SKEW).framed_maps().tolist()}


def rings(entry):
    """The figure's detail once its spread is round, as spectra along rings."""
    matrices = Affine(entry["maps"]).matrices
    # Points that are even in one view are not so in another, so the view is settled first.
    for cells in (150, 150, 300):
        found = attractor.even_points(matrices, cells)[0]
        points, ones = whitened(found @ [1, 1j]), np.ones(len(found))
        view = np.linalg.lstsq(np.column_stack([found, ones]), np.column_stack([points.real, points.imag, ones]))[0].T
        matrices = attractor.seen_through(view, matrices)
    covered = np.histogram2d(points.real, points.imag, 256, [[-3, 3]] * 2)[0] > 0
    detail = ndimage.gaussian_laplace(covered.astype(float), 3)
    places = np.arange(4, 124, 3)[:, None] * np.exp(2j * np.pi * np.arange(256) / 256)
    samples = ndimage.map_coordinates(detail, [127.5 + places.real, 127.5 + places.imag], order=1) * abs(places) ** 0.5
    return np.fft.rfft(samples / np.linalg.norm(samples))


def likeness(spectra, others):
    """The correlation with each of the others at the best turn and flip."""
    products = [np.einsum("rf,orf->of", side, others) for side in (spectra, spectra.conj())]
    return np.fft.irfft(products).max((0, 2))


def test_every_entry_is_a_system_with_its_own_name_and_a_source():
    systems = [system_from_dict(entry) for entry in catalogue()]
    assert len({system.name for system in systems}) == len(systems) >= 60
    assert all(system.name and system.source and system.probabilities.all() for system in systems)


def test_no_entry_is_an_affine_image_of_another():
    spectra = np.array([rings(entry) for entry in catalogue()])
    for entry in catalogue():
        alike = np.flatnonzero(likeness(rings(skewed(entry)), spectra) > ALIKE)
        assert [catalogue()[other]["name"] for other in alike] == [entry["name"]]


@pytest.mark.parametrize(
    ("name", "dimension"),
    [
        ("Sierpinski triangle", 1.5850),
        ("Sierpinski carpet", 1.8928),
        ("Koch curve", 1.2619),
        ("Sierpinski pentagon", 1.6723),
        ("Dürer's pentagon (pentaflake)", 1.8617),
        ("Golden dragon", 1.6180),
        ("Cesàro fractal, 85°", 1.7848),
        *((name, 2) for name in ("Terdragon", "Gosper island", "Rauzy fractal", "Filled Koch snowflake")),
    ],
)
def test_self_similar_entries_have_their_known_dimension(name, dimension):
    lengths = np.linalg.svd(linear_parts(np.array(named(name)["maps"])), compute_uv=False)
    assert (lengths**dimension).sum(0) == pytest.approx(1, abs=1e-4)


def test_the_benchmarks_judge_a_figure_by_its_shape_in_either_family():
    koch = named("Koch curve")
    turtle = {"family": "lsystem", "axiom": "F", "rules": {"F": "F+F--F+F"}, "angle": 60, "iterations": 6}
    assert is_right(koch, turtle) and is_right(turtle, skewed(koch))
    assert not is_right(skewed(koch), turtle)
    assert not is_right(turtle | {"angle": 66}, koch)
    assert not is_right({"family": "affine", "maps": [[0.5, 0, 0, 0.5, 0, 0]]}, koch)


def test_the_density_benchmark_scores_a_true_answer_at_its_floor_in_any_region():
    picture, truth = density_maps.density_case(0, 0)
    drawn = Affine(truth, view=(1 / 1.5, 0, 0, 1 / 1.5, 0, 0), points=50_000, opacity=0.001).picture(128)
    assert ndimage.center_of_mass(np.asarray(drawn)[..., 0]) == pytest.approx(
        ndimage.center_of_mass(np.asarray(picture)), abs=1
    )
    # This region is 1.5 wide, and has its middle at (0.375, 0.75).
    system = Affine(truth, view=(1 / 0.75, 0, 0, 1 / 0.75, -0.5, -1), aspect=2)
    maps = density_maps.plane_maps(Answer("match", 1, system, (48, 16, 112, 48), 0))
    assert maps == pytest.approx(truth)
    rng, point = np.random.default_rng(0), np.array([[0.0, 0, 0, 0, 0, 0, 1]])
    assert density_maps.chamfer(maps, truth, rng) < 0.03
    assert density_maps.chamfer(point, point + np.eye(7)[4], rng) == pytest.approx(1)
