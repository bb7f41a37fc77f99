import random

import pytest


@pytest.fixture(autouse=True)
def seeded_coin(monkeypatch):
    """A real coin calls an idle change a help once in 100, which would fail a test as often."""
    coin = random.Random(12)
    monkeypatch.setattr("ruleout.casework.campaigns.campaign.SystemRandom", lambda: coin)
