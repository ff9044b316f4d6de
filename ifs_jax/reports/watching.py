"""A deep search's events, as a bar on standard error."""

import contextlib
from collections.abc import Callable, Iterator

from tqdm import tqdm

from ifs_jax.inference.answer import Advance, Candidate, Event

_LAYOUT = "{desc}: {percentage:3.0f}%|{bar:20}| {elapsed}{postfix} (Ctrl-C gives the best so far)"


@contextlib.contextmanager
def search_bar(effort: str) -> Iterator[Callable[[Event], None]]:
    """Lesser efforts take only seconds, and show nothing."""
    with tqdm(
        desc="Searching",
        total=1.0,
        disable=effort != "deep",
        leave=False,
        mininterval=1,
        miniters=0,
        bar_format=_LAYOUT,
    ) as bar:

        def watch(event: Event) -> None:
            if isinstance(event, Candidate):
                bar.set_postfix_str(f"best score {event.score:.3f}", refresh=False)
            elif isinstance(event, Advance):
                bar.set_description_str(f"Searching ({event.family})", refresh=False)
                bar.update(event.share - bar.n)

        yield watch
