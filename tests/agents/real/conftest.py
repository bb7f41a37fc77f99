import pytest

from tests import npm
from tests.agents.real.harness import Agents


@pytest.fixture(scope="session")
def programs():
    """Before any test has a scratch home, since npm's cache lies in the real one."""
    return npm.installed(npm.AGENTS) / "node_modules/.bin"


@pytest.fixture
def agents(programs, tmp_path_factory):
    return Agents(programs, tmp_path_factory.mktemp("home"))
