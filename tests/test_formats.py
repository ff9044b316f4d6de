import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import julias, lsystems, mandelbrots

from ifs_jax import load, save
from ifs_jax.errors import InputError
from ifs_jax.families.lsystem import captions
from ifs_jax.families.lsystem.catalogue import own_grammars
from ifs_jax.families.lsystem.grammar import paper_system
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.formats.files import blaming
from ifs_jax.formats.library import read_library
from ifs_jax.formats.system_files import system_from_dict, system_to_dict
from ifs_jax.formats.weights import read_weights, write_weights

KOCH = {"family": "lsystem", "axiom": "F", "rules": {"F": "F+F--F+F"}, "angle": 60, "iterations": 3}


@given(lsystems | julias | mandelbrots)
def test_a_system_survives_its_file(tmp_path_factory, system):
    path = tmp_path_factory.getbasetemp() / "system.json"
    save(system, path)
    assert load(path) == system


@given(
    st.sampled_from([KOCH, {"family": "julia", "c": [0, 1]}]),
    st.sampled_from([*KOCH, "c", "zoom", "palette", "stops", "inside", "ink", "version", "system"]),
    st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=3), st.lists),
)
def test_any_value_in_any_field_is_accepted_or_refused_in_one_line(fields, key, value):
    try:
        with blaming("file"):
            system = system_from_dict(fields | {key: value})
    except InputError as error:
        assert str(error).startswith("file: ") and "\n" not in str(error)
    else:
        assert system_from_dict(json.loads(json.dumps(system_to_dict(system), allow_nan=False))) == system


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_typed_file_reads_like_a_clean_one(tmp_path, encoding):
    typed = json.dumps(
        KOCH | {"rules": {"F": "F + F \N{MINUS SIGN}\N{MINUS SIGN} F + F"}}, indent=1, ensure_ascii=False
    )
    (tmp_path / "koch.json").write_text(typed, encoding, newline="\r\n")
    assert load(tmp_path / "koch.json") == LSystem("F", {"F": "F+F--F+F"}, 60, 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("{", "not valid JSON"),
        (json.dumps(KOCH | {"angel": 1}), "angel: unknown field"),
        (json.dumps(KOCH | {"angle": float("nan")}), "angle: .*finite"),
        (json.dumps(KOCH | {"rules": {"FF": "F"}}), "one symbol"),
        (json.dumps(KOCH | {"version": 2}), "version 2"),
        ('{"family": "mandelbrot", "palette": ["red", "blue"], "stops": [0.5]}', "one stop for each"),
        ('{"family": "mandelbrot", "palette": ["red", "blue"], "stops": [0.5, 0.2]}', "must rise"),
        ('{"family": "mandelbrot", "inside": {"measure": "dust", "low": 0, "high": 1, "palette": ["red"]}}', "dust"),
        (json.dumps(KOCH).replace('"F":', '"F": "FF", "F":'), "'F' is given twice"),
        ('{"family": "julia", "c": [1]}', "c: must be two finite numbers"),
        ('{"verdict": "none", "system": null}', "holds no system"),
    ],
)
def test_bad_files_name_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(InputError, match=f"bad.json: .*{cause}"):
        load(tmp_path / "bad.json")


def test_a_library_mixes_the_authors_format_with_system_files(tmp_path):
    (tmp_path / "a.json").write_text('[{"S": "AA", "A": "F +[AL]", "B": "", "angle": 0, "iteration": 3}]')
    (tmp_path / "b.JSON").write_text(json.dumps(KOCH))
    (tmp_path / "c.json").write_text('{"family": "julia", "c": [0, 1]}')
    (tmp_path / "notes.txt").write_text("not a grammar")
    paper, koch = read_library(tmp_path)
    assert paper.at(5, 3) == LSystem("AA", {"S": "AA", "A": "F+[AL]", "B": ""}, 5, 3, name="a")
    assert (paper.iteration_counts, len(paper.angles)) == ((3, 5, 7, 9, 11), 35)
    assert (koch.system.name, koch.angles) == ("b", (60,))


def test_caption_is_the_papers():
    system = paper_system({"S": "A", "A": "F+[A]", "B": ""}, 125, 12)
    assert (
        captions.to_caption(system) == "angle is 125 iteration is 12 grammar is S : A next A : F + [ A ] next B : next"
    )


@given(st.sampled_from(own_grammars()), st.integers(0, 255), st.integers(0, 255))
def test_a_system_survives_its_tokens(grammar, angle, iterations):
    system = paper_system(grammar.system.rules, angle, iterations)
    assert captions.from_caption(captions.decode(captions.encode(captions.to_caption(system)))) == system


def test_weights_keep_all_but_g3(tmp_path):
    variables = {
        "params": {"f": {"w": np.eye(2)}, "g3": {"w": np.eye(2)}},
        "batch_stats": {"f": {"var": np.full(1, 1e6)}},
    }
    write_weights(tmp_path / "w.safetensors", {"encoder": "compact"}, variables)
    spec, restored = read_weights(tmp_path / "w.safetensors")
    assert spec == {"encoder": "compact"}
    np.testing.assert_equal(restored, variables | {"params": {"f": {"w": np.eye(2)}}})
