"""Running the commands of a plain Alloy file, each against its `expect`."""

import re
import time
from collections import Counter
from xml.etree import ElementTree

from ruleout.errors import BadInput
from ruleout.solvers.alloy.module import Command, Module
from ruleout.solvers.backend import Proof, SolverResult, Undecided
from ruleout.text import counted, listed, printable

_MOST_TUPLES = 24
_FINDS = {"run": "instance", "check": "counterexample"}


def describe(xml: str) -> list[str]:
    """The XML is read since Alloy's JSON leaves tuples out."""
    states = ElementTree.fromstring(_well_formed(xml)).findall("instance")
    atoms = {atom.attrib["label"] for state in states for atom in state.iter("atom")}
    names = _short_names(atoms)
    fixed = _relations(states[0], names, varying=False)
    lines = [f"{name} = {value}" for name, value in fixed.items()]
    steps = [_relations(state, names, varying=True) for state in states]
    if not steps[0]:
        return lines or ["(no atoms)"]
    before: dict[str, str] = {}
    for number, step in enumerate(steps):
        changed = [f"{name} = {value}" for name, value in step.items() if before.get(name) != value]
        lines.append(f"step {number}: {'; '.join(changed) or 'no change'}")
        before = step
    back = len(states) - int(states[0].get("looplength", 1))
    lines.append(
        "then nothing changes" if back == len(states) - 1 else f"then back to step {back}, for ever"
    )
    return lines


def _well_formed(xml: str) -> str:
    """Alloy escapes control characters and the halves of surrogate pairs, which XML forbids."""

    def spelled(found: re.Match[str]) -> str:
        units = bytes.fromhex("".join(re.findall(r"x(\w{4});", found[0])))
        return re.sub("[\ufffe\uffff]", "?", printable(units.decode("utf-16-be", "replace")))

    return re.sub(r"(?:&#x(?:00[01].|d[89a-f]..|fff[ef]);)+", spelled, xml, flags=re.I)


def _short_names(atoms: set[str]) -> dict[str, str]:
    """`Job$0` is `Job` where there is no other job."""
    stems = {atom: atom if atom[0] == '"' else atom.partition("$")[0] for atom in atoms}
    counts = Counter(stems.values())
    return {atom: stem if counts[stem] == 1 else atom for atom, stem in stems.items()}


def _relations(
    state: ElementTree.Element, names: dict[str, str], *, varying: bool
) -> dict[str, str]:
    owners = {sig.get("ID"): sig for sig in state.iter("sig")}
    found = {}
    for relation in state:
        if relation.get("builtin") or relation.get("meta") or bool(relation.get("var")) != varying:
            continue
        label = _label(relation)
        owner = owners.get(relation.get("parentID"), relation)
        if relation.get("private") and "/" in _label(owner):
            continue  # the workings of a library module
        rows = [[names[a.attrib["label"]] for a in row] for row in relation.findall("tuple")]
        if relation.tag == "sig":
            rows = [[names[atom.attrib["label"]]] for atom in relation.findall("atom")]
            if not varying and ("/" in label or (relation.get("one") and rows == [[label]])):
                continue
            if not varying and not rows and relation.get("abstract"):
                continue
        elif relation.tag == "field":
            label = f"{_label(owner)}.{label}"
            if owner.get("one"):
                rows = [row[1:] for row in rows]
        found[label] = listed(("->".join(row) for row in rows), _MOST_TUPLES) or "none"
    return found


def _label(element: ElementTree.Element) -> str:
    return element.attrib["label"].removeprefix("this/")


def run_commands(name: str, text: str, seconds: float) -> Proof:
    """The result is about the file's checks if it has any, and otherwise about its runs."""
    with Module(name, text) as module:
        commands = module.commands
        if not commands or (commands[0].label == "Default" and "Default" not in text):
            raise BadInput(
                f"{name} has no command. Add one, such as `check Safe for 4 expect 0`. To diagnose "
                "with this file, name it in a TOML model's `alloy` key."
            )
        deadline = time.monotonic() + seconds
        found: dict[Command, bool] = {}
        details: list[str] = []
        for command in commands:
            try:
                if (left := deadline - time.monotonic()) <= 0:
                    raise Undecided("the time limit was reached")
                xml = module.find("run", command, left)
            except Undecided as reason:
                details.append(f"{_title(command)}: undecided, {reason}")
                continue
            found[command] = xml is not None
            details.append(_verdict(command, xml is not None))
            details += [f"  {line}" for line in describe(xml)] if xml else []
        vacuous = _vacuous(module, found, deadline)
        warnings = [*module.warnings, *vacuous]
    solver = f"Alloy {module.version}"
    if vacuous:
        summary = "no proof, since the facts allow no instance"
        return Proof(solver, SolverResult.PARTIAL, summary, details, warnings, as_expected=False)
    surprises = [command for command, any_ in found.items() if any_ != _hoped(command)]
    as_expected = not surprises and len(found) == len(commands)
    summary = _summary(commands, found, surprises)
    result = _result(commands, found)
    return Proof(solver, result, summary, details, warnings, as_expected)


def _hoped(command: Command) -> bool:
    """With no `expect`, a run should find an instance and a check should find nothing."""
    return command.kind == "run" if command.expects is None else command.expects


def _title(command: Command) -> str:
    label = f"at line {command.line}" if "$" in command.label else command.label
    return f"{command.kind} {label} {command.scope}"


def _verdict(command: Command, found: bool) -> str:
    thing = _FINDS[command.kind]
    line = f"{_title(command)}: " + (f"{thing} found" if found else f"no {thing} within this scope")
    if command.expects is None:
        return line
    if found == command.expects:
        return f"{line}, as expected"
    return f"{line}, NOT as expected (expect {int(command.expects)})"


def _vacuous(module: Module, found: dict[Command, bool], deadline: float) -> list[str]:
    """Every check passes in a model that has no instance, so one must be seen to exist."""
    if any(found.values()) or not found or deadline <= time.monotonic():
        return []
    command = next(iter(found))
    try:
        if module.find("facts", command, deadline - time.monotonic()):
            return []
    except Undecided:
        return []
    return [
        f"{module.name}:{command.line}: the facts allow no instance at all {command.scope}, so "
        "finding nothing proves nothing. Widen the scope or weaken a fact."
    ]


def _result(commands: list[Command], found: dict[Command, bool]) -> SolverResult:
    if len(found) < len(commands):
        return SolverResult.PARTIAL if found else SolverResult.TIMEOUT
    deciding = [command for command in commands if command.kind == "check"] or commands
    return SolverResult.SAT if any(found[command] for command in deciding) else SolverResult.UNSAT


def _summary(commands: list[Command], found: dict[Command, bool], surprises: list[Command]) -> str:
    parts = [f"{len(found) - len(surprises)} of {counted(len(commands), 'command')} as expected"]
    parts += [
        f"{_title(command)}: {'' if found[command] else 'no '}{_FINDS[command.kind]} found"
        for command in surprises[:3]
    ]
    if len(found) < len(commands):
        parts.append(f"{len(commands) - len(found)} undecided")
    return "; ".join(parts)
