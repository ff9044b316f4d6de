"""What the encoders have in common."""

import functools
import itertools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

Features = Float[Array, "batch row column channel"]

MOMENTUM = 0.9
Conv = functools.partial(nn.Conv, use_bias=False, kernel_init=nn.initializers.he_normal())


def pointwise(x: Features, channels: int, name: str) -> Features:
    """A 1 x 1 convolution as the matrix product that it is, which spares a CPU the transposes of its gradient."""
    layer = nn.Dense(channels, use_bias=False, kernel_init=nn.initializers.he_normal(), name=name)
    return layer(x.reshape(-1, x.shape[-1])).reshape(*x.shape[:-1], channels)


def narrowing_conv(x: Features, kernel: Float[Array, "3 3 channel out"], *_: Any, **__: Any) -> Features:
    """A padded 3 x 3 convolution as one matrix product and nine shifts, which with few outputs suits a CPU better."""
    taps = (x.reshape(-1, x.shape[-1]) @ kernel.transpose(2, 0, 1, 3).reshape(x.shape[-1], -1)).reshape(
        *x.shape[:3], -1
    )
    shifts = itertools.product((1, 0, -1), repeat=2)
    shifted = [
        jax.lax.pad(tap, jnp.zeros((), tap.dtype), ((0, 0, 0), (down, -down, 0), (right, -right, 0), (0, 0, 0)))
        for tap, (down, right) in zip(jnp.split(taps, 9, -1), shifts, strict=True)
    ]
    return functools.reduce(jnp.add, shifted)


def batch_norm(train: bool, name: str | None = None, scale: float = 1.0) -> nn.BatchNorm:
    return nn.BatchNorm(not train, momentum=MOMENTUM, scale_init=nn.initializers.constant(scale), name=name)


def stem(pictures: Features, channels: int, train: bool, conv_name: str, norm_name: str) -> Features:
    """The first layers of ResNet and DenseNet, which quarter the resolution."""
    x = Conv(channels, (7, 7), strides=2, padding=3, name=conv_name)(pictures)
    x = jnp.pad(nn.relu(batch_norm(train, norm_name)(x)), ((0, 0), (1, 1), (1, 1), (0, 0)))
    # A 3 x 3 max pool of stride 2. On a CPU, the gradient of nn.max_pool takes five times as long.
    for axis in (1, 2):
        shifted = [jax.lax.slice_in_dim(x, shift, x.shape[axis] - 2 + shift, 2, axis) for shift in range(3)]
        x = functools.reduce(jnp.maximum, shifted)
    return x


def scaled(channels: int, width: float) -> int:
    return max(round(channels * width), 1)
