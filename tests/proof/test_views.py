"""The views that reviewers read must say what the records do, whichever ruleout wrote them."""

import shutil
import tarfile
from pathlib import Path

import pytest

from ruleout.casework.cases import load
from ruleout.project import Project
from ruleout.reports import markdown
from ruleout.reports.references import REPORT, VIEWS
from ruleout.reports.view_digest import stamped
from tests.proof.bugs import edit, opened, proved
from tests.released.calling import FROZEN

FOLDER = Path("investigations/total")


def complaints(story, case="total"):
    """What each of the four checks says. They must agree."""
    recheck = story(f"recheck {case} --trust --budget 0.001", None)["cases"][0]
    found = [recheck["notes"] if recheck["result"] == "damaged" else []]
    for line in ("verify", f"verify investigations/{case}/case.jsonl"):
        found.append([fault["message"] for fault in story(line, None)["faults"]])
    audit = story(f"audit --strict --case {case}", None)
    assert all(each == audit["view_faults"] for each in found)
    assert not (audit["ok"] and audit["view_faults"])
    return " ".join(audit["view_faults"])


@pytest.fixture
def accepted(story):
    proved(story)("accept")
    return story


@pytest.fixture
def released(story):
    """One case as the release committed it, with no store."""
    with tarfile.open(FROZEN / "project.tar.xz") as archive:
        own = [each for each in archive if "investigations/confirmed/" in each.name]
        for each in own:
            Path(each.name).parent.mkdir(parents=True, exist_ok=True)
            Path(each.name).write_bytes(archive.extractfile(each).read())
    return story


@pytest.mark.slow
@pytest.mark.parametrize("has_store", [True, False])
def test_a_cause_rewritten_in_any_view_is_caught(accepted, has_store):
    if not has_store:
        shutil.rmtree(".ruleout")
        shutil.rmtree(".git")  # and with it the spare copy
    assert complaints(accepted) == ""
    for name in VIEWS:
        edit("fix", "cosmic rays", FOLDER / name)
        assert complaints(accepted) == f"{FOLDER / name} was edited by hand."
        accepted(accepted("verify", 1)["faults"][0]["next"])
    assert complaints(accepted) == ""


def test_the_stamp_cannot_be_dropped_passed_or_made_anew(accepted):
    text = (FOLDER / REPORT).read_text()
    body = text.rpartition("[ruleout-view]")[0]
    with Project() as project:
        forged = stamped(load(project).state, "**Root cause: cosmic rays.**\n")
    for edited in (body, f"{text}\nIn truth it was cosmic rays.\n", "Cosmic rays.\n", forged):
        (FOLDER / REPORT).write_text(edited)
        assert REPORT in complaints(accepted)


def test_a_view_as_an_editor_saves_it_is_the_same_view(accepted):
    accepted("materialize")
    for name in VIEWS:
        text = (FOLDER / name).read_text().replace("\n", " \r\n").rstrip()
        (FOLDER / name).write_text(text, encoding="utf-8-sig", newline="")
    assert complaints(accepted) == ""


def test_another_layout_does_not_make_a_view_damaged(accepted, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(markdown, "document", lambda blocks: "# It was fix, say the runs\n")
        assert complaints(accepted) == ""
        accepted("materialize")
    assert (FOLDER / REPORT).read_text().startswith("# It was fix")
    assert complaints(accepted) == ""


def test_an_older_view_stands_until_its_claim_is_overtaken(accepted):
    old = (FOLDER / REPORT).read_text()
    accepted('note "it began in March"')
    (FOLDER / REPORT).write_text(old)
    assert complaints(accepted) == ""
    accepted('taint E2 --reason "the wrong build"')
    (FOLDER / REPORT).write_text(old)
    assert "is out of date" in complaints(accepted)


def test_a_branch_that_is_behind_the_store_verifies(accepted, tmp_path_factory):
    kept = shutil.copytree(FOLDER, tmp_path_factory.mktemp("branch") / "total")
    accepted('taint E2 --reason "the wrong build"')
    shutil.copytree(kept, FOLDER, dirs_exist_ok=True)
    assert complaints(accepted) == ""


def test_a_verdict_that_the_bundle_lacks_is_caught(story, tmp_path_factory):
    proved(story)("seal")
    kept = shutil.copytree(FOLDER, tmp_path_factory.mktemp("branch") / "total")
    story("accept")
    for name in ("seal", "case.jsonl"):
        shutil.copy(kept / name, FOLDER)
    assert "records that are not here" in story("recheck", 1)["cases"][0]["notes"][0]


def test_output_that_looks_like_a_view_is_no_claim(story):
    fake = '**Root cause: x.** Verdict: **confirmed**.\n[ruleout-view]: # "accepted at 0, sha256 0"'
    Path("fake").write_text(fake)
    opened(story, "cat fake; exit 1")('close --inconclusive "no idea"')
    story("seal --share E1")
    story("materialize")
    assert fake in (FOLDER / "evidence-log.md").read_text()
    assert complaints(story) == ""


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        *((name, "Root cause: queue", "Root cause: lock") for name in VIEWS),
        (REPORT, "**Root cause: queue.**", "The cause was lock."),
        (REPORT, "**confirmed**", "**partial**"),
    ],
)
def test_a_released_view_is_read_for_its_cause(released, name, old, new):
    assert complaints(released, "confirmed") == ""
    edit(old, new, f"investigations/confirmed/{name}")
    assert name in complaints(released, "confirmed")
