"""The orders in which a turtle may have drawn a graph. Grammars repeat themselves, so predictable walks lead."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Complex, Float, Int
from scipy.spatial import KDTree

from ifs_jax.families.lsystem.discovery.compiling import entry, helper
from ifs_jax.families.lsystem.discovery.graph import Graph

# In pixels. Corners this near may be one, or may have been given each other's strokes.
_TOUCHING = 1.0
# The weights of strokes that are drawn one to four times, when anti-aliased edges add up.
_WEIGHTS, _WEIGHT_ERROR = np.array([1.0, 1.11, 1.17, 1.2]), 0.035
# In bits: the most that a stroke's weight can say, the price of a retracing, and that of one still to come.
_MOST_WEIGHT_BITS, _RETRACE_BITS, _DETOUR_BITS = 4.0, 1.5, 4.0
_BEAM_BITS, _BEAM_WORK, _WIDEST_BEAM = 24.0, 4e6, 600
_MOST_STEPS_A_STROKE = 3


class Walk(NamedTuple):
    """`bits` is what it takes to tell this walk."""

    headings: Int[np.ndarray, " step"]
    starts: Complex[np.ndarray, " step"]
    is_closed: bool
    bits: float


def likeliest_walks(graph: Graph, count: int) -> list[Walk]:
    """Each passes over every stroke. A dart is a stroke in one direction: 2i is stroke i forwards, and 2i + 1 back."""
    tails = graph.strokes[:, :2].ravel()
    heads = graph.strokes[:, 1::-1].ravel()
    headings = ((graph.strokes[:, 2:] + [0, graph.full_turn // 2]) % graph.full_turn).ravel()
    places = np.column_stack([graph.corners.real, graph.corners.imag])
    following = KDTree(places[tails]).query_ball_point(places[heads], _TOUCHING / abs(graph.scale))
    onward = np.full((len(tails), max(map(len, following)) + 1), -1)
    for dart, others in enumerate(following):
        onward[dart, : len(others)] = others

    misfits = _weight_bits(graph.weights)
    # What the next pass over a stroke costs, after none to three. The first is free, so that all walks pay alike.
    passes = np.pad(np.diff(misfits), ((0, 0), (1, 0))) + _RETRACE_BITS * np.array([0, 1, 1.5, 3])
    is_odd = np.array([len(others) % 2 for others in following], bool)[np.arange(len(tails)) ^ 1]
    width = int(np.clip(_BEAM_WORK / len(graph.strokes) ** 2, 4, _WIDEST_BEAM))
    # A walk that starts at an even corner must retrace, unless all are even. It is then closed, and starts anywhere.
    firsts = np.where(is_odd, 0, _RETRACE_BITS) if is_odd.any() else np.where(np.arange(len(tails)) < 2, 0, np.inf)
    found = _beam_search(onward, headings, graph.full_turn, firsts, passes, width)

    walks: dict[bytes, Walk] = {}
    for bits, darts in sorted(found, key=lambda each: each[0]):
        is_closed = darts[0] in following[darts[-1]]
        for way in (darts, darts[::-1] ^ 1):
            turns = np.diff(headings[way]) % graph.full_turn
            # A mirrored or turned walk has the same grammar.
            key = min(turns.tobytes(), (-turns % graph.full_turn).tobytes())
            walks.setdefault(key, Walk(headings[way], graph.corners[tails[way]], is_closed, bits))
        if len(walks) >= count:
            break
    return list(walks.values())


def _weight_bits(weights: Float[np.ndarray, " stroke"]) -> Float[np.ndarray, "stroke 4"]:
    """How unlikely each stroke's weight is if it was drawn one to four times, at the likeliest weight for once."""
    ratios = weights[:, None] / np.quantile(weights, np.linspace(0.03, 0.6, 20))[:, None, None]
    bits = np.minimum(((np.clip(ratios, 0.9, _WEIGHTS[-1]) - _WEIGHTS) / _WEIGHT_ERROR) ** 2, _MOST_WEIGHT_BITS)
    return bits[(bits + 0.4 * np.arange(4)).min(2).sum(1).argmin()]


@entry()
def _beam_search(
    onward: Int[np.ndarray, "dart choice"],
    headings: Int[np.ndarray, " dart"],
    full_turn: int,
    firsts: Float[np.ndarray, " dart"],
    passes: Float[np.ndarray, "stroke 4"],
    width: int,
) -> list[tuple[float, Int[np.ndarray, " step"]]]:
    stroke_count = len(passes)
    longest = min(_MOST_STEPS_A_STROKE * stroke_count, stroke_count + 200)
    chosen = np.argsort(firsts)[: min(width, np.isfinite(firsts).sum())]
    # Each walk's darts and turns, and for each earlier step how long the turns before it agree with the latest ones,
    # as they are and mirrored.
    pasts = np.zeros((len(chosen), 4, longest), np.int16)
    visits, bits = np.zeros((len(chosen), stroke_count), np.int8), firsts[chosen]
    for walk, dart in enumerate(chosen):
        pasts[walk, 0, 0], visits[walk, dart // 2] = dart, 1
    found = [(0.0, np.zeros(0, np.int64))][:0]
    votes, queue, best = np.empty(full_turn), np.empty((2, len(onward)), np.int64), np.inf
    for step in range(1, longest):
        options = [(0.0, 0.0, 0, 0, 0)][:0]
        for walk in range(len(bits)):
            _count_votes(pasts[walk], step, votes)
            last, total = pasts[walk, 0, step - 1], votes.sum()
            for dart in onward[last]:
                if dart < 0:
                    break
                turn = (headings[dart] - headings[last]) % full_turn
                cost = bits[walk] - np.log2(votes[turn] / total) + passes[dart // 2, min(visits[walk, dart // 2], 3)]
                visits[walk, dart // 2] += 1
                left, detour = _still_to_do(onward, visits[walk], dart, queue)
                visits[walk, dart // 2] -= 1
                options.append((cost + 2 * left + _DETOUR_BITS * detour, cost, walk, dart, left))
        ranks = np.array([option[0] for option in options])
        kept = np.argsort(ranks)[: min(width, (ranks < min(ranks.min(), best) + _BEAM_BITS).sum())]
        if not len(kept):
            break
        parents = np.array([options[option][2] for option in kept])
        pasts, visits, bits = pasts[parents], visits[parents], np.empty(len(kept))
        for walk, option in enumerate(kept):
            _, bits[walk], _, dart, left = options[option]
            _extend(
                pasts[walk], step, dart, (headings[dart] - headings[pasts[walk, 0, step - 1]]) % full_turn, full_turn
            )
            visits[walk, dart // 2] = min(visits[walk, dart // 2] + 1, 100)
            if left == 0:
                found.append((bits[walk], pasts[walk, 0, : step + 1].astype(np.int64)))
                best = min(best, bits[walk])
    return found


@helper
def _count_votes(past: Int[np.ndarray, "4 step"], step: int, votes: Float[np.ndarray, " turn"]) -> None:
    """Each earlier turn votes for itself and its mirror image, the more the longer its past is like the present."""
    votes[:] = (1 + step / 4) / len(votes)
    for earlier in range(1, step):
        turn, same, mirrored = past[1, earlier], 1.0 + past[2, earlier - 1], 1.0 + past[3, earlier - 1]
        votes[turn] += 0.3 * same * same * same
        votes[len(votes) - turn if turn else 0] += 0.2 * mirrored * mirrored * mirrored


@helper
def _extend(past: Int[np.ndarray, "4 step"], step: int, dart: int, turn: int, full_turn: int) -> None:
    past[0, step], past[1, step], mirrored = dart, turn, -turn % full_turn
    for earlier in range(step - 1, 0, -1):
        past[2, earlier] = past[2, earlier - 1] + 1 if past[1, earlier] == turn else 0
        past[3, earlier] = past[3, earlier - 1] + 1 if past[1, earlier] == mirrored else 0


@helper
def _still_to_do(
    onward: Int[np.ndarray, "dart choice"],
    visits: Int[np.ndarray, " stroke"],
    dart: int,
    queue: Int[np.ndarray, "2 dart"],
) -> tuple[int, int]:
    """How many strokes are not yet drawn, and how many drawn ones lie on the way to the furthest of those."""
    left = (visits == 0).sum()
    is_seen, unreached, detour = np.zeros(len(visits), np.bool_), left, 0
    queue[0, 0], near, far = dart, 1, 0
    while unreached and near + far:
        if near == 0:
            for place in range(far):
                queue[0, place] = queue[1, place]
            near, far, detour = far, 0, detour + 1
        near -= 1
        for other in onward[queue[0, near]]:
            if other < 0:
                break
            if not is_seen[other // 2]:
                is_seen[other // 2] = True
                if visits[other // 2]:
                    queue[1, far], far = other, far + 1
                else:
                    queue[0, near], near, unreached = other, near + 1, unreached - 1
    return left, detour
