import pytest

from tests.handover.team import Team
from tests.proof.conftest import seeded_coin  # noqa: F401


@pytest.fixture
def team(scratch, monkeypatch):
    return Team(scratch, monkeypatch)
