"""What a verdict says of the checks on a fix: its neighbours, its concerns, and their waivers."""

from collections.abc import Iterator

from ruleout.calls import call
from ruleout.case.facts import Cause
from ruleout.case.proofs import experiments as tried
from ruleout.case.proofs.concerns import PROBE_CHANGED, Raised, raised
from ruleout.case.state import State
from ruleout.gate.rule import Step
from ruleout.text import clip, counted, listed

AT_FAULT = "the test was at fault"


def _judged(state: State) -> list[tried.Experiment]:
    """The cause's experiment and those on other fixes. Before a verdict, all that count."""
    if not state.cause:
        return list(tried.experiments(state).values())
    found = filter(None, [tried.experiment_on(state, state.cause), *tried.other_fixes(state)])
    return list({one.label: one for one in found}.values())


def _waived(state: State) -> list[Raised]:
    every = (raised(state, one.evidence.entry, one.names) for one in _judged(state))
    return [concern for concerns in every for concern in concerns if concern.waiver]


def is_test_at_fault(state: State) -> bool:
    return any(concern.kind == PROBE_CHANGED for concern in _waived(state))


def waivers(state: State) -> list[str]:
    """A sentence for each, with its reason."""
    covered: dict[str, list[Raised]] = {}
    for concern in _waived(state):
        assert concern.waiver
        so = f", so {AT_FAULT}" * (concern.kind == PROBE_CHANGED)
        reason = clip(concern.waiver.content, 600).removesuffix(".")
        said = f"{concern.waiver.label} waived {concern.kind}{so}: {reason}"
        covered.setdefault(said, []).append(concern)
    return [f"{said} ({listed((c.said for c in each), 3)})." for said, each in covered.items()]


def neighbours_of(one: tried.Experiment) -> str | None:
    if (ran := one.facts.get("neighbours")) is None:
        return None
    if not ran:
        return "No neighbouring test could be run."
    has_broken = any(
        f["kind"] == "breaks-tests" for f in one.evidence.entry.facts.get("findings", ())
    )
    return f"{counted(ran, 'neighbouring test')} ran{'' if has_broken else ', and none broke'}."


def remarks(state: State) -> list[str]:
    """To stand beside the verdict, in every view."""
    counts = map(neighbours_of, _judged(state)) if state.cause else ()
    return [*waivers(state), *[said for said in counts if said][:1]]


def mending(state: State, cause: Cause) -> Iterator[Step]:
    """A concern asks for a better fix. Waiving it is for a person to decide, so no step says so."""
    own = tried.experiment_on(state, cause)
    if own and len(cause) == 1 and tried.is_a_fix(state, cause) and (found := own.concerns(state)):
        why = f"once you have mended the fix, since it has the concern {found[0].kind}"
        yield Step(call("try", *cause, edits=True), why)
