import pytest

from tests.switching.project import Project


@pytest.fixture
def project(scratch, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return Project(scratch / "my project")
