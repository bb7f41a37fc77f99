"""What a run says of its tests, whichever runner ran them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

PASSED, FAILED, SKIPPED = "passed", "failed", "skipped"
_WORSE = {PASSED: 0, SKIPPED: 1, FAILED: 2}
_JOINTS = ("::", " > ", ".", "/", "[")


class Test(NamedTuple):
    name: str  # the same in each run of a command, however lines move
    result: str  # an expected failure counts as skipped
    file: str = ""  # from the command's folder
    error: str = ""  # the type, never the message
    place: str = ""  # such as `shop/cart.py:12`
    spot: str = ""  # a digest of the source at that place, which stays when the line moves


class Results(NamedTuple):
    tests: Mapping[str, Test] = {}  # those that the runner named
    ran: int | None = None  # how many passed or failed; None where the runner does not say
    skipped: int = 0
    failures: int = 0
    unbuilt: tuple[str, ...] = ()  # files or packages that did not build, import or load
    stopped: bool = False  # it ended early, so some tests had no turn
    unreadable: str = ""  # why these results cannot be taken for a pass
    is_bare: bool = False  # a name may be a title alone, as in what an older ruleout stored

    def named(self, result: str) -> tuple[str, ...]:
        return tuple(name for name, test in self.tests.items() if test.result == result)

    @property
    def failed(self) -> tuple[str, ...]:
        return self.named(FAILED)

    @property
    def is_green(self) -> bool:
        return not (self.failures or self.failed or self.unbuilt or self.unreadable)

    @property
    def names_all(self) -> bool:
        """Whether a test that is not named surely did not run."""
        return self.ran is not None and len(self.named(PASSED)) + len(self.failed) >= self.ran

    def result_of(self, name: str, is_bare: bool = False) -> str | None:
        """Of a test, or of a group: a class whose set-up failed passes when its tests do."""
        if name in self.tests:
            return self.tests[name].result
        found = {test.result for test in self.tests.values() if is_within(test.name, name, is_bare)}
        return next((result for result in (FAILED, PASSED, SKIPPED) if result in found), None)


def is_within(name: str, group: str, is_bare: bool = False) -> bool:
    if name.startswith(group):
        return name == group or name.startswith(_JOINTS, len(group))
    return is_bare and name.endswith((f"::{group}", f" > {group}"))


def family(name: str) -> str:
    """What the parameters of one test share. In JavaScript they are a part of the title."""
    if " > " in name:
        file, _, title = name.rpartition(" > ")
        return f"{file} > {re.sub(r'(?<![#0-9A-Za-z_])[0-9]+', '0', title)}"
    return re.sub(r"(?<=[\w)])\[.*\]$", "", name)


def add(tests: dict[str, Test], test: Test) -> None:
    """A test that is reported twice, as for its tear-down, has the worse of its results."""
    known = tests.get(test.name)
    if known is None or _WORSE[test.result] > _WORSE[known.result]:
        tests[test.name] = test


def numbered(tests: Iterable[Test]) -> dict[str, Test]:
    """Tests of one title are told apart by their order."""
    seen: Counter[str] = Counter()
    found = {}
    for test in tests:
        seen[test.name] += 1
        name = test.name if seen[test.name] == 1 else f"{test.name} #{seen[test.name]}"
        found[name] = test._replace(name=name)
    return found


def unnumbered(name: str) -> str:
    return re.sub(r" #\d+$", "", name)


def of_all(tests: Mapping[str, Test], unbuilt: Iterable[str] = ()) -> Results:
    """For a runner that names every test."""
    counts = Counter(test.result for test in tests.values())
    ran = counts[PASSED] + counts[FAILED]
    return Results(tests, ran, counts[SKIPPED], counts[FAILED], tuple(dict.fromkeys(unbuilt)))


def joined(parts: list[Results]) -> Results | None:
    if len(parts) < 2:
        return parts[0] if parts else None
    tests: dict[str, Test] = {}
    for part in parts:
        for test in part.tests.values():
            add(tests, test)
    counts = [part.ran for part in parts if part.ran is not None]
    whole = Results(
        tests,
        sum(counts) if len(counts) == len(parts) else None,
        sum(part.skipped for part in parts),
        sum(part.failures for part in parts),
    )
    return (of_all(tests) if all(part.names_all for part in parts) and tests else whole)._replace(
        unbuilt=tuple(dict.fromkeys(name for part in parts for name in part.unbuilt)),
        stopped=any(part.stopped for part in parts),
        unreadable=next((part.unreadable for part in parts if part.unreadable), ""),
    )
