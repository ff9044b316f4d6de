import pytest
from hypothesis import given
from hypothesis import strategies as st

from ifs_jax import InputError, Julia, load
from ifs_jax.catalogue.names import by_name, named_systems
from ifs_jax.formats.typed import typed_c, typed_lsystem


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
    [["F=F-G+F", "G=GG"], ["F -> F - G + F, G -> GG"], ["(F \N{RIGHTWARDS ARROW} F\N{MINUS SIGN}G+F); (G:GG)"]],
)
def test_rules_as_people_write_them(rules):
    system = typed_lsystem("F-G-G", rules, 120)
    assert (system.rules, system.draw) == ({"F": "F-G+F", "G": "GG"}, "FG")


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
