"""One observation on its way to the ledger."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, cast

from ruleout import limits
from ruleout.calls import call
from ruleout.case import events, schema
from ruleout.case import vocabulary as words
from ruleout.case.facts import Evidence
from ruleout.case.payloads import Flags, Observed, ObservedDetails
from ruleout.case.probe import run_counts, runs_so_far, streak_needed
from ruleout.case.state import State
from ruleout.case.vocabulary import PROTOCOL, ceiling
from ruleout.casework import inputs
from ruleout.casework.cases import Case
from ruleout.casework.evidence_flags import checked_flags, graded
from ruleout.casework.observing import gathering, symptoms
from ruleout.casework.observing.gathering import Gathered
from ruleout.casework.observing.remarks import remarks_on, summary_of
from ruleout.casework.pending import Pending, new_record
from ruleout.casework.withholding.summarising import reading_of
from ruleout.casework.writing import Receipt, commit
from ruleout.errors import BadInput, Refused, RuleoutError
from ruleout.masking import MARK
from ruleout.project import Project, mask, root, sandbox, trust
from ruleout.running.budget import Budget, checked_seconds
from ruleout.shell.commands import command_key
from ruleout.shell.scripts import scripts_digest
from ruleout.text import printable, read_text

if TYPE_CHECKING:
    from ruleout.modelfile.spec import CheckSpec

# What a repeat takes over from the observation that it repeats.
_REPEATED = (
    *(name for name in PROTOCOL if name not in ("reliability", "last_written")),
    *("age", "origin", "facet", "baseline", "replay", "confidence", "decay", "rests_on"),
)


def _loaded_check(case: Case, name: str) -> "CheckSpec":
    """A check of the model on record. One that holds a secret is read from the file again."""
    from ruleout.casework.verdicts import source_of
    from ruleout.modelfile.loading import load_model

    model, project = case.state.model, case.project
    if model is None:
        raise BadInput("the case has no model, so it has no checks.", remedy=call("model"))
    name = inputs.one_of(name, model.checks, "check")
    check = source_of(model).checks[name]
    if MARK in f"{check.run} {check.outcomes} {check.extract}" and not project._remote:
        file = os.path.join(root(project), model.file)
        text = read_text(file, limits.MODEL_BYTES) if os.path.isfile(file) else ""
        if project._masker.mask(model.entry.content) != project._masker.mask(text):
            raise BadInput(
                f"check {name} holds a secret that the record masks, and {model.file} is not as"
                " it was recorded. Record it again, best with the secret in a variable.",
                remedy=call("model", model.file),
            )
        unmasked = load_model(text, model.file, lambda _: model.entry.details["alloy"])
        check = unmasked.checks[name]._replace(presets=check.presets)
    return check


def key_in(project: Project, state: State, command: str) -> str:
    """A key is made from the masked command, and what is masked can differ between machines."""
    whole = printable(command)
    own = command_key(mask(project, whole))
    known = {e.command_key for e in state.evidence.values()}
    if model := state.model:
        known |= {check.command_key for check in model.checks.values()}
    return command_key(whole) if own not in known and command_key(whole) in known else own


def _is_substitute(command: str, check: "CheckSpec") -> bool:
    return check.run is not None and command_key(command) != command_key(check.run)


class Observation:
    """One observation on its way to the ledger. All is checked before any command runs."""

    def __init__(self, case: Case, flags: Flags, ok_exit: Sequence[int], timeout: float | None):
        self.case = case
        self.flags = flags
        self.ok_exit = list(ok_exit)
        self.timeout = None if timeout is None else checked_seconds(timeout, "--timeout")
        self.purpose: str | None = None
        self.check_name: str | None = None
        self.check: CheckSpec | None = None
        self.repeated: Evidence | None = None
        self.typed: str | None = None
        self.downgrade = ""
        self.budget = limits.BUDGET_SECONDS  # for all the runs of a check that is repeated

    def repeat(self, earlier: Evidence) -> None:
        if counted := earlier.entry.facts.get("accounting"):  # its ids must not become evidence
            again = call("account", counted["name"])
            raise BadInput(f"{earlier.label} is an accounting.", remedy=again)
        self.repeated, self.purpose, self.check_name = earlier, earlier.purpose, earlier.check
        kept = cast(Flags, {k: v for k, v in earlier.flags.items() if k in _REPEATED})
        kept["rests_on"] = list(filter(self.case.state.stands, kept.get("rests_on", ())))
        if earlier.reliability is not ceiling(earlier.flags)[0] and "source" not in self.flags:
            kept["reliability"] = earlier.reliability
        rows = kept.get("replay", {}) | self.flags.get("replay", {})
        merged = kept | self.flags | {"replay": rows}
        self.flags = cast(Flags, {k: v for k, v in merged.items() if v not in ([], {})})
        self.ok_exit = self.ok_exit or earlier.flags.get("ok_exit", [])

    def aim_at(self, name: str, command: str | None = None) -> None:
        check = self.check = _loaded_check(self.case, name)
        if command and _is_substitute(command, check) and "source" not in self.flags:
            raise BadInput(
                f"that is not the command of {check.name}, so give its --source.",
                remedy=call("run", check.name),
            )
        presets = checked_flags({"source": check.source, **check.presets}, self.case.state)
        self.flags = presets | self.flags
        self.purpose = self.purpose or check.purpose

    def expect(self, outcome: str | None) -> None:
        if outcome is None:
            return
        if self.check:
            self.typed = inputs.one_of(outcome, self.check.outcomes, "outcome")
        elif self.purpose == words.SYMPTOM:
            self.typed = inputs.one_of(outcome, (words.PRESENT, words.ABSENT), "outcome")
        else:
            raise BadInput("--outcome goes with --check, or with --for symptom.")

    def grade(self) -> None:
        if self.flags.get("source") not in words.SOURCES:
            raise BadInput(f"--source is required. Valid: {', '.join(words.SOURCES)}.")
        self.flags, self.downgrade = graded(self.flags)

    def run(self, command: str, folder: str) -> Gathered:
        project, check = self.case.project, self.check
        if project._remote:
            raise Refused("a request over MCP never runs a command. Pass its output as text.")
        shown = mask(project, printable(command))
        key = key_in(project, self.case.state, command)
        if self.purpose == words.SYMPTOM and not self.ok_exit:
            earlier = symptoms.last_confirmation(self.case.state, key)
            if earlier and earlier.command_key == key:
                self.ok_exit = earlier.flags.get("ok_exit", [])
        seconds = self.timeout or (check and check.timeout) or limits.COMMAND_SECONDS
        reader = gathering.Reader(check, self.ok_exit)
        known: Observed = {"command_key": key}
        if self.purpose != words.SYMPTOM or check:
            known |= {"scripts": digest} if (digest := scripts_digest(command, folder)) else {}
        got = self._against_luck(
            lambda: gathering.from_command(project, command, folder, reader, seconds), known
        )
        trust.grant(project, [shown])
        if check and check.run:
            mend = f"Run the check itself: {call('run', check.name)}"
            if _is_substitute(command, check):
                got = got.doubted(f"that is not the command of {check.name}. {mend}")
            elif got.details["folder"] != ".":
                got = got.doubted(f"it ran in another folder than the worktree's root. {mend}")
        return got._replace(facts=got.facts | known)

    def _against_luck(self, once: Callable[[], Gathered], known: Observed) -> Gathered:
        state = self.case.state
        if self.check is None or (needed := streak_needed(state, self.flags["source"])) == 1:
            return once()
        from ruleout.running.loop import Loop

        earlier = runs_so_far(state, self.check.name, known["command_key"], known.get("scripts"))
        most = max(1, needed - earlier.total())
        loop = Loop(self.case.project, Budget(self.budget))
        runs = loop.repeat(once, most, f"runs of {self.check.name}")
        return gathering.agreed(runs, earlier, needed)

    def run_again(self, earlier: Evidence, allowed: bool) -> Gathered:
        project, command = self.case.project, earlier.command
        if command is None or MARK in command:
            raise BadInput(
                f"the command of {earlier.label} is not whole on record. Give it after --."
            )
        trust.demand(project, command, allowed, call("observe", again=earlier.label))
        return self.run(command, os.path.join(root(project), earlier.entry.details["folder"]))

    def record(self, got: Gathered) -> Receipt:
        state = self.case.state
        if self.check:
            got = gathering.with_outcome(got, self.check, self.typed)
        elif self.purpose == words.SYMPTOM:
            got = symptoms.with_symptom(state, got, self.typed)
        got = _with_sandbox(got, self.flags["source"])
        if got.problem:  # nothing was read, so nothing is in doubt
            got = got.undoubted()
        facts: Observed = {**self.flags, **got.facts}
        details = got.details.copy()
        if self.check and state.model:
            signature = state.model.checks[self.check.name].signature
            facts |= {"check": self.check.name, "signature": signature}
            if got.outcome:
                facts["outcome"] = got.outcome
        if self.purpose:
            facts["for"] = self.purpose
        if self.repeated:
            facts["repeats"] = self.repeated.flags.get("repeats", self.repeated.label)
        if got.problem:
            details["problem"] = got.problem
        notes = self._note_workspace(facts, details)
        # Several lines, an exit code or a client that cannot run commands all mean pasted output.
        is_pasted = "exit_code" in facts or "file" in details or self.case.project._remote
        if not (is_pasted or facts.get("captured") or "\n" in got.content.strip()):
            details["typed"] = True
        if reading := reading_of(root(self.case.project), state, facts, details, got.content):
            details["reading"] = reading
        written = commit(self.case, lambda now: _evidence(now.state, facts, details, got.content))
        e = written.case.state.evidence[written.entry.label]
        return written.receipt(
            summary_of(written.case.state, e),
            *remarks_on(written.case.state, e, self.downgrade),
            *notes,
            reliability=e.reliability,
            check=e.check,
            outcome=e.outcome,
            problem=details.get("problem"),
            doubt=details.get("doubt") if "doubtful" in facts else None,
            symptom=e.symptom,
            runs=run_counts(e) if "runs" in facts else None,
        )

    def _note_workspace(self, facts: Observed, details: ObservedDetails) -> list[str]:
        project = self.case.project
        if "local-ci" not in self.case.state.kinds or project._remote:
            return []
        from ruleout.casework.observing.workspace import stray_files

        try:
            strays = stray_files(root(project))._asdict()
        except RuleoutError as error:
            return [f"The workspace was not checked: {error.message}"]
        facts["workspace"] = {kind: len(files) for kind, files in strays.items()}
        details["workspace"] = {
            kind: [mask(project, printable(name)) for name in files[:100]]
            for kind, files in strays.items()
        }
        if not any(strays.values()):
            return []
        counts = " and ".join(f"{len(files)} {kind}" for kind, files in strays.items())
        return [f"The workspace has {counts} files that CI lacks: ruleout workspace"]


def _evidence(state: State, facts: Observed, details: ObservedDetails, content: str) -> Pending:
    about = facts.get("check") or facts.get("for")
    title = f"Evidence from {facts['source']}" + (f" for {about}" if about else "")
    purpose = facts.get("for")
    own = [state.scope] if purpose == words.SYMPTOM else state.statements.get(purpose or "", [])
    parent = (own[-1] if own else None) or state.last_of_type.get(schema.HYPOTHESIS_EVENT)
    own_facts = cast(Observed, {k: v for k, v in facts.items() if k not in PROTOCOL})
    made = new_record(state, events.OBSERVED(own_facts, details), title, content)
    return made._replace(
        attributes={"evidence_id": made.label} | {k: v for k, v in facts.items() if k in PROTOCOL},
        links={"parentHypEvent": parent and parent.hash},
    )


def _with_sandbox(got: Gathered, source: str) -> Gathered:
    said = sandbox.remarks(source) if got.facts.get("captured") else {}
    doubt = said.pop("doubt", None)
    got = got._replace(details=got.details | said)
    if doubt and got.problem:
        return got._replace(problem=f"{got.problem} Note that {doubt}")
    return got.doubted(doubt) if doubt and got.facts.get("symptom") != words.UNCLEAR else got
