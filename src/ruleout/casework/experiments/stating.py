"""Putting a hypothesis on record with its change, or with its witness."""

from ruleout.case import events
from ruleout.case.payloads import Attributes, Stated
from ruleout.case.payloads.proofs import SwitchDetails, SwitchFacts
from ruleout.casework.cases import Case
from ruleout.casework.pending import Pending, hypothesis_event
from ruleout.casework.writing import commit


def state_change(
    case: Case,
    name: str,
    chain: str | None,
    change: tuple[SwitchFacts, SwitchDetails] | None = None,
    witness: list[str] | None = None,
) -> Case:
    """Write what is new of these, if anything is. Gives the case as it then stands."""
    known = case.state.hypotheses.get(name)
    facts: Stated = {"name": name, "classes": []}
    if chain and not (known and (known.modelled or known.chain == chain)):
        facts["chain"] = chain
    if change and not (known and known.switch and known.switch.facts["switch"] == change[0]):
        facts["switch"] = change[0]
    if not ("chain" in facts or "switch" in facts or witness):
        return case
    if witness is not None:
        facts["witness"] = witness
    details = change[1] if change and "switch" in facts else {}

    def build(now: Case) -> Pending:
        state = now.state
        own = state.hypothesis_labels.get(name)
        label = state.revision_label(own or state.next_label("H"))
        event = "mechanism-stated" if own else "created"
        attributes: Attributes = {"event": event, "hypothesis_id": own or label}
        payload = events.STATED(facts, details)
        pending = hypothesis_event(state, payload, f"Hypothesis {name}", attributes, label)
        return pending._replace(content=f"chain: {chain}" if "chain" in facts else "")

    return commit(case, build).case
