import gc

import pytest
from hypothesis import settings
from qgis.core import QgsDataProvider, QgsMapLayer
from qgis.PyQt import sip

from tools import SHARED_DATA, headless

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def close_layers_before_qgis(qgis_app):
    """A layer that a traceback keeps until GDAL has shut down would crash the interpreter at exit."""
    yield
    gc.collect()
    for held in gc.get_objects():
        if issubclass(type(held), QgsMapLayer | QgsDataProvider) and not sip.isdeleted(held) and sip.ispyowned(held):
            sip.delete(held)


@pytest.fixture(scope="session")
def run(qgis_app, qgis_processing):
    """`processing.run` for an AirForm algorithm."""
    return headless.run


@pytest.fixture(scope="session")
def shared():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the data that is not shipped")
    return SHARED_DATA
