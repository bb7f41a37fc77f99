"""The symptom must have been there, and only its own probe can say that a fix worked."""

from pathlib import Path

import pytest

from ruleout.case.probe import is_flaky
from tests.probe.conftest import ONE_IN_FIVE, state, write

RAN = "echo 'Ran 2 tests in 0.001s' >&2; "
FAILING, PASSING = RAN + "echo 'FAILED (failures=1)' >&2; exit 1", RAN + "echo OK >&2"
PLAIN = "observe --for symptom --source reproduction --ok-exit 1"


@pytest.fixture
def look(story):
    """Run a script as a look at the symptom, by default with no probe."""
    story("open c --symptom wrong")

    def run(script, line=PLAIN, code=0):
        write("probe.sh", script)
        return story(line if "--again" in line else f"{line} -- bash probe.sh", code)

    return run


@pytest.fixture
def fix(story):
    return lambda: story("change 'the fix' --kind fix --done --outside")


def verdict(story):
    return story("status")["fix"]


@pytest.mark.parametrize(
    "script",
    [
        "echo 0",
        "echo lost: 0",
        "echo a | grep -c ERROR",
        r"printf ' count\n-------\n     0\n(1 row)\n'",
        "true",
        PASSING,
        "echo '12 passed in 0.31s'",
        "python3 -c 'import nosuchmodule'",
    ],
)
def test_a_look_that_shows_nothing_confirms_nothing(story, look, script):
    assert look(script)["symptom"] == "unclear"
    assert not story("audit --only TC19", 1)["ok"]


def test_the_probe_can_say_that_zero_is_the_symptom(story, look):
    assert '--number "== 0"' in look("echo 0")["notes"][-1]
    assert look("echo 0", "observe --again E1 --number '== 0'")["symptom"] == "present"
    assert story("audit --only TC19")["ok"]


def test_words_that_hold_a_zero_still_describe_a_symptom(story, look):
    line = "observe --for symptom --source production-db --text"
    assert story(f"{line} 0")["symptom"] == "unclear"
    assert story(f"{line} '0 orders arrived'")["symptom"] == "present"


@pytest.mark.parametrize("how", ["plain", "probe"])
@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ("echo 96", ["echo 0"], "worked"),
        (FAILING, [PASSING], "worked"),
        ("echo 96", ["exit 3", "echo 0"], "worked"),
        ("echo 96", ["echo 96", "echo 0"], "did not work"),
        ("echo 96", ["echo 0", "echo 96"], "did not work"),
        ("echo 96", ["echo 'error: connection refused' >&2"], "is not verified"),
        (
            "echo 96",
            ["echo 'ERROR:  relation \"jbos\" does not exist' >&2; echo 0"],
            "is not verified",
        ),
        (FAILING, [RAN + "echo 'OK (skipped=1)' >&2"], "is not verified"),
        (FAILING, ["true"], "is not verified"),
        (FAILING, ["python3 -c 'x = ('"], "is not verified"),
    ],
)
def test_whether_a_fix_worked(story, look, fix, how, before, after, said):
    probe = "observe --probe" + (" --number '> 0'" if before == "echo 96" else "")
    look(before, PLAIN if how == "plain" else probe)
    fix()
    for script in after:
        look(script, "observe --again E1")
    assert verdict(story).startswith(f"The fix C1 {said}:")


@pytest.mark.parametrize(
    "other", ["--source repo-code -- bash probe.sh", "--source reproduction -- true"]
)
def test_another_command_or_source_cannot_say(story, look, fix, other):
    look("echo 96")
    fix()
    write("probe.sh", "echo 0")
    story(f"observe --for symptom {other}")
    assert "not by the command and source that showed" in verdict(story)
    story("observe --again E1")
    assert "C1 worked" in verdict(story)


def test_a_result_that_was_typed_says_so(story, look, fix):
    look("echo 96")
    fix()
    look("echo 2", "observe --again E1 --outcome absent")
    assert "C1 worked, by the investigator's word" in verdict(story)


@pytest.mark.parametrize("line", [PLAIN, "observe --probe"])
def test_a_flaky_symptom_needs_its_clean_runs(story, look, fix, line):
    write("n", "2")
    look(ONE_IN_FIVE, line)
    look(ONE_IN_FIVE, "observe --again E1")
    assert is_flaky(state())
    fix()
    assert look(ONE_IN_FIVE, "observe --again E1")["runs"] == {
        "present": 1,
        "absent": 3,
        "broken": 0,
    }
    assert "C1 did not work" in verdict(story)
    fix()
    look("sleep 2", "observe --again E1 --budget 3.9")  # room for one run, and not for two
    needed = int(verdict(story).split("needs ")[1].split()[0])
    assert needed == 44 and verdict(story).endswith("and has 1.")  # it showed in 2 of 6 runs
    Path("n").unlink()
    look("echo >> n", "observe --again E1")
    assert len(Path("n").read_text()) == needed - 1
    assert verdict(story).endswith(f"no longer shows the symptom in {needed} runs.")


def test_a_strict_audit_fails_while_the_latest_fix_did_not_work(story):
    story.ready()("accept")
    story("audit --strict")
    story("change 'the fix' --kind fix --done")
    story("observe --again E1")
    assert "C1 did not work" in story.text("audit --strict", 1)
    story("audit")
    story("change 'a better fix' --kind fix --done")
    story.world(symptom="0")("observe --again E1")
    story("audit --strict")
