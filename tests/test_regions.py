"""Regions are judged against the box where the picture was put; no search runs here."""

import functools
import io

import matplotlib
import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont, ImageOps

from benchmarks import reference
from benchmarks.varied_pictures import figures
from benchmarks.varied_pictures.distractors import distractor
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.pictures.boxes import candidate_regions, is_blank, touches_edge, without_labels

INWARD = np.array([1, 1, -1, -1])
SURROUNDINGS = [figures.plotted, figures.framed, figures.captioned, figures.in_window, figures.on_page]
PLANT = LSystem("X", {"X": "F[+X]F[-X]+X", "F": "FF"}, 25, 5)
ISLANDS = LSystem("F+F+F+F", {"F": "F+f-FF+F+FF+Ff+FF-f+FF-F-FF-Ff-FFF", "f": "ffffff"}, 90, 2)
ICE = LSystem("F+F+F+F", {"F": "FF+F++F+F"}, 90, 3)


@functools.cache
def counts(c, iterations):
    return reference.escape(np.linspace(-1.7, 1.7, 360) + 1j * np.linspace(1.3, -1.3, 280)[:, None], c, iterations)[0]


def julia(palette="viridis"):
    return Image.fromarray(matplotlib.colormaps[palette](counts(-0.7 + 0.3j, 30) / 30, bytes=True)).convert("RGB")


def black_on_white(ink):
    return Image.fromarray(~np.pad(ink, 15)).convert("RGB")


def drawing(system, size=340):
    strokes = reference.turtle_strokes(system)
    strokes -= complex(strokes.real.min(), strokes.imag.min())
    strokes *= size / max(strokes.real.max(), strokes.imag.max())
    ink = Image.new("1", (round(strokes.real.max()) + 1, round(strokes.imag.max()) + 1))
    for stroke in strokes.round().view(float):
        ImageDraw.Draw(ink).line(stroke.tolist(), 1)
    return black_on_white(np.asarray(ink))


def cantor_bars():
    rows = [functools.reduce(np.kron, [[1, 0, 1]] * depth, np.ones(1)).repeat(3 ** (5 - depth)) for depth in range(6)]
    return black_on_white(np.kron(rows, [[1]] * 14 + [[0]] * 16)[:-16] > 0)


DETACHED = {
    "islands and lakes": lambda: drawing(ISLANDS),
    "large islands and lakes": lambda: drawing(ISLANDS, 480),
    "small islands and lakes": lambda: drawing(ISLANDS, 560).reduce(2),
    "square outline": lambda: drawing(ICE),
    "Cantor bars": cantor_bars,
    "Julia dust": lambda: black_on_white(counts(-0.75 + 0.25j, 40) > 30),
}


def ink_box(picture):
    return np.array(ImageOps.invert(picture).getbbox())


def as_jpeg(picture):
    picture.save(file := io.BytesIO(), "JPEG", quality=75)
    return Image.open(file)


def lettered(picture, place, text):
    picture = picture.copy()
    ImageDraw.Draw(picture).text(place, text, "black", ImageFont.load_default(16))
    return picture


def holds_only(picture, region, ink):
    """Whether the region has all of the ink's box, a bare edge, and nothing else that is dark or light."""
    pixels = np.asarray(picture.convert("L"), int).copy()
    left, top, right, bottom = region
    pixels[max(ink[1] - 3, 0) : ink[3] + 3, max(ink[0] - 3, 0) : ink[2] + 3] = pixels[top, left]
    is_bare = np.ptp(pixels[top:bottom, left:right]) < 40 and not touches_edge(picture.crop(region))
    return is_bare and ((ink - region) * INWARD >= 0).all()


@pytest.mark.parametrize("surround", SURROUNDINGS)
def test_an_image_is_cut_out_of_its_surroundings(surround):
    right = 0
    for seed in range(8):
        picture, box = surround(julia(), np.random.default_rng(seed))
        regions = candidate_regions(as_jpeg(picture) if seed % 2 else picture)
        assert len(regions) <= 3 and (0, 0, *picture.size) in regions
        # Inward ticks cost a few pixels, and a caption on the image's own colour leaves its edge unknown.
        insets = np.subtract(regions[0], box) * INWARD
        right += insets.max() <= 10 and insets.min() >= (-20 if surround is figures.captioned else 0)
    assert right >= 7


@pytest.mark.parametrize("surround", SURROUNDINGS)
def test_a_drawing_is_cut_out_of_its_surroundings(surround):
    plant, right = drawing(PLANT), 0
    for seed in range(8):
        picture, box = surround(plant, np.random.default_rng(seed))
        right += holds_only(picture, candidate_regions(picture)[0], ink_box(plant) + box[:2] * 2)
    assert right >= 7


@pytest.mark.parametrize(("palette", "page", "rule"), [("gray_r", "white", "black"), ("gray", "black", "white")])
@pytest.mark.parametrize("save", [Image.Image.copy, as_jpeg])
def test_a_frame_bounds_an_image_of_the_pages_own_colour(palette, page, rule, save):
    picture = save(ImageOps.expand(ImageOps.expand(julia(palette), 1, rule), 29, page))
    insets = np.subtract(candidate_regions(picture)[0], (30, 30, 390, 310)) * INWARD
    assert insets.min() >= 0 and insets.max() <= 2


def test_an_edge_of_a_few_levels_is_found():
    pale = julia("gray_r").point(lambda level: level if level < 200 else 252)
    assert candidate_regions(ImageOps.expand(pale, 30, "white"))[0] == (30, 30, 390, 310)


def test_a_large_picture_is_answered_in_its_own_pixels():
    picture = ImageOps.expand(julia().resize((1800, 1400), Image.Resampling.NEAREST), (101, 50, 33, 207), "white")
    insets = np.subtract(candidate_regions(picture)[0], (101, 50, 1901, 1450)) * INWARD
    assert insets.min() >= 0 and insets.max() <= 2


@pytest.mark.parametrize("look", ["boxed", "two spines", "no spines", "inward ticks", "title only"])
def test_a_line_plot_loses_its_axes_and_title(look):
    figure, strokes = Figure(), reference.turtle_strokes(PLANT)
    axes = figure.add_subplot(title="A plant after 5 steps", frame_on=look != "no spines")
    axes.add_collection(LineCollection(reference.as_lines(strokes)))
    axes.axis("equal")
    axes.spines[["top", "right"]].set_visible(look != "two spines")
    axes.tick_params(direction="in" if look == "inward ticks" else "out")
    axes.axis(look != "title only")
    picture = reference.figure_pixels(figure)
    x, y = axes.transData.transform(strokes.view(float).reshape(-1, 2)).T
    ink = np.array([x.min(), picture.height - y.max(), x.max(), picture.height - y.min()], int)
    assert holds_only(picture, candidate_regions(picture)[0], ink)


@pytest.mark.parametrize("name", DETACHED)
def test_no_part_of_a_fractal_is_taken_for_surroundings(name):
    bare = DETACHED[name]()
    for picture in (bare, as_jpeg(bare)):
        first, *others = candidate_regions(picture)
        assert first == (0, 0, *picture.size) and without_labels(picture) is picture
        assert all(touches_edge(picture.crop(region)) for region in others)
    captioned = lettered(ImageOps.expand(bare, (0, 0, 0, 40), "white"), (40, bare.height + 5), "Figure 2: many parts")
    assert holds_only(captioned, candidate_regions(captioned)[0], ink_box(bare))


@pytest.mark.parametrize("palette", ["viridis", "gray", "hot", "prism"])
def test_a_bare_image_costs_one_search(palette):
    assert candidate_regions(julia(palette)) == candidate_regions(as_jpeg(julia(palette))) == [(0, 0, 360, 280)]


def test_a_toolbar_is_not_taken_for_the_picture():
    dust = DETACHED["Julia dust"]()
    window = ImageOps.expand(dust, (0, 56, 0, 0), "lightgrey")
    for x in range(20, 200, 30):
        ImageDraw.Draw(window).circle((x, 28), 9, "navy")
    assert candidate_regions(window)[0] == (0, 56, *window.size)


def test_a_label_in_an_empty_corner_is_painted_out():
    plant = drawing(PLANT)
    assert without_labels(lettered(plant, (8, 12), "Type: a plant")).tobytes() == plant.tobytes()


def test_text_alone_is_not_painted_out():
    assert not is_blank(without_labels(lettered(Image.new("RGB", (200, 80), "white"), (8, 12), "Type: a plant")))


def test_any_picture_gives_regions_that_can_be_searched():
    shapes = [(1, 1), (8, 900), (33, 33), (900, 40)]
    noise = [Image.fromarray(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)) for shape in shapes]
    for picture in [*noise, *(distractor(np.random.default_rng(seed))[1] for seed in range(24))]:
        whole = (0, 0, *picture.size)
        for region in set(candidate_regions(picture)) - {whole}:
            assert (np.subtract(region, whole) * INWARD >= 0).all() and not is_blank(picture.crop(region))
        assert without_labels(picture).size == picture.size
