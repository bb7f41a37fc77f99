"""When a switch must wait for the clock.

A build that counts whole seconds notices a file only if it is dated a second after the last build.
Dating it at the coming second does that for free. But some tools object to a date ahead of the
clock, and some copy it to what they build, so for those each switch waits for that second.
"""

import os
import re
import time
from collections.abc import Container
from contextlib import suppress

from ruleout.shell.commands import paths_named

_MINDS_DATES = re.compile(
    r"""(?x) (?<![\w-]) ( [bcg]?make | ninja | meson | rsync | setup\.py | pip3?\ install
    | (cp|install)\ (-\S+\ )*(-[a-zA-Z]*[apu]|--preserve|--update|--archive)
    | (touch|date)\ -r | %Y ) \b"""
)
_SCRIPT_BYTES = 100_000
_NOT_BUILT = frozenset({".git", ".ruleout", "__pycache__", ".pytest_cache"})


def minds_dates(folder: str, commands: str) -> bool:
    """Whether these commands, or a shell script that they name, run such a tool."""
    texts = [commands]
    for place in paths_named(commands, folder):
        if os.path.isfile(place):
            with suppress(OSError), open(place, encoding="latin-1") as file:
                text = file.read(_SCRIPT_BYTES)
                if place.endswith("sh") or re.match(r"#!.*sh\b", text):
                    texts.append(re.sub(r"(?m)(^|\s)#.*", "", text))
    return any(map(_MINDS_DATES.search, texts))


def built_this_second(root: str, switched: Container[str], began: float) -> bool:
    """Whether the runs wrote a file in this second. The search ends when the second does."""
    second = int(time.time())
    since = max(second, began)
    for folder, folders, names in os.walk(root):
        folders[:] = set(folders) - _NOT_BUILT
        for place in (f"{folder}/{name}" for name in names):
            if time.time() >= second + 1:
                return False
            with suppress(OSError):
                if os.lstat(place).st_ctime >= since and place[len(root) + 1 :] not in switched:
                    return True
    return False
