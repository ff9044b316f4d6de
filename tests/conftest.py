import gc
import os

import pytest
from hypothesis import HealthCheck, settings

# Every core has a worker, and BLAS's idle threads would spin on the others.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Imports and compilers make millions of objects that last, and Python would keep searching them for garbage.
gc.set_threshold(200_000)

# Many random grammars draw nothing, and are passed over.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.filter_too_much]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def shared_cache(request):
    """Workers and later runs share indexes and compiled code, apart from the user's own."""
    from ifs_jax.backend import set_up_program

    os.environ["IFS_JAX_CACHE"] = str(request.config.cache.mkdir("ifs-jax"))
    set_up_program()


@pytest.fixture
def smoke_config():
    from configs import smoke

    return smoke.get_config()
