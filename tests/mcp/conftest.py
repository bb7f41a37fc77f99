import pytest

from tests.mcp.harness import SCHEMA, serving


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server with a schema, for the tests that need no store of their own."""
    folder = tmp_path_factory.mktemp("served")
    config = {"XDG_CONFIG_HOME": str(tmp_path_factory.mktemp("config"))}
    with serving(folder, env=config) as client:
        client.folder = folder
        client.data("set_schema", schema=SCHEMA)
        yield client
