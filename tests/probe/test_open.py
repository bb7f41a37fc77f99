"""Defining a probe, and reproducing the symptom with it."""

import shutil
from pathlib import Path

import pytest

import ruleout
from ruleout.case.probe import is_flaky, probe_of, symptom_counts
from ruleout.command.arguments import parameters
from ruleout.errors import BadInput, Refused
from ruleout.running.runner import tree_of
from tests.probe.conftest import ONE_IN_FIVE, commit, git, state, write


def test_one_call_opens_scopes_and_shows_the_symptom(story):
    said = story.text("open c --symptom wrong -- 'echo 3 is not 4; exit 1'")
    assert said.startswith("E1 the symptom shows: 1 of 1 run.\n  3 is not 4\n")
    assert "sha256" not in said
    assert list(state().by_label) == ["R1", "H0", "E1"]
    assert story("audit --only TC19")["ok"] and not is_flaky(state())


def test_the_reply_shows_the_line_that_matched(story):
    write("probe.sh", "seq 2000; echo the total doubled >&2; seq 2000 >&2")
    assert "the total doubled" in story.text("open c --symptom s --match doubled -- bash probe.sh")


def test_a_reproduction_is_run_until_it_shows(opened):
    reply = opened(ONE_IN_FIVE)
    assert reply["summary"] == "the symptom shows: 1 of 3 runs, so it is flaky."
    assert reply["runs"] == {"present": 1, "absent": 2, "broken": 0}
    assert is_flaky(state()) and symptom_counts(state()) == (1, 2)


def test_a_symptom_that_never_shows_leaves_the_case_open(opened, story, prober):
    assert opened("true", code=1)["runs"]["absent"] == 60
    assert not story("audit --only TC19", 1)["ok"] and probe_of(state()) is None
    with pytest.raises(Refused, match="has not shown"):
        prober()
    write("probe.sh", "exit 1")
    story("observe --again E1")
    assert prober().observation.label == "E2"


def test_the_search_tells_its_progress():
    write("probe.sh", ONE_IN_FIVE)
    told = []
    with ruleout.Project() as project:
        project._ticker = lambda line: told.append(line())
        ruleout.open_case(project, "c", symptom="wrong", command=["bash probe.sh"])
    assert told == [f"{done} of 60 runs without the symptom" for done in range(3)]


def test_the_budget_ends_the_search(opened):
    assert 1 <= opened("sleep 0.2", "--budget 0.5", code=1)["runs"]["absent"] <= 2


def test_any_other_source_is_run_once(opened):
    assert opened("true", "--source production-db", code=1)["runs"]["absent"] == 1
    assert state().scope.facts["layer"] == "db-row"


def test_broken_runs_end_the_search_and_say_how_to_go_on(opened, story):
    reply = opened("python3 -c 'import nosuchmodule'", code=1)
    assert reply["runs"] == {"present": 0, "absent": 0, "broken": 3}
    assert "No module named 'nosuchmodule'" in reply["problem"]
    assert "If that is the symptom: ruleout observe --again E1 --match PATTERN" in reply["notes"]
    assert story("observe --again E1 --match nosuchmodule")["symptom"] == "present"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--match a --exit 1 -- false", "one way"),
        ("--match '(' -- false", "--match"),
        ("--number lots -- false", "--number"),
        ("--number 1 --extract '[' -- false", "--extract"),
        ("--extract a -- false", "--number"),
        ("--exit 0 -- false", "absent"),
        ("--exit 300 -- false", "--exit"),
        ("--budget 0 -- false", "--budget"),
        ("--source prod -- false", "source"),
        ("--since HEAD -- false", "git"),
        ("--match a", "after --"),
    ],
)
def test_a_mistyped_flag_opens_no_case(story, flags, cause):
    assert cause in story(f"open c --symptom wrong {flags}", 2)["error"]["message"]
    story("open c --symptom wrong")


def test_the_set_up_runs_first_and_its_failure_is_told(opened, story):
    assert opened("! test -e built", "--setup 'touch built'")["symptom"] == "present"
    reply = story("observe --probe --setup 'echo no compiler >&2; exit 2' -- false", 1)
    assert reply["problem"] == "the set-up exited 2: no compiler"


def test_observe_replaces_the_probe_and_a_repeat_does_not(opened, story):
    opened("echo 96; exit 1")
    story("observe --for symptom --number '> 0' -- echo 5")
    assert story("observe --again E1")["symptom"] == "present"
    assert probe_of(state()).label == "E2"
    story("taint E2 --reason mistyped")
    assert probe_of(state()).label == "E1"


def test_a_repeat_is_read_by_the_probe(opened, story):
    opened("echo 0", "--number '== 0'")
    write("probe.sh", "echo 12")
    assert story("observe --again E1")["symptom"] == "absent"
    assert story("observe --for symptom -- bash probe.sh")["symptom"] == "absent"
    assert story("observe --again E1 --text 0")["symptom"] == "unclear"
    assert "reads its own" in story.refused("observe --again E1 --outcome present", 2)["message"]


def test_a_probe_from_elsewhere_runs_only_when_trusted(opened, story, prober):
    opened("exit 1", "--setup 'touch built'")
    Path(".ruleout/trusted").unlink()
    Path("built").unlink()
    for line in ("observe --again E1", "observe --again E1 --exit 1"):
        error = story.refused(line)
        assert error["code"] == "untrusted" and "touch built" in error["message"]
    assert not Path("built").exists()
    assert prober(trust=True).run().seen == "present"


def test_a_list_of_trusted_commands_that_came_with_a_commit_allows_nothing(opened, story):
    opened("exit 1")
    git("init")
    commit()
    story("observe --again E1")
    git("add", "--force", ".ruleout/trusted")
    commit()
    assert story.refused("observe --again E1")["code"] == "untrusted"
    story("observe --again E1 --trust")


def test_a_probe_runs_from_a_bundle_and_leaves_no_store(opened, story):
    from ruleout.casework.cases import load
    from ruleout.casework.observing.probing import Prober

    opened("exit 1")
    story("close --inconclusive 'no time' --next 'go on'", None)
    story("seal")
    shutil.rmtree(".ruleout")
    with ruleout.Project() as project:
        assert Prober(load(project), trust=True).run().seen == "present"
    assert not Path(".ruleout").exists()


def test_a_probe_with_a_secret_in_it_runs_only_once(story, prober):
    reply = story("open c --symptom wrong -- 'DB_PASSWORD=Zk8qP2vX7mN4tR9w false'")
    assert "cannot run again" in reply["notes"][-1]
    assert "Zk8q" not in str(story("show E1")) + str(story("show H0"))
    with pytest.raises(BadInput, match="masked"):
        prober()


def test_python_has_the_flags_and_mcp_has_none():
    with ruleout.Project() as project:
        reply = ruleout.open_case(project, "c", symptom="s", number="> 0", command=["echo", "3"])
    assert reply.ok and reply.symptom == "present"
    flags = {"command", "match", "number", "extract", "seconds", "exit", "lists", "setup", "since"}
    for function in (ruleout.open_case, ruleout.observe):
        assert flags <= {p.name for p in parameters(function) if p.arg.local}


def test_the_look_keeps_the_files_and_what_the_runs_wrote(opened):
    git("init", "-q")
    opened(ONE_IN_FIVE, "--setup 'mkdir out; touch out/{1..300}'")
    facts = probe_of(state()).flags
    assert facts["products"] == ["n", "out"]
    with ruleout.Project() as project:
        tree = tree_of(project)
        assert tree.read(facts["tree"], "probe.sh") and tree.read(facts["tree"], "n") is None


def test_only_a_run_on_the_same_files_makes_it_flaky(opened, story):
    git("init", "-q")
    opened("date +%N > product; test -e .git/healed")
    original = Path("probe.sh").read_text()
    write("probe.sh", "true")
    story("observe --again E1")
    assert not is_flaky(state())
    Path("probe.sh").write_text(original)
    story("observe --again E1")
    Path(".git/healed").touch()
    story("observe --again E1")
    assert is_flaky(state()) and symptom_counts(state()) == (2, 1)


def test_since_takes_the_fix_out_and_keeps_its_test(story):
    git("init", "-q")
    write("app.txt", "wrong")
    write(".gitignore", "built")
    commit()
    write("app.txt", "right")
    write("tests/check.sh", "grep -q right built")
    write("repro.sh", "bash tests/check.sh")
    commit()
    line = "open c --symptom s --setup 'cp app.txt built' --since {} -- bash repro.sh"
    assert "has changed since HEAD" in story(line.format("HEAD"), 2)["error"]["message"]
    assert story(line.format("HEAD~"))["symptom"] == "present"
    assert Path("app.txt").read_text() == Path("built").read_text() == "right\n"
    assert git("status", "--short") == "?? investigations/\n"
    assert story("observe --again E1")["symptom"] == "absent" and not is_flaky(state())
