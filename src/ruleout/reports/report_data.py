"""What there is to say of a case, worked out once for the Markdown views and the page alike."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ruleout.case.describing import failure, output_note
from ruleout.case.entries import Entry
from ruleout.case.facts import Evidence, Hypothesis, HypothesisStatus, named
from ruleout.case.fixes import Outcome, latest_fix
from ruleout.case.hypothesis_status import hypothesis_statuses, survivors
from ruleout.case.payloads import Event
from ruleout.case.probe import probe_of
from ruleout.case.proofs.origins import origin_of, other_switches
from ruleout.case.readings import assumption_status, confirmations, observed, tests_of
from ruleout.case.timeline import Moment, timeline
from ruleout.case.vocabulary import CLASSES, Phase, Proof, Status
from ruleout.gate.advice.steps import next_steps
from ruleout.gate.audit import Result, audit
from ruleout.gate.concerns import fix_result
from ruleout.gate.qualifiers import (
    CONFIRMED,
    UNSUPPORTED,
    in_words,
    proofs_of,
    qualifiers,
    verdict_of,
)
from ruleout.gate.rule import AuditContext, Rule, Step
from ruleout.gate.uncertainties import uncertainties
from ruleout.reports.accounting import split_of
from ruleout.reports.experiments import reading_of, sheets
from ruleout.reports.proofs import Grounds, grounds_of, why_reopened
from ruleout.reports.searches import trails
from ruleout.text import clip, counted, listed

SHOWS_SYMPTOM = ("shows", "the symptom")
DECLARED = "Declared: these rest on how the evidence was labelled, or on what was stated"
_CIRCUMSTANCES = {
    "where": "Where",
    "when": "When",
    "who": "Who",
    "not": "Still works",
    "compliance": "Compliance",
}
_STRONGEST_FIRST = ("accepted", "compatible", "undistinguished", "active", "weakened", "rejected")


class CaseCheckpoint(NamedTuple):
    id: str
    position: int
    created_at: str
    task: str
    confidence: float
    tainted: bool
    taint_reason: str | None


class Seal(NamedTuple):
    size: int
    root: str
    key: str
    bundle: str  # its path from the top of the worktree


class Surroundings(NamedTuple):
    """What a report says that the case's own records do not."""

    tools: Sequence[tuple[str, str, str]] = ()  # name, direct or inferred, how to reach it
    checkpoints: Sequence[CaseCheckpoint] = ()
    seal: Seal | None = None
    whole: bool = False  # it is written to a file that is not meant to be committed


class Prediction(NamedTuple):
    check: str
    outcomes: list[str]
    seen: Evidence | None


class Account(NamedTuple):
    """A hypothesis, where it stands, and the predictions that bear on that."""

    hypothesis: Hypothesis
    standing: HypothesisStatus
    predictions: list[Prediction]


class AssumptionAccount(NamedTuple):
    name: str
    claim: str
    status: str  # holds, false, doubted, tested or untested
    evidence: list[str]


class ReportData:
    def __init__(self, context: AuditContext, around: Surroundings, now: str):
        self.now = now
        self.audit_context = context
        state = self.state = context.state
        self.around = around
        self.accepted = state.phase is Phase.ACCEPTED
        self.verdict = verdict_of(context)
        self.qualifiers = qualifiers(context)
        self.fix = fix_result(state)
        self.fix_outcome = fix.outcome if (fix := latest_fix(state)) else None
        self.relapsed = self.accepted and self.fix_outcome is Outcome.FAILED
        self.proofs = proofs_of(context)
        self.verdict_in_words = in_words(self.verdict, self.proofs)
        # A case that goes by measurement alone has no use for assumptions and cause classes.
        self.eliminates = Proof.ELIMINATION in (context.proof, *self.proofs)
        self.is_experiment = context.proof is Proof.EXPERIMENT and not self.eliminates
        self.failure = failure(state)
        self.probe = reading_of(look) if (look := probe_of(state)) else []
        origin = self.origin = origin_of(state, context.cause)
        self.cause = origin.title if origin else named(state.cause)
        # Those among which broken ones hide the culprit.
        self.suspects = origin.suspects if origin and origin.suspects[1:] else []
        self.also_removed = other_switches(state)
        self.output_note = output_note(state, whole=around.whole)
        self.searches = trails(state)
        self.experiments = sheets(state, context.cause)
        self.accounting = split_of(context)
        self.conditions = audit(context)
        self.closing = state.decision.content if state.decision and not self.accepted else ""
        is_reopened = state.phase is Phase.OPEN and state.reopenings
        self.reopening = why_reopened(state, self.conditions) if is_reopened else ""

    @cached_property
    def grounds(self) -> list[Grounds]:
        """An acceptance that the record does not support has proved nothing."""
        proofs = [] if self.verdict.startswith(UNSUPPORTED) else self.proofs
        return [grounds_of(self.audit_context, proof) for proof in proofs]

    @property
    def answer(self) -> str:
        """The one line that a reader came for."""
        state, left = self.state, self.audit_context.candidates
        if self.accepted:
            return f"Root cause: {self.cause}"
        if state.phase is not Phase.OPEN:
            return f"Closed as {state.phase}, with no cause shown"
        if not state.hypotheses:
            return "No hypothesis yet"
        if self.audit_context.proof is Proof.EXPERIMENT:
            if self.audit_context.cause in left and self.origin:
                return f"The symptom came with {self.origin.title}"
            if self.audit_context.cause in left:
                return f"The change of {named(self.audit_context.cause)} removes the symptom"
            if self.reopening and (accepted := state.of(Event.ACCEPTED)):
                return f"No longer proved: {named(accepted[-1].facts['cause'])}"
            return "No change is shown to remove the symptom"
        if self.audit_context.proof is Proof.ACCOUNTING:
            return self.accounting.answer if self.accounting else "No cause is accounted for yet"
        if state.model and state.verdict and not state.verdict.decided:
            timed_out = state.verdict.state == "unknown"
            return "The solver ran out of time" if timed_out else "The evidence contradicts itself"
        if len(left) == 1:
            cause = named(left[0])
            if rivals := [name for name in survivors(state) if name not in left[0]]:
                return f"In the lead: {cause}. Not ruled out: {listed(rivals, 3)}"
            return f"One candidate is left: {cause}"
        return f"{len(left):,} candidates are left" if left else "No listed cause fits the evidence"

    @property
    def no_model(self) -> str:
        """Why no model is in force."""
        state = self.state
        for model in reversed(state.models):
            if model.diagnoses and (taint := state.tainted.get(model.label)):
                reason = clip(taint.content, 600).removesuffix(".")
                return f"The model {model.label} was withdrawn by {taint.label}: {reason}."
        return "No diagnosis model is in force."

    @property
    def circumstances(self) -> list[tuple[str, str]]:
        state, opening = self.state, self.state.opening
        found = [(title, opening.details.get(key)) for key, title in _CIRCUMSTANCES.items()]
        found += [("Severity", opening.facts.get("severity")), ("Kinds", listed(state.kinds))]
        if state.scope:
            found.append(("Sharpest layer", self.eliminates and state.scope.facts.get("layer")))
            found.append(("Gap", state.scope.details.get("gap")))
        return [(title, str(value)) for title, value in found if value]

    @property
    def confirmation(self) -> str:
        if direct := [e.label for e in confirmations(self.state) if e.direct]:
            return f"The symptom was confirmed by direct observation: {listed(direct, 6)}."
        return "No direct observation confirms the symptom."

    @property
    def declared(self) -> list[Rule]:
        """Those that pass on the investigator's word."""
        passed = (c for c in self.conditions if c.result is Result.PASS)
        return [c.rule for c in passed if c.basis == "declared"]

    @property
    def tally(self) -> str:
        """The conditions in a sentence, with what was computed apart from what was declared."""
        results = Counter(c.result for c in self.conditions)
        declared = self.declared
        which = f" ({declared[0].slug})" if len(declared) == 1 else ""
        parts = [f"{results[Result.PASS] - len(declared)} pass as computed"]
        parts.append(f"{len(declared)} as declared{which}")
        others = (Result.FAIL, Result.UNCHECKED, Result.WAIVED)
        parts += [f"{results[result]} {result}" for result in others if results[result]]
        apply = results.total() - results[Result.NOT_APPLICABLE]
        return f"Of the {apply} conditions that apply: {', '.join(parts)}."

    @cached_property
    def moments(self) -> list[Moment]:
        return list(timeline(self.state))

    @cached_property
    def accounts(self) -> list[Account]:
        """The cause first, then what survives, then what fell."""
        each = ((self.state.hypotheses[n], s) for n, s in hypothesis_statuses(self.state).items())
        found = [Account(h, standing, self._predictions(h, standing)) for h, standing in each]
        return sorted(found, key=lambda one: _STRONGEST_FIRST.index(one.standing.status))

    @property
    def rivals(self) -> list[Account]:
        return [one for one in self.accounts if one.hypothesis.name not in self.state.cause]

    def foremost(self, most: int) -> list[str]:
        """The hypotheses for a picture with little room. Some that fell are always among them."""
        names = [one.hypothesis.name for one in self.accounts]
        fallen = [n for n in names if hypothesis_statuses(self.state)[n].status is Status.REJECTED]
        alive = names[: len(names) - len(fallen)][: most - min(len(fallen), most // 3)]
        return alive + fallen[len(fallen) - min(len(fallen), most - len(alive)) :]

    def _predictions(self, hypothesis: Hypothesis, standing: HypothesisStatus) -> list[Prediction]:
        state, model = self.state, self.state.model
        if not (model and hypothesis.modelled):
            return []
        cited = (state.evidence[label].check for label in standing.evidence)
        checks = dict.fromkeys((*filter(None, cited), *hypothesis.falsifiers))
        allowed = ((check, model.allowed(hypothesis.name, check)) for check in checks)
        return [Prediction(c, found, observed(state).get(c)) for c, found in allowed if found]

    @property
    def unlisted(self) -> str:
        """What became of "none of these"."""
        verdict = self.state.current_verdict
        if verdict is None or not verdict.decided:
            return ""
        if verdict.unlisted:
            return "A cause that nobody listed still fits the evidence."
        why = verdict.why("unlisted_why")
        if not (why and why.evidence):
            return "The model's rules leave no room for a cause that nobody listed."
        return f"By the model, a cause that nobody listed would not show {listed(why.evidence)}."

    @cached_property
    def roles(self) -> dict[str, list[tuple[str, str]]]:
        """What each piece of the support does, and the looks that found the symptom."""
        found = {label: list(does) for label, does in self.audit_context.roles.items()}
        for e in confirmations(self.state):
            if SHOWS_SYMPTOM not in found.setdefault(e.label, []):
                found[e.label].append(SHOWS_SYMPTOM)
        return dict(sorted(found.items(), key=lambda item: self.state.evidence[item[0]].position))

    def role(self, label: str) -> str:
        grouped: dict[str, list[str]] = {}
        for verb, what in self.roles.get(label, ()):
            grouped.setdefault(verb, []).append(what)
        return "; ".join(f"{verb} {listed(whats, 6)}" for verb, whats in grouped.items())

    @property
    def assumptions(self) -> list[AssumptionAccount]:
        state = self.state
        return [
            AssumptionAccount(
                a.name, a.claim, assumption_status(state, a), [e.label for e in tests_of(state, a)]
            )
            for a in state.assumptions.values()
        ]

    @property
    def coverage(self) -> list[tuple[str, list[str]]]:
        """Each hypothesis or reason, with the cause classes that it covers. "" covers none."""
        reasons: dict[str, str] = {}
        for review in self.state.standing(Event.REVIEWED):
            stated = review.details.get("classes", {})
            for name in review.facts["classes"]:
                why = stated.get(name, review.details.get("rest", f"see {review.label}"))
                is_rest = name in review.facts.get("together", ())
                reasons[name] = f"dismissed together: {why}" if is_rest else why
        grouped: dict[str, list[str]] = {}
        for name in CLASSES:
            own = [h.name for h in self.state.hypotheses.values() if name in h.classes]
            grouped.setdefault(listed(own, 6) or reasons.get(name, ""), []).append(name)
        return list(grouped.items())

    @property
    def sources(self) -> list[tuple[str, str, str]]:
        """Each source and origin that was used, its reliability, and how often."""
        used = Counter(
            (f"{e.source} ({e.origin})" if e.origin else e.source, str(e.reliability))
            for e in self.state.evidence.values()
        )
        return [(*source, f"{count:,}") for source, count in used.items()]

    @property
    def alternatives(self) -> list[tuple[Entry, str]]:
        weighed = (v for v in self.state.standing(Event.REVIEWED) if v.facts.get("alternative"))
        return [(review, review.details.get("alternative", review.content)) for review in weighed]

    @property
    def narrative(self) -> Entry | None:
        """The latest note that tells the story."""
        return next(
            (n for n in reversed(self.state.standing(Event.NOTED)) if n.content.strip()), None
        )

    @property
    def uncertainties(self) -> list[str]:
        """With no plain verdict, that comes first: an empty list would read as certainty."""
        found = list(dict.fromkeys(uncertainties(self.audit_context)))
        if not self.accepted:
            return ["No cause is established.", *found]
        if self.verdict != CONFIRMED:
            return [f"The verdict is not plainly confirmed: {self.verdict}.", *found]
        return found

    @property
    def plans(self) -> list[str]:
        """The next steps that the investigator wrote down."""
        stated = (
            line for n in self.state.standing(Event.NOTED) for line in n.details.get("next", ())
        )
        return list(dict.fromkeys(stated))

    @cached_property
    def steps(self) -> list[Step]:
        return [step for step in next_steps(self.audit_context) if step.command.op != "report"]

    @property
    def sealing(self) -> str:
        seal, count = self.around.seal, len(self.state.entries)
        if self.audit_context.integrity and (faults := self.audit_context.integrity.faults):
            return f"The record does not verify: {faults[0]}"
        if seal is None:
            return "The case is not sealed, so nothing outside the store would show a rewrite."
        if seal.size >= count:
            return f"A signed seal covers the whole case: {counted(count, 'record')}."
        return f"A signed seal covers the first {seal.size:,} of its {count:,} records."
