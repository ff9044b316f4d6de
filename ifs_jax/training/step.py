"""The training state and the one jitted step. Plain arrays in and out: nothing here needs TensorFlow."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Int
from ml_collections import ConfigDict

from ifs_jax.models.autoencoder import AutoEncoder, Batch, Variables, initialise
from ifs_jax.models.spec import ModelSpec
from ifs_jax.training.losses import Scalar, all_losses, julia_loss

Metrics = dict[str, Scalar]

# In JAX 0.10, XLA's CPU compiler undoes rematerialisation, and the paper's step then needs 26 GB.
_CPU_OPTIONS = {"xla_disable_hlo_passes": "cse_barrier_expander"}


class State(NamedTuple):
    step: Int[Array, ""]
    variables: Variables
    optimiser: optax.OptState


def make_optimiser(train: ConfigDict, total_steps: int) -> optax.GradientTransformation:
    """Element-wise clipping, then Adam at each head's own rate."""

    def adam(rate: float) -> optax.GradientTransformation:
        if not train.cosine_decay:
            return optax.adam(rate)
        return optax.adam(optax.warmup_cosine_decay_schedule(0, rate, total_steps // 50, total_steps, rate / 100))

    heads = {head: adam(rate) for head, rate in train.learning_rate.items()}
    return optax.chain(optax.clip(train.clip), optax.partition(heads, lambda params: {head: head for head in params}))


def initial_state(spec: ModelSpec, optimiser: optax.GradientTransformation, seed: int) -> State:
    variables = initialise(spec, jax.random.key(seed))
    return State(jnp.int32(0), variables, optimiser.init(variables["params"]))


def make_train_step(spec: ModelSpec, optimiser: optax.GradientTransformation, train: ConfigDict) -> jax.stages.Wrapped:
    """Returns `step(state, batch, g2_alone)`. The state is donated."""
    model = AutoEncoder(spec)

    def joint_loss(params: Any, stats: Any, batch: Batch, key: Array) -> tuple[Scalar, tuple[Any, Metrics]]:
        variables = {"params": params, "batch_stats": stats}
        outputs, changed = model.apply(variables, batch, train=True, rngs={"dropout": key}, mutable="batch_stats")
        losses = all_losses(outputs, batch)
        sequence = losses["sequence"] + train.attention_weight * losses["attention"]
        total = train.alpha * sequence + (1 - train.alpha) * losses["julia"] + train.beta * losses["reconstruction"]
        return total + losses["family"], (changed["batch_stats"], losses | {"total": total})

    def g2_loss(params: Any, stats: Any, batch: Batch, key: Array) -> tuple[Scalar, tuple[Any, Metrics]]:
        frozen = jax.lax.stop_gradient(params) | {"g2": params["g2"]}
        predicted, _ = model.bind({"params": frozen, "batch_stats": stats}).read(batch.julia_pictures)
        loss = julia_loss(predicted, batch.julia_parameters)
        return loss, (stats, {"julia": loss})

    def step(state: State, batch: Batch, g2_alone: bool = False) -> tuple[State, Metrics]:
        params, stats = state.variables["params"], state.variables["batch_stats"]
        key = jax.random.fold_in(jax.random.key(train.seed), state.step)
        gradient = jax.grad(g2_loss if g2_alone else joint_loss, has_aux=True)
        gradients, (stats, metrics) = gradient(params, stats, batch, key)
        updates, moments = optimiser.update(gradients, state.optimiser, params)
        updated: Any = optax.apply_updates(params, updates)
        # Adam's momentum would keep the other heads drifting even with no gradient.
        params = params | {"g2": updated["g2"]} if g2_alone else updated
        metrics["gradient_norm"] = optax.tree.norm(gradients)
        return State(state.step + 1, {"params": params, "batch_stats": stats}, moments), metrics

    options = _CPU_OPTIONS if jax.default_backend() == "cpu" else None
    return jax.jit(step, static_argnames="g2_alone", donate_argnames="state", compiler_options=options)
