"""The worked models in examples/models/ give the verdicts that they promise."""

import shutil

import pytest

from ruleout.diagnosis.engine import Engine
from ruleout.diagnosis.proofs import check_file
from ruleout.diagnosis.results import Observation, Why
from ruleout.modelfile.loading import load_model
from ruleout.solvers.alloy.backend import AlloyBackend
from ruleout.solvers.backend import Query
from tests.diagnosis.alloy_cases import require_alloy
from tests.support import REPO

MODELS = REPO / "examples" / "models"


def read(name):
    return (MODELS / name).read_text()


def load(name):
    return load_model(read(name), name, read)


def given(**outcomes):
    return [Observation(check, check, outcome) for check, outcome in outcomes.items()]


@pytest.mark.outside
def test_the_state_machine():
    require_alloy()
    with Engine(load("order-states.toml"), 300) as engine:
        assert engine.lint() == []
        assert engine.diagnose(given(build="same")).next[0].check == "was_paid"
        timer = engine.diagnose(given(build="same", was_paid="yes", failed_attempt="no"))
        nobody = engine.diagnose(given(build="same", cancelled_by="other"), explain=False)
    assert timer.candidates == [("timer_ignores_state",)]
    assert timer.refuted["paid_too_late"] == Why(("was_paid",), ("facts.handlers",))
    assert (timer.unlisted, timer.unlisted_checks) == (True, ["cancelled_by"])
    assert (nobody.state, nobody.unlisted) == ("nothing-fits", True)


@pytest.mark.outside
def test_outcomes_read_off_a_trace_are_those_that_solving_gives():
    require_alloy()
    model = load("order-states.toml")
    every = [(name, outcome) for name, check in model.checks.items() for outcome in check.outcomes]
    backend = AlloyBackend(model, 300)
    try:
        for causes in [(), *((name,) for name in model.hypotheses)]:
            query = Query(causes, exact=True)
            solved = {shown for shown in every if backend.find(query._replace(seen=(shown,)))}
            assert backend.profile(query) == backend.layout.pack(solved)
    finally:
        backend.close()


@pytest.mark.outside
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
        assert engine.diagnose([]).next[0].check == "request_body"
        seen = given(queued_message="new_name", worker_release="new")
        assert engine.diagnose(seen).unlisted
        behind = engine.diagnose(seen + given(schema_history="after"))
        both = engine.diagnose(given(queued_message="old_name", schema_history="after"))
    assert (behind.candidates, behind.unlisted) == ([("migration_behind",)], False)
    assert behind.violated == ["rules.normative.currency_is_kept"]
    assert (both.state, both.candidates) == (
        "needs-more-causes",
        [("old_message", "migration_behind")],
    )


@pytest.mark.outside
def test_the_permissions():
    require_alloy()
    evidence = given(access_report="allowed", account="active", tenants="same", token_groups="all")
    with Engine(load("permissions.toml"), 300) as engine:
        assert engine.lint() == []
        verdict = engine.diagnose(evidence)
    assert (verdict.candidates, verdict.unlisted) == ([("nested_too_deep",)], False)
    assert verdict.refuted["stale_token"].evidence == ("token_groups",)


@pytest.mark.outside
@pytest.mark.parametrize(
    ("name", "outcomes", "cause"),
    [
        (
            "version-skew.toml",
            "request_body=present queued_message=new_name worker_release=new schema_history=after",
            "migration_behind",
        ),
        ("order-states.toml", "build=same was_paid=yes cancelled_by=timer", "timer_ignores_state"),
        (
            "permissions.toml",
            "account=active access_report=allowed tenants=same token_groups=all "
            "group_depth=over_two",
            "nested_too_deep",
        ),
    ],
)
def test_each_diagnosis_reaches_a_verdict_in_a_case(story, name, outcomes, cause):
    if load(name).alloy:
        require_alloy()
    shutil.copytree(MODELS, "models")
    story.confirmed()(f"model models/{name} --timeout 300")
    for pair in outcomes.split():
        check, outcome = pair.split("=")
        story(f"observe --check {check} --outcome {outcome} --text {pair}")
    story.reviewed()("accept")
    status = story("status")
    assert (status["state"], status["candidates"]) == ("accepted", [[cause]])
    # Deep groups are seen, but only that model's own list of faults says that they cause the 403.
    closed = ["closed-model"] if name == "permissions.toml" else []
    assert status["qualifiers"] == ["reported-evidence", *closed]


@pytest.mark.outside
def test_the_race_is_recorded_and_its_trace_reaches_the_page(story, tmp_path):
    require_alloy()
    shutil.copy(MODELS / "cache-race.als", ".")
    assert story.confirmed()("model cache-race.als --timeout 300")["solver_result"] == "sat"
    story(["report", "--html", str(tmp_path / "page.html")])
    assert "step 4: Cache.entry = Old" in (tmp_path / "page.html").read_text()
