"""The training state and the one jitted step. Plain arrays in and out: nothing here needs TensorFlow."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike, Int
from ml_collections import ConfigDict

from ifs_jax.devices import everywhere
from ifs_jax.models.autoencoder import AutoEncoder, Batch, Variables, initialise
from ifs_jax.models.spec import ModelSpec
from ifs_jax.training.losses import Scalar, all_losses

Metrics = dict[str, Scalar]

# g2 stays in full precision: bfloat16 holds fewer than three digits of c.
_HALVED_HEADS = ("f", "g1", "g3")
# In JAX 0.10, XLA's CPU compiler undoes rematerialisation, and the paper's step then needs 26 GB.
_CPU_OPTIONS = {"xla_disable_hlo_passes": "cse_barrier_expander"}


class State(NamedTuple):
    step: Int[Array, ""]
    # An array rather than a constant in the step, so that runs with other seeds share one compilation.
    seed: Int[Array, ""]
    variables: Variables
    optimiser: optax.OptState


def make_optimiser(spec: ModelSpec, train: ConfigDict, total_steps: int) -> optax.GradientTransformation:
    """Element-wise clipping, then Adam at each head's own rate."""

    def adam(rate: float) -> optax.GradientTransformation:
        if not train.cosine_decay:
            return optax.adam(rate)
        return optax.adam(optax.warmup_cosine_decay_schedule(0, rate, total_steps // 50, total_steps, rate / 100))

    # Each rate has an entry in a checkpoint, and this one only if the model has the head.
    heads = {head: adam(rate) for head, rate in train.learning_rate.items() if head != "affine" or spec.affine_shares}

    def owners(params: Any) -> dict[str, str]:
        # Like the family head, the view head is the project's own, and they share a rate.
        return {head: "family" if head == "views" else head for head in params}

    return optax.chain(optax.clip(train.clip), optax.partition(heads, owners))


def initial_state(spec: ModelSpec, optimiser: optax.GradientTransformation, seed: ArrayLike) -> State:
    variables = initialise(spec, jax.random.key(seed))
    return State(jnp.int32(0), jnp.int32(seed), variables, optimiser.init(variables["params"]))


def starting_state(spec: ModelSpec, optimiser: optax.GradientTransformation, seed: int, given: Variables) -> State:
    """The initial state on every device, with the parts in `given` in place of random ones."""

    def start(seed: ArrayLike, given: Variables) -> State:
        state = initial_state(spec, optimiser, seed)
        return state._replace(variables={name: own | given.get(name, {}) for name, own in state.variables.items()})

    # It runs once, and optimising each layer's random numbers would take as long as compiling the step.
    options = {"xla_backend_optimization_level": 0} if jax.default_backend() == "cpu" else None
    return jax.jit(start, out_shardings=everywhere(), compiler_options=options)(seed, given)


def loss_weights(spec: ModelSpec, train: ConfigDict) -> dict[str, float]:
    """Alpha trades one family against the other, so a paradigm with one family does without it."""
    sequence, julia = (train.alpha, 1 - train.alpha) if len(spec.paper_families) > 1 else (1.0, 1.0)
    attention = sequence * train.attention_weight
    papers = {"sequence": sequence, "attention": attention, "julia": julia, "reconstruction": train.beta}
    return papers | {"views": 1.0, "affine": train.affine_weight}


def make_train_step(spec: ModelSpec, optimiser: optax.GradientTransformation, train: ConfigDict) -> jax.stages.Wrapped:
    """Returns `step(state, batch, alone)`. The state is donated. It runs on the devices that hold its arguments.

    `alone` names a head to train with all else frozen. The batch then holds only that head's pictures.
    """
    model, weights = AutoEncoder(spec, jnp.bfloat16 if train.bfloat16 else jnp.float32), loss_weights(spec, train)

    def for_computing(params: Any, stats: Any) -> Variables:
        halved = {head: optax.tree.cast(params[head], model.dtype) for head in _HALVED_HEADS if head in params}
        return {"params": params | halved, "batch_stats": stats}

    def joint_loss(params: Any, stats: Any, batch: Batch, key: Array) -> tuple[Scalar, tuple[Any, Metrics]]:
        variables = for_computing(params, stats)
        outputs, changed = model.apply(variables, batch, train=True, rngs={"dropout": key}, mutable="batch_stats")
        losses = all_losses(outputs, batch)
        total = jnp.asarray(sum(weight * losses[name] for name, weight in weights.items() if name in losses))
        return total + losses.get("family", 0), (changed["batch_stats"], losses | {"total": total})

    def lone_loss(head: str, params: Any, stats: Any, batch: Batch, key: Array) -> tuple[Scalar, tuple[Any, Metrics]]:
        variables = for_computing(params, stats)
        outputs, changed = model.apply(variables, head, batch, method="lone_outputs", mutable="batch_stats")
        ((name, loss),) = all_losses(outputs, batch).items()
        return loss, (changed["batch_stats"], {name: loss, "total": loss})

    def step(state: State, batch: Batch, alone: str = "") -> tuple[State, Metrics]:
        params, stats = state.variables["params"], state.variables["batch_stats"]
        key = jax.random.fold_in(jax.random.key(state.seed), state.step)
        gradient = jax.grad(functools.partial(lone_loss, alone) if alone else joint_loss, has_aux=True)
        gradients, (stats, metrics) = gradient(params, stats, batch, key)
        updates, moments = optimiser.update(gradients, state.optimiser, params)
        updated: Any = optax.apply_updates(params, updates)
        if alone:
            # Adam's momentum would keep the other heads drifting even with no gradient.
            updated, moments = params | {alone: updated[alone]}, _with_moments_of(alone, state.optimiser, moments)
        metrics["gradient_norm"] = optax.tree.norm(gradients)
        return State(state.step + 1, state.seed, {"params": updated, "batch_stats": stats}, moments), metrics

    options = _CPU_OPTIONS if jax.default_backend() == "cpu" else None
    return jax.jit(step, static_argnames="alone", donate_argnames="state", compiler_options=options)


def _with_moments_of(head: str, old: Any, new: Any) -> optax.OptState:
    """Leaving the other heads' moments as they are lets the compiler drop their updates."""
    (clipping, heads), (_, new_heads) = old, new
    return clipping, heads._replace(inner_states=heads.inner_states | {head: new_heads.inner_states[head]})
