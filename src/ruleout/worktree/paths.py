"""What a path's name says: whether it is a test, and whether it stays inside the tree."""

import re
from collections.abc import Iterable, Iterator

from ruleout.errors import BadInput

_TEST = re.compile(
    r"""(?x)
    (^|/)( [Tt]ests? | spec | testdata | __tests__ | __snapshots__ | __mocks__ | __fixtures__
         | src/(\w+Test|testFixtures) )/
    | (^|/)( test_[^/]*\.(py|rb|c|cc|cpp) | tests?\.(py|rs) | conftest\.py
           | Test[A-Z][^/]*\.(java|kt) | (jest|vitest)\.setup\.\w+ | setupTests\.\w+ )$
    | ( _test\.(py|go|rb|rs|c|cc|cpp|exs) | _tests\.(py|rs) | _spec\.rb | \.snap
      | \.(test|spec)\.[cm]?[jt]sx? | (Tests?|TestCase|[a-z0-9]IT)\.(java|kt|scala|groovy|cs) )$
    """
)


def is_test(path: str) -> bool:
    """Whether the usual test runners would take this for a test, or for a test's data."""
    return _TEST.search(path) is not None


def checked(path: str) -> str:
    """The path, if it names a file in the worktree and outside git's own folder."""
    if "\0" in path or any(part.lower() in ("", ".", "..", ".git") for part in path.split("/")):
        raise BadInput(
            f"the path {path!r} leaves the worktree or enters .git. "
            "Give paths from the worktree's root."
        )
    return path


def parents(path: str) -> Iterator[str]:
    """`a/b`, then `a`, for `a/b/c`."""
    while path := path.rpartition("/")[0]:
        yield path


def within(path: str, places: Iterable[str]) -> bool:
    """Whether the path is one of these files, or lies in one of these folders."""
    tidy = (place.removeprefix("./").rstrip("/") for place in places)
    return any(place in ("", ".", path) or path.startswith(f"{place}/") for place in tidy)
