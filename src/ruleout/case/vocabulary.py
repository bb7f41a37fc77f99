"""The protocol's closed sets of words."""

from enum import StrEnum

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
