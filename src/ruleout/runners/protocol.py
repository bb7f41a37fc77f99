"""What a module must offer to add a runner. It then needs a row in `catalog.py`."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ruleout.runners.invocations import Invocation
from ruleout.runners.results import FAILED, Results, Test


class Asking(NamedTuple):
    """A run that is about to start."""

    environment: Mapping[str, str]  # all of it
    scratch: str  # a folder outside the tree, which lasts as long as the run
    may_print: bool  # nothing but ruleout reads the output, so a runner may be made to say more


class Runner:
    """An instance reads the output of one run. The rest needs no instance.

    A rewriting gives the new arguments, or None where it cannot be done safely. It may select more
    tests than were asked for, and never fewer.
    """

    NAME = ""  # what its hook, if it has one, calls itself
    PROGRAM = ""  # a pattern for the end of the words that start it
    SIGNS: tuple[str, ...] = ()  # output is passed over until it holds one of these

    def __init__(self, folder: str):
        self.folder = folder
        self.tests: dict[str, Test] = {}
        self.unbuilt: dict[str, None] = {}
        self.counts: Counter[str] = Counter()
        self.spoke = False
        self.stopped = False

    def read(self, line: str) -> None:
        """Take the next line that is not blank. All of stderr comes before stdout."""
        raise NotImplementedError

    def results(self) -> Results | None:
        """None if this runner did not speak. By default, from what `count` was given."""
        if not self.spoke:
            return None
        counts = self.counts
        failures = counts["failed"] + counts["error"] + counts["errors"]
        skipped = sum(counts[word] for word in ("skipped", "ignored", "xfailed", "todo"))
        ran = counts["passed"] + counts["xpassed"] + failures
        return Results(self.tests, ran, skipped, failures, tuple(self.unbuilt), self.stopped)

    def count(self, summary: str) -> None:
        """Most runners end with a line such as `1 failed, 8 passed`."""
        self.spoke = True
        for number, word in re.findall(r"(\d{1,9}) ([a-z]+)", summary):
            self.counts[word] += int(number)

    def explain(self, name: str, error: str = "", place: str = "") -> None:
        """Note how a test failed. What is said first stands."""
        if (test := self.tests.get(name)) and test.result == FAILED:
            self.tests[name] = test._replace(error=test.error or error, place=test.place or place)

    @staticmethod
    def variables(asking: Asking) -> dict[str, str]:
        """What makes it report each test, even under a wrapper. It is set for every command."""
        return {}

    @staticmethod
    def telling(call: Invocation) -> list[str] | None:
        """Have it name each test, where no variable can."""
        return None

    @staticmethod
    def only(call: Invocation, tests: Sequence[Test]) -> list[str] | None:
        return None

    @staticmethod
    def only_files(call: Invocation, files: Sequence[str]) -> list[str] | None:
        return None

    @classmethod
    def neighbours(cls, call: Invocation, tests: Sequence[Test]) -> list[str] | None:
        files = sorted({test.file for test in tests})
        return cls.only_files(call, files) if all(files) else None

    @staticmethod
    def keep_going(call: Invocation) -> list[str] | None:
        return None
