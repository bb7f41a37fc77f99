import pytest

from tests.incidents.incident import Incident


@pytest.fixture
def case(scratch):
    return Incident()
