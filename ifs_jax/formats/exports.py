"""What a family says of each text format that it writes."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Export(NamedTuple):
    """A file format of another program. `write` takes the system, a name for it, and the picture's size."""

    program: str
    write: Callable[[Any, str, int], str]
    has_size: bool = False
    # Whether the file is short enough to be worth making for a report.
    is_short: Callable[[Any], bool] = lambda _: True
