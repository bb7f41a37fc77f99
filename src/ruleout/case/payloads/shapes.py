"""The mark that a payload's field can carry, and a payload's type read at run time."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin, is_typeddict

T = TypeVar("T")
_HIDDEN = "hidden"

# Only the code reads it, so `show` and the reports leave it out.
Hidden = Annotated[T, _HIDDEN]


class Field(NamedTuple):
    hidden: bool
    holds: type | None  # the payload type inside it
    depth: int  # how many lists or tables lie around that type


@cache
def fields_of(*payloads: type) -> dict[str, Field]:
    return {name: _field(hint) for p in payloads for name, hint in p.__annotations__.items()}


@cache
def _field(hint: Any) -> Field:
    marks: list[object] = []
    depth = 0
    while arguments := get_args(hint):
        origin = get_origin(hint)
        if origin is Annotated:
            marks += arguments[1:]
        elif origin in (list, dict):
            depth += 1
        hint = arguments[1] if origin is dict else arguments[0]
    return Field(_HIDDEN in marks, hint if is_typeddict(hint) else None, depth)


@cache
def _nesting(*payloads: type) -> list[tuple[str, type, int]]:
    return [(name, f.holds, f.depth) for name, f in fields_of(*payloads).items() if f.holds]


def _tables(
    value: Mapping[str, Any], payloads: tuple[type, ...], path: str = ""
) -> Iterator[tuple[str, Mapping[str, Any], dict[str, Field]]]:
    """The value and each payload inside it, with the path to it and the fields that it may have."""
    yield path, value, fields_of(*payloads)
    for name, inner, depth in _nesting(*payloads):
        if value.get(name) is not None:
            found = [value[name]]
            for _ in range(depth):
                found = [x for xs in found for x in (xs.values() if isinstance(xs, dict) else xs)]
            for each in found:
                yield from _tables(each, (inner,), f"{path}{name}.")


def unknown_field(value: Mapping[str, Any], *payloads: type) -> str | None:
    """A field that the payload types do not declare, as a path such as `checks.retries`."""
    for path, table, known in _tables(value, payloads):
        if not table.keys() <= known.keys():
            return path + min(table.keys() - known.keys())
    return None
