"""Running the case's probe, as often as an experiment needs, with no record of a single run."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ruleout import limits
from ruleout.errors import BadInput
from ruleout.methods.experiment import Seen
from ruleout.modelfile.doubts import Doubt
from ruleout.project import Project, location, mask, root, state_folder, trees_folder
from ruleout.runners.results import Results
from ruleout.runners.watching import watch
from ruleout.running.definitions import FAILS, Definition
from ruleout.running.reading import Reader
from ruleout.running.showing import Showing
from ruleout.shell import listing, trial
from ruleout.shell.arguments import with_words
from ruleout.shell.capture import Captured, captured
from ruleout.shell.commands import query_in
from ruleout.text import clip, counted, printable

if TYPE_CHECKING:
    from ruleout.worktree.tree import Tree

Environment = Mapping[str, str | None]  # laid over the caller's; None unsets
_AS_IT_IS: Environment = {}
_EXCERPT_BYTES = 1500
_SAMPLES = 3


class Run(NamedTuple):
    """Its texts are masked: the output only when asked for, as that costs more than a run."""

    seen: Seen
    value: float | None  # the number, the seconds, or how many ids
    why: str  # it is broken
    doubt: str  # another fair reading would differ
    seconds: float
    excerpt: Callable[[], str]  # the end of the output
    kept: Callable[[], Captured]  # what a record may hold of it
    ids: Sequence[str] = ()  # all that a `--lists` probe printed. These are not masked
    exit_code: int | None = None
    tests: Results | None = None  # nor are these
    exports: Sequence[str] = ()  # the files that a query read


class Runner:
    """Runs a probe, which need not be on record yet."""

    def __init__(self, project: Project, definition: Definition, first: Showing | None):
        self.project = project
        self.definition = definition
        self.command = definition.command
        self.setup = definition.setup
        self.seconds = definition.timeout
        self.folder = os.path.normpath(os.path.join(root(project), definition.folder))
        self._reader = Reader(definition, first)
        self.threshold: float | None = None  # for --measure, once both sides are known

    def run_setup(self, environment: Environment = _AS_IT_IS) -> str:
        """Why the set-up failed. Nothing if it went well, or if there is none."""
        problem = self.setup and self.prepare(self.setup, environment)
        return f"the set-up {problem}" if problem else ""

    def prepare(self, command: str, environment: Environment = _AS_IT_IS) -> str:
        """Run a command that builds or restarts something. Says how it failed, if it did."""
        with trial.run(
            trial.Trial(command, self.folder, limits.SETUP_SECONDS, environment, prepares=True)
        ) as ran:
            if not ran.exit_code:
                return ""
            got = captured(ran, self.project._masker)
        return f"exited {got.exit_code}: {clip(_end(got, 300), 300) or 'it said nothing'}"

    def run(
        self, environment: Environment = _AS_IT_IS, args: str = "", seconds: float | None = None
    ) -> Run:
        """Run it once. `seconds` can only shorten the probe's own time limit."""
        if query := query_in(self.command):
            return self._queried(query)
        limit = self.seconds
        is_cut_short = seconds is not None and seconds < limit
        command = with_words(self.command, args) if args else self.command
        lists = self.definition.how == "lists"
        limit, may_print = min(limit, seconds or limit), self.definition.how in (FAILS, "exit")
        usage = None
        if self.definition.measure in ("cpu", "memory"):
            from ruleout.shell.usage import Usage

            usage = Usage(watches_memory=self.definition.measure == "memory")
        with (
            watch(command, self.folder, environment, self.definition.junit, may_print) as watched,
            trial.run(
                trial.Trial(
                    watched.command,
                    self.folder,
                    limit,
                    watched.environment,
                    lists=lists,
                    usage=usage,
                )
            ) as ran,
        ):
            tests = None if lists else watched.results(ran.chunks(), ran.errors())
            reading = self._reader.read(ran, tests, args, usage)
        if self.threshold and reading.value is not None and reading.value < self.threshold:
            reading = reading._replace(seen=Seen.ABSENT)
        if ran.timed_out and is_cut_short:  # this is not the hang that the probe looks for
            reading = reading._replace(seen=Seen.BROKEN, why=f"it was {ran.remark}", value=None)

        why, doubt = reading.why, reading.doubt or ""
        if isinstance(doubt, Doubt):
            doubt = doubt.said(self.project._masker.mask_part, of_probe=True)
        if lists:
            why, doubt = (listing.veiled(s, reading.ids, ran.remark) for s in (why, doubt))

        def kept() -> Captured:
            got = captured(ran, self.project._masker)
            if not lists:
                return got
            said = listing.veiled("\n".join(got.stderr.splitlines()[-3:]), reading.ids, ran.remark)
            return got._replace(
                stdout=_listing(self.project, reading.ids), stderr=said, truncated=False
            )

        return Run(
            reading.seen,
            reading.value,
            self._shown(why),
            self._shown(doubt),
            ran.seconds,
            lambda: _end(kept(), _EXCERPT_BYTES),
            kept,
            reading.ids,
            ran.exit_code,
            tests,
        )

    def _queried(self, query: str) -> Run:
        from ruleout.tables import exports

        start, ids, read = time.monotonic(), [], []
        try:
            ids, read = (
                exports.ids_of(query, self.folder, self.seconds),
                exports.described(query, self.folder),
            )
            why = "it selects NULL, for a row that has no id. Leave those out." * ("" in ids)
        except BadInput as error:
            why = self._shown(error.message)
        seconds, said = round(time.monotonic() - start, 3), _listing(self.project, ids)
        kept = Captured(2 * bool(why), False, seconds, said, "", len(said), False, lambda: iter(()))
        seen = Seen.BROKEN if why else Seen.PRESENT if ids else Seen.ABSENT
        run = Run(seen, len(ids), why, "", seconds, lambda: said, lambda: kept, ids, kept.exit_code)
        return run._replace(exports=[self._shown(one) for one in read])

    def _shown(self, text: str) -> str:
        return text and clip(mask(self.project, printable(text)), 400)


def tree_of(project: Project) -> "Tree":
    """This worktree's files, to take snapshots of and to switch."""
    from ruleout.worktree.tree import Tree

    state_folder(project, create=True)
    stores = [place for place in [location(project)] if "://" not in place]
    return Tree(root(project), trees_folder(project), stores)


def _end(got: Captured, most: int) -> str:
    said = "\n".join(filter(None, (got.stdout.rstrip(), got.stderr.rstrip())))
    return said if len(said) <= most else said[-most:].split("\n", 1)[-1]


def _listing(project: Project, ids: Sequence[str]) -> str:
    if not ids:
        return "no ids\n"
    first = list(dict.fromkeys(ids[:100]))[:_SAMPLES]
    samples = ", ".join(listing.obscured(mask(project, id)) for id in first)
    return f"{counted(len(ids), 'id')}, such as {samples}\n"
