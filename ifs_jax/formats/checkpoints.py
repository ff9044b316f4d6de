"""A run's Orbax checkpoints. The latest and the best on validation are kept."""

from pathlib import Path
from types import TracebackType
from typing import Any

import jax
import orbax.checkpoint as ocp

from ifs_jax.devices import everywhere
from ifs_jax.errors import InputError

VERSION = 1
_METRIC = "validation_error"


class Checkpoints:
    """Each checkpoint has three items: `about` (format version and model shape), `variables` and `optimiser`."""

    def __init__(self, workdir: Path, read_only: bool = False) -> None:
        folder = workdir.resolve() / "checkpoints"
        if read_only and not folder.is_dir():
            raise InputError(f"{workdir}: holds no checkpoint")
        policies = ocp.checkpoint_managers
        best = policies.BestN(get_metric_fn=_error, reverse=True, n=1, keep_checkpoints_without_metrics=False)
        options = ocp.CheckpointManagerOptions(
            preservation_policy=policies.AnyPreservationPolicy([policies.LatestN(1), best]),
            best_fn=_error,
            best_mode="min",
            create=not read_only,
            cleanup_tmp_directories=not read_only,
            # Saving in the background would hold a second copy of a state that is 3 GB at full size.
            enable_async_checkpointing=False,
        )
        self._workdir, self._manager = workdir, ocp.CheckpointManager(folder, options=options)

    def __enter__(self) -> "Checkpoints":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._manager.close()

    def latest_step(self) -> int | None:
        return self._manager.latest_step()

    def best_step(self) -> int:
        if (step := self._manager.best_step()) is None:
            raise InputError(f"{self._workdir}: holds no checkpoint")
        return step

    def save(self, step: int, spec: dict[str, Any], variables: Any, optimiser: Any, validation_error: float) -> None:
        items = ocp.args.Composite(
            about=ocp.args.JsonSave({"version": VERSION, "model": spec}),
            variables=ocp.args.StandardSave(variables),
            optimiser=ocp.args.StandardSave(optimiser),
        )
        self._manager.save(step, args=items, metrics={_METRIC: validation_error})

    def spec(self, step: int) -> dict[str, Any]:
        about = self._manager.restore(step, args=ocp.args.Composite(about=ocp.args.JsonRestore()))["about"]
        if about["version"] != VERSION:
            raise InputError(f"{self._workdir}: has format version {about['version']}; this release reads {VERSION}")
        return about["model"]

    def restore(self, step: int, item: str, shapes: Any) -> Any:
        """Onto every device of this run, whichever devices wrote it."""
        here = everywhere()
        target = jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=here), shapes)
        return self._manager.restore(step, args=ocp.args.Composite(**{item: ocp.args.StandardRestore(target)}))[item]


def _error(metrics: dict[str, float]) -> float:
    return metrics[_METRIC]
