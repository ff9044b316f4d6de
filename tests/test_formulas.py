"""Other formulas than z^2 + c: reading them, drawing them beside plain loops, and finding them."""

import cmath
import json

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import ifs_jax
from ifs_jax import InputError, Julia, Mandelbrot
from ifs_jax.cli import main
from ifs_jax.families.escape_time.formulas import POWERS, QUADRATIC, formula_of
from ifs_jax.families.escape_time.plane import FRAME_EDGE
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.families.escape_time.search.whole_views import rotational_symmetry
from ifs_jax.reports.text import describe

STEPS = {
    "z^3 + c": lambda z, c, before: z**3 + c,
    "z^32 + c": lambda z, c, before: z**32 + c,
    "burning-ship": lambda z, c, before: (abs(z.real) + 1j * abs(z.imag)) ** 2 + c,
    "tricorn": lambda z, c, before: z.conj() ** 2 + c,
    "celtic": lambda z, c, before: abs((z * z).real) + 1j * (z * z).imag + c,
    "phoenix": lambda z, c, before: z * z + c - 0.5 * before,
    "z^2 + c/z": lambda z, c, before: z * z + c / z,
    "c sin(z)": lambda z, c, before: c * np.sin(z),
}


def plane(centre=0j, half=1.5, size=120):
    axis = (np.arange(size) + 0.5 - size / 2) * (2 * FRAME_EDGE * half / size)
    return centre + axis - 1j * axis[:, None]


def counts(step, z, c, depth, radius=2):
    z, before, c, total = z.copy(), np.zeros_like(z), np.broadcast_to(c, z.shape), np.zeros(z.shape, int)
    going = np.ones(z.shape, bool)
    for _ in range(depth):
        going &= abs(z) < radius
        total += going
        z[going], before[going] = step(z[going], c[going], before[going]), z[going]
    return total


def tinted(values):
    return Image.fromarray(matplotlib.colormaps["magma"](np.sqrt(values / values.max()), bytes=True)[..., :3])


def value_of(text, z, c):
    x, y = formula_of(text).step((z.real, z.imag), (c.real, c.imag), [(0.0, 0.0)], (0.0, 0.0), np)
    return complex(x, y)


@pytest.mark.parametrize("formula", STEPS)
def test_each_formula_counts_as_a_plain_loop_does(formula):
    c, radius = (1 + 0.6j, 50) if "sin" in formula else (0.45 + 0.3j, 2)
    for system, offsets in ((Julia(c), c), (Mandelbrot(), plane())):
        drawn = system.with_fields(formula=formula, iterations=18, zoom=1 / 1.5, centre=0j).counts(120, 120)
        wanted = counts(STEPS[formula], plane(), offsets, 18, radius)
        assert np.ptp(wanted) > 1 and (drawn == wanted).mean() > 0.995


def test_a_flipped_view_is_the_same_picture_upside_down():
    ship = Mandelbrot(30, centre=-0.4 - 0.5j, formula="burning-ship")
    assert (ship.with_fields(flipped=True).counts(60, 60) == ship.counts(60, 60)[::-1]).mean() > 0.995


_leaves = st.sampled_from(["z", "c", "2", "0.5", "1e-1", "pi"])
_sums = st.recursive(
    _leaves,
    lambda inner: (
        st.tuples(inner, st.sampled_from("+-*"), inner).map(" ".join)
        | inner.map("({})**2".format)
        | inner.map("-({})".format)
        | inner.map("{} / (z + 3)".format)
        | inner.map("cos(0.1 * ({}))".format)
    ),
    max_leaves=5,
).filter(lambda text: len(text) < 150)


@given(_sums)
def test_arithmetic_means_what_it_does_in_python(text):
    z, c = 0.3 - 0.7j, -0.4 + 0.2j
    wanted = eval(f"z + {text}", {"z": z, "c": c, "pi": cmath.pi, "cos": cmath.cos})
    assert value_of(f"z + {text}", z, c) == pytest.approx(wanted, rel=1e-9, abs=1e-9)


@given(st.text("zcip+-*/^()|. 012sinex_'", max_size=12))
def test_any_text_is_a_formula_or_a_clear_error(text):
    try:
        formula = formula_of(text)
    except InputError as error:
        assert "\n" not in str(error) and "formula" in str(error)
    else:
        assert formula_of(formula.spelling).tree == formula.tree and formula.degree > 1


@pytest.mark.parametrize("text", ["z^2+c", "Z**2 + C", "z\N{SUPERSCRIPT TWO} + c", "z \N{RIGHTWARDS ARROW} z^2 + c"])
def test_the_usual_formula_is_known_however_it_is_typed(text):
    assert formula_of(text) is QUADRATIC and Julia(0j, formula=text) == Julia(0j)


@pytest.mark.parametrize(
    ("text", "words"),
    [("z^2 + ", "at its end"), ("z^2 + k", "at character 7"), ("sin z", "'\\('"), ("c + 1", "must use z")],
)
def test_a_bad_formula_gets_one_line_that_points_at_the_mistake(text, words):
    with pytest.raises(InputError, match=words):
        ifs_jax.infer(Image.new("RGB", (9, 9)), formula=text)


def test_a_formula_in_a_file_is_never_executed(tmp_path, capsys):
    formula = f"z + open({str(tmp_path / 'made')!r}, 'w')"[:200]
    (tmp_path / "a.json").write_text(json.dumps({"family": "julia", "c": [0, 0], "formula": formula}))
    assert main(["render", str(tmp_path / "a.json"), f"--out={tmp_path / 'a.png'}"]) == 1
    assert "the formula needs" in capsys.readouterr().err and not (tmp_path / "made").exists()


def test_a_mistake_in_a_typed_formula_is_pointed_at(tmp_path, capsys):
    assert main(["render", "--formula=z^2 + sin(c", "--c=0", f"--out={tmp_path / 'a.png'}"]) == 1
    assert capsys.readouterr().err == "error: the formula needs ')' at its end: z^2 + sin(c<HERE>\n"


def test_the_command_line_takes_a_formula_for_either_family(tmp_path):
    assert main(["render", "--formula=z^3+c", f"--out={tmp_path / 'a.json'}"]) == 0
    assert main(["render", "--formula=phoenix", "--p", "-0.4", "--c=0.5", f"--out={tmp_path / 'b.json'}"]) == 0
    assert ifs_jax.load(tmp_path / "a.json") == Mandelbrot(formula="z^3 + c")
    assert ifs_jax.load(tmp_path / "b.json") == Julia(0.5, formula="phoenix", p=-0.4)
    assert main(["render", "Koch curve", "--formula=z^3+c", f"--out={tmp_path / 'c.png'}"]) == 1


def test_a_par_file_is_written_only_where_fractint_has_the_type(tmp_path):
    ifs_jax.save(Julia(0.5j, formula="z^5 + c"), tmp_path / "a.par")
    assert "type=julzpower" in (text := (tmp_path / "a.par").read_text()) and "params=0.0/0.5/5.0/0" in text
    with pytest.raises(InputError, match="no type"):
        ifs_jax.save("Burning Ship", tmp_path / "b.par")


@pytest.mark.parametrize("degree", [3, 7, 20])
def test_symmetry_gives_the_degree(degree):
    picture = tinted(counts(lambda z, c, _: z**degree + c, plane(0.2, size=240), 0.7 + 0.45j, 30))
    order, middle = rotational_symmetry(Target(picture))
    assert order == POWERS[degree].julia_symmetry and middle == pytest.approx(-0.2 / 1.5, abs=0.02)


def test_a_cubic_julia_set_is_found():
    answer = ifs_jax.infer(tinted(counts(STEPS["z^3 + c"], plane(size=280), c := -0.58 + 0.2j, 60)))
    assert (answer.verdict, answer.system.formula) == ("match", "z^3 + c")
    assert abs(answer.system.c - c) <= answer.system.c_error


def test_the_ship_is_found_with_its_axis_and_has_a_report(tmp_path, capsys):
    grid = plane(-1.76 - 0.03j, 0.06, 280)
    tinted(counts(STEPS["burning-ship"], grid, grid, 80)[::-1]).save(tmp_path / "ship.png")
    assert main(["infer", str(tmp_path / "ship.png"), f"--out={tmp_path / 'out'}"]) == 0
    printed, system = capsys.readouterr().out, ifs_jax.load(tmp_path / "out/ship.json")
    assert ": match" in printed and "The imaginary axis points down" in printed
    assert system.centre == pytest.approx(-1.76 - 0.03j, abs=5e-4) and system.formula == "burning-ship"
    report = (tmp_path / "out/report.html").read_text()
    assert "Burning Ship" in report and ".par" not in report


@pytest.mark.slow
@pytest.mark.parametrize(
    ("formula", "step", "c"),
    [
        (None, lambda z, c, _: z**12 + c, 0.78 + 0.25j),
        (None, STEPS["phoenix"], 0.5667),
        ("z^2 + c/z", STEPS["z^2 + c/z"], -0.2 + 0.1j),
    ],
    ids=["a high power", "phoenix", "one's own"],
)
def test_other_julia_sets_are_found(formula, step, c):
    answer = ifs_jax.infer(picture := tinted(counts(step, plane(size=360), c, 60)), formula=formula)
    assert answer.verdict == "match" and abs(abs(answer.system.c) - abs(c)) < 0.002, describe(answer)
    assert np.corrcoef(np.ravel(picture), np.ravel(ifs_jax.render(answer, 360, samples=1)))[0, 1] > 0.95
