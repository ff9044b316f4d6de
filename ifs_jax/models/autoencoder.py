"""The whole model: one encoder and the heads that it trains, keyed f, g1, g2, g3, family, views and affine."""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, UInt8

from ifs_jax.models.affine_head import SLOTS, AffineHead, Slots
from ifs_jax.models.encoders import ENCODERS, by_own_contrast
from ifs_jax.models.encoders.layers import Features
from ifs_jax.models.heads import Generator, JuliaHead
from ifs_jax.models.lstm import AttentionLSTM
from ifs_jax.models.spec import PAPER_FAMILIES, ModelSpec
from ifs_jax.models.transformer import Transformer
from ifs_jax.models.view_head import LABELS, Logits, ViewHead

Pixels = UInt8[Array, "batch height width 3"]
Variables = dict[str, Any]
SEQUENCE_DECODERS = {"lstm": AttentionLSTM, "transformer": Transformer}


class Batch(NamedTuple):
    """Equally many pictures from each of the paradigm's sources, in their order, and the labels of those it has."""

    pictures: UInt8[Array, "batch source height width 3"]
    julia_parameters: Float[Array, "batch 4"] | None = None
    tokens: Int[Array, "batch token"] | None = None
    view_labels: Float[Array, "batch share label"] | None = None
    affine_maps: Float[Array, "batch share slot 7"] | None = None


class Outputs(NamedTuple):
    """None stands for a head that the model does not have."""

    logits: Float[Array, "batch token vocabulary"] | None = None
    attention: Float[Array, "batch token place"] | None = None
    julia_parameters: Float[Array, "batch 4"] | None = None
    reconstructions: Float[Array, "batch source height width 3"] | None = None
    family_logits: Float[Array, "batch source family"] | None = None
    view_logits: Logits | None = None
    affine_slots: Slots | None = None


class AutoEncoder(nn.Module):
    spec: ModelSpec
    # Of the pictures given to f. Each layer computes in the wider of its input's and its parameters' types.
    dtype: Any = jnp.float32

    def setup(self) -> None:
        self.f = ENCODERS[self.spec.encoder].build(self.spec)
        self.g1 = SEQUENCE_DECODERS[self.spec.sequence_decoder](self.spec, self.f.channels)
        self.g2 = JuliaHead()
        self.g3 = Generator(self.spec)
        self.family = nn.Dense(len(PAPER_FAMILIES))
        self.views = ViewHead()
        self.affine = AffineHead(self.spec)

    def encode(self, pictures: Pixels, train: bool = False) -> Features:
        normalise = by_own_contrast if self.spec.own_contrast else ENCODERS[self.spec.encoder].normalise
        return self.f(normalise(pictures / 255).astype(self.dtype), train)

    def __call__(self, batch: Batch, train: bool) -> Outputs:
        # One pass over all sources, so that batch statistics cannot give the family away. With the batch axis
        # outermost, each device keeps its own pictures.
        sources, leading = self.spec.sources, batch.pictures.shape[:2]
        features = self.encode(jax.lax.collapse(batch.pictures, 0, 2), train)
        features = features.reshape(*leading, *features.shape[1:])
        pooled, outputs = features.mean((2, 3), jnp.float32), {}
        if batch.tokens is not None:
            outputs["logits"], outputs["attention"] = self.g1(
                features[:, sources.index("lsystem")], batch.tokens, train
            )
        if "julia" in sources:
            outputs["julia_parameters"] = self.g2(pooled[:, sources.index("julia")])
        if "unlabelled" in sources:
            outputs["reconstructions"] = self.g3(pooled.astype(self.dtype), train)
        if "views" in sources:
            outputs["view_logits"] = self.views(pooled[:, self.spec.shares("views")])
        if "affine" in sources:
            own = jax.lax.collapse(features[:, self.spec.shares("affine")], 0, 2)
            outputs["affine_slots"] = self.affine(own, train)
        if self.spec.paper_families == PAPER_FAMILIES:
            # The paper has no family head. This one only looks on, so that the rest trains as published.
            outputs["family_logits"] = self.family(jax.lax.stop_gradient(pooled[:, : len(PAPER_FAMILIES)]))
        return jax.tree.map(lambda output: output.astype(jnp.float32), Outputs(**outputs))

    def lone_outputs(self, head: str, batch: Batch) -> Outputs:
        """Of one head in training, on an encoder that is not. The batch holds only that head's source."""
        features = jax.lax.stop_gradient(self.encode(jax.lax.collapse(batch.pictures, 0, 2)))
        if head == "g2":
            return Outputs(julia_parameters=self.g2(features.mean((1, 2), jnp.float32)))
        if head == "g1" and batch.tokens is not None:
            # No dropout: this phase is for random grammars, whose pictures never come twice.
            return Outputs(logits=self.g1(features, batch.tokens, False)[0])
        return Outputs(affine_slots=self.affine(features, train=True))


def blank_batch(spec: ModelSpec, size: int) -> Batch:
    return Batch(
        jnp.zeros((size, len(spec.sources), spec.image_size, spec.image_size, 3), jnp.uint8),
        jnp.zeros((size, 4)) if "julia" in spec.sources else None,
        jnp.ones((size, spec.max_tokens), jnp.int32) if "lsystem" in spec.sources else None,
        jnp.zeros((size, spec.view_shares, len(LABELS))) if spec.view_shares else None,
        jnp.zeros((size, spec.affine_shares, SLOTS, 7)) if spec.affine_shares else None,
    )


def initialise(spec: ModelSpec, key: Array) -> Variables:
    return {"batch_stats": {}} | dict(AutoEncoder(spec).init(key, blank_batch(spec, 1), train=False))


def variable_shapes(spec: ModelSpec) -> Variables:
    return jax.eval_shape(lambda: initialise(spec, jax.random.key(0)))


def parameter_count(params: Any) -> int:
    return sum(leaf.size for leaf in jax.tree.leaves(params))
