"""What the page says would reopen a case is what a real taint does."""

import shutil
from pathlib import Path

import pytest

from ruleout.casework import verdicts
from ruleout.casework.cases import load
from ruleout.casework.fragility import single_points
from ruleout.casework.publishing import report_data_of
from ruleout.project import Project
from ruleout.reports.html import report_page
from tests.reports import cases


def preview(**limits):
    with Project() as project:
        case = load(project)
        report_data = report_data_of(case)
        breaks = single_points(case, report_data, **limits)
        return breaks, report_page(report_data, breaks)


def duplicated(story):
    """The symptom and one rival's check are each seen twice, and E8 is background reading."""
    story.confirmed().look()
    story.model()
    story.run_all()("run lock_seen")
    story('observe --source document --text "the runbook"')
    story.reviewed()("accept")


@pytest.mark.slow
@pytest.mark.parametrize("make", [cases.accepted, cases.by_hand, duplicated])
def test_each_preview_agrees_with_a_real_taint(story, make, tmp_path_factory, monkeypatch):
    make(story)
    before, original = story("log"), Path.cwd()
    breaks, _ = preview()
    assert story("log") == before
    assert set(breaks) == {e["id"] for e in before["events"] if e["type"] == "Evidence"}
    for label, broken in breaks.items():
        copy = shutil.copytree(original, tmp_path_factory.mktemp("trial") / "case")
        monkeypatch.chdir(copy)
        assert (story(f"taint {label} --reason trial")["state"] == "open") == bool(broken), label
        with Project() as project:
            assert load(project).state.entries[-1].facts.get("reopens", []) == broken


def test_an_observation_that_another_duplicates_does_not_reopen_it(story):
    duplicated(story)
    breaks, page = preview()
    assert [label for label, broken in breaks.items() if broken] == ["E3", "E4", "E6"]
    assert "The verdict would stand without any one of" in page and "Not computed" not in page


def test_with_no_time_the_page_says_that_it_was_not_computed(story):
    cases.accepted(story)
    breaks, page = preview(seconds=0)
    assert breaks == {}
    assert "Not computed for" in page and "no condition failed" not in page


def test_a_solver_timeout_is_not_taken_for_a_reopening(story, monkeypatch):
    cases.accepted(story)
    monkeypatch.setattr(verdicts, "solve", lambda engine, state: {"state": "unknown"})
    breaks, page = preview()
    assert list(breaks) == ["E1"]  # the only one that needs no solver
    assert page.count(">not computed<") == 4


def test_a_redacted_model_cannot_be_solved_and_the_page_says_so(story):
    cases.accepted(story)
    story('redact M1 --reason "it names a customer"')
    breaks, page = preview()
    assert list(breaks) == ["E1"] and "Not computed for" in page
