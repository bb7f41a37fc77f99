"""Tying a model's hypotheses and outcomes to the predicates of its Alloy file."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ruleout.errors import BadInput
from ruleout.modelfile.spec import ModelSpec
from ruleout.solvers.alloy.module import Command, Module, code_of, strings_of
from ruleout.solvers.logic import Shown, table_rules
from ruleout.text import suggestion

_OURS = "ruleout_"


class Binding(NamedTuple):
    """Each value is an Alloy formula."""

    holds: dict[str, str]
    shows: dict[Shown, str]
    rules: dict[str, str]  # asserted unless a query leaves them out
    always: list[str]
    command: Command
    scope: str


def hypothesis_predicate(name: str) -> str:
    return _identifier(f"H_{name}")


def outcome_predicate(check: str, outcome: str) -> str:
    return _identifier(f"C_{check}__{outcome}")


def bind(model: ModelSpec, module: Module) -> Binding:
    """Check the names, then reload the module with what diagnosis adds to it."""
    _check_names(model, module)
    command = _scope_command(module)
    source = module.text
    code = code_of(source)
    rewritten, rules = _facts_as_rules(source, code)
    if "Symptom" in module.predicates:
        rules["symptom"] = "this/Symptom"
    switches = _Switches()
    holds = {name: _hypothesis(model, module, name, switches) for name in model.hypotheses}
    shows: dict[Shown, str] = {}
    for check in model.checks:
        shows |= _outcomes(model, module, check, switches)
    if switches.names:
        if command.bitwidth == 0:
            raise BadInput(
                f"{module.name}:{command.line}: with `0 Int` in the scope, every hypothesis and "
                "check needs its predicates. Write them, or use `1 Int`."
            )
        # Subsets of Int add no atom, so `univ` and the scope mean what they meant.
        rewritten += f"\nsig {', '.join(switches.names)} in Int {{}}\n"
    if rewritten != source:
        module.load(rewritten)
    # A string is an atom only if the query mentions it, yet every predicate is read afterwards.
    always = [f"some {string}" for string in strings_of(source)]
    temporal = re.search(r"\bvar\b", code) and "steps" not in command.scope
    scope = command.scope + (", 1..10 steps" if temporal else "")
    return Binding(holds, shows, rules, always, command, scope)


class _Switches:
    """Free truth values, for what only the table in the TOML file constrains."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def new(self) -> str:
        self.names.append(f"{_OURS}switch{len(self.names)}")
        return f"(some {self.names[-1]})"


def _identifier(name: str) -> str:
    return re.sub(r"\W", "_", name)


def _check_names(model: ModelSpec, module: Module) -> None:
    wanted = {"Symptom": "the symptom"}
    keys = [(hypothesis_predicate(name), f"hypotheses.{name}") for name in model.hypotheses]
    keys += [
        (outcome_predicate(name, outcome), f"checks.{name}.outcomes.{outcome}")
        for name, check in model.checks.items()
        for outcome in check.outcomes
    ]
    for predicate, key in keys:
        if predicate in wanted:
            raise BadInput(
                f"{model.name}: {wanted[predicate]} and {key} would both be `pred {predicate}` "
                "in Alloy. Rename one."
            )
        wanted[predicate] = key
    unbound = [name for name in wanted if name not in module.predicates]
    for name, found in module.predicates.items():
        where = f"{module.name}:{found.line}: pred {name}"
        if name in wanted and found.arity:
            raise BadInput(f"{where} must take no arguments. Quantify inside it.")
        if name not in wanted and _looks_bound(name, unbound):
            raise BadInput(
                f"{where} names nothing in {model.name}. {suggestion(name, unbound or wanted)}"
            )


def _looks_bound(name: str, unbound: Iterable[str]) -> bool:
    """A near miss would leave its hypothesis or outcome unconstrained, and nobody would know."""

    def letters(text: str) -> str:
        return text.lower().replace("_", "")

    return bool(re.match(r"H_|C_.*__", name)) or letters(name) in map(letters, unbound)


def _scope_command(module: Module) -> Command:
    found = [c for c in module.commands if c.label == "Scope" and c.kind == "run"]
    if len(found) != 1:
        raise BadInput(
            f"{module.name} needs exactly one command named Scope, to bound the search, and has "
            f"{len(found)}. Write one such as `run Scope {{}} for 4`."
        )
    return found[0]


def _facts_as_rules(source: str, code: str) -> tuple[str, dict[str, str]]:
    """Named facts become predicates, so that a rejection can name the ones that it needs."""
    rules: dict[str, str] = {}
    pieces, done = [], 0
    for number, found in enumerate(re.finditer(r"(?<![\w/\"])fact\s+(\w+)(?=\s*\{)", code)):
        ours, key = f"{_OURS}fact{number}", f"facts.{found[1]}"
        lines = "\n" * source.count("\n", found.start(), found.end())
        pieces += [source[done : found.start()], f"pred {ours}{lines}"]
        done = found.end()
        rules[key] = f"({rules[key]} and {ours})" if key in rules else ours
    return "".join(pieces) + source[done:], rules


def _hypothesis(model: ModelSpec, module: Module, name: str, switches: _Switches) -> str:
    predicate = hypothesis_predicate(name)
    if predicate in module.predicates:
        return f"this/{predicate}"
    if not model.hypotheses[name].predicts:
        raise BadInput(
            f"{module.name} has no `pred {predicate}`, so nothing says when hypotheses.{name} "
            f"holds. Add the predicate, or give it `predicts` in {model.name}."
        )
    return switches.new()


def _outcomes(
    model: ModelSpec, module: Module, check: str, switches: _Switches
) -> dict[Shown, str]:
    predicates = {(check, o): outcome_predicate(check, o) for o in model.checks[check].outcomes}
    shows = {key: f"this/{name}" for key, name in predicates.items() if name in module.predicates}
    missing = [key for key in predicates if key not in shows]
    if len(missing) > 1:
        if shows or all(rule.check != check for rule in table_rules(model).values()):
            absent = " or ".join(f"`pred {predicates[key]}`" for key in missing[:4])
            raise BadInput(
                f"{module.name} has no {absent}. Each outcome of checks.{check} needs one, "
                "except that one outcome may take the remaining cases."
            )
        # The first switch that is on picks the outcome, so exactly one shows.
        on = [switches.new() for _ in missing[1:]]
        return {
            key: f"({switch} and {_none_of(on[:place])})"
            for place, (key, switch) in enumerate(zip(missing, [*on, "no none"], strict=True))
        }
    if missing:
        shows[missing[0]] = _none_of(shows.values())
    return shows


def _none_of(formulas: Iterable[str]) -> str:
    return f"(not ({' or '.join(formulas) or 'some none'}))"
