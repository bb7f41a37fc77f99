"""`accept`: the gate."""

from collections.abc import Sequence
from typing import Annotated

from ruleout.case.facts import Cause
from ruleout.case.payloads import Event
from ruleout.case.vocabulary import Proof
from ruleout.casework import inputs
from ruleout.casework.accepting import accept_cause, as_if_open, pass_gate
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.experiments.stating import state_change
from ruleout.casework.writing import Receipt, Written
from ruleout.command.arguments import Arg
from ruleout.errors import BadInput
from ruleout.features.cases.close import conclude
from ruleout.features.cases.review import review
from ruleout.gate.qualifiers import further_proofs
from ruleout.project import Project


def accept(
    project: Project,
    names: Annotated[
        Sequence[str],
        Arg("The cause. The default is the one that is proved, or survives", metavar="NAME"),
    ] = (),
    *,
    partial: Annotated[bool, "Accept what is only partly shown, with a qualifier"] = False,
    chain: Annotated[str | None, "How the cause works, if that is not on record yet"] = None,
    alternative: Annotated[
        str | None, Arg("Another mechanism that you weighed, and why not", metavar="TEXT")
    ] = None,
) -> Receipt:
    """Accept the cause, if no condition fails. This writes the report, and seals the case.

    Name several hypotheses when they act together.
    """
    case = load_to_write(project)
    proposed = tuple(inputs.hypothesis_named(case.state, name) for name in inputs.split(names))
    if chain:
        case = _with_chain(case, as_if_open(case, proposed, partial).cause, chain)
    weighed = (entry.details.get("alternative") for entry in case.state.standing(Event.REVIEWED))
    if alternative and alternative.strip() not in weighed:
        review(project, alternative=alternative)
        case = load_to_write(project)
    decision = case.state.decision
    if decision and decision.native and _is_accepted_as(case, proposed, partial):
        pass_gate(case.audit_context(verified=True))
        return conclude(Written(case, decision, [], []))

    return conclude(accept_cause(case, proposed, partial))


def _is_accepted_as(case: Case, proposed: Cause, partial: bool) -> bool:
    """Whether there is nothing new to accept. A cause that has since been measured is new."""
    state = case.state
    if not state.cause or set(proposed) not in (set(), set(state.cause)):
        return False
    context = as_if_open(case, state.cause, partial)
    is_known = context.proof in (*state.accepted_by, Proof.ELIMINATION)
    return is_known and set(further_proofs(context)) <= set(state.accepted_by)


def _with_chain(case: Case, cause: Cause, chain: str) -> Case:
    if len(cause) != 1:
        raise BadInput("--chain is for a cause of one hypothesis. Name it.")
    if case.state.hypotheses[cause[0]].modelled:
        raise BadInput(f"{cause[0]} is in the model, so change its chain there.")
    return state_change(case, cause[0], inputs.chain(case.project, chain))
