"""Whatever a file or a typed system holds, the result is a picture or a refusal in one line."""

import contextlib
import io
import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

from ifs_jax import InputError, load, render, save
from ifs_jax.families.lsystem.typed import typed_lsystem
from ifs_jax.formats.files import blaming
from ifs_jax.formats.library import read_library
from ifs_jax.formats.system_files import system_to_dict
from ifs_jax.formats.typed import typed_c
from ifs_jax.formats.writing import exports
from ifs_jax.pictures.files import read_picture

SYSTEMS = [system_to_dict(load(name)) for name in ("Dendrite", "Mandelbrot set", "Bush", "Cantor dust")]
SYSTEMS[2]["iterations"] = 2
EXTREMES = [0, 1, -1, 5e-324, 1e-300, 1e-15, 1e-9, 0.25, 1e9, 1e15, 1e300, 1.7e308, -1.7e308]
numbers = st.sampled_from(EXTREMES)
NUMERIC = ["zoom", "rotation", "stretch", "aspect", "escape_radius", "angle", "fill", "line_width", "dot", "opacity"]
changes = st.one_of(
    st.tuples(st.sampled_from(NUMERIC), numbers),
    st.tuples(st.sampled_from(["c", "centre"]), st.lists(numbers, min_size=2, max_size=2)),
    st.tuples(st.just("view"), st.lists(numbers, min_size=6, max_size=6)),
    st.tuples(st.just("axiom"), st.text("F[]+@0.\\C!", max_size=6)),
    st.just(("dialect", "fractint")),
)


@contextlib.contextmanager
def refused_in_one_line():
    try:
        yield
    except InputError as error:
        assert "\n" not in str(error) and len(str(error)) < 500


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=500)
@given(st.sampled_from(SYSTEMS), st.lists(changes, max_size=4))
def test_extreme_numbers_are_drawn_and_written_or_refused(folder, fields, changed):
    known = type(load(fields)).__dataclass_fields__
    with refused_in_one_line():
        system = load(fields | {name: value for name, value in changed if name in known})
        assert max(render(system, 12).size) == 12
        for ending in exports(system):
            save(system, folder / f"a{ending}")
        with blaming("zoom"):
            system.zoomed(3, (0.2, 0.7))


@settings(max_examples=200)
@given(st.sampled_from(SYSTEMS), st.integers(0, 400), st.integers(0, 9), st.binary(max_size=4))
@example(SYSTEMS[0], 27, 0, b"1" * 5000)
@example(SYSTEMS[0], 0, 0, b"[" * 100_000)
def test_a_garbled_system_file_is_read_or_refused(folder, fields, place, cut, inserted):
    text = json.dumps(fields).encode()
    (path := folder / "a.json").write_bytes(text[:place] + inserted + text[place + cut :])
    with refused_in_one_line():
        assert load(path).family in text.decode()
    with refused_in_one_line():
        assert any(read_library(path))


@settings(max_examples=300)
@given(st.text("0123.,;e+-*ij =c()F[]>\N{MINUS SIGN}\N{ARABIC-INDIC DIGIT ONE}", max_size=12))
def test_typed_text_is_understood_or_refused(text):
    with refused_in_one_line():
        assert isinstance(typed_c(text), complex | None)
    with refused_in_one_line(), blaming("typed"):
        assert typed_lsystem("F", [text], 60).axiom == "F"


@settings(max_examples=300)
@given(
    st.sampled_from(["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP"]),
    st.integers(0, 200),
    st.binary(min_size=1, max_size=4),
)
@example("JPEG", 44, b"\x01")
def test_a_garbled_picture_is_read_or_refused(folder, kind, place, replacement):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.radial_gradient("L").resize((16, 12)).save(file := io.BytesIO(), kind, exif=exif)
    content = bytearray(file.getvalue())
    content[place : place + len(replacement)] = replacement
    (path := folder / "a.png").write_bytes(content)
    with refused_in_one_line():
        assert read_picture(path).mode == "RGB"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"iterations": 80}, "strokes; the limit"),
        ({"axiom": "A", "rules": {"A": "[A[A"}, "iterations": 21}, "brackets are open"),
        ({"axiom": "F" * 1_000_001}, "more than 1,000,000 symbols"),
        ({"iterations": 7, "line_width": 0.25}, "ink more than"),
    ],
)
def test_what_is_past_a_limit_is_refused_and_not_attempted(fields, cause):
    with pytest.raises(InputError, match=cause):
        render(SYSTEMS[2] | fields)
