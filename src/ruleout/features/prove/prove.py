"""`prove`: does a test fail without this change, and does the change break or hide anything?"""

from collections.abc import Sequence
from typing import Annotated

from ruleout.case.proofs.concerns import KINDS
from ruleout.command import probe_flags as flags
from ruleout.command import summaries
from ruleout.command.arguments import Arg, Text
from ruleout.errors import BadInput, Unavailable
from ruleout.features.prove.base import find_base
from ruleout.features.prove.cells import Cells
from ruleout.features.prove.judging import Judge
from ruleout.features.prove.measuring import Measuring
from ruleout.features.prove.reply import Proved, Result, markdown, render
from ruleout.features.prove.snapshots import Files, size_of
from ruleout.project import Project, mask, shown
from ruleout.running.budget import Budget
from ruleout.running.change import Change
from ruleout.running.definitions import How, define
from ruleout.running.runner import Runner
from ruleout.running.sides import SideSetup, borrowed_tree, on_sides
from ruleout.shell.commands import command_line
from ruleout.text import listed, printable, unknown

__all__ = ["prove", "render"]

_SUITE_SECONDS = 3600.0


def prove(
    project: Project,
    *,
    command: Annotated[
        Sequence[str], Arg("The command that runs the tests", local=True, trailing=True)
    ] = (),
    since: Annotated[
        Text, Arg("The commit before the change; by default, where the branch began", metavar="REV")
    ] = None,
    setup: flags.Setup = None,
    junit: flags.Junit = None,
    match: Annotated[
        Text, Arg("The failure is this pattern, as of a compile error", metavar="RE")
    ] = None,
    measure: flags.Measure = None,
    extract: flags.Extract = None,
    suite: flags.Suite = None,
    tests: Annotated[Sequence[str], Arg("Files to hold as tests", metavar="GLOB")] = (),
    fix: Annotated[Sequence[str], Arg("Files to switch as the fix", metavar="GLOB")] = (),
    allow: Annotated[
        Sequence[str], Arg("A kind of concern that is no fault here", metavar="KIND=REASON")
    ] = (),
    budget: Annotated[
        float | None, Arg("The time for the repeated runs", metavar="SECONDS")
    ] = None,
    timeout: Annotated[
        float | None, Arg("The time limit of one run; past it, a test fails", metavar="SECONDS")
    ] = None,
    summary: Annotated[Text, Arg("Write Markdown for a pull request", metavar="FILE")] = None,
    save: Annotated[Text, Arg("Record a proof as an accepted case", metavar="SLUG")] = None,
    chain: Annotated[Text, "For --save: condition -> mechanism -> state change -> symptom"] = None,
) -> Proved:
    """Show that some test fails without a change and passes with it, and that nothing else broke.

    The change is all that differs from --since, committed or not. Its source is switched in
    place while its tests stay, and the files end as they began. It needs no case and no store.
    With --measure, show instead that the change makes the command a tenth cheaper or more.
    The exit code is 0 for `proved`, and 1 for any other result.
    """
    if not (line := command_line(_several(command)) if command else "").strip():
        raise BadInput("give the command that runs the tests after --, as in `prove -- pytest -q`.")
    if suite and not measure:
        raise BadInput("--suite goes with --measure. Without it, give all the tests after --.")
    how = How(match, extract=extract, setup=setup, junit=junit, suite=suite, measure=measure)
    probe = define(project, line, how, _SUITE_SECONDS if timeout is None else timeout)
    time, allowed = Budget.from_flags(budget), _allowed(project, _several(allow))
    target = None if summary is None else summaries.writable(project, summary)
    keep = None
    if save is not None or chain is not None:
        from ruleout.features.prove.saving import saver

        keep = saver(project, save, chain)
    with borrowed_tree(project) as tree:
        files = Files(tree, probe, _several(tests), _several(fix))
        base = find_base(tree.root, since, since is None and files.has_edits)
        change = files.since(base.commit)
        compared = printable(f"the change since {base}: {size_of(change)}")
        reply = Proved(False, Result.NO_FIX, "nothing changed.", base.commit, compared, "")
        reply = reply._replace(command=mask(project, printable(line)))
        project._say(summaries.for_a_log([f"Proving {compared}."]))
        if change.files:
            old = SideSetup(change.at(new_source=False, new_tests=False))
            try:
                with on_sides(Runner(project, probe, None), tree, [old]) as sides:
                    cells = Cells(sides, change, has_timeout=timeout is not None)
                    judge = (Measuring if measure else Judge)(cells, time, allowed, _several(tests))
                    reply = judge.judge(reply)
            except Unavailable as error:
                # A set-up that fails does so again on restoring, and the reply says more of why.
                if error.code != "not-restored" or reply.result is not Result.BROKEN:
                    raise
            if keep and reply.ok and judge.experiment:
                reply = keep(reply, cells, judge.experiment)
        reply = _with_files(reply, change)
    if target:
        reply = reply._replace(summary=shown(project, target))
        summaries.write(target, markdown(reply))
    return reply


def _several(given: Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _allowed(project: Project, pairs: Sequence[str]) -> dict[str, str]:
    found = {}
    for kind, _, reason in (pair.partition("=") for pair in pairs):
        if kind not in KINDS:
            raise unknown("concern", kind, KINDS)
        if not reason.strip():
            raise BadInput(f'--allow needs a reason, as in --allow "{kind}=why it is no fault".')
        found[kind] = mask(project, printable(reason.strip()))
    return found


def _with_files(reply: Proved, change: Change) -> Proved:
    notes = list(reply.notes)
    if stayed := change.tree.unswitchable(change.old, change.new):
        notes.append(f"Too large to switch, or marked as local: {listed(stayed, 4)}.")
    held = sorted({*change.held, *change.manifests})
    switched, held, notes = ([*map(printable, texts)] for texts in (change.switched, held, notes))
    return reply._replace(switched=switched, held=held, notes=notes)
