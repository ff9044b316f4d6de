"""The view head, its pictures and its labels."""

import dataclasses

import jax
import numpy as np
import pytest
import unoptimised
from PIL import Image

from ifs_jax.data import views
from ifs_jax.data.pipeline import Dataset
from ifs_jax.families.escape_time.search.prior import ViewPrior
from ifs_jax.families.escape_time.search.searcher import view_prior
from ifs_jax.families.escape_time.system import Julia
from ifs_jax.models.loading import load_network
from ifs_jax.models.view_head import AXES, KINDS, VIEW_AXES, letterboxed, soft_labels
from ifs_jax.pictures.reading import read
from ifs_jax.training.losses import view_loss
from ifs_jax.training.settings import model_spec


def drawn_from(labels):
    _, real, imaginary, zoom, right, up, turn, stretch = labels.tolist()
    centre, degrees = complex(right, up) * np.exp(-1j * turn), np.degrees(turn)
    system = Julia(complex(real, imaginary), 40, np.exp(zoom - stretch / 2), centre, degrees, np.exp(stretch))
    return np.asarray(dataclasses.replace(system, palette=("black", "white")).picture(64))


def test_labels_redraw_the_letterboxed_picture_through_every_flip():
    system = Julia(-0.5 + 0.55j, 40, 1.1, 0.3 - 0.2j, 25, 1.2, aspect=4 / 3, palette=("black", "white"))
    picture, labels = letterboxed(system.picture(256), 64), np.array([0, *views.labels_of(system)], np.float32)
    rngs = map(np.random.default_rng, range(12))
    pictures, flipped = views.augmented(np.stack([picture] * 12), np.stack([labels] * 12), rngs)
    assert len(np.unique(flipped, axis=0)) == 4
    for result, label in zip(pictures, flipped, strict=True):
        assert abs(np.corrcoef(result[8:-8].ravel(), drawn_from(label)[8:-8].ravel())[0, 1]) > 0.85


def test_the_loss_is_least_for_the_true_histograms_and_ignores_a_line_drawings_view():
    def logits(real):
        c = soft_labels("real", np.float32(real))[:, None] * soft_labels("imaginary", np.float32(0.5))
        others = {name: soft_labels(name, np.float32(0)) for name in VIEW_AXES}
        return jax.tree.map(lambda odds: np.log(odds + 1e-9), others | {"c": c.ravel(), "kind": np.ones(3) / 3})

    labels = np.array([0, -0.7, 0.5, 0, 0, 0, np.pi, 0], np.float32)
    loss = unoptimised.jit(view_loss)
    assert loss(logits(-0.7), labels) < loss(logits(-0.65), labels) < loss(logits(0), labels)
    assert abs(ViewPrior({"c": np.exp(logits(-0.72)["c"])}).likeliest_c() - (-0.72 + 0.5j)) < 0.005
    assert AXES["turn"].centres[soft_labels("turn", np.float32(np.pi)).argmax()] == 0
    labels[0] = KINDS.index("lsystem")
    assert loss(logits(0), labels) == pytest.approx(np.log(3))


def test_batches_hold_the_view_shares_and_do_not_depend_on_resuming_or_parts(smoke_config, tmp_path):
    smoke_config.model.update(paradigm="l2", view_shares=2, affine_shares=0, image_size=32)
    smoke_config.data.update(view_count=24, julia_count=20)
    dataset = Dataset(smoke_config.data, model_spec(smoke_config), tmp_path)
    batches = dataset.training_batches(4, seed=0)
    first, second = next(batches), next(batches)
    assert (first.pictures.shape, first.view_labels.shape) == ((4, 3, 32, 32, 3), (4, 2, 8))
    half = next(dataset.training_batches(4, seed=0, first_step=1, part=(1, 2)))
    np.testing.assert_array_equal(half.pictures, second.pictures[2:])
    np.testing.assert_array_equal(half.view_labels, second.view_labels[2:])


def test_the_shipped_network_reads_pictures_that_it_was_not_trained_on():
    examples = [views.view_example(96, (99, row)) for row in range(40)]
    readings = [(read(load_network(), example["image"]), example["labels"]) for example in examples]
    assert np.mean([max(r.kinds, key=r.kinds.get) == KINDS[int(labels[0])] for r, labels in readings]) >= 0.8
    # A reading also weighs the look of the picture, and favours line drawings. This is the network alone.
    network, pictures = load_network(), np.stack([letterboxed(example["image"], 96) for example in examples])
    kinds = network.view_probabilities(network.features(pictures))["kind"].argmax(1)
    assert np.mean(kinds == [example["labels"][0] for example in examples]) >= 0.9
    errors = [abs(view_prior(r).likeliest_c() - complex(*labels[1:3])) for r, labels in readings if labels[0] == 0]
    assert np.median(errors) < 0.08


@pytest.mark.parametrize("size", [(1, 500), (500, 1), (301, 200)])
def test_any_shape_can_be_letterboxed(size):
    assert (letterboxed(Image.new("RGB", size, "red"), 96) == np.full((96, 96, 3), (255, 0, 0))).all()
