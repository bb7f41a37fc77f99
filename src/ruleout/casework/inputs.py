"""Checks on what users type, shared by the operations on a case."""

from collections.abc import Iterable, Sequence

from ruleout import limits
from ruleout.calls import call
from ruleout.case.describing import caveat
from ruleout.case.facts import Evidence, is_whole_chain
from ruleout.case.state import State
from ruleout.case.vocabulary import LIVENESS, SYMPTOM
from ruleout.errors import BadInput, Refused
from ruleout.gate.audit import RULES
from ruleout.project import Project, mask
from ruleout.text import clip, printable, unknown


def prose(project: Project, text: str, what: str) -> str:
    """Text that is about to be stored: masked, printable, and not a placeholder."""
    if len(text) > limits.KEPT_OUTPUT_BYTES:
        raise BadInput(f"{what} is over the limit of {limits.KEPT_OUTPUT_BYTES:,} characters.")
    if not any(c.isalnum() for c in text):
        raise BadInput(f"{what} says nothing. Put your own words there.")
    return mask(project, printable(text).strip())


def chain(project: Project, text: str) -> str:
    if not is_whole_chain(text):
        parts = "condition -> mechanism -> state change -> symptom"
        raise BadInput(f'--chain needs four parts: "{parts}".')
    return prose(project, text, "--chain")


def condition_named(value: str) -> str:
    """A condition's id, from that or from its name."""
    by_name = {rule.slug: id for id, rule in RULES.items()}
    if value.strip().upper() in RULES:
        return value.strip().upper()
    return by_name[one_of(value, by_name, "condition")]


def one_of(value: str, valid: Iterable[str], what: str) -> str:
    """The valid spelling, whatever its case."""
    names = list(valid)
    if value in names:
        return value
    for name in names:
        if name.casefold() == value.strip().casefold():
            return name
    raise unknown(what, value, names)


def split(values: Sequence[str]) -> list[str]:
    """Values given by repeating a flag, with commas, or both."""
    every = [values] if isinstance(values, str) else values
    parts = (part.strip() for value in every for part in value.split(","))
    return list(dict.fromkeys(part for part in parts if part))


def identifier(name: str, what: str) -> str:
    """A name that is safe as a folder and as a word of a suggested command."""
    plain = all(c.isalnum() or c in "-_." for c in name) and ".." not in name
    if not (plain and name[:1].isalnum() and name[-1] != "." and len(name) <= 60):
        raise BadInput(
            f"{what} {clip(name, 70)!r} must be at most 60 letters, digits, `-`, `_` and `.`,"
            " and start with a letter or a digit."
        )
    return name


def new_name(name: str, what: str, taken: Iterable[str]) -> str:
    """The name of a hypothesis or an assumption. `--for` takes both, so they cannot be shared."""
    if name in (SYMPTOM, LIVENESS, *taken):
        raise BadInput(f"{name} already means something else. Give the {what} another name.")
    return name


def measured_name(state: State, given: str) -> str:
    """The hypothesis that a measurement is for, which may be a new one."""
    name = given if given in state.hypotheses else state.name_of(given)
    return new_name(name or identifier(given, "the name"), "hypothesis", state.assumption_labels)


def hypothesis_named(state: State, reference: str) -> str:
    name = state.name_of(reference)
    if name is None or name not in state.hypothesis_labels:
        raise unknown("hypothesis", reference, state.hypothesis_labels)
    return name


def evidence_named(state: State, references: Sequence[str]) -> list[Evidence]:
    found = []
    for reference in split(references):
        label = state.find(reference).label
        if label not in state.evidence:
            raise unknown("evidence", reference, state.evidence)
        found.append(state.evidence[label])
    return list(dict.fromkeys(found))


def usable_evidence(state: State, references: Sequence[str]) -> list[Evidence]:
    """Evidence that a new decision may rest on."""
    found = evidence_named(state, references)
    for e in found:
        if e.failed or not state.stands(e.label):
            raise Refused(
                f"{e.label} cannot be cited ({caveat(state, e.entry)}).",
                remedy=call("observe", again=e.label, command="COMMAND"),
            )
    return found
