"""Accepting a cause, if the gate lets it pass and its experiment has not been overtaken."""

import os
import time
from contextlib import suppress

from ruleout.calls import call
from ruleout.case import events
from ruleout.case.facts import Cause, named
from ruleout.case.payloads import Accepted, Attributes
from ruleout.case.probe import probe_of
from ruleout.case.proofs.experiments import Experiment, experiment_on, is_a_fix
from ruleout.case.replay import replay
from ruleout.case.vocabulary import EDITION, Proof
from ruleout.casework.cases import Case
from ruleout.casework.pending import Pending, hypothesis_event
from ruleout.casework.writing import Written, commit
from ruleout.errors import Refused, RuleoutError
from ruleout.gate.advice.steps import in_order, next_steps
from ruleout.gate.audit import Condition, audit, refusal
from ruleout.gate.qualifiers import further_proofs, qualifiers
from ruleout.gate.rule import AuditContext, Finding
from ruleout.ledger.hashes import canonical, sha256
from ruleout.project import state_folder
from ruleout.text import listed

_SHOWN_FAILURES = 5


def accept_cause(case: Case, proposed: Cause, partial: bool = False) -> Written:
    def build(now: Case) -> Pending:
        context = as_if_open(now, proposed, partial)
        pass_gate(context)
        if context.proof is Proof.EXPERIMENT:
            _require_recorded(now, context.cause)
        state = context.state
        cause = [name for name in state.hypothesis_labels if name in context.cause]
        facts: Accepted = {
            "cause": cause,
            "evidence": [e.label for e in context.support],
            "qualifiers": list(qualifiers(context)),
            "edition": EDITION,
        }
        if context.proof is not Proof.ELIMINATION:
            facts["proof"] = [proof.value for proof in (context.proof, *further_proofs(context))]
        if partial:
            facts["partial"] = True
        attributes: Attributes = {
            "event": "accepted",
            "hypothesis_id": state.hypothesis_labels[cause[0]],
        }
        title = f"Accepted {named(cause)}"
        return hypothesis_event(state, events.ACCEPTED(facts), title, attributes)

    return commit(case, build)


def as_if_open(case: Case, proposed: Cause, partial: bool) -> AuditContext:
    state = replay(case.id, case.records, EDITION)
    proposed = proposed or state.cause
    state.reopen()
    return AuditContext(state, time.time(), proposed, case.integrity(), partial=partial)


def pass_gate(context: AuditContext) -> None:
    blocking: list[Condition] = in_order([c for c in audit(context) if c.blocks])
    failing = [condition for condition in blocking if condition.findings]
    if not blocking:
        return
    if not failing:
        message = f"{listed(c.rule.slug for c in blocking)} cannot be decided yet."
        finding = Finding("unchecked", message, next_steps(context, 1)[0])
        raise refusal(blocking[0].rule.id, finding)
    first, *others = failing
    more = "".join(f"\n  {c.rule.slug}: {c.findings[0].message}" for c in others[:_SHOWN_FAILURES])
    if rest := others[_SHOWN_FAILURES:]:
        more += f"\n  and {listed(c.rule.slug for c in rest)}: see ruleout audit"
    raise refusal(first.rule.id, first.findings[0], more)


def notes_after(case: Case, pool: str, last: Experiment | None) -> str:
    """The file that notes a pool's runs since its last record."""
    name = sha256(canonical([case.id, pool, last and last.evidence.entry.hash]))
    return os.path.join(state_folder(case.project), f"runs-{name[:24]}")


def _require_recorded(case: Case, names: Cause) -> None:
    """Refuse to conclude from a record that a killed `try` has since contradicted."""
    if own := experiment_on(case.state, names):
        notes = notes_after(case, own.facts["pool"], own)
        with suppress(FileNotFoundError), open(notes, "rb") as file:
            if b"P" in file.read() and not own.still_shows:
                message = (
                    f"it showed with the change after {own.label}, in runs that were cut short."
                )
                remedy = call("try", *names).because("it records them, and goes on")
                raise Refused(message, code="cut-short", remedy=remedy)


def since_tried(case: Case) -> str | None:
    """A warning for whoever accepts edits, if the files are no longer those that were tried."""
    project, state = case.project, case.state
    own, observation = experiment_on(state, state.cause), probe_of(state)
    if project._remote or not (own and observation and is_a_fix(state, state.cause)):
        return None
    from ruleout.casework.experiments.baseline import Baseline
    from ruleout.running.runner import tree_of

    try:
        baseline = Baseline(project, state, tree_of(project), observation)
        (then, now), tree = baseline.snapshots(), baseline.tree
        tried = baseline.setups(state, state.cause)[1].snapshot or then
    except RuleoutError:  # as in a clone, which has no copy of those files
        return None
    fixed, edited = tree.changed(then, tried), tree.changed(then, now)
    if lacking := [path for path in fixed if path not in edited]:
        said = f"Your files no longer hold the fix, in {listed(lacking, 4)}."
        return f"{said} To see its patch: ruleout show {state.cause[0]}"
    if more := [path for path in edited if baseline.is_stray(path, tried)]:
        said = f"Your files have edits that {own.label} did not try, in {listed(more, 4)}."
        return f"{said} To test them: ruleout observe --again {observation.label}"
    return None
