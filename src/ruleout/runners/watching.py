"""Getting the results of one run: from a runner's hook or report, or else from its output."""

import os
import re
import shlex
from binascii import crc32
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from typing import NamedTuple

from ruleout.runners import hooked, junit, selecting
from ruleout.runners.catalog import RUNNERS
from ruleout.runners.protocol import Asking, Runner
from ruleout.runners.results import Results, Test, joined
from ruleout.shell.commands import inner_script
from ruleout.shell.scripts import scripts_in
from ruleout.text import printable

_LONGEST_LINE = 2000
_QUOTED = r"""'[^']*'|"(?:[^"$`]|\$(?!\())*+\""""
_PIPE = r"(?<!\|)\|(?!\|| *tee\b)|(\$\(|`).*\btest\b|>(?!&)"


class Watch(NamedTuple):
    """Run `command` in `folder` with `environment` laid over your own, then ask for `results`."""

    command: str
    folder: str
    environment: Mapping[str, str | None]
    scratch: str
    report: str | None
    stale: junit.Stamps

    def results(self, stdout: Iterable[str], stderr: Iterable[str]) -> Results | None:
        """Each stream is given whole, in pieces that end at line ends. None if no runner spoke."""
        if self.report:
            return _placed(junit.read(self.report, self.folder, self.stale), self.folder)
        told = {runner: hooked.reported(self.scratch, runner.NAME) for runner in RUNNERS}
        others = [runner for runner, results in told.items() if results is None]
        parts = [*filter(None, told.values()), *_read(others, self.folder, stdout, stderr)]
        found = joined(parts)
        return found and _placed(found, self.folder)


@contextmanager
def watch(
    command: str,
    folder: str,
    environment: Mapping[str, str | None] | None = None,
    report: str | None = None,
    may_print: bool = True,
) -> Iterator[Watch]:
    """`report` is the value of `--junit`. Clear `may_print` if you read the output yourself."""
    from tempfile import TemporaryDirectory

    given = dict(environment or {})
    if report:
        yield Watch(command, folder, given, "", report, junit.stamps(report, folder))
        return
    may_print = may_print and not _is_piped(command, folder)
    whole = {name: value for name, value in (os.environ | given).items() if value is not None}
    with TemporaryDirectory(prefix="ruleout-", ignore_cleanup_errors=True) as scratch:
        for runner in RUNNERS:
            given |= runner.variables(Asking(whole, scratch, may_print))
        if may_print and "cargo" in command:
            command = selecting.telling(command, folder)
        if re.search(r"\b(pytest|unittest)\b", command):  # its own path would hide the hook
            path = f"PYTHONPATH={shlex.quote(hooked.HOOKS)}:"
            command = re.sub(r"(^|&& |^env )PYTHONPATH=(?=\S)", lambda at: at[1] + path, command)
        yield Watch(command, folder, given, scratch, None, {})


def _is_piped(command: str, folder: str) -> bool:
    """Whether the command reads its own output, or a script or makefile reads that of go test."""
    makefile = " sh Makefile" if re.search(r"\bmake\b", command) else ""
    lines = (
        os.fsdecode(line)
        for script in scripts_in(command + makefile, folder)
        for line in script.splitlines()
        if b"go test" in line
    )
    while inner := inner_script(command):
        command = inner[1]
    return any(re.search(_PIPE, re.sub(_QUOTED, "", text)) for text in (command, *lines))


def results_in(text: str) -> Results | None:
    """From output alone, such as a record's."""
    return joined(_read(RUNNERS, "", [text], []))


def _read(
    runners: Iterable[type[Runner]], folder: str, stdout: Iterable[str], stderr: Iterable[str]
) -> list[Results]:
    asleep = [runner(folder) for runner in runners]
    awake: list[Runner] = []
    for stream in (stderr, stdout):
        for chunk in stream:
            if 4 * chunk.count("\ufffd") > len(chunk):  # binary, in which any short sign occurs
                chunk = "\n".join(line for line in chunk.split("\n") if "\ufffd" not in line)
            awake += [reader for reader in asleep if any(sign in chunk for sign in reader.SIGNS)]
            asleep = [reader for reader in asleep if reader not in awake]
            for line in filter(str.strip, chunk.split("\n") if awake else ()):
                for reader in awake:
                    reader.read(line[:_LONGEST_LINE])
    return [found for reader in awake if (found := reader.results()) is not None]


def _placed(results: Results, folder: str) -> Results:
    """With paths that are the same in any checkout."""
    tops = (os.path.join(folder, ""), os.path.join(os.path.realpath(folder), ""))

    def relative(path: str) -> str:
        top = next((top for top in tops if path.startswith(top)), None)
        if top is None and os.path.isabs(path):
            return os.path.relpath(path, tops[1])
        return path.removeprefix(top or "")

    def placed(test: Test) -> Test:
        place = relative(test.place)
        if place.startswith("..") or "site-packages" in place:
            place = ""
        error = test.error if re.fullmatch(r"[A-Z]\w*|panic", test.error) else ""
        spot = place and _spot(os.path.join(folder, place))
        return Test(printable(test.name), test.result, relative(test.file), error, place, spot)

    tests = {test.name: test for test in map(placed, results.tests.values())}
    return results._replace(tests=tests, unbuilt=tuple(map(relative, results.unbuilt)))


def _spot(place: str) -> str:
    path, _, line = place.rpartition(":")
    if os.path.isfile(path):
        with suppress(OSError, ValueError, StopIteration), open(path, "rb") as file:
            source = next(islice(file, int(line) - 1, None))
            return f"{crc32(b''.join(source.split())) & 0xFFFF:04x}"
    return ""
