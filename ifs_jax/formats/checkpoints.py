"""A run's Orbax checkpoints. The latest two and the best on validation are kept."""

import contextlib
import errno
import os
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType
from typing import Any, NamedTuple

import jax
import numpy as np
import orbax.checkpoint as ocp

from ifs_jax.devices import everywhere, own_copy
from ifs_jax.errors import InputError, cause_of

VERSION = 1


class Standing(NamedTuple):
    """A checkpoint's claim to be the best. Each phase has its own error, so a later phase outranks an earlier one."""

    validation_error: float
    phase: int = 0


# For a checkpoint that serves only to resume from. Of several, the latest comes first.
NO_STANDING = Standing(0.0, -1)


class Checkpoints:
    """Each checkpoint has three items: `about` (version, model shape, checksums), `variables` and `optimiser`."""

    def __init__(self, workdir: Path, read_only: bool = False) -> None:
        folder = workdir.resolve() / "checkpoints"
        if read_only and not folder.is_dir():
            raise InputError(f"{workdir}: holds no checkpoint")
        policies = ocp.checkpoint_managers
        best = policies.BestN(get_metric_fn=_rank, reverse=True, n=1, keep_checkpoints_without_metrics=False)
        options = ocp.CheckpointManagerOptions(
            preservation_policy=policies.AnyPreservationPolicy([policies.LatestN(2), best]),
            best_fn=_rank,
            best_mode="min",
            create=not read_only,
            cleanup_tmp_directories=not read_only,
            # Saving in the background would hold a second copy of a state that is 3 GB at full size.
            enable_async_checkpointing=False,
        )
        self._workdir = workdir
        with _naming(f"{workdir / 'checkpoints'} cannot be opened"):
            self._manager = ocp.CheckpointManager(folder, options=options)

    def __enter__(self) -> "Checkpoints":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._manager.close()

    def latest_step(self) -> int | None:
        return self._manager.latest_step()

    def best_step(self) -> int:
        """The latest, if the run was stopped before its first validation."""
        if (latest := self.latest_step()) is None:
            raise InputError(f"{self._workdir}: holds no checkpoint")
        return latest if (best := self._manager.best_step()) is None else best

    def save(self, step: int, spec: dict[str, Any], variables: Any, optimiser: Any, standing: Standing) -> None:
        checksums = {"variables": _checksum(variables), "optimiser": _checksum(optimiser)}
        items = ocp.args.Composite(
            about=ocp.args.JsonSave({"version": VERSION, "model": spec, "checksums": checksums}),
            variables=ocp.args.StandardSave(variables),
            optimiser=ocp.args.StandardSave(optimiser),
        )
        with _naming(f"{self._workdir}: step {step} could not be saved, and earlier checkpoints are intact"):
            # Running out midway, TensorStore would print a traceback for each write that was under way.
            needed = sum(leaf.nbytes for leaf in jax.tree.leaves((variables, optimiser)))
            if shutil.disk_usage(self._workdir).free < needed:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            self._manager.save(step, args=items, metrics=standing._asdict())

    def spec(self, step: int) -> dict[str, Any]:
        with self._reading(step):
            return self._about(step)["model"]

    def restore(self, step: int, item: str, shapes: Any) -> Any:
        """Onto every device of this run, whichever devices wrote it."""
        here = everywhere()
        target = jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=here), shapes)
        with self._reading(step):
            tree = self._manager.restore(step, args=ocp.args.Composite(**{item: ocp.args.StandardRestore(target)}))[
                item
            ]
            # Orbax does not notice a changed bit in an array.
            if self._about(step).get("checksums", {}).get(item) not in (None, _checksum(tree)):
                raise ValueError(f"the checksum of its {item} is wrong")
        return tree

    def _about(self, step: int) -> dict[str, Any]:
        about = self._manager.restore(step, args=ocp.args.Composite(about=ocp.args.JsonRestore()))["about"]
        if about["version"] != VERSION:
            raise InputError(f"{self._workdir}: has format version {about['version']}; this release reads {VERSION}")
        return about

    def _reading(self, step: int) -> contextlib.AbstractContextManager[None]:
        advice = "; move it away to use the others" * (len(self._manager.all_steps()) > 1)
        return _naming(f"{self._workdir / 'checkpoints' / str(step)} is damaged", advice)


@contextlib.contextmanager
def _naming(problem: str, advice: str = "") -> Iterator[None]:
    """Orbax and TensorStore have no class of their own for a file that cannot be read or written."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{problem}: {cause_of(error)}{advice}") from error


def _checksum(tree: Any) -> int:
    total = 0
    for leaf in jax.tree.leaves(tree):
        total = zlib.crc32(np.ascontiguousarray(own_copy(leaf) if isinstance(leaf, jax.Array) else leaf).data, total)
    return total


def _rank(metrics: dict[str, Any]) -> Any:
    """Orbax sorts by this, and the least is the best."""
    standing = Standing(**metrics)
    return -standing.phase, standing.validation_error
