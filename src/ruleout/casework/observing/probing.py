"""The probe that a case has on record, and leave to run it."""

from collections.abc import Collection
from copy import copy

from ruleout.calls import Call, call
from ruleout.case.facts import Evidence
from ruleout.case.probe import defining_look, probe_of
from ruleout.casework.cases import Case
from ruleout.errors import BadInput, Refused
from ruleout.project import Project, has_store
from ruleout.project.trust import demand
from ruleout.running.definitions import Definition, commands_of, is_whole
from ruleout.running.reading import Reader
from ruleout.running.runner import Runner
from ruleout.running.showing import Showing, showing_from, showing_of


def recorded(observation: Evidence) -> Definition:
    """The probe of an observation. Raises BadInput if masking or `redact` took a part of it."""
    facts, details = observation.flags["probe"], observation.entry.details
    definition = Definition(
        details.get("command", ""),
        details.get("folder", ""),
        facts["how"],
        details.get("read_by", "").partition(" ")[2],
        details.get("extract"),
        details.get("setup"),
        tuple(observation.flags.get("ok_exit", ())),
        float(facts["timeout"]),
        details.get("junit"),
        details.get("suite"),
    )
    if definition.key != facts["key"] or not is_whole(definition):
        raise BadInput(
            f"the probe of {observation.label} is not whole on record: it was masked or redacted."
            " Give it again with `observe --probe`, and keep any secret in a variable."
        )
    return definition


def showing_in(observation: Evidence) -> Showing:
    code, details = observation.flags.get("exit_code"), observation.entry.details
    if observation.entry.withheld:
        return showing_from(code, details.get("reading", {}))
    return showing_of(
        code, observation.entry.content, details.get("stderr", ""), details.get("reading")
    )


class Prober(Runner):
    """The probe in force. `retry` is the command to offer with `--trust`, if that is needed."""

    def __init__(self, case: Case, trust: bool, retry: Call | None = None):
        self.observation = probe_of(case.state) or _no_probe(case)
        definition = recorded(self.observation)
        retry = retry or call("observe", again=self.observation.label)
        allow(case.project, definition, trust, retry)
        self._first = showing_in(self.observation)
        super().__init__(case.project, definition, self._first)

    def with_fewer_tests(self) -> "Prober":
        """For runs that leave out tests on purpose, and never the one that failed."""
        tests = self._first.tests
        return self._reading(self._first._replace(tests=tests and tests._replace(ran=None)))

    def exact(self) -> "Prober":
        """For a search, which would else follow a test that fails for some other reason."""
        return self._reading(self._first._replace(is_exact=True))

    def echoing(self, words: Collection[str]) -> "Prober":
        """For runs on parts of an input with these words, which the program may repeat."""
        return self._reading(self._first._replace(echoed=words))

    def _reading(self, first: Showing) -> "Prober":
        other = copy(self)
        other._first, other._reader = first, Reader(self.definition, first)
        return other


def _no_probe(case: Case) -> Evidence:
    if tried := defining_look(case.state):
        remedy = call("observe", again=tried.label)
        raise Refused("the probe has not shown the symptom yet.", code="no-probe", remedy=remedy)
    remedy = call("observe", for_="symptom", probe=True, command="COMMAND")
    message = "the case has no probe: a command that fails while the symptom is there."
    raise Refused(message, code="no-probe", remedy=remedy)


def allow(project: Project, definition: Definition, trust: bool, retry: Call) -> None:
    """Go on only if the probe and its set-up were given here, or the caller trusts them."""
    if project._remote:
        raise Refused("a request over MCP never runs a command. Pass its output as text.")
    if trust and not has_store(project):
        return  # a clone is left as it was, so there is nowhere to note the trust
    demand(project, commands_of(definition), trust, retry)
