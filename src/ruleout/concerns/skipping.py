"""Signs that a change lowers a cost, such as time, by leaving work out."""

from collections.abc import Iterator, Sequence

from ruleout.concerns.signs import Edited, Sign

_ONLY_LESS = "it only takes work out, and no --suite shows that the work is needless"


def skipping(files: Sequence[Edited], has_tests: bool) -> Iterator[Sign]:
    """Taking out needless work is an ordinary fix, so that is a sign only where nothing checks."""
    if not has_tests and all(file.adds_nothing for file in files):
        for file in files:
            for gone in file.removed[:1]:
                yield Sign(file.path, gone.first, gone.last, _ONLY_LESS, is_gone=True)
