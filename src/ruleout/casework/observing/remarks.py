"""What the reply to an observation says of it."""

from ruleout.case import vocabulary as words
from ruleout.case.describing import caveat, gist, provenance
from ruleout.case.facts import Evidence
from ruleout.case.measures import spread
from ruleout.case.payloads import Event
from ruleout.case.probe import first_showing, is_flaky, looks, run_counts
from ruleout.case.state import State
from ruleout.text import clip, counted

_SHOWN_BYTES = 2048
_INLINE_BYTES = 160


def summary_of(state: State, e: Evidence) -> str:
    if "runs" in e.flags:
        return _runs(state, e)
    if e.check:
        times = sum(e.flags.get("shown", {}).values()) if e.outcome else 0
        seen = gist(e) + (f" in {times} runs" if times > 1 else "")
        return seen + ("" if e.direct and not e.reported else f" ({provenance(e)})")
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


def remarks_on(state: State, e: Evidence, downgrade: str) -> list[str]:
    remarks = _output(e)
    if "runs" in e.flags and e.output and "readings" not in e.flags:
        point = e.entry.details.get("matched") or gist(e, 160).removeprefix("... ")
        if point.removesuffix("...") not in " ".join(" ".join(remarks).split()):
            remarks.insert(0, f"  {point}")
    if e.after_fix and e.symptom and not e.failed:
        from ruleout.gate.concerns import fix_result

        remarks.append(fix_result(state) or "")
    elif fault := caveat(state, e.entry):
        remarks.append(f"{e.label}: {fault}".removesuffix(".") + ".")
    if e.symptom:
        remarks += _on_the_symptom(state, e)
    if e.doubtful:
        remarks.append(f"Doubtful: {e.entry.details['doubt']}")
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


def _runs(state: State, e: Evidence) -> str:
    if "readings" in e.flags:
        return f"it measures {spread(e.flags['readings'], e.flags['probe']['measure'])}."
    present, absent, broken = run_counts(e).values()
    total = counted(present + absent + broken, "run")
    if e.symptom == words.UNCLEAR:
        return (
            f"the probe is broken in {broken} of {total}." if broken else "the probe did not run."
        )
    if not present:
        return f"the symptom does not show in {total}."
    flaky = ", so it is flaky" if absent else ", and it is flaky" if is_flaky(state) else ""
    aside = f" ({broken} broken)" if broken else ""
    is_timed = e.flags.get("probe", {}).get("how") == "seconds"
    took = f" It took {e.flags['value']:.3g} s." if is_timed else ""
    return f"the symptom shows: {present} of {total}{aside}{flaky}.{took}"


def _on_the_symptom(state: State, e: Evidence) -> list[str]:
    doubt, again = e.entry.details.get("doubt"), f"ruleout observe --again {e.label}"
    if "readings" in e.flags and e.symptom == words.UNCLEAR:
        return ["Only a ratio can judge a change: `try` and `recheck` measure both sides."]
    if probe := e.flags.get("probe"):
        if e.failed and probe["how"] == "fails" and not first_showing(state, e):
            # 126 and 127 mean a mistyped command. A low code is shared by every other failure.
            code = e.flags.get("exit_code") or 126
            how = f"--exit {code}" if code >= 124 else "--match PATTERN"
            if code == 124:
                seconds = max(1, round(e.entry.details.get("seconds", 0)))
                return [f"If a hang is the symptom: {again} {how} --timeout {seconds}"]
            return [] if code in (126, 127) else [f"If that is the symptom: {again} {how}"]
        return []
    if e.failed or e.symptom != words.UNCLEAR:
        return []
    if any(observation.symptom == words.PRESENT for observation in looks(state)):
        unclear = "It is unclear whether the symptom is still there"
        say = f"Say so: {again} --outcome present|absent"
        return [f"{unclear}: {clip(doubt, 300)} {say}" if doubt else f"{unclear}. {say}"]
    how = 'a probe, such as --number "== 0"' if e.captured else "--outcome present"
    said = f"It does not confirm the symptom: {clip(doubt or '', 300)}"
    return [f"{said} If that is the symptom, say so with {how}."]
