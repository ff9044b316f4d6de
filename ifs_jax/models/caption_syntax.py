"""Which token may come next, so that every finished caption is a grammar that puts ink on the page.

Rules start with S; a later rule is for a letter that has been used and has no rule yet; `]` needs an open `[` in its
rule; one of the first rules holds an F, and so does a rule for F; and the caption ends before its tokens run out.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from ifs_jax.families.lsystem.captions import BEGIN, END, LETTERS, NUMBERS, PAD, TOKEN, VOCABULARY
from ifs_jax.families.lsystem.turtle import COMMANDS


def _mask(*words: str) -> Bool[np.ndarray, " vocabulary"]:
    return np.isin(VOCABULARY, words)


_OPENING = np.array(
    [
        _mask(*NUMBERS) if word == "#" else _mask(word)
        for word in ("angle", "is", "#", "iteration", "is", "#", "grammar", "is", "S", ":")
    ]
)
_LETTERS, _SYMBOLS = _mask(*LETTERS), _mask(*LETTERS, *COMMANDS)
_F, _NEXT, _COLON, _CLOSE = TOKEN["F"], TOKEN["next"], TOKEN[":"], TOKEN["]"]
# Ink any deeper could first appear in a word too long to draw.
_RULES_BEFORE_INK = 4
SHORTEST_CAPTION = len(_OPENING) + 3


class Prefix(NamedTuple):
    """All that matters about the tokens so far."""

    previous: Int[Array, ""]
    naming_rule: Bool[Array, ""]
    rule: Int[Array, ""]
    open_brackets: Int[Array, ""]
    needs_ink: Bool[Array, ""]
    used: Bool[Array, " vocabulary"]
    defined: Bool[Array, " vocabulary"]


def empty_prefix() -> Prefix:
    start = jnp.asarray(_mask("S"))
    return Prefix(jnp.int32(BEGIN), jnp.bool(False), jnp.int32(TOKEN["S"]), jnp.int32(0), jnp.bool(True), start, start)


def allowed_tokens(prefix: Prefix, position: Int[Array, ""], max_tokens: int) -> Bool[Array, " vocabulary"]:
    token, left = jnp.arange(len(VOCABULARY)), max_tokens - position
    undefined = prefix.used & ~prefix.defined
    # After this rule there must be room for `next X : F next <end>`.
    ink_can_wait = undefined.any() & (prefix.rule != _F) & (left >= 6) & (prefix.defined.sum() < _RULES_BEFORE_INK)
    symbols = _SYMBOLS & ((token != _CLOSE) | (prefix.open_brackets > 0)) & (left > 2)
    symbols &= (token == _F) | ~prefix.needs_ink | (left > 3)
    in_rule = symbols | ((token == _NEXT) & (~prefix.needs_ink | ink_can_wait))
    between_rules = (undefined & (left >= 5)) | ((token == END) & ~prefix.needs_ink)
    return jnp.select(
        [position < len(_OPENING), prefix.previous <= END, prefix.previous == _NEXT, prefix.naming_rule],
        [jnp.asarray(_OPENING)[jnp.minimum(position, len(_OPENING) - 1)], token == PAD, between_rules, token == _COLON],
        in_rule,
    )


def extend(prefix: Prefix, token: Int[Array, ""]) -> Prefix:
    naming = prefix.previous == _NEXT
    letter = _LETTERS & (jnp.arange(len(VOCABULARY)) == token)
    return Prefix(
        previous=token,
        naming_rule=naming,
        rule=jnp.where(naming, token, prefix.rule),
        open_brackets=jnp.where(naming, 0, prefix.open_brackets + (token == TOKEN["["]) - (token == _CLOSE)),
        needs_ink=jnp.where(token == _F, naming, prefix.needs_ink),
        used=prefix.used | letter,
        defined=prefix.defined | (letter & naming),
    )
