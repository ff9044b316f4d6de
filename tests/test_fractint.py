"""Drawings here come from benchmarks/reference.py and reference_fractint.py, which share no code with the package."""

import contextlib
import dataclasses
import logging
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from strategies import affines, lsystems

from benchmarks.reference import turtle_strokes
from benchmarks.reference_fractint import strokes_of
from ifs_jax import Affine, InputError, Julia, LSystem, Mandelbrot, load, save
from ifs_jax.families.affine import ifs_files
from ifs_jax.families.affine.attractor import chaos_game, fixed_points, seen_through
from ifs_jax.families.lsystem import catalogue, l_reading, l_writing
from ifs_jax.formats import fractint_blocks as blocks
from ifs_jax.formats.library import read_library
from ifs_jax.formats.reading import read_entries

COMMANDS = [*"FfGDdMXxY+-|![[]]", "@.5", "@I3", "@q2", "@iq3", "@QI2", "\\30", "/12.5", "c4", "<1", ">2", '"']
words = st.lists(st.sampled_from(COMMANDS), max_size=7).map("".join)


@st.composite
def entries(draw):
    rules = draw(st.lists(st.tuples(st.sampled_from('FfGDXxY"'), words), max_size=4))
    lines = [f"Angle {draw(st.integers(3, 50))}", f"Axiom F{draw(words)}", *(f"{key}={body}" for key, body in rules)]
    return "\n".join(["name {", *draw(st.permutations(lines)), "}"])


def parsed(text, parse=l_reading.parse):
    return blocks.entries(text, Path("a"), parse)[0].system()


def assert_same_figure(first, second):
    first, second = (each / (abs(np.diff(each)).mean() if len(each) else 1) for each in (first, second))
    assert first.shape == second.shape and np.allclose(first, second, atol=1e-5 * abs(first).max(initial=1))


def as_posed(system):
    strokes = turtle_strokes(system)
    return (strokes.conj() if system.mirror else strokes) * np.exp(1j * np.radians(system.rotation))


@settings(max_examples=300)
@given(entries(), st.integers(0, 3))
def test_an_entry_draws_what_fractints_rules_say(text, order):
    assert_same_figure(parsed(text.replace("{", f"{{ ; order {order}")).strokes(), strokes_of(text, order))


@settings(max_examples=400)
@given(
    lsystems,
    st.sampled_from([None, 90, 72, 120, 22.5]),
    st.sampled_from([0, 90, 33.3]),
    st.text("cgDm;{}+", max_size=2),
)
@example(LSystem("|F", {"A": ""}, 0, 0), 72, 0, "+")
@example(LSystem("A", {"A": "F"}, 0, 1, mirror=True), None, 0, "+")
def test_an_exported_lsystem_keeps_its_drawing(system, angle, rotation, letters):
    # Letters that mean something else to Fractint, and a rule for a command.
    table = str.maketrans(dict(zip("AB", letters, strict=False)))
    rules = {key.translate(table): body.translate(table) for key, body in system.rules.items()}
    draw = system.draw.translate(table).replace("+", "")
    changes = {"angle": angle or system.angle, "rotation": rotation, "draw": draw}
    system = dataclasses.replace(system, axiom=system.axiom.translate(table), rules=rules, **changes)
    try:
        wanted = as_posed(system)
    except IndexError:
        assume(False)
    text = l_writing.to_text(system, system.name)
    again = parsed(text)
    assert_same_figure(strokes_of(text, again.iterations), wanted)
    assert_same_figure(again.strokes(), wanted)


@given(entries(), st.integers(0, 3))
def test_an_entry_survives_being_written_again(text, order):
    system = parsed(text.replace("{", f"{{ ; order {order}"))
    assert_same_figure(strokes_of(l_writing.to_text(system, "again"), order), strokes_of(text, order))


def test_every_classic_is_exported_with_rules_that_still_grow():
    for entry in catalogue.classics():
        system = dataclasses.replace(entry.system, iterations=1)
        text = l_writing.to_text(system, system.name)
        assert text.count("=") <= 25
        assert_same_figure(strokes_of(text, 2), turtle_strokes(dataclasses.replace(system, iterations=2)))


@pytest.mark.parametrize(
    "system",
    [
        LSystem("F+" * 100, {"F": "F-F" * 60}, 7.3, 1),
        LSystem("A", {"A": "F-[F!B[A++F[+F]]", "B": "F[|F!F+B]-F"}, 25, 9),
        LSystem("A", {chr(65 + index): f"F+{chr(66 + index)}-F" for index in range(24) if index != 5}, 60, 5, "FCDGM"),
    ],
)
def test_long_words_open_brackets_and_many_letters_fit_fractints_limits(system):
    text = l_writing.to_text(system, "a name that is far too long {;}\n}")
    assert_same_figure(strokes_of(text, parsed(text).iterations), turtle_strokes(system))


@given(affines)
def test_exported_maps_are_the_same_maps_in_fractints_window(system):
    again = parsed(ifs_files.to_text(system, system.name), ifs_files.parse)
    points = fixed_points(again.matrices)
    assert (abs(points - (0, 5)) <= (8.01, 6.01)).all()
    assert again.probabilities == pytest.approx(system.probabilities, abs=1e-8)
    posed = seen_through(system.frame_view, system.matrices)
    assert np.allclose(again.matrices[:, :2, :2], posed[:, :2, :2], atol=1e-8)
    if np.ptp(fixed_points(system.matrices), axis=0).max() > 1e-3:
        first, second = (each - each[0] for each in (points, fixed_points(posed)))
        assert np.allclose(first / abs(first).max(), second / abs(second).max(), atol=1e-5)


MIXED = """; A comment with a { brace, and an \N{LATIN SMALL LETTER E WITH ACUTE}
{ Prose, with
  Angle 7 in it }
comment { more prose }
\tKoch{ ; indented
   angle=6
   AXIOM f
   f=f+f  ; first half
   F = --F+F
}
NoAngle {
  Axiom F
}
Unclosed {
  Angle 4
Spaced {
  Angle 4
  Axiom F +F
}
Last
{
  Angle 4
  Axiom FGF
}
"""


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1252", "\r"), ("utf-16", "\r\n")]
)
def test_broken_entries_are_named_and_cost_only_themselves(tmp_path, encoding, newline):
    (path := tmp_path / "MIXED.L").write_text(MIXED, encoding, newline=newline)
    koch, *broken, last = read_entries(path)
    assert (koch.system().rules, koch.system().angle, last.name, last.system().move) == (
        {"F": "F+F--F+F"},
        60,
        "Last",
        "G",
    )
    assert [str(entry.content).removeprefix(f"{path}, ") for entry in broken] == [
        "line 11, NoAngle: has no Angle",
        "line 14, Unclosed: has no closing }",
        "line 16, Spaced: line 18 has more text after a space",
    ]
    assert load(path, "KOCH") == koch.system()


@pytest.mark.parametrize(
    ("body", "probabilities"),
    [
        (".5 0 0 .5 0 0 .2\n.5 0 0 -.5 1 0 .3", [0.2, 0.8]),
        (".5 0 0 .5\n0 0 .25, .5 0 0 .5 1 0\n.75", [0.25, 0.75]),
        (".5 0 0 .5 0 0 .5\n.5 0 0 .5 9 9 -.2\n.5 0 0 .5 1 0 .4\n.5 0 0 .5 0 1 .1", [0.5, 0.2, 0.3]),
        (".5 0 0 .5 0 0 1\n0 0 0 0 0 0 0\n.5 0 0 .5 1 0 3", [0.25, 0.75]),
        (".5 0 0 .5 0 0\n.5 0 0 .25 1 0", [2 / 3, 1 / 3]),
        ("\n".join(f".1 0 0 .1 {shift} 0" for shift in range(7)), [1 / 7] * 7),
    ],
)
def test_probabilities_are_read_completed_or_made_from_areas(body, probabilities):
    assert parsed(f"a {{\n{body}\n}}", ifs_files.parse).probabilities == pytest.approx(probabilities)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a (3d) {\n1 2 3\n}", "line 1, a: is 3D"),
        ("a {\n.5 0 0 .5 0 0 .5\n.5 0 0 .5 1 0\n}", "line 3 has no probability"),
        ("a {\n.5 0 0 .5 0\n}", "has 5 numbers"),
        ("a {\n.5 0 0 half 0 0 1\n}", "line 2 holds something other"),
        ("a {\n2 0 0 .5 0 0 1\n}", "does not contract"),
        ("a {\n.5 0 0 .5 1 0 .5\n1 0 0 1 1 0 .5\n}", "map 2 does not contract"),
        ("a {\n.5 0 0 .5 nan 0 1\n}", "finite"),
    ],
)
def test_broken_maps_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parsed(text, ifs_files.parse)


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from(
            [*COMMANDS, *"{}\n\n\n;= .019", "a {\n", "\n}\n", "Angle 5\n", "\nAxiom ", "order ", "1e999", " .5" * 7]
        )
    )
)
def test_any_text_is_drawn_or_refused_in_one_line(parts):
    for parse in (l_reading.parse, ifs_files.parse):
        for entry in blocks.entries(
            "a {\nAngle 4\nAxiom F" * (parse is l_reading.parse) + "".join(parts), Path("a"), parse
        ):
            assert isinstance(entry.content, Affine | LSystem) or "\n" not in str(entry.content)
            with contextlib.suppress(InputError):
                assert max(entry.system().picture(8).size) == 8


@pytest.mark.parametrize("head", ["My Tree\n{", "My Tree ; mine\n\n; a remark\n{", "My Tree\n{ ; mine"])
@pytest.mark.parametrize("arrow", ["=", " ->", "-> ", " \N{RIGHTWARDS ARROW} ", " => "])
def test_names_above_the_brace_and_arrows_are_read_as_meant(head, arrow):
    system = parsed(f"{head}\nAngle 6\nAxiom F\nF{arrow}F+F\N{EM DASH}F+F\n}}")
    assert (system.name, system.rules) == ("My Tree", {"F": "F+F--F+F"})


@pytest.mark.parametrize(
    "isometries",
    [
        [[-1, 0, 0, -1, 0, 0, 0.5]],
        [[0.31, -0.95, 0.95, 0.31, 1, 0, 0.5]],
        [[0.5, -0.87, 0.87, 0.5, 0, 0, 0.5]],
        [[0, -1, 1, 0, 0, 0, 0.3], [1, 0, 0, -1, 0, 0, 0.2]],
    ],
    ids=["half turn", "rounded fifth", "rounded sixth", "turn and mirror"],
)
def test_maps_that_only_turn_the_figure_give_fractints_cloud(isometries):
    rows = np.array([[0.4, -0.3, 0.3, 0.4, 3, 1, 0.3], *isometries, [0.35, 0, 0, 0.35, -1, 3, 0.2]])
    system = parsed("a {\n" + "\n".join(" ".join(map(str, row)) for row in rows) + "\n}", ifs_files.parse)
    rng, theirs = np.random.default_rng(0), [(0.0, 0.0)]
    for a, b, c, d, e, f, _ in rows[rng.choice(len(rows), 100_000, p=rows[:, 6])].tolist():
        x, y = theirs[-1]
        theirs.append((a * x + b * y + e, c * x + d * y + f))
    ours = chaos_game(np.array(system.maps), len(theirs), rng)[0]
    first, second = (np.histogram2d(*np.transpose(each), 16, [(-9, 9)] * 2)[0] for each in (ours, theirs))
    assert abs(first - second).sum() < 0.05 * len(theirs) and system.picture(64).getbbox()


def test_pens_colour_the_strokes_and_brackets_restore_them():
    system = parsed("a { ; order 0\nAngle 4\nAxiom F[C4+F]GC1<1F>2F\n}")
    assert system.turtle.pens(0).tolist() == [15, 4, 2, 255]
    colours = {colour for _, colour in dataclasses.replace(system, line_width=0.05).picture(100).getcolors(9999)}
    assert {(255, 255, 255), (170, 0, 0), (0, 170, 0)} <= colours
    assert system.recoloured(["red"]).turtle.pens(0) is None


def test_a_library_takes_fractint_files_and_passes_over_what_it_cannot_use(tmp_path, caplog):
    (tmp_path / "a.l").write_text(
        "Pens {\nAngle 6\nAxiom c4f\nf=f<1+f--f+f\n}\nTree {\nAngle 9\nAxiom X\nX=F@.6[+X]-X\n}"
    )
    (tmp_path / "b.ifs").write_text("Solid (3D) {\n}\nDust {\n.3 0 0 .3 0 0\n.3 0 0 .3 1 1\n}")
    with caplog.at_level(logging.WARNING):
        pens, tree, dust = read_library(tmp_path)
    assert (pens.system.rules, pens.system.dialect, tree.system.dialect) == ({"F": "F+F--F+F"}, None, "fractint")
    assert dust.name == "Dust" and "b.ifs, line 1, Solid: is 3D" in caplog.text


@pytest.mark.parametrize(
    "system", [Julia(-0.8 + 0.156j, 40, rotation=30), Mandelbrot(500, 3, -0.7 + 0.3j, stretch=1.2)]
)
def test_a_par_file_gives_the_same_picture_by_fractints_conventions(tmp_path, system):
    system = dataclasses.replace(system, aspect=4 / 3)
    save(system, tmp_path / "a.par")
    words = "".join(
        line.strip().removesuffix("\\") if line.endswith("\\") else line.strip() + " "
        for line in (tmp_path / "a.par").read_text().splitlines()[1:-1]
    )
    settings = dict(word.split("=") for word in words.split())
    left, right, bottom, top, *third = map(float, settings["corners"].split("/"))
    across, down = np.meshgrid((np.arange(160) + 0.5) / 160, (np.arange(120) + 0.5) / 120)
    z = (
        complex(left, top)
        + across * (complex(right, bottom) - complex(*third))
        + down * (complex(*third) - complex(left, top))
    )
    c = complex(*map(float, settings["params"].split("/"))) if settings["type"] == "julia" else z
    counts = np.zeros(z.shape, int)
    for _ in range(int(settings["maxiter"]) + (settings["type"] == "julia")):
        counts += (inside := abs(z) ** 2 < int(settings["bailout"]))
        z = np.where(inside, z * z + c, z)
    assert (counts == system.counts(120, 160)).mean() > 0.98
    assert len(settings["colors"]) == 3 * 256
