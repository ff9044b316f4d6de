"""The score and the verdict on known systems, with no search. Other programs draw the pictures."""

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageDraw

from benchmarks import reference, reference_attractors
from ifs_jax import Affine, Julia, LSystem, Mandelbrot, load
from ifs_jax.families.escape_time.plane import FRAME_EDGE
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.inference import Inference
from ifs_jax.inference.scheduler import Step
from ifs_jax.inference.search import Request, Searcher
from ifs_jax.reports.text import describe

SIZE = 400
HILBERT = LSystem("A", {"A": "+BF-AFA-FB+", "B": "-AF+BFB+FA-"}, 90, 4, fill=0.9, line_width=0.005)
FERN = Affine(load("Barnsley fern").maps, view=(0.18, 0, 0, 0.18, 0, -0.9), points=60_000)
RABBIT = Julia(-0.12 + 0.75j, 60, centre=0j, c_error=1e-4).recoloured("ice")


class Nominating(Searcher):
    """It takes every system that it is given for a match."""

    def __init__(self, *systems, is_named=False):
        super().__init__(Request(is_named=is_named))
        self.systems = systems

    def probability(self, region):
        return 1.0

    def search(self, region):
        for system in self.systems:
            yield Step(0.1, Finding(system, 1.0, True, stroke=None if isinstance(system, Julia | Mandelbrot) else 0.0))


def answered(picture, *systems, **options):
    searchers = {str(number): Nominating(system, **options) for number, system in enumerate(systems)}
    *_, answer = Inference(picture, None, None, searchers).events(5)
    return answer


def escape_picture(view, c=None):
    axis = (np.arange(SIZE) + 0.5 - SIZE / 2) * (2 * FRAME_EDGE / SIZE)
    plane = view.centre + (axis - 1j * axis[:, None]) / view.zoom
    counts, _ = reference.escape(plane, plane if c is None else c, view.iterations)
    shades = np.log1p(counts) / np.log1p(view.iterations)
    return Image.fromarray(matplotlib.colormaps["magma"](shades, bytes=True)[..., :3])


def hilbert_picture(without=()):
    strokes = np.asarray(reference.turtle_strokes(HILBERT))
    picture = Image.new("RGB", (SIZE, SIZE))
    for start, end in np.delete((strokes - strokes.mean()).conj() * 24 + 199.5 * (1 + 1j), without, 0):
        ImageDraw.Draw(picture).line([start.real, start.imag, end.real, end.imag], "white", 2)
    return picture


def fern_picture(is_kept=lambda points: np.ones(len(points), bool)):
    points, _ = reference_attractors.chaos_points(np.array(FERN.maps), FERN.points, np.random.default_rng(1))
    places = SIZE / 2 * (1 + 1j + (0.18 * points[is_kept(points)] - 0.9j).conj())
    picture = Image.new("RGB", (SIZE, SIZE))
    ImageDraw.Draw(picture).point(places.view(float).tolist(), "white")
    return picture


PICTURES = {RABBIT: lambda: escape_picture(RABBIT, RABBIT.c), HILBERT: hilbert_picture, FERN: fern_picture}


@pytest.mark.parametrize("system", PICTURES, ids=lambda system: system.family)
def test_a_true_system_is_confirmed_in_any_colours_and_among_any_others(system):
    answer = answered(PICTURES[system](), *PICTURES)
    assert (answer.verdict, answer.system, answer.alternatives, answer.differs_at) == ("match", system, (), None)
    assert answer.score > 0.8


@pytest.mark.parametrize(
    ("system", "draw", "place"),
    [
        (HILBERT, lambda: hilbert_picture(without=[0]), (32, 380)),
        (FERN, lambda: fern_picture(lambda points: (points.imag > 0.9) | (abs(points.real) > 0.05)), (200, 365)),
    ],
    ids=["a stroke", "the stem"],
)
def test_a_figure_with_a_piece_cut_out_is_approximate_and_the_place_is_named(system, draw, place):
    answer = answered(draw(), system)
    assert (answer.verdict, answer.system) == ("approximate", system)
    assert answer.differs_at == pytest.approx(place, abs=15) and "Differs most around pixel" in describe(answer)


def test_a_small_copy_of_the_mandelbrot_set_is_not_the_whole_set():
    # The copy of period 3 is 0.01904 times the size of the set.
    copy = Mandelbrot(300, zoom=0.5 / 0.01904, centre=-1.754878 - 0.5 * 0.01904)
    whole = Mandelbrot(100, zoom=0.5, centre=-0.5 + 0j)
    assert answered(escape_picture(copy), whole.recoloured("fire")).verdict != "match"
    assert answered(escape_picture(copy), copy.recoloured("fire")).verdict == "match"


def test_a_slightly_different_formula_is_no_match():
    def drawn(cubic):
        axis = (np.arange(SIZE) + 0.5 - SIZE / 2) * (2 * FRAME_EDGE / SIZE / RABBIT.zoom)
        z, counts = axis - 1j * axis[:, None], np.zeros((SIZE, SIZE))
        for _ in range(RABBIT.iterations):
            counts += (going := abs(z) < 2)
            z[going] = z[going] ** 2 + cubic * z[going] ** 3 + RABBIT.c
        return Image.fromarray((60 * np.log1p(counts)).astype(np.uint8)).convert("RGB")

    assert answered(drawn(0), RABBIT).verdict == "match"
    answer = answered(drawn(0.005), RABBIT)
    assert answer.verdict == "approximate" and answer.score > 0.9


def test_a_refused_match_loses_its_bound_on_c():
    answer = answered(escape_picture(RABBIT, RABBIT.c + 0.03), RABBIT)
    assert (answer.verdict, answer.system.c_error) == ("approximate", None)


def test_what_nothing_resembles_gets_no_system_unless_a_family_was_named():
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (SIZE, SIZE, 3), np.uint8))
    answer = answered(noise, *PICTURES)
    scores = [guess.score for guess in answer.runners_up]
    assert (answer.verdict, answer.system) == ("none", None) and "--effort=deep" in describe(answer)
    assert scores == sorted(scores, reverse=True) and scores[0] == answer.score < 0.2
    assert answered(noise, FERN, is_named=True).verdict == "approximate"


def test_a_rounded_blob_does_not_resemble_a_polygon():
    blob, picture = Julia(0.1, 60, 0.65, 0j, palette=("black", "black", "white")), Image.new("RGB", (SIZE, SIZE))
    ImageDraw.Draw(picture).regular_polygon((SIZE / 2, SIZE / 2, 0.335 * SIZE), 8, fill="white")
    answer = answered(picture, blob)
    assert answer.score > 0.5 and answer.verdict == "none"
