"""Where the checkpoints' picture of the world parts from the world."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ruleout.checkpoints.tree import Checkpoint, Json

_Path = tuple[str, ...]


class Difference(NamedTuple):
    checkpoint_id: str  # the earliest one that it contradicts
    kind: str  # "file" or "state"
    key: str  # a file's path, or a key of the external state, with dots between its levels
    expected: Any
    actual: Any  # for a file its SHA-256, or None if it is gone


def differences(
    live: Sequence[Checkpoint], actual: Json, digest: Callable[[str], str | None]
) -> list[Difference]:
    """Each contradiction, earliest checkpoint first. `digest` hashes a watched file as it is now.

    A pinned file must never change. State does change, so a key counts as contradicted only from
    the first wrong value after the last right one.
    """
    files: dict[str, Difference] = {}
    state: dict[_Path, Difference] = {}
    for checkpoint in live:
        for path, pinned in checkpoint.content.watched.items():
            if path not in files and (now := digest(path)) != pinned:
                files[path] = Difference(checkpoint.id, "file", path, pinned, now)
        for keys, expected, found in _pairs(checkpoint.content.external_state or {}, actual):
            if _equal(expected, found):
                for length in range(len(keys)):  # also where a whole level was wrong, as null
                    state.pop(keys[: length + 1], None)
            elif keys not in state:
                state[keys] = Difference(checkpoint.id, "state", ".".join(keys), expected, found)
    order = {checkpoint.id: index for index, checkpoint in enumerate(live)}
    return sorted([*files.values(), *state.values()], key=lambda one: order[one.checkpoint_id])


def not_compared(live: Sequence[Checkpoint], actual: Json) -> list[str]:
    """Keys that no checkpoint states. A misspelt one must not pass as agreement."""
    stated = {key for checkpoint in live for key in checkpoint.content.external_state or ()}
    return [key for key in actual if key not in stated]


def _pairs(expected: Json, actual: Json, above: _Path = ()) -> Iterator[tuple[_Path, Any, Any]]:
    for key, value in expected.items():
        if key not in actual:
            continue
        if value and actual[key] and isinstance(value, dict) and isinstance(actual[key], dict):
            yield from _pairs(value, actual[key], (*above, key))
        else:
            yield (*above, key), value, actual[key]


def _equal(left: Any, right: Any) -> bool:
    """As JSON sees it: 1 is 1.0, and is not true."""
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_equal, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_equal(left[k], right[k]) for k in left)
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)
