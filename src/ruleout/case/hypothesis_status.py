"""Where each hypothesis stands, and which candidates survive.

A *hypothesis* is one named mechanism. A *candidate* is a set of hypotheses that together could be
the whole cause: usually one, such as `("full_queue",)`. A *survivor* is a hypothesis that is not
rejected.
"""

from ruleout.case.facts import Cause, Hypothesis, HypothesisStatus, Mark, Verdict, Why, named
from ruleout.case.proofs.accountings import Accounting, predictions
from ruleout.case.proofs.experiments import experiment_on, proved, switched_on, tried_status
from ruleout.case.readings import is_current, observed
from ruleout.case.state import State, derived
from ruleout.case.vocabulary import GRADE, SOURCES, Proof, Status
from ruleout.text import listed

_UNTESTED = HypothesisStatus(Status.ACTIVE, "nothing has tested it yet")


@derived
def hypothesis_statuses(state: State) -> dict[str, HypothesisStatus]:
    """Each hypothesis's status, with the reason and the evidence that it rests on.

    A standing is worked out afresh from the records that stand. For a hypothesis of the model it
    follows the solver's last decided verdict; for one stated by hand it follows the marks. If E4
    refuted `slow_disk`, that is rejected, citing E4. Withdraw E4, and the rejection goes with it.
    """
    return {name: status_of(state, name) for name in state.hypothesis_labels}


@derived
def statuses(state: State) -> dict[str, Status]:
    return {name: standing.status for name, standing in hypothesis_statuses(state).items()}


def survivors(state: State) -> list[str]:
    return [name for name, status in statuses(state).items() if status is not Status.REJECTED]


def candidates(state: State, together: Cause = ()) -> list[Cause]:
    """By hand every survivor is a candidate, and those in `together` act as one."""
    alive, verdict, model = set(survivors(state)), state.verdict, state.model
    solved = verdict.candidates if model and verdict else []
    modelled = model.hypotheses if model else {}
    found = [c for c in solved if all(name in alive and name in modelled for name in c)]
    by_hand = [name for name in survivors(state) if name not in modelled]
    if together and set(together) <= set(by_hand):
        return [*found, together, *((name,) for name in by_hand if name not in together)]
    return [*found, *((name,) for name in by_hand)]


def status_of(state: State, name: str, without: str | None = None) -> HypothesisStatus:
    """`without` names a mark to leave out, as when it is about to be superseded."""
    marks = [m for m in standing_marks(state, name) if m.entry.label != without]
    if state.decision and name in state.cause and state.decision.label != without:
        cited = tuple(label for mark in marks for label in mark.evidence)
        return HypothesisStatus(Status.ACCEPTED, f"accepted in {state.decision.label}", cited)
    found = _before_the_verdict(state, state.hypothesis(name), marks)
    if Proof.ACCOUNTING in state.accepted_by and found.status is Status.WEAKENED:
        assert state.decision
        if state.decision.label != without and name in predictions(state):
            return found._replace(status=Status.REJECTED, why=f"not needed, and {found.why}")
    if Proof.EXPERIMENT not in state.accepted_by or found.status is Status.REJECTED:
        return found
    assert state.decision
    if state.decision.label == without or name in also_removing(state):
        return found
    own = experiment_on(state, state.cause)
    why = f"not needed: the change of {named(state.cause)} does without it"
    return HypothesisStatus(Status.REJECTED, why, (own.label,)) if own else found


def also_removing(state: State) -> set[str]:
    """The names in the cause's own patch, and those of other changes that remove the symptom."""
    helping = (name for one in proved(state) for name in one.names)
    return set(switched_on(state, [*state.cause, *helping]))


def argued_status(state: State, name: str) -> HypothesisStatus:
    """Its standing, were the case not accepted."""
    return _before_the_verdict(state, state.hypothesis(name), standing_marks(state, name))


@derived
def accounting_of(state: State) -> Accounting | None:
    """The accountings, if any stand. One whose hypothesis is refuted explains nothing."""
    names = predictions(state)
    argued = {n: _uncounted(state, state.hypothesis(n), standing_marks(state, n)) for n in names}
    return Accounting(state, (n for n in names if _is_refuted(argued[n]))) if names else None


def _is_refuted(standing: HypothesisStatus) -> bool:
    return standing.status is Status.REJECTED and standing.outright


def _before_the_verdict(
    state: State, hypothesis: Hypothesis, marks: list[Mark]
) -> HypothesisStatus:
    found, own = _uncounted(state, hypothesis, marks), accounting_of(state)
    counted = own.standing(hypothesis.name) if own else None
    if counted is None or _is_refuted(found):
        return found
    # That it cannot be the sole cause is outweighed only by ids that it singles out.
    is_against = counted.status in (Status.WEAKENED, Status.REJECTED)
    return found if found.status is Status.REJECTED and is_against else counted


def _uncounted(state: State, hypothesis: Hypothesis, marks: list[Mark]) -> HypothesisStatus:
    if not hypothesis.modelled:
        marked = _by_hand(marks)
        tried = tried_status(state, hypothesis.name) if hypothesis.switch else None
        return tried if tried and marked.status is not Status.REJECTED else marked
    solved = _unless_void(state, _solved(state, hypothesis))
    if solved.status is not Status.REJECTED:
        for mark in marks:
            if _preference_holds(state, mark):
                return _by_hand([mark])
    return solved


def standing_marks(state: State, name: str) -> list[Mark]:
    """A mark falls with any of the evidence that it cites."""
    return [
        mark
        for mark in state.marks.get(name, ())
        if state.stands(mark.entry.label) and all(map(state.stands, mark.evidence))
    ]


def _by_hand(marks: list[Mark]) -> HypothesisStatus:
    marks = [mark for mark in marks if mark.status not in (None, Status.ACCEPTED)]
    if not marks:
        return _UNTESTED
    mark = next((m for m in marks if m.status is Status.REJECTED), marks[-1])
    assert mark.status
    why = f"marked in {mark.entry.label}"
    if mark.by_preference:
        why += f", by preference ({mark.priority}): {mark.entry.facts.get('rationale', '')}"
    elif mark.evidence:
        why += f", on {listed(mark.evidence)}"
    return HypothesisStatus(mark.status, why, mark.evidence, mark=mark)


def _preference_holds(state: State, mark: Mark) -> bool:
    """A new model voids it, and so does later evidence that it is one of several causes."""
    assert state.model
    if mark.status is not Status.REJECTED or not mark.by_preference:
        return False
    verdict = state.decided_verdict
    needed = (
        verdict is not None
        and verdict.state == "needs-more-causes"
        and mark.name in verdict.survivors
        and mark.entry.facts.get("among") != verdict.state
    )
    return mark.entry.position > state.model.position and not needed


def _is_dropped(state: State, cause: Cause) -> bool:
    return any(_preference_holds(state, m) for name in cause for m in standing_marks(state, name))


def _solved(state: State, hypothesis: Hypothesis) -> HypothesisStatus:
    verdict, name = state.decided_verdict, hypothesis.name
    if verdict is None:
        return _UNTESTED
    if why := verdict.why_not("refuted", name):
        if _is_crowded_out(state, name, why):
            return _outside(state, hypothesis, why)
        scope = " within this scope" if verdict.stored.get("scope", ()) else ""
        text = f"refuted{scope} by {_cite(state, why)}"
        return HypothesisStatus(Status.REJECTED, text, *why)
    if why := verdict.why_not("outside", name):
        return _outside(state, hypothesis, why)
    if name not in verdict.survivors:
        return _UNTESTED
    if why := verdict.why_not("weakened", name):
        text = f"{_cite(state, why)} does not fit it, but is too weak to rule it out"
        return HypothesisStatus(Status.WEAKENED, text, *why)
    for group in verdict.inseparable:
        if any(name in names for names in group):
            twins = (c for c in group if name not in c and not _is_dropped(state, c))
            if others := listed(map(named, twins), 4):
                text = f"no check can separate it from {others}"
                return HypothesisStatus(Status.UNDISTINGUISHED, text)
    if not verdict.inputs["strong"]:
        return _UNTESTED
    seen = _seen(state)
    borne = tuple(seen[check] for check in hypothesis.falsifiers if check in seen)
    text = f"{listed(borne)} came out as it predicts" if borne else "no observation excludes it"
    return HypothesisStatus(Status.COMPATIBLE, text, borne)


def _is_crowded_out(state: State, name: str, why: Why) -> bool:
    """Whether it falls only by clashing with a rival, though all that it predicts came true."""
    model, seen = state.model, observed(state)
    assert model
    rivals = (f"hypotheses.{other}." for other in model.hypotheses if other != name)
    return (
        state.edition >= 2
        and bool(own := model.own_checks(name))
        and all(c in seen and model.expects(name, c, seen[c].outcome) for c in own)
        and any(rule.startswith(rival) for rival in rivals for rule in why.rules)
    )


def _outside(state: State, hypothesis: Hypothesis, why: Why) -> HypothesisStatus:
    text = f"it cannot be the sole cause, given {_cite(state, why)}"
    if pending := untested_falsifiers(state, hypothesis):
        text += f", but may be one of several until {listed(pending, 4)} is observed in production"
        return HypothesisStatus(Status.WEAKENED, text, *why, outright=False)
    seen = _seen(state)
    looked = [seen[check] for check in hypothesis.falsifiers if check in seen]
    evidence = tuple(dict.fromkeys((*why.evidence, *looked)))
    if state.edition >= 2 and (surplus := _surplus(state, hypothesis)):
        return HypothesisStatus(Status.UNDISTINGUISHED, surplus, evidence, outright=False)
    return HypothesisStatus(Status.REJECTED, text, evidence, why.rules, outright=False)


def _surplus(state: State, hypothesis: Hypothesis) -> str | None:
    """Why a rival outside the candidates is not refuted, unless one of its own checks failed it.

    Two jobs ran in the window in which rows were lost, and each hypothesis predicts that its job
    ran. If only one of the checks has an `otherwise`, the solver needs only that job. This says how
    the model was written, and nothing of which job deleted the rows.
    """
    model, seen, name = state.model, _seen(state), hypothesis.name
    assert model
    own = {c: state.evidence[seen[c]] for c in model.own_checks(name) if c in seen}
    if not all(model.expects(name, check, e.outcome) for check, e in own.items()):
        return None
    if not own:
        return f"{listed(hypothesis.falsifiers, 4)}, which could refute it, cannot be observed"
    return f"{listed((e.label for e in own.values()), 4)} came out as it predicts"


def surplus(state: State) -> list[str]:
    """The rivals that nothing refutes, though the model can do without them."""
    return [name for name, standing in hypothesis_statuses(state).items() if standing.is_surplus]


def untested_falsifiers(state: State, hypothesis: Hypothesis) -> list[str]:
    model = state.model
    checks = model.checks if model else {}

    def is_tested(check: str) -> bool:
        """A weak look that came out as predicted is a reason to look properly, not to stop."""
        e = state.evidence.get(_seen(state).get(check, ""))
        if e is None or model is None:
            return False
        allowed = model.allowed(hypothesis.name, check)
        return e.strong or (allowed is not None and e.outcome not in allowed)

    return [
        name for name in hypothesis.falsifiers if checks[name].available and not is_tested(name)
    ]


@derived
def _seen(state: State) -> dict[str, str]:
    """The label that the verdict took for each check, where that is as good as the check gets."""
    verdict: Verdict | None = state.decided_verdict
    seen = {}
    for label in (*verdict.inputs["weak"], *verdict.inputs["strong"]) if verdict else ():
        e = state.evidence[label]
        if e.check and state.model and state.stands(label) and is_current(state, e):
            source = state.model.checks[e.check].source
            if e.strong or GRADE[SOURCES[source]] < GRADE["inferred"]:
                seen[e.check] = label
    return seen


def _unless_void(state: State, standing: HypothesisStatus) -> HypothesisStatus:
    """Statuses outlast a contradiction or a timeout, but never the evidence that they rest on."""
    for label in standing.evidence:
        if not (state.stands(label) and is_current(state, state.evidence[label])):
            return HypothesisStatus(
                Status.ACTIVE, f"{label}, which spoke against it, no longer counts"
            )
    return standing


def _cite(state: State, why: Why) -> str:
    found = (state.evidence[label] for label in why.evidence)
    return listed((f"{e.label} ({e.check} = {e.outcome})" for e in found), 6) or "the rules"
