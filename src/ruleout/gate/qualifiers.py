"""A case's verdict in a word or a few, and what keeps it from being plainly confirmed."""

from collections.abc import Callable, Iterator, Sequence

from ruleout.case.facts import Evidence, named
from ruleout.case.hindsight import changed_predictions
from ruleout.case.hypothesis_status import hypothesis_statuses, standing_marks
from ruleout.case.payloads import Event
from ruleout.case.probe import instrument
from ruleout.case.proofs import accountings as counted
from ruleout.case.proofs import experiments as tried
from ruleout.case.readings import confirmations, horizon, looks_again, sound
from ruleout.case.support import checks_observed
from ruleout.case.vocabulary import PRESENT, Phase, Proof, Status
from ruleout.gate.audit import RULES, Result, audit, decide
from ruleout.gate.rule import AuditContext
from ruleout.gate.timing import made_while_gone, second_tries
from ruleout.quick_typing import NamedTuple
from ruleout.text import listed

Reasons = Callable[[AuditContext], Iterator[str]]


class Qualifier(NamedTuple):
    reasons: Reasons
    since: int  # the first edition of the gate that has it
    proofs: tuple[Proof, ...] = tuple(Proof)  # those that it can qualify


QUALIFIERS: dict[str, Qualifier] = {}


# An experiment holds whenever the idea came, and whatever became of the rivals.
ARGUED = (Proof.ACCOUNTING, Proof.ELIMINATION)


def qualifier(
    name: str, *, since: int = 1, proofs: tuple[Proof, ...] = tuple(Proof)
) -> Callable[[Reasons], Reasons]:
    """Register a qualifier. The function's docstring is its entry in the reference."""

    def register(reasons: Reasons) -> Reasons:
        QUALIFIERS[name] = Qualifier(reasons, since, proofs)
        return reasons

    return register


@qualifier("reported-evidence")
def _reported(case: AuditContext) -> Iterator[str]:
    """Some of the support was typed or pasted."""
    if labels := [e.label for e in case.support if e.reported]:
        yield f"typed or pasted, in whole or in its outcome: {listed(labels)}"
    elif case.state.decision and not case.state.decision.native:
        yield "another client wrote the acceptance"


@qualifier("preference", proofs=ARGUED)
def _preference(case: AuditContext) -> Iterator[str]:
    """A rival was rejected by preference, with `mark --priority`, and not by evidence."""
    for name, standing in hypothesis_statuses(case.state).items():
        if standing.status is Status.REJECTED and standing.mark and standing.mark.by_preference:
            yield f"{name} fell to a preference ({standing.mark.priority}), not to evidence"


@qualifier("waived")
def _waived(case: AuditContext) -> Iterator[str]:
    """A condition was waived."""
    for waiver in case.state.standing(Event.WAIVED):
        id = waiver.facts["condition"]
        waived = decide(case, RULES[id]).waived if id in RULES else []
        if any(finding.subject in waiver.facts["subjects"] for finding in waived):
            yield f"{RULES[id].slug} was waived in {waiver.label}: {waiver.content}"


@qualifier("no-model", proofs=ARGUED)
def _no_model(case: AuditContext) -> Iterator[str]:
    """The model was skipped."""
    state = case.state
    models = state.standing_models
    if state.model is None and models and models[-1].result == "skipped":
        yield f"the model was skipped in {models[-1].label}"


@qualifier("post-hoc", proofs=ARGUED)
def _post_hoc(case: AuditContext) -> Iterator[str]:
    """Something was adjusted after its result was known: a prediction, a matcher or an `otherwise`.

    It also applies if a check went against the cause, and agreed only after it was edited or was
    withdrawn more than once. In an accounting, it applies if a rival fitted most of the ids until
    its command was changed.
    """
    yield from changed_predictions(case.state)
    if case.state.edition >= 2:
        yield from second_tries(case)
        yield from _relisted_rivals(case)


def _relisted_rivals(case: AuditContext) -> Iterator[str]:
    """A rival that fitted the ids must not be got rid of by giving it another command."""
    if (own := case.accounting) is None:
        return
    for then in counted.recorded(case.state):
        name = counted.name_in(then)
        is_down = name in own.judged and name not in (*case.cause, *own.sharp)
        if is_down and own.records[name].command_key != then.command_key:
            table = counted.table_in(then)
            if table.singles_out(name) and 2 * table.explained([name]) >= table.total:
                yield f"{name} fitted the ids in {then.label}, and then its command was changed"


@qualifier("after-change", proofs=ARGUED)
def _after_change(case: AuditContext) -> Iterator[str]:
    """A check may describe a system that no longer had the symptom.

    It was first observed after your own change, and the symptom has not been seen since. Or it was
    observed only while the symptom was known to be gone.
    """
    state = case.state
    gone = made_while_gone(state) if state.edition >= 2 else {}
    for e, look in gone.items():
        yield f"{e.check or e.label} was observed after {look.label} had found the symptom gone"
    own = [change.entry for change in state.changes if change.disturbs and not change.outside]
    checks = [e for e in checks_observed(state) if e.position < horizon(state)] if own else []
    seen = [
        look.position
        for look in state.evidence.values()
        if look.symptom == PRESENT and look.direct and state.stands(look.label)
    ]
    for e in checks:
        # A change that is withdrawn later was still there when the check looked.
        before = (c for c in own[::-1] if c.position < e.position)
        change = next(
            (c for c in before if state.tainted.get(c.label, e).position >= e.position), None
        )
        if change is None or e in gone or any(_saw_first(e, other) for other in checks):
            continue
        if not any(change.position < at < e.position for at in seen):
            yield f"{e.check or e.label} was first observed after the change {change.label}"


def _saw_first(later: Evidence, earlier: Evidence) -> bool:
    """A look under an older form of the check no longer counts, so it is not the first."""
    same_form = later.flags.get("signature") == earlier.flags.get("signature")
    return same_form and earlier.strong and looks_again(later, earlier)


@qualifier("withdrawn")
def _withdrawn(case: AuditContext) -> Iterator[str]:
    """Withdrawn evidence contradicts the cause, and its check was not observed again.

    In an experiment, the symptom showed with the change in runs that were then withdrawn.
    """
    state = case.state
    yield from _withdrawn_runs(case)
    if case.proof is Proof.EXPERIMENT:
        return
    yield from _withdrawn_lists(case)
    if state.model and state.verdict:
        for label in state.verdict.against("set_aside", case.cause):
            check = state.evidence[label].check
            yield f"{label} contradicts the cause, and {check} was not observed again"
    for e in state.evidence.values():
        then, now = e.model, state.model
        if then and e.check and e.outcome and not (now and e.check in now.checks):
            stated = (then.stated(name, e.check) for name in case.cause if name in then.hypotheses)
            if any(outcomes and e.outcome not in outcomes for outcomes in stated):
                yield f"{e.label} contradicts the cause, and its model {then.label} was withdrawn"
    for member in case.members:
        standing = standing_marks(state, member.name)
        for mark in state.marks.get(member.name, ()):
            if mark.status is Status.REJECTED and mark not in standing:
                for e in map(state.evidence.__getitem__, mark.evidence):
                    again = (x for x in sound(state) if x.strong and x.position > e.position)
                    aimed = member.name if e.reported else ""
                    if not any(looks_again(x, e) or x.purpose == aimed for x in again):
                        yield f"{e.label} once ruled out {member.name}, and nobody looked again"


def _withdrawn_lists(case: AuditContext) -> Iterator[str]:
    """Withdrawing an accounting that went badly must not clear the way for an argument."""
    for one in counted.recorded(case.state):
        name, facts = counted.name_in(one), one.entry.facts["accounting"]
        is_dropped = name in case.cause and name not in counted.predictions(case.state)
        if is_dropped and facts["explained"] < max(1, facts["spared"]):
            yield f"{one.label} went against {name}, which was not accounted again"


def _withdrawn_runs(case: AuditContext) -> Iterator[str]:
    """Withdrawing runs must not be a way to roll the dice again."""
    own = case.experiment
    counted = own.sequence.count("P") if own else 0
    for one in tried.recorded(case.state):
        same = one.facts["pool"] == own.facts["pool"] if own else set(one.names) == set(case.cause)
        showings = one.sequence.count("P")
        is_against = one.still_shows if "measure" in one.facts else showings > counted
        if same and not case.state.stands(one.label) and is_against:
            yield f"the symptom showed with this change in {one.label}, which was withdrawn"


@qualifier("closed-model", since=2, proofs=(Proof.ELIMINATION,))
def _closed_model(case: AuditContext) -> Iterator[str]:
    """The model allows no unlisted cause, and no check shows a listed one at work.

    The cause is then only the last of the list. Add a check with an outcome that needs it.
    """
    verdict = case.state.current_verdict
    if verdict and case.cause and verdict.stored.get("unlisted_assumed"):
        yield (
            f"{named(case.cause)} is left only because the model allows no other cause:"
            " add a check with an outcome that needs it"
        )


@qualifier("doubtful", since=2)
def _doubtful(case: AuditContext) -> Iterator[str]:
    """Some of the support, or every sighting of the symptom, could fairly be read another way.

    The reply to that observation says what settles it. Mend the check, and run it again.
    """
    labels: dict[str, list[str]] = {}
    for e in in_doubt(case):
        why = e.entry.details.get("doubt", "it has another fair reading")
        labels.setdefault(why, []).append(f"{e.label} ({e.check})" if e.check else e.label)
    return (f"{listed(about)}: {why}" for why, about in labels.items())


def in_doubt(case: AuditContext) -> list[Evidence]:
    """A sighting is no longer in doubt once the same look has shown the same thing soundly."""

    def sight(e: Evidence) -> tuple[object, ...]:
        return (e.symptom, instrument(e), case.state.edition >= 3 and e.flags.get("ids"))

    seen = confirmations(case.state)
    settled = {sight(e) for e in seen if not e.doubtful}
    relied_on = dict.fromkeys((*case.support, *([] if settled else seen[-1:])))
    return [e for e in relied_on if e.doubtful and sight(e) not in settled]


@qualifier("partial", since=2)
def _partial(case: AuditContext) -> Iterator[str]:
    """It was accepted with `--partial`, and the change only reduces the symptom.

    In an accounting, over 5% is unexplained, or most ids that the cause predicts were not hit.
    """
    if counts := case.accounting:
        if not counts.suffices(case.cause):
            yield counts.left(case.cause)
        for name in counts.blunt(case.cause):
            yield f"{name} does not single out its ids: {counts.table.spared(name):,} were spared"
    if (own := _proving(case)) and own.result == "reduces":
        yield f"the change only reduces the symptom: {tried.counts(own.tally)}"


@qualifier("small-sample", since=2)
def _small_sample(case: AuditContext) -> Iterator[str]:
    """The experiment's runs all agree, but `--partial` or `--below` settled for too few of them.

    `--below` does so if it lets over a third of the symptom's rate remain. It also applies if an
    accounting has under 20 distinct ids, or its cause explains under 10.
    """
    if (counts := case.accounting) and (few := counts.too_few(case.cause)):
        yield few
    if (own := _proving(case)) and own.is_promising:
        yield f"too few runs to decide: {tried.counts(own.tally)}"
    elif own and own.is_loose:
        yield f"--below asked for few runs: {tried.counts(own.tally)}. {tried.bound_of(own.tally)}"


@qualifier("unwitnessed", since=2, proofs=(Proof.ACCOUNTING,))
def _unwitnessed(case: AuditContext) -> Iterator[str]:
    """An accounted cause has no witness: its ids match, and nothing shows that it ran."""
    for name in case.cause:
        if not counted.witnesses(case.state, name):
            yield f"nothing shows that {name} ran on these records"


def _proving(case: AuditContext) -> tried.Experiment | None:
    return case.experiment if case.proof is Proof.EXPERIMENT else None


def _of_kind(case: AuditContext, kind: str) -> Iterator[str]:
    concerns = own.concerns(case.state) if (own := _proving(case)) else []
    return (concern.said for concern in concerns if concern.kind == kind)


@qualifier("probe-changed", since=2)
def _probe_changed(case: AuditContext) -> Iterator[str]:
    """The cure needs a change to a test, its expected output, its settings or a script."""
    return _of_kind(case, "probe-changed")


@qualifier("breaks-tests", since=3)
def _breaks_tests(case: AuditContext) -> Iterator[str]:
    """A test passed without the change, and with it fails, is skipped or no longer runs."""
    return _of_kind(case, "breaks-tests")


@qualifier("regenerated", since=3)
def _regenerated(case: AuditContext) -> Iterator[str]:
    """Only old tests catch the bug, and only their stored output changed."""
    return _of_kind(case, "regenerated")


@qualifier("masks", since=3)
def _masks(case: AuditContext) -> Iterator[str]:
    """The lines that the cure needs show a sign of hiding the failure."""
    return _of_kind(case, "masks")


@qualifier("not-today", since=3, proofs=(Proof.EXPERIMENT,))
def _not_today(case: AuditContext) -> Iterator[str]:
    """The commit brought a symptom when it was made, but is not shown to cause today's.

    Later commits undid its lines, or taking them out of today's files does not end the symptom.
    Bisect again from a later commit, or prove a fix with `try --edits`.
    """
    from ruleout.case.proofs.origins import doubt_about_today

    yield from filter(None, (doubt_about_today(case.state, name) for name in case.cause))


@qualifier("unordered", since=2)
def _unordered(case: AuditContext) -> Iterator[str]:
    """Two copies were merged, and the verdict depends on which of two records came first."""
    if case.state.of(Event.MERGED):
        from ruleout.case.merging import ordering

        found = list(ordering.against_any_proof(case.state, case.cause, case.support))
        if case.proof in ARGUED:
            found += ordering.against_an_argument(case.state, case.support)
        yield from dict.fromkeys(found)


def qualifiers(case: AuditContext) -> dict[str, list[str]]:
    """Each qualifier that applies, with the reasons."""
    reasons = {
        name: list(each.reasons(case))
        for name, each in QUALIFIERS.items()
        if each.since <= case.state.edition and case.proof in each.proofs
    }
    # A concern qualifies also in an older edition's case, and also if a later ruleout raised it.
    own = _proving(case)
    for concern in own.concerns(case.state) if own else ():
        reasons[concern.kind] = list(_of_kind(case, concern.kind))
    return {name: found for name, found in reasons.items() if found}


CONFIRMED = "confirmed"
UNSUPPORTED = "unsupported"


def verdict_of(case: AuditContext) -> str:
    """`confirmed`, the qualifiers, or the state of a case that is not accepted.

    An acceptance is `unsupported` when conditions fail under it: it was written raw, or records
    were damaged since.
    """
    if case.state.phase is not Phase.ACCEPTED:
        return case.state.phase
    failing = any(condition.result is Result.FAIL for condition in audit(case))
    return ", ".join([*([UNSUPPORTED] if failing else []), *qualifiers(case)]) or CONFIRMED


def proofs_of(case: AuditContext) -> list[Proof]:
    """How the cause is proved: by the proof that it is judged by, and by each other that held when
    it was accepted and still does. A case with no accepted cause has none."""
    first, others = case.state.accepted_by[:1], case.state.accepted_by[1:]
    return first + [proof for proof in others if _holds_too(case, proof)]


def further_proofs(case: AuditContext) -> list[Proof]:
    """Each other proof by which the cause would be plainly confirmed as well."""
    return [proof for proof in ARGUED if _holds_too(case, proof)]


def _holds_too(case: AuditContext, proof: Proof) -> bool:
    if proof is case.proof or case.proof is Proof.ELIMINATION:
        return False
    other = case.by(proof)
    is_attempted = case.state.model if proof is Proof.ELIMINATION else other.accounting
    return bool(is_attempted) and not (
        any(c.result is Result.FAIL for c in audit(other)) or qualifiers(other)
    )


def in_words(verdict: str, proofs: Sequence[str]) -> str:
    """Such as `confirmed by experiment`, or `partial (by experiment)`."""
    if not proofs:
        return verdict
    by = f"by {' and '.join(proofs)}"
    return f"{verdict} {by}" if verdict == CONFIRMED else f"{verdict} ({by})"
