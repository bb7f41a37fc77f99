"""Whether an observation that is not by a probe found the symptom.

Nobody said how to read one. The first one finds the symptom on the investigator's word,
unless it plainly shows nothing. A later one is compared with the last that found it: the symptom
is gone when a failing command passes, or when its output drops to zero or to nothing.
"""

import re

from ruleout.calls import call
from ruleout.case.facts import Evidence
from ruleout.case.readings import confirmations, disturbances
from ruleout.case.state import State
from ruleout.case.vocabulary import ABSENT, PRESENT, UNCLEAR
from ruleout.casework.observing.gathering import Gathered
from ruleout.casework.withholding.summarising import is_nothing, is_zero
from ruleout.errors import Refused


def last_confirmation(state: State, key: str | None) -> Evidence | None:
    """The latest observation that found the symptom, by the same command if there is one."""
    seen = confirmations(state)
    return next((e for e in seen[::-1] if key and e.command_key == key), seen[-1] if seen else None)


def with_symptom(state: State, got: Gathered, typed: str | None) -> Gathered:
    """Add what it found. Where the investigator's word decides, the record says so."""
    if "symptom" in got.facts:
        return got
    if got.facts.get("failed"):
        return got._replace(facts=got.facts | {"symptom": UNCLEAR})
    earlier = last_confirmation(state, got.facts.get("command_key"))
    if typed == ABSENT and earlier and _is_alike(got, earlier) and _is_same(got, earlier):
        message = f"the output is the same as in {earlier.label}, which showed the symptom."
        raise Refused(message, code="captured-outcome", remedy=call("show", earlier.label))
    shown, why = _read(state, got, earlier)
    if typed and typed != shown:
        return got._replace(facts=got.facts | {"symptom": typed, "outcome_typed": True})
    facts = got.facts | {"symptom": shown}
    return got._replace(facts=facts, details=got.details | {"doubt": why} if why else got.details)


def _read(state: State, got: Gathered, earlier: Evidence | None) -> tuple[str, str]:
    """What the output alone shows, and why that is unclear, if there is a reason to give."""
    from ruleout.casework.observing.probing import showing_in
    from ruleout.runners.comparing import left_out, other_failure, showing

    code, stderr = got.facts.get("exit_code"), got.details.get("stderr", "")
    said = f"{got.content}\n{stderr}"
    now = showing(code, got.content, stderr)
    tests = now.tests
    is_green = tests is not None and tests.is_green and not code
    alike = earlier is not None and _is_alike(got, earlier)
    changed = [c for c in disturbances(state) if earlier and c.entry.position > earlier.position]
    if earlier is None or not (alike or changed):
        if is_green:
            return UNCLEAR, "no test failed."
        if code and (why := other_failure(now, None)):
            return UNCLEAR, why
        return (UNCLEAR, "it shows nothing, or zero.") if _shows_nothing(got) else (PRESENT, "")
    if "probe" in earlier.flags:
        return UNCLEAR, ""  # the probe says how its own runs are read, and this is none of them
    if alike and _is_same(got, earlier):
        return PRESENT, ""
    first, before = showing_in(earlier), earlier.entry.content
    if earlier.entry.withheld and earlier.entry.details.get("reading", {}).get("nothing"):
        before = ""
    if alike and code and code == first.exit_code and not is_zero(got.content):
        why = other_failure(now, first)
        return (UNCLEAR if why else PRESENT), why
    was_red = first.tests is not None and not first.tests.is_green
    if (first.exit_code and code == 0) or (was_red and is_green):
        why = left_out(tests, first.tests).why
        return (UNCLEAR if why else ABSENT), why
    if is_nothing(got.content) and not is_nothing(before):
        if stderr.strip() and _wording(stderr) != _wording(earlier.entry.details.get("stderr", "")):
            return UNCLEAR, f"it shows nothing, and says on stderr: {stderr.strip()[-200:]}"
        return ABSENT, ""
    if _wording(said) == _wording(f"{before}\n{earlier.entry.details.get('stderr', '')}"):
        is_fixed = any(change.kind == "fix" for change in changed)
        return (UNCLEAR if is_fixed and got.content.strip() != before.strip() else PRESENT), ""
    # A different output could mean either, and a wrong guess here could confirm a wrong cause.
    return (UNCLEAR if changed and got.content.strip() != before.strip() else PRESENT), ""


def _is_alike(got: Gathered, earlier: Evidence) -> bool:
    return earlier.command_key is not None and earlier.command_key == got.facts.get("command_key")


def _is_same(got: Gathered, earlier: Evidence) -> bool:
    now = (got.facts.get("exit_code"), got.details.get("stderr", ""))
    then = (earlier.flags.get("exit_code"), earlier.entry.details.get("stderr", ""))
    return now == then and earlier.printed(got.content, got.details)


def _shows_nothing(got: Gathered) -> bool:
    """Typed words such as "0 orders arrived" describe a symptom, so there only a bare 0 is none."""
    if not got.facts.get("captured"):
        return re.fullmatch(r"0(\.0+)?", got.content.strip()) is not None
    if got.content.strip():
        return is_zero(got.content)
    return not (got.facts.get("exit_code") or got.details.get("stderr", "").strip())


def _wording(output: str) -> str:
    return re.sub("[0-9]+", "0", output.strip())
