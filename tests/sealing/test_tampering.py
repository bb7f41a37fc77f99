"""A real accepted case, and what a reviewer sees of each way to falsify it."""

import json
import os
import shutil
import subprocess

import pytest

import ruleout as api
from ruleout.casework import sealing
from ruleout.errors import Damage, NeedsUpgrade
from ruleout.features.archive.import_ import import_
from ruleout.features.archive.verify import verify
from ruleout.features.inspect.audit import audit
from ruleout.ledger import Draft, open_store
from ruleout.ledger.schemas import supplied
from ruleout.ledger.signing.bundles import write_bundle
from ruleout.ledger.signing.notes import Signer
from ruleout.ledger.verification import verify_store
from ruleout.project import Project, store
from tests.mcp.harness import serving
from tests.postgres import cluster, postgres_url  # noqa: F401
from tests.sealing.stores import files_in, unguarded
from tests.sealing.story import CASE
from tests.support import ruleout

LEDGER = ".ruleout/ledger.db"
BUNDLE = f"investigations/{CASE}/case.jsonl"

pytestmark = pytest.mark.usefixtures("accepted")


def run(operation, *words, **flags):
    with Project(case=CASE) as project:
        return operation(project, *words, **flags)


def labelled(label):
    with open_store(LEDGER) as ledger:
        return next(r for r in ledger.scan() if r.attributes["ruleout"]["label"] == label)


def rewrite(edit):
    """Write the whole store afresh, each record as `edit` gives it, with hashes that all hold."""
    with open_store(LEDGER) as old, open_store("new.db") as new:
        new.set_schema(old.schema(), None)
        moved = {}
        for record in old.scan():
            rules = old.schema()["types"][record.type]["links"]
            links = {
                name: moved[to] if isinstance(to, str) else [moved[each] for each in to]
                for name, to in supplied(rules, record.links).items()
                if not isinstance(to, str) or to in moved
            }
            draft = Draft(*record[1:6], links)
            if draft := edit(draft.attributes["ruleout"], draft):
                moved[record.record_sha256] = new.append(draft).record_sha256
        assert verify_store(new) == []
    os.replace("new.db", LEDGER)


def forged(edit):
    """The faults in a bundle of such a store, which the forger has signed."""
    rewrite(edit)
    with open_store(LEDGER) as ledger, open("forged.jsonl", "w") as file:
        file.write(write_bundle(ledger, CASE, Signer("ruleout"))[0])
    return [fault.message for fault in run(verify, "forged.jsonl").faults]


def tc30():
    return run(audit, only=["TC30"]).conditions[0].result


def test_a_reviewer_needs_only_the_bundle_and_leaves_nothing_behind(tmp_path_factory):
    desk = tmp_path_factory.mktemp("desk")
    shutil.copyfile(BUNDLE, desk / "case.jsonl")
    key = run(sealing.seal_of, CASE).key
    done = ruleout("verify", "case.jsonl", "--key", key, cwd=desk)
    assert (done.returncode, done.stderr) == (0, "")
    assert f"signed by: {key} (named by --key)" in done.stdout
    assert "solver: 4 verdicts computed again" in done.stdout
    assert "audit: passes; accepted full_queue (confirmed)" in done.stdout
    assert os.listdir(desk) == ["case.jsonl"]


def test_a_clone_with_crlf_verifies_audits_and_restores(scratch):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "core.autocrlf=true"]
    for words in ("init -q", "add investigations", "commit -qm case", "clone -q . clone"):
        subprocess.run([*git, *words.split()], check=True, capture_output=True)
    assert b"\r\n" in (scratch / "clone" / BUNDLE).read_bytes()
    with Project("clone", case=CASE) as clone:
        assert verify(clone).seals[0].recheck.cause == ["full_queue"]
        assert audit(clone, strict=True).ok
        assert not (scratch / "clone/.ruleout").exists()
        assert import_(clone, BUNDLE).added == 9
        assert verify(clone).ok
        assert audit(clone, strict=True).ok


def test_an_edited_record_is_named_by_label_and_hash():
    target = labelled("E3")
    unguarded(LEDGER, f"UPDATE records SET text = 'timeout' WHERE position = {target.position}")
    done = ruleout("verify")
    assert done.returncode == 1
    assert f"FAULT {CASE} E3 {target.record_sha256}: text_sha256 does not match" in done.stdout


def test_a_store_rewritten_whole_fails_against_its_seal(accepted):
    first, before = labelled("R1"), files_in(accepted)
    rewrite(lambda own, draft: draft._replace(text=draft.text.replace("no waits", "no trouble")))
    (fault,) = run(verify).faults
    assert (fault.label, fault.record) == ("R1", first.record_sha256)
    assert "rewritten" in fault.message
    assert tc30() == "fail"
    with pytest.raises(Damage, match="would hide that"):
        run(api.seal)
    assert files_in(accepted) == before
    assert run(verify, BUNDLE).ok


def test_a_store_rolled_back_fails_until_the_bundle_restores_it():
    shutil.copyfile("older.db", LEDGER)
    (fault,) = run(verify).faults
    assert (fault.label, fault.next) == ("E4", f"ruleout import {BUNDLE}")
    assert tc30() == "fail"
    with pytest.raises(Damage, match="older copy"):
        run(api.seal)
    assert run(import_, BUNDLE)[1:3] == (3, 6)
    assert run(verify).ok


@pytest.mark.parametrize("has_store", [True, False])
def test_an_edited_bundle_fails_everywhere(accepted, has_store):
    target = labelled("E3").record_sha256
    file = accepted / "case.jsonl"
    file.write_text(file.read_text().replace('locks.log\\", \\"folder', 'other.log\\", \\"folder'))
    if not has_store:
        shutil.rmtree(".ruleout")
        with pytest.raises(Damage, match=target):
            run(audit)
    for result in (run(verify), run(verify, BUNDLE)):
        assert target in result.faults[0].message
    with pytest.raises(Damage, match=target):
        run(import_, BUNDLE)


def test_a_swapped_key_is_shown_and_fails_where_a_key_is_demanded(accepted):
    honest, note = run(sealing.seal_of, CASE).key, (accepted / "seal").read_text()
    swapped = run(api.seal)
    assert swapped.previous_key == honest
    for words in ((), (BUNDLE,)):
        assert run(verify, *words).seals[0].key == swapped.key
        assert not run(verify, *words, key=[honest]).ok
        assert run(verify, *words, key=[honest, swapped.key]).ok
    # The honest key over the forger's signature, then the honest seal by the forger's bundle.
    (accepted / "seal").write_text((accepted / "seal").read_text().replace(swapped.key, honest))
    assert "not signed by" in run(verify, key=[honest]).faults[0].message
    (accepted / "seal").write_text(note)
    shutil.rmtree(".ruleout")
    assert "is not the bundle" in run(verify, key=[honest]).faults[0].message


def test_a_faithful_rewrite_is_a_valid_bundle_so_only_the_key_tells():
    assert forged(lambda own, draft: draft) == []


def test_a_signed_verdict_that_the_solver_does_not_give_fails():
    def edit(own, draft):
        if own["label"] == "E3":
            own["outcome"] = "found"
        return draft

    assert "E3: the recorded candidates is not what the solver gives" in forged(edit)


def test_a_signed_acceptance_that_the_record_does_not_support_fails():
    faults = forged(lambda own, draft: own["label"] != "V1" and draft)
    assert faults[0].startswith("it is accepted, yet TC7 alternative-weighed does not pass")


@pytest.mark.parametrize("odd", [None, 7, "x", [], {"a": []}], ids=json.dumps)
@pytest.mark.parametrize(("label", "key"), [("M1", "checks"), ("E4", "solved"), ("D1", "cause")])
def test_signed_nonsense_fails_without_a_crash(label, key, odd):
    def edit(own, draft):
        if own["label"] == label:
            own[key] = odd
        return draft

    if key == "solved" and odd == {"a": []}:
        # A made-up field cannot be told from one that a newer ruleout wrote.
        with pytest.raises(NeedsUpgrade):
            forged(edit)
    else:
        assert forged(edit)


def test_a_case_moves_to_postgresql_under_its_seal(postgres_url):  # noqa: F811
    with Project(store=postgres_url, case=CASE) as team:
        assert import_(team, LEDGER).added == 9
        assert [(each.size, each.bundle) for each in verify(team).seals] == [(9, None)]
        assert verify(team).ok
        assert audit(team, strict=True).ok
        assert store(team).last(CASE).record_sha256 == labelled("D1").record_sha256


def test_a_case_is_audited_through_a_server(scratch, monkeypatch):
    with serving(scratch) as client:
        monkeypatch.setenv("HASHHARNESS_HTTP_URL", client.url)
        with Project(store="absent.db", case=CASE) as reader:
            os.unlink(BUNDLE)
            assert audit(reader, strict=True).ok
            unguarded(LEDGER, "UPDATE records SET text = 'x' WHERE position = 5")
            with pytest.raises(Damage, match="TC30"):
                audit(reader)


def test_an_open_case_verifies_and_is_said_to_claim_nothing():
    os.replace("older.db", LEDGER)
    shutil.rmtree("investigations")
    run(api.export, "open.jsonl")
    done = ruleout("verify", "open.jsonl")
    assert done.returncode == 0
    assert "conditions unmet; the case is open and claims no cause" in done.stdout
