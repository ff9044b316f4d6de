"""The paper's three losses, and the family head's."""

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike, Float, Int, UInt8

from ifs_jax.formats.captions import PAD
from ifs_jax.models.autoencoder import Batch, Outputs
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


def reconstruction_loss(
    reconstructions: Float[Array, "*batch height width 3"], pictures: UInt8[Array, "*batch rows columns 3"]
) -> Scalar:
    """L3: the mean squared error of pixels in [-1, 1], the range that g3's tanh reaches."""
    targets = jax.image.resize(pictures / 127.5 - 1, reconstructions.shape, "linear")
    return optax.squared_error(reconstructions, targets).mean()


def family_loss(logits: Float[Array, "batch source family"]) -> Scalar:
    """The sources are in the families' order."""
    return -jnp.diagonal(jax.nn.log_softmax(logits), axis1=1, axis2=2).mean()


def all_losses(outputs: Outputs, batch: Batch) -> dict[str, Scalar]:
    """Those of the heads that the model has."""
    terms: dict[str, tuple] = {
        "sequence": (sequence_loss, outputs.logits, batch.tokens),
        "attention": (attention_penalty, outputs.attention, batch.tokens),
        "julia": (julia_loss, outputs.julia_parameters, batch.julia_parameters),
        "reconstruction": (reconstruction_loss, outputs.reconstructions, batch.pictures),
        "family": (family_loss, outputs.family_logits),
    }
    return {name: loss(output, *labels) for name, (loss, output, *labels) in terms.items() if output is not None}
