"""`solve` equals brute force on random small models: tables, logic, and both mixed."""

import os
import random
from collections import Counter
from itertools import islice

import pytest

from ruleout.diagnosis.engine import Engine, open_backend
from ruleout.diagnosis.results import Observation
from ruleout.features.elimination.solve import solve
from ruleout.modelfile.loading import load_model
from ruleout.project import Project
from ruleout.solvers.backend import Query
from ruleout.solvers.logic import minimal
from ruleout.solvers.z3.backend import Z3Backend
from tests.diagnosis import brute_force as brute

pytestmark = pytest.mark.slow

FORMS = ("table", "logic", "mixed")
ROUNDS = int(os.environ.get("RULEOUT_TEST_ROUNDS", 60))


def models(form, purpose):
    for seed in range(ROUNDS):
        rng = random.Random(f"{form} {purpose} {seed}")
        document = brute.random_model(rng, form)
        yield rng, document, brute.every_world(document)


def evidence(rng, document, worlds):
    """Mostly what a real world shows, and sometimes anything at all."""
    checks = rng.sample(list(document["checks"]), rng.randint(0, len(document["checks"])))
    real = brute.fitting(worlds, [])
    if rng.random() < 0.3:
        single = [world.shows for world in real if len(world.causes) < 2]
        if several := [world for world in real if world.shows not in single]:
            return list(rng.choice(several).shows.items())
    world = rng.choice(real if real and rng.random() < 0.7 else worlds)
    return [(check, world.shows[check]) for check in checks]


def assert_minimal(why, worlds, concerns):
    def excludes(given, rules):
        return not any(map(concerns, brute.fitting(worlds, given, rules)))

    given = [tuple(name.split("=")) for name in why.evidence]
    assert excludes(given, why.rules)
    for spare in given:
        assert not excludes([other for other in given if other != spare], None)
    for spare in why.rules:
        assert not excludes(given, set(why.rules) - {spare})


@pytest.mark.parametrize("form", FORMS)
def test_solve_equals_brute_force(form):
    states = Counter()
    for rng, document, worlds in models(form, "solve"):
        given, text = evidence(rng, document, worlds), brute.toml(document)
        expected, bits = brute.solution(document, worlds, given)
        found = solve(Project(), text=text, given=[f"{c}={o}" for c, o in given], why=True)
        assert {key: getattr(found, key) for key in expected} == expected, (text, given)
        states[found.state] += 1

        offered = {gain.check: gain.bits for gain in found.next}
        assert set(offered) <= set(bits)
        assert {c: offered.get(c, 0) for c in bits} == pytest.approx(bits, abs=1e-7), (text, given)
        worth = [gain.bits / gain.cost for gain in found.next if gain.reason != "assumption"]
        assert worth == pytest.approx(sorted(worth, reverse=True))

        size = max(document["max_causes"], *map(len, found.candidates or ["four"]))
        for name, why in found.why.items():
            most = size if name in found.outside else 99 if name else 0
            concerns = lambda w, h=name, n=most: len(w.causes) <= n and (not h or h in w.causes)  # noqa: E731
            assert_minimal(why, worlds, concerns)
        if found.conflict:
            assert_minimal(found.conflict, worlds, lambda world: True)
    assert len(states) == 4, f"the generator should reach every decided state: {states}"


@pytest.mark.parametrize("form", FORMS)
def test_a_warm_engine_gives_the_reasons_that_a_fresh_one_does(form):
    def reasons(engine, seen):
        found = engine.diagnose(seen)
        whys = {**found.refuted, **found.outside, "": found.unlisted_why, "!": found.conflict}
        return {name: why and why.evidence for name, why in whys.items()}

    for rng, document, worlds in islice(models(form, "warm"), 25):
        model = load_model(brute.toml(document), "random", str)
        given = evidence(rng, document, worlds) * 2
        whole = [Observation(f"E{at}", *shown) for at, shown in enumerate(given)]
        with Engine(model) as warm:
            for _ in range(6):
                seen = [one for one in whole if rng.random() < 0.7]
                if rng.random() < 0.2:
                    rng.shuffle(seen)
                with Engine(model) as fresh:
                    assert reasons(warm, seen) == reasons(fresh, seen)


@pytest.mark.parametrize("form", FORMS)
def test_a_warm_engine_equals_brute_force_as_evidence_comes_and_goes(form):
    for rng, document, worlds in islice(models(form, "growing"), ROUNDS // 2):
        given = evidence(rng, document, worlds)
        steps = [given[:size] for size in range(len(given) + 1)]
        with Engine(load_model(brute.toml(document), "random", str)) as warm:
            for seen in (*steps, given[1:], evidence(rng, document, worlds), given):
                found = warm.diagnose([Observation(f"{c}={o}", c, o) for c, o in seen])
                expected, bits = brute.solution(document, worlds, seen)
                for key in ("candidates", "inseparable", "refuted", "outside"):
                    assert list(getattr(found, key)) == list(expected[key]), (document, seen)
                assert all(gain.bits == pytest.approx(bits[gain.check]) for gain in found.next)


def test_the_only_possible_outcome_is_news_where_none_may_show():
    text = """
        vars = { a = "bool", b = "bool" }
        hypotheses.h = { when = "a", falsifier = "gap" }
        checks.gap.outcomes = { yes.when = "a and b", no.when = "not a" }
        checks.other.outcomes = { yes.when = "b", no.when = "not b" }
    """
    backend = open_backend(load_model(text, "gap", str), 60)
    queries = [Query(("h",), exact=True, seen=seen) for seen in ((), (("gap", "yes"),))]
    left = [backend.layout.outcomes(backend.profile(query), "other") for query in queries]
    assert left == [("yes", "no"), ("yes",)]


@pytest.mark.parametrize("form", FORMS)
def test_predictions_and_lints_equal_brute_force(form):
    for _, document, worlds in models(form, "lint"):
        text, real = brute.toml(document), brute.fitting(worlds, [])
        with Engine(load_model(text, "random", str)) as engine:
            table, problems = engine.predictions(), engine.lint()
        rows = {}
        for name in [*document["hypotheses"], ""]:
            if alone := [w for w in real if w.causes == ((name,) if name else ())]:
                rows[name] = {}
                for check, entry in document["checks"].items():
                    shown = {world.shows[check] for world in alone}
                    if len(shown) < len(entry["outcomes"]):
                        rows[name][check] = tuple(sorted(shown))
        assert table == rows, text

        found = {p.key for p in problems if p.blocking and not p.key.startswith("assumptions")}
        assert found == set(expected_faults(document, worlds, real)), text


def expected_faults(document, worlds, real):
    healthy = [w for w in worlds if w.broken <= {"symptom", "rules.normative.ideal"}]
    if not real:
        yield "symptom" if healthy else "rules"
        return
    if "symptom" in document and len(healthy) == len(real):
        yield "symptom"
    for name, hypothesis in document["hypotheses"].items():
        holding = [w for w in real if name in w.causes]
        holding = [w for w in holding if len(w.causes) == 1] or holding
        falsifiers = brute.predicted_checks(document, hypothesis)
        falsifiers = [hypothesis["falsifier"]] if "falsifier" in hypothesis else falsifiers
        if not holding or not falsifiers:
            yield f"hypotheses.{name}"
        elif all(
            {w.shows[c] for w in healthy} == {w.shows[c] for w in holding} for c in falsifiers
        ):
            yield f"hypotheses.{name}.falsifier"


@pytest.mark.parametrize("form", FORMS)
def test_each_leaf_of_a_plan_is_what_brute_force_finds_there(form):
    def leaves(step, given):
        if step.check is None:
            yield step, given
        for branch in step.branches:
            yield from leaves(branch, [*given, (step.check, branch.outcome)])

    for _, document, worlds in models(form, "plan"):
        with Engine(load_model(brute.toml(document), "random", str)) as engine:
            plan = engine.plan([])
        if plan.root is None:
            assert not brute.solution(document, worlds, [])[0]["candidates"]
            continue
        ends = list(leaves(plan.root, []))
        for step, given in ends:
            expected, _ = brute.solution(document, worlds, given)
            assert step.candidates == expected["candidates"]
            if step.reason == "inseparable":
                assert expected["inseparable"] == [step.candidates]
        costs = [s.chance * sum(document["checks"][c]["cost"] for c, _ in path) for s, path in ends]
        assert sum(step.chance for step, _ in ends) == pytest.approx(1)
        assert plan.expected_cost == pytest.approx(sum(costs), abs=1e-5)


@pytest.mark.parametrize("most_compared", [0, 64], ids=["by quantifier", "result by result"])
def test_both_ways_to_compare_candidates_equal_brute_force(most_compared, monkeypatch):
    monkeypatch.setattr(Z3Backend, "most_compared", most_compared)
    inseparable = jointly = 0
    for seed in range(ROUNDS // 2):
        rng = random.Random(seed)
        document = brute.random_model(rng, "logic") | {"max_causes": 1}
        # Causes that show only through loose rules often look alike, check by check.
        document["hypotheses"] = {f"h{number}": {"prior": 1} for number in range(4)}
        document["rules"]["causal"] = {
            name: f"implies({name}, {brute.expression(rng, 1)})" for name in document["hypotheses"]
        }
        expected, _ = brute.solution(document, brute.every_world(document), [])
        with Engine(load_model(brute.toml(document), "random", str)) as engine:
            found = engine.diagnose([], explain=False)
        assert (found.inseparable, found.reason) == (expected["inseparable"], ""), seed
        inseparable += bool(found.inseparable)
        jointly += bool(found.together)
    assert min(inseparable, jointly) >= 3


def test_minimal_is_what_dropping_from_the_end_gives():
    rng = random.Random(1)
    for _ in range(300):
        items = list(range(rng.randint(1, 12)))
        cores = [set(rng.sample(items, rng.randint(0, min(4, len(items))))) for _ in range(3)]

        def suffices(some, cores=cores):
            return any(core <= set(some) for core in cores)

        kept = items
        for item in reversed(items):
            rest = [other for other in kept if other != item]
            kept = rest if suffices(rest) else kept
        assert minimal(items, suffices) == kept
