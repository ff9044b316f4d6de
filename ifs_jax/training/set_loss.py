"""The affine head's loss, which does not depend on the order of the slots or of the true maps."""

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, Int

from ifs_jax.models.affine_head import SLOTS, Slots

# So that a map's effect across a thin attractor still counts for something.
_LEAST_VARIANCE = 0.005
# Keeps the loss bounded below, and its gradient finite.
_LEAST_DISTANCE = 0.005


def affine_loss(slots: Slots, maps: Float[Array, "*batch slot 7"]) -> Float[Array, ""]:
    """The negative log-likelihood of the maps under the best assignment of slots to them, per slot."""
    return jax.vmap(_picture_loss)(slots, maps.reshape(-1, SLOTS, 7)).mean() / SLOTS


def moments(maps: Float[Array, "map 7"]) -> Float[Array, "3 3"]:
    """The mean outer product of (x, y, 1) over the chaos game's points, which a step of the game leaves unchanged."""
    matrices = jnp.concatenate([_rows(maps), jnp.tile(jnp.array([0.0, 0, 1]), (len(maps), 1, 1))], 1)
    step = jnp.einsum("m,mik,mjl->ijkl", maps[:, 6], matrices, matrices, precision="highest").reshape(9, 9)
    return jnp.linalg.solve((jnp.eye(9) - step).at[8, 8].set(1), jnp.eye(9)[8]).reshape(3, 3)


def _picture_loss(slots: Slots, maps: Float[Array, "map 7"]) -> Float[Array, ""]:
    # Two maps are as far apart as they put the attractor's points, in the root mean square.
    root = jnp.linalg.cholesky(moments(maps) + _LEAST_VARIANCE * jnp.diag(jnp.array([1, 1, 0])))
    guessed, true = ((_rows(each) @ root).reshape(*each.shape[:-1], 6) for each in (slots.guesses, maps))
    is_real = maps[:, 6] > 0

    def misfit(slot: Int[Array, " slot"], true: Float[Array, "*map slot 6"]) -> Float[Array, "*map slot"]:
        guess_logits, log_spreads = slots.guess_logits[slot], slots.log_spreads[slot]
        distances = jnp.sqrt(jnp.square(guessed[slot] - true[..., None, :]).sum(-1) + _LEAST_DISTANCE**2)
        # A Laplace density in a map's six numbers, up to a constant.
        densities = -distances * jnp.exp(-log_spreads) - 6 * log_spreads
        return -jax.nn.logsumexp(jax.nn.log_softmax(guess_logits) + densities, -1)

    costs = jnp.where(is_real[:, None], misfit(jnp.arange(SLOTS), true[:, None]) - slots.presence_logits, 0)
    # The assignment would never end on a NaN, and the loop could not report it.
    rows, columns = optax.assignment.hungarian_algorithm(jnp.nan_to_num(jax.lax.stop_gradient(costs), False, 0, 0, 0))
    chosen = jnp.zeros(SLOTS, int).at[rows].set(columns)
    return (
        misfit(chosen, true).sum(where=is_real)
        + optax.sigmoid_binary_cross_entropy(slots.presence_logits[chosen], is_real).sum()
        + optax.softmax_cross_entropy(jnp.where(is_real, slots.weight_logits[chosen], -1e9), maps[:, 6])
    )


def _rows(maps: Float[Array, "*map number"]) -> Float[Array, "*map 2 3"]:
    return jnp.concatenate([maps[..., :4].reshape(*maps.shape[:-1], 2, 2), maps[..., 4:6, None]], -1)
