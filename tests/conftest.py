import os
import tempfile

import pytest
from hypothesis import HealthCheck, settings

# Many random grammars draw nothing, and are passed over.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.filter_too_much]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["IFS_JAX_CACHE"] = folder
        yield


@pytest.fixture
def smoke_config():
    from configs import smoke

    return smoke.get_config()
