"""Data parallelism: every device holds the whole state and its share of each batch."""

import re
from typing import TypeVar

import jax
import numpy as np
from jax.experimental.multihost_utils import process_allgather
from jax.sharding import Mesh, NamedSharding

from ifs_jax.errors import InputError

Tree = TypeVar("Tree")
_AXIS = "data"


def join_processes(coordinator: str, count: int | None, index: int | None) -> None:
    """Must come before any use of a device. JAX decides which of its addresses process 0 listens on."""
    if not re.fullmatch(r".+:[0-9]+", coordinator):
        raise InputError(f"--coordinator must be HOST:PORT, not {coordinator!r}")
    try:
        jax.distributed.initialize(coordinator, count, index)
    except (TypeError, ValueError) as error:
        raise InputError(f"--coordinator, --processes and --process: {error}") from error


def everywhere() -> NamedSharding:
    return NamedSharding(Mesh(jax.devices(), _AXIS), jax.P())


def spread(local_batch: Tree) -> Tree:
    """Joins each process's consecutive part of a batch into one batch, split over all devices."""
    by_example = everywhere().update(spec=jax.P(_AXIS))
    return jax.tree.map(lambda part: jax.make_array_from_process_local_data(by_example, part), local_batch)


def own_copy(replicated: Tree) -> Tree:
    """What this process's first device holds, for work that the other processes take no part in."""
    return jax.tree.map(lambda leaf: leaf.addressable_data(0), replicated)


def is_leader() -> bool:
    """Whether this process writes the logs and results."""
    return jax.process_index() == 0


def on_any_process(fact: bool) -> bool:
    """Every process must ask, so that all act alike."""
    return bool(process_allgather(np.array(fact)).any()) if jax.process_count() > 1 else fact
