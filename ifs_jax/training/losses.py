"""The paper's three losses, and the family head's."""

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike, Float, Int

from ifs_jax.formats.captions import PAD
from ifs_jax.models.autoencoder import Batch, Outputs, Pixels
from ifs_jax.models.heads import JULIA_DEVIATION

Scalar = Float[Array, ""]


def sequence_loss(logits: Float[Array, "batch token vocabulary"], tokens: Int[Array, "batch token"]) -> Scalar:
    """L1: the cross-entropy of the tokens."""
    return optax.softmax_cross_entropy_with_integer_labels(logits, tokens).mean(where=tokens != PAD)


def attention_penalty(attention: Float[Array, "batch token place"], tokens: Int[Array, "batch token"]) -> Scalar:
    """Asks that each place gets one unit of attention over the whole caption."""
    return jnp.square(1 - attention.sum(1, where=(tokens != PAD)[..., None])).mean()


def julia_loss(predicted: Float[ArrayLike, "batch 4"], true: Float[ArrayLike, "batch 4"]) -> Scalar:
    """L2: the mean squared error of the standardised parameters."""
    return (optax.squared_error(predicted, true) / JULIA_DEVIATION[None] ** 2).mean()


def reconstruction_loss(reconstructions: Float[Array, "batch height width 3"], pictures: Pixels) -> Scalar:
    """L3: the mean squared error of pixels in [-1, 1], the range that g3's tanh reaches."""
    targets = jax.image.resize(pictures / 127.5 - 1, reconstructions.shape, "linear")
    return optax.squared_error(reconstructions, targets).mean()


def all_losses(outputs: Outputs, batch: Batch) -> dict[str, Scalar]:
    families = jnp.repeat(jnp.arange(2), len(batch.tokens))
    return {
        "sequence": sequence_loss(outputs.logits, batch.tokens),
        "attention": attention_penalty(outputs.attention, batch.tokens),
        "julia": julia_loss(outputs.julia_parameters, batch.julia_parameters),
        "reconstruction": reconstruction_loss(outputs.reconstructions, batch.pictures),
        "family": optax.softmax_cross_entropy_with_integer_labels(outputs.family_logits, families).mean(),
    }
