"""Where the checkpoints' picture of the world parts from the world."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from ruleout.checkpoints.documents import masked
from ruleout.checkpoints.hidden import Hidden, Keys, canonical, has_mask
from ruleout.checkpoints.tree import GONE, Checkpoint, Json


class Difference(NamedTuple):
    checkpoint_id: str  # the earliest one that it contradicts
    kind: str  # "file" or "state"
    key: str  # a file's path, or a key of the external state, with dots between its levels
    expected: Any
    actual: Any  # for a file its SHA-256, or None if it is gone


def compare(
    live: Sequence[Checkpoint], actual: Json, digest: Callable[[str], str | None], hidden: Hidden
) -> tuple[list[Difference], list[str]]:
    """Each contradiction, earliest checkpoint first, and the keys that could not be compared.

    `digest` hashes a watched file as it is now. A pinned file must never change. State does change,
    so a key counts as contradicted only from the first wrong value after the last right one.
    Neither a misspelt key nor a mask with no digest may pass as agreement.
    """
    mask = cache(hidden.mask)
    files: dict[str, Difference] = {}
    state: dict[Keys, Difference] = {}
    unknown: dict[Keys, None] = {}
    for checkpoint in live:
        for path, pinned in checkpoint.content.watched.items():
            if path not in files and ((now := digest(path)) or GONE) != pinned:
                files[path] = Difference(checkpoint.id, "file", path, pinned, now)
        for keys, expected, found in _pairs(checkpoint.content.external_state or {}, actual, mask):
            same: bool | None = _equal(expected, found)
            if has_mask([expected, found]) or tuple(map(mask, keys)) != keys:
                same = _same_behind_masks(checkpoint, keys, expected, found, hidden)
            unknown.pop(keys, None)
            if same is None:
                unknown[keys] = None
            if same is not False:
                for length in range(len(keys)):  # also where a whole level was wrong, as null
                    state.pop(keys[: length + 1], None)
            elif keys not in state:
                key, shown = ".".join(map(mask, keys)), masked(found, mask, keys[-1])
                state[keys] = Difference(checkpoint.id, "state", key, expected, shown)
    order = {checkpoint.id: index for index, checkpoint in enumerate(live)}
    ordered = sorted([*files.values(), *state.values()], key=lambda one: order[one.checkpoint_id])
    stated = {key for checkpoint in live for key in checkpoint.content.external_state or ()}
    unstated = [(key,) for key in actual if key not in stated and mask(key) not in stated]
    return ordered, [".".join(map(mask, keys)) for keys in (*unstated, *unknown)]


def _same_behind_masks(
    checkpoint: Checkpoint, keys: Keys, expected: Any, found: Any, hidden: Hidden
) -> bool | None:
    same = hidden.same_value(checkpoint, keys, found)
    if same is None and tuple(map(hidden.mask, keys)) == keys:
        return None if _may_be(expected, found, hidden.mask) else False
    return same


def _may_be(expected: Any, found: Any, mask: Callable[[str], str]) -> bool:
    """Whether all that is not masked agrees."""
    if isinstance(expected, list) and isinstance(found, list):
        pairs = zip(expected, found, strict=False)
        return len(expected) == len(found) and all(_may_be(*pair, mask) for pair in pairs)
    if isinstance(expected, dict) and isinstance(found, dict):
        shared = [_may_be(left, right, mask) for _, left, right in _pairs(expected, found, mask)]
        return len(expected) == len(found) <= len(shared) and all(shared)
    if "[masked:secret]" in (expected, found):  # a whole value, masked for its key
        return all(type(one) in (str, int) for one in (expected, found))
    if isinstance(expected, str) and isinstance(found, str):
        return mask(expected) == mask(found)
    return _equal(expected, found)


def _pairs(
    expected: Json, actual: Json, mask: Callable[[str], str], above: Keys = ()
) -> Iterator[tuple[Keys, Any, Any]]:
    for name, value in expected.items():
        keys = [key for key in actual if mask(key) == name] if has_mask(name) else [name]
        for key in filter(actual.__contains__, keys):
            if value and actual[key] and isinstance(value, dict) and isinstance(actual[key], dict):
                yield from _pairs(value, actual[key], mask, (*above, key))
            else:
                yield (*above, key), value, actual[key]


def _equal(left: Any, right: Any) -> bool:
    return canonical(left) == canonical(right)
