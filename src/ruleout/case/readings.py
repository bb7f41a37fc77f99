"""Which evidence counts today: for the solver, for the symptom, and after a change.

A case keeps every observation, and three filters narrow them. A record *stands* unless it was
withdrawn or superseded. Evidence is *sound* if it stands, its command worked, and it bears on the
diagnosis. The *readings* are the sound observations of the model's checks that the solver is given.
"""

from ruleout.case.facts import Assumption, Change, Evidence
from ruleout.case.payloads import Event
from ruleout.case.payloads.parts import SolverInputs
from ruleout.case.state import State, derived
from ruleout.case.vocabulary import GRADE, PRESENT, SYMPTOM, Phase
from ruleout.quick_typing import NamedTuple


class Readings(NamedTuple):
    strong: list[Evidence]  # the best observation of each outcome that was seen
    weak: list[Evidence]  # of checks that have no strong one
    effects: list[Evidence]  # outcomes that differ because something was changed
    set_aside: list[Evidence]  # withdrawn or outdated, and the check not observed since


def horizon(state: State) -> float:
    """The position in the ledger up to which a case is judged: its acceptance, or else no limit.

    After a case is accepted, people deploy the fix and go on taking notes. A change at position 30
    would make the evidence stale, but it does not undo an acceptance at position 25.
    """
    accepted = state.phase is Phase.ACCEPTED and state.decision
    return accepted.position if accepted else float("inf")


@derived
def sound(state: State) -> list[Evidence]:
    """The evidence that may bear on the diagnosis, in the order of the ledger.

    It is not withdrawn, its command worked and showed an outcome, and it was not observed after the
    fix of an accepted case. Past the horizon, only what could overturn the verdict counts: a check,
    a look at the symptom, or a repeat. So a log line that is pasted a week after the acceptance is
    left out, while a check that is run again that day is sound, and can reopen the case.
    """
    until = horizon(state)
    return [
        e
        for e in state.evidence.values()
        if state.stands(e.label)
        and not (e.broken or e.after_fix)
        and (e.position < until or e.check is not None or e.symptom or "repeats" in e.flags)
    ]


@derived
def disturbances(state: State) -> list[Change]:
    """The changes that were made and not withdrawn, except those that only add telemetry."""
    return [c for c in state.changes if c.disturbs and state.stands(c.entry.label)]


def last_change(state: State, evidence: Evidence, before: float) -> Change | None:
    """The latest change to what the evidence describes, after it was observed."""
    for change in reversed(disturbances(state)):
        if evidence.position < change.entry.position < before and change.touches(evidence):
            return change
    return None


@derived
def after_failed_fix(state: State) -> list[tuple[Change, dict[str, Evidence]]]:
    """Each fix that the symptom outlasted, with each check's last look before the next change."""
    changes, found = disturbances(state), []
    ends = [*(change.entry.position for change in changes[1:]), float("inf")]
    for change, end in zip(changes, ends, strict=False):
        since = [
            e
            for e in (state.evidence.values() if change.kind == "fix" else ())
            if change.entry.position < e.position < end and state.stands(e.label)
        ]
        # A look with `--since` takes the fix out, so it says nothing of the fix.
        if any(e.symptom == PRESENT and "since" not in e.flags for e in since):
            counting = (e for e in since if e.strong and e.outcome and is_current(state, e))
            found.append((change, {e.check: e for e in counting if e.check}))
    return found


def is_current(state: State, evidence: Evidence) -> bool:
    """Whether its check still has the command, source and outcomes that it was observed under."""
    model = state.model
    check = model.checks.get(evidence.check or "") if model else None
    return check is not None and check.signature == evidence.flags.get("signature")


@derived
def readings(state: State) -> Readings:
    """Sort the observations of the model's checks by what the solver may make of them.

    Only sound evidence counts, and only while its check is as it was when observed. Of several
    looks with one outcome, the most reliable is kept; among equals it is the latest, though a typed
    or doubtful one displaces a better one only after a change. Take a check `queue_depth`:

    E2 reads `full` in the source code. That is weak: it can weaken a hypothesis and not reject one.

    E3 reads `full` in production. That is strong, and the check's weak readings drop out.

    E4 reads `empty` after someone drained the queue. That is an effect of the change, and E3 still
    holds. With no change on record both would be strong, and the solver would find a contradiction.

    Had E3 been withdrawn before any such later look, it would be set aside. The solver then says
    what it would have ruled out, so that withdrawing awkward evidence cannot go unnoticed.
    """
    model = state.model
    if model is None:
        return Readings([], [], [], [])
    best: dict[tuple[str | None, str | None], Evidence] = {}
    reference: dict[str | None, Evidence] = {}
    latest: dict[tuple[str | None, bool], int] = {}  # of each check: any look, and a strong one
    effects = []
    for e in sound(state):
        if e.check is None or e.check not in model.checks:
            continue
        if model.checks[e.check].signature != e.flags["signature"]:
            continue
        latest[e.check, e.strong] = latest[e.check, False] = e.position
        earlier = reference.get(e.check)
        if earlier and earlier.outcome != e.outcome and last_change(state, earlier, e.position):
            effects.append(e)
            continue
        if e.strong:
            reference[e.check] = e
        rival = best.get((e.check, e.outcome))
        if rival is None or _replaces(state, e, rival):
            best[e.check, e.outcome] = e
    chosen = sorted(best.values(), key=lambda e: e.position)
    aside = {
        (e.check, e.outcome): e
        for e in state.evidence.values()
        if e.check in model.checks
        and e.outcome in model.checks[e.check].outcomes
        and e.position > latest.get((e.check, e.strong), 0)
        and not e.after_fix
        and not (state.stands(e.label) and is_current(state, e))
    }
    return Readings(
        [e for e in chosen if e.strong],
        [e for e in chosen if e.check not in reference],
        effects,
        list(aside.values()),
    )


def _replaces(state: State, later: Evidence, earlier: Evidence) -> bool:
    if later.reliability is not earlier.reliability:
        return GRADE[later.reliability] > GRADE[earlier.reliability]
    if (later.reported and not earlier.reported) or (later.doubtful and not earlier.doubtful):
        return last_change(state, earlier, later.position) is not None
    return True


def solver_inputs(state: State) -> SolverInputs | None:
    """Everything that a verdict depends on. It is out of date once this differs."""
    if state.model is None:
        return None
    now = readings(state)
    return {
        "model": state.model.label,
        "strong": [e.label for e in now.strong],
        "weak": [e.label for e in now.weak],
        "set_aside": [e.label for e in now.set_aside],
        "of_symptom": [e.label for e in now.strong if probes_the_symptom(state, e)],
    }


def is_solved(state: State) -> bool:
    return state.verdict is not None and state.verdict.inputs == solver_inputs(state)


@derived
def observed(state: State) -> dict[str, Evidence]:
    """The reading of each check that has one."""
    now = readings(state)
    return {e.check: e for e in (*now.weak, *now.strong) if e.check}


@derived
def confirmations(state: State) -> list[Evidence]:
    """Looks that found the symptom."""
    return [e for e in sound(state) if e.symptom == PRESENT]


@derived
def symptom_commands(state: State) -> set[str]:
    looks = [e.entry for e in state.evidence.values() if e.purpose == SYMPTOM and not e.after_fix]
    stated = (
        entry for entry in (*looks, *state.of(Event.SCOPED)) if entry.position < horizon(state)
    )
    return {entry.facts["command_key"] for entry in stated if "command_key" in entry.facts}


def probes_the_symptom(state: State, evidence: Evidence) -> bool:
    check = state.model.checks.get(evidence.check or "") if state.model else None
    keys = {evidence.command_key, check and check.command_key}
    return evidence.purpose == SYMPTOM or not keys.isdisjoint(symptom_commands(state))


@derived
def _repeats(state: State) -> dict[str, Evidence]:
    return {e.flags["repeats"]: e for e in sound(state) if "repeats" in e.flags}


def newest(state: State, evidence: Evidence) -> Evidence:
    """The latest repeat of evidence that was cited by hand, if that is no weaker."""
    again = _repeats(state).get(evidence.flags.get("repeats", evidence.label), evidence)
    return again if GRADE[again.reliability] >= GRADE[evidence.reliability] else evidence


def looks_again(later: Evidence, earlier: Evidence) -> bool:
    """Whether two pieces of evidence look at the same thing."""
    if later.position <= earlier.position:
        return False
    if earlier.check:
        return later.check == earlier.check
    if later.flags.get("repeats") == earlier.flags.get("repeats", earlier.label):
        return True
    if earlier.command_key:
        return later.command_key == earlier.command_key
    same = (later.purpose, later.source, later.origin)
    return bool(earlier.purpose) and same == (earlier.purpose, earlier.source, earlier.origin)


def stale_since(state: State, evidence: Evidence, until: float) -> Change | None:
    """The change that made direct evidence stale, unless it was observed again since."""
    change = last_change(state, evidence, until) if evidence.direct else None
    if change is None:
        return None
    since = (e for e in sound(state) if e.position > change.entry.position and e.direct)
    return None if any(looks_again(e, evidence) for e in since) else change


def tests_of(state: State, assumption: Assumption) -> list[Evidence]:
    """The reading of an assumption's check or, by hand, the evidence cited or aimed at it."""
    if assumption.check:
        reading = observed(state).get(assumption.check)
        return [reading] if reading else []
    return [
        newest(state, e)
        for e in sound(state)
        if e.label in assumption.cited or e.purpose == assumption.name
    ]


def is_false(state: State, assumption: Assumption) -> bool:
    return assumption_status(state, assumption) == "false"


def assumption_status(state: State, assumption: Assumption) -> str:
    """`untested`; by hand `tested`; in a model `holds`, `false`, or `doubted` on weak evidence."""
    tests = tests_of(state, assumption)
    if not (tests and assumption.check):
        return "tested" if tests else "untested"
    if tests[0].outcome in assumption.holds:
        return "holds"
    return "false" if tests[0].strong else "doubted"


def unused_leave(state: State) -> list[Change]:
    standing = [change for change in state.changes if state.stands(change.entry.label)]
    used = {change.leave for change in standing}
    return [change for change in standing if not change.done and change.entry.label not in used]


def origins(state: State) -> list[str]:
    every = (name for e in state.evidence.values() for name in (e.source, e.origin) if name)
    return list(dict.fromkeys(every))
