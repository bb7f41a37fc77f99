"""Published diagnosis problems, turned into model files."""

import json
import random
import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
GATES = {"and": "and", "nand": "and", "or": "or", "nor": "or", "xor": "!=", "buffer": "and"}
GATES["inverter"] = "and"
NEGATED = ("nand", "nor", "inverter")


class Gate(NamedTuple):
    kind: str
    inputs: list[str]
    output: str


class Scenario(NamedTuple):
    name: str
    faults: int  # how many the published diagnoses have
    sensors: dict[str, bool]
    published: set[frozenset[str]]


class Cases(NamedTuple):
    """A table of what each hypothesis allows, and real cases to diagnose with it."""

    allows: dict[str, dict[str, list[str]]]
    cases: list[tuple[str, dict[str, str]]]


def circuit(path: Path) -> dict[str, Gate]:
    """The gates of a DXC system file, each after those that feed it."""
    root = ElementTree.parse(path).getroot()
    pins = {}
    for connection in root.iterfind(".//{*}connection"):
        pin, wire = sorted((end.text for end in connection), key=lambda end: "." not in end)
        pins[pin] = wire
    waiting = {}
    for component in root.iterfind(".//{*}component"):
        name = component.findtext("{*}name")
        kind = component.findtext("{*}componentType").rstrip("0123456789")
        if kind in GATES:
            inputs = [wire for pin, wire in pins.items() if pin.startswith(f"{name}.i")]
            waiting[name] = Gate(kind, inputs, pins[f"{name}.o"])
    gates = {}
    while waiting:
        unset = {gate.output for gate in waiting.values()}
        for name in [name for name, gate in waiting.items() if unset.isdisjoint(gate.inputs)]:
            gates[name] = waiting.pop(name)
    return gates


def scenarios(folder: Path) -> list[Scenario]:
    """Those whose diagnoses were published: the organisers' own solver timed out on one."""
    found = []
    for path in sorted(folder.glob("*.scn")):
        text = path.read_text()
        group = re.search(r"minCardinality = (\d+), diagnoses = \{(.*)\}", text)
        if group:
            sensors = re.findall(r"(\w+) = (true|false)", re.findall(r"sensors .*", text)[-1])
            sets = re.findall(r"\{([^{}]*)\}", group[2])
            published = {frozenset(re.findall(r"\w+", members)) for members in sets}
            values = {name: value == "true" for name, value in sensors}
            found.append(Scenario(path.stem, int(group[1]), values, published))
    return found


def circuit_model(gates: dict[str, Gate], ports: list[str]) -> str:
    """A hypothesis for each gate, which may then output anything, and a check for each port."""
    wires = dict.fromkeys([*ports, *(gate.output for gate in gates.values())])
    lines = ["[vars]", *(f'{wire} = "bool"' for wire in wires), "[rules.causal]"]
    for name, gate in gates.items():
        value = f" {GATES[gate.kind]} ".join(gate.inputs)
        sign = "!=" if gate.kind in NEGATED else "=="
        lines.append(f'{name} = "{name} or {gate.output} {sign} ({value})"')
    lines += [f"[hypotheses.{name}]" for name in gates]
    for port in ports:
        lines += [f"[checks.{port}]", f'outcomes = {{ high = {{ when = "{port}" }}, low = {{}} }}']
    return "\n".join(lines)


def explains(gates: dict[str, Gate], faulty: frozenset[str], sensors: dict[str, bool]) -> bool:
    """By plain simulation: do some outputs of the faulty gates give what the sensors show?"""
    driven = {gate.output for gate in gates.values()}
    for pattern in range(2 ** len(faulty)):
        forced = {name: bool(pattern >> place & 1) for place, name in enumerate(faulty)}
        wires = {name: value for name, value in sensors.items() if name not in driven}
        for name, gate in gates.items():
            inputs = [wires[wire] for wire in gate.inputs]
            value = {"and": all(inputs), "or": any(inputs), "!=": sum(inputs) % 2 == 1}
            wires[gate.output] = forced.get(name, value[GATES[gate.kind]] != (gate.kind in NEGATED))
        if all(wires[name] == value for name, value in sensors.items()):
            return True
    return False


def _cases(rows: list[tuple[str, dict[str, str]]]) -> Cases:
    allows: dict[str, dict[str, list[str]]] = {}
    for name, values in rows:
        for check, value in values.items():
            cell = allows.setdefault(name, {}).setdefault(check, [])
            if value not in cell:
                cell.append(value)
    return Cases(allows, rows)


def zoo(path: Path) -> Cases:
    """Each distinct row is a hypothesis. Legs become one yes/no check for each count."""
    rows = dict.fromkeys(tuple(line.split(",")[1:-1]) for line in path.read_text().split())
    counts = sorted({row[12] for row in rows})
    cases = []
    for number, row in enumerate(rows):
        values = {f"a{place}": value for place, value in enumerate(row) if place != 12}
        values |= {f"legs{count}": str(int(row[12] == count)) for count in counts}
        cases.append((f"animal{number}", values))
    return _cases(cases)


def soybean(path: Path) -> Cases:
    """Each disease allows every value seen with it, and anything where none was recorded.

    A case lacks the checks whose values were not recorded for it.
    """
    body = re.split(r"(?im)^@data", path.read_text())[1]
    cases = []
    for line in body.splitlines():
        if line.strip() and not line.startswith("%"):
            *values, disease = (value.strip() for value in line.split(","))
            known = {f"a{place}": value for place, value in enumerate(values) if value != "?"}
            cases.append((disease.replace("&", "and"), known))
    return _cases(cases)


def table_model(allows: dict[str, dict[str, list[str]]]) -> str:
    lines = []
    outcomes: dict[str, set[str]] = {}
    for name, row in allows.items():
        lines.append(f"[hypotheses.{name}.predicts]")
        for check, values in row.items():
            lines.append(f"{check} = {json.dumps(values)}")
            outcomes.setdefault(check, set()).update(values)
    for check, values in outcomes.items():
        lines += [f"[checks.{check}]", f"outcomes = {json.dumps(sorted(values))}"]
    return "\n".join(lines)


def large_model(hypotheses: int, checks: int) -> str:
    """Faults drive 100 states, and checks read those: some by a threshold, some from samples."""
    rng = random.Random(1)
    faults, states = [f"f{i}" for i in range(hypotheses)], [f"s{i}" for i in range(100)]
    variables = [f'{name} = "bool"' for name in (*faults, *states)]
    rules, tables = [], []
    for place, state in enumerate(states):
        sources = rng.sample(faults, 6) + rng.sample(states[:place], min(place, 1))
        rules.append(f'{state} = "{state} == ({" or ".join(sources)})"')
    tables += [f'[hypotheses.h{i}]\nwhen = "{fault}"' for i, fault in enumerate(faults)]
    for number in range(checks):
        one, other = rng.sample(states, 2)
        when = f"{one} or {other}" if number % 2 else f"{one} and not {other}"
        if number % 10 == 0:
            variables.append(f'level{number} = {{ type = "int", min = 0, max = 100 }}')
            rules.append(f'level{number} = "{one} == (level{number} > 80)"')
            when = f"level{number} > 90"
        elif number % 10 == 1:
            variables.append(f'sampled{number} = "bool"')
            when = f"{one} and sampled{number}"
        tables.append(
            f'[checks.c{number}]\noutcomes = {{ yes = {{ when = "{when}" }}, no = {{}} }}'
        )
    return "\n".join(["[vars]", *variables, "[rules.causal]", *rules, *tables])
