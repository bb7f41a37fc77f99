import shutil

import pytest

from tests.sealing.story import STEPS, investigate


@pytest.fixture(scope="package")
def investigated(tmp_path_factory):
    """The accepted case, with a copy of its store from before the last check."""
    folder = tmp_path_factory.mktemp("investigated")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("RULEOUT_STORE", "RULEOUT_CASE", "HASHHARNESS_HTTP_URL"):
            patch.delenv(name, raising=False)
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("signer")))
        patch.chdir(folder)
        investigate(STEPS[:-3])
        shutil.copyfile(".ruleout/ledger.db", "older.db")
        investigate(STEPS[-3:])
    return folder


@pytest.fixture
def accepted(investigated, scratch):
    """The accepted case in this test's folder. Someone else's key sealed it."""
    shutil.copytree(investigated, scratch, dirs_exist_ok=True)
    return scratch / "investigations/lost-orders"
