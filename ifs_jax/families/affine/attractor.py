"""The attractor of affine maps, as points: by the chaos game, or evenly whatever the probabilities.

A map is a row (a, b, c, d, e, f, p): x' = ax + by + e, y' = cx + dy + f, chosen with probability p.
"""

import numpy as np
from jaxtyping import Float, Int, UInt8

from ifs_jax.compiling import compiled

Maps = Float[np.ndarray, "map 7"]
# An affine map as a matrix that acts on (x, y, 1).
Matrix = Float[np.ndarray, "3 3"]
Matrices = Float[np.ndarray, "map 3 3"]
Points = Float[np.ndarray, "point 2"]

_WARM_UP = 32
_ENTRIES = (slice(None), [0, 0, 1, 1, 0, 1], [0, 1, 0, 1, 2, 2])
# So that a flat map, which has no area, is still chosen.
_LEAST_AREA = 0.01
# Rounding must not pass off a rotation as a contraction.
_SHRUNK = 1 - 1e-9


def as_matrices(rows: Float[np.ndarray, "map number"]) -> Matrices:
    matrices = np.tile(np.eye(3), (len(rows), 1, 1))
    matrices[_ENTRIES] = np.asarray(rows)[:, :6]
    return matrices


def as_rows(matrices: Matrices, weights: Float[np.ndarray, " map"] | None = None) -> Maps:
    """Without `weights`, each map is as likely as its image is large."""
    if weights is None:
        # np.linalg.det warns of the tiniest entries.
        areas = matrices[:, 0, 0] * matrices[:, 1, 1] - matrices[:, 0, 1] * matrices[:, 1, 0]
        weights = np.maximum(abs(areas), _LEAST_AREA)
    return np.column_stack([matrices[_ENTRIES], weights / weights.sum()])


def moved(matrices: Float[np.ndarray, "*map 3 3"], points: Points) -> Float[np.ndarray, "*map point 2"]:
    return points @ matrices[..., :2, :2].mT + matrices[..., None, :2, 2]


def seen_through(view: Matrix, matrices: Float[np.ndarray, "*map 3 3"]) -> Float[np.ndarray, "*map 3 3"]:
    """The maps whose attractor is the view's image of these maps' attractor."""
    return view @ matrices @ np.linalg.inv(view)


def maps_through(view: Matrix, maps: Maps) -> Maps:
    """`seen_through` for rows, which keep their probabilities."""
    return as_rows(seen_through(view, as_matrices(maps)), maps[:, 6])


def fixed_points(matrices: Matrices) -> Points:
    return np.linalg.solve(np.eye(2) - matrices[:, :2, :2], matrices[:, :2, 2:])[..., 0]


def contraction(matrices: Matrices) -> float:
    """An upper bound on what long chains of the maps do to lengths, per map. Under 1, there is an attractor.

    In a stretched view a single map may lengthen some direction, although every chain of them shrinks.
    """
    linear = chains = matrices[:, :2, :2]
    if (slowest := float(rates(matrices).max())) >= _SHRUNK:
        return max(slowest, 1)
    bound = 0.0
    # Every long chain is made of chains that have just shrunk, so only the others are followed further.
    for length in range(1, 257):
        norms = np.linalg.norm(chains, 2, (1, 2))
        bound = max(bound, float(norms.max(initial=0, where=norms < _SHRUNK)) ** (1 / length))
        if not len(chains := chains[norms >= _SHRUNK]):
            return bound
        if len(chains) * len(linear) > 16_384 or norms.max() > 1e30:
            break
        chains = (linear[:, None] @ chains).reshape(-1, 2, 2)
    return max(float(norms.max()) ** (1 / length), 1)


def rates(matrices: Matrices) -> Float[np.ndarray, " map"]:
    """What repeating each map alone does to lengths in the end, per step. No view changes it."""
    return abs(np.linalg.eigvals(matrices[:, :2, :2])).max(1)


def with_shortcuts(matrices: Matrices) -> Matrices:
    """The maps, then the squares, fourth powers and so on of the slow ones. They have the same attractor.

    Near its fixed point a slow map moves a point by less than a grid's cell, so that `even_points` stops short there.
    """
    found, powers = [matrices], matrices[rates(matrices) > 0.8]
    while len(powers) and len(found) < 16:
        found.append(powers := powers @ powers)
        powers = powers[rates(powers) > 0.6]
    return np.concatenate(found)


def chaos_game(maps: Maps, count: int, rng: np.random.Generator) -> tuple[Points, Int[np.ndarray, " point"]]:
    """Points of the attractor, and the map that made each. They are not finite if the maps drive the orbit away."""
    choices = random_choices(maps[:, 6], count + _WARM_UP, rng)
    return _orbit(maps, choices)[_WARM_UP:], choices[_WARM_UP:]


def random_choices(weights: Float[np.ndarray, " map"], count: int, rng: np.random.Generator) -> Int[np.ndarray, " n"]:
    return _choices(np.cumsum(weights) / weights.sum(), rng.random(count))


@compiled
def _choices(thresholds: Float[np.ndarray, " map"], draws: Float[np.ndarray, " n"]) -> Int[np.ndarray, " n"]:
    choices = np.zeros(len(draws), np.int32)
    for threshold in thresholds[:-1]:
        for index in range(len(draws)):
            choices[index] += draws[index] >= threshold
    return choices


@compiled
def _orbit(maps: Maps, choices: Int[np.ndarray, " point"]) -> Points:
    points = np.empty((len(choices), 2))
    # A fixed point is on the attractor already, so that slow maps leave no trail on their way to it.
    a, b, c, d, e, f, _ = maps[0]
    scale = (1 - a) * (1 - d) - b * c
    x, y = (((1 - d) * e + b * f) / scale, (c * e + (1 - a) * f) / scale) if scale else (0.0, 0.0)
    for index, chosen in enumerate(choices):
        across = maps[chosen, 0] * x + maps[chosen, 1] * y + maps[chosen, 4]
        x, y = across, maps[chosen, 2] * x + maps[chosen, 3] * y + maps[chosen, 5]
        points[index, 0], points[index, 1] = x, y
    return points


def even_points(
    matrices: Matrices, cells: int, may_creep: bool = False
) -> tuple[Points, Int[np.ndarray, " point"], Int[np.ndarray, " point"]]:
    """One point of the attractor in each cell that it meets, of a grid about `cells` across it.

    With each come the map that made it and the index of the earlier point that it was made from. The maps' fixed
    points are first, and are made from themselves. With `may_creep`, a slow map may take several steps within
    one cell, and so reaches its fixed point without shortcuts.
    """
    seeds = fixed_points(matrices)
    low, high = bounds(matrices)
    cell = max(float((high - low).max()), 1e-12) / cells
    columns, rows = ((high - low) / cell).astype(int) + 1
    return _flood(
        matrices, seeds, low, 1 / cell, np.zeros((rows, columns), np.uint8), 2 * (rows + columns - 2) * may_creep
    )


def bounds(matrices: Matrices) -> tuple[Float[np.ndarray, " 2"], Float[np.ndarray, " 2"]]:
    """The attractor's lowest and highest coordinates."""
    corners = hull(matrices)
    return corners.min(0), corners.max(0)


def hull(matrices: Matrices) -> Points:
    """The attractor's farthest point in each of 128 directions, in order around it."""
    turns = np.linspace(0, 2 * np.pi, 128, endpoint=False)
    return _farthest(matrices, fixed_points(matrices), np.column_stack([np.cos(turns), np.sin(turns)]))


@compiled
def _farthest(matrices: Matrices, seeds: Points, directions: Float[np.ndarray, "corner 2"]) -> Points:
    # The farthest points of the attractor are images of its farthest points.
    corners, reaches = np.zeros_like(directions), np.full(len(directions), -np.inf)
    sources = seeds
    for _ in range(200):
        is_settled = True
        for matrix in matrices:
            for source in sources:
                x = matrix[0, 0] * source[0] + matrix[0, 1] * source[1] + matrix[0, 2]
                y = matrix[1, 0] * source[0] + matrix[1, 1] * source[1] + matrix[1, 2]
                for index in range(len(directions)):
                    reach = x * directions[index, 0] + y * directions[index, 1]
                    if reach > reaches[index]:
                        is_settled &= reach - reaches[index] < 1e-5 * (reaches[0] + reaches[len(reaches) // 2])
                        reaches[index], corners[index, 0], corners[index, 1] = reach, x, y
        if is_settled:
            break
        sources = corners.copy()
    return corners


@compiled
def _flood(
    matrices: Matrices,
    seeds: Points,
    low: Float[np.ndarray, " 2"],
    scale: float,
    taken: UInt8[np.ndarray, "row column"],
    spare: int,
) -> tuple[Points, Int[np.ndarray, " point"], Int[np.ndarray, " point"]]:
    """Up to `spare` points may go in cells that are taken."""
    count, last_row, last_column = len(seeds), taken.shape[0] - 1, taken.shape[1] - 1
    # Memory that is never written to costs nothing.
    room = taken.size + count + spare
    points, makers, parents = np.empty((room, 2)), np.empty(room, np.int32), np.empty(room, np.int32)
    for index in range(count):
        points[index, 0], points[index, 1] = seeds[index, 0], seeds[index, 1]
        makers[index] = parents[index] = index
    done = 0
    while done < count:
        for maker in range(len(matrices)):
            x = (
                matrices[maker, 0, 0] * points[done, 0]
                + matrices[maker, 0, 1] * points[done, 1]
                + matrices[maker, 0, 2]
            )
            y = (
                matrices[maker, 1, 0] * points[done, 0]
                + matrices[maker, 1, 1] * points[done, 1]
                + matrices[maker, 1, 2]
            )
            column = min(max(int((x - low[0]) * scale), 0), last_column)
            row = min(max(int((y - low[1]) * scale), 0), last_row)
            is_creeping = 0.05 < (abs(x - points[done, 0]) + abs(y - points[done, 1])) * scale < 1 and spare > 0
            if is_creeping or not taken[row, column]:
                spare -= taken[row, column]
                taken[row, column] = 1
                points[count, 0], points[count, 1], makers[count], parents[count] = x, y, maker, done
                count += 1
        done += 1
    return points[:count], makers[:count], parents[:count]
