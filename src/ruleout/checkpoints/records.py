"""Checkpoints and taints as ledger records. Stored chains depend on every name here."""

import json
from collections.abc import Sequence
from hashlib import sha256

from ruleout.checkpoints.tree import Basis, Checkpoint, Content, Json, Summary, Taint, same_words
from ruleout.errors import Unavailable
from ruleout.ledger import Record

VERSION = 1
PACKAGE_PREFIX = "checkpoints/"
CHECKPOINT = "Checkpoint"
TAINT = "CheckpointTaint"
TYPES: Json = {CHECKPOINT: {"links": {}}, TAINT: {"links": {}}}
ID_DIGITS = 16
REDACTED = "[redacted]"

# Keys for the ledger's index.
CHECKPOINT_KEY = "checkpoint"
TAINT_KEY = "checkpoint-taint"
IMPORTED_KEY = "checkpoint-imported"
CASE_KEY = "checkpoint-case:"
ID_KEY = "checkpoint-id:"  # imported checkpoints only: any other's id is its hash
TAINTED_KEY = "checkpoint-tainted:"


def assumption_key(assumption: str) -> str:
    """Hashed, because keys outlive a redaction."""
    digest = sha256(same_words(assumption).encode(errors="replace")).hexdigest()
    return f"checkpoint-assumes:{digest[:32]}"


def checkpoint_record(new: Checkpoint, after: Summary, firsts: Sequence[str]) -> tuple[str, Json]:
    """A record's text and attributes. `firsts` are assumptions that no untainted one has made."""
    keys = [CHECKPOINT_KEY, *dict.fromkeys(map(assumption_key, firsts))]
    own = {"sequence": new.sequence, "parent": new.parent, "confidence": new.confidence}
    if new.below != new.parent:
        own["below"] = new.below
    if new.decay:
        own["decay"] = new.decay
    optional: Json = {}
    if new.basis:
        optional["basis"] = new.basis._asdict()
        keys.append(CASE_KEY + new.basis.case)
    if new.id:
        optional |= {"id": new.id, "timestamp": new.timestamp}
        keys += [IMPORTED_KEY, ID_KEY + new.id]
    body = json.dumps(new.content._asdict(), ensure_ascii=False)
    label = f"C{after.checkpoints}"
    return _record(new.chain, label, "checkpoint", body, own | optional, after, keys)


def taint_record(chain: str, new: Taint, after: Summary) -> tuple[str, Json]:
    keys = [TAINT_KEY, *(TAINTED_KEY + one for one in new.ids)]
    own = {"timestamp": new.timestamp} if new.timestamp else {}
    return _record(chain, f"T{new.number}", "checkpoint-taint", new.reason, own, after, keys)


def _record(
    chain: str, label: str, event: str, body: str, own: Json, after: Summary, keys: list[str]
) -> tuple[str, Json]:
    common = {"v": VERSION, "event": event, "label": label, "after": after._asdict(), "keys": keys}
    return f"{PACKAGE_PREFIX}{chain} {label}\n{body}", {"ruleout": common | own}


def is_checkpoint(record: Record) -> bool:
    return record.own.get("event") == "checkpoint"


def id_of(record: Record) -> str:
    return _own(record).get("id") or f"cp_{record.record_sha256[:ID_DIGITS]}"


def summary_after(record: Record) -> Summary:
    summary = Summary(**_own(record)["after"])
    if is_checkpoint(record):  # it could not name itself, since its id comes from its hash
        return summary._replace(newest=id_of(record), valid=id_of(record))
    return summary


def read_checkpoint(record: Record) -> Checkpoint:
    own = _own(record)
    if record.text is None:
        content = Content(REDACTED, [], [], None, {}, {})
    else:
        content = Content(**json.loads(record.text.partition("\n")[2]))
    return Checkpoint(
        id=id_of(record),
        chain=record.work_package_id.removeprefix(PACKAGE_PREFIX),
        position=record.position,
        sequence=own["sequence"],
        timestamp=own.get("timestamp", record.created_at),
        parent=own["parent"],
        below=own.get("below", own["parent"]),
        confidence=own["confidence"],
        decay=own.get("decay", 0.0),
        basis=Basis(**own["basis"]) if "basis" in own else None,
        content=content,
    )


def read_taint(record: Record) -> Taint:
    own = _own(record)
    return Taint(
        number=own["after"]["taints"],
        timestamp=own.get("timestamp", record.created_at),
        reason=REDACTED if record.text is None else record.text.partition("\n")[2],
        ids=[key.removeprefix(TAINTED_KEY) for key in own["keys"] if key.startswith(TAINTED_KEY)],
    )


def _own(record: Record) -> Json:
    if (own := record.own)["v"] > VERSION:
        raise Unavailable(
            f"{record.work_package_id} holds checkpoints of format {own['v']}, and this version "
            f"reads up to format {VERSION}. Upgrade ruleout."
        )
    return own
