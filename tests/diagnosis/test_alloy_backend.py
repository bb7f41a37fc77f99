"""Diagnosis with its logic in Alloy: how names are bound, and what only Alloy has."""

from itertools import combinations

import pytest

from ruleout.diagnosis.engine import Engine
from ruleout.diagnosis.results import Observation, Why
from ruleout.errors import BadInput
from ruleout.modelfile.loading import load_model
from ruleout.solvers.alloy import binding as alloy_binding
from ruleout.solvers.alloy.backend import AlloyBackend
from ruleout.solvers.alloy.module import Module
from ruleout.solvers.backend import Query
from tests.diagnosis.alloy_cases import PIGEONS, require_alloy

pytestmark = pytest.mark.outside

TOML = """
format = 1
alloy = "queue.als"

[hypotheses.full]
falsifier = "depth"

[hypotheses.no-reader]
falsifier = "readers"

[checks.depth]
outcomes = ["deep", "shallow", "empty"]

[checks.readers]
outcomes = ["some", "none"]
"""
ALS = """sig Job {}
sig Reader {}
// fact not_a_rule { no Job }
fact small_pool { lone Reader }
pred H_full { #Job = 3 }
pred H_no_reader { no Reader }
pred Symptom { H_full or H_no_reader }
pred C_depth__deep { #Job > 1 }
pred C_depth__empty { no Job }
pred C_readers__some { some Reader }
run Scope {} for 3
"""


def model_of(als, toml=TOML):
    require_alloy()
    return load_model(toml, "queue.toml", lambda name: als)


@pytest.fixture(scope="module")
def module():
    require_alloy()
    with Module("queue.als", ALS) as loaded:
        yield loaded


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("H_no_reader", "H_no_raeder", "6: pred H_no_raeder names nothing in queue.toml. Did you"),
        ("H_no_reader", "noReader", "queue.als has no `pred H_no_reader`"),
        ("C_depth__empty", "C_depth__emtpy", "Did you mean C_depth__empty?"),
        ("C_readers__some", "C_readers_some", "Did you mean C_readers__some?"),
        ("Symptom", "symptom", "Did you mean Symptom?"),
        ("pred C_depth__empty", "pred idle", "no `pred C_depth__shallow` or `pred C_depth__empty`"),
        ("pred C_readers__some", "pred busy", "Each outcome of checks.readers needs one"),
        ("C_depth__deep {", "C_depth__deep[j: Job] {", "8: pred C_depth__deep must take no arg"),
        ("run Scope", "run Bounds", "needs exactly one command named Scope"),
    ],
)
def test_a_missing_or_misspelt_predicate_is_named(module, old, new, message):
    als = ALS.replace(old, new)
    module.load(als)
    with pytest.raises(BadInput) as caught:
        alloy_binding.bind(model_of(als), module)
    assert message in caught.value.message


def test_two_names_cannot_share_a_predicate(module):
    module.load(ALS)
    model = model_of(ALS, TOML + '[hypotheses.no_reader]\nfalsifier = "depth"')
    with pytest.raises(BadInput, match="would both be `pred H_no_reader`"):
        alloy_binding.bind(model, module)


def test_a_table_mixes_with_predicates():
    toml = TOML + (
        '[hypotheses.paused]\npredicts = { switch = "off", depth = "deep" }\n'
        '[checks.switch]\noutcomes = ["on", "off", "gone"]\notherwise = ["on", "gone"]\n'
    )
    # The table's own variables must not show up among the model's atoms.
    als = ALS.replace("pred Symptom", "pred stuck") + "fact { univ = Job + Reader + Int + String }"
    with Engine(model_of(als, toml)) as engine:
        rows = engine.predictions()
        verdict = engine.diagnose([Observation("E1", "switch", "off")])
    assert rows["paused"] == {"depth": ("deep",), "readers": ("some",), "switch": ("off",)}
    assert rows["no-reader"] == {"readers": ("none",), "switch": ("on", "gone")}
    assert (verdict.candidates, verdict.scope) == ([("paused",)], "for 3")
    assert verdict.unlisted_why == Why(("E1",), ("checks.switch.otherwise",))


def test_a_rejection_names_the_facts_that_it_needs():
    als = ALS.replace("pred C_readers__some { some Reader }", "pred C_readers__some { some Log }")
    als += "sig Log { line: String }\nfact logged { some Log iff some Reader }\n"
    als += 'fact { Log.line in "a // b" }\n'
    als += 'pred C_readers__none { "unused" not in Log.line and no Log }'
    with Engine(model_of(als)) as engine:
        assert engine.lint() == []
        verdict = engine.diagnose([Observation("E1", "readers", "some")])
    assert verdict.candidates == [("full",)]
    assert verdict.refuted == {"no-reader": Why(("E1",), ("facts.logged",))}


@pytest.mark.parametrize(
    ("extra", "key", "message"),
    [
        ("fact backlog { #Job = 3 }", "rules", "within the scope for 2: facts.backlog"),
        ("", "hypotheses.full", "within the scope for 2"),
    ],
)
def test_a_scope_that_is_too_small_is_a_lint(extra, key, message):
    with Engine(model_of(ALS.replace("for 3", "for 2") + extra)) as engine:
        problem = engine.lint()[0]
    assert (problem.key, problem.blocking) == (key, True)
    assert message in problem.message


def test_causes_are_counted_past_the_bit_width():
    names = "abcde"
    toml = 'format = 1\nalloy = "m.als"\n' + "".join(f"[hypotheses.{n}]\n" for n in names)
    als = "".join(f"lone sig {n} {{}}\npred H_{n} {{ some {n} }}\n" for n in names)
    backend = AlloyBackend(model_of(als + "run Scope {} for 1 but 1 Int", toml), 60)
    try:
        for size in (1, 3, 4):
            assert set(backend.sets((), size)) == set(map(frozenset, combinations(names, size)))
        assert backend.find(Query(at_most=0)).causes == frozenset()
    finally:
        backend.close()


def test_a_timeout_rules_nothing_out():
    als = PIGEONS + ALS.replace("run Scope {} for 3", "")
    als = als.replace("for exactly 20", "for 3 but exactly 20")
    with Engine(model_of(als), seconds=2) as engine:
        verdict = engine.diagnose([Observation("E1", "readers", "some")])
    assert (verdict.state, verdict.refuted, verdict.unlisted) == ("unknown", {}, True)
