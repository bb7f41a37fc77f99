"""`bisect` over real histories."""

import os
import random
import signal
import subprocess

import pytest

import ruleout
from ruleout.case.proofs.searches import searches
from ruleout.casework.cases import load
from tests.proof.bugs import CHAIN
from tests.searching.histories import BAD, CHECK, GOOD, UNBUILT, opened
from tests.support import RULEOUT
from tests.switching.project import AFTER, BEFORE, eventually

pytestmark = pytest.mark.slow


def test_three_commands_prove_a_commit(story, repo):
    culprit = repo.start().regress()
    opened(story)
    assert {"ruleout bisect --good REV", "ruleout shrink FILE"} < set(story("next")["next"])
    with repo.left_alone():
        found = story("bisect --good v1")
    assert (found["culprit"], found["result"], found["id"]) == (culprit, "removes", "F1")
    assert found["name"] == f"commit_{culprit[:12]}" and found["runs"] < 12
    assert found["next"][0].startswith(f"ruleout accept {found['name']} --chain")
    assert "confirmed by experiment" in story.text(f"accept {CHAIN}")
    assert story("status")["verdict"] == "confirmed"
    assert story("verify investigations/total/case.jsonl")["ok"]
    assert culprit in story.text("show H1") and culprit[:12] in story.text("show F1")
    with ruleout.Project() as project:
        (search,) = searches(load(project, "total").state)
    assert len(search.runs) == found["runs"]
    assert all(seen == "pa"[int(place) < 6] for place, seen in search.runs)


def test_a_commit_is_no_fix_and_the_fix_can_follow(story, repo):
    repo.start().regress(1, 1)
    opened(story)
    story("bisect --good v1")
    story(f"accept {CHAIN}")
    record_fix = story("next")["next"][1]
    assert story("recheck")["cases"][0]["result"] == "skipped"
    repo.write(GOOD)
    story(record_fix.replace("...", "the setting is back"))
    story("observe --again E1")
    assert story("recheck", 1)["cases"][0]["result"] == "undecided"
    story(f"try fix --edits {CHAIN}")
    assert story("accept fix")["qualifiers"] == []
    assert story("recheck")["cases"][0]["result"] == "holds"


def test_a_search_alone_proves_nothing(story, repo):
    repo.start().regress()
    opened(story)
    while (found := story("bisect --good v1 --as slip --runs 1", 1))["ending"] == "unfinished":
        assert found["next"] == ["ruleout bisect --good v1 --as slip"] == story("next")["next"][:1]
    assert found["culprit"] and (found["result"], found["next"]) == (None, ["ruleout try slip"])
    for line in ("accept slip", "accept slip --partial"):
        assert story(f"{line} {CHAIN}", 1)["error"]["code"].startswith("TC1")
    first = story("try slip --runs 3", 1)["runs"]
    assert sum(sum(side.values()) for side in first.values()) == 3
    again = story("bisect --good v1 --as slip")
    assert (again["id"], again["runs"], again["result"]) == (found["id"], found["runs"], "removes")
    assert story("show E3")["fields"]["rests_on"] == ["E1", "E2"]


def test_a_flaky_symptom(story, repo, tmp_path_factory):
    dice = tmp_path_factory.mktemp("dice") / "dice"
    rng = random.Random(3)
    dice.write_text("".join(f"{int(rng.random() < 0.5)}\n" for _ in range(2000)))
    check = f'. ./settings\nread -r n < {dice}; sed -i 1d {dice}\n[ "$a$n" != bad1 ]\n'
    culprit = repo.start(check).regress(3, 4)
    opened(story)
    found = story("bisect --good v1 --budget 600")
    assert (found["culprit"], found["result"]) == (culprit, "removes")
    assert found["experiment"]["runs"]["as_was"]["absent"] > 0


def test_a_culprit_on_a_merged_branch(story, repo):
    repo.start().git("checkout", "-qb", "side")
    repo.work(2, "side")
    culprit = repo.commit(BAD)
    repo.work(2, "side")
    repo.git("checkout", "-q", "main")
    repo.work(4)
    repo.git("merge", "-q", "--no-edit", "side")
    repo.work(2)
    opened(story)
    assert story("bisect --good v1")["culprit"] == culprit


def test_two_branches_that_fail_only_together(story, repo):
    repo.start("[ ! -e left ] || [ ! -e right ]").git("checkout", "-qb", "side")
    repo.work(2, "left")
    repo.git("checkout", "-q", "main")
    repo.work(2, "right")
    repo.git("merge", "-q", "--no-edit", "side")
    merge = repo.git("rev-parse", "HEAD")
    repo.work(2)
    opened(story)
    found = story("bisect --good v1")
    assert found["culprit"] == merge and "It is a merge" in found["notes"][0]


def test_a_good_tag_on_a_release_branch(story, repo):
    repo.start().git("checkout", "-qb", "release")
    repo.work(2, "patched")
    repo.git("checkout", "-q", "main")
    culprit = repo.regress(2, 2)
    opened(story)
    found = story("bisect --good release")
    assert found["culprit"] == culprit and "began at the fork" in found["notes"][0]


def test_a_stretch_that_does_not_build_is_stepped_round(story, repo):
    repo.start().work(2)
    repo.commit(UNBUILT)
    repo.work(6)
    repo.commit(GOOD)
    culprit = repo.regress(1, 2)
    opened(story)
    assert story("bisect --good v1")["culprit"] == culprit


def test_broken_commits_hide_the_culprit(story, repo):
    repo.start().work(3)
    hidden = [repo.commit(UNBUILT), *repo.work(2), repo.commit(BAD)]
    repo.work(3)
    opened(story)
    found = story("bisect --good v1")
    assert (found["culprit"], found["range"], found["result"]) == (None, hidden, "removes")
    assert found["name"].startswith("up_to_")


@pytest.mark.parametrize("committed", [True, False])
def test_a_test_that_old_commits_lack(story, repo, committed):
    culprit = repo.start().regress()
    (repo.commit if committed else repo.write)({"tests/total.sh": CHECK})
    repo.git("add", "-A")
    opened(story, "bash tests/total.sh")
    found = story("bisect --good v1", 1)
    assert found["ending"] == ("good-broken" if committed else "bad-broken")
    assert "No such file" in " ".join(found["notes"])
    assert found["next"] == ["ruleout bisect --good v1 --keep tests/total.sh"]
    assert story(found["next"][0])["culprit"] == culprit


@pytest.mark.parametrize("also", [{}, {"notes": "unrelated\n"}])
def test_the_commit_that_only_brought_the_test_is_not_plainly_confirmed(story, repo, also):
    repo.start(**BAD, **{"tests/all.sh": "true\n"}).work(2)
    revealing = repo.commit({"tests/all.sh": CHECK, **also})
    repo.work(2)
    opened(story, "bash tests/all.sh")
    found = story("bisect --good v1", 1 if also else 0)
    assert found["culprit"] == revealing and "--keep" in found["notes"][0]
    if also:
        assert found["result"] == "persists"
        assert story(f"accept {found['name']} {CHAIN}", 1)["error"]["code"].startswith("TC1")
    else:
        assert story(f"accept {CHAIN}")["qualifiers"] == ["probe-changed"]
    assert story("bisect --good v1 --keep tests", 1)["ending"] == "good-shows"


def test_tests_that_need_the_culprit_s_code_are_switched_with_it(story, repo):
    repo.start(**{"tests/all.sh": CHECK}).work(2)
    culprit = repo.commit(
        {**BAD, "helper": "", "tests/all.sh": f"[ -e helper ] || exit 2\n{CHECK}"}
    )
    repo.work(2)
    opened(story, "bash tests/all.sh")
    found = story("bisect --good v1")
    assert (found["culprit"], found["result"]) == (culprit, "removes")
    assert story(f"accept {CHAIN}")["qualifiers"] == ["probe-changed"]


def test_files_that_come_and_go(story, repo):
    repo.start().commit({**BEFORE, "for a while": "1"})
    repo.work(2)
    repo.commit({"for a while": "2"})
    culprit = repo.commit({**AFTER, **BAD})
    repo.work(2)
    repo.commit({"for a while": None})
    opened(story)
    with repo.left_alone():
        assert story("bisect --good v1")["culprit"] == culprit


def test_a_dirty_tree_is_set_aside_and_comes_back(story, repo):
    culprit = repo.start().regress()
    repo.write({"notes": "stashed\n"})
    repo.git("stash", "-q")
    repo.write({"notes": "staged\n", "staged": "new\n"})
    repo.git("add", "-A")
    repo.write({"notes": "not staged\n", "untracked": "mine\n"})
    opened(story)
    repo.write({**GOOD, "later": "mine too\n"})
    with repo.left_alone():
        assert story("bisect --good v1")["culprit"] == culprit


def test_an_untracked_file_in_the_way_is_refused(story, repo):
    culprit = repo.start(old="theirs\n").regress()
    repo.commit({"old": None})
    repo.write({"old": "mine\n"})
    opened(story)
    with repo.left_alone():
        error = story.refused("bisect --good v1", 2)
    assert "in the way: old" in error["message"] and "--keep old" in error["next"]
    os.unlink("old")
    assert story("bisect --good v1")["culprit"] == culprit


def test_a_shallow_clone_is_told_how_to_deepen(story, repo, monkeypatch, tmp_path_factory):
    culprit = repo.start().regress()
    clone = tmp_path_factory.mktemp("clones") / "clone"
    repo.git("clone", "-q", "--depth", "3", f"file://{repo.root}", str(clone))
    monkeypatch.chdir(clone)
    opened(story)
    for step in (["--depth", "1", "origin", "tag", "v1"], ["--unshallow", "--tags"]):
        assert "git fetch --unshallow" in story("bisect --good v1", None)["error"]["message"]
        subprocess.run(["git", "fetch", "-q", *step], check=True)
    assert story("bisect --good v1")["culprit"] == culprit


def test_an_end_that_is_not_as_claimed(story, repo):
    repo.start().regress(2, 3)
    opened(story)
    found = story("bisect --good HEAD~2", 1)
    assert (found["ending"], found["culprit"], found["name"]) == ("good-shows", None, None)
    assert story("bisect --good v1 --bad HEAD~4", 1)["ending"] == "bad-is-clean"
    assert story.statuses == {}


def test_after_a_dead_end_the_same_call_starts_afresh(story, repo, monkeypatch):
    culprit = repo.start(f'[ -e notes ] || [ -n "$MENDED" ] || exit 2\n{CHECK}').regress(2, 2)
    opened(story)
    assert story("bisect --good v1", 1)["ending"] == "good-broken"
    monkeypatch.setenv("MENDED", "1")
    assert story("bisect --good v1")["culprit"] == culprit


def test_an_empty_commit_is_never_proved(story, repo, tmp_path_factory):
    count = tmp_path_factory.mktemp("count") / "count"
    repo.start(f'echo >> {count}; [ "$(wc -l < {count})" -gt 2 ]').commit({})
    opened(story)
    found = story("bisect --good v1", 1)
    assert (found["name"], found["result"], story.statuses) == (None, None, {})
    assert found["next"] == ["ruleout bisect --good v1"]
    assert story(found["next"][0], 1)["ending"] == "bad-is-clean"


def test_a_lock_file_that_old_builds_rewrite(story, repo):
    culprit = repo.start(lock="stale\n", notes="0\n").regress(1, 1)
    repo.commit({"lock": repo.read("notes")})
    opened(story, flags='--setup "cp notes lock"')
    with repo.left_alone():
        remedy = story("bisect --good v1", None)["error"]["next"]
        assert remedy.startswith("ruleout bisect --good v1 --keep PATH")
        assert story("bisect --good v1 --keep lock")["culprit"] == culprit


def test_the_probe_s_build_follows_each_commit(story, repo):
    check = CHECK.replace("./settings", "./built")
    culprit = repo.start(check).regress()
    opened(story, flags='--setup "cp settings built"')
    with repo.left_alone():
        assert story("bisect --good v1")["culprit"] == culprit


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_search_restores_the_files_and_loses_no_run(story, repo, tmp_path_factory, ending):
    count = tmp_path_factory.mktemp("count") / "count"
    wait = f'echo >> {count}; [ "$(wc -l < {count})" -ne 4 ] || sleep 60\n'
    culprit = repo.start(wait + CHECK).regress()
    repo.write({"notes": "not committed\n"})
    opened(story)
    before = repo.picture()
    with repo.left_alone(), subprocess.Popen([RULEOUT, "bisect", "--good", "v1"]) as process:
        eventually(lambda: len(count.read_text()) == 4, 120)
        assert repo.picture() != before
        process.send_signal(ending)
        process.wait()
        eventually(lambda: not list((repo.root / ".ruleout").rglob("journal")))
    assert " after 3 runs: unfinished" in story.text("bisect --good v1 --runs 1", 1)
    assert story("bisect --good v1")["culprit"] == culprit


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("", "either --good"),
        ("--good v1 --over 1,2", "either --good"),
        ("--good nowhere", "no commit 'nowhere'"),
        ("--good=--all", "no commit '--all'"),
        ("--good HEAD", "one commit"),
        ("--good HEAD --bad v1", "--good is the older"),
        ("--good v1 --keep missing", "no missing to keep"),
        ("--good v1 --keep ../outside", "outside the worktree"),
        ("--good v1 --setup make", "--setup goes with --over"),
        ("--good v1 --as 'a b'", "--as"),
        ("--good v1 --runs 0", "above 0"),
        ("--over 1", "2 to"),
        ("--over 1,2,1", "1 twice"),
        ("--over 1,2 --keep notes", "go with --good"),
    ],
)
def test_bad_input(story, repo, flags, said):
    repo.start().regress(0, 1)
    opened(story)
    assert said in story.refused(f"bisect {flags}", None)["message"]


def test_a_probe_from_elsewhere_needs_trust(story, repo):
    culprit = repo.start().regress(1, 1)
    opened(story)
    os.unlink(".ruleout/trusted")
    assert story.refused("bisect --good v1")["next"] == "ruleout bisect --good v1 --trust"
    with ruleout.Project() as project:
        assert ruleout.bisect(project, good="v1", trust=True).culprit == culprit


def test_a_name_with_a_change_of_its_own_is_not_taken(story, repo):
    repo.start().regress(1, 1)
    opened(story)
    story(f"try mine --env X=1 --runs 1 {CHAIN}", 1)
    assert "another name" in story.refused("bisect --good v1 --as mine", 2)["message"]
    story("bisect --good v1 --as theirs")
    assert "Try it alone" in story.refused("try mine theirs", 2)["message"]
