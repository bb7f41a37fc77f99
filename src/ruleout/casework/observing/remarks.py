"""What the reply to an observation says of it."""

from ruleout.case import vocabulary as words
from ruleout.case.describing import caveat, gist, provenance
from ruleout.case.facts import Evidence
from ruleout.case.payloads import Event
from ruleout.case.state import State
from ruleout.casework.observing import gathering
from ruleout.gate.uncertainties import fix_result

_SHOWN_BYTES = 2048
_INLINE_BYTES = 160


def summary_of(e: Evidence) -> str:
    if e.check:
        return gist(e) + ("" if e.direct and not e.reported else f" ({provenance(e)})")
    gone = " (the symptom is gone)" if e.symptom == words.ABSENT else ""
    return f"{provenance(e)}{gone}:" + ("" if _output(e) else f" {gist(e, _INLINE_BYTES)}")


def _output(e: Evidence) -> list[str]:
    """What a command printed, unless the summary says it all: whole up to 2 KB, else both ends."""
    out, errors = e.entry.content.strip("\n"), e.entry.details.get("stderr", "").strip("\n")
    said = "\n".join(filter(str.strip, (out, errors)))
    is_short = "\n" not in said and len(said.encode()) <= _INLINE_BYTES
    if not e.captured or (said.strip() == e.outcome if e.check else is_short):
        return []
    shown: list[str] = []
    for text, other, name in ((out, errors, ""), (errors, out, "stderr:")):
        if text.strip():
            room = max(_SHOWN_BYTES // 2, _SHOWN_BYTES - len(other.encode()))
            lines = [f"  {line}".rstrip() for line in _ends(text, room, e.label).split("\n")]
            shown.append("\n".join([name, *lines] if name and shown else lines))
    return shown


def _ends(text: str, room: int, label: str) -> str:
    data = text.encode()
    if len(data) <= room:
        return text
    head, tail = (end.decode(errors="ignore") for end in (data[: room // 2], data[-room // 2 :]))
    head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
    return f"{head}\n... (all of it: ruleout show {label})\n{tail}"


def remarks_on(state: State, e: Evidence, downgrade: str, is_substitute: bool) -> list[str]:
    remarks = _output(e)
    if e.after_fix and e.symptom and not e.failed:
        remarks.append(fix_result(state) or "")
    elif fault := caveat(state, e.entry):
        remarks.append(f"{e.label}: {fault}".removesuffix(".") + ".")
    if e.symptom == words.UNCLEAR and not e.broken:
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
