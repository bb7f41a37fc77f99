"""Getting an observation's content, and reading what it shows."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from ruleout import limits
from ruleout.calls import call
from ruleout.case.payloads import Observed, ObservedDetails
from ruleout.errors import BadInput, Refused
from ruleout.masking import MARK
from ruleout.project import Project, mask, own_files, root
from ruleout.quick_typing import NamedTuple
from ruleout.shell.capture import capture, read_file
from ruleout.shell.commands import command_key
from ruleout.shell.output import keep
from ruleout.text import counted, listed, printable
from ruleout.worktree.git import head_commit

if TYPE_CHECKING:
    from ruleout.modelfile.doubts import Doubt
    from ruleout.modelfile.spec import CheckSpec
    from ruleout.shell.failures import Failure

Chunks = Callable[[], Iterable[str]]


class Gathered(NamedTuple):
    content: str
    details: ObservedDetails  # what `redact` can erase
    facts: Observed
    outcome: str | None = None
    problem: str = ""  # why it failed, or has no outcome

    def doubted(self, why: str) -> "Gathered":
        """The same, marked as doubtful. The reason that is given last is the one that is kept."""
        facts, details = self.facts | {"doubtful": True}, self.details | {"doubt": why}
        return self._replace(facts=facts, details=details)

    def undoubted(self) -> "Gathered":
        facts, details = self.facts.copy(), self.details.copy()
        if facts.pop("doubtful", None):
            del details["doubt"]
        return self._replace(facts=facts, details=details)


class Reader(NamedTuple):
    """What decides whether output counts, and which outcome it shows."""

    check: "CheckSpec | None"
    ok_exit: Sequence[int]

    def read(
        self,
        project: Project,
        got: Gathered,
        chunks: Chunks,
        code: int | None,
        errors: Chunks = tuple,
    ) -> Gathered:
        expected, outcome, problem = (None, 0, *self.ok_exit), None, ""
        if self.check:
            from ruleout.modelfile.outcomes import read_outcome

            check = self.check._replace(ok_exit=(*self.check.ok_exit, *self.ok_exit))
            expected += check.ok_exit
            outcome, problem, doubt, _ = read_outcome(check, chunks, code, errors)
            if outcome and (why := _doubt(project, got, check, doubt)):
                got = got.doubted(why)
        stated: Observed = {} if code is None else {"exit_code": code}
        if self.ok_exit:
            stated["ok_exit"] = list(self.ok_exit)
        got = got._replace(facts=got.facts | stated, outcome=outcome, problem=problem)
        if code in expected or outcome:
            return got
        hint = f"the command exited {code}."
        # A missing program or a failed part of a pipeline is never the expected result.
        last = got.details.get("stderr", "").rstrip().rpartition("\n")[2]
        if code not in (126, 127) and not last.startswith("ruleout:"):
            hint += f" If that is the expected result, add --ok-exit {code}."
            got = got._replace(details=got.details | {"could_be_ok": code})
        return _failed(got, problem or hint)


def _doubt(project: Project, got: Gathered, check: "CheckSpec", doubt: "Doubt | None") -> str:
    """A test runner is judged by its own summary: tests that pass log errors all the time."""
    said, tests = f"{got.content}\n{got.details.get('stderr', '')}", None
    if len(said.split(None, 1)) > 1:  # most checks answer in one word, and need no runner loaded
        from ruleout.runners.watching import results_in

        tests = results_in(said)
    asks = tests and (check.extract or re.search("(?i)no.test|skip", str(check.outcomes)))
    if tests and tests.ran == 0 and tests.is_green and not asks:
        return "it passed, and no test ran. Mend the command or, to ask that, use `extract`."
    if doubt is None or (tests and doubt.is_of_stderr):
        return ""
    return doubt.said(project._masker.mask_part)


def _failed(got: Gathered, problem: str) -> Gathered:
    # Blank output showed nobody anything, so a prediction that is made later is still timely.
    stated: Observed = {"failed": True}
    if not got.content.strip():
        stated["blank"] = True
    return got._replace(facts=got.facts | stated, problem=problem)


def _digested(project: Project, got: Gathered, chunks: Chunks) -> Gathered:
    """Masks are all alike, so masked output needs a digest to be compared with other output."""
    if MARK not in got.content:
        return got
    from ruleout.project.digests import Digests

    return got._replace(details=got.details | {"masked_digests": Digests(project).of([], chunks())})


def from_text(project: Project, text: str, reader: Reader, code: int | None) -> Gathered:
    if len(text) > limits.RECORD_TEXT_BYTES:
        raise BadInput(f"the text is over the limit of {limits.RECORD_TEXT_BYTES:,} bytes.")
    if text.strip() == "..." or not (text.strip() or reader.check or code is not None):
        raise BadInput("--text says nothing. Put what you saw there.")
    details: ObservedDetails = {"length": len(text.encode(errors="replace"))}
    got = _digested(project, Gathered(keep(text, project._masker), details, {}), lambda: [text])
    return reader.read(project, got, lambda: [text], code)


def from_file(project: Project, file: str, reader: Reader, code: int | None) -> Gathered:
    with own_files(project), read_file(file, project._masker) as got:
        name = mask(project, printable(os.path.relpath(file, root(project))))
        details: ObservedDetails = {"file": name, "length": got.length, "truncated": got.truncated}
        gathered = _digested(project, Gathered(got.stdout, details, {}), got.chunks)
        return reader.read(project, gathered, got.chunks, code)


def from_command(
    project: Project, command: str, folder: str, reader: Reader, seconds: float
) -> Gathered:
    shown = mask(project, printable(command))
    commit = head_commit(root(project))
    with own_files(project), capture(command, folder, project._masker, seconds) as ran:
        details: ObservedDetails = {
            "command": shown,
            "folder": printable(os.path.relpath(folder, root(project))),
            "seconds": ran.seconds,
            "commit": commit,
            "length": ran.length,
            "truncated": ran.truncated,
            "stderr": ran.stderr,
        }
        stated: Observed = {
            "captured": True,
            "command_key": command_key(shown),
            "exit_code": ran.exit_code,
        }
        got = _digested(project, Gathered(ran.stdout, details, stated), ran.chunks)
        if ran.timed_out:
            return _failed(got, f"the command ran past {seconds:g} s. Raise that with --timeout.")
        got = reader.read(project, got, ran.chunks, ran.exit_code, ran.errors)
        return _unless_unreached(got, ran.why, reader) if ran.why else got


def _unless_unreached(got: Gathered, why: "Failure", reader: Reader) -> Gathered:
    """A command that never reached its answer has failed, unless that is what was asked for.

    A check asks with an exit code that means nothing else, such as 139, or with a pattern that
    matched. An observation asks with --ok-exit, but a mistake in its command is no symptom.
    """
    from ruleout.shell.failures import MISTAKES

    code, check = got.facts["exit_code"], reader.check
    is_mistake = why.kind in MISTAKES and why.status != code
    if not got.facts.get("failed"):
        matched = check and got.outcome and "match" in check.outcomes[got.outcome].matchers
        is_named = why.status == code != 1
        if is_named or (not why.hidden and (matched or not (check or is_mistake))):
            return got
    elif not (why.hidden or is_mistake):
        return got  # its exit code says so already, with the way to allow it
    details = got.details.copy()
    details.pop("could_be_ok", None)
    return _failed(got._replace(outcome=None, details=details), str(why))


def with_outcome(got: Gathered, check: "CheckSpec", typed: str | None) -> Gathered:
    """Settle between the outcome that the content shows and the one that was typed."""
    if not (got.facts.get("captured") or got.facts.get("failed")):
        if typed is None and got.outcome is None:
            raise BadInput(
                f"the text does not show an outcome of {check.name}. Add --outcome, one of"
                f" {listed(check.outcomes)}."
            )
        return (got.undoubted() if typed else got)._replace(
            outcome=typed or got.outcome, problem=""
        )
    if typed in (None, got.outcome):
        return got
    is_judged_by_eye = not check.run and not any(o.matchers for o in check.outcomes.values())
    if got.outcome is None and is_judged_by_eye and not got.facts.get("failed"):
        return got._replace(outcome=typed, problem="", facts=got.facts | {"outcome_typed": True})
    shows = f"shows {got.outcome}" if got.outcome else f"has no outcome ({got.problem})"
    raise Refused(
        f"the output {shows}, and --outcome {typed} cannot override what was captured.",
        code="captured-outcome",
        remedy=call("observe", check=check.name, command="COMMAND").because("without --outcome"),
    )


def agreed(runs: Iterable[Gathered], earlier: Counter[str], needed: int) -> Gathered:
    """The last run, with the counts of all. It keeps its outcome if too many agree for luck."""
    shown: Counter[str] = Counter()
    doubted = None
    for got in runs:
        if got.outcome is None:
            break
        shown[got.outcome] += 1
        doubted = got if got.facts.get("doubtful") else doubted
        if len(earlier + shown) > 1:
            break
    if not shown:
        return got
    every = earlier + shown
    got = (doubted or got) if got.outcome else got
    got = got._replace(facts=got.facts | {"shown": dict(shown)})
    if len(every) > 1:
        counts = ", ".join(f"{outcome} in {count}" for outcome, count in every.most_common())
        problem = f"its runs disagree ({counts}), so it is as flaky as the symptom."
    elif got.outcome and every.total() < needed:
        problem = (
            f"the time ran out after {counted(every.total(), 'run')} that showed {got.outcome}."
            f" The symptom is flaky, so it takes {needed} to tell that from luck."
        )
    else:
        return got
    return got._replace(outcome=None, problem=problem)
