"""What records state, typed."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, TypeVar, cast

from ruleout.case.entries import REDACTED, Entry, identity
from ruleout.case.payloads import Observed, ObservedDetails
from ruleout.case.payloads.parts import AssumptionFacts, HypothesisFacts, Solved
from ruleout.case.vocabulary import GRADE, Reliability, Status, ceiling
from ruleout.quick_typing import NamedTuple

Cause = tuple[str, ...]
Against = Literal["refuted", "outside", "weakened"]
Labelled = TypeVar("Labelled", HypothesisFacts, AssumptionFacts)


def named(cause: Iterable[str]) -> str:
    return " + ".join(cause)


class Evidence:
    """One observation. Its rarer flags stay in `flags`, under the protocol's attribute names."""

    def __init__(self, entry: Entry, model: "Model | None", *, after_fix: bool):
        flags = self.flags = cast(Observed, entry.facts)
        self.entry = entry
        self.label = entry.label
        self.position = entry.position
        self.model = model  # the one in force when it was observed
        self.after_fix = after_fix  # it tells whether a fix worked, and feeds no diagnosis
        self.source: str = flags["source"]
        self.origin: str | None = flags.get("origin")
        self.purpose: str | None = flags.get("for")
        self.check: str | None = flags.get("check")
        self.outcome: str | None = flags.get("outcome")
        self.symptom: str | None = flags.get("symptom")  # present, absent or unclear
        self.command_key: str | None = flags.get("command_key")
        self.failed: bool = flags.get("failed", False)
        self.captured: bool = flags.get("captured", False)
        # A raw write may claim more than its source allows: it counts for what it is worth.
        self.claimed = Reliability(flags["reliability"])
        self.reliability = (
            self.claimed
            if entry.native
            else min(self.claimed, ceiling(flags)[0], key=GRADE.__getitem__)
        )
        self.direct = self.reliability is Reliability.DIRECT
        self.strong = self.direct or self.reliability is Reliability.INFERRED

    @property
    def reported(self) -> bool:
        """Its content, or the reading of it, rests on the investigator's word."""
        return not self.captured or self.flags.get("outcome_typed", False)

    @property
    def doubtful(self) -> bool:
        """Another fair reading of its output would give another outcome."""
        return self.flags.get("doubtful", False)

    @property
    def broken(self) -> bool:
        """Its command failed, or showed no outcome of its check."""
        return self.failed or (self.check is not None and self.outcome is None)

    @property
    def output(self) -> str:
        """Test runners and compilers say all that they have to say on stderr."""
        return self.entry.content.strip() or self.entry.details.get("stderr", "").strip()

    def printed(self, content: str, details: ObservedDetails) -> bool:
        """Whether its output was this one, also in what the masks hide, as far as digests tell."""
        if self.entry.withheld:
            return False
        own, other = self.entry.details.get("masked_digests", {}), details.get("masked_digests", {})
        return content == self.entry.content and all(other.get(k, v) == v for k, v in own.items())

    @property
    def first_alike(self) -> str:
        """Names the first record of the same command that printed the same, which may be this."""
        reading = self.entry.details.get("reading", {})
        return reading.get("same_as") or identity(self.entry.record)[:16]

    def is_like(self, other: "Evidence") -> bool:
        """Whether the same command printed the same, also where either output is withheld."""
        return self.first_alike == other.first_alike or (
            self.command_key == other.command_key
            and self.printed(other.entry.content, other.entry.details)
        )

    @property
    def command(self) -> str | None:
        return self.entry.details.get("command")


class Hypothesis(NamedTuple):
    name: str
    label: str
    modelled: bool = False  # the solver decides its status
    chain: str = ""
    classes: tuple[str, ...] = ()
    negates: str | None = None
    falsifiers: tuple[str, ...] = ()  # checks of the model
    falsifier: str = ""  # in prose, by hand
    falsifier_at: int = 0
    observable: str = ""
    unobservable: bool = False
    liveness: bool = False
    switch: Entry | None = None  # the record that gives the change by which it is tried

    @property
    def steps(self) -> list[str]:
        return chain_steps(self.chain)


def chain_steps(chain: str) -> list[str]:
    return [step.strip() for step in re.split("-+>|=>|→", chain)]


def is_whole_chain(chain: str) -> bool:
    steps = chain_steps(chain)
    return len(steps) >= 4 and all(any(c.isalnum() for c in step) for step in steps)


def likeness(falsifier: str) -> str:
    """Equal for two falsifiers that say the same, also once either is redacted."""
    import zlib

    if falsifier.startswith(f"{REDACTED} #"):
        return falsifier.partition("#")[2]
    return falsifier and f"{zlib.crc32(falsifier.casefold().encode(errors='replace')) >> 8:06x}"


class Assumption(NamedTuple):
    name: str
    label: str
    claim: str = ""
    kind: str = ""
    check: str | None = None
    holds: tuple[str, ...] = ()
    falsifier: str = ""
    cited: tuple[str, ...] = ()
    raw: bool = False  # another client's list of assumptions, in prose


class Check(NamedTuple):
    name: str
    source: str
    outcomes: list[str]
    signature: str  # an observation counts only while this is unchanged
    outcomes_key: str
    command_key: str | None = None
    cost: float = 1
    available: bool = True
    purpose: str | None = None
    otherwise: list[str] | None = None


class Model:
    """A ModelChange: a diagnosis model, a proof file, a skip, or another client's word."""

    def __init__(self, entry: Entry):
        self.entry = entry
        self.label = entry.label
        self.position = entry.position
        self.result: str = entry.facts["solver_result"]
        self.file: str = entry.facts.get("file", "")
        self.hypotheses = _by_label(entry.facts.get("hypotheses", {}))
        self.assumptions = _by_label(entry.facts.get("assumptions", {}))
        self.diagnoses = "hypotheses" in entry.facts

    @cached_property
    def checks(self) -> dict[str, Check]:
        facts = self.entry.facts
        return {name: Check(name, **facts["checks"][name]) for name in facts.get("check_order", ())}

    def command(self, check: str) -> str:
        """What the check runs, or what a person should look at."""
        return self.entry.details.get("commands", {}).get(check) or ""

    def stated(self, hypothesis: str, check: str) -> list[str] | None:
        return self.hypotheses[hypothesis]["predicts"].get(check)

    def allowed(self, hypothesis: str, check: str) -> list[str] | None:
        """The check's outcomes if this were the sole cause. None allows them all."""
        derived = self.hypotheses[hypothesis].get("derived", {})
        if check in derived:
            return derived[check]
        return self.stated(hypothesis, check) or self.entry.facts["usual"].get(check)

    def own_checks(self, hypothesis: str) -> list[str]:
        """Its falsifiers, and the checks that it says something of."""
        spec = self.hypotheses[hypothesis]
        return list(dict.fromkeys((*spec["falsifiers"], *spec["predicts"])))

    def expects(self, hypothesis: str, check: str, outcome: str | None) -> bool:
        """Whether the outcome fits the hypothesis as the sole cause."""
        allowed = self.allowed(hypothesis, check)
        return allowed is None or outcome in allowed

    def fits(self, cause: Cause, check: str, outcome: str | None) -> bool:
        """Whether an outcome breaks no member's prediction, and some member would give it."""
        members = [name for name in cause if name in self.hypotheses]
        stated = filter(None, (self.stated(name, check) for name in members))
        return all(outcome in outcomes for outcomes in stated) and (
            not members or any(self.expects(name, check, outcome) for name in members)
        )


def _by_label(specs: dict[str, Labelled]) -> dict[str, Labelled]:
    return dict(sorted(specs.items(), key=lambda item: (len(item[1]["label"]), item[1]["label"])))


class Why(NamedTuple):
    evidence: tuple[str, ...]
    rules: tuple[str, ...]


class Verdict:
    """The solver's answer, as stored on the record that called for it."""

    def __init__(self, entry: Entry, stored: Solved):
        self.entry = entry
        self.stored = stored
        self.state: str = stored["state"]
        self.inputs = stored["inputs"]
        self.decided = self.state not in ("contradiction", "unknown")
        self.unlisted: bool = stored["unlisted"]

    @cached_property
    def candidates(self) -> list[Cause]:
        return [tuple(names) for names in self.stored["candidates"]]

    @cached_property
    def survivors(self) -> set[str]:
        return {name for names in self.candidates for name in names}

    @cached_property
    def inseparable(self) -> list[list[Cause]]:
        return [[tuple(names) for names in group] for group in self.stored.get("inseparable", ())]

    def against(self, key: Literal["weak", "set_aside"], cause: Cause) -> list[str]:
        """The `weak` or `set_aside` evidence that would exclude a candidate, if it counted."""
        found = self.stored.get(key, ())
        return [label for label, excluded in found if any(set(c) == set(cause) for c in excluded)]

    def why(self, key: Literal["unlisted_why", "conflict"]) -> Why | None:
        found = self.stored.get(key)
        return Why(*map(tuple, found)) if found else None

    def why_not(self, key: Against, name: str) -> Why | None:
        """What speaks against one hypothesis."""
        found = self.stored.get(key, {}).get(name)
        return Why(*map(tuple, found)) if found else None


class Mark(NamedTuple):
    """A status set by hand."""

    entry: Entry
    name: str
    status: Status | None  # None where a raw write names no known status
    before: Status
    evidence: tuple[str, ...]

    @property
    def priority(self) -> str | None:
        return self.entry.facts.get("priority")

    @property
    def by_preference(self) -> bool:
        return self.entry.facts.get("reason") == "preference"


class Change(NamedTuple):
    entry: Entry
    done: bool
    outside: bool
    kind: str
    evidence: tuple[str, ...]
    affects: tuple[str, ...]
    leave: str | None  # the leave that it used

    @property
    def disturbs(self) -> bool:
        return self.done and self.kind != "observability"

    def touches(self, evidence: Evidence) -> bool:
        names = self.affects
        return not names or evidence.source in names or evidence.origin in names


class HypothesisStatus(NamedTuple):
    """A hypothesis's status, and what that rests on."""

    status: Status
    why: str
    evidence: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    mark: Mark | None = None
    outright: bool = True  # false where it fell only because it cannot be the sole cause

    @property
    def may_contribute(self) -> bool:
        """It is in no candidate, and is still to be tested as one of several causes."""
        return self.status is Status.WEAKENED and not self.outright

    @property
    def is_surplus(self) -> bool:
        """It is in no candidate only because another cause suffices: nothing went against it."""
        return self.status is Status.UNDISTINGUISHED and not self.outright
