"""A small residual network that trains on a CPU."""

import flax.linen as nn

from ifs_jax.models.encoders.layers import Conv, Features, batch_norm


class Compact(nn.Module):
    width: int

    @property
    def channels(self) -> int:
        return 8 * self.width

    @nn.compact
    def __call__(self, pictures: Features, train: bool) -> Features:
        x = nn.relu(batch_norm(train)(Conv(self.width, (4, 4), strides=4)(pictures)))
        for stage in (1, 2, 3):
            channels = self.width * 2**stage
            x = Conv(channels, (3, 3), strides=2)(x)
            # Pooling forgets where a feature was, which zoom and the sign of c depend on.
            x += self.param(f"position{stage}", nn.initializers.normal(0.1), x.shape[1:])
            x = nn.relu(batch_norm(train)(x))
            x += nn.relu(batch_norm(train)(Conv(channels, (3, 3))(x)))
        return x
