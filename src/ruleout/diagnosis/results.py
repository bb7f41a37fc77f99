"""What the engine takes and gives."""

from enum import StrEnum

from ruleout.quick_typing import NamedTuple
from ruleout.solvers.backend import Causes


class Fit(StrEnum):
    """How the model's hypotheses fit the evidence."""

    FITS = "fits"  # some set of up to `max_causes` hypotheses does
    NEEDS_MORE_CAUSES = "needs-more-causes"  # only a larger set does
    NOTHING_FITS = "nothing-fits"  # the evidence is possible, but with no set that was tried
    CONTRADICTION = "contradiction"  # the evidence is impossible, whatever the cause
    UNKNOWN = "unknown"  # the solver did not finish, which rules nothing out


class Observation(NamedTuple):
    id: str
    check: str
    outcome: str


class Gain(NamedTuple):
    """What a check is expected to tell about which candidate holds."""

    check: str
    bits: float
    cost: float
    # Why it is offered: liveness, assumption, splits (the candidates), together (with others),
    # falsifier (of the one candidate), rival (a falsifier of one that may act with it), unlisted.
    reason: str = "splits"


class Why(NamedTuple):
    """Observations, by id, and rules, by key, that exclude something. None can be spared."""

    evidence: tuple[str, ...]
    rules: tuple[str, ...]


class Lint(NamedTuple):
    """A fault of a model. `key` is where it lies in the file; `message` says how to mend it."""

    key: str
    message: str
    blocking: bool = True


# ruff: noqa: RUF012  (nothing changes a diagnosis, so its empty parts may be shared)
class Diagnosis(NamedTuple):
    state: Fit
    candidates: list[Causes] = []  # the smaller first, then in the model's order
    unlisted: bool = False  # whether "none of these" still fits
    next: list[Gain] = []  # available, unobserved checks that are worth making, best first
    inseparable: list[list[Causes]] = []  # groups that no available checks can ever tell apart
    refuted: dict[str, Why] = {}  # hypotheses that fit in no set of any size
    outside: dict[str, Why] = {}  # in no candidate, though some larger set that has them fits
    unlisted_why: Why | None = None  # set once the unlisted cause is ruled out
    unlisted_checks: list[str] = []  # would, or else could, rule it out if the first one holds
    together: list[str] = []  # checks that separate candidates only jointly
    conflict: Why | None = None  # set for a contradiction
    violated: list[str] = []  # normative rules that cannot hold, by key
    scope: str | None = None  # the bounds within which Alloy's answers hold
    reason: str = ""  # why the state is unknown, or else what was left unsettled
