"""Ordinary sloppiness cannot make a wrong cause "confirmed"."""

import pytest

from tests.gate.test_conditions import also_predicted
from tests.story import BASE, CHAIN, MODEL, rival


def test_the_first_of_three_true_causes_does_not_win_alone(story):
    story.world(lock="yes", cache="yes").confirmed().model()
    story("run")
    story("run queue_seen")
    story.reviewed()
    assert story("status")["candidates"] == [["queue"]]
    assert story.refused("accept")["code"].startswith("TC18")
    story.run_all()
    story.refused("accept queue")
    assert story("accept")["summary"].startswith("Accepted queue + lock + cache: confirmed")


def test_a_harmless_false_assumption_is_no_verdict(story):
    story.world(build="different", queue="no").ready()
    assert story("status")["candidates"] == [["old_worker"]]
    assert "restate" in story.refused("accept")["next"]

    story.model(MODEL.replace('holds = "same"', 'holds = "different"') + rival("pool"))
    assert story.statuses["old_worker"] == "rejected"
    story.world(pool="yes").run_all()
    assert story("accept")["summary"].startswith("Accepted pool: confirmed")


def test_a_false_assumption_is_the_cause_once_another_check_bears_it_out(story):
    text = MODEL.replace(
        'negates = "current_build"', 'negates = "current_build"\npredicts = { old = "yes" }'
    )
    text += '[checks.old]\nsource = "production-logs"\nrun = "echo yes"\noutcomes = ["yes", "no"]\n'
    story.world(build="different", queue="no").ready(text)
    assert story("accept")["summary"].startswith("Accepted old_worker: confirmed")


def test_a_false_assumption_whose_negation_is_refuted_asks_to_be_restated(story):
    text = MODEL.replace(
        'negates = "current_build"', 'negates = "current_build"\npredicts = { old = "yes" }'
    )
    text += '[checks.old]\nsource = "production-logs"\nrun = "echo no"\noutcomes = ["yes", "no"]\n'
    story.world(build="different").confirmed().model(text)
    story("run build")
    assert "restate assumption current_build" in story("run old")["steps"][0]["why"]
    story.model(text.replace('holds = "same"', 'holds = "different"'))
    assert story.run_all().reviewed()("accept")["qualifiers"] == []


@pytest.mark.parametrize("command", ["cat wrld/queue | grep -c yes", "grep yes wrld/queue | wc -l"])
def test_a_mistyped_path_in_a_pipeline_rules_nothing_out(story, command):
    counted = 'outcomes = { yes = { number = "> 0" }, no = {} }\nok_exit = [1]'
    text = rival("queue", run=command).replace('outcomes = ["yes", "no"]', counted)
    story.confirmed().model(BASE + text + rival("lock"))
    story("run")
    reply = story("run queue_seen")
    assert "outcome" not in reply
    assert "No such file" in " ".join(reply["notes"])
    assert story.statuses["queue"] == "compatible"
    assert story("next")["next"][0] == "ruleout run lock_seen"


def test_a_failed_command_does_not_confirm_the_symptom(story):
    story.opened()('observe --for symptom --source production-db -- "cat nowhere | wc -l"')
    assert story.model(code=1)["error"]["code"].startswith("TC19")
    story("observe --for symptom --source reproduction --ok-exit 1 -- false")
    story.model()


@pytest.mark.parametrize("spelling", ["cat world/symptom", "sh -c 'cat  ./world/symptom'"])
def test_the_symptoms_own_probe_is_no_falsifier(story, spelling):
    story.world(symptom="yes").ready(BASE + rival("queue", run=spelling))
    story("run queue_seen")
    assert {"TC5", "X1"} <= set(story.failing)
    assert story.refused('waive TC5 --reason "it is the same thing"')["code"] == "not-waivable"


def test_a_corrected_check_must_be_observed_again(story):
    story.world(lock="yes", typo="no").ready(
        BASE + rival("queue") + rival("lock", run="cat world/typo")
    )
    assert story.statuses["lock"] == "rejected"
    assert (
        "E4 (lock_seen) no longer counts"
        in story.model(BASE + rival("queue") + rival("lock"))["notes"][0]
    )
    assert story.statuses["lock"] == "weakened"
    story.refused("accept")
    assert story.run_all()("accept")["summary"].startswith("Accepted queue + lock: post-hoc")


def test_an_observed_check_or_a_hypothesis_cannot_be_dropped(story):
    story.ready()
    assert (
        "check lock_seen"
        in story.model(MODEL.replace("lock_seen", "lock_again"), 1)["error"]["message"]
    )
    assert (
        "hypothesis cache"
        in story.model(BASE + rival("queue") + rival("lock"), 1)["error"]["message"]
    )


def test_a_renamed_check_is_still_seen(story):
    story.world(queue="no").ready()
    renamed = MODEL + rival("guess", run="cat  ./world/queue", otherwise="yes").replace(
        '= "yes" }', '= "no" }'
    )
    story.model(renamed)
    story.run_all()
    assert story("status")["candidates"] == [["guess"]]
    assert "TC5" in story.failing
    story('waive TC5 --reason "the evidence came first"')
    assert story("accept")["qualifiers"] == ["waived", "post-hoc"]


def test_a_peek_before_the_model_is_not_a_prediction(story):
    story.confirmed()("observe --source production-db -- cat world/queue")
    story.model()
    story.run_all().reviewed()
    assert story.failing == ["TC5"]
    story.model(also_predicted(MODEL))
    assert story.run_all()("accept")["qualifiers"] == []


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace('{ lock_seen = "yes" }', '{ lock_seen = "no", extra = "yes" }'),
        lambda text: text.replace('{ lock_seen = "yes" }', '{ extra = "yes" }'),
    ],
)
def test_a_prediction_changed_after_its_check_was_seen_is_post_hoc(story, edit):
    extra = '[checks.extra]\nsource = "live-api"\nrun = "echo yes"\n'
    extra += 'outcomes = ["yes", "no"]\notherwise = "no"\n'
    story.world(queue="no").ready()
    story.model(edit(MODEL) + extra)
    assert story.run_all()("accept")["qualifiers"] == ["post-hoc"]


def test_an_otherwise_added_afterwards_is_post_hoc(story):
    story.ready(BASE + rival("queue", otherwise=None))
    assert story.failing == ["X1"]
    story.model(BASE + rival("queue"))
    assert story("accept")["qualifiers"] == ["post-hoc"]


def test_a_threshold_moved_afterwards_is_post_hoc(story):
    def model(limit):
        counted = f'outcomes = {{ yes = {{ number = "> {limit}" }}, no = {{}} }}'
        return BASE + rival("queue").replace('outcomes = ["yes", "no"]', counted)

    story.world(queue="40").ready(model(90))
    story.model(model(30))
    assert story.run_all()("accept")["qualifiers"] == ["post-hoc"]


@pytest.mark.parametrize(("symptom", "qualifiers"), [("0", ["after-change"]), ("96", [])])
def test_checking_only_after_a_fix(story, symptom, qualifiers):
    story.confirmed()('change "raised the cap" --done --kind fix --evidence E1')
    story.world(symptom=symptom).look()
    story.model()
    assert story.run_all().reviewed()("accept")["qualifiers"] == qualifiers


def test_tainting_an_inconvenient_result_leaves_its_mark(story):
    story.world(queue="no").ready(also_predicted(MODEL))
    story("run more")
    (inconvenient,) = (e["id"] for e in story("log")["events"] if "queue_seen = no" in e["summary"])
    story(f'taint {inconvenient} --reason "surely a fluke"')
    assert story("accept")["qualifiers"] == ["withdrawn"]
    story("audit --strict", 1)
    story("audit")


def test_tainting_the_model_does_not_lose_its_rivals(story):
    story.world(lock="yes").ready()
    story('taint M1 --reason "starting over"')
    story.model(BASE + rival("queue"))
    assert story.statuses["lock"] == "active"
    story.refused("accept")


def test_a_check_run_through_observe_still_counts(story):
    story.world(queue="no").confirmed().model()
    assert story("observe --source production-db -- cat world/queue")["outcome"] == "no"
    assert story.statuses["queue"] == "rejected"


def test_a_typed_outcome_cannot_override_a_captured_one(story):
    story.confirmed().model()
    assert (
        story.refused("observe --check lock_seen --outcome yes -- cat world/lock")["code"]
        == "captured-outcome"
    )
    story.refused("observe --check lock_seen --source live-api --outcome no -- cat nowhere")


def test_by_hand_the_premise_is_no_falsifier(story):
    story.confirmed()('skip-model --would-check "one rival" --may-miss "others"')
    story('skip-model --reply "Yes, skip the model."')
    story('assume build --claim "production runs this" --falsifier "the hash differs"')
    story("observe --for build --source deployed-config -- echo different")
    story(f'hypothesis old --negates build --chain "{CHAIN}" --falsifier "the same hash"')
    story("mark old compatible --evidence E2")
    assert "TC5" in story.failing


def test_a_second_cause_that_only_the_code_shows_is_not_waved_through(story):
    story.world(lock="yes").ready(BASE + rival("queue") + rival("lock", source="repo-code"))
    assert story.statuses["lock"] == "weakened"
    assert {"TC18", "X2"} <= set(story.failing)
    story("observe --again lock_seen --source production-logs")
    assert story("accept")["summary"].startswith("Accepted queue + lock: confirmed")


def test_a_symptom_that_reads_differently_after_a_restart_is_not_seen_again(story):
    story.world(symptom="FAIL: an order is missing").confirmed()
    story("change restart --kind mitigation --evidence E1 --done")
    story.world(symptom="OK: all stored").look()
    story.model()
    assert story.run_all().reviewed()("accept")["qualifiers"] == ["after-change"]


def test_tainting_a_change_does_not_undo_it(story):
    story.confirmed()("change restart --kind fix --done")
    story.model()
    story.run_all().reviewed()('taint C1 --reason "I reverted it"')
    assert story("accept")["qualifiers"] == ["after-change"]


def test_tainting_the_revision_that_refuted_the_cause_leaves_its_mark(story):
    story.ready().model(also_predicted(MODEL, run="echo no"))
    story("run more")
    story('taint M2 --reason "that revision broke the model"')
    assert story("accept")["qualifiers"] == ["withdrawn"]


def test_reading_the_code_is_not_observing_again(story):
    story.ready(also_predicted(MODEL, run="echo no"))("taint more --reason flaky")
    story("observe --check more --source repo-code --outcome yes --text 'it would say yes'")
    assert story("accept")["qualifiers"] == ["withdrawn"]


def test_another_command_does_not_inherit_the_checks_source(story):
    story.confirmed().model()
    assert "--source" in story.refused("observe --check queue_seen -- cat staging", 2)["message"]


@pytest.mark.parametrize("flags", ["--age 30d", "--reliability inferred"])
def test_a_repeat_is_no_upgrade(story, flags):
    story.opened()(f"observe --source production-logs {flags} -- echo old")
    assert story("observe --again E1")["reliability"] == "inferred"


def test_the_advice_after_a_failed_fix_leads_to_a_confirmed_cause(story):
    advised = story.ready()("accept")["next"][0]
    story(story(advised.replace("...", "raised the cap"))["next"][0])
    assert story(story("next")["next"][0].replace("...", "it did not help"))["state"] == "open"
    story.world(disk="yes").model(MODEL + rival("disk"))
    assert story.run_all()("accept")["summary"].startswith("Accepted queue + disk: confirmed")


@pytest.mark.parametrize(
    "command",
    [
        "grep -q yes wrld/lock && echo yes || echo no",
        "grep -q yes wrld/lock 2>/dev/null && echo yes || echo no",
        "if grep -qs yes wrld/lock; then echo yes; else echo no; fi",
        "cat wrld/lock || echo no",
        "gerp -q yes world/lock && echo yes || echo no",
    ],
)
def test_a_fallback_does_not_hide_a_mistyped_path(story, command):
    story.ready(BASE + rival("queue") + rival("lock", run=command))
    assert story.statuses["lock"] == "weakened"
    story.model(
        BASE
        + rival("queue")
        + rival("lock", run=command.replace("wrld", "world").replace("gerp", "grep"))
    )
    assert story.run_all()("accept")["qualifiers"] == []


def test_run_in_a_loop_ends_on_a_broken_check(story):
    story.confirmed().model(MODEL.replace("world/build", "nowhere"))
    assert "exit code" in story("run")["problem"]
    story("run")
    story.refused("run")


def test_a_rule_that_shuts_out_the_unlisted_cause_afterwards_is_post_hoc(story):
    text = BASE.replace("format = 1", 'format = 1\nsymptom = "full or other"') + (
        '[vars]\nfull = "bool"\nother = "bool"\ndeep = "bool"\n'
        f'[hypotheses.queue]\nwhen = "full"\nchain = "{CHAIN}"\nfalsifier = "depth"\n'
        '[checks.depth]\nsource = "production-db"\nrun = "echo yes"\n'
        'outcomes = { yes = { when = "deep" }, no = {} }\n'
        '[rules.causal]\nfills = "implies(full, deep)"\n'
    )
    assert story.ready(text).failing == ["X1"]
    story.model(text + 'nothing_else = "not other"\n')
    assert story("accept")["qualifiers"] == ["post-hoc", "closed-model"]


def test_by_hand_a_repeat_that_differs_must_be_weighed(story):
    story.by_hand()(f'hypothesis queue --chain "{CHAIN}" --falsifier "never full"')
    story("observe --for queue --source production-db -- cat world/queue")
    story("mark queue compatible --evidence E3")
    story.world(queue="no")("observe --again E3")
    (finding,) = story.condition("X2")["findings"]
    story(finding["remedy"].replace("STATUS", "rejected"))
    assert (story.statuses["queue"], story.condition("X2")["result"]) == ("rejected", "pass")
