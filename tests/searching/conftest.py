import pytest

from tests.proof.conftest import seeded_coin  # noqa: F401
from tests.searching.histories import History


@pytest.fixture
def repo(scratch):
    return History(scratch)
