"""Records that another client wrote, read as the nearest native event.

Only the protocol's own attributes are read, whatever their type, so a raw write cannot claim
to be captured or solved.
"""

from typing import Any, cast

from ruleout.case import schema
from ruleout.case import vocabulary as terms
from ruleout.case.entries import Stored, hashes_under, speaks_of_transport
from ruleout.case.payloads import Event, Flags
from ruleout.case.state import State

_STATEMENTS = {
    "created": None,
    "mechanism-stated": "chain",
    "counterfactual-stated": "falsifier",
    "observability-assessed": "observable",
}


def translate(state: State, record: Stored) -> dict[str, Any]:
    given = record.attributes if isinstance(record.attributes, dict) else {}
    words = {key: str(value) for key, value in given.items() if value not in (None, "")}
    if record.type == schema.REPORT:
        return _report(state, record, words)
    if record.type == schema.HYPOTHESIS_EVENT:
        return _hypothesis_event(state, record, words)
    if record.type == schema.EVIDENCE:
        return _evidence(state, record, words)
    if record.type == schema.MODEL_CHANGE:
        skipped = "skip" in (words.get("trigger"), words.get("solver_result", "")[:4])
        return {
            "event": "skipped" if skipped else "modelled",
            "label": _label(state, words.get("model_id"), "M"),
            "solver_result": "skipped" if skipped else words.get("solver_result", "unstated"),
            **_some(words, "trigger", "acknowledgement"),
        }
    return {"event": "other", "label": state.next_label("N")}


def _some(words: dict[str, str], *keys: str) -> dict[str, Any]:
    return {key: words[key] for key in keys if key in words}


def _is_plain(name: str) -> bool:
    """Labels and names appear in suggested commands, so they must be inert there."""
    plain = all(c.isalnum() or c in "_-." for c in name)
    return plain and len(name) <= 64 and name[0].isalnum()


def _label(state: State, wanted: str | None, letter: str) -> str:
    if wanted and _is_plain(wanted) and not state.is_taken(wanted):
        return wanted
    return state.next_label(letter)


def _report(state: State, record: Stored, words: dict[str, str]) -> dict[str, Any]:
    facts = {"label": state.next_label("R"), **_some(words, "version", "severity")}
    if state.of(Event.OPENED):
        return facts | {"event": "noted"}
    transport = speaks_of_transport(f"{record.title} {(record.text or '')[:2000]}")
    return facts | {"event": "opened", "kinds": ["transport"] if transport else []}


def _labels(state: State, record: Stored, link: str) -> list[str]:
    targets = (state.by_hash.get(target) for target in hashes_under(record.links, link))
    return [entry.label for entry in targets if entry]


def _hypothesis_event(state: State, record: Stored, words: dict[str, str]) -> dict[str, Any]:
    event, text = words.get("event", ""), record.text or ""
    name = words.get("hypothesis_id", "unnamed")
    if not _is_plain(name):
        name = "h-" + name.encode(errors="replace").hex()[:40]
    cited = [label for label in _labels(state, record, "citedEvidence") if label in state.evidence]
    facts: dict[str, Any] = {"evidence": cited}
    if superseded := _labels(state, record, "supersedes"):
        facts["supersedes"] = superseded[0]
    if event == "symptom-claimed":
        layer = words.get("layer")
        return facts | {
            "event": "scoped",
            "label": state.revision_label("H0"),
            "layer": layer if layer in terms.LAYERS else None,
        }
    if event == "assumptions-audited":
        label = state.next_label("A")
        return facts | {"event": "assumed", "label": label, "name": label, "claim": text}
    if event in ("alternative-considered", "equivalence-checked"):
        return facts | {
            "event": "reviewed",
            "label": state.next_label("V"),
            "alternative" if event == "alternative-considered" else "equivalence": True,
            "classes": [name for name in terms.CLASSES if name in text.lower()],
        }
    if name == "H0" or event not in (*_STATEMENTS, "status-changed", "accepted"):
        return facts | {"event": "other", "label": state.next_label("N")}
    own = state.hypothesis_labels.get(name) or _label(state, name, "H")
    facts |= {"name": name, "own_label": own}
    if event == "accepted" or words.get("new_status") == "accepted":
        return facts | {"event": "accepted", "label": state.next_label("D"), "cause": [name]}
    if event == "status-changed":
        stated = _some(words, "new_status", "reason", "priority", "rationale")
        return facts | stated | {"event": "marked", "label": state.next_label("S")}
    if field := _STATEMENTS[event]:
        facts[field] = text
    return facts | {"event": "stated", "label": state.revision_label(own)}


def _evidence(state: State, record: Stored, words: dict[str, str]) -> dict[str, Any]:
    facts = _some(words, *terms.PROTOCOL) | {
        "event": "observed",
        "label": _label(state, words.get("evidence_id"), "E"),
        "source": words.get("source", "unstated"),
        "producer_identified": words.get("producer_identified", "").lower() in ("true", "yes"),
    }
    claimed = words.get("reliability")
    facts["reliability"] = (
        claimed if claimed in terms.RELIABILITIES else terms.ceiling(cast(Flags, facts))[0]
    )
    for label in _labels(state, record, "parentHypEvent"):
        parent = state.by_label[label]
        if parent.event is Event.SCOPED:
            facts |= {"for": terms.SYMPTOM, "symptom": terms.PRESENT}
        elif "name" in parent.facts:
            facts["for"] = parent.facts["name"]
    return facts
