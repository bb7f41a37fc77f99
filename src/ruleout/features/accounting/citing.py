"""The evidence that an accounting cites: a witness, and what happens anyway."""

import re
from collections.abc import Sequence

from ruleout.calls import call
from ruleout.case import events
from ruleout.case.facts import Evidence
from ruleout.case.payloads import Event, SetAside
from ruleout.case.proofs import accountings as counted
from ruleout.case.state import State
from ruleout.casework import inputs
from ruleout.casework.cases import Case
from ruleout.casework.pending import Pending, as_evidence, new_record
from ruleout.casework.writing import Written, commit
from ruleout.errors import BadInput, Refused
from ruleout.features.accounting.comparing import symptom_look
from ruleout.gate import remedies
from ruleout.gate.rule import advice


def new_witnesses(state: State, name: str, references: Sequence[str]) -> list[str]:
    """The labels of those that the hypothesis does not have yet. Refused unless all are fit."""
    cited = inputs.usable_evidence(state, references)
    for e in cited:
        if fault := counted.witness_fault(state, e):
            remedy = advice(remedies.find_witness(state, name))
            raise Refused(f"{e.label} is no witness: {fault}.", code="witness", remedy=remedy)
    return [e.label for e in cited if e not in counted.witnesses(state, name)]


def set_aside(case: Case, count: int, references: Sequence[str]) -> Written:
    """Record that so many of the occurrences happen anyway."""
    look, cited = symptom_look(case), inputs.usable_evidence(case.state, references)
    total = int(look.flags["value"])
    if not 0 <= count < total:
        raise BadInput(f"--usual is {count}. Give a count below the {total:,} that were listed.")
    measuring = call("observe", source="SOURCE", command="COMMAND").because(
        "count the occurrences in a like period before the incident, and cite that"
    )
    if not cited:
        raise BadInput("--usual needs --evidence.", remedy=measuring)
    for e in cited:
        is_own = e.command_key == look.command_key or e.entry.event is not Event.OBSERVED
        if is_own or not e.strong:
            why = "it is about the incident itself" if is_own else f"it is only {e.reliability}"
            raise Refused(f"{e.label} cannot say what is usual: {why}.", remedy=measuring)
    labels = [e.label for e in cited]
    stated: SetAside = {"background": count, "captured": True, "rests_on": [look.label, *labels]}
    if not any(_shows(e, count) for e in cited):
        stated["outcome_typed"] = True

    def build(now: Case) -> Pending:
        title = f"{count:,} of {total:,} happen anyway, by {', '.join(labels)}"
        made = new_record(now.state, events.SET_ASIDE(stated), title, f"{count:,}")
        return as_evidence(now.state, made, cited[0].source, cited[0].reliability.value)

    return commit(case, build)


def _shows(evidence: Evidence, count: int) -> bool:
    """Whether the count was read from the output. Otherwise it is the investigator's word."""
    if evidence.entry.withheld:
        return False
    lines = evidence.output.splitlines()
    numbers = re.findall(r"(?<![\w.:-])\d+(?:,\d{3})*(?:\.\d+)?(?![\w:%-])", evidence.output)
    values = [float(number.replace(",", "")) for number in numbers]
    if len(lines) == len(values) == 1:
        return count < values[0] + 1
    return count == len(lines) or (len(lines) <= 5 and count in values)
