"""No accident to the store costs its spare copy."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.released.calling import ask, do

STORE = Path(".ruleout/ledger.db")


@pytest.fixture(autouse=True)
def case():
    subprocess.run(["git", "init", "-q"], check=True)
    do("open bug --symptom fails", "observe --source production-logs --text tulip")


def spare_text():
    folder = Path(os.environ["XDG_STATE_HOME"])
    return "".join(file.read_text() for file in folder.rglob("*.case*"))


def test_a_store_of_no_bytes_is_restored():
    STORE.write_bytes(b"")
    assert "already exists" in ask("open bug --symptom fails")["error"]["message"]
    assert "tulip" in str(do("show E1"))


def test_an_older_store_does_not_overwrite_the_copy_and_redact_reaches_both():
    shutil.copy(STORE, "backup")
    do("observe --source production-logs --text walrus")
    shutil.copy("backup", STORE)
    do("observe --source production-logs --text orbit")
    assert all(word in spare_text() for word in ("tulip", "walrus", "orbit"))
    do("redact E1 --reason private")
    assert "tulip" not in spare_text() and "walrus" in spare_text()


def test_a_restored_checkpoint_rests_on_the_same_evidence():
    create = "checkpoint create --task work --confidence 0.9"
    first = do(create)["checkpoint_id"]
    do("observe --source production-logs --text walrus", create)
    shutil.rmtree(".ruleout")
    do("taint E2 --reason wrong")
    assert do("checkpoint find-valid")["checkpoint_id"] == first
