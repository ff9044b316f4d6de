"""The affine head, its pictures, its labels and its loss."""

import dataclasses
import itertools

import jax
import numpy as np
import pytest
import unoptimised
from scipy.ndimage import distance_transform_edt

from ifs_jax.data.affine_pictures import affine_example, turned
from ifs_jax.data.random_affines import sample_maps
from ifs_jax.evaluation.scores import Guesses, label_scores
from ifs_jax.families.affine.attractor import as_matrices, bounds, chaos_game
from ifs_jax.models.affine_head import SLOTS, Slots, affine_in_frame, likely_affines
from ifs_jax.models.autoencoder import AutoEncoder, blank_batch
from ifs_jax.models.loading import load_network
from ifs_jax.training.set_loss import affine_loss, moments
from ifs_jax.training.settings import model_spec

loss = unoptimised.jit(affine_loss)


@pytest.fixture(scope="module")
def examples():
    drawn = [affine_example(96, (99, row)) for row in range(48)]
    return np.stack([example["image"] for example in drawn]), np.stack([example["maps"] for example in drawn])


def sure_of(maps):
    """Slots that hold these maps, each beside a wrong and unlikely guess."""
    guesses, is_real = np.stack([-maps[..., :6], maps[..., :6]], -2), maps[..., 6] > 0
    logits = np.zeros(guesses.shape[:-1], "f4") + np.float32([0, 20])
    return Slots(guesses, logits, np.full_like(logits, -3), np.log(maps[..., 6] + 1e-9), np.where(is_real, 20.0, -20.0))


def test_random_systems_have_every_number_of_maps_and_the_awkward_kinds():
    rng = np.random.default_rng(0)
    systems = [as_matrices(sample_maps(rng))[:, :2, :2] for _ in range(300)]
    assert {len(linear) for linear in systems} == set(range(2, SLOTS + 1))
    areas = [np.linalg.det(linear) for linear in systems]
    for is_awkward in (lambda area: area < -0.01, lambda area: abs(area) < 0.005, lambda area: area > 0.85**2):
        assert np.mean([is_awkward(each).any() for each in areas]) > 0.05


def test_labels_draw_the_picture_in_the_default_framing_under_every_symmetry(examples):
    pictures, labels = turned(*examples, map(np.random.default_rng, itertools.count()))
    for picture, maps in zip(pictures, labels, strict=True):
        low, high = bounds(affine_in_frame(maps).matrices)
        np.testing.assert_allclose([*(low + high), (high - low).max()], [0, 0, 2 / 1.1], atol=0.01)
        x, y = chaos_game(maps.astype(float), 500, np.random.default_rng(0))[0].T
        gaps = distance_transform_edt(picture[..., 0] == 0)[(48 - 48 * y).astype(int), (48 + 48 * x).astype(int)]
        assert gaps.mean() < 0.1
    copies = (np.repeat(part[:1], 60, 0) for part in examples)
    assert len(np.unique(turned(*copies, map(np.random.default_rng, itertools.count()))[0], axis=0)) == 8


def test_the_moments_are_those_of_a_uniform_square():
    square = np.float32([(0.5, 0, 0, 0.5, x, y, 0.25) for x in (0, 0.5) for y in (0, 1)])
    expected = [[1 / 3, 1 / 2, 1 / 2], [1 / 2, 4 / 3, 1], [1 / 2, 1, 1]]
    np.testing.assert_allclose(unoptimised.jit(moments)(square), expected, 1e-5)


def test_the_loss_ignores_order_and_is_least_for_the_true_maps(examples):
    maps, shuffle = examples[1], np.random.default_rng(0).permutation
    least = float(loss(sure_of(maps), maps))
    assert loss(sure_of(maps[:, shuffle(SLOTS)]), maps[:, shuffle(SLOTS)]) == pytest.approx(least, abs=1e-4)
    true = sure_of(maps)
    for change in ({"guesses": true.guesses + 0.02}, {"weight_logits": 0 * maps[..., 6]}):
        assert loss(true._replace(**change), maps) > least + 0.01
    assert loss(true._replace(presence_logits=abs(true.presence_logits)), maps) > least + 1
    assert np.isnan(loss(true._replace(guesses=true.guesses * np.nan), maps))


def test_sure_slots_give_back_their_maps_even_one_that_lengthens():
    maps = np.zeros((SLOTS, 7), "f4")
    maps[[1, 4, 6]] = [[0.5, 0.1, 0, 0.4, 0, 0.3, 0.2], [0, 1.1, 0.2, 0, 0.3, 0, 0.3], [0.6, 0, 0, 0, -0.3, 0, 0.5]]
    np.testing.assert_allclose(sorted(likely_affines(sure_of(maps))[0].maps), sorted(maps[[1, 4, 6]].tolist()), 0, 1e-6)


def test_whatever_the_slots_every_system_contracts():
    rng, shapes = np.random.default_rng(0), [part.shape for part in sure_of(np.zeros((SLOTS, 7)))]
    for scale in (0, 1, 1000):
        systems = likely_affines(Slots(*(rng.normal(0, scale, shape) for shape in shapes)))
        assert sorted(len(system.maps) for system in systems) == list(range(2, SLOTS + 1))
        assert all(abs(np.linalg.eigvals(system.matrices[:, :2, :2])).max() < 0.97 for system in systems)


@pytest.mark.parametrize(("encoder", "size"), [("vgg16", 32), ("vit", 64)])
def test_the_head_reads_any_grid(smoke_config, encoder, size):
    spec = dataclasses.replace(model_spec(smoke_config), encoder=encoder, image_size=size, paradigm="l2")
    model, batch = AutoEncoder(spec), blank_batch(spec, 3)
    outputs, _ = jax.eval_shape(lambda: model.init_with_output(jax.random.key(0), batch, False))
    assert outputs.affine_slots.presence_logits.shape == (3, SLOTS)


def test_batches_hold_the_shares_and_do_not_depend_on_resuming_or_parts(smoke_config, tmp_path):
    from ifs_jax.data.pipeline import Dataset

    smoke_config.model.update(paradigm="l2", affine_shares=2, image_size=32)
    smoke_config.data.update(affine_count=12, julia_count=20)
    dataset = Dataset(smoke_config.data, model_spec(smoke_config), tmp_path)
    _, second = itertools.islice(dataset.training_batches(4, seed=0), 2)
    assert (second.pictures.shape, second.affine_maps.shape) == ((4, 3, 32, 32, 3), (4, 2, SLOTS, 7))
    half = next(dataset.training_batches(4, seed=0, first_step=1, part=(1, 2), only="affine"))
    np.testing.assert_array_equal(half.pictures, second.pictures[2:, 1:])
    np.testing.assert_array_equal(half.affine_maps, second.affine_maps[2:])
    splits = [next(dataset.examples("affine", split, 12))["maps"] for split in ("train", "validation", "test")]
    assert len(np.unique(np.concatenate(splits), axis=0)) == 36


def test_the_shipped_head_answers_each_picture_better_than_it_answers_another(examples):
    network, truths = load_network(), [affine_in_frame(maps) for maps in examples[1]]
    answers = [likeliest for likeliest, *_ in network.affines(network.features(examples[0]))]
    own, others = (label_scores(truths, Guesses(each))["chamfer"] for each in (answers, answers[::-1]))
    assert own < 0.6 * others
