"""The convolutions of VGG16 (Simonyan and Zisserman, 2015). Layers have torchvision's names."""

import flax.linen as nn

from ifs_jax.models.encoders.layers import Conv, Features, scaled

_STAGES = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))


class VGG16(nn.Module):
    width: float = 1.0

    @property
    def channels(self) -> int:
        return scaled(_STAGES[-1][0], self.width)

    @nn.compact
    def stages(self, x: Features) -> list[Features]:
        """Each stage's features before its pooling, which is where LPIPS reads them."""
        outputs: list[Features] = []
        position = 0
        for channels, layers in _STAGES:
            for _ in range(layers):
                x = nn.relu(Conv(scaled(channels, self.width), (3, 3), use_bias=True, name=f"features.{position}")(x))
                position += 2
            outputs.append(x)
            x, position = _halved(x), position + 1
        return outputs

    def __call__(self, pictures: Features, train: bool) -> Features:
        return _halved(self.stages(pictures)[-1])


def _halved(x: Features) -> Features:
    """Max pooling. On a CPU, the gradient of a plain maximum is far quicker than that of a sliding window."""
    batch, rows, columns, channels = x.shape
    even = x[:, : rows // 2 * 2, : columns // 2 * 2]
    return even.reshape(batch, rows // 2, 2, columns // 2, 2, channels).max((2, 4))
