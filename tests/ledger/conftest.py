import pytest

from ruleout.ledger import open_store
from tests.ledger.stories import SCHEMA
from tests.postgres import cluster, postgres_url  # noqa: F401


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "a folder?" / "ledger #1.db")


@pytest.fixture
def blank(location):
    with open_store(location) as store:
        yield store


@pytest.fixture
def store(blank):
    blank.set_schema(SCHEMA, None)
    return blank


@pytest.fixture
def source(tmp_path):
    """Another store, always on SQLite, with the same types under a chain of its own."""
    with open_store(str(tmp_path / "source.db")) as other:
        other.set_schema(SCHEMA, None)
        yield other
