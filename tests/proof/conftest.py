import random
from pathlib import Path

import pytest

from tests.proof.bugs import commit, git


@pytest.fixture(autouse=True)
def seeded_coin(monkeypatch):
    """A real coin calls an idle change a help once in 100, which would fail a test as often."""
    coin = random.Random(12)
    monkeypatch.setattr("ruleout.running.loop.SystemRandom", lambda: coin)


@pytest.fixture
def clone(tmp_path_factory, monkeypatch):
    """Commit all, and go on as another person, in a shallow clone."""

    def make(*options):
        commit()
        home = tmp_path_factory.mktemp("a reviewer")
        git("clone", "-q", "--depth=1", *options, Path.cwd().as_uri(), str(home / "clone"))
        monkeypatch.chdir(home / "clone")
        monkeypatch.setenv("XDG_CONFIG_HOME", str(home))

    return make
