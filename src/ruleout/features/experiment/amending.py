"""Flags of `try` and `bisect` that change the case's probe."""

from ruleout.case.probe import defining_look, probe_of
from ruleout.case.vocabulary import PRESENT, is_live
from ruleout.casework.cases import Case, load_to_write
from ruleout.errors import Refused
from ruleout.running.definitions import How


def amended(case: Case, trust: bool, setup: str | None, measure: str | None) -> Case:
    """The probe must then show the symptom again, on the files that showed it."""
    look = probe_of(case.state) or defining_look(case.state)
    if look is None or is_live(look.source):
        return case
    details = look.entry.details
    if measure == look.flags["probe"].get("measure"):
        measure = None
    if not measure and (not setup or (look.symptom == PRESENT and details.get("setup") == setup)):
        return case
    from ruleout.casework.observing.observations import Observation
    from ruleout.casework.observing.reproducing import redefine

    observation = Observation(case, {}, (), None)
    observation.repeat(look)
    extract = details.get("extract") if measure == "number" else None
    how = How(setup=setup, measure=measure, extract=extract)
    seen = redefine(observation, None, how, trust, None, None)
    if not seen.ok:
        what = "that set-up" if setup else "--measure"
        raise Refused(" ".join([f"with {what}, {seen.summary}", *seen.notes]), code="no-probe")
    return load_to_write(case.project)
