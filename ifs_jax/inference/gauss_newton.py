"""The damped Gauss-Newton step, which is Levenberg and Marquardt's, for every fit that has derivatives."""

from types import ModuleType
from typing import Any

import numpy as np
from jaxtyping import ArrayLike, Float


def damped_step(
    curvature: Float[ArrayLike, "unknown unknown"],
    gradient: Float[ArrayLike, " unknown"],
    damping: Float[ArrayLike, "*unknown"],
    metric: Float[ArrayLike, "unknown unknown"] | None = None,
    xp: ModuleType = np,
) -> Any:
    """Damping holds still what the picture does not settle. `metric` measures a step, and `xp` is NumPy or JAX's."""
    return xp.linalg.solve(curvature + damping * (xp.eye(xp.size(gradient)) if metric is None else metric), gradient)
