"""DenseNet-161 (Huang et al., 2017). Layers have torchvision's names."""

import functools
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.ad_checkpoint import checkpoint_name
from jaxtyping import Array, Float

from ifs_jax.models.encoders.layers import MOMENTUM, Conv, Features, batch_norm, narrowing_conv, pointwise, scaled, stem

_BLOCK_LAYERS = (6, 12, 36, 24)
_GROWTH = 48
_EPSILON = 1e-5
_KEPT = "convolved"


class Piece(NamedTuple):
    """Features that all later layers of a block read. In training they are standardised, and have their statistics."""

    features: Features
    mean: Float[Array, " channel"] | None = None
    variance: Float[Array, " channel"] | None = None


def _piece(x: Features, train: bool) -> Piece:
    """Each later batch norm would work out the same statistics again."""
    if not train:
        return Piece(x)
    mean, variance = x.mean((0, 1, 2), jnp.float32), x.var((0, 1, 2), jnp.float32)
    return Piece(((x - mean) * jax.lax.rsqrt(variance + _EPSILON)).astype(x.dtype), mean, variance)


def _joined(pieces: tuple[Piece, ...]) -> Piece:
    return jax.tree.map(lambda *parts: jnp.concatenate(parts, -1), *pieces)


class PieceNorm(nn.Module):
    """The rest of a batch norm, with the same variables, and a ReLU."""

    @nn.compact
    def __call__(self, piece: Piece) -> Features:
        x, shape = piece.features, piece.features.shape[-1:]
        scale, bias = self.param("scale", nn.initializers.ones, shape), self.param("bias", nn.initializers.zeros, shape)
        mean = self.variable("batch_stats", "mean", jnp.zeros, shape)
        variance = self.variable("batch_stats", "var", jnp.ones, shape)
        if piece.mean is None or piece.variance is None:
            x = ((x - mean.value) * jax.lax.rsqrt(variance.value + _EPSILON)).astype(x.dtype)
        else:
            mean.value = MOMENTUM * mean.value + (1 - MOMENTUM) * piece.mean
            variance.value = MOMENTUM * variance.value + (1 - MOMENTUM) * piece.variance
        return nn.relu(x * scale + bias)


class DenseLayer(nn.Module):
    growth: int
    train: bool

    @nn.compact
    def __call__(self, earlier: tuple[Piece, ...]) -> Piece:
        x = checkpoint_name(pointwise(PieceNorm(name="norm1")(_joined(earlier)), 4 * self.growth, "conv1"), _KEPT)
        is_product = self.train and self.growth > _GROWTH / 4 and jax.default_backend() == "cpu"
        conv = Conv(
            self.growth, (3, 3), padding=1, conv_general_dilated=narrowing_conv if is_product else None, name="conv2"
        )
        return _piece(checkpoint_name(conv(nn.relu(batch_norm(self.train, "norm2")(x))), _KEPT), self.train)


class DenseNet161(nn.Module):
    width: float = 1.0

    @property
    def channels(self) -> int:
        growth = scaled(_GROWTH, self.width)
        return functools.reduce(lambda so_far, layers: so_far // 2 + layers * growth, _BLOCK_LAYERS, 4 * growth)

    @nn.compact
    def __call__(self, pictures: Features, train: bool) -> Features:
        growth = scaled(_GROWTH, self.width)
        x = stem(pictures, 2 * growth, train, "features.conv0", "features.norm0")
        # Recomputing all but the convolutions on the way back keeps memory linear, not quadratic, in a block's depth.
        recompute = self.width > 0.25
        layer = (
            nn.remat(DenseLayer, policy=jax.checkpoint_policies.save_only_these_names(_KEPT))
            if recompute
            else DenseLayer
        )
        for block, layers in enumerate(_BLOCK_LAYERS, 1):
            earlier: tuple[Piece, ...] = (_piece(x, train),)
            for index in range(1, layers + 1):
                earlier += (layer(growth, train, name=f"features.denseblock{block}.denselayer{index}")(earlier),)
                if not recompute:
                    earlier = (_joined(earlier),)
            if block < len(_BLOCK_LAYERS):
                # Pooling commutes with the 1 x 1 convolution, and doing it first saves three quarters of the work.
                x = nn.avg_pool(PieceNorm(name=f"features.transition{block}.norm")(_joined(earlier)), (2, 2), (2, 2))
                x = pointwise(x, x.shape[-1] // 2, f"features.transition{block}.conv")
        return PieceNorm(name="features.norm5")(_joined(earlier))
