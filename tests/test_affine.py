import numpy as np
import pytest

from ifs_jax.data import fractaldb
from ifs_jax.systems.attractor import chaos_game


def test_chaos_game_stays_on_the_sierpinski_triangle():
    maps = np.array([[0.5, 0, 0, 0.5, x, y, 1] for x, y in ((0, 0), (0.5, 0), (0, 0.5))])
    x, y = (chaos_game(maps, 20_000, np.random.default_rng(0))[0].T * 64).astype(int)
    assert not (x & y).any()
    assert len(set(zip(x, y, strict=True))) == 3**6


def test_maps_are_chosen_by_their_probabilities():
    maps = np.array([[0.1, 0, 0, 0.1, 0, 0, 0.8], [0.1, 0, 0, 0.1, 1, 0, 0.2]])
    assert (chaos_game(maps, 20_000, np.random.default_rng(0))[0][:, 0] > 0.5).mean() == pytest.approx(0.2, abs=0.01)


def test_fractaldb_pictures_are_seeded_grey_and_reach_the_frame():
    category = fractaldb.sample_category(np.random.default_rng(1))
    first, again, other = (np.asarray(fractaldb.draw_instance(category, np.random.default_rng(s))) for s in (2, 2, 3))
    assert (first == again).all() and (first != other).any()
    assert set(np.unique(first)) == {0, 127}
    assert all(edge.any() for edge in (first[:3], first[-3:], first[:, :3], first[:, -3:]))
