"""How long jobs report their progress, and the bar on which the command line and the Python interface show it."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from tqdm import tqdm

from ifs_jax.errors import printable

# It is called with the share of the job that is done.
Progress = Callable[[float], object]

_QUIET_SECONDS = 3.0


def unwatched(share: float) -> None:
    """This is the progress of a job that nobody watches."""


@contextlib.contextmanager
def progress_bar(label: object) -> Iterator[Progress]:
    """A bar on standard error, which appears only if the job takes a while. A log gets few lines of it."""
    with tqdm(
        desc=printable(str(label)),
        total=1.0,
        delay=_QUIET_SECONDS,
        mininterval=0.2 if sys.stderr.isatty() else _QUIET_SECONDS,
        miniters=0,
        bar_format="{l_bar}{bar}| {elapsed}, {remaining} left",
    ) as bar:
        yield lambda share: bar.update(share - bar.n)
