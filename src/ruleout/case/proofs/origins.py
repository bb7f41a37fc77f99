"""The commit or the value that a bisection found.

Its experiment is stored like any other, with the culprit as it was and what came before as the
change. A reader thinks of it the other way round: the culprit brings the symptom.
"""

from ruleout.case.facts import Cause, named
from ruleout.case.payloads import Event
from ruleout.case.proofs.experiments import experiment_on, in_today, proved, switch_of
from ruleout.case.proofs.searches import Search
from ruleout.case.state import State
from ruleout.quick_typing import NamedTuple
from ruleout.text import clip, listed

SHORT = 12  # digits of a commit's hash
TODAY = ("in today's files", "with the culprit taken out")
RESULTS = {"removes": "brings it", "reduces": "worsens it", "persists": "does not bring it"}


class Origin(NamedTuple):
    kind: str  # commit or value
    sides: tuple[str, str]  # such as `at 7ff5b82` and `at its parent`
    suspects: list[str]  # each with its subject. There are several if broken ones hide the culprit
    is_shrunk: bool  # to the hunks that the symptom needs

    @property
    def title(self) -> str:
        if self.suspects[1:]:
            return f"one of {len(self.suspects):,} {self.kind}s"
        return f"{self.kind} {clip(self.suspects[0], 120)}"


def origin_of(state: State, names: Cause) -> Origin | None:
    entry = state.hypotheses[names[0]].switch if len(names) == 1 else None
    if entry is None or "culprit" not in entry.details:
        return None
    kind = entry.facts["switch"]["kinds"][0]
    width = SHORT if kind == "commit" else 60
    at, before = entry.details["culprit"][:width], entry.details["before"][:width]
    suspects = [at]
    for search in map(Search, state.of(Event.SEARCHED)):
        if search.name == names[0] and search.found:
            labels = list(map(search.label_of, search.found))
            suspects = labels if labels[-1].startswith(at) else suspects
    before = "its parent" if kind == "commit" and not suspects[1:] else before
    is_shrunk = "hunks" in entry.details
    which = "with these hunks of" if is_shrunk else "at"
    return Origin(kind, (f"{which} {at}", f"at {before}"), suspects, is_shrunk)


def other_switches(state: State) -> str | None:
    """Other changes that each remove the symptom, as a trigger and a fault both do."""
    others = [one for one in proved(state) if set(one.names) != set(state.cause)]
    origins = {one: origin_of(state, one.names) for one in others}
    said = [
        f"Introduced by {origin.title} ({one.label})."
        for one, origin in origins.items()
        if origin and not doubt_about_today(state, one.names[0])
    ]
    if which := listed(f"{named(x.names)} ({x.label})" for x in others if not origins[x]):
        said.append(f"Also removed by: {which}.")
    return " ".join(said) if said and state.cause else None


def doubt_about_today(state: State, name: str) -> str | None:
    """Why a commit that once brought the symptom may not be what brings it now."""
    switch, own = switch_of(state, name), experiment_on(state, [name])
    if not (switch and own and switch["kinds"] == ["commit"]) or switch.get("today") == "same":
        return None
    if switch.get("today") == "gone":
        return "later commits undid or rewrote all its lines, so today's cause may be another"
    today = in_today(state, name)
    if today is None or today.result == "undecided":
        return f"it is not yet shown in today's files, which `ruleout try {name}` goes on with"
    if today.result == "broken":
        return f"the probe cannot run once it is taken out of today's files ({today.label})"
    if today.removes or today.result == own.result:
        return None
    if switch.get("today") == "partly":
        return (
            "later commits rewrote a part of it, so that part stayed in today's files, and the"
            f" symptom still shows ({today.label})"
        )
    return f"the symptom still shows once it is taken out of today's files ({today.label})"
