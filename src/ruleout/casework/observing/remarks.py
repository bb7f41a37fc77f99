"""What the reply to an observation says of it."""

from ruleout.case import vocabulary as words
from ruleout.case.describing import caveat, excerpt, gist, provenance
from ruleout.case.facts import Evidence
from ruleout.case.payloads import Event
from ruleout.case.state import State
from ruleout.casework.observing import gathering
from ruleout.gate.uncertainties import fix_result
from ruleout.text import clip


def summary_of(e: Evidence) -> str:
    if e.check:
        return gist(e) + ("" if e.direct and not e.reported else f" ({provenance(e)})")
    gone = " (the symptom is gone)" if e.symptom == words.ABSENT else ""
    is_shown_below = not e.failed and excerpt(e, 1)
    return f"{provenance(e)}{gone}:" + ("" if is_shown_below else f" {gist(e, 160)}")


def remarks_on(state: State, e: Evidence, downgrade: str, is_substitute: bool) -> list[str]:
    shown = "" if e.broken else excerpt(e, 170 if e.check else 500)
    remarks = [shown] if shown else []
    if e.after_fix and e.symptom and not e.failed:
        remarks.append(fix_result(state) or "")
    elif fault := caveat(state, e.entry):
        remarks.append(f"{e.label}: {fault}".removesuffix(".") + ".")
    if e.broken:
        streams = {"stdout": e.entry.content, "stderr": e.entry.details.get("stderr", "")}
        remarks += [f"  {name}: {clip(s[-240:], 240)}" for name, s in streams.items() if s.strip()]
    elif e.symptom == words.UNCLEAR:
        again = f"ruleout observe --again {e.label} --outcome present|absent"
        remarks.append(f"It is unclear whether the symptom is still there. Say so: {again}")
    elif (
        e.symptom == words.PRESENT
        and not e.flags.get("exit_code")
        and gathering.is_nothing(e.entry.content)
    ):
        remarks.append(f"It shows nothing, or zero. If that is not the symptom, taint {e.label}.")
    if is_substitute:
        remarks.append(f"That is not the command of {e.check}; the report will say so.")
    if "residual" in e.flags:
        remarks.append(f"The residual is taken as {e.flags['residual']}.")
    if downgrade:
        remarks.append(f"It is {e.reliability} because {downgrade}.")
    if e.check and e.outcome and not e.strong:
        remarks.append(f"Being {e.reliability}, it can weaken a hypothesis but not rule it out.")
    for taint in state.standing(Event.TAINTED):
        if taint.facts.get("source") in (e.source, e.origin or e.source):
            remarks.append(f"{taint.label} withdrew earlier evidence from this source.")
    return remarks
