import pytest

from tests.accounting.incident import Incident
from tests.postgres import cluster  # noqa: F401


@pytest.fixture
def incident(scratch):
    return Incident()
