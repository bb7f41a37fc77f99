"""A checkpoint in its public JSON shape: written for replies and views, and read for an import."""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NoReturn

from ruleout import limits
from ruleout.checkpoints.tree import MAIN_CHAIN, Checkpoint, Content, Json, Taint
from ruleout.confidence import parse_decay, parse_number, probability
from ruleout.errors import BadInput
from ruleout.text import clip


def document(checkpoint: Checkpoint, taint: Taint | None) -> Json:
    """The keys after the published ones appear only where they say something."""
    content, basis, extra = checkpoint.content, checkpoint.basis, dict(checkpoint.content.extra)
    external = content.external_state
    if external is None:
        external = {"predictions_made": [], "irreversible_actions": []}
    published = {
        "checkpoint_id": checkpoint.id,
        "timestamp": checkpoint.timestamp,
        "sequence_number": checkpoint.sequence,
        "parent_checkpoint": checkpoint.parent,
        "state": {
            "task_description": content.task,
            "reasoning_chain": content.reasoning,
            "confidence_score": checkpoint.confidence,
            "assumptions": content.assumptions,
            **extra.pop("state", {}),
        },
        "external_state": external,
        "tainted": taint is not None,
        "taint_reason": taint and taint.reason,
        "taint_timestamp": taint and taint.timestamp,
    }
    optional = {
        "chain": checkpoint.chain != MAIN_CHAIN and checkpoint.chain,
        "decay": checkpoint.decay and f"{checkpoint.decay * 3600:.12g}/hour",
        "watched": content.watched,
        "case": basis and basis.case,
        "rests_on": basis and list(basis.named.values()),
    }
    return published | extra | {key: value for key, value in optional.items() if value}


def from_document(given: Json, chain: str) -> tuple[Checkpoint, Taint | None]:
    """What a checkpoint file says. Keys that mean nothing here are kept, in `Content.extra`."""
    rest = dict(given)
    state = dict(_take(rest, "state", dict))
    own_id = _take(rest, "checkpoint_id", str)
    # The id becomes a file's name.
    if not re.fullmatch(r"cp_[A-Za-z0-9_.-]{1,100}", own_id):
        raise BadInput(f"checkpoint_id is {clip(own_id, 60)!r}, not cp_ and letters or digits.")
    timestamp = _take(rest, "timestamp", str)
    moment(timestamp)
    score = parse_number(str(_take(state, "confidence_score", int, float, str)), "confidence_score")
    decay = _take(rest, "decay", str, default="")
    content = Content(
        task=_take(state, "task_description", str),
        reasoning=_strings(state, "reasoning_chain"),
        assumptions=_strings(state, "assumptions"),
        external_state=_take(rest, "external_state", dict, default={}),
        watched=_take(rest, "watched", dict, default={}),
        extra={},
    )
    checkpoint = Checkpoint(
        id=own_id,
        chain=_take(rest, "chain", str, default=chain),
        position=0,
        sequence=_sequence(rest),
        timestamp=timestamp,
        parent=_take(rest, "parent_checkpoint", str, default="") or None,
        below=None,
        confidence=probability(score, "confidence_score"),
        decay=parse_decay(decay) if decay else 0.0,
        basis=None,
        content=content,
    )
    tainted = _take(rest, "tainted", bool, default=False)
    reason = _take(rest, "taint_reason", str, default="")
    taint = Taint(0, _take(rest, "taint_timestamp", str, default=""), reason, [own_id])
    content.extra.update(rest | ({"state": state} if state else {}))
    return checkpoint, taint if tainted else None


def moment(timestamp: str) -> datetime:
    """The time in UTC, which is also what a time with no zone is taken to be."""
    try:
        found = datetime.fromisoformat(timestamp)
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise BadInput(f"timestamp is {clip(timestamp, 60)!r}, not an ISO 8601 time.") from None


def parse_object(given: object, what: str) -> Json:
    """A JSON object, from its text or from a Python value, that will read back the same."""
    try:
        text = given.removeprefix("\ufeff") if isinstance(given, str) else json.dumps(given)
        value = json.loads(text, object_pairs_hook=_no_repeats, parse_constant=_no_constants)
        json.dumps(value, allow_nan=False)  # 1e999 reads as infinity
    except RecursionError:
        raise _too_deep(what) from None
    except (ValueError, TypeError) as error:
        raise BadInput(f"{what} is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise BadInput(f'{what} must be a JSON object, such as {{"balance": 100}}.')
    if limits.is_too_deep(value):
        raise _too_deep(what)
    return value


def masked(value: Any, mask: Callable[[str], str], name: str = "") -> Any:
    """A JSON value without its secrets, those known only by their key included."""
    if isinstance(value, dict):
        return {mask(key): masked(inner, mask, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [masked(inner, mask, name) for inner in value]
    if isinstance(value, str) and (safe := mask(value)) != value:
        return safe
    if not name or not isinstance(value, str | int):
        return value
    pair = json.dumps({mask(name): value}, ensure_ascii=False)
    return value if mask(pair) == pair else "[masked:secret]"


def _take(source: Json, key: str, *kinds: type, default: Any = None) -> Any:
    value = source.pop(key, None)
    if value is None and default is None:
        raise BadInput(f"{key} is missing.")
    if value is not None and type(value) not in kinds:
        wanted = {dict: "an object", list: "a list", str: "a string", bool: "true or false"}
        raise BadInput(f"{key} must be {wanted.get(kinds[0], 'a number')}.")
    return default if value is None else value


def _sequence(source: Json) -> int:
    digits = str(_take(source, "sequence_number", int, float, str)).strip().removesuffix(".0")
    if not digits.isdecimal() or len(digits) > 15:
        raise BadInput(f"sequence_number is {clip(digits, 60)}, not a whole number from 0 up.")
    return int(digits)


def _strings(source: Json, key: str) -> list[str]:
    listed = _take(source, key, list, default=[])
    return [one if isinstance(one, str) else json.dumps(one, ensure_ascii=False) for one in listed]


def _no_repeats(pairs: list[tuple[str, Any]]) -> Json:
    found: Json = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise ValueError(f"the key {clip(key, 60)!r} has two values")
    return found


def _no_constants(name: str) -> NoReturn:
    raise ValueError(f"JSON has no {name}")


def _too_deep(what: str) -> BadInput:
    return BadInput(f"{what} is nested past the limit of {limits.NESTING_DEPTH} levels.")
