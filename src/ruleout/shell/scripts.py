"""The scripts that a command runs, so that editing one is known for editing the command."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from ruleout.hashing import digest
from ruleout.shell.commands import words_of

_INTERPRETER = r"(ba|da|z)?sh|source|\.|python[\d.]*|node|deno|bun|ruby|perl|php|Rscript"
_SUFFIX = r".*\.(sh|bash|zsh|py|[cm]?[jt]s|rb|pl|php|lua|R|go|sql|awk|sed|jq)"
_MOST_BYTES = 1024 * 1024


def scripts_digest(command: str, folder: str) -> str | None:
    """Sixteen hex digits for the scripts that the command names, or None if it names none.

    A script is a file that follows an interpreter, has a language's suffix, or starts with `#!`.
    What it imports or calls in turn is not followed. Data is left out, since that may well change.
    """
    texts = list(scripts_in(command, folder))
    return digest(b"\0".join(texts)).hex()[:16] if texts else None


def scripts_in(command: str, folder: str) -> Iterator[bytes]:
    words = words_of(command)
    for before, word in zip(["", *words], words, strict=False):
        if before == "cd":
            folder = os.path.join(folder, word)
        name = word.replace(".", "/") + ".py" if before == "-m" else word.partition("::")[0]
        path = os.path.join(folder, os.path.expanduser(name))
        if ">" in before or not os.path.isfile(path):
            continue
        is_named = re.fullmatch(_SUFFIX, name) or re.fullmatch(
            _INTERPRETER, os.path.basename(before)
        )
        # Opening some files, as under /proc, has effects of its own, so data is never opened.
        if is_named or os.access(path, os.X_OK):
            with suppress(OSError), open(path, "rb") as file:
                text = file.read(_MOST_BYTES)
                if is_named or text.startswith(b"#!"):
                    yield text
