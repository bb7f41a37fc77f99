"""From a symptom to a verdict, by switching the cause off and on."""

import json
import os
import shutil
from pathlib import Path

import pytest

import ruleout
from tests.proof.bugs import (
    CHAIN,
    COUNTING,
    STEADY,
    commit,
    edit,
    git,
    opened,
    plant,
    proved,
    write,
)

BOTH = "a=bad\nb=bad\nnoise=0\n"
ADD_UP = f"""{COUNTING}
[ $a = bad ] && [ $((n % 5)) -lt 3 ] && exit 1
[ $b = bad ] && [ $((n % 5)) -ge 3 ] && exit 1
exit 0"""


def test_three_commands_prove_a_cause(story):
    opened(story)
    edit("a=bad", "a=good")
    before = git("status", "--porcelain"), Path("settings").read_text()
    tried = story(f"try fix --edits {CHAIN}")
    assert (tried["id"], tried["result"], tried["next"]) == ("E2", "removes", ["ruleout accept"])
    assert tried["runs"]["as_was"]["absent"] == tried["runs"]["changed"]["present"] == 0
    assert tried["runs"]["changed"]["absent"] >= 14 and tried["bound"] < 0.2
    assert (git("status", "--porcelain"), Path("settings").read_text()) == before

    assert story.text("accept").startswith("Accepted fix: confirmed by experiment.")
    status = story("status")
    assert (status["verdict"], status["proof"]) == ("confirmed", ["experiment"])
    assert "worked" in status["fix"] and status["next"] == ["ruleout report"]
    assert "confirmed by experiment" in story.text("status") + story.text("list")
    assert story("audit --strict --require experiment")["ok"]
    assert story("audit --require elimination", 1)["lacking"] == ["elimination"]
    assert "E2" in story.condition("TC5")["how"]
    assert story("verify investigations/total/case.jsonl")["ok"]


def test_a_decoy_is_weakened_and_cannot_be_accepted(story):
    opened(story)
    edit("noise=0", "noise=1")
    assert story(f"try decoy --edits {CHAIN}")["result"] == "persists"
    assert story.statuses == {"decoy": "weakened"}
    for line in ("accept", "accept decoy", "accept decoy --partial"):
        assert story.refused(line)["code"].startswith("TC1")

    edit("a=bad", "a=good")
    tried = story(f"try fix --edits {CHAIN}")
    assert tried["result"] == "removes"
    assert "noise" not in story("show H2")["fields"]["patch"].replace(" noise", "")
    story("accept")
    assert story.statuses == {"decoy": "rejected", "fix": "accepted"}


def test_a_decoy_cannot_ride_along_with_the_cause(story):
    opened(story)
    edit("noise=0", "noise=1")
    story(f"try decoy --edits {CHAIN}")
    edit("a=bad", "a=good")
    story(f"try fix --edits {CHAIN}")
    assert story("try decoy fix")["result"] == "removes"
    assert "decoy is not needed" in story.refused("accept decoy fix")["message"]
    assert story("accept")["summary"].startswith("Accepted fix:")


def test_causes_that_are_needed_together(story):
    opened(story, settings=BOTH)
    for name in "ab":
        edit(f"{name}=bad", f"{name}=good")
        assert story(f"try {name} --edits {CHAIN}")["result"] == "persists"
    assert story("next")["next"][0] == "ruleout try a b"
    assert "With the change, the probe exits 0." in story("try a b")["notes"]
    assert story("accept")["summary"].startswith("Accepted a + b: confirmed by experiment")


def test_a_change_that_only_alters_the_failure_shows_how(story):
    noisy = 'echo "took $RANDOM$RANDOM ms"; echo "at line $((noise + 7))"'
    opened(story, f'{noisy}; echo "a is $a"; [ "$a$b" = goodgood ]', BOTH)
    edit("noise=0", "noise=1")
    assert "differently" not in story.text(f"try decoy --edits {CHAIN}")
    edit("a=bad", "a=good")
    assert "a part of the fix:\n  a is good\n" in story.text(f"try a --edits {CHAIN}")


def test_each_of_three_members_must_be_shown_to_be_needed(story):
    opened(story, '[ "$a$b$noise" = goodgood1 ]', BOTH)
    for name, old, new in (("a", "a=bad", "a=good"), ("b", "b=bad", "b=good"), ("c", "=0", "=1")):
        edit(old, new)
        story(f"try {name} --edits {CHAIN}")
    story("try a b c")
    assert "Nothing shows that a is needed" in story.refused("accept")["message"]
    for _ in range(3):
        assert story(story("next")["next"][0])["result"] == "persists"
    assert story("accept")["qualifiers"] == []


def test_causes_that_add_up(story):
    opened(story, ADD_UP, BOTH)
    edit("a=bad", "a=good")
    assert story(f"try a --edits {CHAIN}")["result"] == "reduces"
    assert "--partial" in story.refused("accept")["message"]
    assert story("accept --partial")["qualifiers"] == ["partial"]
    assert story("audit --strict", 1)["qualifiers"] == ["partial"]

    edit("b=bad", "b=good")
    story(f"try b --edits {CHAIN}")
    assert story("try a b")["result"] == "removes"
    assert story("accept a b")["qualifiers"] == []


def test_a_trigger_and_a_fault_are_both_listed(story):
    opened(story, f'[ -z "$CALM" ] || exit 0\n{STEADY}')
    edit("a=bad", "a=good")
    story(f"try fault --edits {CHAIN}")
    tried = story(f"try trigger --env CALM=1 {CHAIN}")
    assert tried["result"] == "removes" and "settings" in tried["notes"][0]
    assert "Also removed by: trigger (E3)." in story("accept")["notes"]
    assert story.statuses == {"fault": "accepted", "trigger": "compatible"}
    assert story("accept trigger")["qualifiers"] == []
    assert story("status")["fix"].startswith("The fix (the edits of fault) worked")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "change"),
    [
        ('[ "$MODE" = "a b" ]', '--env "MODE=a b"'),
        ('[ -z "${LOUD+set}" ]', "--unset LOUD"),
        ('[ "$1" = -x ]', "--args -x"),
        ('[ "$2" = "a b" ]', """--args "--only 'a b'" """),
        ("[ -e .git/index-made ]", '--do "touch .git/index-made" --undo "rm .git/index-made"'),
        ("[ -e .git/on ]", '--do "bash on.sh" --undo "rm .git/on"'),
        (STEADY, "--patch .git/fix.diff"),
    ],
)
def test_every_kind_of_change(story, monkeypatch, script, change):
    monkeypatch.setenv("LOUD", "1")
    opened(story, script)
    edit("a=bad", "a=good")
    write(".git/fix.diff", git("diff") + "\n")
    git("checkout", "settings")
    write("on.sh", "touch .git/on")
    assert story(f"try it {change} {CHAIN}")["result"] == "removes"
    assert story("try it --runs 2")["result"] == "removes"
    assert story("accept")["qualifiers"] == []
    assert not any(map(os.path.exists, (".git/index-made", ".git/on")))
    assert "a=bad" in Path("settings").read_text()


def test_reverting_a_commit_keeps_its_test(story):
    plant(settings="a=good\nb=good\n")
    edit("a=good", "a=bad")
    write("tests/test_total.sh", "bash app.sh")
    culprit = commit()
    story('open total --symptom "wrong" -- bash tests/test_total.sh')
    assert story(f"try it --revert {culprit} {CHAIN}")["result"] == "removes"
    assert story("accept")["qualifiers"] == [] and git("rev-parse", "HEAD") == culprit


def test_a_fix_that_is_already_written(story):
    plant()
    edit("a=bad", "a=good")
    write("tests/test_total.sh", "bash app.sh")
    story('open total --symptom "wrong" --since HEAD -- bash tests/test_total.sh')
    assert story(f"try fix --edits {CHAIN}")["result"] == "removes"
    assert story("accept")["qualifiers"] == []


def test_the_set_up_runs_after_each_switch_and_at_the_end(story):
    plant(". .git/built; " + STEADY)
    story('open total --symptom "wrong" --setup "cp settings .git/built" -- bash app.sh')
    edit("a=bad", "a=good")
    assert story(f"try fix --edits {CHAIN}")["result"] == "removes"
    assert Path(".git/built").read_text() == Path("settings").read_text()


def test_a_numeric_probe_gives_both_medians(story):
    opened(story, "[ $a = bad ] && echo 96 || echo 3", flags='--number "> 50"')
    edit("a=bad", "a=good")
    assert story(f"try fix --edits {CHAIN}")["medians"] == {"as_was": 96, "changed": 3}


def test_editing_the_test_proves_nothing_unless_it_is_named_and_then_qualifies(story):
    plant()
    write("tests/test_total.sh", "bash app.sh\n")
    story('open total --symptom "wrong" -- bash tests/test_total.sh')
    write("tests/test_total.sh", "true\n")
    assert "Held as tests" in story.refused(f"try it --edits {CHAIN}", 2)["message"]
    edit("noise=0", "noise=1")
    assert story(f"try it --edits {CHAIN}")["result"] == "persists"
    assert story("try it --edits tests/test_total.sh")["result"] == "removes"
    assert story("accept")["qualifiers"] == ["probe-changed"]


def test_an_undecided_experiment_goes_on_from_its_counts(story):
    opened(story)
    edit("a=bad", "a=good")
    first = story(f"try fix --edits {CHAIN} --runs 6", 1)
    assert (first["result"], first["next"]) == ("undecided", ["ruleout try fix"])
    assert story.refused("accept")
    assert story("accept --partial")["qualifiers"] == ["small-sample"]
    # The same call, though it takes the edits again, and the same change under another name.
    second = story(f"try fix --edits {CHAIN} --runs 2", 1)
    assert sum(sum(side.values()) for side in second["runs"].values()) == 8
    assert story("try fix")["result"] == "removes"
    assert story("status")["verdict"] == "confirmed"


def test_another_name_does_not_roll_again(story):
    opened(story)
    story(f"try one --env A=1 {CHAIN} --runs 3", 1)
    again = story(f"try two --env A=1 {CHAIN} --runs 1", 1)
    assert sum(sum(side.values()) for side in again["runs"].values()) == 4


def test_files_that_the_probe_writes_are_no_edits(story):
    opened(story, f"date +%N >> run.log\n[ $a = good ] && touch made\n{STEADY}")
    edit("a=bad", "a=good")
    story(f"try fix --edits {CHAIN}")
    assert Path("made").exists()
    assert "no edit" in story.refused(f"try more --edits {CHAIN}", 2)["message"]


@pytest.mark.parametrize(
    ("script", "old", "new", "said"),
    [
        (STEADY, "a=bad", "a=bad; exec no-such-program", "The change breaks the probe"),
        (f"[ -e .git/healed ] && exit 0\n{STEADY}", "a=bad", "a=good", "no longer shows"),
    ],
)
def test_runs_that_measure_nothing_prove_nothing(story, script, old, new, said):
    opened(story, script)
    edit(old, new)
    Path(".git/healed").touch()
    tried = story(f"try it --edits {CHAIN}", 1)
    assert tried["result"] == "broken" and said in tried["summary"]
    assert story.refused("accept it --partial")


def test_a_failing_do_is_broken_and_a_failing_undo_stops_all(story):
    opened(story)
    tried = story(f'try it --do "echo no such index >&2; false" --undo false {CHAIN}', 1)
    assert tried["result"] == "broken" and "no such index" in tried["notes"][0]
    assert "may still be on" in story("try it --do true --undo false", 3)["error"]["message"]


def test_a_later_relapse_reopens_the_case(story):
    opened(story, f"[ -e .git/worse ] && exit 1\n{STEADY}")
    edit("a=bad", "a=good")
    story(f"try fix --edits {CHAIN}")
    story("accept")
    Path(".git/worse").touch()
    story("observe --again E1")
    assert "did not work" in story("audit --strict", 1)["failed_fix"]
    tried = story("try fix")
    assert (tried["result"], tried["state"]) == ("reduces", "open")

    story(f'taint {tried["id"]} --reason "I do not like it"')
    assert story("accept")["qualifiers"] == ["withdrawn"]


@pytest.mark.parametrize("record", ["E1", "E2", "H1"])
def test_a_taint_reopens_what_rested_on_it(story, record):
    proved(story)("accept")
    assert story(f'taint {record} --reason "the wrong checkout"')["state"] == "open"
    assert story.refused("accept")
    assert (story("next")["next"][0] == "ruleout try fix") is (record == "E2")


def test_an_experiment_counts_only_for_its_own_probe_and_change(story):
    proved(story)
    edit("a=good", "a=better")
    assert story("try fix --edits")["result"] == "persists"
    assert story.refused("accept fix")

    edit("a=better", "a=good")
    assert story("try fix --edits --runs 1")["result"] == "removes"
    story("observe --for symptom --source reproduction --probe -- false")
    assert story.refused("accept fix")


def test_production_is_never_switched(story):
    story.confirmed()
    assert story.refused(f"try it --env A=1 {CHAIN}")["code"] == "production"


def test_a_probe_in_production_leads_to_accounting_before_a_model(story):
    opened = story(
        "open lost --symptom lost --source production-db --match 96 -- cat world/symptom"
    )
    assert "--lists" in opened["next"][0] and "ruleout model" in story("next")["next"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("try new --edits", "needs --chain"),
        (f"try new {CHAIN}", "and a change"),
        ("try fxi", "Did you mean fix?"),
        ('try new --edits --chain "a -> b"', "four parts"),
        (f"try new --env A {CHAIN}", "NAME=VALUE"),
        (f"try new --unset NEVER_SET {CHAIN}", "is not set"),
        (f"try new --do true {CHAIN}", "go together"),
        (f"try new --edits --revert HEAD {CHAIN}", "one of"),
        (f"try new --revert nonsense {CHAIN}", "nonsense"),
        (f"try new --patch absent.diff {CHAIN}", "absent.diff"),
        (f"try new --edits ../outside {CHAIN}", "outside"),
        (f"try new other --env A=1 {CHAIN}", "for one name"),
        ("try fix --below 0", "--below"),
        ("try fix --runs 0", "--runs"),
        ("try fix --budget 0", "--budget"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(story, line, said):
    assert said in proved(story).refused(line, 2)["message"]


def test_a_tighter_bound_takes_more_runs(story):
    tried = proved(story)("try fix --below 5%")
    assert tried["result"] == "removes" and tried["bound"] <= 0.05


def test_outside_git_only_files_cannot_be_switched(story):
    write("app.sh", '[ -n "$CALM" ]')
    story('open total --symptom "wrong" -- bash app.sh')
    assert "git" in story.refused(f"try it --edits {CHAIN}", 2)["message"]
    assert story(f"try it --env CALM=1 {CHAIN}")["result"] == "removes"
    assert story("accept")["qualifiers"] == []


def test_a_secret_in_a_change_runs_here_and_stays_out_of_the_record(story):
    secret = "Zk8qP2vX7" + "mN4tR9wLs3B"
    opened(story, '[ -n "$DB_PASSWORD" ]')
    write("settings", f"DB_PASSWORD={secret}\n")
    for change in ("edited --edits", f"given --env DB_PASSWORD={secret}"):
        assert story(f"try {change} {CHAIN}")["result"] == "removes"
    assert story("try edited --runs 1")["result"] == "removes"
    assert any("not whole on record" in note for note in story("accept")["notes"])
    for file in [*Path("investigations/total").iterdir(), *Path(".ruleout").glob("ledger.db*")]:
        assert secret.encode() not in file.read_bytes()


def test_a_change_from_elsewhere_needs_trust(story, scratch, tmp_path_factory, monkeypatch):
    opened(story, '[ -n "$CALM" ]')
    story(f"try it --env CALM=1 {CHAIN}")
    story("accept")
    clone = tmp_path_factory.mktemp("elsewhere") / "clone"
    shutil.copytree(scratch, clone, ignore=shutil.ignore_patterns(".ruleout"))
    monkeypatch.chdir(clone)
    story("import investigations/total/case.jsonl")
    story("observe --again E1 --trust")
    assert story.refused("try it")["code"] == "untrusted"
    assert story("try it --trust")["result"] == "removes"


def test_the_python_api(story):
    plant()
    with ruleout.Project() as project:
        ruleout.open_case(project, "total", symptom="wrong", command=["bash", "app.sh"])
        edit("a=bad", "a=good")
        tried = ruleout.try_(project, ["fix"], edits=[], chain="a -> b -> c -> d")
        assert (tried.result, tried.runs.changed.present) == ("removes", 0)
        assert ruleout.accept(project).proof == ["experiment"]


def test_verify_decides_the_runs_again(story, monkeypatch):
    opened(story)
    edit("noise=0", "noise=1")
    with monkeypatch.context() as forged:
        forged.setattr("ruleout.methods.experiment.Result.PERSISTS._value_", "removes")
        story(f"try decoy --edits {CHAIN}")
    assert "TC28" in json.dumps(story.refused("accept"))
