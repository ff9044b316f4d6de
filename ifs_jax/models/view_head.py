"""A fourth head, not in the paper: for a picture in any look, what it shows and how likely each c and view is.

A single guess is no use where several views look alike, so each quantity gets a histogram for the search to draw from.
"""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8
from PIL import Image, ImageOps

KINDS = ("julia", "mandelbrot", "lsystem")
# A picture's labels. `real` and `imaginary` are c, or a Mandelbrot picture's centre. `right` and `up` are the view's
# centre along the picture's own axes, which a Julia set's half-turn symmetry leaves alone. `zoom` is that of the
# letterboxed square, as a mean over both axes. It and `stretch` are logarithms, and `turn` is in radians.
LABELS = ("kind", "real", "imaginary", "zoom", "right", "up", "turn", "stretch")


class Axis(NamedTuple):
    low: float
    step: float
    bins: int

    @property
    def centres(self) -> Float[np.ndarray, " bin"]:
        return self.low + self.step * np.arange(self.bins)


AXES = {
    "real": Axis(-2.05, 0.05, 63),
    "imaginary": Axis(-1.2, 0.05, 49),
    "zoom": Axis(-1.9, 0.05, 90),
    "right": Axis(-1.68, 0.08, 43),
    "up": Axis(-1.68, 0.08, 43),
    "turn": Axis(0, np.pi / 48, 48),
    "stretch": Axis(-0.8, 0.05, 33),
}
VIEW_AXES = ("zoom", "right", "up", "turn", "stretch")
# For `kind`, for each of VIEW_AXES, and for `c`, whose bins are those of `real` by those of `imaginary`.
Logits = dict[str, Float[Array, "*batch bin"]]


class ViewHead(nn.Module):
    @nn.compact
    def __call__(self, pooled: Float[Array, "*batch channel"]) -> Logits:
        hidden = nn.gelu(nn.Dense(384)(pooled))
        logits = {name: nn.Dense(AXES[name].bins, name=name)(hidden) for name in VIEW_AXES}
        # Neighbouring c look alike, and coarse maps added to a fine one let them share what they learn.
        shape, code = (*pooled.shape[:-1], AXES["real"].bins, AXES["imaginary"].bins), nn.Dense(128)(hidden)
        maps = (
            nn.DenseGeneral(bins, name=f"c{level}")(source)
            for level, (bins, source) in enumerate((((9, 7), hidden), ((21, 17), hidden), (shape[-2:], code)))
        )
        c = jnp.asarray(sum(jax.image.resize(coarse, shape, "linear") for coarse in maps))
        return logits | {"c": c.reshape(*shape[:-2], -1), "kind": nn.Dense(len(KINDS), name="kind")(hidden)}


def soft_labels(name: str, values: Float[Array, "*batch"]) -> Float[Array, "*batch bin"]:
    """Each value spread over the bins around it."""
    axis = AXES[name]
    if name == "turn":
        offsets = (values[..., None] - axis.centres + np.pi / 2) % np.pi - np.pi / 2
    else:
        offsets = values.clip(*axis.centres[[0, -1]])[..., None] - axis.centres
    return jax.nn.softmax(-jnp.square(offsets / (0.7 * axis.step)))


def letterboxed(picture: Image.Image, size: int) -> UInt8[np.ndarray, "size size 3"]:
    """The whole picture in the middle of a square, and its edge's mean colour around it."""
    margins = [min(round(size * (1 - side / max(picture.size)) / 2), (size - 1) // 2) for side in picture.size]
    small = picture.resize((size - 2 * margins[0], size - 2 * margins[1]), Image.Resampling.BILINEAR, reducing_gap=3)
    pixels = np.asarray(small)
    edge = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]).mean(0)
    return np.asarray(ImageOps.expand(small, (margins[0], margins[1]), tuple(edge.astype(int))))
