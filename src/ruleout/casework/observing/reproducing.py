"""Reproducing the symptom: run the probe until it shows, and write one record of all the runs."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from copy import copy
from typing import TypeVar

from ruleout import limits
from ruleout.calls import call
from ruleout.case.facts import Evidence
from ruleout.case.fixes import clean_runs_left
from ruleout.case.payloads import Observed
from ruleout.case.probe import LETTERS, first_showing, is_flaky, looks, probe_in, probe_of
from ruleout.case.proofs.accountings import listings
from ruleout.case.state import State
from ruleout.case.vocabulary import PRESENT, PRODUCTION, REPRODUCTION, SYMPTOM, UNCLEAR
from ruleout.casework.cases import Case
from ruleout.casework.observing import probing
from ruleout.casework.observing.gathering import Gathered
from ruleout.casework.observing.observations import Observation
from ruleout.casework.observing.probing import showing_in
from ruleout.casework.observing.symptoms import with_symptom
from ruleout.casework.writing import Receipt
from ruleout.errors import BadInput, Refused, RuleoutError
from ruleout.methods.experiment import ALL_BROKEN, Seen
from ruleout.project import Project, lists, mask, own_files, root, trust
from ruleout.running import definitions
from ruleout.running.budget import Budget
from ruleout.running.change import Change
from ruleout.running.definitions import Definition, How, commands_of
from ruleout.running.loop import Loop
from ruleout.running.runner import Run, Runner, tree_of
from ruleout.running.showing import of_tests
from ruleout.running.sides import SideSetup, on_sides
from ruleout.shell.commands import command_key, paths_named
from ruleout.text import clip, printable
from ruleout.worktree.git import head_commit
from ruleout.worktree.paths import parents
from ruleout.worktree.tree import Tree

T = TypeVar("T")
_MOST_PRODUCTS = 200
_MEASURED_RUNS = 5
_CLEAN = "runs without the symptom"


class Reproduction:
    """All is checked when it is made, so that a mistyped flag leaves no case behind."""

    def __init__(
        self, project: Project, definition: Definition, since: str | None, budget: float | None
    ):
        if project._remote:
            raise Refused("a request over MCP never runs a command. Pass its output as text.")
        self.project = project
        self.definition = definition
        self.shown = definition.masked(project)
        self.since = since
        self.budget = Budget.from_flags(budget)
        with own_files(project):
            self._unfixed = _without_edits(tree_of(project), since, definition) if since else None
        self.is_new = False  # it replaces the probe in force
        self._notes: list[str] = []
        self._earlier_list: str | None = None

    def first_observation(self, case: Case, source: str) -> Receipt:
        observation = Observation(case, {"source": source}, (), None)
        observation.grade()
        return self.record(observation)

    def adopt(self, case: Case, failure: Run, clean_runs: int, snapshot: str) -> None:
        """Record runs that were made before the case, on files with the fix taken out."""
        observation = Observation(case, {"source": REPRODUCTION}, (), None)
        observation.grade()
        observation.purpose = SYMPTOM
        trust.grant(self.project, {self.shown.command, commands_of(self.shown)})
        got = self._gathered([failure], "")
        facts: Observed = {"runs": "a" * clean_runs + "p", "tree": snapshot, "since": True}
        observation.record(got._replace(facts=got.facts | facts))

    def record(self, observation: Observation) -> Receipt:
        """Make the observation. It is not `ok` if this probe has never shown the symptom."""
        project, state = self.project, observation.case.state
        observation.purpose, source = SYMPTOM, observation.flags["source"]
        same = (e for e in looks(state) if probe_in(e) == self.shown.key)
        like = next((e for e in same if e.source == source), None)
        first = like and first_showing(state, like)
        runner = Runner(project, self.definition, showing_in(first) if first else None)
        most = self._most_runs(observation, first)
        self._earlier_list = next((e.flags["ids"] for e in listings(state)[-1:]), None)
        trust.grant(project, {self.shown.command, commands_of(self.shown)})
        attempts = [(self._unfixed, most)]
        if self.is_new and source == REPRODUCTION and not self.since:
            attempts = _attempts_for(project, state, self.definition, most)
            if self.definition.measure:  # any files give a reading, even those with the fix
                attempts = attempts[-2:]
        for files, limit in attempts:
            facts: Observed = {}
            reading = nullcontext() if files else own_files(project)
            with reading, self._files(runner, source, facts, files) as failure:
                runs = [] if failure else self._runs(runner, limit, min(len(attempts), 2))
            if runs and runs[-1].seen is Seen.PRESENT:
                if files and not self.since:
                    self._notes.append("It ran on the files on which the symptom showed before.")
                break
        got = self._gathered(runs, failure)
        is_alike = first and "tree" in facts and facts["tree"] == first.flags.get("tree")
        if "readings" in got.facts and first and not (is_alike or self.since):
            facts["symptom"] = UNCLEAR
        receipt = observation.record(got._replace(facts=got.facts | facts))
        if not definitions.is_whole(self.shown):
            self._notes.append("The probe holds a secret, so it cannot run again. Use a variable.")
        ok = first is not None or got.facts["symptom"] == Seen.PRESENT
        if "checkout" in got.details and like is None:
            self._notes.append("For `recheck` to work in a clone, the probe needs relative paths.")
        if not (ok or self.since) and "tree" in facts and got.facts["symptom"] == Seen.ABSENT:
            again = f"ruleout observe --again {receipt.id} --since HEAD"
            self._notes.append(f"If the fix is already written, look without it: {again}")
        return receipt._replace(ok=ok, notes=[*receipt.notes, *self._notes])

    def _most_runs(self, observation: Observation, first: Evidence | None) -> int:
        state = observation.case.state
        if observation.flags["source"] != REPRODUCTION:
            return 1
        if self.definition.measure:
            return _MEASURED_RUNS
        if first is None or self.since:
            return limits.SEEKING_RUNS
        return clean_runs_left(state, first) or (limits.SEEKING_RUNS if is_flaky(state) else 1)

    def _runs(self, runner: Runner, most: int, shares: int) -> list[Run]:
        runs: list[Run] = []
        budget, measure = copy(self.budget), self.definition.measure
        budget.seconds /= shares

        def once() -> Run:
            return runner.run(seconds=budget.limit_of_a_run)

        for last in Loop(self.project, budget).repeat(once, most, "runs" if measure else _CLEAN):
            runs.append(last)
            broken = [run for run in runs[-ALL_BROKEN:] if run.seen is Seen.BROKEN]
            if (last.seen is Seen.PRESENT and not measure) or len(broken) == ALL_BROKEN:
                break
        return runs

    @contextmanager
    def _files(
        self, runner: Runner, source: str, facts: Observed, unfixed: str | None
    ) -> Iterator[str]:
        """Set up, and say why that failed. Notes the files before the runs, and those written."""
        if unfixed:
            with on_sides(runner, tree := tree_of(self.project), []) as sides:
                yield sides.enter(SideSetup(unfixed))
                facts |= _tree_facts(tree, unfixed) | {"since": True}
            return
        in_git = os.path.exists(os.path.join(root(self.project), ".git"))
        if not in_git or (source != REPRODUCTION and source in PRODUCTION):
            yield runner.run_setup()
            return
        tree = tree_of(self.project)
        before = self._tried(tree.snapshot)
        yield runner.run_setup()
        if before:
            facts |= self._tried(lambda: _tree_facts(tree, before)) or {}

    def _tried(self, noting: Callable[[], T]) -> T | None:
        """The symptom is worth recording even where the files cannot be."""
        try:
            return noting()
        except RuleoutError as error:
            self._notes.append(f"No snapshot of the files was kept: {error.message}")
            return None

    def _gathered(self, runs: list[Run], failure: str) -> Gathered:
        details = self.shown.details() | {"commit": head_commit(root(self.project))}
        facts: Observed = {
            "captured": True,
            "command_key": command_key(self.shown.command),
            "probe": self.shown.facts(),
            "runs": "".join(run.seen[0] for run in runs),
        }
        if self.shown.ok_exit:
            facts["ok_exit"] = list(self.shown.ok_exit)
        top = root(self.project)
        if re.search(rf"{re.escape(top)}(?![\w.-])", commands_of(self.shown)):
            details["checkout"] = top
        if self.since:
            details["without_edits_since"] = mask(self.project, printable(self.since))
        if not runs:
            facts |= {"symptom": UNCLEAR, "failed": True, "blank": True}
            return Gathered("", details, facts, problem=failure)
        # One broken run among clean ones may be the symptom in a form that the probe cannot read.
        broken = [run for run in runs if run.seen is Seen.BROKEN]
        told = broken[-1] if broken and runs[-1].seen is not Seen.PRESENT else runs[-1]
        got = told.kept()
        facts |= {"exit_code": got.exit_code, "symptom": told.seen.value}
        details |= {"seconds": got.seconds, "length": got.length, "stderr": got.stderr}
        details["truncated"] = got.truncated
        if told.exports:
            details["exports"] = list(told.exports)
        if told.tests:
            details["reading"] = of_tests(told.tests, lambda name: mask(self.project, name))
        if told.seen is Seen.BROKEN:
            facts |= {"symptom": UNCLEAR, "failed": True}
        if self.shown.how == "match" and told.seen is Seen.PRESENT:
            details["matched"] = _line_with(self.shown.test, f"{got.stdout}\n{got.stderr}")
        if told.value is not None:
            facts["value"] = told.value
            if self.shown.measure:
                facts["readings"] = [run.value for run in runs if run.value is not None]
        if told.ids and told.seen is Seen.PRESENT:
            facts["ids"] = lists.keep(self.project, told.ids, self._earlier_list)
        if doubt := next((run.doubt for run in runs if run.doubt), ""):
            facts["doubtful"], details["doubt"] = True, doubt
        return Gathered(got.stdout, details, facts, problem=told.why)


def redefine(
    observation: Observation,
    line: str | None,
    how: How,
    allowed: bool,
    since: str | None,
    budget: float | None,
) -> Receipt:
    """Make a command the probe. With `--again` and no command, it is that observation's command."""
    project, earlier = observation.case.project, observation.repeated
    if line is not None:
        definition = definitions.define(
            project, line, how, observation.timeout, observation.ok_exit
        )
    elif earlier and earlier.command:
        if probe_in(earlier):
            old = probing.recorded(earlier)
        else:
            old = Definition(earlier.command, earlier.entry.details["folder"])
            if not how.given:
                observation.ok_exit = []  # that failure is now the symptom
        if not definitions.is_whole(old):
            raise BadInput(f"the command of {earlier.label} is masked. Give it after --.")
        probing.allow(project, old, allowed, call("observe", again=earlier.label))
        new = definitions.define(
            project, old.command, how, observation.timeout or old.timeout, observation.ok_exit
        )
        keeps_how = set(how.given) <= {"setup", "junit", "suite"}
        definition = (old if keeps_how else new)._replace(
            folder=old.folder,
            setup=new.setup or old.setup,
            timeout=new.timeout,
            junit=new.junit or old.junit,
            suite=new.suite or old.suite,
        )
    else:
        raise BadInput("a probe needs a command. Give it after --.")
    observation.repeated = None
    observation.flags.setdefault("source", REPRODUCTION)
    observation.grade()
    reproduction = Reproduction(project, definition, since, budget)
    in_force = probe_of(observation.case.state)
    reproduction.is_new = not in_force or in_force.flags["probe"]["key"] != reproduction.shown.key
    return reproduction.record(observation)


def repeat(
    observation: Observation,
    earlier: Evidence,
    allowed: bool,
    since: str | None,
    budget: float | None,
) -> Receipt:
    """Look again by the probe of an earlier observation."""
    project, definition = observation.case.project, probing.recorded(earlier)
    probing.allow(project, definition, allowed, call("observe", again=earlier.label))
    observation.repeat(earlier)
    observation.grade()
    changed = definition._replace(
        timeout=float(observation.timeout or definition.timeout), ok_exit=tuple(observation.ok_exit)
    )
    if changed.key != definition.key:
        observation.repeated = None  # it is another probe, which replaces this one
    return Reproduction(project, changed, since, budget).record(observation)


def clean_runs(
    observation: Observation, earlier: Evidence, allowed: bool, budget: float | None
) -> Gathered:
    """Repeat an observation with no probe: once, or as often as a flaky symptom's fix needs."""
    state, runs = observation.case.state, ""
    most = clean_runs_left(state, earlier) if observation.flags["source"] == REPRODUCTION else 0
    loop = Loop(observation.case.project, Budget.from_flags(budget))
    for ran in loop.repeat(lambda: observation.run_again(earlier, allowed), max(most, 1), _CLEAN):
        got = with_symptom(state, ran, None)
        runs += LETTERS.get(got.facts["symptom"], LETTERS["broken"])
        if got.facts["symptom"] != Seen.ABSENT:
            break
    return got._replace(facts=got.facts | {"runs": runs}) if len(runs) > 1 else got


def _line_with(pattern: str, text: str) -> str:
    from ruleout.regex import compiled

    found = compiled(pattern).search(text)
    if found is None:  # it lies in the part that is not kept, or is masked
        return ""
    start = max(text.rfind("\n", 0, found.start()) + 1, found.start() - 80)
    return clip(text[start:].partition("\n")[0], 240)


def _tree_facts(tree: Tree, before: str) -> Observed:
    after = tree.snapshot()
    products = tree.changed(before, after)
    if len(products) > _MOST_PRODUCTS:
        products = _by_new_folder(products, tree.store.versions(before))
    facts: Observed = {"tree": before, "products": list(map(printable, products))}
    if after != before:
        facts["tree_after"] = after
    return facts


def _by_new_folder(paths: list[str], known: Iterable[str]) -> list[str]:
    """A folder that held no file before stands for all that is in it."""
    old = {folder for path in known for folder in parents(path)}
    return sorted({[p, *(up for up in parents(p) if up not in old)][-1] for p in paths})


def _without_edits(tree: Tree, since: str, probe: Definition) -> str:
    """The files as they were at a commit, but for tests and any new file that the probe names."""
    now = tree.snapshot()
    unfixed = _with_new_tests(tree, probe, tree.at_commit(since, now), now)
    if unfixed == now:
        raise BadInput(
            f"no tracked file but tests has changed since {since}. Name a commit from before the"
            " fix, or leave out --since."
        )
    return unfixed


def _attempts_for(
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


def _with_new_tests(tree: Tree, probe: Definition, then: str, now: str) -> str:
    unfixed = Change(tree, probe, then, now).at(new_source=False, new_tests=True)
    return tree.mixed(unfixed, now, _new_and_named(tree, probe, then, now))


def _new_and_named(tree: Tree, probe: Definition, then: str, now: str) -> list[str]:
    named = paths_named(commands_of(probe), probe.folder)
    return [p for p in tree.changed(then, now) if p in named and not tree.store.version(then, p)]
