"""Systems in which some maps only turn or mirror the figure, as systems of contractions that draw the same.

Every point of the chaos game is a contraction's image, then carried by a run of isometries. So the contractions, each
followed by each such run, have the same attractor and the same density.
"""

import numpy as np
from jaxtyping import Float

from ifs_jax.errors import InputError
from ifs_jax.families.affine.attractor import Maps, Matrices, as_matrices, as_rows, fixed_points, rates
from ifs_jax.families.affine.system import MAX_MAPS

# Coefficients are published with as few as two decimals, so each map of a run may be this far out.
_ROUNDING = 0.007
# A turn that shrinks less than this was not meant to.
_SLOWEST_CONTRACTION = 0.9995


def without_isometries(maps: Maps) -> Maps:
    """Maps that all contract come back as they are, and so do those that have no attractor."""
    matrices, chances = as_matrices(maps), maps[:, 6] / maps[:, 6].sum()
    moduli = abs(np.linalg.eigvals(matrices[:, :2, :2]))
    is_rigid = (abs(moduli - 1) < _ROUNDING).all(1) & (moduli.max(1) > _SLOWEST_CONTRACTION)
    if is_rigid.all() or not is_rigid.any() or rates(contractions := matrices[~is_rigid]).max() >= 1:
        return maps
    size = abs(fixed_points(contractions)).max() + abs(matrices[:, :2, 2]).max() or 1
    group, products = _closure(matrices[is_rigid], size, MAX_MAPS // len(contractions))
    if len(group) * len(contractions) > MAX_MAPS:
        if moduli.max() < 1:
            return maps
        number = is_rigid.argmax() + 1
        raise InputError(f"map {number} does not contract, and spelling out its copies takes over {MAX_MAPS} maps")
    steps = np.zeros((len(group), len(group)))
    for element, targets in enumerate(products):
        steps[:, element] = np.bincount(targets, chances[is_rigid], len(group))
    # How often each run is reached from the empty one: a geometric series of steps.
    visits = np.linalg.solve(np.eye(len(group)) - steps, np.eye(len(group))[0])
    return as_rows((group[:, None] @ contractions).reshape(-1, 3, 3), np.outer(visits, chances[~is_rigid]).ravel())


def _closure(generators: Matrices, size: float, most: int) -> tuple[Float[np.ndarray, "element 3 3"], list[list[int]]]:
    """The group that they generate, or more than `most` of it, and the element to which each takes each element."""
    group, lengths, products, spacing = [np.eye(3)], [0], list[list[int]](), np.inf
    while len(products) < len(group) <= most:
        element, length = group[len(products)], lengths[len(products)] + 1
        products.append([])
        for product in generators @ element:
            gaps = (abs(group - product) / (1, 1, size)).max((1, 2))
            # A run that merely passes near an element, as a repeated shift does, misses it by a whole spacing.
            is_known = gaps.min() <= min(_ROUNDING * length, spacing / 3)
            products[-1].append(int(gaps.argmin()) if is_known else len(group))
            if not is_known:
                group.append(product)
                lengths.append(length)
                spacing = min(spacing, gaps.min())
    return np.array(group), products
