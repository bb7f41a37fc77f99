import os

import pytest

from tests.support import RULEOUT


@pytest.fixture(autouse=True)
def own_home(scratch, tmp_path_factory, monkeypatch):
    """No test sees the user's agent settings, and no launcher looks for the usual server."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("PATH", os.path.dirname(RULEOUT) + os.pathsep + os.environ["PATH"])
    monkeypatch.setenv("HASHHARNESS_HTTP_URL", "")
    monkeypatch.delenv("RULEOUT_HOLD_EDITS", raising=False)
