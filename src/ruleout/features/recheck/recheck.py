"""`recheck`: a committed case as a regression test, which also shows that its fix still matters."""

import time
from collections.abc import Sequence
from typing import Annotated

from ruleout.calls import call
from ruleout.case.describing import failure
from ruleout.case.hypothesis_status import accounting_of
from ruleout.case.proofs.experiments import Experiment, counts, experiment_on
from ruleout.case.state import State
from ruleout.casework import inputs
from ruleout.command import summaries
from ruleout.command.arguments import Arg
from ruleout.errors import BadInput, Refused
from ruleout.features.recheck import committed
from ruleout.features.recheck.committed import Committed
from ruleout.features.recheck.plans import MASKED, Plan, files_of, fix_of, plan_for
from ruleout.features.recheck.reply import (
    Claim,
    Rechecked,
    RecheckedCase,
    markdown,
    refusal,
    render,
)
from ruleout.features.recheck.runs import Outcome, Result, git_failed, repeat
from ruleout.gate.concerns import waivers
from ruleout.gate.qualifiers import CONFIRMED, in_words, proofs_of, qualifiers
from ruleout.gate.rule import AuditContext
from ruleout.ledger.records import MANGLED
from ruleout.project import Project, root, shown
from ruleout.project.keys import own_key
from ruleout.project.trust import is_trusted
from ruleout.running.budget import UNSTATED, checked_seconds
from ruleout.worktree.repository import GitFailed

__all__ = ["recheck", "render"]

_UNTRUSTED = "nothing was run, since a case was recorded elsewhere. That takes --trust."


def recheck(
    project: Project,
    names: Annotated[Sequence[str], Arg("The cases. The default is all", metavar="SLUG")] = (),
    *,
    changed: Annotated[
        str | None, Arg("Only cases whose folder or fix changed since this commit", metavar="REV")
    ] = None,
    summary: Annotated[
        str | None, Arg("Write Markdown for a pull request", metavar="FILE", local=True)
    ] = None,
    budget: Annotated[
        float, Arg("The time for each case; on a terminal or in CI, more", metavar="SECONDS")
    ] = UNSTATED,
    trust: Annotated[bool, "Run probes, and switch patches, that were recorded elsewhere"] = False,
) -> Rechecked:
    """Verify each committed case, then run its probe here and with its fix taken out.

    It needs no store and makes none, and the files end as they began. The exit code is 0 for
    `holds`, `absent` and `skipped`, and 1 for any other result.
    """
    seconds = checked_seconds(budget, "--budget")
    target = None if summary is None else summaries.writable(project, summary)
    given = inputs.split(names)
    base, failure = None, None
    with committed.with_every_case(project) as source:
        folders = committed.chosen(source, given)
        try:
            if changed is not None:
                base = committed.base_of(root(project), changed)
                folders = committed.touched(source, folders, root(project), base)
        except GitFailed as error:
            if not folders:
                raise
            failure = git_failed(error)
        cases = [committed.verified(source, folder) for folder in folders]
    steps = [(case, failure or _first_step(case)) for case in cases]
    plans = [(case, step) for case, step in steps if isinstance(step, Plan)]
    strange = [(c.name, plan) for c, plan in plans if not (trust or _is_own(project, c, plan))]
    entries = []
    for case, step in steps:
        if not isinstance(step, Plan):
            entries.append(_entry(case, _qualified(case, step)))
        elif strange:
            entries.append(_entry(case, Outcome(Result.SKIPPED, _UNTRUSTED), step))
        else:
            outcome = repeat(project, case.name, step, seconds, base)
            entries.append(_entry(case, _qualified(case, outcome), step))
    ok = all(entry.result.passes for entry in entries) and not strange
    result = Rechecked(ok, entries, changed, target and shown(project, target))
    if target:
        summaries.write(target, markdown(result))
    if strange:
        flags = {} if changed is None else {"changed": changed}
        retry = call("recheck", *given, **flags, trust=True)
        raise Refused(refusal(result, strange), code="untrusted", remedy=retry)
    return result


def _first_step(case: Committed) -> Plan | Outcome:
    if case.faults or case.state is None:
        return Outcome(Result.DAMAGED, "its files do not verify.", tuple(case.faults))
    try:
        plan = plan_for(case.state)
    except (BadInput, ArithmeticError, *MANGLED) as error:
        # Whoever signs a bundle can put anything in it, under perfectly good hashes.
        return Outcome(Result.DAMAGED, "its probe or its fix is malformed.", (str(error),))
    if isinstance(plan, Plan):
        return plan
    return Outcome(Result.UNDECIDED if plan == MASKED else Result.SKIPPED, plan)


def _qualified(case: Committed, outcome: Outcome) -> Outcome:
    """Runs that go well cannot make up for a verdict that was in doubt when it was given."""
    if not (case.doubts and outcome.result.passes):
        return outcome
    notes = (*case.doubts, f"It would else be `{outcome.result}`: {outcome.reason}", *outcome.notes)
    reason = "its verdict does not pass `audit --strict`."
    return outcome._replace(result=Result.QUALIFIED, reason=reason, notes=notes)


def _is_own(project: Project, case: Committed, plan: Plan) -> bool:
    """A stranger's case can name a command that is trusted here, so the seal must be ours too."""
    is_given = all(is_trusted(project, text) for text in plan.trust)
    return is_given and case.key == own_key(project) and not committed.holds_our_folder(project)


def _entry(case: Committed, outcome: Outcome, plan: Plan | None = None) -> RecheckedCase:
    state, claim = case.state, None
    if state and state.cause:
        context, fix = AuditContext(state, time.time()), fix_of(state)
        claim = Claim(
            state.symptom,
            list(state.cause),
            {member.name: list(member.steps) for member in context.members if member.chain},
            in_words(", ".join(qualifiers(context)) or CONFIRMED, proofs_of(context)),
            _counts(state, fix),
            files_of(state, fix),
            _lists(context),
            failure(state),
        )
    return RecheckedCase(
        case.name,
        outcome.result,
        outcome.reason,
        [*(waivers(state) if state else ()), *outcome.notes],
        outcome.runs,
        outcome.needed,
        outcome.output,
        claim,
        plan and plan.probe.command,
        plan and plan.probe.setup,
        case.key,
        outcome.ratio,
    )


def _counts(state: State, fix: Experiment | None) -> str | None:
    if tried := fix or experiment_on(state, state.cause):
        return (
            counts(tried.tally)
            if "measure" in tried.facts
            else f"it showed in {counts(tried.tally)}"
        )
    accounts = accounting_of(state)
    return accounts.left(state.cause) if accounts and accounts.has(state.cause) else None


def _lists(context: AuditContext) -> list[tuple[str, str]]:
    """A reviewer must read these commands: no count shows that one restates the symptom."""
    own = context.accounting
    records = (
        [("the symptom", own.look), *((n, own.records[n]) for n in context.cause)] if own else []
    )
    return [(whose, record.command or "(redacted)") for whose, record in records]
