import os
import signal

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, which the tests' processes would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that asks for PostgreSQL or a browser, by fixture or by parameter, needs no mark."""
    for item in items:
        parameters = item.name.partition("[")[2]
        if {"cluster", "browser"} & set(item.fixturenames) or "postgres" in parameters:
            item.add_marker(pytest.mark.outside)


@pytest.fixture(autouse=True, scope="session")
def state_home(tmp_path_factory):
    """Fixtures that outlive one test open cases too, whose copies must not reach the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def scratch(tmp_path, tmp_path_factory, monkeypatch):
    """Every test runs in an empty folder, with its own config and none of the user's settings."""
    for name in list(os.environ):
        if (
            name.endswith("_PROJECT_DIR")
            or name.startswith(("HASHHARNESS_", "GIT_", "GITHUB_", "CI_"))
            or name in ("RULEOUT_STORE", "RULEOUT_CASE", "CODEX_SANDBOX_NETWORK_DISABLED")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def unmeasured(monkeypatch):
    """For a test of what a process imports, to which measuring coverage would add."""
    monkeypatch.delenv("COVERAGE_PROCESS_CONFIG", raising=False)


@pytest.fixture
def story(scratch):
    from tests.story import Story

    return Story()
