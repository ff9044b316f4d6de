"""The paper's three losses, and those of the family, view and affine heads."""

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike, Float, Int, UInt8

from ifs_jax.families.lsystem.captions import PAD
from ifs_jax.models.autoencoder import Batch, Outputs
from ifs_jax.models.heads import JULIA_DEVIATION
from ifs_jax.models.view_head import KINDS, LABELS, VIEW_AXES, Logits, soft_labels
from ifs_jax.training.set_loss import affine_loss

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


def view_loss(logits: Logits, labels: Float[Array, "*batch label"]) -> Scalar:
    """The cross-entropy of each histogram, for the kinds of picture that have that quantity."""
    values = dict(zip(LABELS, jnp.moveaxis(labels, -1, 0), strict=True))
    kinds = jax.nn.one_hot(values["kind"].astype(int), len(KINDS))
    is_julia, is_mandelbrot, _ = jnp.moveaxis(kinds, -1, 0)
    c = soft_labels("real", values["real"])[..., None] * soft_labels("imaginary", values["imaginary"])[..., None, :]
    # An error in c costs the search most.
    terms = [("kind", kinds, 1.0), ("c", c.reshape(logits["c"].shape), is_julia + is_mandelbrot / 2)]
    for name in VIEW_AXES:
        terms.append((name, soft_labels(name, values[name]), (is_julia + is_mandelbrot * (name == "zoom")) / 3))
    return jnp.mean(sum(weight * optax.softmax_cross_entropy(logits[name], true) for name, true, weight in terms))


def all_losses(outputs: Outputs, batch: Batch) -> dict[str, Scalar]:
    """Those of the heads that the model has."""
    terms: dict[str, tuple] = {
        "sequence": (sequence_loss, outputs.logits, batch.tokens),
        "attention": (attention_penalty, outputs.attention, batch.tokens),
        "julia": (julia_loss, outputs.julia_parameters, batch.julia_parameters),
        "reconstruction": (reconstruction_loss, outputs.reconstructions, batch.pictures),
        "family": (family_loss, outputs.family_logits),
        "views": (view_loss, outputs.view_logits, batch.view_labels),
        "affine": (affine_loss, outputs.affine_slots, batch.affine_maps),
    }
    return {name: loss(output, *labels) for name, (loss, output, *labels) in terms.items() if output is not None}
