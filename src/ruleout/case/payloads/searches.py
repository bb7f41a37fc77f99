"""What the record of a search states. This is stored format."""

from typing import NotRequired, TypedDict

from ruleout.case.payloads.shapes import Hidden


class SearchFacts(TypedDict):
    kind: str  # commits, values, lines or edits
    key: str  # equal for the same search of the same files, whose runs add up
    size: int  # how many items there are. They are numbered from 0, the oldest or first first
    trials: list[str]  # for each run, its commit or value, or the items left in, as `0-7,12`
    sequence: str  # for each run, the initial of what was seen
    looks: list[int]  # how often the probe had shown the symptom before, and how often not
    ending: NotRequired[str]  # left out while the search is unfinished
    found: NotRequired[str]  # the items that it ended on
    aside: NotRequired[str]  # later commits that were run, on branches without the culprit
    name: NotRequired[str]  # of the hypothesis that is to prove them


class Searched(TypedDict):
    search: Hidden[SearchFacts]


class SearchedDetails(TypedDict, total=False):
    labels: Hidden[dict[str, str]]  # by number, for the items that a reader will ask about
    asked: Hidden[dict[str, str | bool | list[str]]]  # the call's arguments, to go on with
