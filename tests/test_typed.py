import pytest
from hypothesis import given
from hypothesis import strategies as st

from ifs_jax import InputError, Julia, load
from ifs_jax.families.lsystem.typed import typed_lsystem
from ifs_jax.flags import parse
from ifs_jax.formats.typed import typed_c
from ifs_jax.names import by_name, named_systems


@pytest.mark.parametrize(
    "text",
    [
        "-0.8+0.156i",
        "c = \N{MINUS SIGN}0.8 + 0.156 i",
        "-.8+.156J",
        "(-0.8, 0.156)",
        "[-0.8,0.156]",
        "-0.8 0.156",
        "-0,8+0,156i",
        "0.156*i - 8e-1",
        "-0.8 + i0.156",
        "(-0.8+0.156j)",
    ],
)
def test_c_as_people_write_it(text):
    assert load(text) == Julia(-0.8 + 0.156j)


@given(st.complex_numbers(allow_nan=False, allow_infinity=False))
def test_c_as_python_writes_it(c):
    assert typed_c(str(c)) == c


def test_what_is_not_c():
    assert [typed_c(text) for text in ("i", "-i", "-1", "1+2", "i+i", "fern", "", "1 2 3")] == [1j, -1j, -1] + [
        None
    ] * 5
    with pytest.raises(InputError, match="one number or two"):
        typed_c("-0,75")
    with pytest.raises(InputError, match="finite"):
        load("1e999")


@pytest.mark.parametrize(
    "rules",
    [
        ["F=F-G+F", "G=GG"],
        ["F -> F - G + F, G -> GG"],
        ["(F \N{RIGHTWARDS ARROW} F\N{MINUS SIGN}G+F); (G:GG)"],
        ["F=F-G+F G=GG"],
        ["(F \N{RIGHTWARDS ARROW} F-G+F) (G \N{RIGHTWARDS ARROW} GG)"],
        ["( F => F-G+F )(G ==> GG)"],
        ["F \N{RIGHTWARDS DOUBLE ARROW} F-G+F\r\nG \N{RIGHTWARDS ARROW FROM BAR} GG\n"],
        ["F \N{EM DASH}> F\N{NON-BREAKING HYPHEN}G+F", "G ::= G G", "G=GG"],
    ],
)
def test_rules_as_people_write_them(rules):
    system = typed_lsystem("F-G-G", rules, 120)
    assert (system.rules, system.draw) == ({"F": "F-G+F", "G": "GG"}, "FG")


@given(
    st.dictionaries(st.sampled_from("FGX0"), st.text("FX+-|! ", max_size=6), min_size=1),
    st.sampled_from(["{}={}", "{} -> {}", "({} \N{RIGHTWARDS ARROW} {})", "{}: {}"]),
    st.sampled_from([" ", ", ", ";", "\n"]),
)
def test_any_rules_survive_being_typed_in_one_line(rules, form, gap):
    system = typed_lsystem("F", [gap.join(form.format(*rule) for rule in rules.items())], 60)
    assert system.rules == {letter: body.replace(" ", "") for letter, body in rules.items()}


def test_autocorrects_long_dash_is_two_turns():
    system = typed_lsystem("F\N{EM DASH}F\N{EM DASH}F", ["F=F+F\N{EM DASH}F+F"], 60)
    assert (system.axiom, system.rules) == ("F--F--F", {"F": "F+F--F+F"})


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("F=F@0.7[+F]", "symbol @ scales the step"),
        ("F=F(0.7)[+F]", r"symbol \( gives a symbol a parameter"),
        ("(F -> F+F(0.7))", r"symbol \( gives a symbol a parameter"),
        ("F(x) -> F(x/2)", "a rule is one symbol"),
        ("F=F[&F]/F", "symbol & turns in three dimensions"),
        ("F=F3+F", "symbol 3 has no rule"),
        ("F=F{F}", "symbol { has no rule"),
        ("X=F[+X]F=FF", "symbol = is out of place"),
    ],
)
def test_what_was_meant_for_another_turtle_is_refused_by_name(rule, cause):
    with pytest.raises(InputError, match=cause):
        typed_lsystem("F", [rule], 60)


@pytest.mark.parametrize("text", ["-22.5", "-22,5\N{DEGREE SIGN}", "\N{MINUS SIGN}22.5 degrees"])
def test_angles_as_people_write_them(text):
    options = parse(["render", "bush", "--out=a.png", "--angle", text, f"--rotation={text}"])
    assert options.angle == options.rotation == -22.5


@pytest.mark.parametrize(
    ("name", "title"),
    [("Dragon curve", "Heighway dragon"), ("sierpinski gasket", "Sierpinski triangle"), ("fern", "Barnsley fern")],
)
def test_classics_are_found_by_their_other_names(name, title):
    assert load(name).name == load(name, family="affine").name == title


def test_which_typed_letters_draw():
    letters = [typed_lsystem(axiom, [], 60) for axiom in ("FXf", "A+B", "fxg")]
    assert [(system.draw, system.move) for system in letters] == [("F", "f"), ("AB", ""), ("fg", "")]
    for rules, cause in ((["FF=F"], "one symbol"), (["F=F+", "F=F-"], "two rules")):
        with pytest.raises(InputError, match=cause):
            typed_lsystem("F", rules, 60)


def test_every_catalogue_name_finds_its_own_system():
    assert all(by_name(name.upper(), system.family) == (name, system) for name, system in named_systems())
    assert (load("levy-c-curve").family, load("levy c curve", family="affine").name) == ("lsystem", "Lévy C curve")
    with pytest.raises(InputError, match="did you mean 'Koch snowflake'"):
        load("Kock snowflake")
    with pytest.raises(InputError, match=r"fern\.json: No such file"):
        load("fern.json")
