"""What becomes of a verdict whose check was careless, and how the check is mended."""

from pathlib import Path

import pytest

from ruleout.diagnosis import lints
from tests.probe.conftest import opened, write  # noqa: F401
from tests.story import CHAIN

NAMED = 'outcomes = ["bad", "good"]'
NONE = 'outcomes = { bad = { number = "== 0" }, good = {} }\nok_exit = [1]'
FEW = 'outcomes = { bad = { number = "< 40" }, good = {} }'
FAILS = "outcomes = { bad = { exit = 1 }, good = { exit = 0 } }"
UNLESS = 'outcomes = { good = { match = "ready" }, bad = {} }'
SLOW = 'outcomes = { bad = { number = "> 800ms" }, good = {} }'
RED = "import unittest\nclass T(unittest.TestCase):\n  def test(self): self.assertEqual(1, 2)"
SANDBOX = "CODEX_SANDBOX_NETWORK_DISABLED"


@pytest.mark.parametrize(
    ("run", "keys"),
    [
        ("grep -c WARN $NO_SUCH_VARIABLE", NONE),
        ("dockr ps >/dev/null 2>&1 && echo good || echo bad", NAMED),
        ("timeout 0.05 sleep 5 && echo good || echo bad", NAMED),
        ("python3 chekc.py && echo good || echo bad", NAMED),
        ("python3 -m no_such_runner", FAILS),
        ("cd srevice && make test", FAILS),
        ("""echo '{"count": 3}'""", f"{FEW}\nextract = 'cuont'"),
    ],
)
def test_a_check_that_measured_nothing_decides_nothing(suspect, run, keys):
    reply = suspect.check(run, keys)
    assert (reply.get("outcome"), reply.get("doubt")) == (None, None)
    assert suspect.qualifiers() is None


@pytest.mark.parametrize(
    ("run", "keys"),
    [
        ("echo 'ERROR:  relation \"odrers\" does not exist' >&2; echo 0", NONE),
        (":", UNLESS),
        ("echo null", UNLESS),
        ("echo starting; echo ready >&2", UNLESS),
        (r"printf ' sum \n-----\n    \n(1 row)\n'", FEW),
        (r"printf '7200\nTime: 0.412 ms\n'", FEW),
        ("echo 7200 lib/python/3/site", FEW),
        ("echo 2 017 004", FEW),
        ("echo 2.5G", FEW),
        ("echo median: 3.1 s", FEW),
        ("""echo '{"dropped": 720, "page": 1}'""", FEW),
    ],
)
def test_a_doubt_is_said_and_qualifies_the_verdict(suspect, story, run, keys):
    reply = suspect.check(run, keys)
    assert reply["outcome"] == "bad" and f"Doubtful: {reply['doubt']}" in reply["notes"]
    assert "doubtful until you mend E3" in story.reviewed().text("next")
    assert suspect.qualifiers() == ["doubtful"]


@pytest.mark.parametrize(
    ("run", "keys"),
    [
        ("echo bad", NAMED),
        ("echo fine | grep -c WARN", NONE),
        ("echo fine | grep -q WARN", FAILS),
        ("echo fine | grep ready", f"{UNLESS}\nok_exit = [1]"),
        ("echo read 9000 lines; echo 7", FEW),
        ("echo dropped: 7", FEW),
        ("echo 'page 90 of 90' >&2; echo 7", FEW),
        ("test -e nothing && echo good || echo bad", NAMED),
        (f"echo '{RED}' > test_it.py; python3 -m unittest", FAILS),
        ("echo draining", UNLESS),
        ("echo median: 3.1 s", SLOW),
        ("""echo '{"dropped": 7, "page": 90}'""", f"{FEW}\nextract = 'dropped'"),
        ("echo 7 dropped in 900 s", FEW + "\nextract = { match = '(\\d+) dropped' }"),
    ],
)
def test_a_sound_check_confirms(suspect, run, keys):
    assert suspect.check(run, keys).get("doubt") is None
    assert suspect.qualifiers() == []


@pytest.mark.parametrize(
    ("run", "careless", "mended"),
    [
        ("echo 7 of 900 in 3", FEW, FEW + "\nextract = { match = '^(\\d+) of' }"),
        ("echo 'error: no colours' >&2; echo 7", FEW, f"{FEW}\nstderr = 'ignore'"),
        ("echo 3 s", FEW, FEW.replace("40", "40s")),
    ],
)
@pytest.mark.parametrize("accepted_first", [False, True])
def test_a_mend_that_keeps_the_outcome_clears_the_verdict(
    suspect, story, run, careless, mended, accepted_first
):
    assert suspect.check(run, careless)["doubt"]
    assert not accepted_first or suspect.qualifiers() == ["doubtful"]
    assert suspect.check(run, mended).get("doubt") is None
    assert suspect.qualifiers() == []
    assert story("verify")["ok"]


def test_a_mend_that_turns_the_outcome_to_the_cause_is_post_hoc(suspect):
    reply = suspect.check("echo 7 of 900", FEW)
    assert (reply["outcome"], reply["next"]) == ("good", ["ruleout show E3"])
    assert (
        suspect.check("echo 7 of 900", FEW + "\nextract = { match = '^(\\d+) of' }")["outcome"]
        == "bad"
    )
    assert suspect.qualifiers() == ["post-hoc"]


def test_stderr_is_read_whole(suspect):
    run = "(seq 100000; echo ready; seq 100000) >&2"
    assert suspect.check(run, f"{UNLESS}\nstderr = 'read'")["outcome"] == "good"


def test_another_command_is_doubtful_until_the_check_itself_is_run(suspect, story):
    suspect.model("echo bad", NAMED)
    story("run build")
    reply = story("observe --check look --source production-db -- printf bad")
    assert reply["doubt"].endswith("ruleout run look")
    assert story(f"observe --again {reply['id']}")["doubt"] == reply["doubt"]
    assert suspect.qualifiers() == ["doubtful"]
    story("run look")
    assert suspect.qualifiers() == []


def test_another_folder_is_doubtful(suspect, story, monkeypatch):
    suspect.model("cat answer", NAMED)
    story("run build")
    Path("world/answer").write_text("bad")
    monkeypatch.chdir("world")
    assert "another folder" in story("observe -- cat answer")["doubt"]
    assert suspect.qualifiers() == ["doubtful"]


def test_a_doubtful_look_does_not_displace_a_sound_one(suspect, story):
    suspect.check("echo bad", NAMED)
    assert story("observe --check look --source production-db -- printf bad")["doubt"]
    assert suspect.qualifiers() == []


def test_a_backspace_is_refused_in_a_pattern_and_in_a_command(suspect, story):
    keys = r'outcomes = { good = { match = "\bWARN\b" }, bad = {} }'
    assert "single quotes" in suspect.model("echo WARN", keys, code=1)["error"]["message"]
    text = Path("model.toml").read_text().replace('"cat world/build"', r'"grep \bsame world/build"')
    assert "checks.build.run: holds the control" in story.model(text, 1)["error"]["message"]
    assert "{0,3}" in story.refused("observe --match 'a{,3}' -- true", 2)["message"]


def test_a_stored_model_with_such_a_pattern_still_opens_and_verifies(suspect, story, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(lints, "_spelling", lambda check: ())
        suspect.model("echo WARN", r"""outcomes = { good = { match = "\b\\<x" }, bad = {} }""")
    assert story("run build") and story("run look")["outcome"] == "bad"
    assert story("verify")["ok"]


def test_in_codexs_sandbox_a_live_source_is_doubtful(suspect, story, monkeypatch):
    suspect.check("echo bad", NAMED, "live-api")
    story("taint E3 --reason 'to look again'")
    monkeypatch.setenv(SANDBOX, "1")
    assert "outside the sandbox" in story("run look")["doubt"]
    assert story("observe --source reproduction -- echo 1").get("doubt") is None
    assert "ran: in Codex's sandbox" in story.text("show E5")
    assert story("observe --source live-api --text 'it is up'").get("doubt") is None
    assert "sandbox" in story("observe --source live-api -- exit 7", None)["problem"]
    assert suspect.qualifiers() == ["doubtful"]
    monkeypatch.delenv(SANDBOX)
    story("run look")
    assert suspect.qualifiers() == []


def test_an_experiment_and_an_accounting_say_that_they_ran_there(story, monkeypatch):
    monkeypatch.setenv(SANDBOX, "1")
    story("open local --symptom wrong -- 'test -n \"$MENDED\"'")
    tried = story(f"try mend --env MENDED=1 --chain '{CHAIN}'")
    assert "ran: in Codex's sandbox" in story.text(f"show {tried['id']}")
    assert story("accept")["qualifiers"] == []
    assert story("open live --symptom lost --source production-db --lists -- seq 30")["doubt"]
    assert "outside the sandbox" in story.text(f"account all --chain '{CHAIN}' -- seq 1 1 31")


def test_a_symptom_that_was_only_seen_in_doubt_qualifies_the_verdict(suspect, story, monkeypatch):
    story("taint E1 --reason 'to look again'")
    with monkeypatch.context() as sandboxed:
        sandboxed.setenv(SANDBOX, "1")
        story.look()
    suspect.check("echo bad", NAMED)
    assert suspect.qualifiers() == ["doubtful"]
    story.look()
    assert suspect.qualifiers() == []


def test_an_experiment_is_doubtful_until_its_probe_says_what_to_read(opened, story):  # noqa: F811
    script = 'echo "9 batches, lost ${LOST-96}"'
    assert "--extract" in opened(script, "--number '> 50'")["doubt"]
    story(f"try retry --env LOST=0 --chain '{CHAIN}'")
    assert story("accept")["qualifiers"] == ["doubtful"]
    mended = story(
        ["observe", "--again", "E1", "--number", "> 50", "--extract", r"{ match = 'lost (\d+)' }"]
    )
    assert (mended["symptom"], mended.get("doubt")) == ("present", None)
    story("try retry")
    assert story("accept")["qualifiers"] == []


@pytest.mark.parametrize(
    ("how", "script"), [("--number '> 800ms'", "echo 3.1s"), ("--seconds '> 1ms'", "sleep 0.01")]
)
def test_a_probes_threshold_takes_a_unit(opened, how, script):  # noqa: F811
    reply = opened(script, how)
    assert (reply["symptom"], reply.get("doubt")) == ("present", None)
