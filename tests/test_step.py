import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
import unoptimised

from configs import smoke
from ifs_jax.data.affine_pictures import affine_example
from ifs_jax.devices import everywhere
from ifs_jax.families.escape_time.system import sample_julia
from ifs_jax.families.lsystem import captions
from ifs_jax.families.lsystem.catalogue import own_grammars
from ifs_jax.models.autoencoder import AutoEncoder, Batch, variable_shapes
from ifs_jax.models.encoders import ENCODERS
from ifs_jax.models.network import Network
from ifs_jax.models.spec import ModelSpec
from ifs_jax.training import losses
from ifs_jax.training.phases import LONE_SOURCES
from ifs_jax.training.step import make_optimiser, make_train_step, starting_state

LSYSTEMS = [grammar.at(40, grammar.iteration_counts[0]) for grammar in own_grammars()[:4]]


@pytest.fixture(scope="module")
def batch():
    rng = np.random.default_rng(0)
    julias = [sample_julia(rng) for _ in range(4)]
    tokens = [captions.encode(captions.to_caption(system)) for system in LSYSTEMS]
    pictures = [np.stack([system.picture(64) for system in systems]) for systems in (julias, LSYSTEMS)]
    parameters = np.float32([[s.c.real, s.c.imag, s.iterations, s.zoom] for s in julias])
    padded = np.stack([np.pad(row, (0, 64 - len(row))) for row in tokens])
    affines = [affine_example(64, (0, row)) for row in range(4)]
    images, maps = (np.stack([example[key] for example in affines]) for key in ("image", "maps"))
    return Batch(np.stack([*pictures, 255 - pictures[0], images], 1), parameters, padded, None, maps[:, None])


def starter(spec, optimiser):
    """The step consumes its state, so each call makes a copy."""
    state = starting_state(spec, optimiser, 0, {})
    return lambda: jax.device_put(jax.tree.map(np.array, state), everywhere())


@pytest.fixture(scope="module")
def trainer():
    config = smoke.get_config()
    config.model.dropout, config.train.cosine_decay = 0.0, False
    config.train.learning_rate.update(f=2e-3, g1=1e-2, g2=3e-3, g3=1e-3, affine=1.5e-3)
    spec = ModelSpec(**config.model.to_dict())
    optimiser = make_optimiser(spec, config.train, 0)
    return config, spec, starter(spec, optimiser), make_train_step(spec, optimiser, config.train)


@pytest.fixture(scope="module")
def first_step(trainer, batch):
    _, _, start, step = trainer
    return jax.device_get(once(step, start(), batch))


def once(step, state, batch, **options):
    return step.lower(state, batch, **options).compile(unoptimised.OPTIONS)(state, batch)


def largest_changes(before, after):
    before, after = jax.device_get((before, after))
    return {
        head: max(jax.tree.leaves(jax.tree.map(lambda a, b: float(abs(a - b).max()), before[head], after[head])))
        for head in before
    }


def test_each_head_moves_at_its_own_rate_and_the_loss_is_the_papers(trainer, first_step):
    (config, _, start, _), (state, metrics) = trainer, first_step
    # Adam's first step moves a parameter by its learning rate.
    changes = largest_changes(start().variables["params"], state.variables["params"])
    assert changes == pytest.approx(config.train.learning_rate.to_dict(), rel=0.01)
    sequence = metrics["sequence"] + 0.01 * metrics["attention"]
    papers = 0.7 * sequence + 0.3 * metrics["julia"] + 0.1 * metrics["reconstruction"]
    assert metrics["total"] == pytest.approx(papers + 0.05 * metrics["affine"])


@pytest.mark.slow
def test_one_batch_is_overfitted_and_decoded_freely(trainer, batch):
    _, spec, start, step = trainer
    state, first = step(start(), batch)
    for _ in range(1000):
        state, last = step(state, batch)
    for name in ("sequence", "julia", "reconstruction", "family"):
        assert last[name] < 0.1 * first[name], name
    network = Network(spec, state.variables)
    decoded = network.lsystems(network.features(batch.pictures[:, 1]), 2)
    assert [beam[0].rules for beam in decoded] == [system.rules for system in LSYSTEMS]
    for (guess, *_), maps in zip(
        network.affines(network.features(batch.pictures[:, 3])), batch.affine_maps, strict=True
    ):
        true = maps[0, maps[0, :, 6] > 0]
        assert len(guess.maps) == len(true) and abs(true[:, None] - guess.maps).max(2).min(1).max() < 0.1


@pytest.mark.parametrize(("head", "source"), LONE_SOURCES.items())
def test_a_later_phase_changes_its_head_alone(trainer, first_step, batch, head, source):
    _, spec, _, step = trainer
    state, before = jax.tree.map(np.array, first_step[0]), first_step[0].variables
    state, _ = once(step, state, batch._replace(pictures=batch.pictures[:, spec.shares(source)]), alone=head)
    changes = largest_changes(before["params"], state.variables["params"])
    assert [name for name, change in changes.items() if change] == [head]
    changes = largest_changes(before["batch_stats"], state.variables["batch_stats"])
    assert not any(change for name, change in changes.items() if name != head)


@pytest.mark.slow
@pytest.mark.parametrize("decoder", ["lstm", "transformer"])
def test_bfloat16_follows_float32_and_keeps_the_state_in_float32(batch, decoder):
    config = smoke.get_config()
    config.model.update(sequence_decoder=decoder, transformer_layers=1)
    if decoder == "transformer":
        # The other heads are covered beside the LSTM.
        config.model.update(paradigm="l1", affine_shares=0)
        batch = Batch(batch.pictures[:, 1:2], tokens=batch.tokens)
    spec = ModelSpec(**config.model.to_dict())
    optimiser = make_optimiser(spec, config.train, 10)
    start, totals = starter(spec, optimiser), []
    for config.train.bfloat16 in (False, True):
        state, metrics = once(make_train_step(spec, optimiser, config.train), start(), batch)
        totals.append([float(metrics[name]) for name in ("total", "gradient_norm")])
    assert totals[0] != totals[1] == pytest.approx(totals[0], rel=0.05)
    assert {str(leaf.dtype) for leaf in jax.tree.leaves(state)} == {"float32", "int32"}


@pytest.mark.parametrize("encoder", ENCODERS)
def test_with_bfloat16_every_convolution_runs_in_it_and_no_layer_rules_out_determinism(encoder):
    spec = ModelSpec(**smoke.get_config().model.to_dict() | {"encoder": encoder, "paradigm": "l2"})
    model = AutoEncoder(spec, jnp.bfloat16)

    def encode(variables):
        halved = variables | {"params": optax.tree.cast(variables["params"], jnp.bfloat16)}
        return model.apply(halved, np.zeros((2, 64, 64, 3), "u1"), True, method="encode", mutable="batch_stats")

    equations = jax.make_jaxpr(encode)(variable_shapes(spec)).eqns
    # Its gradient has no deterministic form on a GPU, where the step would then not compile.
    assert "reduce_window_max" not in {equation.primitive.name for equation in equations}
    products = [equation for equation in equations if "conv_general" in equation.primitive.name]
    assert {str(equation.outvars[0].aval.dtype) for equation in products} == {"bfloat16"}


def test_gradients_are_clipped_element_wise(trainer):
    optimiser = make_optimiser(trainer[1], trainer[0].train, 0)

    def second_update(first_gradient):
        params = {head: np.zeros(2, np.float32) for head in trainer[0].train.learning_rate}
        state = optimiser.init(params)
        for gradient in (first_gradient, [1, 1]):
            updates, state = optimiser.update({head: np.float32(gradient) for head in params}, state)
        return updates["f"].tolist()

    assert second_update([500, 2]) == second_update([5, 2]) != second_update([4, 2])


def test_losses_ignore_padding_and_standardise_julia_labels():
    assert losses.sequence_loss(np.zeros((1, 3, 8)).astype("f4"), np.array([[5, 2, 0]])) == pytest.approx(np.log(8))
    rng = np.random.default_rng(0)
    labels = np.float32([[s.c.real, s.c.imag, s.iterations, s.zoom] for s in (sample_julia(rng) for _ in range(4000))])
    assert losses.julia_loss(np.tile(labels.mean(0), (4000, 1)), labels) == pytest.approx(1, abs=0.03)


def test_the_step_and_inference_do_without_tensorflow_and_change_no_setting():
    code = """
import os, sys, jax
def settings():
    return dict(jax.config.values), {name: os.environ[name] for name in os.environ if name.startswith(("XLA", "JAX"))}
before = settings()
import ifs_jax.backend, ifs_jax.training.step, ifs_jax.inference.solver
assert "tensorflow" not in sys.modules
assert before[0].items() <= settings()[0].items() and before[1] == settings()[1]
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
