"""Beam search over captions, as one lax.scan."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from ifs_jax.families.lsystem.captions import PAD, VOCABULARY
from ifs_jax.models.caption_syntax import allowed_tokens, empty_prefix, extend

Step = Callable[[Any, Int[Array, " beam"]], tuple[Any, Float[Array, "beam vocabulary"]]]


def beam_search(
    step: Step, carry: Any, width: int, max_tokens: int
) -> tuple[Int[Array, "beam token"], Float[Array, " beam"]]:
    """The likeliest well-formed captions for one picture, best first, and their log probabilities.

    `carry` is the decoder's state, with a leading axis of length 1.
    """

    def advance(state: tuple, position: Array) -> tuple[tuple, None]:
        carry, prefixes, tokens, scores = state
        carry, logits = step(carry, prefixes.previous)
        allowed = jax.vmap(lambda prefix: allowed_tokens(prefix, position, max_tokens))(prefixes)
        gains = jnp.where(allowed, jax.nn.log_softmax(logits).at[:, PAD].set(0), -jnp.inf)
        scores, best = jax.lax.top_k((scores[:, None] + gains).ravel(), width)
        parent, token = jnp.divmod(best, len(VOCABULARY))
        carry, prefixes, tokens = jax.tree.map(lambda leaf: leaf[parent], (carry, prefixes, tokens))
        return (carry, jax.vmap(extend)(prefixes, token), tokens.at[:, position].set(token), scores), None

    carry = jax.tree.map(lambda leaf: jnp.repeat(leaf, width, 0), carry)
    prefixes = jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, (width, *leaf.shape)), empty_prefix())
    scores = jnp.full(width, -jnp.inf).at[0].set(0)
    start = (carry, prefixes, jnp.zeros((width, max_tokens), jnp.int32), scores)
    (_, _, tokens, scores), _ = jax.lax.scan(advance, start, jnp.arange(max_tokens))
    return tokens, scores
