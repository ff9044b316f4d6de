import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import unoptimised
from jax.flatten_util import ravel_pytree

from configs import semi, smoke
from ifs_jax.families.lsystem import captions
from ifs_jax.models.autoencoder import SEQUENCE_DECODERS, initialise, parameter_count, variable_shapes
from ifs_jax.models.beam import beam_search
from ifs_jax.models.caption_syntax import SHORTEST_CAPTION
from ifs_jax.models.encoders import ENCODERS, densenet
from ifs_jax.models.loading import SHIPPED
from ifs_jax.models.lstm import adaptive_pooling
from ifs_jax.models.network import Network
from ifs_jax.models.spec import ModelSpec

SPEC = ModelSpec(**smoke.get_config().model.to_dict() | {"affine_shares": 0})


@pytest.fixture(scope="module")
def variables():
    return unoptimised.jit(initialise, static_argnums=0)(SPEC, jax.random.key(0))


def paper_parameters(**changes):
    return variable_shapes(ModelSpec(**semi.get_config().model.to_dict() | changes))["params"]


# Torchvision's published totals, less the ImageNet classifiers.
PUBLISHED = {
    "vgg16": 138_357_544 - (25_089 * 4096 + 4097 * 4096 + 4097 * 1000),
    "resnet50": 25_557_032 - 2049 * 1000,
    "densenet161": 28_681_000 - 2209 * 1000,
    "vit": 86_567_656 - 769 * 1000,
}


@pytest.mark.parametrize("encoder", sorted(ENCODERS.keys() - {"compact"}))
def test_each_encoder_has_its_published_size(encoder):
    assert parameter_count(paper_parameters(encoder=encoder, paradigm="l2")["f"]) == PUBLISHED[encoder]


def test_the_heads_have_their_published_sizes():
    lstm, transformer = paper_parameters(), paper_parameters(sequence_decoder="transformer", paradigm="l1")["g1"]
    # The authors' 11.5 million include 1,025 for each word of a smaller vocabulary.
    assert parameter_count(lstm["g1"]) == 11_410_081 + 1025 * len(captions.VOCABULARY)
    assert parameter_count(lstm["g3"]) == pytest.approx(202e6, rel=0.01)
    # The base model's six layers, each with two attentions, a feed-forward network and three norms.
    layers = [parameter_count(tree) for name, tree in transformer.items() if name.startswith("layers")]
    assert layers == [4_204_032] * 6


@pytest.mark.parametrize(
    ("paradigm", "heads"), [("l1", "f g1"), ("l2", "f g2"), ("joint", "f family g1 g2"), ("semi", "f family g1 g2 g3")]
)
def test_a_paradigm_has_only_the_heads_it_trains(paradigm, heads):
    assert sorted(variable_shapes(dataclasses.replace(SPEC, paradigm=paradigm))["params"]) == heads.split()


def test_the_shipped_model_is_small():
    assert SHIPPED.stat().st_size <= 12e6


def test_adaptive_pooling_averages_overlapping_windows():
    np.testing.assert_allclose(adaptive_pooling(2, 3), [[1, 0], [0.5, 0.5], [0, 1]])
    np.testing.assert_allclose(adaptive_pooling(4, 2), [[0.5, 0.5, 0, 0], [0, 0, 0.5, 0.5]])


@pytest.mark.parametrize("name", SEQUENCE_DECODERS)
def test_decoding_token_by_token_equals_teacher_forcing(name):
    """Which also shows that training never sees a token before predicting it."""
    features, tokens = jax.random.normal(jax.random.key(1), (1, 2, 2, 64)), jnp.array([[3, 6, 90, 4]])
    module = SEQUENCE_DECODERS[name](SPEC, 64)
    (forced, _), variables = unoptimised.jit(
        lambda: module.init_with_output(jax.random.key(0), features, tokens, False)
    )()
    begin, step = (unoptimised.jit(functools.partial(module.apply, method=method)) for method in ("begin", "step"))
    memory, carry = begin(variables, features)
    for position, previous in enumerate([captions.BEGIN, 3, 6, 90]):
        carry, logits = step(variables, carry, jnp.array([previous]), memory)
        np.testing.assert_allclose(logits, forced[:, position], atol=1e-2 if jax.default_backend() != "cpu" else 1e-5)


def search_with(logits, width):
    """Beam search under a decoder whose logits depend on the position alone."""

    def step(position, previous):
        return position + 1, logits[position]

    return beam_search(step, jnp.zeros(1, int), width, len(logits))


@pytest.mark.parametrize("max_tokens", [SHORTEST_CAPTION, 17, 22, 40])
def test_whatever_the_logits_every_beam_draws(max_tokens):
    rng = np.random.default_rng(max_tokens)
    size = len(captions.VOCABULARY)
    logits = rng.normal(0, 3, (150, max_tokens, size)) + rng.normal(0, 4, (150, 1, size))
    logits[..., captions.TOKEN["next"]] += rng.uniform(0, 10, (150, 1))
    tokens, scores = jax.device_get(unoptimised.jit(jax.vmap(lambda each: search_with(each, 3)))(logits))
    assert np.isfinite(scores).all()
    for row in np.reshape(tokens, (-1, max_tokens)):
        assert captions.END in row
        turtle = captions.from_caption(captions.decode(row)).turtle
        first_inked = np.flatnonzero(turtle.sizes(26)[:, 0])[0]
        assert len(turtle.strokes(60, first_inked)) > 0


def test_the_beam_finds_a_caption_that_the_decoder_is_sure_of():
    caption = "angle is 60 iteration is 4 grammar is S : A [ A next A : B + next B : F [ - B ] next"
    wanted = captions.encode(caption)
    logits = 20 * np.eye(len(captions.VOCABULARY))[np.pad(wanted, (0, 5))]
    tokens, scores = jax.device_get(unoptimised.jit(search_with, static_argnums=1)(logits, 4))
    assert captions.decode(tokens[0]) == caption
    assert scores[0] > -1e-3 > scores[1]


def test_an_untrained_network_proposes_only_drawable_systems(variables):
    pictures = np.random.default_rng(0).integers(0, 256, (3, 64, 64, 3), np.uint8)
    network = Network(SPEC, variables)
    beams = network.lsystems(network.features(pictures), 4)
    assert [[len(system.strokes()) > 0 for system in beam] for beam in beams] == [[True] * 4] * 3


def test_densenets_shortcuts_in_training_leave_its_gradients_as_they_are(monkeypatch):
    monkeypatch.setattr(densenet, "_BLOCK_LAYERS", (2, 1))
    model, pictures = densenet.DenseNet161(0.5), np.random.default_rng(0).normal(size=(2, 32, 24, 3)).astype("f")
    variables = unoptimised.jit(lambda: model.init(jax.random.key(0), pictures, False))()

    def gradient():
        def loss(params):
            features, _ = model.apply(variables | {"params": params}, pictures, True, mutable="batch_stats")
            return (features[0] ** 3).mean()

        with jax.default_matmul_precision("float32"):
            return unoptimised.jit(lambda params: ravel_pytree(jax.grad(loss)(params))[0])(variables["params"])

    quick = gradient()
    monkeypatch.setattr(densenet, "narrowing_conv", None)
    monkeypatch.setattr(densenet.nn, "remat", lambda layer, policy: layer)
    np.testing.assert_allclose(quick, gradient(), atol=1e-4 * abs(quick).max())
