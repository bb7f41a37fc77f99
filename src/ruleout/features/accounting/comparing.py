"""Running the command that predicts a cause's ids, and comparing them with those that were hit."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ruleout import limits
from ruleout.calls import Call, call
from ruleout.case import events
from ruleout.case.facts import Evidence
from ruleout.case.payloads import Accounted, ObservedDetails
from ruleout.case.payloads.proofs import AccountingFacts
from ruleout.case.proofs import accountings as counted
from ruleout.case.vocabulary import SOURCES
from ruleout.casework.cases import Case
from ruleout.casework.observing import probing
from ruleout.casework.pending import Pending, as_evidence, new_record
from ruleout.casework.writing import Written, commit
from ruleout.errors import BadInput, Conflict, Refused
from ruleout.gate.remedies import ACCOUNT_AGAIN
from ruleout.methods.accounting import Table, left_over, tabulate
from ruleout.methods.experiment import Seen
from ruleout.project import Project, lists, mask, root, sandbox
from ruleout.running.definitions import Definition, is_whole
from ruleout.running.runner import Runner
from ruleout.shell import listing
from ruleout.shell.commands import command_key, includes, narrows, words_of
from ruleout.text import clip

_ALL_HIT = 0.95  # a list that is still growing spares a few ids even of a filter on itself


class Prediction(NamedTuple):
    """The command that lists the ids which a hypothesis would hit."""

    name: str
    definition: Definition
    source: str


class Listed(NamedTuple):
    """What that command gave. The ids themselves lie beside the store."""

    prediction: Prediction
    digest: str
    content: str
    details: ObservedDetails


def symptom_look(case: Case) -> Evidence:
    """The look whose occurrences are to be accounted for."""
    if found := counted.listings(case.state):
        return found[-1]
    probe = call("observe", for_="symptom", source="SOURCE", lists=True, command="COMMAND")
    message = "the case has no list of occurrences: that takes a probe that prints one id a line."
    raise Refused(message, code="no-probe", remedy=probe)


def repeated(
    case: Case, name: str, allowed: bool, retry: Call, timeout: float | None
) -> Prediction:
    """The command with which a hypothesis was last accounted, if it may run here."""
    own = [one for one in counted.recorded(case.state) if counted.name_in(one) == name]
    last = counted.predictions(case.state).get(name) or (own[-1] if own else None)
    giving = call("account", name, command="COMMAND")
    if last is None:
        raise BadInput(f"{name} needs the command that lists the ids it would hit.", remedy=giving)
    details = last.entry.details
    seconds = timeout or details.get("timeout", limits.COMMAND_SECONDS)
    definition = Definition(last.command or "", details.get("folder", ""), "lists", timeout=seconds)
    if not (definition.command and is_whole(definition)):
        message = f"the command of {last.label} is not whole on record: it was masked or redacted."
        raise BadInput(message, remedy=giving)
    probing.allow(case.project, definition, allowed, retry)
    return Prediction(name, definition, last.source)


def run(case: Case, prediction: Prediction, *, is_later: bool = False) -> Listed:
    """Refused, with nothing kept, unless the command gives a sound list."""
    project, definition, name = case.project, prediction.definition, prediction.name
    look, shown = symptom_look(case), prediction.definition.masked(project)
    again = call("account", *filter(None, [name]), after=is_later, command="COMMAND")
    if name and (includes(shown.command, look.command or "") or "--unexplained" in shown.command):
        raise Refused(
            "that command starts from the symptom's own list, so it would fit whatever the cause."
            f" Work out the ids from the conditions under which {name} strikes.",
            code="circular",
            remedy=again,
        )
    probing.allow(project, shown, True, again)
    got = Runner(project, definition, None).run()
    kept = got.kept()
    if got.seen is Seen.BROKEN:
        said = clip(kept.stderr.strip().removeprefix("ruleout:"), 400)
        said = "" if said in got.why else f"\n  {said}"
        message = f"the command gives no list of ids: {got.why}{said}"
        raise Refused(message, code="broken-list", remedy=again)
    details: ObservedDetails = {
        "command": shown.command,
        "folder": shown.folder,
        "seconds": kept.seconds,
        "timeout": definition.timeout,
    }
    if got.exports:
        details["exports"] = list(got.exports)
    if got.doubt:
        details["doubt"] = got.doubt
    details |= sandbox.remarks(prediction.source)
    return Listed(prediction, lists.keep(project, got.ids), kept.stdout, details)


def kept_ids(project: Project, digest: str) -> list[str]:
    ids = lists.read(project, digest)
    if ids is None:
        place = os.path.join(".ruleout", "ids")
        raise Refused(
            f"the lists of ids are not in {place}. They are never committed, so a clone has only"
            " their counts.",
            code="no-lists",
            remedy=ACCOUNT_AGAIN.command.because("runs the probe and each accounting once more"),
        )
    return ids


def _digests(case: Case) -> dict[str, str]:
    standing = counted.predictions(case.state)
    return {name: one.entry.facts["accounting"]["ids"] for name, one in standing.items()}


def unexplained_ids(case: Case, look: Evidence, names: Sequence[str]) -> list[str]:
    project, digests = case.project, _digests(case)
    predicted = (kept_ids(project, digests[name]) for name in names)
    return left_over(kept_ids(project, look.flags["ids"]), predicted)


class Comparison:
    """New lists, beside the symptom's and those of every other hypothesis."""

    def __init__(self, case: Case, new: Sequence[Listed]):
        self.project = case.project
        self.look = symptom_look(case)
        self.notes: list[str] = []
        self._new = {one.prediction.name: one.digest for one in new}
        self._digests = _digests(case) | self._new
        self._lists = [self.look.flags["ids"], *dict.fromkeys(self._digests.values())]
        rows = tabulate(kept_ids(self.project, digest) for digest in self._lists)
        if len(rows) > limits.TABLE_ROWS:
            raise BadInput(
                f"the ids repeat in over {limits.TABLE_ROWS:,} different ways, which is the limit."
                " List a finer id, such as each event's own."
            )
        self._rows = rows
        columns = {name: self._lists.index(own, 1) - 1 for name, own in self._digests.items()}
        self._table = Table(rows, columns)
        self._doubts = {
            one.prediction.name: self._circular(one) or self._suspect(one.prediction.name)
            for one in new
        }

    def _circular(self, listed: Listed) -> str:
        """Neither sign is enough alone: a true cause may well spare nothing."""
        command, folder = listed.details["command"], listed.details["folder"]
        if self._table.rate(listed.prediction.name) < _ALL_HIT:
            return ""
        if narrows(command, self.look.command or ""):
            return "its command repeats the probe's own condition, so it would fit any cause."
        paths = (os.path.join(root(self.project), folder, word) for word in words_of(command))
        if any(lists.was_printed_to(self.project, path) for path in paths):
            return "its command reads what --unexplained printed, so it would fit any cause."
        return ""

    def _suspect(self, name: str) -> str:
        """Where ids fail to match, suspect the format first. Gives the doubt that remains."""
        if not (self._table.spared(name) or self._table.total > self._table.distinct):
            return ""
        hit, predicted = (kept_ids(self.project, one) for one in (self._lists[0], self._new[name]))
        again = call("account", name, command="COMMAND")
        if damage := listing.damaged(hit, predicted):
            message = f"{damage[0]}. Export them again, as text.{self._pair(*damage[1:])}"
            raise Refused(message, code="id-format", remedy=again)
        if who := listing.repeating(hit, predicted):
            message = f"{who} lists its ids several times each, and the lists fit but for that."
            advice = "List each once, as with sort -u or select distinct."
            raise Refused(f"{message} {advice}", code="id-format", remedy=again)
        if self._table.explained([name]) or not predicted:
            return ""
        samples = self._pair(hit[0], predicted[0])
        if why := listing.mismatch(hit, predicted):
            raise Refused(f"no id is shared: {why}{samples}", code="id-format", remedy=again)
        self.notes.append(f"No id is shared. Check that both lists have one format:{samples}")
        is_alike = listing.look_alike(hit, predicted)
        return "" if is_alike else "its ids do not look like those that the probe lists."

    def _pair(self, hit: str, predicted: str) -> str:
        one, other = (clip(mask(self.project, id), 80) for id in (hit, predicted))
        return f"\n  hit:       {one}\n  predicted: {other}"

    def record(self, case: Case, listed: Listed) -> Written:
        (name, _, source), table = listed.prediction, self._table
        explained, spared = table.explained([name]), table.spared(name)
        facts: AccountingFacts = {
            "name": name,
            "ids": listed.digest,
            "lists": self._lists,
            "table": self._rows,
            "explained": explained,
            "spared": spared,
        }
        if name != list(self._new)[-1]:
            facts["more"] = True
        stated: Accounted = {"accounting": facts, "captured": True, "rests_on": [self.look.label]}
        details = listed.details.copy()
        stated["command_key"] = command_key(details["command"])
        if doubt := self._doubts.get(name) or details.get("doubt"):
            stated["doubtful"], details["doubt"] = True, doubt
        title = f"{name} explains {explained:,} of {table.total:,}, with {spared:,} spared"

        def build(now: Case) -> Pending:
            if (
                symptom_look(now).label != self.look.label
                or _digests(now) | self._new != self._digests
            ):
                raise Conflict("the lists changed meanwhile. Run the same command again.")
            made = new_record(now.state, events.ACCOUNTED(stated, details), title, listed.content)
            return as_evidence(now.state, made, source, SOURCES[source].value)

        return commit(case, build)
