"""Multi-head attention, for the vision transformer and the Transformer decoder."""

import flax.linen as nn
from jaxtyping import Array, Bool, Float

Tokens = Float[Array, "batch token width"]
Places = Float[Array, "batch place width"]


def attend(queries: Tokens, keys: Places, values: Places, heads: int, mask: Bool[Array, "..."] | None = None) -> Tokens:
    """The projections are the caller's, so that it can keep keys and values between steps."""
    query, key, value = (x.reshape(*x.shape[:2], heads, -1) for x in (queries, keys, values))
    return nn.dot_product_attention(query, key, value, mask=mask).reshape(queries.shape)
