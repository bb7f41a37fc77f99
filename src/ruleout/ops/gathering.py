"""Getting an observation's content, and reading what it shows."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ruleout import limits
from ruleout.case import facts
from ruleout.case.readings import confirmations, disturbances
from ruleout.case.state import State
from ruleout.case.vocabulary import ABSENT, PRESENT, UNCLEAR
from ruleout.errors import BadInput, Refused
from ruleout.ops.project import Project, mask, root
from ruleout.probes.capture import capture, command_key, keep, read_file
from ruleout.probes.git import head_commit
from ruleout.text import listed, printable

if TYPE_CHECKING:
    from ruleout.diagnosis.model import Check

Json = dict[str, Any]


class Gathered(NamedTuple):
    content: str
    details: Json  # what `redact` can erase
    facts: Json
    outcome: str | None = None
    problem: str = ""  # why it failed, or has no outcome


def _read(
    check: "Check | None", chunks: Callable[[], Iterable[str]], exit_code: int | None
) -> tuple[str | None, str]:
    if check is None:
        return None, ""
    from ruleout.diagnosis.outcomes import read_outcome

    return read_outcome(check, chunks, exit_code)


def from_text(project: Project, text: str, check: "Check | None") -> Gathered:
    if len(text) > limits.RECORD_TEXT_BYTES:
        raise BadInput(f"the text is over the limit of {limits.RECORD_TEXT_BYTES:,} bytes.")
    if text.strip() == "..." or not (text.strip() or check):
        raise BadInput("--text says nothing. Put what you saw there.")
    details = {"length": len(text.encode(errors="replace"))}
    return Gathered(keep(text, project._masker), details, {}, *_read(check, lambda: [text], None))


def from_file(project: Project, file: str, check: "Check | None") -> Gathered:
    with read_file(file, project._masker) as got:
        name = mask(project, printable(os.path.relpath(file, root(project))))
        details = {"file": name, "length": got.length, "truncated": got.truncated}
        return Gathered(got.stdout, details, {}, *_read(check, got.chunks, None))


def from_command(
    project: Project,
    command: str,
    folder: str,
    check: "Check | None",
    ok_exit: Sequence[int],
    seconds: float,
) -> Gathered:
    shown = mask(project, printable(command))
    commit = head_commit(root(project))
    if check:
        check = check._replace(ok_exit=(*check.ok_exit, *ok_exit))
    with capture(command, folder, project._masker, seconds) as got:
        code = got.exit_code
        outcome, problem = (None, "") if got.timed_out else _read(check, got.chunks, code)
    expected = (0, *(check.ok_exit if check else ok_exit))
    failed = got.timed_out or (code not in expected and outcome is None)
    if got.timed_out:
        problem = f"the command ran past its limit of {seconds:g} s. Raise it with --timeout."
    elif failed and not check:
        problem = (
            f"the command exited {code}. If that is the expected result, add --ok-exit {code}."
        )
    details = {
        "command": shown,
        "folder": printable(os.path.relpath(folder, root(project))),
        "seconds": got.seconds,
        "commit": commit,
        "length": got.length,
        "truncated": got.truncated,
        "stderr": got.stderr,
    }
    stated = {
        "captured": True,
        "command_key": command_key(shown),
        "exit_code": code,
        "ok_exit": list(ok_exit),
        "failed": failed,
        "blank": failed and not got.stdout.strip(),  # nobody saw anything
    }
    stated = {key: value for key, value in stated.items() if value or key == "exit_code"}
    return Gathered(got.stdout, details, stated, outcome, problem)


def with_outcome(got: Gathered, check: "Check", typed: str | None) -> Gathered:
    """Settle between the outcome that the content shows and the one that was typed."""
    from ruleout.diagnosis.outcomes import has_matcher

    if not got.facts.get("captured"):
        if typed is None and got.outcome is None:
            raise BadInput(
                f"the text does not show an outcome of {check.name}. Add --outcome, one of"
                f" {listed(check.outcomes)}."
            )
        return got._replace(outcome=typed or got.outcome, problem="")
    if typed in (None, got.outcome):
        return got
    is_judged_by_eye = not check.run and not any(map(has_matcher, check.outcomes.values()))
    if got.outcome is None and is_judged_by_eye and not got.facts.get("failed"):
        return got._replace(outcome=typed, problem="", facts=got.facts | {"outcome_typed": True})
    shows = f"shows {got.outcome}" if got.outcome else f"has no outcome ({got.problem})"
    raise Refused(
        f"the output {shows}, and --outcome {typed} cannot override what was captured.",
        code="captured-outcome",
        remedy=f"ruleout observe --check {check.name} -- COMMAND   (without --outcome)",
    )


def last_confirmation(state: State, key: str | None) -> facts.Evidence | None:
    """The latest look that found the symptom, by the same command if there is one."""
    seen = confirmations(state)
    return next((e for e in seen[::-1] if key and e.command_key == key), seen[-1] if seen else None)


def symptom_shown(state: State, got: Gathered, typed: str | None) -> str:
    """Whether a look at the symptom found it.

    The first look finds it on the investigator's word. A later one is compared with the last:
    it is gone when a failing command passes, or when its output drops to zero or to nothing.
    """
    if got.facts.get("failed"):
        return UNCLEAR
    key = got.facts.get("command_key")
    earlier = last_confirmation(state, key)
    if earlier is None:
        return typed or PRESENT
    alike = key is not None and key == earlier.command_key
    was, code = earlier.flags.get("exit_code"), got.facts.get("exit_code")
    if alike and code == was and (code or got.content == earlier.entry.content):
        if typed == ABSENT and got.content == earlier.entry.content:
            message = f"the output is the same as in {earlier.label}, which showed the symptom."
            raise Refused(message, code="captured-outcome", remedy=f"ruleout show {earlier.label}")
        return typed or PRESENT
    changed = any(change.entry.position > earlier.position for change in disturbances(state))
    if typed or not (alike or changed):
        return typed or PRESENT
    if (was and code == 0) or (_is_nothing(got.content) and not _is_nothing(earlier.entry.content)):
        return ABSENT
    if got.content.strip() == earlier.entry.content.strip():
        return PRESENT
    # After a fix, a different output could mean either, and a wrong guess would confirm a cause.
    fixed = any(
        c.kind == "fix" and c.entry.position > earlier.position for c in disturbances(state)
    )
    return UNCLEAR if fixed else PRESENT


def _is_nothing(output: str) -> bool:
    numbers = re.findall(r"[0-9]+(?:\.[0-9]+)?", output)
    return not output.strip() or (bool(numbers) and not any(map(float, numbers)))
