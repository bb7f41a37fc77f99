"""The names of the events, and what a record of each may state. This is stored format.

An event has facts, which replay reads, and may have details, which `redact` can erase. A fact
that is not declared here makes its record unreadable, with a request to upgrade. To add one,
write a line such as `retries: NotRequired[int]`, and leave the key out at its default.
"""

from enum import StrEnum
from typing import NotRequired

from ruleout.case.payloads.parts import (
    AssumptionFacts,
    CheckFacts,
    Copied,
    Found,
    Hidden,
    HypothesisFacts,
    Reading,
    ReplayRow,
    Solved,
)
from ruleout.case.payloads.proofs import (
    AccountingFacts,
    ExperimentFacts,
    LaterFacts,
    Searched,
    SearchedDetails,
    SwitchDetails,
    SwitchFacts,
    TriedDetails,
)
from ruleout.quick_typing import TypedDict


class Event(StrEnum):
    OPENED = "opened"
    SCOPED = "scoped"
    KINDS = "kinds"
    NOTED = "noted"
    OBSERVED = "observed"
    TRIED = "tried"
    ACCOUNTED = "accounted"
    SET_ASIDE = "set-aside"
    FOLLOWED_UP = "followed-up"
    SEARCHED = "searched"
    SUGGESTED = "suggested"
    MODELLED = "modelled"
    PROPOSED = "proposed"
    SKIPPED = "skipped"
    ASSUMED = "assumed"
    STATED = "stated"
    MARKED = "marked"
    REVIEWED = "reviewed"
    CHANGED = "changed"
    TAINTED = "tainted"
    WAIVED = "waived"
    ACCEPTED = "accepted"
    CLOSED = "closed"
    MERGED = "merged"
    REDACTED = "redacted"
    OTHER = "other"  # a raw write that is like none of these, or a record that is damaged


class Nothing(TypedDict):
    pass


class Envelope(TypedDict, total=False):
    """What a record of any event may have."""

    v: Hidden[int]
    event: str
    label: Hidden[str]
    ruleout: Hidden[object]  # the attribute that holds all but the protocol's own
    solved: Hidden[Solved]  # the solver's verdict, if the record changed its inputs
    reopens: list[str]  # the conditions of an accepted case that the record broke
    findings: list[Found]
    parts: Hidden[list[str]]  # digests of the text's public line, and of the private rest
    prose: Hidden[bool]  # some facts only stand in for words that are in the text
    copied: Copied
    unseen: list[str]  # earlier records, which the copy of the case that wrote it lacked
    under: Hidden[str | None]  # the model that was in force in that copy


class Attributes(TypedDict, total=False):
    """The protocol's attributes, which other clients read. Those of evidence are in `Flags`."""

    event: str
    version: int
    step: str
    severity: str
    evidence_id: Hidden[str]
    hypothesis_id: str
    event_seq: Hidden[int]
    new_status: str
    reason: str
    priority: str
    rationale: str
    model_id: Hidden[str]
    trigger: str
    solver_result: str
    acknowledgement: str


class Kinds(TypedDict):
    kinds: list[str]


OpenedDetails = TypedDict(
    "OpenedDetails",
    {"where": str, "when": str, "who": str, "not": str, "compliance": str},
    total=False,
)


class Scoped(TypedDict):
    layer: str | None
    gap: bool
    command_key: Hidden[str]


class ScopedDetails(TypedDict, total=False):
    gap: str


class Noted(TypedDict):
    next: bool


class NotedDetails(TypedDict):
    doubts: list[str]
    next: list[str]


class Flags(TypedDict, total=False):
    """What the investigator, or a check of the model, says of an observation."""

    source: str
    reliability: str
    absence_sources: str
    verdict: str
    analysis_type: str
    producer_identified: bool
    computation_method: str
    residual: str
    field_temporality: str
    last_written: str
    origin: str
    age: float
    facet: str
    baseline: dict[str, str]
    replay: dict[str, ReplayRow]
    confidence: float
    decay: float
    rests_on: list[str]


_Purpose = TypedDict("_Purpose", {"for": str}, total=False)


class ProbeFacts(TypedDict):
    key: str  # a digest of the command, its folder, its set-up and how it is read
    how: str  # fails, match, number, seconds, exit, lists or measure
    timeout: float
    measure: NotRequired[str]


class Observed(Flags, _Purpose, total=False):
    check: str
    signature: Hidden[str]
    outcome: str
    outcome_typed: bool
    symptom: str
    repeats: str
    captured: Hidden[bool]
    command_key: Hidden[str]
    exit_code: int | None
    ok_exit: list[int]
    failed: bool
    blank: Hidden[bool]
    workspace: dict[str, int]
    probe: Hidden[ProbeFacts]
    runs: str  # a letter for each, in order: present, absent or broken
    value: float  # what the last run measured
    readings: list[float]  # of each sound run of a probe with no threshold
    ids: Hidden[str]  # the keyed digest of the ids that it listed
    doubtful: bool
    scripts: Hidden[str]  # a digest of the scripts that the command names
    shown: dict[str, int]  # of a repeated check: how many of its runs gave each outcome
    tree: Hidden[str]  # the snapshot of the files that the runs began with
    tree_after: Hidden[str]
    products: Hidden[list[str]]  # the files and new folders that the runs wrote
    since: Hidden[bool]  # the edits since some commit were taken out for the runs


class ObservedDetails(TypedDict, total=False):
    command: str
    folder: str
    file: str
    seconds: float
    commit: str | None
    length: int
    truncated: bool
    stderr: str
    could_be_ok: Hidden[int | None]
    problem: Hidden[str]
    masked_digests: Hidden[dict[str, str]]
    workspace: dict[str, list[str]]
    read_by: str  # the probe's flag and its value, such as `--number > 0`
    matched: Hidden[str]  # the first line that holds its pattern
    extract: str
    setup: str
    junit: str
    suite: str
    without_edits_since: str
    checkout: Hidden[str]  # the worktree, if the probe names it by its full path
    timeout: Hidden[float]  # of an accounting's command
    exports: list[str]  # each file that a query read, with its size and hash
    doubt: str
    typed: Hidden[bool]  # the content is the user's own sentence, and so public
    reading: Hidden[Reading]
    ran: str  # where, if that limits what a command can see


class Tried(Observed, total=False):
    experiment: Hidden[ExperimentFacts]
    findings: list[Found]


class Accounted(Observed, total=False):
    accounting: Hidden[AccountingFacts]


class SetAside(Observed, total=False):
    background: int  # so many of the occurrences happen anyway


class FollowedUp(Observed, total=False):
    """A period after an accounting's fix: its hits, or the ids that met a cause's condition."""

    later: Hidden[LaterFacts]


class ExperimentDetails(ObservedDetails, TriedDetails):
    pass


class Modelled(TypedDict, total=False):
    """A proof file has only `file`."""

    file: str
    seconds: float
    masked: bool
    hypotheses: Hidden[dict[str, HypothesisFacts]]
    assumptions: Hidden[dict[str, AssumptionFacts]]
    checks: Hidden[dict[str, CheckFacts]]
    check_order: Hidden[list[str]]
    usual: Hidden[dict[str, list[str]]]
    setup_invariants: list[str]


class ModelledDetails(TypedDict, total=False):
    commands: Hidden[dict[str, str | None]]
    alloy: Hidden[str]
    # What the solver said of a proof file.
    solver: str
    result: str
    summary: str
    details: list[str]
    warnings: list[str]
    as_expected: bool


class ProposedDetails(TypedDict):
    would_check: str
    may_miss: str


class Skipped(TypedDict):
    proposal: str
    reply_heard: bool


class Assumed(TypedDict):
    name: str
    evidence: list[str]
    claim: NotRequired[str]
    kind: NotRequired[str]
    falsifier: NotRequired[str]


class Stated(TypedDict, total=False):
    name: str
    own_label: Hidden[str]  # only where a raw write names the hypothesis
    classes: list[str]
    chain: str
    negates: str
    falsifier: str
    observable: str
    unobservable: bool
    liveness: bool
    switch: Hidden[SwitchFacts]
    witness: list[str]  # `account` always writes it, even empty


class Marked(TypedDict):
    name: str
    evidence: list[str]
    consent: NotRequired[str]
    supersedes: NotRequired[str]
    among: NotRequired[Hidden[str | None]]  # the solver's state when the preference was made


class Reviewed(TypedDict):
    classes: list[str]
    alternative: NotRequired[bool]
    equivalence: NotRequired[bool]
    together: NotRequired[list[str]]  # those of the classes that share one reason


class ReviewedDetails(TypedDict, total=False):
    alternative: str
    equivalence: str
    classes: dict[str, str]
    rest: str


class Changed(TypedDict):
    done: bool
    outside: bool
    irreversible: bool
    kind: str
    affects: list[str]
    evidence: list[str]
    leave: NotRequired[str]


class Tainted(TypedDict):
    targets: list[str]
    source: NotRequired[str]
    # Checkpoints find a taint by its key, and read the hashes of all that fell.
    keys: NotRequired[Hidden[list[str]]]
    withdrawn: NotRequired[Hidden[list[str]]]


class Waived(TypedDict):
    condition: str
    subjects: list[str]


class Accepted(TypedDict):
    cause: list[str]
    evidence: list[str]
    qualifiers: list[str]
    edition: NotRequired[int]
    proof: NotRequired[list[str]]  # none stored means elimination
    partial: NotRequired[bool]  # the cause may be only a part, or only likely


Closed = TypedDict("Closed", {"as": str})


class Redacted(TypedDict):
    target: str
    reason: NotRequired[str]  # since version 3 it is only in the text


class Facts(  # type: ignore[misc]  # a field may be required in one event, and not in another
    Envelope,
    Attributes,
    Kinds,
    Scoped,
    Noted,
    Tried,
    Accounted,
    SetAside,
    FollowedUp,
    Searched,
    Modelled,
    Skipped,
    Assumed,
    Stated,
    Marked,
    Reviewed,
    Changed,
    Tainted,
    Waived,
    Accepted,
    Closed,
    Redacted,
):
    """The facts of a record of any event, for reading. A name has one type in all events."""


class Details(
    OpenedDetails,
    ScopedDetails,
    NotedDetails,
    ExperimentDetails,
    SwitchDetails,
    SearchedDetails,
    ModelledDetails,
    ProposedDetails,
    ReviewedDetails,
):
    """The details of a record of any event, for reading. A redacted record has none."""
