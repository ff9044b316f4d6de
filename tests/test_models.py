import jax
import jax.numpy as jnp
import numpy as np
import pytest

from configs import semi, smoke
from ifs_jax.formats import captions
from ifs_jax.models.autoencoder import AutoEncoder, initialise, variable_shapes
from ifs_jax.models.beam import beam_search
from ifs_jax.models.caption_syntax import SHORTEST_CAPTION
from ifs_jax.models.loading import SHIPPED
from ifs_jax.models.network import Network
from ifs_jax.models.sequence import adaptive_pooling
from ifs_jax.models.spec import ModelSpec

SPEC = ModelSpec(**smoke.get_config().model.to_dict())


@pytest.fixture(scope="module")
def variables():
    return jax.jit(initialise, static_argnums=0)(SPEC, jax.random.key(0))


def test_the_papers_model_has_the_published_sizes():
    params = variable_shapes(ModelSpec(**semi.get_config().model.to_dict()))["params"]
    sizes = {head: sum(leaf.size for leaf in jax.tree.leaves(tree)) for head, tree in params.items()}
    # DenseNet-161 has 28,681,000 parameters with its 1,000-way classifier.
    assert sizes["f"] == 28_681_000 - 2209 * 1000
    assert sizes["g1"] == pytest.approx(11.5e6, rel=0.03)
    assert sizes["g3"] == pytest.approx(202e6, rel=0.01)


def test_the_shipped_model_is_small():
    assert SHIPPED.stat().st_size <= 15e6


def test_adaptive_pooling_averages_overlapping_windows():
    np.testing.assert_allclose(adaptive_pooling(2, 3), [[1, 0], [0.5, 0.5], [0, 1]])
    np.testing.assert_allclose(adaptive_pooling(4, 2), [[0.5, 0.5, 0, 0], [0, 0, 0.5, 0.5]])


def test_decoding_token_by_token_equals_teacher_forcing(variables):
    """Which also shows that training never sees a token before predicting it."""
    features, tokens = jax.random.normal(jax.random.key(1), (1, 2, 2, 64)), jnp.array([[3, 6, 90, 4]])
    forced, _ = AutoEncoder(SPEC).apply(variables, method=lambda model: model.g1(features, tokens, False))
    decoder = AutoEncoder(SPEC).bind(variables).g1
    memory, carry = decoder.begin(features)
    for position, previous in enumerate([captions.BEGIN, 3, 6, 90]):
        carry, logits = decoder.step(carry, jnp.array([previous]), memory)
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
    tokens, scores = jax.vmap(lambda each: search_with(each, 3))(logits)
    assert np.isfinite(scores).all()
    for row in np.reshape(tokens, (-1, max_tokens)):
        assert captions.END in row
        turtle = captions.from_caption(captions.decode(row)).turtle
        first_inked = np.flatnonzero(turtle.sizes(26)[:, 0])[0]
        assert len(turtle.strokes(60, first_inked)) > 0


def test_the_beam_finds_a_caption_that_the_decoder_is_sure_of():
    caption = "angle is 60 iteration is 4 grammar is S : A [ A next A : B + next B : F [ - B ] next"
    wanted = captions.encode(caption)
    tokens, scores = search_with(20 * jax.nn.one_hot(np.pad(wanted, (0, 5)), len(captions.VOCABULARY)), 4)
    assert captions.decode(tokens[0]) == caption
    assert scores[0] > -1e-3 > scores[1]


def test_an_untrained_network_proposes_only_drawable_systems(variables):
    pictures = np.random.default_rng(0).integers(0, 256, (3, 64, 64, 3), np.uint8)
    beams = Network(SPEC, variables).lsystems(pictures, 4)
    assert [[len(system.strokes()) > 0 for system in beam] for beam in beams] == [[True] * 4] * 3
