"""The protocol's closed sets of words, and how far each kind of evidence can be relied on."""

import re
from enum import StrEnum

from ruleout.case.payloads import Flags

# The gate's edition. Raise it in a release that judges any case more strictly than the last did.
EDITION = 3


class Status(StrEnum):
    ACTIVE = "active"
    COMPATIBLE = "compatible"
    WEAKENED = "weakened"
    UNDISTINGUISHED = "undistinguished"
    REJECTED = "rejected"
    ACCEPTED = "accepted"


TRANSITIONS: dict[Status, frozenset[Status]] = {
    Status.ACTIVE: frozenset(
        {Status.COMPATIBLE, Status.WEAKENED, Status.REJECTED, Status.UNDISTINGUISHED}
    ),
    Status.COMPATIBLE: frozenset(
        {Status.ACCEPTED, Status.WEAKENED, Status.REJECTED, Status.UNDISTINGUISHED}
    ),
    Status.WEAKENED: frozenset({Status.COMPATIBLE, Status.REJECTED}),
    Status.UNDISTINGUISHED: frozenset({Status.COMPATIBLE, Status.REJECTED}),
    Status.REJECTED: frozenset(),
    Status.ACCEPTED: frozenset(),
}


class Phase(StrEnum):
    OPEN = "open"
    ACCEPTED = "accepted"
    MITIGATED = "mitigated"
    INCONCLUSIVE = "inconclusive"


class Proof(StrEnum):
    EXPERIMENT = "experiment"
    ACCOUNTING = "accounting"
    ELIMINATION = "elimination"


class Reliability(StrEnum):
    """Strongest first."""

    DIRECT = "direct"
    INFERRED = "inferred"
    INTERPRETED = "interpreted"
    UNRELIABLE = "unreliable-source"


RELIABILITIES = tuple(Reliability)
GRADE: dict[str, int] = {name: -rank for rank, name in enumerate(RELIABILITIES)}

SOURCES: dict[str, Reliability] = {
    **dict.fromkeys(
        (
            "production-db",
            "production-logs",
            "production-metrics",
            "live-api",
            "deployed-config",
            "reproduction",
        ),
        Reliability.DIRECT,
    ),
    **dict.fromkeys(("model-result", "user-report", "experiment"), Reliability.INFERRED),
    **dict.fromkeys(
        ("repo-code", "git-history", "document", "third-party-docs", "user-description"),
        Reliability.INTERPRETED,
    ),
    "mobile-app-code": Reliability.UNRELIABLE,
}
REPRODUCTION = "reproduction"  # the one source whose commands are safe to repeat
PRODUCTION = frozenset(name for name, grade in SOURCES.items() if grade is Reliability.DIRECT)


def is_live(source: str) -> bool:
    """Whether it is a running system that others depend on, where nothing may be switched."""
    return source in PRODUCTION and source != "reproduction"


LAYERS = ("logs", "db-row", "metric", "report", "description")  # sharpest first
# A source that is not listed shows the symptom itself, which is as sharp as any layer.
LAYER_OF_SOURCE = {
    "production-logs": "logs",
    "production-db": "db-row",
    "production-metrics": "metric",
    "user-report": "report",
    **{name: "description" for name in SOURCES if GRADE[SOURCES[name]] < -1},
}
SOURCE_OF_LAYER = {
    "logs": "production-logs",
    "db-row": "production-db",
    "metric": "production-metrics",
}

SEVERITIES = ("security-critical", "business-critical", "data-integrity-critical", "normal")
KINDS = ("fix", "transport", "dynamic-data", "wrong-value", "numeric", "regression", "local-ci")
CLASSES = (
    "concurrency",
    "shared-state",
    "lifecycle",
    "caching",
    "async-boundaries",
    "external-systems",
    "partial-observability",
    "config",
    "data-migration",
    "tenant-isolation",
    "auth-state",
    "deployment-drift",
    "artifact-versions",
    "build-pipeline",
)
PRIORITIES = ("Occam", "BlastRadius", "Severity", "RecencyOfDeploy", "Reproducibility", "FixCost")
ASSUMPTION_KINDS = ("identity", "input", "capability", "routing", "setup")
CHANGE_KINDS = ("fix", "mitigation", "observability", "other")
FACETS = ("current", "history", "timeline")
TEMPORALITIES = ("live", "snapshot", "scheduled")
ANALYSIS_TYPES = ("write-path", "read-path")
REPLAY_DIMENSIONS = ("version", "parameters", "identity", "data")

# The protocol's own attribute names for evidence, which other clients read.
PROTOCOL = (
    "source",
    "reliability",
    "absence_sources",
    "verdict",
    "analysis_type",
    "producer_identified",
    "computation_method",
    "residual",
    "field_temporality",
    "last_written",
)

# What evidence can be for, besides a hypothesis or an assumption.
SYMPTOM = "symptom"
LIVENESS = "liveness"
# What a look at the symptom found.
PRESENT = "present"
ABSENT = "absent"
UNCLEAR = "unclear"

ENOUGH_CONFIDENCE = 0.7
ENOUGH_IF_IRREVERSIBLE = 0.85
FRESH_LOG_SECONDS = 7 * 86400
MOST_RESIDUAL_PERCENT = 5.0


def ceiling(flags: Flags) -> tuple[Reliability, str]:
    """The best reliability that the evidence may claim, and the downgrade that set it."""
    source = flags.get("source", "")
    caps = [(SOURCES.get(source, Reliability.INTERPRETED), "")]
    if source == "production-logs" and flags.get("age", 0) >= FRESH_LOG_SECONDS:
        caps.append((Reliability.INFERRED, "the logs are 7 days old or more"))
    if is_frozen(flags):
        caps.append((Reliability.INFERRED, f"it is a {flags['field_temporality']} field"))
    if is_partial_absence(flags):
        caps.append((Reliability.INFERRED, "the absence was sought in only some sources"))
    if baseline_mismatches(flags):
        caps.append((Reliability.INTERPRETED, "a part of its baseline is not `same`"))
    if replay_mismatches(flags):
        caps.append((Reliability.INTERPRETED, "its replay does not match"))
    return min(caps, key=lambda cap: GRADE[cap[0]])


def is_frozen(flags: Flags) -> bool:
    return flags.get("field_temporality") in ("snapshot", "scheduled")


def absence(text: str) -> tuple[int, int] | None:
    """`N/M` as numbers, if it is well formed."""
    found = re.fullmatch(r"\s*([0-9]{1,6})\s*/\s*([0-9]{1,6})\s*", text)
    if not found or not 0 < int(found[1]) <= int(found[2]):
        return None
    return int(found[1]), int(found[2])


def is_partial_absence(flags: Flags) -> bool:
    if "absence_sources" not in flags:
        return False
    counts = absence(flags["absence_sources"])
    return counts is None or counts[0] < counts[1]


def baseline_mismatches(flags: Flags) -> list[str]:
    baseline = flags.get("baseline")
    if not baseline:
        return []
    return [part for part in ("repo", "trigger", "config") if baseline.get(part) != "same"]


def replay_mismatches(flags: Flags) -> list[str]:
    table = flags.get("replay") or {}
    return [name for name, row in table.items() if row["replay"] != row["production"]]


def residual_percent(text: str) -> float | None:
    """`3%`, `3` and `0.03` are all three percent."""
    found = re.fullmatch(r"\s*[-+]?([0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]{1,2})?)\s*(%?)\s*", text)
    if not found:
        return None
    value = float(found[1].replace(",", "."))
    return value if found[2] or value >= 1 else round(value * 100, 9)
