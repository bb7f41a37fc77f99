"""Where today's ruleout departs from a release on purpose, because users gain by it.

The tests here pass over a difference only if a row matches it. Each row quotes its entry in
CHANGELOG.md, which gives the upgrade step.
"""

import re
from typing import NamedTuple


class Break(NamedTuple):
    difference: str  # a pattern for the line in which a test here reports it
    entry: str  # words of its entry in CHANGELOG.md


BREAKS: list[Break] = [Break("At 95%.*With 95% confidence", "With 95% confidence")]


def unplanned(differences):
    return [one for one in differences if not any(re.search(b.difference, one) for b in BREAKS)]
