"""The search for new grammars, with no catalogue and no network, on pictures drawn by matplotlib."""

import dataclasses
import json

import numba
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image, ImageDraw
from strategies import lsystems

import ifs_jax
from benchmarks import reference
from benchmarks.judging import is_right
from ifs_jax import cli
from ifs_jax.errors import InputError
from ifs_jax.families.affine.search.searcher import AffineSearcher
from ifs_jax.families.lsystem.discovery import genome
from ifs_jax.families.lsystem.discovery.deduction import Deducer
from ifs_jax.families.lsystem.discovery.evolution import Population
from ifs_jax.families.lsystem.discovery.graph import Graph, trace
from ifs_jax.families.lsystem.discovery.lines import measure
from ifs_jax.families.lsystem.discovery.mutation import mutate
from ifs_jax.families.lsystem.discovery.search import USUAL, discover
from ifs_jax.families.lsystem.discovery.shortening import shortened, symbol_count
from ifs_jax.families.lsystem.grammar import paper_system, sample_challenging
from ifs_jax.families.lsystem.raster import Pose
from ifs_jax.families.lsystem.search.fit import Fit
from ifs_jax.families.lsystem.search.fitter import Fitter
from ifs_jax.families.lsystem.search.line_drawing import LineDrawing
from ifs_jax.families.lsystem.search.verdict import MOST_STRAY, compare
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.formats.system_files import system_to_dict
from ifs_jax.pictures.foreground import Separation

FOUR_RULES = paper_system({"S": "AB+F", "A": "!C-S", "B": "F-A", "C": "B+|"}, 65, 7)
HILBERT = LSystem("A", {"A": "+BF-AFA-FB+", "B": "-AF+BFB+FA-"}, 90, 4)
GOSPER = LSystem("A", {"A": "A-B--B+A++AA+B-", "B": "+A-BB--B-A++A+B"}, 60, 3, "AB")
ISLAND = LSystem("F-F-F-F", {"F": "F+F-FF-F+FF+F-F"}, 90, 2)
PLANT = LSystem("F", {"F": "F[-FF]F+F-F"}, 27.3, 3)
BUDS = LSystem("X", {"X": "F[+X][-X]FX", "F": "FF"}, 33, 5)
ON_A_PENTAGON = LSystem("F+F+F+F+F", {"F": "F-F++F-FF"}, 72, 4)


def plotted(strokes, turn=0.4):
    figure = Figure((5, 5), 100)
    axes = figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])
    axes.add_collection(LineCollection(reference.as_lines(np.asarray(strokes) * np.exp(1j * turn)), linewidths=0.8))
    axes.axis("equal")
    return reference.figure_pixels(figure)


def picture_of(system):
    return plotted(reference.turtle_strokes(system))


def scribble():
    """Unit strokes at multiples of 30 degrees, which can be traced but follow no rule."""
    points = np.cumsum(np.exp(1j * np.pi / 6 * np.cumsum(np.random.default_rng(5).integers(-3, 4, 70))))
    return plotted(np.column_stack([points[:-1], points[1:]]))


def found_in(picture, suggestions=(), rounds=10):
    fitter, last = Fitter(LineDrawing(Separation(picture))), None
    for step in discover(fitter, suggestions, USUAL._replace(rounds=rounds, deducing=1e8)):
        if (last := step.finding or last) and last.matches:
            break
    return last


def middles(strokes):
    return set(np.round(np.mean(strokes, 1) + 0.123 + 0.456j, 3).tolist())


def test_tracing_measures_the_step_the_angle_and_every_stroke():
    strokes = np.asarray(reference.turtle_strokes(FOUR_RULES))
    graph = trace(measure(LineDrawing(Separation(plotted(strokes, 0)))), USUAL.tracing)
    assert (len(graph.strokes), graph.full_turn) == (len(middles(strokes)), 72)
    corners = graph.scale * graph.corners[graph.strokes[:, :2]]
    assert np.ptp(corners.real) / abs(graph.scale) == pytest.approx(np.ptp(strokes.real), rel=0.005)


@pytest.mark.parametrize("truth", [FOUR_RULES, HILBERT, GOSPER, ISLAND])
def test_a_grammar_is_deduced_from_its_strokes_alone(truth):
    finding = found_in(picture_of(truth), rounds=0)
    assert finding.matches and is_right(system_to_dict(finding.system), system_to_dict(truth))
    assert symbol_count(finding.system) <= symbol_count(truth)


def test_what_is_deduced_from_an_exact_graph_draws_that_graph():
    rng, solved = np.random.default_rng(3), 0
    for truth in (sample_challenging(rng) for _ in range(30)):
        strokes = np.asarray(reference.turtle_strokes(truth))
        strokes = strokes[np.unique(strokes.mean(1).round(6), return_index=True)[1]]
        if len(strokes) > 60:
            continue
        corners, ends = np.unique(strokes.round(6), return_inverse=True)
        headings = np.round(np.angle(strokes[:, 1] - strokes[:, 0], deg=True) / 5).astype(int) % 72
        graph = Graph(corners, np.column_stack([ends, headings]), np.ones(len(strokes)), 72, 0j, 1000 + 0j, 0, 0)
        for _, found in Deducer(graph).deduce(2e7):
            if found:
                solved += 1
                assert middles(found.pose.apply(found.system.screen_strokes()) / 1000) == middles(strokes)
    assert solved >= 4


@pytest.mark.parametrize("truth", [PLANT, BUDS, ON_A_PENTAGON])
def test_a_grammar_is_bred_from_its_shape(truth):
    finding = found_in(picture_of(truth))
    assert finding.matches and is_right(system_to_dict(finding.system), system_to_dict(truth))
    assert finding.system.angle == pytest.approx(truth.angle, abs=0.5)
    assert symbol_count(finding.system) <= symbol_count(truth)


def test_a_near_match_leads_to_a_grammar_too_long_to_guess():
    known = LSystem("F", {"F": "FF-[-F+F+F]+[+F-F-F]"}, 22.5, 3)
    truth = dataclasses.replace(known, rules={"F": "FF-[-F+F+F]+[+F-FF-F]"})
    finding = found_in(picture_of(truth), [known], rounds=2)
    assert finding.matches and is_right(system_to_dict(finding.system), system_to_dict(truth))


def test_a_walk_with_no_rule_is_no_match_and_no_other_family_is_tried(monkeypatch):
    monkeypatch.setattr(AffineSearcher, "_searches", None)
    answer = ifs_jax.infer(scribble(), catalogue=False)
    assert answer.verdict == "none"
    scores = [other["score"] for other in answer.to_dict()["runners_up"]]
    assert scores and scores == sorted(scores, reverse=True) and scores[0] <= answer.score + 1e-4


@pytest.mark.parametrize("line", [(5, 5, 5, 5), (5, 9, 290, 9), (9, 5, 12, 8)])
def test_a_dot_or_a_line_is_no_match(line):
    picture = Image.new("RGB", (300, 20), "white")
    ImageDraw.Draw(picture).line(line, "black")
    finding = found_in(picture, rounds=1)
    assert not (finding and finding.matches)


@pytest.fixture
def ctrl_c_in_the_second_round(monkeypatch):
    breed, rounds = Population.breed, iter(range(1))

    def interrupted(population):
        if next(rounds, None) is None:
            raise KeyboardInterrupt
        breed(population)

    monkeypatch.setattr(Population, "breed", interrupted)
    monkeypatch.setattr(Deducer, "deduce", lambda *_: iter(()))


def test_ctrl_c_prints_the_best_so_far_and_skips_the_other_pictures(ctrl_c_in_the_second_round, tmp_path, capsys):
    for name in "ab":
        scribble().save(tmp_path / f"{name}.png")
    assert cli.main(["infer", str(tmp_path), "--json", "--effort=deep", "--family=lsystem", "--no-catalogue"]) == 130
    printed = capsys.readouterr()
    (answer,) = map(json.loads, printed.out.splitlines())
    assert (answer["verdict"], answer["interrupted"], answer["system"]["family"]) == ("approximate", True, "lsystem")
    assert "Searching" in printed.err


def test_ctrl_c_returns_the_best_so_far_in_python(ctrl_c_in_the_second_round):
    answer = ifs_jax.infer(scribble(), effort="deep", family="lsystem", catalogue=False)
    assert answer.interrupted and answer.system.family == "lsystem"


@pytest.mark.parametrize(
    ("axiom", "rules", "angle", "expected"),
    [
        ("F", {"F": "F+-+F--F+F", "Q": "QQ"}, 60, ("F", {"F": "F+F--F+F"})),
        ("F", {"F": "F[+F][+F][-F+]F"}, 25, ("F", {"F": "F[+F][-F]F"})),
        ("F", {"F": "F+F+++F+++F+F"}, 90, ("F", {"F": "F+F-F-F+F"})),
        ("F", {"F": "F+G--F+G", "G": "F+G--F+G"}, 60, ("F", {"F": "F+F--F+F"})),
    ],
)
def test_shortening_drops_what_draws_nothing_new(axiom, rules, angle, expected):
    system = shortened(Fit(LSystem(axiom, rules, angle, 3, "FG"), Pose(1, 0j))).system
    assert (system.axiom, dict(system.rules)) == expected


def strokes_or_none(system):
    try:
        return system.screen_strokes() if system.turtle.sizes(system.iterations)[-1, 0] else None
    except InputError:
        return None


@given(lsystems, st.sampled_from([30, 90, -72, 17]))
def test_shortening_keeps_every_stroke_in_its_place(system, angle):
    system = dataclasses.replace(system, angle=angle)
    assume((strokes := strokes_or_none(system)) is not None)
    short = shortened(Fit(system, pose := Pose(2 + 1j, 3j, 1.2)))
    assert middles(short.pose.apply(short.system.screen_strokes())) == middles(pose.apply(strokes))
    assert symbol_count(short.system) <= symbol_count(system)


@given(lsystems)
def test_a_genome_draws_what_its_system_does(system):
    system = dataclasses.replace(system, angle=round(system.angle), mirror=False)
    assume((strokes := strokes_or_none(system)) is not None)
    assert genome.decode(genome.encode(system)).screen_strokes() == pytest.approx(strokes, abs=1e-9)


def test_no_run_of_mutations_unbalances_brackets_or_overflows():
    @numba.njit
    def mutated(genes, seed):
        np.random.seed(seed)
        for _ in range(300):
            mutate(genes, np.array([60.0, 90.0]))
        return genes

    for seed in range(200):
        genes = mutated(genome.encode(PLANT), seed)
        assert genes[: genome.SETTINGS, genome.SIZE].max() < genome.ROOM - genome.BODY
        system = genome.decode(genes)
        for word in (system.axiom, *system.rules.values()):
            depths = np.cumsum([0, *((symbol == "[") - (symbol == "]") for symbol in word)])
            assert depths.min() == depths[-1] == 0


@pytest.mark.parametrize("tail_is_in_the_picture", [False, True])
def test_a_tail_is_no_match_however_small_its_share_of_the_ink(tail_is_in_the_picture):
    bare = LSystem("F", {"F": "F+F-F-F+F"}, 90, 4)
    tailed = dataclasses.replace(bare, axiom="[+GGGG]F", draw="FG")
    shown, other = (tailed, bare) if tail_is_in_the_picture else (bare, tailed)
    ink = LineDrawing(Separation(picture_of(shown)))
    fitter = Fitter(ink)
    right, wrong = (compare(ink, fitter.exactly(fitter.from_scratch(system))) for system in (shown, other))
    assert right.passes and wrong.detail > 0.95 and wrong.stray < MOST_STRAY and not wrong.passes


@pytest.mark.slow
def test_a_straight_line_is_not_called_a_julia_set():
    picture = ifs_jax.render(LSystem("F", {}, 90, 0, rotation=65), 256)
    assert ifs_jax.infer(picture, family="julia").verdict == "approximate"
