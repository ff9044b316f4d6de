import numpy as np
import pytest
from scipy.spatial import KDTree

from ifs_jax.families.lsystem.catalogue import classics
from ifs_jax.families.lsystem.generated import generated
from ifs_jax.families.lsystem.system import LSystem


def named(name):
    (system,) = (grammar.system for grammar in classics() if grammar.system.name == name)
    return system


def distinct_strokes(system):
    strokes = system.strokes()
    return strokes[np.unique(strokes.mean(1).round(5) + 1e-4 * np.diff(strokes)[:, 0].round(5) ** 2, True)[1]]


def fingerprint(system):
    """Line length and moments, which do not depend on pose, size, retracing, or how lines are cut into strokes."""
    nodes, weights = np.polynomial.legendre.leggauss(5)
    points = (distinct_strokes(system) @ [1 - nodes, 1 + nodes]).ravel() / 2
    weights = np.resize(weights, len(points))
    points -= np.average(points, weights=weights)
    size = np.average(abs(points) ** 2, weights=weights) ** 0.5
    moments = [abs(np.average(values / size**8, weights=weights)) for values in (abs(points) ** 8, points**8)]
    return [len(points) / size, *moments]


def test_fingerprints_see_through_the_way_a_figure_is_written():
    dragon = fingerprint(named("Heighway dragon"))
    assert fingerprint(LSystem("F", {"F": "F-G", "G": "F+G"}, 90, 10, "FG")) == pytest.approx(dragon)


def test_every_classic_has_its_own_name_and_a_source():
    assert len({grammar.system.name for grammar in classics() if grammar.system.source}) == len(classics()) >= 150


def test_no_classic_draws_the_figure_of_another_at_any_nearby_iteration_count():
    systems = [grammar.system for grammar in classics()]
    nearby = [
        grammar.at(grammar.system.angle, count)
        for grammar in classics()
        for count in grammar.iteration_counts
        if abs(count - grammar.system.iterations) <= 1
    ]
    twins = KDTree([*map(fingerprint, nearby)]).query_ball_point([*map(fingerprint, systems)], 1e-8)
    names = [sorted({nearby[twin].name for twin in some}) for some in twins]
    assert not {" = ".join(some) for some in names if len(some) != 1}


@pytest.mark.parametrize(
    "name",
    ["Hilbert curve", "Moore curve", "Peano curve", "Gosper curve", "FASS curve, 4 x 4", "Fibonacci word fractal"],
)
def test_self_avoiding_classics_never_meet_themselves(name):
    ends = named(name).strokes()[:, 1].round(6)
    assert len(set(ends)) == len(ends) > 200


@pytest.mark.parametrize("name", ["Heighway dragon", "Terdragon", "R5 dragon", "R7 dragon"])
def test_dragons_never_retrace_a_stroke(name):
    assert len(distinct_strokes(named(name))) == len(named(name).strokes())


def test_the_fibonacci_word_fractal_follows_the_odd_even_drawing_rule():
    strokes = named("Fibonacci word fractal").strokes()
    word = "0"
    while len(word) < len(strokes):
        word = word.translate({48: "01", 49: "0"})
    turns = [(digit == "0") * (-1) ** place for place, digit in enumerate(word[:-1])]
    np.testing.assert_allclose(np.diff(strokes)[:, 0], 1j ** np.cumsum([0, *turns]), atol=1e-6)


def test_generated_rules_are_listed_once_and_without_their_mirror_images():
    rules = [(grammar.system.angle, max(grammar.system.rules.items())) for grammar in generated()]
    assert len(set(rules)) == len(rules) > 1000
    assert len({(90, ("F", "F+F-F-F+F")), (90, ("F", "F-F+F+F-F"))} & set(rules)) == 1
