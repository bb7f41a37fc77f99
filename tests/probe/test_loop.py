"""The run loop, as a caller with no case and no store uses it."""

import os
import random

import pytest

from ruleout.methods.experiment import Counts, Result, Seen, Side, Tally
from ruleout.project import Project
from ruleout.running.budget import Budget
from ruleout.running.definitions import Definition
from ruleout.running.loop import Loop
from ruleout.running.runner import Runner
from ruleout.running.sides import SideSetup, borrowed_tree, on_sides
from ruleout.shell.commands import is_only_words, paths_named
from tests.proof.bugs import git


def test_two_sides_are_compared_within_one_budget_and_nothing_is_left(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ruleout.running.loop.SystemRandom", lambda: random.Random(5))
    git("init", "-q")
    (tmp_path / "code").write_text("exit 1")
    with Project(tmp_path) as project, borrowed_tree(project) as tree:
        setups = {Side.AS_WAS: SideSetup(tree.snapshot())}
        (tmp_path / "code").write_text("exit 0")
        setups[Side.CHANGED] = SideSetup(tree.snapshot())
        whole, other = (Runner(project, Definition(c, "."), None) for c in ("sh code", "cat code"))
        loop, tally = Loop(project, Budget(600, runs=100)), Tally(0.2, Counts(1))
        with on_sides(whole, tree, setups.values()) as sides:
            loop.compare(tally, lambda side: sides.run(setups[side]), str)
            rest = list(loop.repeat(lambda: sides.run(setups[Side.AS_WAS], other), 500, "runs"))
    assert tally.result is Result.REMOVES
    assert loop.log.counts == {Side.AS_WAS: tally.as_was, Side.CHANGED: tally.changed}
    assert len(rest) == 100 - tally.as_was.runs - tally.changed.runs
    assert (rest[0].seen, rest[0].excerpt()) == (Seen.ABSENT, "exit 1")
    assert sorted(os.listdir()) == [".git", "code"] and (tmp_path / "code").read_text() == "exit 0"


@pytest.mark.parametrize(
    "command",
    ["run 'a b/t.py'", "run --file='a b/t.py'", "sh -c 'cat <a\\ b/t.py'", "x|./a\\ b/t.py"],
)
def test_a_path_with_a_space_is_named(command):
    assert "up/a b/t.py" in paths_named(command, "up")


def test_words_may_quote_an_operator():
    assert is_only_words("-k 'a|b' $(date) c\\;")
    assert not any(map(is_only_words, ["a;", "a 2>b", "a\nb", "a &"]))
