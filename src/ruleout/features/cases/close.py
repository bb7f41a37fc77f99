"""`close`: the exits with no verdict. `accept` publishes and replies in the same way."""

from typing import Annotated

from ruleout.case import events
from ruleout.case.facts import named
from ruleout.case.proofs.origins import other_switches
from ruleout.case.vocabulary import Phase, Status
from ruleout.casework import inputs
from ruleout.casework.accepting import since_tried
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.observing.quoting import in_the_clear
from ruleout.casework.pending import Pending, report_version
from ruleout.casework.publishing import publish, stage_command, untracked_scripts
from ruleout.casework.writing import Receipt, Written, commit
from ruleout.command.arguments import Arg, Text
from ruleout.errors import BadInput
from ruleout.gate.concerns import AT_FAULT, fix_result, is_test_at_fault
from ruleout.gate.qualifiers import in_words, proofs_of, qualifiers, verdict_of
from ruleout.gate.uncertainties import uncertainties
from ruleout.project import Project
from ruleout.text import clip, listed


def conclude(written: Written) -> Receipt:
    case = written.case
    published = publish(case, afresh=True)
    notes, names, proof = list(published.problems), None, None
    if case.state.phase is Phase.ACCEPTED:
        context = case.audit_context()
        found = qualifiers(context)
        names = list(found)
        for name, reasons in found.items():
            notes.append(f"{name}: {listed((clip(why, 280) for why in reasons), 2)}")
        doubts = [clip(line, 200) for line in uncertainties(context)]
        more = f" ({len(doubts) - 1} more in the report)" if len(doubts) > 1 else ""
        notes += [f"Uncertain: {doubt}{more}" for doubt in doubts[:1]]
        notes += filter(None, [fix_result(case.state)])
        proof = [str(name) for name in proofs_of(context)]
        summary = f"Accepted {named(case.state.cause)}: {in_words(verdict_of(context), proof)}"
        summary += f", and {AT_FAULT}" * is_test_at_fault(case.state)
        notes[:0] = filter(None, [other_switches(case.state)])
        if "experiment" in proof:
            notes += filter(None, [since_tried(case)])
            if scripts := untracked_scripts(case.project, case.state):
                add = stage_command(case.project, case.id, *scripts)
                notes.append(f"Commit the probe's script too, or no clone can recheck it: {add}")
    else:
        summary = f"Closed as {case.state.phase}"
        if any(move.before is Status.ACCEPTED for move in written.moved):
            notes.append(
                "An accepted case needs no closing. To restore the verdict: ruleout accept"
            )
    notes += in_the_clear(case)
    where = published.report
    said = summary if published.problems else f"{summary}. {where}"
    receipt = written.receipt(said, *notes, qualifiers=names, proof=proof, path=where)
    return receipt._replace(ok=not published.problems)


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
        closed = events.CLOSED({"as": str(phase)})
        return report_version(case.state, closed, f"Closed as {phase}", why)

    return conclude(commit(load_to_write(project), build))
