"""Publishing a case that has just ended, and the reply that says so."""

from ruleout.case.facts import named
from ruleout.case.proofs.experiments import other_switches
from ruleout.case.vocabulary import Phase, Status
from ruleout.casework.accounting.quoting import in_the_clear
from ruleout.casework.writing import Receipt, Written
from ruleout.gate.qualifiers import qualifiers
from ruleout.gate.uncertainties import fix_result, uncertainties
from ruleout.gate.verdict import in_words, proofs_of, verdict_of
from ruleout.text import clip, listed


def conclude(written: Written) -> Receipt:
    from ruleout.casework.publishing import publish, stage_command

    case = written.case
    published = publish(case)
    notes, names, proof = list(published.problems), None, None
    if case.state.phase is Phase.ACCEPTED:
        found = qualifiers(case.inquiry())
        names = list(found)
        for name, reasons in found.items():
            notes.append(f"{name}: {listed((clip(why, 160) for why in reasons), 2)}")
        doubts = [clip(line, 200) for line in uncertainties(case.inquiry())]
        more = f" ({len(doubts) - 1} more in the report)" if len(doubts) > 1 else ""
        notes += [f"Uncertain: {doubt}{more}" for doubt in doubts[:1]]
        notes += filter(None, [fix_result(case.state)])
        proof = [str(name) for name in proofs_of(case.inquiry())]
        summary = (
            f"Accepted {named(case.state.cause)}: {in_words(verdict_of(case.inquiry()), proof)}"
        )
        notes[:0] = filter(None, [other_switches(case.state)])
        if "experiment" in proof:
            from ruleout.casework.campaigns.accepting import since_tried
            from ruleout.casework.staging import untracked_scripts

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
    return written.receipt(f"{summary}. {where}", *notes, qualifiers=names, proof=proof, path=where)
