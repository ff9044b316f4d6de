"""No system is trained on or scored unless its label redraws it."""

import json
import string

import numpy as np
import pytest

from benchmarks import reference
from ifs_jax.data.sources import make_source
from ifs_jax.errors import InputError
from ifs_jax.families.lsystem import captions
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.formats.system_files import system_to_dict

TRANSLATED = {
    "an axiom": LSystem("F--F--F", {"F": "F+F--F+F"}, 60, 2),
    "another pen": LSystem("A", {"A": "A+F-A-FA", "F": "F-A"}, 90, 3, draw="A"),
    "an idle pen": LSystem("F", {"F": "F+F-F"}, 90, 3, draw="FG", move="f"),
    "an S of its own": LSystem("S+S", {"S": "FS-F"}, 72, 3),
    "other letters": LSystem("x", {"x": "F[+x]0-x:", "0": "F0"}, 25, 3),
}
REFUSED = {
    "two pens": (LSystem("A", {"A": "B-A-B", "B": "A+B+A"}, 60, 3, draw="AB"), "another figure"),
    "a move": (LSystem("F", {"F": "F+fF-F"}, 90, 3, move="f"), "another figure"),
    "a scaled step": (LSystem("F", {"F": "F+@.5F-F"}, 90, 3, dialect="fractint"), "another figure"),
    "half a degree": (LSystem("F", {"F": "F+F-F"}, 22.5, 3), "'22.5' is not"),
    "a rounded angle": (LSystem("F", {"F": "F+F+F"}, 60.00004, 6), "another figure"),
    "a wide angle": (LSystem("F", {"F": "F+F-F"}, 270, 3), "'270' is not"),
    "many letters": (LSystem("F", {"F": "F+F" + string.ascii_lowercase}, 90, 3), "more letters"),
}


@pytest.fixture
def source_of(smoke_config, tmp_path):
    def source(system):
        (tmp_path / "mine.json").write_text(json.dumps(system_to_dict(system)))
        smoke_config.data.grammar_folder = str(tmp_path)
        return make_source("lsystem", smoke_config.data, 64)

    return source


@pytest.mark.parametrize("case", TRANSLATED)
def test_letters_are_renamed_so_that_the_tokens_draw_the_users_figure(source_of, case):
    system, source = TRANSLATED[case], source_of(TRANSLATED[case])
    (row,) = [row for rows in source.splits.values() for row in rows if row.iterations == system.iterations]
    label = captions.from_caption(captions.decode(source.example(row)["tokens"]))
    np.testing.assert_allclose(reference.turtle_strokes(label), reference.turtle_strokes(system), atol=1e-9)


@pytest.mark.parametrize("case", REFUSED)
def test_a_grammar_that_no_caption_draws_is_refused_by_name(source_of, tmp_path, case):
    system, cause = REFUSED[case]
    with pytest.raises(InputError, match=f"^{tmp_path}: grammar 'mine': [^\n]*{cause}[^\n]*$"):
        source_of(system)


def test_a_grammar_with_too_many_tokens_is_named(source_of, smoke_config, tmp_path):
    pytest.importorskip("tensorflow")
    from ifs_jax.data.pipeline import Dataset
    from ifs_jax.training.settings import model_spec

    source_of(LSystem("F", {"F": "F+F" + "+-" * 30}, 90, 3))
    with pytest.raises(InputError, match=r"grammar 'mine' needs 79 tokens; raise model\.max_tokens"):
        Dataset(smoke_config.data, model_spec(smoke_config), tmp_path / "shards", ["lsystem"])


def test_a_listed_julia_set_that_its_label_cannot_hold_is_refused(smoke_config, tmp_path):
    (tmp_path / "julia_train.json").write_text('["julia_0.1+0.2j_size=512x512_depth=2000_zoom=0.9.png"]')
    smoke_config.data.split_folder = str(tmp_path)
    with pytest.raises(InputError, match=r"depth=2000.*beyond what a label can hold"):
        make_source("julia", smoke_config.data, 64)
