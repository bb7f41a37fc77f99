"""For each condition, a story that fails it, and the condition's own remedy run as it is printed.

A story returns how to fill in the remedy's blanks: words to replace, and perhaps `edit`, the
model as the remedy says to edit it.
"""

import re
import sqlite3
import subprocess
from pathlib import Path

import pytest

from ruleout.errors import Unavailable
from ruleout.gate.audit import RULES
from tests.gate.raw import RawClient
from tests.story import BASE, CHAIN, MODEL, rival

STORIES = {}
PROBE = {"SOURCE": "production-db", "COMMAND": "echo seen"}
TWIN = f'\n[hypotheses.twin]\nchain = "{CHAIN}"\npredicts = {{ queue_seen = "yes" }}\n'


def fails(*ids):
    def register(tell):
        STORIES.update(dict.fromkeys(ids, tell))
        return tell

    return register


def also_predicted(text, **check):
    """The model with one more check, `more`, that only queue predicts."""
    keys = {"source": "production-db", "run": "echo yes", "otherwise": "no"} | check
    lines = "".join(f'{key} = "{value}"\n' for key, value in keys.items())
    text = text.replace('{ queue_seen = "yes" }', '{ queue_seen = "yes", more = "yes" }', 1)
    return f'{text}\n[checks.more]\noutcomes = ["yes", "no"]\n{lines}'


def lone(story, flags=f'--chain "{CHAIN}" --falsifier "never full"'):
    story.by_hand()(f"hypothesis queue {flags}")


@fails("TC1")
def two_survive(story):
    story.confirmed().model(BASE + rival("queue") + rival("lock"))
    story("run")


@fails("TC2", "TC13")
def no_chain(story):
    lone(story, '--falsifier "never full"')


@fails("TC3", "TC14")
def no_falsifier(story):
    lone(story, f'--chain "{CHAIN}"')


@fails("TC4")
def no_telemetry(story):
    lone(story, f'--chain "{CHAIN}" --falsifier "never full" --unobservable')


@fails("TC15")
def never_assessed(story):
    lone(story)


@fails("TC5", "TC9")
def won_untested(story):
    story.confirmed().model(BASE + rival("queue"))
    story("run")


@fails("TC6")
def twins(story):
    story.ready(MODEL + TWIN)
    assert story.statuses["twin"] == story.statuses["queue"] == "undistinguished"
    assert story.refused("accept queue")["code"].startswith("TC1")
    return {"edit": also_predicted(MODEL + TWIN), "then": "run more", "cause": "queue"}


@fails("TC7", "TC8", "TC16")
def unreviewed(story):
    story.confirmed()


@fails("TC10")
def a_deploy_in_between(story):
    story.ready()('change "somebody deployed" --outside --affects deployed-config')


@fails("TC11", "TC19")
def hearsay(story):
    story.opened()('observe --for symptom --source user-report --text "it is broken"')
    return PROBE


@fails("TC12")
def solver_was_missing(story):
    story.confirmed().model()

    def missing(state):
        raise Unavailable("no solver")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ruleout.casework.verdicts.solve_stored", missing)
        assert "not solved" in story.text("run")


@fails("TC17")
def survivors_never_compared(story):
    lone(story)


@fails("TC18")
def a_rival_may_be_a_second_cause(story):
    story.confirmed().model(BASE + rival("queue") + rival("lock"))
    story("run")
    story("run queue_seen")


@fails("TC20")
def code_passed_off_as_direct(story):
    story.confirmed()
    RawClient().evidence(source="repo-code")


@fails("TC21")
def raw_revival(story):
    story.by_hand()
    RawClient().event("status-changed", "old_worker", new_status="compatible")


@fails("TC22")
def a_fix_that_starts_in_the_lab(story):
    story.ready(BASE + rival("queue", source="experiment"), "--kind fix")


@fails("TC23")
def no_history(story):
    story.confirmed("--kind dynamic-data")
    story("observe --source production-db --facet current -- echo 1")
    story("observe --source production-db --facet timeline -- echo 2")
    return PROBE


@fails("TC24")
def one_log_of_three(story):
    story.ready(BASE + rival("queue") + rival("lock", absence_sources="1/3"))
    return {"COMMAND": "echo no"}


@fails("TC25")
def only_the_reader(story):
    story.confirmed("--kind wrong-value")
    story("observe --source repo-code --analysis-type read-path --text formatter")
    return PROBE


@fails("TC26")
def a_fifth_unexplained(story):
    story.confirmed("--kind numeric")
    story("observe --source experiment --computation-method exact-local --residual 20% -- echo 8")
    return PROBE | {"PERCENT": "5%"}


@fails("TC27")
def a_nightly_copy(story):
    story.ready(BASE + rival("queue") + rival("lock", field_temporality="snapshot"))
    return {"COMMAND": "echo no"}


@fails("TC28")
def a_timeout_and_no_plan(story):
    story.confirmed()
    RawClient().model("timeout")


@fails("TC29")
def evidence_before_any_report(story):
    RawClient().evidence()
    story("use drops")
    return {"SLUG": "drops-again"}


@fails("TC30")
def a_record_edited(story):
    story.ready()("accept")
    with sqlite3.connect(".ruleout/ledger.db") as db:
        for (trigger,) in db.execute(
            "select name from sqlite_master where type = 'trigger'"
        ).fetchall():
            db.execute(f"drop trigger {trigger}")
        db.execute("update records set text = cast('drops E1' as blob) where ordinal = 3")
    db.close()
    assert story.condition("TC30")["findings"][0]["message"].startswith("E1: ")
    assert story("status")["verdict"] == "unsupported"

    def restore():
        for file in Path(".ruleout").glob("ledger.db*"):
            file.unlink()
        story("import investigations/drops/case.jsonl")

    return {"exit": 1, "then": restore}


@fails("TC31")
def nobody_asked_if_it_runs(story):
    story.confirmed("--kind transport").model(MODEL + rival("down", **{"for": "liveness"}))
    story.world(down="no")


@fails("TC32")
def another_branch_as_baseline(story):
    story.confirmed("--kind regression")
    reply = story(
        'observe --source reproduction --baseline "id=7,repo=fork,trigger=same,config=same" -- true'
    )
    assert reply["reliability"] == "interpreted"
    return PROBE | {"ID": "8"}


@fails("TC33")
def workspace_unknown(story):
    subprocess.run(["git", "init", "-q"], check=True)
    story.confirmed()("kind local-ci")
    return PROBE


@fails("TC34")
def restarted_first(story):
    story.confirmed()('change "restarted the worker" --done --kind mitigation')


@fails("TC35")
def rejected_on_a_hunch(story):
    lone(story)
    RawClient().event(
        "status-changed", "queue", new_status="rejected", reason="preference", priority="Hunch"
    )
    story("observe --source production-db -- echo empty")
    return {"ID": "E3"}


@fails("TC36")
def untitled(story):
    story.confirmed()
    RawClient().event("alternative-considered", title="")


@fails("TC37")
def a_ceiling_with_no_gap(story):
    story.confirmed()('scope --layer report --query "the support queue"')


@fails("TC38")
def an_assumption_untested(story):
    story.confirmed().model()


@fails("TC39")
def an_assumption_unquestioned(story):
    story.by_hand()('assume clock --claim "clocks agree" --falsifier "they drift" --evidence E2')


@fails("TC40")
def half_a_replay_table(story):
    story.confirmed()('observe --source experiment --replay "version=4,4,E1" -- echo fine')
    return PROBE | {"REPLAY": "a", "PRODUCTION": "a", "ID": "E1"}


@fails("X1")
def the_last_one_standing(story):
    text = BASE + rival("queue", otherwise=None) + rival("lock", otherwise=None)
    story.ready(text)
    return {"edit": also_predicted(text), "then": "run more"}


@fails("X2")
def two_answers(story):
    story.ready().world(queue="no")
    story("run queue_seen")
    return {"ID": "E6"}


@fails("X3")
def leave_on_bad_evidence(story):
    story.ready()('change "raise the cap" --evidence E3')
    story('taint E3 --reason "the wrong replica"')


@fails("X4")
def two_unsure_looks(story):
    story.ready(BASE + rival("queue", confidence=0.8) + rival("lock", confidence=0.8))
    return {"NUMBER": "1", "COMMAND": "cat world/queue"}


def test_every_condition_has_a_story():
    assert set(STORIES) == set(RULES)
    assert list(RULES) == [*(f"TC{n}" for n in range(1, 41)), "X1", "X2", "X3", "X4"]


@pytest.mark.parametrize("id", RULES)
def test_the_remedy_mends_it(story, id):
    blanks = STORIES[id](story) or {}
    cause = f" --cause {blanks['cause']}" if "cause" in blanks else ""
    before = story.condition(id + cause)
    assert before["result"] == "fail"
    story.refused("accept")

    command = before["findings"][0]["remedy"].replace('"..."', '"a good reason"')
    command = re.sub(r"\b[A-Z]{2,}\b", lambda word: blanks.get(word[0], word[0]), command)
    if "edit" in blanks:
        Path("model.toml").write_text(blanks["edit"])
    story(command, blanks.get("exit", 0))
    if then := blanks.get("then"):
        then() if callable(then) else story(then)

    mended = "waived" if command.startswith("ruleout waive") else "pass"
    assert story.condition(id + cause)["result"] == mended
