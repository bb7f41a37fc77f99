"""What payloads are made of: the marks on their fields, and the tables inside them."""

from collections.abc import Mapping
from functools import cache
from types import GenericAlias
from typing import TYPE_CHECKING, Annotated, Any, NotRequired, TypeVar, get_args, get_origin

from ruleout.quick_typing import NamedTuple, TypedDict

T = TypeVar("T")

if TYPE_CHECKING:
    Hidden = Annotated[T, "hidden"]
else:

    class Hidden:
        """Only the code reads such a field, so `show` and the reports leave it out."""

        __class_getitem__ = classmethod(GenericAlias)


# The evidence and then the rules that something follows from.
StoredWhy = list[list[str]]
# An observation's label, with the candidates that it would exclude.
Exclusion = tuple[str, list[list[str]]]


class Field(NamedTuple):
    hidden: bool
    holds: type | None  # the payload type inside it
    depth: int  # how many lists or tables lie around that type


@cache
def fields_of(*payloads: type) -> dict[str, Field]:
    return {name: _field(hint) for p in payloads for name, hint in p.__annotations__.items()}


@cache
def _field(hint: Any) -> Field:
    origins: list[object] = []
    while arguments := get_args(hint):
        origins.append(get_origin(hint))
        hint = arguments[1] if origins[-1] is dict else arguments[0]
    holds = hint if TypedDict in getattr(hint, "__mro__", ()) else None
    return Field(Hidden in origins, holds, origins.count(list) + origins.count(dict))


@cache
def _nesting(*payloads: type) -> list[tuple[str, type, int]]:
    return [(name, f.holds, f.depth) for name, f in fields_of(*payloads).items() if f.holds]


def unknown_field(value: Mapping[str, Any], *payloads: type) -> str | None:
    """A field that the payload types do not declare, as a path such as `checks.retries`."""
    if not value.keys() <= fields_of(*payloads).keys():
        return min(value.keys() - fields_of(*payloads).keys())
    for name, inner, depth in _nesting(*payloads):
        if value.get(name) is not None:
            found = [value[name]]
            for _ in range(depth):
                found = [x for xs in found for x in (xs.values() if isinstance(xs, dict) else xs)]
            for each in found:
                if (path := unknown_field(each, inner)) is not None:
                    return f"{name}.{path}"
    return None


class HypothesisFacts(TypedDict):
    label: NotRequired[str]  # given as the model is recorded
    chain: str
    classes: list[str]
    negates: str | None
    predicts: dict[str, list[str]]
    falsifiers: list[str]
    never_alone: NotRequired[bool]
    derived: NotRequired[dict[str, list[str] | None]]


class AssumptionFacts(TypedDict):
    label: NotRequired[str]
    claim: str
    kind: str
    check: str | None
    holds: list[str]


class CheckFacts(TypedDict):
    source: str
    outcomes: list[str]
    signature: str
    outcomes_key: str
    command_key: NotRequired[str | None]
    cost: NotRequired[float]
    available: NotRequired[bool]
    purpose: NotRequired[str | None]
    otherwise: NotRequired[list[str] | None]


class SolverInputs(TypedDict):
    model: str
    strong: list[str]
    weak: list[str]
    set_aside: list[str]
    of_symptom: list[str]


class VerdictParts(TypedDict, total=False):
    """Each is stored only when it is not empty."""

    next: list[tuple[str, float]]
    inseparable: list[list[list[str]]]
    refuted: dict[str, StoredWhy]
    outside: dict[str, StoredWhy]
    weakened: dict[str, StoredWhy]
    unlisted_why: StoredWhy
    unlisted_checks: list[str]
    unlisted_assumed: bool  # only the model's own rules keep the unlisted cause out
    together: list[str]
    conflict: StoredWhy
    violated: list[str]
    scope: str
    hurried: bool
    weak: list[Exclusion]
    set_aside: list[Exclusion]


class Solved(VerdictParts):
    inputs: SolverInputs
    state: str
    candidates: list[list[str]]
    unlisted: bool


class Copied(TypedDict):
    """Where a record that came by a merge was first written. It keeps its time and its writer."""

    label: str
    record: str  # its hash there
    key: NotRequired[str]  # that signed the bundle in which it came
    mentions: NotRequired[dict[str, str]]  # the labels in its prose that are others here


class Found(TypedDict):
    """What a check found. Any check stores this shape, so a new one needs no record version."""

    kind: str  # a kind that this ruleout does not know still qualifies a verdict
    where: str
    why: str


class ReplayRow(TypedDict):
    replay: str
    production: str
    evidence: NotRequired[str]


class Reading(TypedDict, total=False):
    """What is public of an observation's output, so that later runs can be compared with it."""

    tests: list[int | None]  # how many ran, were skipped and failed
    failed: list[str]
    failures: list[list[str]]  # of each of those: its file, error type, place and spot
    unbuilt: list[str]
    stopped: bool
    unreadable: bool
    signature: list[list[str]]  # see `runners/signatures.py`
    errors: list[str]  # the types of the exceptions
    places: list[str]  # such as `cart.py:12`
    never_started: bool
    complained: bool  # on stderr
    nothing: bool  # it was blank, or its numbers were all zero
    same_as: str  # the start of the hash of the first record that printed the same
