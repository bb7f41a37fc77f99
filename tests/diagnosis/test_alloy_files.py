"""Plain Alloy files, on the real Alloy."""

import pytest

from ruleout.diagnosis.proofs import check_file
from ruleout.errors import BadInput
from ruleout.solvers.alloy.commands import describe
from ruleout.solvers.alloy.module import Module
from tests.diagnosis.alloy_cases import PIGEONS, require_alloy

LIGHT = """
enum Colour { Red, Green }
one sig Light { var shows: one Colour, label: one String }
fact { Light.shows = Red and Light.label = "hé <🔬>" and always Light.shows' != Light.shows }
check StaysRed { always Light.shows = Red } for 4 steps expect 0
run Turns { eventually Light.shows = Green } expect 1
"""


@pytest.fixture(scope="module")
def module():
    require_alloy()
    with Module("my model.als", LIGHT) as loaded:
        yield loaded


@pytest.mark.outside
def test_a_trace_shows_its_changes_and_its_loop(module):
    module.load(LIGHT)
    assert [(c.label, c.kind, c.expects, c.scope, c.line) for c in module.commands] == [
        ("StaysRed", "check", False, "for 4 steps", 5),
        ("Turns", "run", True, "for 3", 6),
    ]
    assert describe(module.find("run", module.commands[0], 60)) == [
        'Light.label = "hé <🔬>"',
        "step 0: Light.shows = Red",
        "step 1: Light.shows = Green",
        "then back to step 0, for ever",
    ]


def test_an_instance_keeps_every_tuple_and_hides_the_library(module):
    module.load("open util/ordering[Node]\nsig Node { link: set Node }\nrun { link = ^next } for 3")
    assert describe(module.find("run", module.commands[0], 60)) == [
        "Node = Node$0, Node$1, Node$2",
        "Node.link = Node$0->Node$1, Node$0->Node$2, Node$1->Node$2",
    ]


def test_probes_are_read_off_the_instance(module):
    module.load(LIGHT)
    turns = module.commands[1]
    probes = ["Light.shows = Red", "after Light.shows = Red", "always eventually Light.shows = Red"]
    assert module.find("solve", turns, 60, [], probes) == [True, False, True]
    assert module.find("solve", turns, 60, ["always Light.shows = Red"], probes) is None
    assert module.find("facts", turns, 60)


def test_alloys_own_warnings_have_a_line(module):
    module.load("sig A {}\nsig B {}\nrun { some A & B }")
    (warning,) = module.warnings
    assert warning.startswith("my model.als:3: & is irrelevant")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sig A {}\nsig B { f: }\n", "my model.als:2:12: syntax error.\n  sig B { f: }"),
        ("sig A {}\n\nrun { some C }", 'my model.als:3:12: The name "C" cannot be found.'),
        ("sig\xa0A {} // 🔬\nsig 🔬 {}", "my model.als:2: syntax error. 🔬"),
        ("sig A {}\nopen notes\n", "my model.als:2"),
        ("\nopen util/orderng[A]\nsig A {}", "2: cannot open util/orderng"),
        ("var sig A {}\nrun {} for 1.. steps", "my model.als:2: traces must be bounded"),
        ("sig A {}\nrun { all s: set A | some s }", "Quantify over atoms"),
    ],
)
def test_a_fault_is_placed_and_explained(module, text, message):
    with pytest.raises(BadInput) as caught:
        module.load(text)
        module.find("run", module.commands[0], 60)
    assert message in caught.value.message


def test_open_reads_no_file(module, tmp_path):
    (tmp_path / "notes.als").write_text("sig Private {}")
    for text in ("open notes", f"module a/b/c/d/e/f\nopen {str(tmp_path)[1:].replace('-', '_')}"):
        with pytest.raises(BadInput, match="cannot open"):
            module.load(text)
    module.load("module a/b/c/d/e/f\nopen util/boolean\nrun { some True }")
    assert module.find("run", module.commands[0], 60)


@pytest.mark.outside
def test_each_command_is_held_to_its_expectation():
    require_alloy()
    proof = check_file("light.als", "\ufeff" + LIGHT.replace("\n", "\r\n"), 60)
    assert (proof.solver, proof.result, proof.as_expected) == ("Alloy 6.2.0", "sat", False)
    assert proof.summary == (
        "1 of 2 commands as expected; check StaysRed for 4 steps: counterexample found"
    )
    assert [line for line in proof.details if not line.startswith(" ")] == [
        "check StaysRed for 4 steps: counterexample found, NOT as expected (expect 0)",
        "run Turns for 3: instance found, as expected",
    ]
    assert "  step 1: Light.shows = Green" in proof.details


@pytest.mark.outside
def test_a_check_that_passes_for_want_of_any_instance_is_flagged():
    require_alloy()
    proof = check_file("small.als", "sig A {}\nfact { #A = 3 }\ncheck { no A } for 2", 60)
    assert (proof.result, proof.as_expected) == ("partial", False)
    assert proof.warnings[0].startswith("small.als:3: the facts allow no instance at all for 2")


@pytest.mark.outside
@pytest.mark.parametrize(("first", "result"), [("", "timeout"), ("run {} for 1\n", "partial")])
def test_a_timeout_is_no_answer(first, result):
    require_alloy()
    text = PIGEONS.replace("run Scope", f"{first}run Scope") + "run After {}"
    proof = check_file("hard.als", text, 4 if first else 0.5)
    assert (proof.result, proof.as_expected) == (result, False)
    assert proof.summary.endswith("2 undecided")
    assert proof.details[-1] == "run After for 3: undecided, the time limit was reached"


@pytest.mark.outside
def test_a_file_with_nothing_to_run_is_refused():
    require_alloy()
    with pytest.raises(BadInput, match="has no command"):
        check_file("empty.als", "sig A {}", 60)


def test_other_files_are_refused():
    with pytest.raises(BadInput, match="over the limit"):
        check_file("big.als", " " * 3_000_000, 60)


@pytest.mark.outside
def test_no_answer_rests_on_an_overflow():
    require_alloy()
    text = """sig Order { size: Int }
        check CountWraps { #Order <= 7 } for 9
        check SumWraps { all o: Order | o.size > 0 => o.size.plus[o.size] < 7 or o.size < 4 }
        check NumberWraps { all o: Order | o.size = 4 => o.size = 20 }
        check Holds { all o: Order | o.size.plus[1] > o.size }"""
    found = [line for line in check_file("n.als", text, 120).details if line.startswith("check")]
    assert [line.endswith("counterexample found") for line in found] == [True, True, True, False]


@pytest.mark.outside
def test_a_number_too_large_for_any_search_is_refused():
    require_alloy()
    with pytest.raises(BadInput, match=r"5000 does not fit .* `14 Int`"):
        check_file("n.als", "sig A { n: Int }\ncheck { all a: A | a.n < 5000 }", 60)
