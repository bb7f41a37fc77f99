"""Signs that a change lowers a cost, such as time, by leaving work out."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ruleout.concerns.signs import Edited, Sign

_LEAVES = ("return", "continue", "break", "exit")
_LABELS = ("case", "default", "function", "}", ";")  # these may follow a `return`
_ONLY_LESS = "it only takes work out, and no --suite shows that the work is needless"


def skipping(files: Sequence[Edited], has_tests: bool) -> Iterator[Sign]:
    """Taking out needless work is an ordinary fix, so that is a sign only where nothing checks."""
    for file in files:
        added = {id(statement) for statement, _ in file.added()}
        for one, after in pairwise(file.new):
            leaves = one.words[0] in _LEAVES and not {"if", "unless", "{"} & {*one.words}
            is_dead = after.indent == one.indent and after.words[0] not in _LABELS
            if id(one) in added and leaves and is_dead:
                yield Sign(file.path, one.first, one.last, "it always leaves before the work")
    if not has_tests and all(file.adds_nothing for file in files):
        for file in files:
            for gone in file.removed[:1]:
                yield Sign(file.path, gone.first, gone.last, _ONLY_LESS, is_gone=True)
