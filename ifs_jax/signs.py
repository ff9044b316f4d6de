"""Typeset signs, as the plain ones that were typed."""

# The pattern of a rule's arrow: typed, one of Unicode's that point right, or Word's own for "-->".
ARROW = r"[-=]+>|[\u2192\u21a6\u21d2\u21e8\u2794\u2799-\u279e\u27f6\u27f9\u27fc\uf0e0]"
_SIGNS = str.maketrans(
    dict.fromkeys("\N{MINUS SIGN}\N{HYPHEN}\N{NON-BREAKING HYPHEN}\N{FIGURE DASH}\N{EN DASH}", "-")
    | {"\N{FULLWIDTH HYPHEN-MINUS}": "-", "\N{FULLWIDTH PLUS SIGN}": "+"}
    # Autocorrect makes one long dash of two hyphens.
    | dict.fromkeys("\N{EM DASH}\N{HORIZONTAL BAR}", "--")
    | dict.fromkeys("\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}\N{WORD JOINER}\N{SOFT HYPHEN}", "")
)


def plain_signs(text: str) -> str:
    return text.translate(_SIGNS)
