import itertools

import numpy as np
import pytest

from ifs_jax.data.grammar_stream import LONGEST_CAPTION, in_any_pose, with_random_grammars
from ifs_jax.errors import InputError
from ifs_jax.families.lsystem import captions, random_grammars
from ifs_jax.families.lsystem.random_grammars import FEWEST_STROKES, KINDS, MOST_STROKES, sample_grammar
from ifs_jax.families.lsystem.search.line_drawing import LineDrawing
from ifs_jax.models.loading import load_network
from ifs_jax.pictures.foreground import Separation
from ifs_jax.training.settings import check_settings, model_spec


def samples(sample, count, seed=0):
    rng = np.random.default_rng(seed)
    return [sample(rng) for _ in range(count)]


def seeded(rows):
    return (np.random.default_rng([1, row]) for row in rows)


@pytest.mark.parametrize("kind", KINDS)
def test_samples_are_varied_captions_of_a_drawable_size(kind):
    systems = samples(KINDS[kind][0], 100)
    assert len({system.rules for system in systems}) > 60
    for system in systems:
        caption = captions.to_caption(system)
        assert captions.from_caption(caption) == system
        assert len(captions.encode(caption)) <= LONGEST_CAPTION
        assert FEWEST_STROKES <= len(system.strokes()) <= MOST_STROKES


def test_a_seed_decides_the_samples():
    assert samples(sample_grammar, 10) == samples(sample_grammar, 10) != samples(sample_grammar, 10, seed=1)


def test_a_grammar_is_not_also_spelt_as_its_mirror_image():
    mirror = str.maketrans("+-", "-+")
    spellings = {" ".join(system.rules.values()) for system in samples(sample_grammar, 500)}
    assert not [word for word in spellings if word != word.translate(mirror) in spellings]


def test_plants_branch_at_narrow_angles():
    for sample in (random_grammars.sample_plant, random_grammars.sample_bud_plant):
        assert all(10 <= each.angle <= 45 and "[" in "".join(each.rules.values()) for each in samples(sample, 50))


def test_the_stream_draws_its_captions_as_infer_would_show_them():
    blank = np.zeros((12, 96, 96, 3), np.uint8), np.ones((12, LONGEST_CAPTION), np.int32)
    likenesses = []
    for picture, tokens, rng in zip(
        *with_random_grammars(*blank, seeded(range(12)), 1), seeded(range(12)), strict=True
    ):
        rng.random()
        system = sample_grammar(rng)
        assert captions.from_caption(captions.decode(tokens)) == system
        shown = LineDrawing(Separation(in_any_pose(system, rng).picture(384))).in_paper_look(96)
        likenesses.append(np.corrcoef(picture.ravel(), shown.ravel())[0, 1])
    assert np.median(likenesses) > 0.85


def test_batches_mix_in_new_grammars_whatever_the_resumption_and_the_processes(smoke_config, tmp_path):
    pytest.importorskip("tensorflow")
    from ifs_jax.data.pipeline import Dataset

    smoke_config.data.update(lsystem_set="challenging", challenging_count=20, random_grammar_share=0.5)
    dataset = Dataset(smoke_config.data, model_spec(smoke_config), tmp_path, ["lsystem"])
    first, second = itertools.islice(dataset.training_batches(16, seed=0), 2)
    stored = set(map(captions.to_caption, dataset.systems["lsystem"]["train"]))
    old, new = ({captions.decode(row) for row in batch.tokens} - stored for batch in (first, second))
    assert 3 < len(old) < 13 and not old & new
    half = next(dataset.training_batches(16, seed=0, first_step=1, part=(1, 2)))
    np.testing.assert_equal((half.pictures, half.tokens), (second.pictures[8:], second.tokens[8:]))

    smoke_config.model.max_tokens = LONGEST_CAPTION - 1
    with pytest.raises(InputError, match="max_tokens"):
        Dataset(smoke_config.data, model_spec(smoke_config), tmp_path, ["lsystem"])


def test_a_share_above_one_is_refused(smoke_config, tmp_path):
    smoke_config.data.random_grammar_share = 75.0
    with pytest.raises(InputError, match="random_grammar_share"):
        check_settings(smoke_config, tmp_path)


def test_the_shipped_head_tells_new_plants_from_new_curves():
    network, rng = load_network(), np.random.default_rng(2)
    systems = samples(random_grammars.sample_plant, 10) + samples(random_grammars.sample_koch_curve, 10)
    pictures = np.array(
        [LineDrawing(Separation(in_any_pose(system, rng).picture(256))).in_paper_look(96) for system in systems]
    )
    guesses = [beam[0] for beam in network.lsystems(network.features(pictures), 1)]
    branches = np.array(["[" in "".join(guess.rules.values()) for guess in guesses])
    assert branches[:10].sum() >= 7 and branches[10:].sum() <= 3
