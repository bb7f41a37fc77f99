"""The diagnosis back end for a model whose logic is in an Alloy file."""

from collections.abc import Sequence
from itertools import compress

from ruleout.modelfile.spec import ModelSpec
from ruleout.solvers.alloy.binding import bind
from ruleout.solvers.alloy.module import Module
from ruleout.solvers.backend import Backend, Query, Witness
from ruleout.solvers.logic import Formula, table_rules

_TRUE = "(no none)"
_FALSE = "(some none)"


class AlloyBackend(Backend):
    """Every query runs in one warm JVM, and every outcome is read off each instance."""

    def __init__(self, model: ModelSpec, seconds: float):
        assert model.alloy is not None and model.alloy_source is not None
        self._module = Module(model.alloy, model.alloy_source)
        try:
            self._binding = bind(model, self._module)
        except BaseException:
            self._module.close()
            raise
        super().__init__(model, seconds)
        self._rules = {key: self._text(rule.formula()) for key, rule in table_rules(model).items()}
        self._rules |= self._binding.rules
        self.rules = tuple(self._rules)
        self.scope = self._binding.scope
        self.warnings = tuple(self._module.warnings)

    def close(self) -> None:
        self._module.close()

    def find(self, query: Query) -> Witness | None:
        facts = [*self._binding.always]
        facts += [text for key, text in self._rules.items() if key not in query.without]
        for formula in query.formulas(self.model):
            # Sent apart, the parts of a conjunction are parsed once and then reused.
            facts += map(self._text, formula[1:] if formula[0] == "and" else [formula])
        holds, shows = self._binding.holds, self._binding.shows
        probes = [*holds.values(), *shows.values()]
        truths = self._module.find("solve", self._binding.command, self.remaining(), facts, probes)
        if truths is None:
            return None
        return Witness(
            frozenset(compress(holds, truths)), frozenset(compress(shows, truths[len(holds) :]))
        )

    def _text(self, formula: Formula) -> str:
        match formula:
            case ("holds", name):
                return self._binding.holds[name]
            case ("shows", check, outcome):
                return self._binding.shows[check, outcome]
            case ("rule", key):
                return self._binding.rules[key]
            case ("at_most", count):
                return f"(not {_at_least(count + 1, list(self._binding.holds.values()))})"
            case ("not", inner):
                return f"(not {self._text(inner)})"
            case ("and" | "or" as word, *parts):
                return _joined(word, [self._text(part) for part in parts])
        raise ValueError(f"not a formula: {formula!r}")


def _joined(word: str, parts: Sequence[str]) -> str:
    if not parts:
        return _TRUE if word == "and" else _FALSE
    return parts[0] if len(parts) == 1 else "(" + f" {word} ".join(parts) + ")"


def _at_least(count: int, terms: Sequence[str]) -> str:
    """Counted in plain logic, by halves: Alloy's integers wrap around at the model's bit width."""
    if count <= 0:
        return _TRUE
    if count > len(terms):
        return _FALSE
    if count in (1, len(terms)):
        return _joined("or" if count == 1 else "and", terms)
    left, right = terms[: len(terms) // 2], terms[len(terms) // 2 :]
    splits = range(max(0, count - len(right)), min(count, len(left)) + 1)
    return _joined(
        "or", [f"({_at_least(n, left)} and {_at_least(count - n, right)})" for n in splits]
    )
