"""How far a piece of evidence can be relied on: its source, less any downgrade."""

import re

from ruleout.case.payloads import Flags
from ruleout.case.vocabulary import FRESH_LOG_SECONDS, GRADE, SOURCES, Reliability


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
