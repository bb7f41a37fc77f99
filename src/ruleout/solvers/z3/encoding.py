"""A model as SMT-LIB text. Every symbol is generated, so none of the user's text is in it."""

from fractions import Fraction

from ruleout.modelfile.spec import CheckSpec, Expression, ModelSpec, VariableSpec
from ruleout.solvers.logic import Formula, Shown, table_rules

_SORTS = {"bool": "Bool", "int": "Int", "real": "Real", "enum": "Int"}


def joined(operator: str, terms: list[str]) -> str:
    if not terms:
        return "true" if operator == "and" else "false"
    return f"({operator} {' '.join(terms)})"


def _numeral(value: Fraction) -> str:
    size = str(abs(value.numerator))
    if value.denominator != 1:
        size = f"(/ {size}.0 {value.denominator}.0)"
    return f"(- {size})" if value < 0 else size


class Encoding:
    def __init__(self, model: ModelSpec):
        self.model = model
        self.variables = {name: f"v{index}" for index, name in enumerate(model.variables)}
        self.holds = {name: f"h{index}" for index, name in enumerate(model.hypotheses)}
        self.shows: dict[Shown, str] = {
            (name, outcome): f"c{index}_{place}"
            for index, (name, check) in enumerate(model.checks.items())
            for place, outcome in enumerate(check.outcomes)
        }
        self.sorts = {self.variables[v.name]: _SORTS[v.type] for v in model.variables.values()}
        self.sorts |= dict.fromkeys([*self.holds.values(), *self.shows.values()], "Bool")
        # Two outcomes that are each other's negation share a symbol: Z3 pays for each in every row.
        self.paired: set[str] = set()
        for name, check in model.checks.items():
            if len(check.outcomes) == 2 and not all(o.when for o in check.outcomes.values()):
                first, second = ((name, outcome) for outcome in check.outcomes)
                del self.sorts[self.shows[second]]
                self.shows[second] = f"(not {self.shows[first]})"
                self.paired.add(name)
        self._codes: dict[str, int] = {}

        # What the symbols mean, which no explanation may leave out.
        self.definitions = [term for v in model.variables.values() for term in self._domain(v)]
        for name, symbol in self.holds.items():
            if when := model.expressions.get(f"hypotheses.{name}.when"):
                self.definitions.append(f"(= {symbol} {self.term(when)})")
        for check in model.checks.values():
            self.definitions += self._outcomes(check)

        self.norms = tuple(key for key in model.rules if key.startswith("rules.normative."))
        self.rules = {key: self.term(rule.formula()) for key, rule in table_rules(model).items()}
        for key in (*model.rules, "symptom"):
            if key in model.expressions and key not in self.norms:
                self.rules[key] = self.term(model.expressions[key])

    def is_integer_arithmetic(self, terms: list[str]) -> bool:
        """Whether the terms hold no real number and no cardinality constraint."""
        beyond = (".", "/", "to_real", "at-most")
        text = " ".join(terms)
        return "Real" not in self.sorts.values() and not any(mark in text for mark in beyond)

    def term(self, node: Formula | Expression) -> str:
        tag = node[0]
        if tag == "var":
            return self.variables[node[1]]
        if tag == "holds":
            return self.holds[node[1]]
        if tag == "shows":
            return self.shows[node[1], node[2]]
        if tag == "rule":
            return self.term(self.model.expressions[node[1]])
        if tag == "bool":
            return "true" if node[1] else "false"
        if tag == "number":
            return _numeral(node[1])
        if tag == "text":
            return str(self._codes.setdefault(node[1], len(self._codes)))
        if tag == "at_most":
            if node[1] < 0 or node[1] >= len(self.holds):
                return "false" if node[1] < 0 else "true"
            return joined(f"(_ at-most {node[1]})", list(self.holds.values()))
        return joined(tag, [self.term(part) for part in node[1:]])

    def _domain(self, variable: VariableSpec) -> list[str]:
        symbol = self.variables[variable.name]
        terms = []
        if variable.values:
            codes = [self.term(("text", value)) for value in variable.values]
            terms.append(joined("or", [f"(= {symbol} {code})" for code in codes]))
        for operator, bound in ((">=", variable.min), ("<=", variable.max)):
            if bound is not None:
                terms.append(f"({operator} {symbol} {_numeral(Fraction(repr(bound)))})")
        return terms

    def _outcomes(self, check: CheckSpec) -> list[str]:
        terms, defined, rest = [], [], []
        for outcome in check.outcomes:
            symbol = self.shows[check.name, outcome]
            if when := self.model.expressions.get(f"checks.{check.name}.outcomes.{outcome}.when"):
                terms.append(f"(= {symbol} {self.term(when)})")
                defined.append(symbol)
            else:
                rest.append(symbol)
        if check.name in self.paired:
            return terms
        if rest:
            terms.append(f"(= {joined('or', rest)} (not {joined('or', defined)}))")
        if len(rest) > 1:
            terms.append(joined("(_ at-most 1)", rest))
        return terms
