"""Colours as people type them. The flags' help lists the schemes, so nothing slow is imported here."""

import re
from collections.abc import Sequence

SCHEMES = {
    "fire": ("#5a0000", "#d42a00", "#ff9500", "#fff3b0"),
    "ice": ("#0b2a66", "#1f7ad1", "#7fdcff", "#ffffff"),
    "forest": ("#4a3415", "#2f7d32", "#8bd450", "#f1f7b5"),
    "sunset": ("#35156b", "#b5307a", "#ff7e4f", "#ffe08a"),
    "rainbow": ("#7030c0", "#2060ff", "#00c090", "#e8e000", "#ff8000", "#f01020"),
}


def colour_list(colours: Sequence[str]) -> list[str]:
    """The single colours in a list, or in text with commas between them. A scheme's name stands for its colours."""
    text = colours if isinstance(colours, str) else ",".join(colours)
    names = re.findall(r"\w+\([^)]*\)|[^,]+", re.sub(r"\s", "", text))
    return [colour for name in names for colour in SCHEMES.get(name.lower(), [name])]
