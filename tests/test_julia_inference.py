"""Escape-time pictures as other programs draw them. They come from benchmarks/reference.py."""

import io
import re

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import ifs_jax
from benchmarks import reference
from benchmarks.varied_pictures.kinds import draw_case
from ifs_jax.cli import main
from ifs_jax.families.escape_time.search import starts, view
from ifs_jax.families.escape_time.search.iteration_limit import iteration_limit
from ifs_jax.reports.text import describe

C = -0.52 + 0.58j


def plane(centre=0j, half=1.3, size=300):
    return centre + half * (np.linspace(-1.2, 1.2, round(1.2 * size)) + 1j * np.linspace(1, -1, size)[:, None])


def tinted(shades, palette="viridis"):
    return Image.fromarray(matplotlib.colormaps[palette](shades / shades.max(), bytes=True)).convert("RGB")


def banded(grid, c=C, depth=120, **options):
    return tinted(np.sqrt(reference.escape(grid, c, depth, **options)[0]))


def dust():
    rng, z = np.random.default_rng(0), np.ones(100_000, complex)
    for _ in range(40):
        z = np.sqrt(z - C) * rng.choice([-1, 1], len(z))
    picture = Image.new("RGB", (500, 400), "white")
    ImageDraw.Draw(picture).point((250 + 200j + 150 * z.conj()).view(float).tolist(), "navy")
    return picture


def shaded_inside():
    counts, last = reference.escape(plane(), -0.12 + 0.75j, 50)
    return tinted(np.where(counts < 50, counts / 50, last), "turbo")


def as_jpeg(picture):
    picture.save(file := io.BytesIO(), "JPEG", quality=70)
    return Image.open(file)


def likeness(answer, picture):
    redrawing = ifs_jax.render(answer, max(picture.size))
    return np.corrcoef(*(np.ravel(p.convert("RGB").reduce(3)) for p in (redrawing, picture)))[0, 1]


LOOKS = {
    "cyclic": (C, lambda: tinted(reference.escape(plane(), C, 200, radius=50)[0] % 7, "hsv")),
    "dust": (C, dust),
    "shaded inside": (-0.12 + 0.75j, shaded_inside),
    "close-up": (C, lambda: banded(plane(0.75 - 0.2j, 0.4))),
    "JPEG": (C, lambda: as_jpeg(banded(plane()))),
}


@pytest.mark.parametrize("look", LOOKS)
def test_c_and_the_colours_are_recovered(look):
    c, draw = LOOKS[look]
    answer = ifs_jax.infer(picture := draw())
    assert answer.verdict == "match"
    assert abs(answer.system.c - c) <= answer.system.c_error <= 0.005
    assert likeness(answer, picture) > 0.95


def test_the_answer_draws_the_same_picture_at_a_larger_size():
    answer = ifs_jax.infer(banded(plane(size=200)))
    centres = 1.3 * 200 / 199 * (np.arange(-359.5, 360) + 1j * np.arange(299.5, -300, -1)[:, None]) / 300
    assert likeness(answer, banded(centres)) > 0.99


def test_no_digit_of_c_is_finer_than_its_error():
    answer = ifs_jax.infer(banded(plane(), -0.5234567 + 0.5812345j).resize((240, 200)))
    numbers = re.search(r"c = -0\.(\d+) \+ 0\.(\d+)i \(to within 0\.(0*(?:[12]\d|[3-9]))\)", describe(answer)).groups()
    assert len({*map(len, numbers)}) == 1 and len(numbers[0]) < 6
    assert answer.to_dict()["system"]["c"] == [-float(f"0.{numbers[0]}"), float(f"0.{numbers[1]}")]


@pytest.mark.parametrize(("centre", "half"), [(-0.6, 1.25), (-1.76, 0.035)])
def test_a_mandelbrot_picture_is_answered_with_its_view(centre, half):
    answer = ifs_jax.infer(picture := banded(grid := plane(centre, half), grid))
    assert (answer.verdict, answer.system.family) == ("match", "mandelbrot")
    assert abs(answer.system.centre - centre) < half / 100 and answer.system.zoom == pytest.approx(1 / half, rel=0.01)
    assert likeness(answer, picture) > 0.98 and "Mandelbrot set, centred on" in describe(answer)


@pytest.mark.slow
def test_a_slightly_bent_julia_set_is_no_match_and_has_no_error_bound():
    grid = plane()
    answer = ifs_jax.infer(banded(grid + 0.04 * grid**2), family="julia")
    assert (answer.verdict, answer.system.c_error) == ("approximate", None)


def test_a_crop_picks_one_of_two_pictures(tmp_path, capsys):
    sheet = ImageOps.expand(banded(plane(), 0.3 + 0.5j), (0, 0, 360, 0))
    sheet.paste(banded(plane()), (360, 0))
    answer = ifs_jax.infer(sheet, crop=(360, 0, 720, 300))
    assert (answer.verdict, answer.region) == ("match", (360, 0, 720, 300)) and abs(answer.system.c - C) < 1e-3
    with pytest.raises(ifs_jax.InputError, match="720 x 300"):
        ifs_jax.infer(sheet, crop=(0, 0, 721, 300))
    with pytest.raises(SystemExit):
        main(["infer", "a.png", "--crop=1,2,3"])
    assert "takes numbers such as" in capsys.readouterr().err


def test_iterated_views_of_a_close_up_look_like_it():
    (vector,) = view.placing(C, 0.5 - np.sqrt(0.25 - C), 0j, np.exp(3), 0)
    iterated_views, _ = starts.iterated_views(12, vector[None], np.random.default_rng(0))
    original, *others = (
        view.to_system(v, 300, 1, False, False).counts(40, 40).ravel() for v in (vector, *iterated_views)
    )
    assert np.ptp(iterated_views[:, view.ROTATION]) > 1
    assert np.median([np.corrcoef(np.log(original), np.log(other))[0, 1] for other in others]) > 0.7


@pytest.mark.slow
def test_a_sliver_that_barely_settles_c_is_not_matched_with_a_stretched_neighbour():
    truth, picture = draw_case("julia", 2037, 90)
    answer = ifs_jax.infer(picture, family="julia")
    assert answer.verdict == "approximate" or abs(answer.system.c - complex(*truth["c"])) < 0.005


@pytest.mark.parametrize("is_resized", [False, True])
@pytest.mark.parametrize("pixels_out", [0, 0.02, 0.1, 0.4])
def test_what_is_said_of_the_iteration_limit_is_true_though_the_view_is_slightly_out(pixels_out, is_resized):
    picture = tinted(reference.escape(grid := plane(-0.5, 1.25), grid, 100)[0], "hot")
    if is_resized:
        picture = picture.resize((720, 600), Image.NEAREST).resize(picture.size, Image.LANCZOS)
    counts, _ = reference.escape(seen := grid + pixels_out * 2.5 / 300, seen, 1024)
    limit = iteration_limit(counts.astype(int), np.asarray(picture, np.float32))
    assert limit == (100, None) if pixels_out == is_resized == 0 else 5 < (limit.at_least or limit.iterations) <= 100


def test_c_of_the_same_phase_escape_a_few_steps_apart_by_the_same_way():
    def last_steps(c):
        orbit = [0j]
        while abs(orbit[-1]) < 2 and len(orbit) < 1000:
            orbit.append(orbit[-1] ** 2 + c)
        return len(orbit), orbit[-2]

    count, point = last_steps(c := 0.26 + 0.0003j)
    vector, steps = view.placing(c, 0j, 0j, 1, 0)[0], [-3, -1, 1, 3]
    counts, points = zip(*(last_steps(view.pair(starts.same_phase(vector, n), view.REAL)) for n in steps), strict=True)
    assert np.subtract(counts, count).tolist() == steps and abs(np.subtract(points, point)).max() < 0.1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("c", "is_settled"),
    [(0.26 + 0.002j, False), (0.2658 - 0.0026j, True), (0.28 - 0.0097j, False), (0.285 + 0.01j, True)],
)
def test_near_the_cusp_no_false_bound_is_claimed(c, is_settled):
    answer = ifs_jax.infer(banded(plane(size=420), c, 300).resize((400, 333), Image.LANCZOS), family="julia")
    assert abs(answer.system.c - c) <= answer.system.c_error if answer.verdict == "match" else not is_settled
