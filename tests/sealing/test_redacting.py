"""After a redaction the text is in no file that ruleout wrote, and everything still verifies."""

import json
import os
import shutil

import pytest

from ruleout.errors import BadInput, Damage, NotFound
from ruleout.ledger import Draft
from ruleout.ops import sealing
from ruleout.ops.auditing import audit
from ruleout.ops.importing import import_
from ruleout.ops.project import Project, store
from ruleout.ops.redacting import redact
from ruleout.ops.verifying import verify
from tests.sealing.stores import files_in, fill
from tests.sealing.story import CASE, FILES
from tests.support import ruleout

SECRET = "ada.quince"


@pytest.fixture
def project():
    with Project() as opened:
        yield opened


def holders(scratch, text=SECRET):
    found = (path for path, data in files_in(scratch).items() if text.encode() in data)
    return {path.name for path in found} - {*FILES, "older.db"}


def test_the_text_is_gone_and_the_case_still_stands(accepted, scratch, project):
    assert {"ledger.db", "case.jsonl", "evidence-log.md"} <= holders(scratch)
    older = (accepted / "seal").read_text()
    store(project)  # another process has the store open, so its log is not removed on exit
    done = ruleout("redact", "queue_log", "--reason", "a customer's address", "--json")
    assert json.loads(done.stdout)["erased"] == "E4"
    assert holders(scratch) == set()
    assert verify(project).ok
    assert audit(project, strict=True).ok
    again = verify(project, str(accepted)).seals[0].recheck
    assert (again.verdicts, again.redacted, again.failing) == (4, ["E4"], [])
    (accepted / "seal").write_text(older)
    (accepted / "case.jsonl").unlink()
    result = verify(project)
    assert (result.ok, result.seals[0].size, result.seals[0].unsealed) == (True, 9, 1)


def test_a_redacted_model_is_reported_as_not_recomputable(accepted, project):
    redact(project, "M1", reason="internal host names")
    done = ruleout("verify", accepted / "case.jsonl")
    assert done.returncode == 0
    assert "solver: 0 verdicts" in done.stdout
    assert "not recomputable, since the model is redacted: M1, E2, E3, E4" in done.stdout


def test_every_record_can_be_redacted_and_a_repeat_adds_nothing(accepted, project):
    hashes = [record.record_sha256 for record in store(project).scan()]
    notices = [redact(project, sha, reason="all of it").id for sha in [*hashes, hashes[0]]]
    assert notices == [*(f"N{n}" for n in range(1, 10)), "N1"]
    assert verify(project).ok
    assert verify(project, str(accepted)).ok


def test_importing_neither_brings_the_text_back_nor_keeps_it(accepted, scratch, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("teammate")
    earlier = shutil.copy(accepted / "case.jsonl", tmp_path_factory.mktemp("mail"))
    with Project() as project, Project(elsewhere) as teammate:
        import_(teammate, str(earlier))
        redact(project, "E4", reason="an address")
        assert import_(project, str(earlier)).added == 0
        assert import_(teammate, str(accepted)).added == 1
        assert holders(scratch) == holders(elsewhere) == set()


def test_a_bundle_that_cannot_be_rewritten_is_reported(accepted, scratch, project):
    (accepted / "seal").write_text("<<<<<<< HEAD\n")
    with pytest.raises(Damage, match="E4 is erased from the store, but files"):
        redact(project, "E4", reason="an address")
    assert holders(scratch) == {"case.jsonl"}
    (accepted / "seal").unlink()
    redact(project, "E4", reason="an address")
    assert holders(scratch) == set()


def test_the_bundle_of_a_case_that_links_to_the_record_is_rewritten_too(scratch, project):
    ledger = fill(fill(store(project, create=True)), "lift")
    leak = ledger.append(Draft("HypothesisEvent", "lift", "", SECRET, {}, {})).record_sha256
    ledger.append(Draft("Evidence", "kiln", "", "borrowed", {}, {"parentHypEvent": leak}))
    sealing.seal_case(project, "kiln")
    assert "case.jsonl" in holders(scratch)
    assert redact(project, leak[:12], reason="a name").rewritten == [
        "investigations/kiln/case.jsonl"
    ]
    assert holders(scratch) == set()
    assert verify(project).ok


def test_a_checkpoint_is_redacted_by_its_id(scratch, project):
    made = ruleout("checkpoint", "create", "--task", f"mail {SECRET}", "--confidence", 0.9)
    assert made.returncode == 0, made.stderr
    (name,) = os.listdir(".praescientia/checkpoints")
    assert name in holders(scratch)
    redact(project, name.removesuffix(".json"), reason="a name")
    assert holders(scratch) == set()
    assert verify(project).ok


def test_a_page_that_still_holds_the_text_is_named_with_its_remedy(accepted, scratch):
    ruleout("report", "--html", accepted / "report.html")
    reply = ruleout("redact", "E4", "--reason", "an address").stdout
    assert holders(scratch) == {"report.html"}
    ruleout(*reply.split("next: ruleout ")[1].split())
    assert holders(scratch) == set()


def test_a_mistaken_request_erases_nothing(accepted, project):
    with pytest.raises(BadInput, match="--reason"):
        redact(project, "E4", reason=" ")
    with pytest.raises(NotFound, match="unknown record 'E9'"):
        redact(project, "E9", reason="an address")
    assert store(project).count(CASE) == 9
