"""Slowdowns, by a number that the program prints, so that nothing here is timed."""

import json
import sys

import pytest

import ruleout
from ruleout.running.definitions import How, define
from ruleout.running.reading import Reader
from ruleout.running.runner import Runner
from tests.handover.team import Team
from tests.proof.bugs import CHAIN, write
from tests.searching.histories import History

JOB = """. ./settings
echo "total: ${total:-seven}"
echo "$((cost * ${MACHINE:-1})) steps"
"""


def costs(cost, more=""):
    return {"settings": f"cost={cost}\n{more}"}


@pytest.fixture
def repo(scratch):
    return History(scratch).start(JOB, **costs(600))


def opened(story):
    return story('open slow --symptom "it is slow" --measure number -- sh check.sh')


def prove(story, line, code=0):
    return json.loads(story.text(f"--json {line}", code).splitlines()[-1])


@pytest.fixture
def fixed(story, repo):
    opened(story)
    repo.write(costs(100))
    return story(f"try fix --edits {CHAIN}")


def test_a_gain_is_proved_and_reported(story, repo, fixed):
    assert (fixed["result"], fixed["concerns"]) == ("removes", [])
    assert fixed["ratio"] == {"estimate": 6, "low": 6, "high": 6}
    assert story("accept")["qualifiers"] == []
    assert story("verify investigations/slow/case.jsonl")["ok"]
    markdown = story("report --html investigations/page.html")["text"]
    for said in (markdown, repo.read("investigations/page.html")):
        assert "reads 6 times lower, 6 to 6" in said and "symptom showed in" not in said
        assert "With the change, absent" not in said
    files = [path for path in (repo.root / "investigations").rglob("*") if path.is_file()]
    assert not [path for path in files if "total: seven" in path.read_text()]


def test_open_records_the_spread(story, repo):
    repo.commit({"check.sh": "echo x >> .git/runs; wc -l < .git/runs"})
    reply = opened(story)
    assert reply["summary"] == "it measures 3, from 1 to 5 in 5 runs."
    assert "from 1 to 5" not in " ".join(reply["notes"])


@pytest.mark.parametrize(
    ("change", "result"),
    [
        (costs("600 # idle"), "persists"),
        (costs(900), "persists"),
        (costs(580), "reduces"),
        (costs(0), "removes"),
        (costs(-5), "broken"),
        (costs(1, "echo 1; exit 3"), "broken"),
    ],
)
def test_only_a_sound_gain_of_a_tenth_removes(story, repo, change, result):
    opened(story)
    repo.write(change)
    assert story(f"try fix --edits {CHAIN}", None)["result"] == result
    assert story.call("accept fix")[0] == (result != "removes")


def test_runs_add_up_over_calls(story, repo):
    opened(story)
    repo.write(costs(100))
    assert story(f"try fix --edits {CHAIN} --runs 7", 1)["ratio"]["low"] is None
    assert story("try fix --runs 9")["result"] == "removes"


def test_skipping_the_work_is_a_concern(story, repo):
    opened(story)
    repo.write(costs(100, "total=none\n"))
    assert [one["kind"] for one in story(f"try fix --edits {CHAIN}")["concerns"]] == ["masks"]
    assert prove(story, "prove --measure number -- sh check.sh", 1)["result"] == "suspect"


WORK = "cost=100\nwork() {\n  cost=600\n}\nwork\n"


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [("{\n", "{\n  return\n", "always leaves"), ("\nwork\n", "\n", "only takes work out")],
)
def test_skipping_in_silence_is_a_concern(story, repo, old, new, why):
    repo.commit({"check.sh": ". ./work.sh; echo $cost", "work.sh": WORK})
    repo.write({"work.sh": WORK.replace(old, new)})
    (concern,) = prove(story, "prove --measure number -- sh check.sh", 1)["concerns"]
    assert why in concern["why"]


def test_an_untracked_file_joins_the_change_only_if_it_gains(story, repo):
    repo.commit(costs(600, "[ ! -e cache ] || cost=100\n"))
    opened(story)
    repo.write({"cache": "on\n", "scribble": "to do\n"})
    tried = story(f"try fix --edits {CHAIN}")
    assert (tried["result"], tried["switched"]) == ("removes", ["cache"])


def test_a_later_reading_is_no_relapse(story, fixed):
    story("accept")
    assert "Only a ratio" in story.text("observe --again E1")
    assert "did not work" not in story.text("status")
    assert story("status")["verdict"] == "confirmed"


def test_try_can_turn_a_threshold_into_a_measure(story, repo):
    story('open slow --symptom "it is slow" --number "> 5" -- sh check.sh')
    repo.write(costs(100))
    assert story(f"try fix --edits {CHAIN} --measure number")["ratio"]["estimate"] == 6


def test_recheck_holds_while_most_of_the_gain_does(story, repo, fixed, monkeypatch):
    story("accept")
    repo.commit({})
    monkeypatch.setenv("MACHINE", "10")
    (case,) = story("recheck")["cases"]
    assert (case["result"], case["ratio"]["estimate"]) == ("holds", 6)
    repo.commit({"check.sh": JOB.replace("cost *", "(cost + 900) *")})
    assert story("recheck", 1)["cases"][0]["result"] == "regressed"
    repo.commit({"check.sh": JOB, **costs(600)})
    assert story("recheck", 1)["cases"][0]["result"] == "regressed"


def test_prove_gives_the_ratio_and_saves_it(story, repo):
    repo.write(costs("600 # idle"))
    assert prove(story, "prove --measure number -- sh check.sh", 1)["result"] == "not-shown"
    repo.write(costs(200))
    suspect = prove(
        story, "prove --measure number --suite 'grep -q 600 settings' -- sh check.sh", 1
    )
    assert [one["kind"] for one in suspect["concerns"]] == ["breaks-tests"]
    with repo.left_alone():
        proved = prove(story, "prove --measure number -- sh check.sh")
    assert (proved["result"], proved["ratio"]["low"]) == ("proved", 3)
    prove(story, f"prove --measure number --save slow {CHAIN} -- sh check.sh")
    assert story("recheck")["cases"][0]["result"] == "holds"


def test_bisect_finds_the_largest_step(story, repo):
    commits = [repo.commit(costs(cost)) for cost in (600, 900, 900, 910, 910, 2000, 2000, 2100)]
    opened(story)
    story("bisect --good v1 --runs 8", 1)
    found = story("bisect --good v1")
    assert (found["culprit"], found["result"]) == (commits[5], "removes")
    assert "from 600 to 2,100" in found["summary"]
    assert "2,000" in story.text("report")


def test_a_culprit_shrinks_to_the_file_that_costs(story, repo):
    culprit = repo.commit({**costs(2000), "other": "idle\n"})
    opened(story)
    story("bisect --good v1")
    assert [one["path"] for one in story(f"shrink --commit {culprit}")["needed"]] == ["settings"]


def test_bisect_can_turn_a_threshold_into_a_measure(story, repo):
    commits = [repo.commit(costs(cost)) for cost in (700, 2000)] + repo.work(2)
    story('open slow --symptom "it is slow" --number "> 100" -- sh check.sh')
    found = story("bisect --good v1 --measure number")
    assert (found["culprit"], found["result"]) == (commits[1], "removes")
    assert story(f"accept {CHAIN}")["qualifiers"] == []


@pytest.mark.parametrize(
    "flags", ["--measure number -- sh check.sh", "--again E1 --measure number"]
)
def test_observe_can_give_a_case_its_measure(story, repo, flags):
    story('open slow --symptom "it is slow" --number "> 10" -- sh check.sh')
    assert "600" in story.text(f"observe {flags}")
    repo.write(costs(100))
    assert story(f"try fix --edits {CHAIN}")["ratio"]["estimate"] == 6


def test_a_fix_shrinks_to_the_edit_that_gains(story, repo):
    opened(story)
    repo.write({**costs(100), "check.sh": f"# Does the job.\n{JOB}"})
    assert "edits that `try` has" in story.text("shrink --edits", 2)
    story(f"try fix --edits {CHAIN}")
    found = story("shrink --edits")
    assert (found["places"], found["result"]) == (["settings:1"], "removes")
    assert found["experiment"]["ratio"]["estimate"] == 6
    assert story(f"accept needed_edits {CHAIN}")["qualifiers"] == []


@pytest.mark.slow
def test_readings_of_two_machines_add_up_in_a_merge(scratch, monkeypatch):
    ann = Team(scratch, monkeypatch).ann.here()
    write("check.sh", JOB), write("settings", "cost=600\n")
    opened(ann.commit(note=None))
    write("settings", "cost=100\n")
    ann(f"try fix --edits {CHAIN} --runs 7", 1)
    ann, bob = ann.team.pair()
    ann("try fix --runs 8", 1), ann.push()
    monkeypatch.setenv("MACHINE", "3")
    bob("try fix --runs 8 --trust", 1), bob.merge()
    tried = bob("try fix --trust")
    assert (tried["result"], tried["ratio"]["estimate"]) == ("removes", 6)
    assert bob("accept")["qualifiers"] == [] and bob("verify")["ok"]


def test_bisect_says_where_there_is_no_one_step(story, repo):
    for step in range(1, 9):
        repo.commit(costs(int(600 * 1.15**step)))
    opened(story)
    found = story("bisect --good v1", 1)
    assert (found["ending"], found["culprit"]) == ("no-step", None)


@pytest.fixture
def clock(monkeypatch):
    """A run's time is the number that it prints."""
    read = Reader.read

    def by_the_number(self, ran, *rest):
        return read(self, ran._replace(seconds=float(ran.stdout.text().split()[-2])), *rest)

    monkeypatch.setattr(Reader, "read", by_the_number)


def test_compiling_after_a_switch_is_not_timed(story, repo, clock):
    build = "grep -qsx $cost .git/built || { echo $cost > .git/built; cost=$((cost + 500)); }"
    repo.commit({"check.sh": JOB.replace("\n", f"\n{build}\n", 1).replace("steps", "s")})
    repo.write(costs(100))
    proved = prove(story, "prove --measure seconds -- sh check.sh")
    assert proved["ratio"] == {"estimate": 6, "low": 6, "high": 6}


def test_a_threshold_in_seconds_still_sees_a_gain(story, repo, clock, monkeypatch):
    story('open slow --symptom "it is slow" --seconds "> 150" -- sh check.sh')
    repo.write(costs(200))
    assert "3 times faster" in story(f"try some --edits {CHAIN}")["summary"]
    assert story("try some")["result"] == "reduces"
    repo.write(costs(100))
    story("try some --edits")
    story("accept some")
    monkeypatch.setenv("MACHINE", "2")
    assert story("recheck")["cases"][0]["result"] == "holds"
    repo.write({"check.sh": JOB.replace("cost *", "(cost + 900) *")})
    assert story("recheck", 1)["cases"][0]["result"] == "regressed"


def reading(measure, command):
    with ruleout.Project() as project:
        return Runner(project, define(project, command, How(measure=measure), None), None).run()


def test_cpu_time_is_that_of_all_the_processes(scratch):
    spin = f"{sys.executable} -Sc 'import time\nwhile time.process_time() < 0.1: pass'"
    assert reading("cpu", f"{spin} & {spin}; wait").value >= 0.2


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it is the largest process")
def test_memory_is_that_of_the_tree_and_not_of_ruleout(scratch):
    hold = f'{sys.executable} -Sc \'import sys, time; kept = b"x" * 40_000_000; '
    first = hold + "print(flush=True); time.sleep(60)'"
    second = hold + "time.sleep(0.5)'"
    both = reading("memory", f"exec 4< <({first}); read <&4; {second}; kill $!")
    assert both.value > 80e6 and reading("memory", "sleep 0.2").value < 20e6
