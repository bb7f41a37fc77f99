"""What the records of an experiment, an accounting or a search state. This is stored format."""

from typing import Literal, NotRequired

from ruleout.case.payloads.parts import Hidden
from ruleout.quick_typing import TypedDict

Muting = Literal["test", "script", "assertion", "message", "exit"]


class SearchFacts(TypedDict):
    kind: str  # commits, values, lines or edits
    key: str  # equal for the same search of the same files, whose runs add up
    size: int  # how many items there are. They are numbered from 0, the oldest or first first
    trials: list[str]  # for each run, its commit or value, or the items left in, as `0-7,12`
    sequence: str  # for each run, the initial of what was seen
    looks: list[int]  # how often the probe had shown the symptom before, and how often not
    measure: NotRequired[str]
    readings: NotRequired[list[float]]  # with --measure: for each run, and 0 for a broken one
    ending: NotRequired[str]  # left out while the search is unfinished
    found: NotRequired[str]  # the items that it ended on
    aside: NotRequired[str]  # later commits that were run, on branches without the culprit
    name: NotRequired[str]  # of the hypothesis that is to prove them


class Searched(TypedDict):
    search: Hidden[SearchFacts]


class SearchedDetails(TypedDict, total=False):
    labels: Hidden[dict[str, str]]  # by number, for the items that a reader will ask about
    asked: Hidden[dict[str, str | bool | list[str]]]  # the call's arguments, to go on with


class SwitchFacts(TypedDict):
    """A hypothesis's change, less its commands and its patch, which are details."""

    digest: str  # an experiment counts only while this is unchanged
    kinds: list[str]  # the flags that gave it: edits, patch, revert, env, unset, args, do
    # or else what a search found: commit, value, lines
    paths: NotRequired[list[str]]
    tests: NotRequired[list[str]]  # those of the paths that are tests
    includes: NotRequired[list[str]]  # earlier names whose edits its patch holds too
    # The files of which the patch on record holds no line, with git's version before and after.
    in_git: NotRequired[dict[str, list[str]]]
    withheld: NotRequired[bool]  # it holds a secret or is too large, so the record lacks a part
    # Of a commit, in the files that show the symptom today: they are the `same` as its own, or its
    # lines are `left` in them, `partly` left, or `gone`.
    today: NotRequired[str]


class SwitchDetails(TypedDict, total=False):
    patch: str
    shrunk: bool  # a search found that it needs each of its parts
    revert: str  # the commit that the patch takes out
    subject: str  # of that commit. Like `diff` it is only shown, and is no part of the digest
    diff: Hidden[str]  # what a culprit changed
    env: dict[str, str]
    unset: list[str]
    args: str
    do: str
    undo: str
    # What a search found
    culprit: str  # the commit or the value of the side as it was
    before: str  # that of the changed side
    keep: list[str]  # paths that are as today at both commits
    hunks: str  # those of the culprit that the side as it was has, as `3-5,9`
    same_tests: bool  # both sides have the culprit's tests
    value_setup: str
    last_value: str  # for the set-up, on restoring
    in_file: str
    line_numbers: str  # as `3-5,9`
    taken_out: str  # the text of those lines, which is private
    file_digest: str  # of the whole file, by which a clone knows them


class ExperimentFacts(TypedDict):
    switches: dict[str, str]  # each name, with the digest of its change
    probe: str  # the key of the probe
    pool: str  # equal for the same changes on the same files, whose runs add up
    method: str
    sequence: str  # every run of the pool so far, one letter each
    looks: list[int]  # how often the probe had shown the symptom before, and how often not
    result: str
    below: NotRequired[float]
    measure: NotRequired[str]  # what the sides are compared by, if the probe has no threshold
    readings: NotRequired[list[float]]  # for each run, and 0 for a broken one
    today: NotRequired[bool]  # the sides are today's files, with and without a culprit's lines
    settled: NotRequired[bool]  # the time ran out, so runs that all agree may have a weaker bound
    unreached: NotRequired[bool]  # the probe read none of the switched files
    unchecked: NotRequired[bool]  # the call ended before it had looked for concerns
    neighbours: NotRequired[int]  # how many other tests ran with the change
    mutes: NotRequired[dict[str, Muting]]  # in version 2, in place of findings


class TriedDetails(TypedDict, total=False):
    values: dict[str, list[float]]  # of a numeric probe: each side's latest readings
    written: list[str]  # the files that the runs themselves wrote


class AccountingFacts(TypedDict):
    """A list is known by its digest, which is keyed so that nobody can test a guess against it."""

    name: str
    ids: str  # the list that this hypothesis predicts
    lists: list[str]  # the columns of the table: the symptom's list, then every prediction
    table: list[list[int]]  # see methods/accounting.py
    explained: int
    spared: int
    more: NotRequired[bool]  # the same call goes on to write another


class LaterFacts(TypedDict):
    """No id of the incident itself is counted."""

    name: str
    met: int  # the ids that met its condition
    hit: int  # those of them that were hit
