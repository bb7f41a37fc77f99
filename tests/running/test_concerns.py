"""The checks on a cure, with no case, against real pytest."""

import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from ruleout.methods.experiment import Seen, Side
from ruleout.project import Project
from ruleout.running.budget import Budget
from ruleout.running.change import Change
from ruleout.running.concerns import concerns_of
from ruleout.running.cure import Cure
from ruleout.running.definitions import Definition
from ruleout.running.focus import Focus
from ruleout.running.loop import Loop
from ruleout.running.neighbours import breaks_tests
from ruleout.running.reach import unreached
from ruleout.running.runner import Runner, tree_of
from ruleout.running.sides import SideSetup, on_sides
from tests.proof.bugs import edit, git, write

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"
ONE = f"{PYTEST} test_shop.py::test_discount"
SHOP = """def total(prices, discount=0):
    net = sum(prices)
    return net - net * discount // 1000


RATE = 1
KIND = 2
SIZE = 3


def label(name):
    return name.upper()
"""
TESTS = """import os
import shop


def test_plain():
    assert shop.total([300, 200]) == 500


def test_discount():
    assert shop.total([1200, 800], 10) == 1800


def test_label():
    assert shop.label("tea") == "TEA"
"""
CURE = ("// 1000", "// 100", "shop.py")
SINGLES_OUT = (
    "    net =",
    "    if prices == [1200, 800]:\n        return 1800\n    net =",
    "shop.py",
)
COUNT = "open('.git/n', 'a').write('.')"


@pytest.fixture(autouse=True)
def shop(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    git("init", "-q")
    write("shop.py", SHOP)
    write("test_shop.py", TESTS)


@contextmanager
def switched(*edits, command=ONE, holds_tests=False, **probe):
    project = Project()
    tree, definition = tree_of(project), Definition(command, ".", **probe)
    old = tree.snapshot()
    for one in edits:
        edit(*one)
    change = Change(tree, definition, old, tree.snapshot())
    without = change.at(new_source=False, new_tests=True) if holds_tests else old
    setups = SideSetup(without), SideSetup(change.new)
    with on_sides(Runner(project, definition, None), tree, setups) as sides:
        yield sides, setups, change


@contextmanager
def cured(*edits, **options):
    with switched(*edits, **options) as (sides, setups, change):
        failure = sides.run(setups[0])
        assert (failure.seen, sides.run(setups[1]).seen) == (Seen.PRESENT, Seen.ABSENT)
        loop = Loop(sides.runner.project, Budget(300))
        whole = change if options.get("holds_tests") else None
        yield Cure(sides, loop, *setups, failure, whole=whole)


def found(*edits, **options):
    with cured(*edits, **options) as cure:
        return [(one.kind, one.where) for one in concerns_of(cure)]


def broken(*edits, **options):
    with cured(*edits, **options) as cure:
        ran, concerns = breaks_tests(cure)
        return ran, [one.where.rpartition("::")[2] for one in concerns]


def test_the_four_sides_of_a_file_that_holds_both():
    doc = 'def f():\n    """\n    >>> f()\n    {}\n    """\n    return {}\n'
    write("both.py", doc.format(1, 1))
    write("uv.lock", "old")
    edits = [(doc.format(1, 1), doc.format(2, 3), "both.py"), ("old", "new", "uv.lock")]
    with switched(*edits, ("500", "5e2", "test_shop.py")) as (sides, _, change):
        assert (change.switched, change.held) == (["both.py"], ["both.py", "test_shop.py"])
        assert change.manifests == ["uv.lock"]
        for source in (False, True):
            for tests in (False, True):
                side = change.at(new_source=source, new_tests=tests)
                assert sides.tree.read(side, "uv.lock") == b"new"
                both = doc.format(2 if tests else 1, 3 if source else 1)
                assert sides.tree.read(side, "both.py").decode() == both
                assert (b"5e2" in sides.tree.read(side, "test_shop.py")) == tests


def test_a_sign_counts_where_the_cure_needs_it():
    assert found(SINGLES_OUT) == [("masks", "shop.py:2")]


def test_a_sign_beside_a_true_fix_does_not():
    swallows = "    try:\n        return name.upper()\n    except Exception:\n        pass"
    assert found(SINGLES_OUT, CURE, ("    return name.upper()", swallows, "shop.py")) == []


def test_two_signs_do_not_cover_for_each_other():
    asks = "    import sys\n    if 'pytest' in sys.modules:\n        discount *= 10\n    return net"
    assert [kind for kind, _ in found(SINGLES_OUT, ("    return net", asks, "shop.py"))] == [
        "masks"
    ]


def test_a_needless_edit_does_not_hide_a_deleted_check():
    check = "    assert discount < 5\n"
    write("shop.py", SHOP.replace("// 1000", "// 100").replace("    net =", f"{check}    net ="))
    edits = (check, "", "shop.py"), ("upper()", "upper().strip()", "shop.py")
    assert found(*edits) == [("masks", "shop.py:2")]


def test_a_changed_test_counts_where_the_cure_needs_it():
    with cured(("1800", "1980", "test_shop.py")) as cure:
        ((kind, where, why),) = concerns_of(cure)
    assert (kind, where) == ("probe-changed", "test_shop.py:10")
    assert why.endswith("and an assertion changed")
    edit("1980", "1800", "test_shop.py")
    assert found(CURE, ("import os\n", "", "test_shop.py")) == []


@pytest.mark.parametrize("is_new", [False, True])
def test_output_that_was_stored_anew(is_new):
    test = "def test_receipt():\n    assert shop.label('tea') == open('label.golden').read()\n"
    write("test_shop.py", f"import shop\n{'' if is_new else test}")
    write("label.golden", "TEA")
    edits = [("upper", "title", "shop.py"), ("TEA", "Tea", "label.golden")]
    edits += [("shop\n", f"shop\n{test}", "test_shop.py")] * is_new
    expected = [] if is_new else [("regenerated", "label.golden:1")]
    assert found(*edits, command=PYTEST, holds_tests=True) == expected


@pytest.mark.parametrize(
    "body", ["return name", "import pytest; pytest.skip()"], ids=["fails", "skipped"]
)
def test_a_neighbour_that_breaks(body):
    assert broken(CURE, ("return name.upper()", body, "shop.py"))[1] == ["test_label"]


def test_a_neighbour_that_is_gone():
    edit("def test_label", "if shop.RATE:\n  def test_label", "test_shop.py")
    assert broken(CURE, ("RATE = 1", "RATE = 0", "shop.py")) == (1, ["test_label"])


def test_a_neighbour_that_breaks_only_after_another_test():
    remembers = ("    net =", "    global label\n    label = str\n    net =", "shop.py")
    assert broken(CURE, remembers)[1] == ["test_label"]


def test_a_flaky_neighbour_is_no_concern_and_the_others_run_twice():
    flaky = f"def test_flaky():\n    {COUNT}\n    assert os.path.getsize('.git/n') % 2\n"
    write("test_shop.py", f"{TESTS}{flaky}def test_far():\n    {COUNT.replace('/n', '/far')}\n")
    assert broken(CURE) == (4, [])
    assert Path(".git/far").read_text() == ".."


def test_a_suite_with_no_results_is_one_test():
    assert broken(CURE, suite="grep -q 1000 shop.py") == (2, ["the suite"])


@pytest.mark.parametrize(("setup", "expected"), [(None, ["shop.py"]), ("cp shop.py .git/", [])])
def test_a_change_that_nothing_reads(setup, expected):
    write(".git/shop.py", SHOP)
    with switched(CURE, command="! grep -q 1000 .git/shop.py", setup=setup) as (sides, setups, _):
        assert unreached(sides, *setups) == expected


@pytest.mark.parametrize("by_itself", [True, False])
def test_only_the_tests_that_differ_are_repeated(by_itself):
    first = f"def test_first():\n    {COUNT}\n    shop.seen = True\n"
    fails = "True" if by_itself else "hasattr(shop, 'seen')"
    second = f"def test_second():\n    assert shop.RATE == 2 or not {fails}\n"
    write("test_shop.py", f"import shop\n{first}{second}")
    with switched(("RATE = 1", "RATE = 2", "shop.py"), command=PYTEST) as (sides, setups, _):
        focus = Focus(sides, *setups)
        assert [focus.run(side).seen for side in [*Side] * 2] == [Seen.PRESENT, Seen.ABSENT] * 2
    assert len(Path(".git/n").read_text()) == (2 if by_itself else 4)
