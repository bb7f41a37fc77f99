"""After a redaction the text is in no file that ruleout wrote, and everything still verifies."""

import json
import os
import re
import shutil
from itertools import count

import pytest

from ruleout.casework import sealing
from ruleout.errors import BadInput, Damage, NotFound
from ruleout.features.archive.import_ import import_
from ruleout.features.archive.redact import redact
from ruleout.features.archive.verify import verify
from ruleout.features.inspect.audit import audit
from ruleout.ledger import Draft
from ruleout.project import Project, store
from tests.sealing.stores import files_in, fill
from tests.sealing.story import CASE, FILES
from tests.story import MODEL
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
    ruleout("seal", "--share", "E4")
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


# Each `@` becomes a word that is typed nowhere else.
EVERY_KIND = [
    "open drops --symptom @ --where @ --when @ --who @ --not @ --compliance @",
    "scope --layer db-row --query @ --gap @",
    "observe --for symptom --source production-db --text @",
    "skip-model --would-check @ --may-miss @",
    "skip-model --reply 'yes, skip the model'",
    "assume build --claim @ --falsifier @",
    "observe --for build --source deployed-config --origin @ --verdict @ -- echo @",
    (
        "observe --source production-db --text @ --last-written @ --replay version=@,@"
        " --computation-method 'impossible: @' --baseline id=@,repo=same,trigger=@,config=same"
    ),
    "hypothesis slow --chain '@ -> b -> c -> d' --falsifier @ --observable @",
    "mark slow rejected --priority @ --rationale @ --consent @",
    "kind transport",
    "waive TC31 --reason @",
    "kind transport --off",
    "review --alternative @ --class caching=@ --equivalence @",
    "change @ --evidence E1",
    "change @ --outside",
    "note @ --doubt @ --next @",
    "taint E2 --reason @",
    "model model.toml",
    "record evidence --work-package-id drops --title raw --text @ --residual @",
    "close --inconclusive @",
]


@pytest.mark.slow
def test_what_outlives_a_redaction_is_named_and_every_reader_copes(story, scratch):
    numbers = count()

    def marked(text):
        return re.sub("@", lambda _: f"typed{next(numbers)}x", text)

    model = MODEL.replace("this checkout", "@").replace("a condition", "@")
    (scratch / "model.toml").write_text(marked(f"# @\n{model}"))
    for line in EVERY_KIND:
        story(marked(line))
    (scratch / "model.toml").unlink()
    with Project() as project:
        records = store(project).records("drops")
    named = set()
    for record in records:
        reply = story(f"redact {record.record_sha256} --reason leaked")
        kept = reply["kept"]
        assert not reply["inventory"]
        assert set(kept) <= ({"origin"} if "ruleout" in record.attributes else {*record.attributes})
        assert "typed" not in record.title + json.dumps(without(record.attributes, kept))
        named |= set(re.findall(r"typed\d+x", json.dumps(record.attributes)))
        for reader in ("status", "report", "verify"):
            story(reader)
        assert story("audit", None)["conditions"]
    for reader in ("log", "next", "list", "search typed", "matrix", "report --html page.html"):
        story.text(reader)
    left = re.findall(rb"typed\d+x", b"".join(files_in(scratch).values()))
    assert {word.decode() for word in left} == named
    assert len(named) == 2  # the name of an origin, and another client's attribute
    assert "cannot be erased: origin." in story.text("redact E2 --reason leaked")
    assert "cannot be erased" not in story.text("redact M2 --reason leaked")


def without(value, names):
    if not isinstance(value, dict):
        return value
    return {name: without(part, names) for name, part in value.items() if name not in names}


def test_importing_neither_brings_the_text_back_nor_keeps_it(accepted, scratch, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("teammate")
    ruleout("seal", "--share", "E4")
    earlier = shutil.copy(accepted / "case.jsonl", tmp_path_factory.mktemp("mail"))
    with Project() as project, Project(elsewhere) as teammate:
        import_(teammate, str(earlier))
        redact(project, "E4", reason="an address")
        assert import_(project, str(earlier)).added == 0
        assert import_(teammate, str(accepted)).added == 1
        assert holders(scratch) == holders(elsewhere) == set()


def test_a_bundle_that_cannot_be_rewritten_is_reported(accepted, scratch, project):
    ruleout("seal", "--share", "E4")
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


def test_a_page_in_the_folder_is_rewritten(accepted, scratch):
    ruleout("seal", "--share", "E4")
    ruleout("report", "--html", accepted / "report.html")
    assert "report.html" in holders(scratch)
    ruleout("redact", "E4", "--reason", "an address")
    assert holders(scratch) == set()


def test_a_mistaken_request_erases_nothing(accepted, project):
    with pytest.raises(BadInput, match="--reason"):
        redact(project, "E4", reason=" ")
    with pytest.raises(NotFound, match="unknown record 'E9'"):
        redact(project, "E9", reason="an address")
    assert store(project).count(CASE) == 9
