"""The long form, on Z3.

The model goes in as text, and questions go through Z3's C interface: its Python objects would
cost more than the solving does.
"""

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from itertools import compress
from operator import or_
from typing import Any

import z3

from ruleout.modelfile.spec import ModelSpec
from ruleout.solvers.backend import Backend, Query, Undecided, Witness
from ruleout.solvers.logic import Shown, T, minimal
from ruleout.solvers.z3.encoding import Encoding, joined

# Setting a solver's time limit is slow, so it may run over by this many seconds.
_SLACK = 0.2
# The binding follows each call with a second, to ask for an error. A matrix fetches one item a
# cell, never out of range, so use the bare function where the binding still keeps it in `f`.
_ITEM_AT = getattr((z3.Z3_ast_vector_get.__defaults__ or [None])[0], "f", z3.Z3_ast_vector_get)


def _on_main_thread() -> bool:
    """Z3 takes over SIGINT while it works, which is safe only there."""
    return threading.current_thread() is threading.main_thread()


class Z3Backend(Backend):
    most_compared = 4  # past a few results, one quantified question is faster

    def __init__(self, model: ModelSpec, seconds: float):
        super().__init__(model, seconds)
        self._encoding = encoding = Encoding(model)
        self.rules = tuple(encoding.rules)
        self.norms = encoding.norms
        self._context = z3.Context()  # its own, since a context serves one thread
        self._ref = self._context.ref()
        self._parser = z3.ParserContext(self._context)
        self._terms: dict[str, Any] = {}
        self._kept: list[Any] = []  # Z3 frees a term once Python lets go of what holds it
        self._limits: dict[int, float] = {}
        self._readers: dict[int, Any] = {}
        self._declare(encoding.sorts)
        self._holds = self._literals(encoding.holds.values())
        self._absent = self._literals(f"(not {symbol})" for symbol in encoding.holds.values())
        self._whole = self._solver([*encoding.definitions, *encoding.rules.values()])
        self._guarded: Any = None
        self._switches: dict[str, Any] = {}
        self._asked: Any = None
        self._for_rows: Any = None
        self._excludes: dict[int, int] = {}  # by a consequence's address: the outcomes it excludes

    def find(self, query: Query) -> Witness | None:
        with self._asking(query) as (solver, literals):
            if not self._check(solver, literals):
                return None
            return Witness(self._causes(solver), self._true(solver, self._encoding.shows))

    def fits(self, query: Query) -> bool:
        with self._asking(query) as (solver, literals):
            return self._check(solver, literals)

    def sets(self, seen: tuple[Shown, ...], size: int) -> Iterator[frozenset[str]]:
        query = Query(seen=seen).plus(("at_most", size), ("not", ("at_most", size - 1)))
        with self._asking(query) as (solver, literals):
            while self._check(solver, literals):
                causes = self._causes(solver)
                yield causes
                held = [self._encoding.holds[name] for name in sorted(causes)]
                solver.add(self._parse([f"(not {joined('and', held)})"]))

    def profile(self, query: Query) -> int:
        """A whole row in one call, as the outcomes that Z3 does not find to be excluded."""
        if self._asked is None:
            self._prepare_consequences()
        with self._asking(query, self._for_rows) as (solver, literals), self._scope(solver):
            # Asserted rather than assumed, or Z3 would work out a reason for each consequence.
            row = z3.Z3_mk_and(self._ref, len(literals), (z3.Ast * len(literals))(*literals))
            z3.Z3_solver_assert(self._ref, solver.solver, row)
            self._limit(solver)
            nothing, answers = self._vector([]), self._vector([])
            result = z3.Z3_solver_get_consequences(
                self._ref, solver.solver, nothing.vector, self._asked.vector, answers.vector
            )
            if not self._decided(solver, result):
                return 0
            found = {answer.value: answer for answer in self._items(answers)}
            for address in found.keys() - self._excludes.keys():
                # It reads `(=> true literal)`. Kept alive, the same term comes back each time.
                self._kept.append(z3.BoolRef(found[address], self._context))
                literal = z3.Z3_get_app_arg(self._ref, found[address], 1)
                self._excludes[address] = self._excludes[literal.value]
            excluded = reduce(or_, map(self._excludes.__getitem__, found), 0)
            return self.layout.everything & ~excluded

    def _prepare_consequences(self) -> None:
        asked = []
        for name, check in self.model.checks.items():
            bits = {o: 1 << self.layout.places[name, o] for o in check.outcomes}
            paired = name in self._encoding.paired
            for outcome in list(bits)[: 1 if paired else None]:
                other = sum(bits.values()) - bits[outcome] if paired else 0
                asked.append((self._encoding.shows[name, outcome], other, bits[outcome]))
        true = self._literals(symbol for symbol, _, _ in asked)
        false = self._literals(f"(not {symbol})" for symbol, _, _ in asked)
        for (_, if_true, if_false), yes, no in zip(asked, true, false, strict=True):
            self._excludes |= {yes.value: if_true, no.value: if_false}
        self._asked = self._vector(true)
        terms = [*self._encoding.definitions, *self._encoding.rules.values()]
        # Told that it needs no other theory, Z3 is a fifth faster. It must then meet no other.
        if self._encoding.is_integer_arithmetic(terms):
            self._for_rows = self._solver(terms, "QF_LIA")

    def explain(self, query: Query) -> list[str]:
        """Cores only spare questions. Taken as the answer, they would vary with Z3's version."""
        cores: list[set[int]] = []
        with self._asking(query._replace(without=frozenset(self.rules))) as (solver, literals):
            switches = {switch.value for switch in self._switches.values()}

            def refutes(kept: list[str]) -> bool:
                on = [self._switches[key] for key in kept]
                known = {switch.value for switch in on}
                if any(core <= known for core in cores):
                    return True
                if self._check(solver, literals + on):
                    return False
                cores.append({part.value for part in self._items(solver.unsat_core())} & switches)
                return True

            return minimal(self.rules, refutes)

    def alike(self, one: Query, other: Query, checks: Sequence[str]) -> bool | None:
        # A check with no logic varies on its own, and would only multiply the results to compare.
        checks = [c for c in checks if any(o.when for o in self.model.checks[c].outcomes.values())]
        answer = super().alike(one, other, checks)
        if answer is not None:
            return answer
        return not (self._escapes(one, other, checks) or self._escapes(other, one, checks))

    def _escapes(self, first: Query, second: Query, checks: Sequence[str]) -> bool:
        """Over two copies of the model: has one a result that no world of the other matches?"""
        encoding = self._encoding
        common = [*encoding.definitions, *encoding.rules.values()]
        compared = {symbol for (check, _), symbol in encoding.shows.items() if check in checks}
        # The quantifier shadows every symbol but the outcomes compared, which the copies share.
        bound = " ".join(f"({s} {sort})" for s, sort in encoding.sorts.items() if s not in compared)
        copy = joined("and", [*common, *map(encoding.term, second.formulas(self.model))])
        terms = [*common, *map(encoding.term, first.formulas(self.model))]
        solver = z3.Then("simplify", "qe-light", "smt", ctx=self._context).solver()
        solver.add(self._parse([*terms, f"(forall ({bound}) (not {copy}))"]))
        solver.set(ctrl_c=_on_main_thread(), timeout=self._milliseconds())
        return self._decided(solver, solver.check().r)

    @contextmanager
    def _asking(self, query: Query, plain: Any = None) -> Iterator[tuple[Any, list[Any]]]:
        """A solver set up for the query, and the literals to assume.

        `plain` is a solver to prefer if the query is nothing but literals.
        """
        encoding = self._encoding
        is_plain = plain is not None and query.at_most is None and not query.also
        solver, literals = plain if is_plain else self._whole, []
        if query.without:
            solver = self._with_switches()
            literals = [on for key, on in self._switches.items() if key not in query.without]
        if query.exact:
            rows = zip(encoding.holds, self._holds, self._absent, strict=True)
            literals += [holds if name in query.holding else absent for name, holds, absent in rows]
        else:
            literals += self._literals(encoding.holds[name] for name in query.holding)
        literals += self._literals(encoding.shows[shown] for shown in query.seen)
        if query.at_most is not None:
            literals += self._literals([encoding.term(("at_most", query.at_most))])
        if not query.also:
            yield solver, literals
            return
        with self._scope(solver):
            solver.add(self._parse(map(encoding.term, query.also)))
            yield solver, literals

    @contextmanager
    def _scope(self, solver: Any) -> Iterator[None]:
        solver.push()
        try:
            yield
        finally:
            solver.pop()

    def _with_switches(self) -> Any:
        """A second solver, in which each rule applies only while its switch is assumed."""
        if self._guarded is None:
            symbols = [f"r{index}" for index in range(len(self.rules))]
            self._declare(dict.fromkeys(symbols, "Bool"))
            self._switches = dict(zip(self.rules, self._literals(symbols), strict=True))
            rules = zip(symbols, self._encoding.rules.values(), strict=True)
            guarded = [f"(=> {symbol} {rule})" for symbol, rule in rules]
            self._guarded = self._solver([*self._encoding.definitions, *guarded])
        return self._guarded

    def _solver(self, terms: list[str], logic: str | None = None) -> Any:
        solver = z3.SolverFor(logic, self._context) if logic else z3.SimpleSolver(self._context)
        solver.set(ctrl_c=_on_main_thread())
        solver.set(relevancy=0)  # it pays only with quantifiers
        solver.add(self._parse([joined("and", terms)]))
        return solver

    def _declare(self, sorts: dict[str, str]) -> None:
        self._parser.from_string("".join(f"(declare-const {s} {t})" for s, t in sorts.items()))

    def _parse(self, terms: Iterable[str]) -> Any:
        return self._parser.from_string("".join(f"(assert {term})" for term in terms))

    def _literals(self, terms: Iterable[str]) -> list[Any]:
        """Handles on terms that are used again and again."""
        wanted = list(terms)
        if new := [term for term in wanted if term not in self._terms]:
            self._kept.append(self._parse(new))
            self._terms |= zip(new, self._items(self._kept[-1]), strict=True)
        return [self._terms[term] for term in wanted]

    def _items(self, vector: Any) -> list[Any]:
        return list(map(partial(_ITEM_AT, self._ref, vector.vector), range(len(vector))))

    def _vector(self, terms: list[Any]) -> Any:
        vector = z3.AstVector(ctx=self._context)
        for term in terms:
            z3.Z3_ast_vector_push(self._ref, vector.vector, term)
        return vector

    def _milliseconds(self) -> int:
        return int(min(self.remaining(), 86_400) * 1000) + 1

    def _limit(self, solver: Any) -> None:
        left = self.remaining()
        if abs(self._limits.get(id(solver), -1.0) - left) > _SLACK:
            solver.set(timeout=self._milliseconds())
            self._limits[id(solver)] = left

    def _decided(self, solver: Any, result: int) -> bool:
        if result != z3.Z3_L_UNDEF:
            return bool(result == z3.Z3_L_TRUE)
        reason = solver.reason_unknown()
        early = self.deadline - time.monotonic() > 2 * _SLACK
        # Z3 swallows Ctrl-C, and may then give the same reason as for a timeout.
        if "keyboard" in reason or (reason == "canceled" and early):
            raise KeyboardInterrupt
        timed_out = reason in ("timeout", "canceled")
        raise Undecided("the time limit was reached" if timed_out else f"Z3 gave up: {reason}")

    def _check(self, solver: Any, literals: list[Any]) -> bool:
        self._limit(solver)
        array = (z3.Ast * len(literals))(*literals)
        result = z3.Z3_solver_check_assumptions(self._ref, solver.solver, len(literals), array)
        return self._decided(solver, result)

    def _causes(self, solver: Any) -> frozenset[str]:
        return self._true(solver, self._encoding.holds)

    def _true(self, solver: Any, symbols: dict[T, str]) -> frozenset[T]:
        """Which of these are true in the world just found, read in one evaluation."""
        if id(symbols) not in self._readers:
            bits = [f"(ite {symbol} #b1 #b0)" for symbol in symbols.values()]
            term = joined("concat", ["#b1", *bits, "#b0"])  # the first keeps leading zeros
            self._readers[id(symbols)] = self._parse([f"(= {term} {term})"])[0].arg(0)
        value = solver.model().eval(self._readers[id(symbols)], model_completion=True)
        return frozenset(compress(symbols, map(int, value.as_binary_string()[1:])))
