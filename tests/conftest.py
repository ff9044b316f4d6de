import os
import tempfile

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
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
