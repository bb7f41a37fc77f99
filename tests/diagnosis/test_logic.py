"""What only the long form can say: arithmetic, norms, and checks that tell only together."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ruleout import limits
from ruleout.diagnosis.engine import Engine
from ruleout.diagnosis.results import Observation, Why
from ruleout.modelfile.loading import load_model
from tests.diagnosis.known_answers import LAMP, alarms, pigeons
from tests.support import shared


def engine(text):
    return Engine(load_model(text, "model.toml", str))


def diagnose(text, **given):
    with engine(text) as solver:
        return solver.diagnose([Observation(c, c, outcome) for c, outcome in given.items()])


def findings(text):
    with engine(text) as solver:
        return {problem.key: problem for problem in solver.lint()}


def coins(count, rule):
    """Coins that are each a check, and two hypotheses that `rule` may tie to them."""
    return "\n".join(
        ["[vars]", *(f'x{i} = "bool"' for i in range(count))]
        + [f'[rules.causal]\ntie = "{rule}"\n[hypotheses.one]\n[hypotheses.other]']
        + [
            f'[checks.c{i}]\noutcomes = {{ up = {{ when = "x{i}" }}, down = {{}} }}'
            for i in range(count)
        ]
    )


def test_the_webhook_model():
    text = shared("data/webhook-model.toml").read_text()
    assert findings(text) == {}
    found = diagnose(text, provider_log="ok", signature_errors="none")
    assert list(found.refuted) == ["never_sent", "body_too_large", "stale_secret", "clock_skew"]
    assert found.refuted["clock_skew"] == Why(("provider_log",), ("rules.causal.response",))
    assert found.inseparable == [[("dedup_clash",), ("tx_rollback",)]]
    assert found.violated == ["rules.normative.ack_means_durable"]
    assert not found.unlisted
    # The log is sampled, so its silence refutes nothing.
    assert len(diagnose(text, signature_errors="none").candidates) == 9


def test_checks_that_separate_only_together():
    text = coins(3, "one == (x0 == x2)")
    found = diagnose(text)
    assert (found.inseparable, found.together) == ([], ["c0", "c2"])
    assert [(gain.check, gain.bits, gain.reason) for gain in found.next] == [
        ("c0", 0, "together"),
        ("c2", 0, "together"),
    ]
    with engine(text) as solver:
        plan = solver.plan([])
    assert (plan.root.check, plan.expected_checks) == ("c0", 2)
    ends = [end.candidates for branch in plan.root.branches for end in branch.branches]
    assert ends == [[("one",)], [("other",)], [("other",)], [("one",)]]


def test_candidates_that_may_be_separated_are_not_inseparable():
    found = diagnose(coins(2, "implies(one, x0 == x1)"))
    assert (found.inseparable, found.together) == ([], ["c0", "c1"])


def test_too_many_results_to_list_are_compared_with_a_quantifier():
    assert diagnose(coins(14, "true")).inseparable == [[("one",), ("other",)]]
    every = " and ".join(f"x{i}" for i in range(10))
    found = diagnose(coins(10, f"not (other and {every})"))
    assert (found.inseparable, len(found.together)) == ([], 10)


def test_no_time_to_compare_keeps_the_candidates_and_claims_nothing(monkeypatch):
    monkeypatch.setattr(limits, "COMPARING_SECONDS", 0)
    found = diagnose(coins(2, "true"))
    assert (found.state, len(found.candidates), found.inseparable) == ("fits", 2, [])
    assert (found.together, "no time" in found.reason) == (["c0", "c1"], True)


def test_no_time_for_a_minimal_reason_names_all_the_evidence():
    # Evidence refutes at once. Without its last item, refuting takes the pigeonhole principle.
    text, given = pigeons(13)
    pairs = [*(pair.split("=") for pair in given.split(", ")), ("p0", "away")]
    seen = [Observation(f"E{number}", *pair) for number, pair in enumerate(pairs)]
    with Engine(load_model(text, "model.toml", str), seconds=1) as solver:
        found = solver.diagnose(seen)
    assert (found.state, "no time" in found.reason) == ("contradiction", True)
    assert found.conflict == Why(tuple(observation.id for observation in seen), ())


@pytest.mark.parametrize(
    ("kind", "when", "holds"),
    [
        ('"real"', "0 < x < 1", True),
        ('"int"', "0 < x < 1", False),
        ('"real"', "x == 0.1 + 0.2 and x == 0.3", True),
        ('"int"', "x == 9007199254740993 and x != 9007199254740992", True),
        ('"int"', "2 * x == 3", False),
        ('{ type = "int", min = 0.5, max = 1.5 }', "x != 1", False),
        ('{ type = "real", max = -1e-3 }', "x >= -0.0001", False),
        ('{ enum = ["a) (assert false", "b"] }', "x == 'a) (assert false'", True),
    ],
)
def test_arithmetic_is_exact(kind, when, holds):
    found = diagnose(f'vars.x = {kind}\nhypotheses.h.when = "{when}"')
    assert found.candidates == ([("h",)] if holds else [])


SOUND = """
symptom = "slow"
[vars]
slow = "bool"
load = { type = "int", min = 0 }
[rules.causal]
effect = "slow == (load > 10)"
[hypotheses.busy]
when = "load > 10"
falsifier = "gauge"
[checks.gauge]
outcomes = { high = { when = "load > 10" }, low = { when = "load <= 10" } }
"""


@pytest.mark.parametrize(
    ("old", "new", "key", "words"),
    [
        ("[hypo", 'a = "load > 3"\nb = "load < 2"\n[hypo', "rules", "causal.a, rules.causal.b."),
        ("[hypo", 'calm = "load < 5"\n[hypo', "symptom", "impossible under rules.causal.effect"),
        ("[hypo", 'busy = "load > 50"\n[hypo', "symptom", "forced"),
        ('busy]\nwhen = "load > 10"', 'busy]\nwhen = "load < 0"', "hypotheses.busy", "cannot hold"),
        ('falsifier = "gauge"', "", "hypotheses.busy", "no falsifier"),
        ('"load <= 10"', '"load <= 20"', "checks.gauge.outcomes", "high and low overlap"),
        ('{ when = "load > 10" }', '{ when = "load > 20" }', "checks.gauge.outcomes", "gap"),
        ('{ when = "load <= 10" }', "{}, odd = {}", "checks.gauge.outcomes", "low, odd overlap"),
    ],
)
def test_each_lint_of_the_logic(old, new, key, words):
    assert findings(SOUND) == {}
    found = findings(SOUND.replace(old, new))
    assert next(iter(found)) == key
    assert words in found[key].message
    assert found[key].blocking


@pytest.mark.parametrize(
    ("outcomes", "words", "blocking"),
    [
        ('a = { number = ">= 5" }, b = { number = "<= 5" }', "each takes 5", True),
        ('a = { number = "> 5" }, b = { number = "< 6" }', "each takes 5.5", True),
        ('a = { number = "> 5" }, b = { number = "< 5" }', "none takes 5", False),
        ("a = { exit = [0, 1] }, b = { exit = 1 }", "a and b overlap", True),
        ('a = { match = "x" }, b = { match = "x" }', "a and b overlap", True),
        ('a = { match = "x" }, b = {}, c = {}', "b, c overlap", True),
        ('a = { number = "== 0" }, b = { number = ">= 1" }', None, None),
        ('a = { match = "x" }, b = { exit = 1 }, c = {}', None, None),
    ],
)
def test_lints_of_matchers(outcomes, words, blocking):
    found = findings(f"checks.c.outcomes = {{ {outcomes} }}").get("checks.c.outcomes")
    if words is None:
        assert found is None
    else:
        assert (words in found.message, found.blocking) == (True, blocking)


def test_a_cause_that_could_win_only_by_elimination_is_a_warning():
    (problem,) = findings(LAMP).values()
    assert (problem.key, problem.blocking) == ("checks.socket.otherwise", False)
    assert "the truth is fuse," in problem.message
    assert findings(LAMP.replace("cost = 2", 'otherwise = "live"')) == {}


def test_extreme_priors_rank_and_never_eliminate():
    text = LAMP.replace("prior = 2", "prior = 1e29").replace("bulb]", "bulb]\nprior = 1e-29")
    found = diagnose(text)
    assert (len(found.candidates), len(found.next)) == (3, 3)


def test_too_many_candidates_is_unknown(monkeypatch):
    monkeypatch.setattr(limits, "CANDIDATES", 20)
    found = diagnose(alarms(8, max_causes=3))
    assert (found.state, found.candidates) == ("unknown", [])
    assert "max_causes" in found.reason


def test_a_plan_is_bounded_in_depth_and_size():
    with engine(alarms(100)) as solver:
        shallow, deep = solver.plan([], depth=2), solver.plan([], depth=1000)
    assert (shallow.complete, shallow.expected_checks) == (False, 1.99)
    step, count = deep.root, 0
    while step.check:
        step, count = step.branches[-1], count + 1
    assert (count, step.reason, len(step.candidates)) == (limits.PLAN_STEPS, "cut", 60)


def test_engines_on_several_threads_agree():
    text = coins(4, "one == (x0 == x2)")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(diagnose, [text] * 8)) == [diagnose(text)] * 8
