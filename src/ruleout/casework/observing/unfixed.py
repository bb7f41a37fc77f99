"""The files on which to look for the symptom, once its fix has been written."""

from contextlib import suppress
from typing import TYPE_CHECKING

from ruleout.case.probe import looks, probe_of
from ruleout.case.state import State
from ruleout.case.vocabulary import PRESENT
from ruleout.errors import BadInput, RuleoutError
from ruleout.project import Project
from ruleout.running.definitions import Definition, commands_of
from ruleout.running.runner import tree_of
from ruleout.shell.commands import paths_named

if TYPE_CHECKING:
    from ruleout.worktree.tree import Tree


def without_edits(tree: "Tree", since: str, probe: Definition) -> str:
    """The files as they were at a commit, but for tests and any new file that the probe names."""
    now = tree.snapshot()
    unfixed = _with_new_tests(tree, probe, tree.at_commit(since, now), now)
    if unfixed == now:
        raise BadInput(
            f"no tracked file but tests has changed since {since}. Name a commit from before the"
            " fix, or leave out --since."
        )
    return unfixed


def attempts_for(
    project: Project, state: State, probe: Definition, most: int
) -> list[tuple[str | None, int]]:
    """Where a probe that replaces another is run, and how often, until it shows the symptom.

    None stands for today's files. A new command may be written for those, so it gets one run
    there first. The same command, read or set up anew, keeps the very tests that it had.
    """
    seen = (e for e in reversed(looks(state)) if e.symptom == PRESENT and "tree" in e.flags)
    shown = probe_of(state) or next(seen, None)
    with suppress(RuleoutError):
        tree = tree_of(project) if shown and "tree" in shown.flags else None
        if shown and tree and tree.has(then := shown.flags["tree"]):
            now = tree.snapshot()
            then = tree.mixed(then, now, shown.flags.get("products", ()))
            if shown.command == probe.masked(project).command:
                old, first = tree.mixed(then, now, _new_and_named(tree, probe, then, now)), []
            else:
                old, first = _with_new_tests(tree, probe, then, now), [(None, 1)]
            if old != now:
                return [*first, (old, most), (None, most)]
    return [(None, most)]


def _with_new_tests(tree: "Tree", probe: Definition, then: str, now: str) -> str:
    from ruleout.running.change import Change

    unfixed = Change(tree, probe, then, now).at(new_source=False, new_tests=True)
    return tree.mixed(unfixed, now, _new_and_named(tree, probe, then, now))


def _new_and_named(tree: "Tree", probe: Definition, then: str, now: str) -> list[str]:
    named = paths_named(commands_of(probe), probe.folder)
    return [p for p in tree.changed(then, now) if p in named and not tree.store.version(then, p)]
