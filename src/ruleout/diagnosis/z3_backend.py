"""The long form, on Z3.

The model goes in as text, and questions go through Z3's C interface: its Python objects would
cost more than the solving does.
"""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import z3

from ruleout.diagnosis.backend import Backend, Query, Undecided, Witness
from ruleout.diagnosis.conflicts import minimal
from ruleout.diagnosis.layout import ones
from ruleout.diagnosis.logic import Shown
from ruleout.diagnosis.model import Model
from ruleout.diagnosis.smt import Encoding, joined

# Setting a solver's time limit is slow, so it may run over by this many seconds.
_SLACK = 0.2
# In Z3's own units of work, so that a busy machine gives up where an idle one does.
_QUANTIFIER_EFFORT = 20_000_000


class Z3Backend(Backend):
    def __init__(self, model: Model, seconds: float):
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
        self._declare(encoding.sorts)
        self._holds = self._literals(encoding.holds.values())
        self._absent = self._literals(f"(not {symbol})" for symbol in encoding.holds.values())
        self._whole = self._solver([*encoding.definitions, *encoding.rules.values()])
        self._guarded: Any = None
        self._switches: dict[str, Any] = {}

    def find(self, query: Query) -> Witness | None:
        with self._asking(query) as (solver, literals):
            if not self._check(solver, literals):
                return None
            return Witness(self._causes(solver), self.layout.unpack(self._shown(solver)))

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

    def possible(self, query: Query) -> frozenset[Shown]:
        return self.layout.unpack(self.profile(query))

    def profile(self, query: Query) -> int:
        with self._asking(query) as (solver, literals):
            if not self._check(solver, literals):
                return 0
            found = self._shown(solver)
            # Asking for any outcome not yet seen settles a row in two questions if the cause
            # fixes every outcome. Z3's own search is faster once many are left open.
            missing = [s for s, place in self.layout.places.items() if not found >> place & 1]
            symbols = self._literals(self._encoding.shows[shown] for shown in missing)
            implied = self._implied(solver, literals, symbols)
            return found | self.layout.pack(
                shown
                for shown, symbol in zip(missing, symbols, strict=True)
                if symbol.value not in implied
            )

    def viable(self, seen: tuple[Shown, ...], names: Iterable[str]) -> set[str]:
        return {name for name in names if self.fits(Query((name,), seen=seen))}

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
        for first, second in ((one, other), (other, one)):
            escapes = self._escapes(first, second, checks)
            if escapes is not False:
                return None if escapes is None else False
        return True

    def _escapes(self, first: Query, second: Query, checks: Sequence[str]) -> bool | None:
        """Over two copies of the model: has one a result that no world of the other matches?"""
        encoding = self._encoding
        common = [*encoding.definitions, *encoding.rules.values()]
        compared = {symbol for (check, _), symbol in encoding.shows.items() if check in checks}
        # The quantifier shadows every symbol but the outcomes compared, which the copies share.
        bound = " ".join(f"({s} {sort})" for s, sort in encoding.sorts.items() if s not in compared)
        copy = joined("and", [*common, *map(encoding.term, second.formulas(self.model))])
        terms = [*common, *map(encoding.term, first.formulas(self.model))]
        solver = z3.Then("simplify", "qe-light", "qsat", ctx=self._context).solver()
        solver.add(self._parse([*terms, f"(forall ({bound}) (not {copy}))"]))
        solver.set(rlimit=_QUANTIFIER_EFFORT, timeout=self._milliseconds())
        result = solver.check()
        self.remaining()
        return None if result == z3.unknown else bool(result == z3.sat)

    @contextmanager
    def _asking(self, query: Query) -> Iterator[tuple[Any, list[Any]]]:
        """A solver set up for the query, and the literals to assume."""
        encoding = self._encoding
        solver, literals = self._whole, []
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
        solver.push()
        try:
            solver.add(self._parse(map(encoding.term, query.also)))
            yield solver, literals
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

    def _solver(self, terms: list[str]) -> Any:
        solver = z3.SimpleSolver(ctx=self._context)
        # Z3 takes over SIGINT while it works, which is safe only on the main thread.
        solver.set(ctrl_c=threading.current_thread() is threading.main_thread())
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
        return [z3.Z3_ast_vector_get(self._ref, vector.vector, i) for i in range(len(vector))]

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
        if "keyboard" in reason:
            raise KeyboardInterrupt
        timed_out = reason in ("timeout", "canceled")
        raise Undecided("the time limit was reached" if timed_out else f"Z3 gave up: {reason}")

    def _check(self, solver: Any, literals: list[Any]) -> bool:
        self._limit(solver)
        array = (z3.Ast * len(literals))(*literals)
        result = z3.Z3_solver_check_assumptions(self._ref, solver.solver, len(literals), array)
        return self._decided(solver, result)

    def _implied(self, solver: Any, literals: list[Any], symbols: list[Any]) -> set[int]:
        """Those of the symbols, each false in some world, that are false in all."""
        self._limit(solver)
        given, asked, answers = self._vector(literals), self._vector(symbols), self._vector([])
        result = z3.Z3_solver_get_consequences(
            self._ref, solver.solver, given.vector, asked.vector, answers.vector
        )
        self._decided(solver, result)
        negations = (z3.Z3_get_app_arg(self._ref, answer, 1) for answer in self._items(answers))
        return {z3.Z3_get_app_arg(self._ref, negation, 0).value for negation in negations}

    def _bits(self, solver: Any, name: str, places: Iterable[tuple[str, int]]) -> int:
        """Which of some symbols are true in the world just found, read in one evaluation."""
        if name not in self._terms:
            bits = {place: f"(ite {symbol} #b1 #b0)" for symbol, place in places}
            row = [bits.get(place, "#b0") for place in range(max(bits, default=0) + 1, -1, -1)]
            term = joined("concat", row)
            self._terms[name] = self._parse([f"(= {term} {term})"])[0].arg(0)
        value = solver.model().eval(self._terms[name], model_completion=True)
        return int(value.as_binary_string(), 2)

    def _causes(self, solver: Any) -> frozenset[str]:
        names = list(self._encoding.holds)
        places = ((symbol, i) for i, symbol in enumerate(self._encoding.holds.values()))
        return frozenset(names[index] for index in ones(self._bits(solver, "causes", places)))

    def _shown(self, solver: Any) -> int:
        places = ((self._encoding.shows[s], place) for s, place in self.layout.places.items())
        return self._bits(solver, "shown", places)
