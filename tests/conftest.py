import pytest
from hypothesis import settings

from tools import SHARED_DATA, headless

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def run(qgis_app, qgis_processing):
    """`processing.run` for an AirForm algorithm."""
    return headless.run


@pytest.fixture(scope="session")
def shared():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the data that is not shipped")
    return SHARED_DATA
