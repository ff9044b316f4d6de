"""The Julia head g2 with its labels, and the image decoder g3."""

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from ifs_jax.families.escape_time.system import Julia
from ifs_jax.models.spec import ModelSpec

JULIA_PARAMETERS = ("c_real", "c_imag", "iterations", "zoom")
# The moments of the paper's distribution. Unscaled, the iteration count would swamp c in the loss.
JULIA_MEAN = np.array([0, 0, 20, 1], np.float32)
JULIA_DEVIATION = np.sqrt(np.array([2**2, 2**2, 21**2 - 1, 1], np.float32) / 12)


def parameters_of(system: Julia) -> Float[np.ndarray, " 4"]:
    return np.array([system.c.real, system.c.imag, system.iterations, system.zoom], np.float32)


def julia_from_parameters(parameters: Float[np.ndarray, " 4"]) -> Julia:
    real, imaginary, iterations, zoom = parameters.tolist()
    return Julia(complex(real, imaginary), min(max(round(iterations), 1), 1000), max(zoom, 0.05))


class JuliaHead(nn.Module):
    """Pooled features to JULIA_PARAMETERS, in natural units."""

    @nn.compact
    def __call__(self, pooled: Float[Array, "batch channel"]) -> Float[Array, "batch 4"]:
        standardised = nn.Dense(len(JULIA_PARAMETERS), kernel_init=nn.initializers.normal(0.01))(pooled)
        return standardised * JULIA_DEVIATION[None] + JULIA_MEAN[None]


class Generator(nn.Module):
    """Pooled features to a short code, and from it a picture in [-1, 1] by the MLP of Goodfellow et al. (2014)."""

    spec: ModelSpec

    @nn.compact
    def __call__(self, pooled: Float[Array, "*batch channel"], train: bool) -> Float[Array, "*batch height width 3"]:
        x = nn.Dense(self.spec.code_size)(pooled)
        for index, width in enumerate(self.spec.generator_widths):
            x = nn.Dense(width)(x)
            if index > 0:
                x = nn.BatchNorm(use_running_average=not train, momentum=0.9)(x)
            x = nn.leaky_relu(x, 0.2)
        size = self.spec.reconstruction_size
        return jnp.tanh(nn.Dense(size * size * 3)(x)).reshape(*x.shape[:-1], size, size, 3)
