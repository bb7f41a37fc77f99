"""The end of a case: the review, the gate and the honest exits."""

import time
from collections.abc import Sequence
from typing import Annotated

from ruleout.case.facts import Cause, named
from ruleout.case.replay import replay
from ruleout.case.vocabulary import CLASSES, Phase, Status
from ruleout.errors import BadInput
from ruleout.ops import inputs
from ruleout.ops.arguments import Arg
from ruleout.ops.cases import Case, load_to_write
from ruleout.ops.pending import Pending, hypothesis_event, report_version
from ruleout.ops.project import Project
from ruleout.ops.writing import Receipt, Written, commit
from ruleout.rules.audit import Condition, audit, refusal
from ruleout.rules.qualifiers import qualifiers
from ruleout.rules.reviews import uncovered_classes
from ruleout.rules.rule import Finding, Inquiry
from ruleout.rules.steps import in_order, next_steps
from ruleout.rules.uncertainties import fix_result, uncertainties
from ruleout.rules.verdict import verdict_of
from ruleout.text import clip, listed

Text = str | None
_SHOWN_FAILURES = 5


def review(
    project: Project,
    *,
    alternative: Annotated[
        Text, Arg("Another mechanism that you weighed, and why not", metavar="TEXT")
    ] = None,
    class_: Annotated[
        Sequence[str],
        Arg(f"Why these need no hypothesis: {', '.join(CLASSES)}", "class", "CLASS,...=TEXT"),
    ] = (),
    equivalence: Annotated[
        Text, Arg("By hand: how the survivors' predictions differ", metavar="TEXT")
    ] = None,
) -> Receipt:
    """Take the last look before accepting: what else could it be? Calls add up."""
    if not (alternative or class_ or equivalence):
        raise BadInput("the review is empty. Give --alternative, --class or --equivalence.")
    reasons = {}
    for given in class_:
        names, equals, why = given.partition("=")
        if not equals or not names.strip():
            raise BadInput(f'--class {clip(given, 60)} needs a reason: --class CLASS="why not".')
        for name in inputs.split([names]):
            reasons[inputs.one_of(name, CLASSES, "class")] = inputs.prose(project, why, "--class")
    given_texts = {"alternative": alternative, "equivalence": equivalence}
    said = {
        key: inputs.prose(project, text, f"--{key}") for key, text in given_texts.items() if text
    }

    def build(case: Case) -> Pending:
        state = case.state
        facts = {"classes": list(reasons), **dict.fromkeys(said, True)}
        event = (
            "equivalence-checked" if equivalence and not alternative else "alternative-considered"
        )
        label = state.next_label("V")
        pending = hypothesis_event(state, "reviewed", label, "Review", facts, {"event": event})
        content = "; ".join(f"{key}: {text}" for key, text in said.items())
        return pending._replace(content=content, details=said | {"classes": reasons})

    written = commit(load_to_write(project), build)
    covered = len(CLASSES) - len(uncovered_classes(written.case.state))
    return written.receipt(f"reviewed: {covered} of {len(CLASSES)} cause classes are covered")


def accept(
    project: Project,
    names: Annotated[
        Sequence[str], Arg("The cause. The default is the one survivor", metavar="NAME")
    ] = (),
) -> Receipt:
    """Accept the cause, if no condition fails. This writes the report, and seals the case.

    Name several hypotheses when they act together.
    """
    case = load_to_write(project)
    proposed = tuple(inputs.hypothesis_named(case.state, name) for name in inputs.split(names))
    decision = case.state.decision
    if (
        decision
        and decision.native
        and case.state.cause
        and set(proposed) in (set(), set(case.state.cause))
    ):
        _pass_gate(case.inquiry(verified=True))
        return _conclude(Written(case, decision, [], []))

    def build(now: Case) -> Pending:
        inquiry = _as_if_open(now, proposed)
        _pass_gate(inquiry)
        state = inquiry.state
        cause = [name for name in state.hypothesis_labels if name in inquiry.cause]
        facts = {"cause": cause, "evidence": [e.label for e in inquiry.support]}
        facts["qualifiers"] = list(qualifiers(inquiry))
        attributes = {"event": "accepted", "hypothesis_id": state.hypothesis_labels[cause[0]]}
        title = f"Accepted {named(cause)}"
        return hypothesis_event(state, "accepted", state.next_label("D"), title, facts, attributes)

    return _conclude(commit(case, build))


def _as_if_open(case: Case, proposed: Cause) -> Inquiry:
    state = replay(case.id, case.records)
    proposed = proposed or state.cause
    state.reopen()
    return Inquiry(state, time.time(), proposed, case.integrity())


def _pass_gate(inquiry: Inquiry) -> None:
    blocking: list[Condition] = in_order([c for c in audit(inquiry) if c.blocks])
    failing = [condition for condition in blocking if condition.findings]
    if not blocking:
        return
    if not failing:
        message = f"{listed(c.rule.id for c in blocking)} cannot be decided yet."
        finding = Finding("unchecked", message, next_steps(inquiry, 1)[0])
        raise refusal(blocking[0].rule.id, finding)
    first, *others = failing
    more = "".join(f"\n  {c.rule.id}: {c.findings[0].message}" for c in others[:_SHOWN_FAILURES])
    if rest := others[_SHOWN_FAILURES:]:
        more += f"\n  and {listed(c.rule.id for c in rest)}: see ruleout audit"
    raise refusal(first.rule.id, first.findings[0], more)


def _conclude(written: Written) -> Receipt:
    from ruleout.ops.publishing import publish

    case = written.case
    published = publish(case)
    notes, names = list(published.problems), None
    if case.state.phase is Phase.ACCEPTED:
        found = qualifiers(case.inquiry())
        names = list(found)
        for name, reasons in found.items():
            notes.append(f"{name}: {listed((clip(why, 160) for why in reasons), 2)}")
        doubts = [clip(line, 200) for line in uncertainties(case.inquiry())]
        more = f" ({len(doubts) - 1} more in the report)" * (len(doubts) > 1)
        notes += [f"Uncertain: {doubt}{more}" for doubt in doubts[:1]]
        notes += filter(None, [fix_result(case.state)])
        summary = f"Accepted {named(case.state.cause)}: {verdict_of(case.inquiry())}"
    else:
        summary = f"Closed as {case.state.phase}"
        if any(move.before is Status.ACCEPTED for move in written.moved):
            notes.append(
                "An accepted case needs no closing. To restore the verdict: ruleout accept"
            )
    where = published.report
    return written.receipt(f"{summary}. {where}", *notes, qualifiers=names, path=where)


def close(
    project: Project,
    *,
    inconclusive: Annotated[Text, Arg("Why no cause can be shown", metavar="TEXT")] = None,
    mitigated: Annotated[Text, Arg("What stopped the symptom", metavar="TEXT")] = None,
) -> Receipt:
    """End the case without a verdict. This is always allowed, and later work reopens it."""
    if (inconclusive is None) == (mitigated is None):
        raise BadInput("give one of --inconclusive TEXT and --mitigated TEXT.")
    phase = Phase.MITIGATED if inconclusive is None else Phase.INCONCLUSIVE
    why = inputs.prose(project, inconclusive or mitigated or "", f"--{phase}")

    def build(case: Case) -> Pending:
        pending = report_version(
            case.state, "closed", f"Closed as {phase}", "8", {"as": str(phase)}
        )
        return pending._replace(content=why)

    return _conclude(commit(load_to_write(project), build))
