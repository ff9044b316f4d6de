"""Pictures here come from benchmarks/reference_attractors.py, which shares no code with the renderer."""

import dataclasses
import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

import ifs_jax
from benchmarks import density_maps, reference_attractors
from benchmarks.judging import is_right
from benchmarks.varied_pictures.kinds import draw_case
from ifs_jax.families.affine.attractor import as_matrices, seen_through
from ifs_jax.families.affine.search import spectrum
from ifs_jax.families.affine.search.ancestry import Cloud
from ifs_jax.families.affine.search.point_set import point_sets_in
from ifs_jax.families.affine.search.verdict import AttractorCheck
from ifs_jax.pictures.foreground import Separation
from ifs_jax.reports.text import describe

FERN = np.array(
    [
        [0.85, 0.04, -0.04, 0.85, 0, 1.6, 0.85],
        [0.2, -0.26, 0.23, 0.22, 0, 1.6, 0.07],
        [-0.15, 0.28, 0.26, 0.24, 0, 0.44, 0.07],
        [0, 0, 0, 0.16, 0, 0, 0.01],
    ]
)
# The last map reflects.
SHRUB = np.array(
    [[0.5, -0.3, 0.3, 0.5, 0, 0, 0.5], [0.3, 0.3, -0.25, 0.4, 1, 0.1, 0.2], [-0.4, 0.1, 0.1, 0.45, 0.3, 1, 0.3]]
)
SPIRAL = np.array([[0.82, -0.44, 0.44, 0.82, 0, 0, 0.93], [0.15, 0.04, -0.04, 0.15, 1, 0, 0.07]])
GASKET = np.array([[0.5, 0, 0, 0.5, x, y, 1 / 3] for x, y in ((0, 0), (0.5, 0), (0.25, 3**0.5 / 4))])
CARPET = np.array([[1 / 3, 0, 0, 1 / 3, x, y, 1 / 8] for x in range(3) for y in range(3) if (x, y) != (1, 1)])


def plotted(maps, count=0, size=420, stretch=1.0, margin=20):
    """The hits in each pixel, of the whole attractor or of a chaos game, and the view that leads there."""
    if count:
        points, _ = reference_attractors.chaos_points(maps, count, np.random.default_rng(1))
    else:
        points = reference_attractors.even_points(maps, 2 * size)
    x, y = points.real * stretch, -points.imag
    scale = (size - 1e-6) / max(np.ptp(x), np.ptp(y))
    columns, rows = ((axis - axis.min()) * scale + margin for axis in (x, y))
    hits = np.zeros((int(rows.max()) + 1 + margin, int(columns.max()) + 1 + margin))
    np.add.at(hits, (rows.astype(int), columns.astype(int)), 1)
    return hits, np.array(
        [[scale * stretch, 0, margin - x.min() * scale], [0, -scale, margin - y.min() * scale], [0, 0, 1]]
    )


def inked(shades, ink="black", paper="white"):
    return ImageOps.colorize(Image.fromarray((255 * np.minimum(shades, 1)).astype(np.uint8)), paper, ink)


def drawn(maps, **options):
    return inked(plotted(maps, **options)[0])


def draws(answer, maps):
    return is_right(answer.to_dict()["system"], {"family": "affine", "maps": maps.tolist()})


def invariants(maps):
    """Each map's determinant and trace, which no view changes, and its probability, from the largest map down."""
    a, b, c, d, _, _, p = np.array(maps).T
    return np.array(sorted(zip(a * d - b * c, a + d, p, strict=True), key=lambda row: -abs(row[0])))


@pytest.mark.parametrize(("maps", "stretch"), [(SHRUB, 1), (SHRUB, 1.7), (SPIRAL, 1), (FERN, 1)])
def test_the_maps_are_recovered_without_the_catalogue(maps, stretch):
    picture = inked(plotted(maps, stretch=stretch)[0], "gold", "navy")
    answer = ifs_jax.infer(picture, family="affine", catalogue=False, effort="deep")
    assert answer.verdict == "match" and draws(answer, maps) and not answer.system.name
    # A stem can be drawn by many flat maps.
    assert len(answer.system.maps) == len(maps)
    assert invariants(answer.system.maps)[:3, :2] == pytest.approx(invariants(maps)[:3, :2], abs=0.02)
    redrawing = ifs_jax.render(answer, max(picture.size))
    assert np.corrcoef(np.ravel(redrawing.reduce(2)), np.ravel(picture.reduce(2)))[0, 1] > 0.95


@pytest.mark.parametrize(("count", "opacity"), [(12_000, 1), (300_000, 0.05)])
def test_a_cloud_gives_its_probabilities(count, opacity):
    maps = np.column_stack([SHRUB[:, :6], [0.25, 0.45, 0.3]])
    answer = ifs_jax.infer(inked(1 - (1 - opacity) ** plotted(maps, count)[0]), family="affine")
    assert draws(answer, maps) and answer.system.points
    assert invariants(answer.system.maps) == pytest.approx(invariants(maps), abs=0.04)


def test_a_thin_cloud_settles_a_classic_but_not_free_maps():
    hits, view = plotted(FERN, 30_000)
    (figure,) = point_sets_in(Separation(inked(hits)))
    matrices = seen_through(np.linalg.solve(figure.to_picture, view), as_matrices(FERN))
    assert AttractorCheck(figure, matrices, is_classic=True).matches and not AttractorCheck(figure, matrices).matches


def test_dots_on_the_way_to_the_attractor_do_no_harm():
    hits, _ = plotted(SHRUB, 200_000, margin=90)
    hits[[5, 40, 70], [8, 30, 60]] = 1
    assert ifs_jax.infer(inked(hits), family="affine").verdict == "match"


def test_a_stretched_and_mirrored_classic_is_named_with_its_own_coefficients():
    answer = ifs_jax.infer(ImageOps.mirror(drawn(FERN, count=300_000, stretch=1.5)))
    assert (answer.verdict, answer.system.name) == ("match", "Barnsley fern")
    assert sorted(row[:6] for row in answer.system.maps) == sorted(map(tuple, FERN[:, :6]))


def test_a_variation_on_a_classic_gets_its_own_maps_and_not_the_name():
    maps = FERN.copy()
    maps[0, 1:3] = 0.07, -0.07
    answer = ifs_jax.infer(drawn(maps), family="affine")
    assert answer.verdict == "match" and draws(answer, maps) and not answer.system.name


def test_a_carpet_that_fills_the_frame_is_not_taken_for_its_holes():
    answer = ifs_jax.infer(drawn(CARPET, size=486, margin=0), family="affine")
    assert (answer.verdict, answer.system.ink) == ("match", "#000000") and draws(answer, CARPET)


def test_solid_pieces_give_the_depth():
    picture, corners = Image.new("RGB", (560, 490), "white"), np.array([0, 1, np.exp(1j * np.pi / 3)])
    triangles = corners[None]
    for _ in range(4):
        triangles = np.concatenate([(triangles + corner) / 2 for corner in corners])
    for triangle in 24 + 466j + 512 * triangles.conj():
        ImageDraw.Draw(picture).polygon([(z.real, z.imag) for z in triangle], "teal")
    answer = ifs_jax.infer(picture, family="affine")
    assert (answer.verdict, answer.system.iterations, len(answer.system.maps)) == ("match", 4, 3)


def test_a_figure_of_both_families_lists_the_other():
    answer = ifs_jax.infer(drawn(GASKET, count=400_000))
    assert (answer.verdict, answer.system.family) == ("match", "affine")
    assert [system["family"] for system in answer.to_dict()["alternatives"]] == ["lsystem"]
    assert "Also matches: L-system" in describe(answer)


def test_symmetry_leaves_no_needless_turns_in_the_maps():
    answer = ifs_jax.infer(drawn(GASKET), family="affine", catalogue=False)
    assert np.array(answer.system.maps)[:, :4] == pytest.approx(GASKET[:, :4], abs=0.005)


def test_a_library_names_the_users_own_system(tmp_path):
    (tmp_path / "shrub.json").write_text(json.dumps({"family": "affine", "maps": SHRUB.tolist()}))
    answer = ifs_jax.infer(drawn(SHRUB).rotate(90, expand=True), family="affine", library=tmp_path)
    assert (answer.verdict, answer.system.name) == ("match", "shrub")


def test_a_letter_gets_the_chosen_number_of_maps_and_no_match():
    picture = Image.new("RGB", (260, 300), "white")
    ImageDraw.Draw(picture).text((40, -30), "F", "black", ImageFont.load_default(300), stroke_width=10)
    answer = ifs_jax.infer(picture, maps=4)
    assert (answer.verdict, len(answer.system.maps)) == ("approximate", 4)
    ours, theirs = (np.asarray(each.convert("L")) < 128 for each in (ifs_jax.render(answer, 300), picture))
    assert (ours & theirs).sum() / (ours | theirs).sum() > 0.8


def test_a_square_is_an_attractor_but_no_match():
    picture = ImageOps.expand(Image.new("RGB", (200, 200)), 30, "white")
    assert ifs_jax.infer(picture, family="affine").verdict == "approximate"


def test_a_blurred_density_is_fitted_to_near_the_sampling_floor():
    picture, maps = density_maps.density_case(0, 1)
    answer, rng = ifs_jax.infer(picture, maps=4, effort="deep"), np.random.default_rng(0)
    found = density_maps.chamfer(density_maps.plane_maps(answer), maps, rng)
    assert answer.verdict == "approximate" and found < 1.5 * density_maps.chamfer(maps, maps, rng)


@pytest.mark.parametrize(
    ("change", "matches"),
    [
        (lambda maps: maps, True),
        (lambda maps: maps[:3], False),
        (lambda maps: maps + np.outer([0, 1, 0, 0], [0.02, 0, 0, 0, 0, 0, 0]), False),
        (lambda maps: maps + np.outer([1, 0, 0, 0], [0, 0, 0, 0.004, 0, 0, 0]), False),
        (lambda maps: np.vstack([maps, [0.1, 0, 0, 0.1, 0.3, 1, 0.01]]), False),
    ],
    ids=["true", "no stem", "bent leaflet", "slower growth", "extra leaflet"],
)
def test_only_the_true_fern_passes_the_verdict(change, matches):
    hits, view = plotted(FERN)
    (figure,) = point_sets_in(Separation(inked(hits)))
    matrices = seen_through(np.linalg.solve(figure.to_picture, view), as_matrices(change(FERN)))
    assert AttractorCheck(figure, matrices).matches == matches


def test_a_points_ancestry_gives_its_derivative():
    matrices = as_matrices(SHRUB)
    cloud, last = Cloud.of_attractor(matrices, 64), np.array([300])
    chain, point = [], last[0]
    for _ in range(60):
        chain.append(cloud.makers[point])
        point = cloud.parents[point]

    def x_after(change):
        changed = matrices + np.pad(change.reshape(-1, 2, 3), [(0, 0), (0, 1), (0, 0)])
        return np.linalg.multi_dot(list(changed[chain]))[0, 2]

    expected = [(x_after(1e-6 * step) - x_after(-1e-6 * step)) / 2e-6 for step in np.eye(18)]
    assert cloud.slopes(last, np.array([[1.0, 0]]))[0] == pytest.approx(expected, abs=0.05)


def test_the_true_maps_satisfy_the_spectrums_equation():
    hits, view = plotted(SHRUB, 200_000, size=128)
    truth = np.column_stack(
        [seen_through(view, as_matrices(SHRUB))[:, [0, 0, 1, 1, 0, 1], [0, 1, 0, 1, 2, 2]], SHRUB[:, 6]]
    )
    (found,) = spectrum.SpectralPopulation(hits, 0.2, 3, [truth], np.random.default_rng(0)).leaders(1)
    assert invariants(found) == pytest.approx(invariants(SHRUB), abs=0.02)


def test_the_networks_own_answer_is_a_system_on_the_figure():
    picture = drawn(SHRUB)
    system = ifs_jax.infer(picture, family="affine", effort="none").system
    rows, columns = np.nonzero(
        np.asarray(dataclasses.replace(system, background="black", ink="white").picture(100))[..., 0]
    )
    assert 2 <= len(system.maps) <= 8 and 30 < columns.mean() < 70 and np.ptp(rows) > 30


@pytest.mark.parametrize(
    ("options", "cause"), [({"maps": 9}, "from 2 to 8"), ({"maps": 3, "family": "julia"}, "only affine")]
)
def test_a_wrong_number_of_maps_is_refused(options, cause):
    with pytest.raises(ifs_jax.InputError, match=cause):
        ifs_jax.infer(drawn(SHRUB), **options)


@pytest.mark.parametrize("marks", [[(30, 30)], [(x, 30) for x in range(10, 60)]], ids=["dot", "line"])
def test_a_figure_without_area_is_approximated(marks):
    picture = Image.new("RGB", (64, 64))
    ImageDraw.Draw(picture).point(marks, "white")
    assert ifs_jax.infer(picture, maps=4).verdict == "approximate"


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [("near-miss", 2033, 25), ("affine-near-miss", 2039, 0), ("affine-classic", 2039, 12)],
    ids=["a weave of lines for a tile", "a classic less one map", "small polygons for wide dots"],
)
def test_what_only_resembles_an_attractor_is_not_matched_as_it(case):
    truth, picture = draw_case(*case)
    answer = ifs_jax.infer(picture, family="affine")
    assert answer.verdict == "approximate" or is_right(answer.to_dict()["system"], truth)


def test_a_solid_classic_with_one_map_slightly_changed_gets_that_map():
    maps = FERN.copy()
    maps[1, 0] = 0.22
    answer = ifs_jax.infer(drawn(maps, size=600), family="affine")
    assert (answer.verdict, answer.system.name) == ("match", "")
    assert invariants(answer.system.maps)[1, :2] == pytest.approx(invariants(maps)[1, :2], abs=0.005)
