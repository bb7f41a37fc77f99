"""The short cuts that start a command quickly give what the standard library would."""

import copy
import pickle
import random
import typing
from importlib.machinery import PathFinder

import pytest

import ruleout
from ruleout import quick_typing
from ruleout.cli.finding import OwnModules
from ruleout.cli.parsing import parse
from ruleout.command.arguments import parameters, plainly_given
from ruleout.command.catalog import OPS


class Quick(quick_typing.NamedTuple):
    name: str
    size: int = 1
    note: str | None = None


class Standard(typing.NamedTuple):
    name: str
    size: int = 1
    note: str | None = None


@pytest.mark.parametrize(
    "use",
    [
        lambda kind: kind("a"),
        lambda kind: kind("a", note="b").note,
        lambda kind: kind(size=2, name="a")._asdict(),
        lambda kind: kind._make(["a", 2, "b"])._replace(size=3),
        lambda kind: repr(kind("a")).removeprefix(kind.__name__),
        lambda kind: pickle.loads(pickle.dumps(copy.deepcopy(kind("a", 2)))).size,
        lambda kind: (kind._fields, kind._field_defaults, kind.__match_args__, hash(kind("a"))),
    ],
)
def test_a_quick_tuple_is_like_the_standard_one(use):
    assert use(Quick) == use(Standard)


@pytest.mark.parametrize("kind", [Quick, Standard])
@pytest.mark.parametrize(
    "misuse",
    [
        lambda kind: kind(),
        lambda kind: kind(size=2, note="b"),
        lambda kind: kind("a", name="b"),
        lambda kind: kind("a", 2, "b", "c"),
        lambda kind: kind("a", colour="b"),
        lambda kind: kind("a")._replace(colour="b"),
        lambda kind: setattr(kind("a"), "name", "b"),
    ],
)
def test_a_quick_tuple_refuses_what_the_standard_one_does(kind, misuse):
    with pytest.raises((TypeError, ValueError, AttributeError)):
        misuse(kind)


def test_a_quick_dictionary_inherits_its_fields_and_makes_a_plain_one():
    class Both(quick_typing.TypedDict("First", {"for": str}, total=False), total=False):
        size: int

    assert Both.__annotations__ == {"for": str, "size": int}
    assert type(made := Both(size=1)) is dict
    assert made == {"size": 1}


@pytest.mark.parametrize("name", ["ruleout.text", "ruleout.case", "ruleout.no_such"])
def test_a_module_is_found_where_python_finds_it(name):
    assert OwnModules.find_spec(name, ruleout.__path__) == PathFinder.find_spec(
        name, ruleout.__path__
    )


@pytest.mark.parametrize("op", OPS.values(), ids=OPS)
def test_a_plain_command_line_is_read_as_argparse_reads_it(op):
    dice, every = random.Random(op.name), parameters(op.function())
    defaults = {"_case": None} | {p.name: p.default for p in every}
    needed = [w for p in every if p.required for w in (f"--{p.public}", "x")[p.positional :]]
    pieces = [["a b"], [""], ["7"], ["-1"], ["--json"], ["--"], ["--case", "c"], ["-h"]]
    pieces += [[f"--{p.public}", *value] for p in every for value in ([], ["7"], ["--json"])]
    for _ in range(60):
        words = [w for piece in dice.choices(pieces, k=dice.randrange(3)) for w in piece]
        words = dice.choice([needed + words, words + needed, words])
        if (plain := plainly_given(op.function(), words)) is not None:
            assert defaults | plain == defaults | parse(op, words), words
