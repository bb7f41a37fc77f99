"""The protocol by hand: assumptions, hypotheses and their statuses."""

from collections.abc import Sequence
from typing import Annotated, Any

from ruleout.case import vocabulary as words
from ruleout.case.facts import is_whole_chain
from ruleout.case.schema import HYPOTHESIS_EVENT
from ruleout.case.standings import standings
from ruleout.case.state import State
from ruleout.case.vocabulary import Status
from ruleout.errors import BadInput, Refused
from ruleout.ops import inputs
from ruleout.ops.arguments import Arg
from ruleout.ops.cases import Case, load_to_write
from ruleout.ops.pending import Pending, hypothesis_event
from ruleout.ops.project import Project
from ruleout.ops.writing import Receipt, commit
from ruleout.rules.remedies import CHAIN, edit_model
from ruleout.rules.rule import advice
from ruleout.text import unknown

Json = dict[str, Any]
Text = str | None
Cited = Annotated[Sequence[str], Arg("The evidence that it rests on", metavar="ID", spread=True)]
_MARKS = tuple(status for status in Status if status not in (Status.ACTIVE, Status.ACCEPTED))


def _stated(project: Project, **given: str | None) -> Json:
    return {key: inputs.prose(project, text, f"--{key}") for key, text in given.items() if text}


def _content(facts: Json, *keys: str) -> str:
    return "; ".join(f"{key}: {facts[key]}" for key in keys if key in facts)


def _in_the_model(state: State, name: str) -> Refused:
    remedy = edit_model(state, f"change {name} there")
    return Refused(f"{name} is in the model.", code="modelled", remedy=advice(remedy))


def assume(
    project: Project,
    name: Annotated[str, "A short name, such as current_build"],
    *,
    claim: Annotated[Text, Arg("What is taken for granted", metavar="TEXT")] = None,
    falsifier: Annotated[Text, Arg("What would show it false", metavar="TEXT")] = None,
    kind: Annotated[Text, Arg("What it is about", choices=words.ASSUMPTION_KINDS)] = None,
    evidence: Cited = (),
) -> Receipt:
    """State or amend an assumption by hand. Test it with `observe --for NAME`."""
    stated = _stated(project, claim=claim, falsifier=falsifier)
    stated |= {"kind": inputs.one_of(kind, words.ASSUMPTION_KINDS, "kind")} if kind else {}

    def build(case: Case) -> Pending:
        state = case.state
        own = state.name_of(name) or inputs.identifier(name, "the name")
        inputs.new_name(own, "assumption", state.hypothesis_labels)
        if own in state.assumptions and state.assumptions[own].check:
            raise _in_the_model(state, own)
        if own not in state.assumptions and not claim:
            raise BadInput(f"say what {own} assumes, with --claim.")
        label = state.revision_label(state.assumption_labels.get(own) or state.next_label("A"))
        cited = [e.label for e in inputs.usable_evidence(state, evidence)]
        facts = stated | {"name": own, "evidence": cited}
        attributes = {"event": "assumptions-audited"}
        pending = hypothesis_event(state, "assumed", label, f"Assumption {own}", facts, attributes)
        return pending._replace(content=_content(facts, "claim", "falsifier"))

    written = commit(load_to_write(project), build)
    return written.receipt(f"assumes {written.entry.facts['name']}")


def hypothesis(
    project: Project,
    name: Annotated[str, "A short name, such as full_queue"],
    *,
    chain: Annotated[Text, "condition -> mechanism -> state change -> symptom"] = None,
    falsifier: Annotated[Text, Arg("What would show it false", metavar="TEXT")] = None,
    observable: Annotated[Text, Arg("Where the falsifier would show", metavar="TEXT")] = None,
    unobservable: Annotated[bool, "Today's telemetry cannot show the falsifier"] = False,
    negates: Annotated[Text, Arg("The assumption that it denies", metavar="NAME")] = None,
    class_: Annotated[
        Sequence[str], Arg("Its cause class", flag="class", choices=words.CLASSES)
    ] = (),
    liveness: Annotated[bool, "It says that the target never started, or crashed"] = False,
) -> Receipt:
    """State or amend a hypothesis by hand, where the model was skipped or is a proof file."""
    stated = _stated(project, chain=chain, falsifier=falsifier, observable=observable)
    if observable and unobservable:
        raise BadInput("give --observable or --unobservable, not both.")
    stated |= {"unobservable": unobservable} if observable or unobservable else {}
    stated |= {"liveness": True} if liveness else {}
    classes = [inputs.one_of(given, words.CLASSES, "class") for given in inputs.split(class_)]

    def build(case: Case) -> Pending:
        state = case.state
        own = name if name in state.hypothesis_labels else state.name_of(name)
        own = own or inputs.identifier(name, "the name")
        inputs.new_name(own, "hypothesis", state.assumption_labels)
        known = state.hypotheses.get(own)
        if known and known.modelled:
            raise _in_the_model(state, own)
        facts = stated | {"name": own, "classes": classes}
        if negates:
            facts["negates"] = state.name_of(negates)
            if facts["negates"] not in state.assumptions:
                raise unknown("assumption", negates, state.assumptions)
        label = state.revision_label(known.label if known else state.next_label("H"))
        attributes = {"event": _event(facts) if known else "created"}
        attributes["hypothesis_id"] = known.label if known else label
        pending = hypothesis_event(state, "stated", label, f"Hypothesis {own}", facts, attributes)
        return pending._replace(content=_content(facts, "chain", "falsifier", "observable"))

    written = commit(load_to_write(project), build)
    notes = [f"The chain needs four parts: {CHAIN}"] * bool(chain and not is_whole_chain(chain))
    return written.receipt(f"states {written.entry.facts['name']}", *notes)


def _event(facts: Json) -> str:
    if "falsifier" in facts:
        return "counterfactual-stated"
    return "observability-assessed" if "unobservable" in facts else "mechanism-stated"


def mark(
    project: Project,
    name: Annotated[str, "The hypothesis"],
    status: Annotated[str, Arg("Its new status", choices=_MARKS)],
    *,
    evidence: Cited = (),
    priority: Annotated[Text, f"Reject it by preference: {', '.join(words.PRIORITIES)}"] = None,
    rationale: Annotated[Text, Arg("Why that preference applies", metavar="TEXT")] = None,
    consent: Annotated[Text, Arg("For another priority, the user's words", metavar="TEXT")] = None,
    supersedes: Annotated[Text, Arg("An earlier status that this voids", metavar="ID")] = None,
) -> Receipt:
    """Set a hypothesis's status by hand, as the transition table allows.

    A rejection cites direct or inferred evidence, or a priority with a rationale. Under a
    model the solver sets the statuses, and a survivor can only be rejected by preference.
    """
    wanted = Status(inputs.one_of(status, Status, "status"))
    if wanted is Status.ACCEPTED:
        raise Refused("only the gate accepts a cause.", remedy=f"ruleout accept {name}")
    if priority and wanted is not Status.REJECTED:
        raise BadInput("--priority goes only with a rejection.")
    grounds = _stated(project, priority=priority, rationale=rationale)
    spellings = {known.lower(): known for known in words.PRIORITIES}
    if priority and priority.lower() in spellings:
        grounds["priority"] = spellings[priority.lower()]
    attributes = {"event": "status-changed", "new_status": str(wanted)} | grounds
    attributes["reason"] = "preference" if priority else "evidence"

    def build(case: Case) -> Pending:
        state = case.state
        own = inputs.hypothesis_named(state, name)
        facts: Json = {"name": own, **_stated(project, consent=consent)}
        facts["evidence"] = [e.label for e in inputs.usable_evidence(state, evidence)]
        if supersedes:
            facts["supersedes"] = _superseded(state, own, supersedes)
        if state.hypotheses[own].modelled:
            _check_modelled(
                state, own, bool(priority or (supersedes and wanted != Status.REJECTED))
            )
            facts["among"] = state.decided_verdict and state.decided_verdict.state
        stated = attributes | {"hypothesis_id": state.hypothesis_labels[own]}
        title = f"{own} is {wanted}"
        pending = hypothesis_event(state, "marked", state.next_label("S"), title, facts, stated)
        return pending._replace(content=grounds.get("rationale", ""))

    written = commit(load_to_write(project), build)
    return written.receipt(f"marks {written.entry.facts['name']}")


def _superseded(state: State, name: str, reference: str) -> str:
    entry = state.find(reference)
    is_about = entry.facts.get("name") == name or name in entry.facts.get("cause", ())
    if entry.record.type != HYPOTHESIS_EVENT or entry.event == "stated" or not is_about:
        own = [mark.entry.label for mark in state.marks.get(name, ())]
        raise unknown(f"status of {name}", reference, own)
    return entry.label


def _check_modelled(state: State, name: str, allowed: bool) -> None:
    """A final status is left for the transition table to refuse."""
    if not allowed and standings(state)[name].status not in (Status.REJECTED, Status.ACCEPTED):
        raise Refused(
            f"the solver sets the status of {name}. Observe a check that refutes it, or reject it"
            " by preference, which qualifies the verdict.",
            code="modelled",
            remedy=f'ruleout mark {name} rejected --priority PRIORITY --rationale "..."',
        )
