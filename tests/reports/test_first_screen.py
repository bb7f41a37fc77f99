"""What a reviewer meets first, and what a case's folder holds."""

import os
import sys
from pathlib import Path

import pytest

from tests.proof.bugs import CHAIN, edit, git, plant, proved, write
from tests.reports.reading import VIEWS, View, texts, visit

FOLDER = "investigations/total"
TEST = """import unittest, cart
class T(unittest.TestCase):
    def test_total(self):
        assert cart.n == 2, "pri" + "vate"
"""


def report():
    return View(f"{FOLDER}/{VIEWS[0]}")


def test_the_report_starts_with_what_failed(story):
    write("test_it.py", TEST)
    write("cart.py", "n = 1\n")
    write(".gitignore", "__pycache__\n")
    commit = plant()
    probe = f"{sys.executable} -B -m unittest test_it"
    story(f'open total --symptom "the total is wrong" -- {probe}')
    edit("n = 1", "n = 2", "cart.py")
    story(f"try fix --edits {CHAIN}")
    story("accept")
    title, failure, cause = report().lines[:3]
    assert title == "the total is wrong" and cause.startswith("Root cause: fix")
    assert all(part in failure for part in ("test_total", "AssertionError", commit[:12]))
    text = report().text
    assert text.index("+n = 2") < text.index("pass as computed") and "private" not in text
    story("recheck --summary summary.md")
    assert failure.partition("test_it: ")[2] in View("summary.md").text


def test_an_experiment_commits_its_bundle_its_seal_and_its_report(story):
    proved(story)("note --doubt 'it may be luck'")
    story("accept")
    git("add", "investigations")
    names = {Path(path).name for path in git("ls-files", "investigations").split()}
    assert names == {".gitattributes", "case.jsonl", "seal", VIEWS[0]}
    assert not report().links and story("verify")["ok"]
    assert set(story("materialize")["files"]) == set(VIEWS)
    story("note --next 'tell the shop'")
    assert set(VIEWS) < set(os.listdir(FOLDER)) and story("verify")["ok"]
    story("accept")
    assert len(os.listdir(FOLDER)) == 3


@pytest.mark.outside
def test_a_relapse_is_not_green(story, tab):
    proved(story)("accept")
    edit("b=good", "b=bad")
    visit(story, tab, lambda story: story("observe --again E1"))
    assert tab.get_attribute("#verdict", "class") == "bad"
    assert texts(tab, ".verdicts .pill")[-1] == "the fix did not hold"
    assert "The fix did not hold." in report().lines[2]


def test_a_reopened_experiment_says_what_was_withdrawn(story):
    proved(story)("accept")
    story("taint E2 --reason 'the build was stale'")
    text = report().text
    assert "No longer proved: fix" in text and "withdrawing E2: the build was stale" in text
    assert "No change" not in text.partition("Remaining Uncertainties")[0]


def test_records_are_in_a_reviewers_words(story):
    proved(story)("report --html page.html")
    story("materialize out")
    said = "".join(path.read_text() for path in (Path("page.html"), *Path("out").iterdir()))
    assert "1 with the symptom" in said
    assert not [word for word in ("parentHypEvent", "prevHyp", "HypothesisEvent") if word in said]


def test_a_verdict_that_cannot_be_sealed_is_a_failure(story):
    proved(story)
    os.mkdir(f"{FOLDER}/case.jsonl")  # which stops root too, as a read-only folder would not
    assert "Not sealed" in story("accept", 1)["notes"][0]
    os.rmdir(f"{FOLDER}/case.jsonl")
    assert story("accept")["ok"] and os.path.exists(f"{FOLDER}/seal")
