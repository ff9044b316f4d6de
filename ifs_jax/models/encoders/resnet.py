"""ResNet-50 (He et al., 2016), with torchvision's strides and layer names."""

import flax.linen as nn

from ifs_jax.models.encoders.layers import Conv, Features, batch_norm, pointwise, scaled, stem

_STAGE_BLOCKS = (3, 4, 6, 3)


class Bottleneck(nn.Module):
    channels: int
    stride: int

    @nn.compact
    def __call__(self, x: Features, train: bool) -> Features:
        y = nn.relu(batch_norm(train, "bn1")(pointwise(x, self.channels, "conv1")))
        y = Conv(self.channels, (3, 3), strides=self.stride, padding=1, name="conv2")(y)
        y = pointwise(nn.relu(batch_norm(train, "bn2")(y)), 4 * self.channels, "conv3")
        # From random weights, blocks that start near the identity learn sooner.
        y = batch_norm(train, "bn3", scale=0.1)(y)
        if x.shape != y.shape:
            x = pointwise(x[:, :: self.stride, :: self.stride], 4 * self.channels, "downsample.0")
            x = batch_norm(train, "downsample.1")(x)
        return nn.relu(x + y)


class ResNet50(nn.Module):
    width: float = 1.0

    @property
    def channels(self) -> int:
        return 32 * scaled(64, self.width)

    @nn.compact
    def __call__(self, pictures: Features, train: bool) -> Features:
        narrowest = scaled(64, self.width)
        x = stem(pictures, narrowest, train, "conv1", "bn1")
        for stage, blocks in enumerate(_STAGE_BLOCKS):
            for block in range(blocks):
                stride = 2 if stage > 0 and block == 0 else 1
                x = Bottleneck(narrowest << stage, stride, name=f"layer{stage + 1}.{block}")(x, train)
        return x
