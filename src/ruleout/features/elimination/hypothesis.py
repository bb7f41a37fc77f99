"""`hypothesis`: a hypothesis stated by hand. `assume` and `mark` share its helpers."""

from collections.abc import Mapping, Sequence
from typing import Annotated, cast

from ruleout.case import events
from ruleout.case import vocabulary as words
from ruleout.case.facts import is_whole_chain
from ruleout.case.payloads import Attributes, Stated
from ruleout.case.state import State
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.pending import Pending, hypothesis_event
from ruleout.casework.writing import Receipt, commit
from ruleout.command.arguments import Arg, Text
from ruleout.errors import BadInput, Refused
from ruleout.gate.remedies import CHAIN, edit_model
from ruleout.gate.rule import advice
from ruleout.project import Project
from ruleout.text import unknown

Cited = Annotated[Sequence[str], Arg("The evidence that it rests on", metavar="ID", spread=True)]


def stated_prose(project: Project, **given: str | None) -> dict[str, str]:
    return {key: inputs.prose(project, text, f"--{key}") for key, text in given.items() if text}


def content_from(facts: Mapping[str, object], *keys: str) -> str:
    return "; ".join(f"{key}: {facts[key]}" for key in keys if key in facts)


def in_the_model(state: State, name: str) -> Refused:
    remedy = edit_model(state, f"change {name} there")
    return Refused(f"{name} is in the model.", code="modelled", remedy=advice(remedy))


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
    prose = stated_prose(project, chain=chain, falsifier=falsifier, observable=observable)
    stated = cast(Stated, prose)
    if observable and unobservable:
        raise BadInput("give --observable or --unobservable, not both.")
    if observable or unobservable:
        stated["unobservable"] = unobservable
    if liveness:
        stated["liveness"] = True
    classes = [inputs.one_of(given, words.CLASSES, "class") for given in inputs.split(class_)]

    def build(case: Case) -> Pending:
        state = case.state
        own = name if name in state.hypothesis_labels else state.name_of(name)
        own = own or inputs.identifier(name, "the name")
        inputs.new_name(own, "hypothesis", state.assumption_labels)
        known = state.hypotheses.get(own)
        if known and known.modelled:
            raise in_the_model(state, own)
        facts: Stated = {**stated, "name": own, "classes": classes}
        if negates:
            facts["negates"] = state.name_of(negates) or ""
            if facts["negates"] not in state.assumptions:
                raise unknown("assumption", negates, state.assumptions)
        label = state.revision_label(known.label if known else state.next_label("H"))
        attributes: Attributes = {"event": _event(facts) if known else "created"}
        attributes["hypothesis_id"] = known.label if known else label
        pending = hypothesis_event(
            state, events.STATED(facts), f"Hypothesis {own}", attributes, label
        )
        return pending._replace(content=content_from(facts, "chain", "falsifier", "observable"))

    written = commit(load_to_write(project), build)
    notes = (
        [f'The chain needs four parts: "{CHAIN}"'] if chain and not is_whole_chain(chain) else []
    )
    return written.receipt(f"states {written.entry.facts['name']}", *notes)


def _event(facts: Stated) -> str:
    if "falsifier" in facts:
        return "counterfactual-stated"
    return "observability-assessed" if "unobservable" in facts else "mechanism-stated"
