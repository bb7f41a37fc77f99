"""The worked models in examples/models/ give the verdicts that they promise."""

from ruleout.diagnosis.alloy_backend import AlloyBackend
from ruleout.diagnosis.backend import Query
from ruleout.diagnosis.engine import Engine
from ruleout.diagnosis.loading import load_model
from ruleout.diagnosis.proofs import check_file
from ruleout.diagnosis.results import Observation, Why
from tests.diagnosis.alloy_cases import require_alloy
from tests.support import REPO


def read(name):
    return (REPO / "examples" / "models" / name).read_text()


def load(name):
    return load_model(read(name), name, read)


def given(**outcomes):
    return [Observation(check, check, outcome) for check, outcome in outcomes.items()]


def test_the_state_machine():
    require_alloy()
    with Engine(load("order-states.toml"), 300) as engine:
        assert engine.lint() == []
        assert engine.diagnose([]).next[0].check == "was_paid"
        timer = engine.diagnose(given(was_paid="yes", failed_attempt="no"))
        nobody = engine.diagnose(given(cancelled_by="other"), explain=False)
    assert timer.candidates == [("timer_ignores_state",)]
    assert timer.refuted["paid_too_late"] == Why(("was_paid",), ("facts.handlers",))
    assert (timer.unlisted, timer.unlisted_checks) == (True, ["cancelled_by"])
    assert (nobody.state, nobody.unlisted) == ("nothing-fits", True)


def test_outcomes_read_off_a_trace_are_those_that_solving_gives():
    require_alloy()
    model = load("order-states.toml")
    every = [(name, outcome) for name, check in model.checks.items() for outcome in check.outcomes]
    backend = AlloyBackend(model, 300)
    try:
        for causes in [(), *((name,) for name in model.hypotheses)]:
            query = Query(causes, exact=True)
            solved = {shown for shown in every if backend.find(query._replace(seen=(shown,)))}
            assert backend.possible(query) == solved
    finally:
        backend.close()


def test_the_race():
    require_alloy()
    proof = check_file("cache-race.als", read("cache-race.als"), 300)
    assert (proof.result, proof.summary, proof.warnings) == (
        "sat",
        "4 of 4 commands as expected",
        [],
    )
    # The shortest counterexample is the only order in which the four steps go wrong.
    steps = [line.strip() for line in proof.details if line.startswith("  step")][1:5]
    assert steps == [
        "step 1: Cache.lease = Reader; Reader.fetched = Reader->Old",
        "step 2: Database.row = New; Writer.stage = Written",
        "step 3: Cache.lease = none; Writer.stage = Done",
        "step 4: Cache.entry = Old; Reader.fetched = none",
    ]


def test_the_version_skew():
    with Engine(load("version-skew.toml")) as engine:
        assert engine.lint() == []
        assert engine.diagnose([]).next[0].check == "queued_message"
        behind = engine.diagnose(given(queued_message="new_name", worker_release="new"))
        both = engine.diagnose(given(queued_message="old_name", schema_history="after"))
    assert (behind.candidates, behind.unlisted) == ([("migration_behind",)], False)
    assert behind.violated == ["rules.normative.currency_is_kept"]
    assert (both.state, both.candidates) == (
        "needs-more-causes",
        [("old_message", "migration_behind")],
    )


def test_the_permissions():
    require_alloy()
    evidence = given(access_report="allowed", account="active", tenants="same", token_groups="all")
    with Engine(load("permissions.toml"), 300) as engine:
        assert engine.lint() == []
        verdict = engine.diagnose(evidence)
    assert (verdict.candidates, verdict.unlisted) == ([("nested_too_deep",)], False)
    assert verdict.refuted["stale_token"].evidence == ("token_groups",)
