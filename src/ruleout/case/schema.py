"""The record types of a case, in the ledger's schema language."""

from typing import Any

REPORT = "Report"
HYPOTHESIS_EVENT = "HypothesisEvent"
EVIDENCE = "Evidence"
MODEL_CHANGE = "ModelChange"
CHANGE = "Change"
TAINT = "Taint"
EXCEPTION = "Exception"  # a waiver, a proposal to skip the model, a search or a merge
CORE_TYPES = (REPORT, HYPOTHESIS_EVENT, EVIDENCE, MODEL_CHANGE)


def _link(kind: str, *targets: str) -> dict[str, Any]:
    return {"kind": kind, "target_types": list(targets)}


TYPES: dict[str, Any] = {
    REPORT: {"links": {"prevReport": _link("single", REPORT) | {"chain_predecessor": True}}},
    HYPOTHESIS_EVENT: {
        "links": {
            "prevHyp": _link("single", HYPOTHESIS_EVENT, REPORT),
            "citedEvidence": _link("many", EVIDENCE),
            "supersedes": _link("single", HYPOTHESIS_EVENT),
        }
    },
    EVIDENCE: {"links": {"parentHypEvent": _link("single", HYPOTHESIS_EVENT)}},
    MODEL_CHANGE: {
        "links": {
            "prevModel": _link("single", MODEL_CHANGE, REPORT),
            "parentHypEvent": _link("single", HYPOTHESIS_EVENT),
        }
    },
    CHANGE: {"links": {"citedEvidence": _link("many", EVIDENCE)}},
    TAINT: {"links": {"withdraws": _link("many", *CORE_TYPES, CHANGE, TAINT, EXCEPTION)}},
    EXCEPTION: {"links": {}},
}
