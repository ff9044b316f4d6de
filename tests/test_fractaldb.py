import numpy as np

from ifs_jax.data import fractaldb


def test_fractaldb_pictures_are_seeded_grey_and_reach_the_frame():
    category = fractaldb.sample_category(np.random.default_rng(1))
    first, again, other = (np.asarray(fractaldb.draw_instance(category, np.random.default_rng(s))) for s in (2, 2, 3))
    assert (first == again).all() and (first != other).any()
    assert set(np.unique(first)) == {0, 127}
    assert all(edge.any() for edge in (first[:3], first[-3:], first[:, :3], first[:, -3:]))
