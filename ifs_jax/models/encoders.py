"""The encoder f: pictures in [0, 1] to a grid of features."""

import functools
from collections.abc import Callable

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float

from ifs_jax.models.spec import ModelSpec

Pictures = Float[Array, "batch height width 3"]
Features = Float[Array, "batch row column channel"]

_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_DEVIATION = (0.229, 0.224, 0.225)
_Conv = functools.partial(nn.Conv, use_bias=False, kernel_init=nn.initializers.he_normal())


def _normalise_and_rectify(features: Features, train: bool) -> Features:
    return nn.relu(nn.BatchNorm(use_running_average=not train, momentum=0.9)(features))


class DenseLayer(nn.Module):
    growth: int
    train: bool

    @nn.compact
    def __call__(self, earlier: tuple[Features, ...]) -> Features:
        x = _normalise_and_rectify(jnp.concatenate(earlier, -1), self.train)
        x = _normalise_and_rectify(_Conv(4 * self.growth, (1, 1))(x), self.train)
        return _Conv(self.growth, (3, 3), padding=1)(x)


class DenseNet(nn.Module):
    """Huang et al. (2017). The defaults are DenseNet-161."""

    growth: int = 48
    block_layers: tuple[int, ...] = (6, 12, 36, 24)

    @property
    def channels(self) -> int:
        return functools.reduce(
            lambda so_far, layers: so_far // 2 + layers * self.growth, self.block_layers, 4 * self.growth
        )

    @nn.compact
    def __call__(self, pictures: Pictures, train: bool) -> Features:
        x = (pictures - jnp.array(_IMAGENET_MEAN)) / jnp.array(_IMAGENET_DEVIATION)
        x = _normalise_and_rectify(_Conv(2 * self.growth, (7, 7), strides=2, padding=3)(x), train)
        x = nn.max_pool(x, (3, 3), strides=(2, 2), padding=((1, 1), (1, 1)))
        # Recomputing each layer in the backward pass keeps memory linear, not quadratic, in a block's depth.
        layer = nn.remat(DenseLayer)
        for block, layers in enumerate(self.block_layers):
            if block > 0:
                # Pooling commutes with the 1 x 1 convolution, and doing it first saves three quarters of the work.
                x = nn.avg_pool(_normalise_and_rectify(x, train), (2, 2), strides=(2, 2))
                x = _Conv(x.shape[-1] // 2, (1, 1))(x)
            earlier: tuple[Features, ...] = (x,)
            for index in range(layers):
                earlier += (layer(self.growth, train, name=f"block{block}_layer{index}")(earlier),)
            x = jnp.concatenate(earlier, -1)
        return _normalise_and_rectify(x, train)


class Compact(nn.Module):
    """A small residual network that trains on a CPU."""

    width: int

    @property
    def channels(self) -> int:
        return 8 * self.width

    @nn.compact
    def __call__(self, pictures: Pictures, train: bool) -> Features:
        # Hairline drawings are nearly black, so each picture is brought to one contrast.
        x = pictures - pictures.mean((1, 2), keepdims=True)
        x /= jnp.sqrt(jnp.square(x).mean((1, 2, 3), keepdims=True)) + 0.01
        x = _normalise_and_rectify(_Conv(self.width, (4, 4), strides=4)(x), train)
        for stage in (1, 2, 3):
            channels = self.width * 2**stage
            x = _Conv(channels, (3, 3), strides=2)(x)
            # Pooling forgets where a feature was, which zoom and the sign of c depend on.
            x += self.param(f"position{stage}", nn.initializers.normal(0.1), x.shape[1:])
            x = _normalise_and_rectify(x, train)
            x += _normalise_and_rectify(_Conv(channels, (3, 3))(x), train)
        return x


ENCODERS: dict[str, Callable[[ModelSpec], nn.Module]] = {
    "densenet161": lambda spec: DenseNet(),
    "compact": lambda spec: Compact(spec.compact_width),
}
