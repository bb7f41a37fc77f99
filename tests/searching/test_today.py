"""What a bisection says of its culprit, and whether that is still the cause today."""

import os

import pytest

from tests.proof.bugs import CHAIN
from tests.reports.reading import View
from tests.searching.histories import BAD, GOOD, UNBUILT, opened

BOTH = '. ./settings; . ./other\n[ "$a$b" = goodgood ] || { echo "total is wrong"; exit 1; }\n'


def report():
    return View("investigations/total/investigation-report.md").text


def test_the_commit_brings_the_symptom(story, repo):
    repo.start().work(2)
    repo.write(BAD)
    repo.git("commit", "-qam", "Lower the limit")
    short = repo.git("rev-parse", "HEAD")[:12]
    repo.work(2)
    opened(story)
    said = story.text("bisect --good v1")
    assert "E2 brings it" in said and f"runs at {short}, 0 of 14 at its parent" in said
    assert "E3 brings it" in said and "Not confirmed" not in said
    assert story(f"accept {CHAIN}")["qualifiers"] == []
    assert f"Root cause: commit {short} Lower the limit." in report()
    assert "-a=good\n+a=bad" in report() and "Which part of it is at fault" in report()
    for backwards in ("removes", "with the change", "as it was", "right fix"):
        assert backwards not in (said + report()).lower()
    assert story("verify")["ok"]
    repo.write(GOOD)
    story(f"try fix --edits {CHAIN}")
    assert f"Introduced by commit {short} Lower the limit" in story.text("accept fix")
    assert "Introduced by" in report() and "Also removed" not in report()


@pytest.mark.parametrize(
    ("later", "why"),
    [
        (GOOD, "undid or rewrote"),
        ({"settings": "a=good # again\n"}, "undid or rewrote"),
        ({"other": "a=good; b=good\n"}, "still shows"),
    ],
)
def test_a_commit_that_was_undone_is_not_todays_cause(story, repo, later, why):
    repo.start(BOTH, other="b=good\n")
    old = repo.regress(3, 10)
    repo.commit(later)
    repo.commit({"other": repo.read("other").replace("b=good", "b=bad")})
    opened(story)
    found = story("bisect --good v1")
    assert found["culprit"] == old and found["next"][0] == "ruleout bisect --good REV"
    assert why in " ".join(found["experiment"]["notes"])
    assert story(f"accept {CHAIN}")["qualifiers"] == ["not-today"]
    assert why in report()


def test_what_is_left_of_a_commit_is_taken_out(story, repo):
    repo.start().work(2)
    repo.commit({**BAD, "notes": "rewritten by every commit\n"})
    repo.work(2)
    opened(story)
    story("bisect --good v1")
    assert story(f"accept {CHAIN}")["qualifiers"] == []


def test_a_part_that_cannot_be_taken_out_does_not_clear_the_commit(story, repo):
    repo.start(other="one\n").work(2)
    repo.commit({**BAD, "other": "two\n"})
    culprit = repo.git("rev-parse", "HEAD")[:12]
    repo.commit({"settings": "a=bad # reworded\n"})
    opened(story)
    found = story("bisect --good v1")
    assert "rewrote a part of it" in " ".join(found["experiment"]["notes"])
    assert found["next"][0] == f"ruleout shrink --commit {culprit}"
    assert story(f"shrink --commit {culprit}")["next"][0] == "ruleout bisect --good REV"


def test_try_goes_on_with_todays_files(story, repo):
    repo.start().regress(1, 1)
    opened(story)
    while story("bisect --good v1 --as slip --runs 1", None)["result"] != "removes":
        pass
    assert story(f"accept {CHAIN}")["qualifiers"] == ["not-today"]
    story("try slip")
    assert story("accept")["qualifiers"] == []


def test_a_range_is_named_as_one(story, repo):
    repo.start().work(2)
    hidden = [repo.commit(UNBUILT), *repo.work(1), repo.commit(BAD)]
    opened(story)
    story("bisect --good v1")
    story(f"accept {CHAIN}")
    top = report().partition("How it was proved")[0]
    assert "Root cause: one of 3 commits" in top and all(one[:12] in top for one in hidden)


def test_a_value_and_where_it_is_left(story, repo):
    repo.start("! grep -q ^3 .git/v", notes="")
    repo.write({".git/v": "3.1"})
    opened(story)
    said = story.text("bisect --over 2.0,2.1,3.0,3.1 --setup 'echo $RULEOUT_VALUE > .git/v'")
    assert "at 3.0, 0 of 14 at 2.1" in said and "ran last with 3.1" in said
    assert repo.read(".git/v") == "3.1\n"
    story(f"accept {CHAIN}")
    assert "Root cause: value 3.0." in report() and "echo $RULEOUT_VALUE" in report()


def test_a_reverted_commit_has_its_hash_subject_and_diff(story, repo):
    repo.start().write(BAD)
    repo.git("commit", "-qam", "Lower the limit")
    culprit = repo.git("rev-parse", "HEAD")
    repo.work(1)
    opened(story)
    story(f"try out --revert HEAD~1 {CHAIN}")
    story("accept")
    assert f"{culprit[:12]} Lower the limit" in report() and "-a=bad\n+a=good" in report()
    assert story("try out")["result"] == "removes"
    assert len(os.listdir("investigations/total")) == 3
