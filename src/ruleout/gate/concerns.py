"""What a verdict says of a fix: whether it worked, its neighbours, concerns and waivers."""

from collections.abc import Iterator

from ruleout.calls import call
from ruleout.case.facts import Cause, Evidence, named
from ruleout.case.fixes import Outcome, latest_fix
from ruleout.case.payloads import Event
from ruleout.case.proofs import experiments as tried
from ruleout.case.proofs.concerns import PROBE_CHANGED, Raised, raised
from ruleout.case.state import State
from ruleout.case.vocabulary import Proof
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


def _remarks(state: State) -> list[str]:
    """To stand beside the verdict, in every view."""
    counts = map(neighbours_of, _judged(state)) if state.cause else ()
    return [*waivers(state), *[said for said in counts if said][:1]]


def mending(state: State, cause: Cause) -> Iterator[Step]:
    """A concern asks for a better fix. Waiving it is for a person to decide, so no step says so."""
    own = tried.experiment_on(state, cause)
    if own and len(cause) == 1 and tried.is_a_fix(state, cause) and (found := own.concerns(state)):
        why = f"once you have mended the fix, since it has the concern {found[0].kind}"
        yield Step(call("try", *cause, edits=True), why)


def fix_result(state: State) -> str | None:
    """Whether the latest fix worked, and what its checks found, to be shown beside the verdict."""
    return " ".join(filter(None, [_whether_it_worked(state), *_remarks(state)])) or None


def _later_counts(look: Evidence) -> str:
    later = look.entry.facts["later"]
    met = f"the {later['met']:,} later records that met {later['name']}"
    return f"in {look.label}, {later['hit']:,} of {met} were hit"


def _whether_it_worked(state: State) -> str | None:
    result = latest_fix(state)
    if result is None:
        return None
    fix, look = f"The fix {result.change.entry.label}", result.look
    if result.change.entry.event is Event.TRIED:
        edits = result.change.entry.facts["experiment"]["switches"]
        fix = f"The fix (the edits of {named(edits)})"
    if look is None and Proof.ACCOUNTING in state.accepted_by:
        return f"{fix} is not verified: no later period was accounted for each cause."
    if look is None:
        return f"{fix} is not verified: the symptom was not looked at again."
    if "later" in look.flags:
        counts = "; ".join(map(_later_counts, (*result.others, look)))
        said = {Outcome.WORKED: "worked", Outcome.FAILED: "did not work"}.get(result.outcome)
        short = f", and it takes at least {result.needed:,}" * (result.outcome is Outcome.TOO_FEW)
        doubt = ", by a doubtful list" * (result.outcome is Outcome.UNCLEAR)
        return f"{fix} {said or 'is not verified'}: {counts}{short}{doubt}."
    if result.outcome is Outcome.WORKED and "measure" in look.entry.facts.get("experiment", ()):
        return f"{fix} worked, in {look.label}. {tried.bound_of(tried.Experiment(look).tally)}"
    word = ", by the investigator's word" if look.reported and state.edition >= 2 else ""
    runs = f" in {result.clean} runs" if result.clean > 1 else ""
    return {
        Outcome.WORKED: f"{fix} worked{word}: {look.label} no longer shows the symptom{runs}.",
        Outcome.SUSPECT: f"{fix} is not verified: it removes the symptom, but has a concern.",
        Outcome.FAILED: f"{fix} did not work{word}: {look.label} still shows the symptom.",
        Outcome.OTHER_COMMAND: f"{fix} is not verified: {look.label} is not by the command and"
        " source that showed the symptom.",
        Outcome.TOO_FEW: f"{fix} is not verified: the symptom is flaky, so it needs"
        f" {result.needed} clean runs, and has {result.clean}.",
        Outcome.UNCLEAR: f"{fix} is not verified: {look.label} does not say whether the symptom"
        " is gone.",
    }[result.outcome]
