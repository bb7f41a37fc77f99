"""Expressions in Python's syntax, parsed and type-checked. Nothing here evaluates one.

The result is a nested tuple:

    ("var", name)  ("holds", hypothesis)  ("bool", value)  ("number", Fraction)  ("text", value)
    ("not", a)  ("and", *parts)  ("or", *parts)  ("ite", condition, a, b)
    ("=", a, b)  ("<", a, b)  ("<=", a, b)  ("+", *parts)  ("*", constant, a)
"""

import ast
import warnings
from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from ruleout import limits
from ruleout.modelfile.spec import Expression, VariableSpec
from ruleout.text import clip, suggestion

_ALLOWED = (
    "Use and, or, not, comparisons, in, + and -, * by a constant, `a if c else b` "
    "and implies(a, b)."
)
_KINDS = {"bool": "true or false", "number": "a number", "text": "an enum value"}


class _Typed(NamedTuple):
    expression: Expression
    kind: str  # bool, number or text
    size: int = 1  # nodes, counting a shared part as often as it is used


def parse(
    text: str, variables: Mapping[str, VariableSpec], hypotheses: Collection[str]
) -> Expression:
    """A condition. Raises ValueError with a message for the model's author."""
    if len(text) > limits.EXPRESSION_CHARACTERS:
        raise ValueError(
            f"over the limit of {limits.EXPRESSION_CHARACTERS:,} characters. Split it."
        )
    # Brackets let it span lines, and square ones show up a stray bracket that would pair with them.
    source = f"[{text}\n]"
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError) as error:
        reason = "invalid syntax" if "]" in str(error) else str(getattr(error, "msg", error))
        raise ValueError(
            f"cannot read `{clip(text, 80)}`: {clip(reason, 100).rstrip('.?')}. {_ALLOWED}"
        ) from None
    except (RecursionError, MemoryError):
        raise _too_deep() from None
    if not isinstance(tree, ast.List) or len(tree.elts) != 1:
        raise ValueError(f"expected one condition, not `{clip(text, 80)}`.")
    return _Checker(source, variables, hypotheses).of(tree.elts[0], "bool", 0).expression


def _too_deep() -> ValueError:
    return ValueError(f"nests deeper than the limit of {limits.NESTING_DEPTH}. Split it.")


def _node(operator: str, kind: str, *parts: _Typed) -> _Typed:
    size = 1 + sum(part.size for part in parts)
    # `a < b < c` and `b in [...]` repeat b, so nesting them would grow exponentially.
    if size > 5 * limits.EXPRESSION_CHARACTERS:
        raise ValueError("too large once its comparisons are spelled out. Split it.")
    return _Typed((operator, *(part.expression for part in parts)), kind, size)


def _number(value: Fraction | int) -> _Typed:
    if max(abs(value.numerator), value.denominator) > 10**limits.NUMBER_DIGITS:
        raise ValueError(f"a number is over the limit of {limits.NUMBER_DIGITS} digits. Scale it.")
    return _Typed(("number", Fraction(value)), "number")


def _scaled(factor: Fraction | int, part: _Typed) -> _Typed:
    if part.expression[0] == "number":
        return _number(factor * part.expression[1])
    return _node("*", "number", _number(factor), part)


def _counted(part: _Typed) -> _Typed:
    """True counts as 1, as in Python, so that `a + b + c <= 1` says "at most one"."""
    return _node("ite", "number", part, _number(1), _number(0)) if part.kind == "bool" else part


def _leaves(expression: Expression) -> Iterator[Expression]:
    """The variables and quoted values that an enum expression may come to."""
    if expression[0] == "ite":
        yield from _leaves(expression[2])
        yield from _leaves(expression[3])
    else:
        yield expression


class _Checker:
    def __init__(
        self, source: str, variables: Mapping[str, VariableSpec], hypotheses: Collection[str]
    ):
        self.source = source
        self.variables = variables
        self.hypotheses = hypotheses

    def error(self, node: ast.expr, message: str) -> ValueError:
        quoted = ast.get_source_segment(self.source, node) or ""
        return ValueError(f"`{clip(quoted, 80)}` {message}")

    def of(self, node: ast.expr, kind: str, depth: int) -> _Typed:
        part = self.any(node, depth)
        if kind == "number":
            part = _counted(part)
        if part.kind != kind:
            hint = " Compare it with something." if kind == "bool" else ""
            raise self.error(node, f"is {_KINDS[part.kind]}, where {_KINDS[kind]} belongs.{hint}")
        return part

    def any(self, node: ast.expr, depth: int) -> _Typed:
        if depth > limits.NESTING_DEPTH:
            raise _too_deep()
        depth += 1
        match node:
            case ast.Constant(bool(value)):
                return _Typed(("bool", value), "bool")
            case ast.Constant(str(value)):
                return _Typed(("text", value), "text")
            case ast.Constant(int(value)):
                return _number(value)
            case ast.Constant(float(value)):
                # Through its text, so that 0.1 is one tenth.
                return _number(Fraction(repr(min(value, 1e300))))
            case ast.Name(name):
                return self.name(name)
            case ast.BoolOp(operator, values):
                parts = [self.of(value, "bool", depth) for value in values]
                return _node("and" if isinstance(operator, ast.And) else "or", "bool", *parts)
            case ast.UnaryOp(ast.Not(), operand):
                return _node("not", "bool", self.of(operand, "bool", depth))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                factor = -1 if isinstance(sign, ast.USub) else 1
                return _scaled(factor, self.of(operand, "number", depth))
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return self.sum(node, depth)
            case ast.BinOp(left, ast.Mult(), right):
                a, b = self.of(left, "number", depth), self.of(right, "number", depth)
                if b.expression[0] == "number":
                    a, b = b, a
                if a.expression[0] != "number":
                    raise self.error(node, "multiplies two variables. Make one side a constant.")
                return _scaled(a.expression[1], b)
            case ast.IfExp(test, body, orelse):
                a, b = self.matched(node, self.any(body, depth), self.any(orelse, depth))
                return _node("ite", a.kind, self.of(test, "bool", depth), a, b)
            case ast.Compare():
                return self.chain(node, depth)
            case ast.Call(ast.Name("implies"), [premise, conclusion], []):
                unless = _node("not", "bool", self.of(premise, "bool", depth))
                return _node("or", "bool", unless, self.of(conclusion, "bool", depth))
        raise self.error(node, f"is not allowed. {_ALLOWED}")

    def name(self, name: str) -> _Typed:
        if name in self.variables:
            kind = {"bool": "bool", "enum": "text"}.get(self.variables[name].type, "number")
            return _Typed(("var", name), kind)
        if name in ("true", "false"):
            return _Typed(("bool", name == "true"), "bool")
        if name in self.hypotheses:
            return _Typed(("holds", name), "bool")
        if any(name in variable.values for variable in self.variables.values()):
            raise ValueError(f"unknown variable {name!r}. An enum's value goes in quotes.")
        hint = suggestion(name[:80], self.variables) if self.variables else "Declare it in [vars]."
        raise ValueError(f"unknown variable {clip(name, 80)!r}. {hint}")

    def sum(self, node: ast.expr, depth: int) -> _Typed:
        """Flattened, since the parser nests a long sum as deep as it is long."""
        terms = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            term = self.of(node.right, "number", depth)
            terms.append(_scaled(-1, term) if isinstance(node.op, ast.Sub) else term)
            node = node.left
        terms.append(self.of(node, "number", depth))
        if all(term.expression[0] == "number" for term in terms):
            return _number(sum(term.expression[1] for term in terms))
        return _node("+", "number", *reversed(terms))

    def matched(self, node: ast.expr, a: _Typed, b: _Typed) -> tuple[_Typed, _Typed]:
        if a.kind == b.kind:
            return a, b
        if "text" in (a.kind, b.kind):
            raise self.error(node, f"mixes {_KINDS[a.kind]} with {_KINDS[b.kind]}.")
        return _counted(a), _counted(b)

    def chain(self, node: ast.Compare, depth: int) -> _Typed:
        left = self.any(node.left, depth)
        parts = []
        for operator, other in zip(node.ops, node.comparators, strict=True):
            if isinstance(operator, ast.In | ast.NotIn):
                if len(node.ops) > 1 or not isinstance(other, ast.List | ast.Tuple | ast.Set):
                    raise self.error(node, "must have the form `x in [a, b]`.")
                options = [self.equal(node, left, self.any(item, depth)) for item in other.elts]
                part = _node("or", "bool", *options)
            else:
                right = self.any(other, depth)
                part, left = self.compared(node, operator, left, right), right
            negated = isinstance(operator, ast.NotIn | ast.NotEq)
            parts.append(_node("not", "bool", part) if negated else part)
        return parts[0] if len(parts) == 1 else _node("and", "bool", *parts)

    def compared(self, node: ast.expr, operator: ast.cmpop, a: _Typed, b: _Typed) -> _Typed:
        if isinstance(operator, ast.Eq | ast.NotEq):
            return self.equal(node, a, b)
        if isinstance(operator, ast.Is | ast.IsNot):
            raise self.error(node, "uses `is`. Write == or != instead.")
        if "text" in (a.kind, b.kind):
            raise self.error(node, "orders enum values, which have no order. Use == or in.")
        if isinstance(operator, ast.Gt | ast.GtE):
            a, b = b, a
        strict = isinstance(operator, ast.Lt | ast.Gt)
        return _node("<" if strict else "<=", "bool", _counted(a), _counted(b))

    def equal(self, node: ast.expr, a: _Typed, b: _Typed) -> _Typed:
        a, b = self.matched(node, a, b)
        if a.kind == "text":
            self.spelled(a.expression, b.expression)
            self.spelled(b.expression, a.expression)
        return _node("=", "bool", a, b)

    def spelled(self, one: Expression, other: Expression) -> None:
        """A misspelt value would be quietly unequal to everything, and refute the innocent."""
        valid: dict[str, None] = {}
        for tag, value in _leaves(other):
            valid |= dict.fromkeys(self.variables[value].values if tag == "var" else [value])
        if all(tag == "text" for tag, _ in _leaves(other)):
            return
        for tag, value in _leaves(one):
            if tag == "text" and value not in valid:
                hint = suggestion(value[:80], (clip(name, 80) for name in valid))
                raise ValueError(f"unknown enum value {clip(value, 80)!r}. {hint}")
