"""`assume`: an assumption stated by hand."""

from typing import Annotated

from ruleout.case import events
from ruleout.case import vocabulary as words
from ruleout.case.payloads import Assumed, Attributes
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.pending import Pending, hypothesis_event
from ruleout.casework.writing import Receipt, commit
from ruleout.command.arguments import Arg, Text
from ruleout.errors import BadInput
from ruleout.features.elimination.hypothesis import Cited, content_from, in_the_model, stated_prose
from ruleout.project import Project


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
    stated = stated_prose(project, claim=claim, falsifier=falsifier)
    stated |= {"kind": inputs.one_of(kind, words.ASSUMPTION_KINDS, "kind")} if kind else {}

    def build(case: Case) -> Pending:
        state = case.state
        own = state.name_of(name) or inputs.identifier(name, "the name")
        inputs.new_name(own, "assumption", state.hypothesis_labels)
        if own in state.assumptions and state.assumptions[own].check:
            raise in_the_model(state, own)
        if own not in state.assumptions and not claim:
            raise BadInput(f"say what {own} assumes, with --claim.")
        label = state.revision_label(state.assumption_labels.get(own) or state.next_label("A"))
        cited = [e.label for e in inputs.usable_evidence(state, evidence)]
        facts: Assumed = {"name": own, "evidence": cited}
        for key in ("claim", "falsifier", "kind"):
            if key in stated:
                facts[key] = stated[key]
        attributes: Attributes = {"event": "assumptions-audited"}
        pending = hypothesis_event(
            state, events.ASSUMED(facts), f"Assumption {own}", attributes, label
        )
        return pending._replace(content=content_from(facts, "claim", "falsifier"))

    written = commit(load_to_write(project), build)
    return written.receipt(f"assumes {written.entry.facts['name']}")
