"""ViT-B/16 (Dosovitskiy et al., 2021). Layers have timm's names."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp

from ifs_jax.models.attention import Tokens, attend
from ifs_jax.models.encoders.layers import Features, scaled

_LAYERS, _HEADS, _HEAD_WIDTH, _PATCH = 12, 12, 64, 16
# The published position embeddings are for 224 px. They are resized to the picture at hand.
_PUBLISHED_GRID = 14
_INITIAL = nn.initializers.truncated_normal(0.02)
_Dense = functools.partial(nn.Dense, kernel_init=_INITIAL)
_LayerNorm = functools.partial(nn.LayerNorm, epsilon=1e-6, use_fast_variance=False)


class EncoderBlock(nn.Module):
    heads: int

    @nn.compact
    def __call__(self, x: Tokens) -> Tokens:
        width = x.shape[-1]
        queries, keys, values = jnp.split(_Dense(3 * width, name="attn.qkv")(_LayerNorm(name="norm1")(x)), 3, -1)
        x += _Dense(width, name="attn.proj")(attend(queries, keys, values, self.heads))
        y = _Dense(4 * width, name="mlp.fc1")(_LayerNorm(name="norm2")(x))
        return x + _Dense(width, name="mlp.fc2")(nn.gelu(y, approximate=False))


class ViTB16(nn.Module):
    """Returns the patch tokens, so that the heads see a grid as they do with the other encoders."""

    width: float = 1.0

    @property
    def channels(self) -> int:
        return scaled(_HEADS * _HEAD_WIDTH, self.width) // self._heads * self._heads

    @property
    def _heads(self) -> int:
        return scaled(_HEADS, self.width)

    @nn.compact
    def __call__(self, pictures: Features, train: bool) -> Features:
        width = self.channels
        patches = nn.Conv(width, (_PATCH, _PATCH), _PATCH, "VALID", name="patch_embed.proj")(pictures)
        positions = self.param("pos_embed", _INITIAL, (1, 1 + _PUBLISHED_GRID**2, width))
        first = self.param("cls_token", _INITIAL, (1, 1, width)) + positions[:, :1]
        grid = positions[:, 1:].reshape(1, _PUBLISHED_GRID, _PUBLISHED_GRID, width)
        x = patches + jax.image.resize(grid, (1, *patches.shape[1:]), "bicubic")
        x = jnp.concatenate([first.repeat(len(x), 0), x.reshape(len(x), -1, width)], 1)
        for index in range(_LAYERS):
            x = EncoderBlock(self._heads, name=f"blocks.{index}")(x)
        return _LayerNorm(name="norm")(x)[:, 1:].reshape(patches.shape)
