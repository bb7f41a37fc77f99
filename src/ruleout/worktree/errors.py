"""The failures of switching that a caller may want to tell apart."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ruleout.errors import BadInput, Conflict, Unavailable
from ruleout.text import listed


class DoesNotApply(BadInput):
    """The files are no longer as a patch or a commit expects them."""

    code = "does-not-apply"


class InTheWay(BadInput):
    """Files that git does not track stand where others must go."""

    code = "in-the-way"

    def __init__(self, paths: Iterable[str]):
        self.paths = sorted(paths)
        super().__init__(f"untracked files are in the way: {listed(self.paths)}. Move them.")


class EditedMeanwhile(Conflict):
    """Something else wrote to a file while it was switched."""

    code = "edited-meanwhile"


@contextmanager
def disk_errors(doing: str, kind: type[Exception] = OSError) -> Iterator[None]:
    try:
        yield
    except (OSError, kind) as error:
        raise Unavailable(
            f"cannot {doing}: {error}. Check the free space and the permissions."
        ) from None
