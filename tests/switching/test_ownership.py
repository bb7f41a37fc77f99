import random

import pytest

from ruleout.worktree.lines import edited, edits
from ruleout.worktree.ownership import combined, own_edits
from ruleout.worktree.paths import is_test
from tests.switching.project import Program


class Names:
    """A user who edits, and names each round of edits."""

    def __init__(self, project, files):
        self.project, self.tree, self.taken = project, project.tree, {}
        self.baseline = self.now = project.state(files)

    def take(self, name, files, paths=()):
        self.now = self.project.state(files)
        self.taken[name], included = own_edits(
            self.tree, self.baseline, self.now, self.taken, paths
        )
        return included

    def side(self, *names):
        return combined(self.tree, self.baseline, [self.taken[name] for name in names])

    def text(self, *names):
        return self.tree.read(self.side(*names), "f").decode()


def lines(words):
    return "".join(f"{word}\n" for word in words.split())


@pytest.mark.parametrize(
    ("first", "then", "alone", "included"),
    [
        ("A b c d", "A b C d", "a b C d", []),  # a line apart
        ("a B c d", "a B C d", "a b C d", []),  # adjacent
        ("a B c d", "a x y B c d", "a x y b c d", []),
        ("a B c d", "a B x y d", "a b x y d", []),
        ("a B c d", "a B d", "a b d", []),
        ("a c d", "a d", "a b d", []),
        ("a c d", "a C d", "a b C d", []),
        ("a b c d x", "a b c d x y", "a b c d y", []),  # both at the end
        ("a B c d", "a b c D", "a b c D", []),  # taken back
        ("a c d", "a b c D", "a b c D", []),
        ("a B c d", "a X c d", "a X c d", []),  # replaced
        ("a x b c d", "a y b c d", "a y b c d", []),
        ("a f(b) c d", "a f(b,2) c d", "a f(b,2) c d", ["first"]),  # built on
        ("a x y b c d", "a x z y b c d", "a x z y b c d", ["first"]),
        ("a f(b) c D", "a f(b,2) c D", "a f(b,2) c D", ["first"]),
    ],
)
def test_a_name_owns_what_no_other_has_taken(project, first, then, alone, included):
    names = Names(project, {"f": lines("a b c d")})
    names.take("first", {"f": lines(first)})
    assert names.take("second", {"f": lines(then)}) == included
    assert names.text("second") == lines(alone)
    if included or alone != then:
        assert names.side("first", "second") == names.now


def test_new_deleted_and_binary_files_and_modes_are_owned(project):
    names = Names(project, {"f": "a\n", "gone": "x\n", "bin": b"\0a", "run": "x\n"})
    names.take("first", {"new": "1\n2\n", "gone": None, "bin": b"\0b", "run": Program("x\n")})
    assert names.take("second", {"f": "b\n", "run": Program("y\n")}) == []
    assert names.taken["second"].paths == ["f", "run"]
    assert "new mode" not in names.taken["second"].text
    assert names.side("first", "second") == names.now
    assert names.take("third", {"new": "1\n2\n3\n"}) == ["first"]
    assert names.taken["third"].paths == ["bin", "gone", "new", "run"]
    assert names.side("second", "third") == names.side("first", "second", "third") == names.now


def test_including_a_name_includes_what_it_includes(project):
    names = Names(project, {"f": "a\n", "g": "b\n"})
    names.take("one", {"f": "f(a)\n"})
    assert names.take("two", {"f": "f(a, 2)\n", "g": "g(b)\n"}) == ["one"]
    assert names.take("three", {"g": "g(b, 3)\n"}) == ["one", "two"]
    assert names.side("three") == names.now


def test_where_names_overlap_the_later_wins(project):
    names = Names(project, {"f": lines("a b c")})
    names.take("one", {"f": lines("A 1 c")})
    names.take("two", {"f": lines("a 2 c")})
    assert (names.text("one", "two"), names.text("two", "one")) == (lines("A 2 c"), lines("A 1 c"))


@pytest.mark.parametrize(
    ("paths", "owned"),
    [
        (["."], ["other", "src/a.py", "src/a_test.py", "tests/test_a.py"]),
        (["src/"], ["src/a.py", "src/a_test.py"]),
        (["src/a.py", "tests"], ["src/a.py", "tests/test_a.py"]),
    ],
)
def test_only_the_paths_that_are_named_count(project, paths, owned):
    names = Names(project, {})
    files = ["other", "src/a.py", "src/a_test.py", "tests/test_a.py"]
    names.take("one", dict.fromkeys(files, "x\n"), paths)
    assert names.taken["one"].paths == owned


def test_products_and_newly_ignored_files_are_nobodys_edits(project):
    a = project.state({"f": "1", "out": "1", "x.log": "1"})
    b = project.state({"f": "2", "out": "2", ".gitignore": "*.log"})
    assert own_edits(project.tree, a, b, {}, products=["out"])[0].paths == [".gitignore", "f"]


def test_tests_are_known_by_their_runners_conventions():
    tests = (
        "test_a.py p/a_test.py conftest.py p/tests.py tests/helper.py a_test.go p/testdata/x "
        "src/tests.rs a.test.tsx a.spec.mjs __tests__/a.js p/__snapshots__/a.snap "
        "src/test/java/A.java ATest.java ATests.kt ApiIT.java spec/a.rb a_spec.rb"
    )
    others = "contest.py latest/a.py testing.py Latest.java AUDIT.java spec.py src/lib.rs attest.go"
    assert [path for path in f"{tests} {others}".split() if is_test(path)] == tests.split()


def mutated(dice, text, fresh):
    words = text.splitlines(keepends=True)
    for _ in range(dice.randint(1, 2)):
        at = dice.randint(0, len(words))
        words[at : at + dice.randint(0, 2)] = [fresh() for _ in range(dice.randint(0, 2))]
    return "".join(words)


@pytest.mark.parametrize("seed", range(12))
def test_whatever_the_user_does_no_edit_is_lost_or_invented(project, seed):
    dice, numbers = random.Random(seed), iter(range(1000))

    def fresh():
        return dice.choice(["\n", "}\r\n", f"w{next(numbers)}\n", f"w{next(numbers)}\n"])

    text = "".join(fresh() for _ in range(12))
    names = Names(project, {"f": text})
    tree, baseline = names.tree, names.baseline
    for name in "abc":
        text = mutated(dice, text, fresh)
        names.take(name, {"f": text})
        patch, side = names.taken[name], names.side(name)
        assert tree.apply(side, patch, reverse=True) == baseline
        assert set(names.text(name).split()) <= {*text.split(), *names.text().split()}
        assert set(text.split()) <= set(names.text(*names.taken).split())


@pytest.mark.parametrize("seed", range(12))
def test_edits_to_different_lines_are_always_separable(project, seed):
    dice, words = random.Random(seed), [f"w{n}" for n in range(8)]
    names, now = Names(project, {"f": lines(" ".join(words))}), list(words)
    for name, at in zip("abc", dice.sample(range(8), 3), strict=True):
        now[at] = dice.choice(["", f"{name}1", f"{name}1 {name}2"])
        assert names.take(name, {"f": lines(" ".join(now))}) == []
        assert names.text(name) == lines(" ".join([*words[:at], now[at], *words[at + 1 :]]))
    assert names.side("a", "b", "c") == names.now


def test_edits_to_a_long_file_are_found_one_by_one():
    old = [b"line %d\n" % n for n in range(3000)]
    new = [b"new\n", *old[:100], *old[102:900], b"x\n", b"y\n", *old[902:2999], b"end"]
    found = edits(old, new)
    assert [edit[:2] for edit in found] == [
        (0, 0),
        (100, 102),
        (900, 901),
        (901, 902),
        (2999, 3000),
    ]
    assert edited(old, found) == new
