"""Conditions on the last look: what else could it have been?"""

from ruleout.calls import BLANK, call
from ruleout.case.payloads import Event
from ruleout.case.readings import horizon
from ruleout.case.state import State
from ruleout.case.vocabulary import CLASSES
from ruleout.gate.rule import Finding, Findings, Inquiry, Note, Step, rule
from ruleout.text import listed


def _alternatives(state: State) -> list[int]:
    return [
        entry.position for entry in state.standing(Event.REVIEWED) if entry.facts.get("alternative")
    ]


def uncovered_classes(state: State) -> list[str]:
    covered = {name for h in state.hypotheses.values() for name in h.classes}
    covered |= {name for entry in state.standing(Event.REVIEWED) for name in entry.facts["classes"]}
    return [name for name in CLASSES if name not in covered]


def _review(state: State) -> Step:
    """One call for all that the review lacks."""
    review, whys = call("review"), []
    if not _alternatives(state):
        review = review.plus(alternative=BLANK)
        whys.append("weigh a mechanism that is not listed")
    if missing := uncovered_classes(state):
        review = review.plus(rest=BLANK)
        whys.append(f"say why these cause classes are out: {listed(missing, 3)}")
    return Step(review, ", and ".join(whys))


@rule("TC7", "alternative-weighed")
def alternative_weighed(case: Inquiry) -> Findings:
    """An alternative mechanism was weighed."""
    yield Note.DECLARED
    if not _alternatives(case.state):
        yield Finding("alternative", "No alternative mechanism was weighed.", _review(case.state))


@rule("TC8", "classes-covered")
def classes_covered(case: Inquiry) -> Findings:
    """Each of the 14 cause classes has a hypothesis, or a reason why it needs none.

    `review --rest` gives one reason for all that are left, and the report says so.
    """
    yield Note.DECLARED
    if missing := uncovered_classes(case.state):
        message = f"Cause classes with neither a hypothesis nor a reason: {listed(missing, 3)}."
        yield Finding("classes", message, _review(case.state))


@rule("TC16", "alternative-first")
def alternative_first(case: Inquiry) -> Findings:
    """The alternative is on record before the acceptance."""
    state = case.state
    weighed = _alternatives(state)
    if not weighed:
        yield Finding("alternative", "No alternative is on record.", _review(state))
    elif min(weighed) > horizon(state):
        remedy = Step(call("accept"), "accept again, now that it is weighed")
        yield Finding("late", "The alternative came after the acceptance.", remedy)
