"""What the engine needs from a solver.

A back end must answer one question, `find`: is there a world in which the model's rules and a
query are all true? For example, `Query(("dead_bulb",), seen=(("spare_bulb", "dark"),))` asks
whether the bulb can be dead though a spare stays dark too. The answer is such a world (a witness),
None if there is provably none, or `Undecided`.

The bulk questions have answers built on `find` that reuse each witness, and a back end overrides
those that it can answer faster. A bare table overrides all that it is asked, and needs no `find`.
"""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum

from ruleout.modelfile.spec import ModelSpec
from ruleout.quick_typing import NamedTuple
from ruleout.solvers.layout import Layout
from ruleout.solvers.logic import Formula, Shown, exactly, minimal, showing

# An exact set of hypotheses, in the model's order. The empty one is the unlisted cause.
Causes = tuple[str, ...]

MOST_REMEMBERED = 512


class SolverResult(StrEnum):
    """A solver looks for an example against the claim, so `unsat` is the good news."""

    SAT = "sat"  # a counterexample or an instance exists, or a proof fails
    UNSAT = "unsat"  # none exists, or everything is verified
    PARTIAL = "partial"  # time ran out after some answers, or a part was only assumed
    TIMEOUT = "timeout"  # time ran out before any


class Proof(NamedTuple):
    solver: str  # with its version
    result: SolverResult
    summary: str
    details: list[str]
    warnings: list[str]
    as_expected: bool = True  # every answer came, and is the one that the file hopes for


class Undecided(Exception):
    """The solver ran out of time or gave up. This is never a "no"."""


class Query(NamedTuple):
    """Is there a world in which the model's rules and all of this are true?"""

    holding: Causes = ()
    exact: bool = False  # no other hypothesis holds
    at_most: int | None = None  # a bound on how many hold
    seen: tuple[Shown, ...] = ()
    without: frozenset[str] = frozenset()  # keys from `Backend.rules` to leave out
    also: tuple[Formula, ...] = ()

    def formulas(self, model: ModelSpec) -> list[Formula]:
        """Everything but `without`, as formulas that must all be true."""
        if self.exact:
            parts = [exactly(model, self.holding)]
        else:
            parts = [("holds", name) for name in self.holding]
        if self.at_most is not None:
            parts.append(("at_most", self.at_most))
        return [*parts, *showing(self.seen), *self.also]

    def admits(self, witness: "Witness") -> bool:
        """Whether a world found earlier is known to answer this query too."""
        most = len(self.holding) if self.exact else self.at_most
        return (
            not self.also
            and witness.causes.issuperset(self.holding)
            and (most is None or len(witness.causes) <= most)
            and witness.shown.issuperset(self.seen)
        )

    def plus(self, *formulas: Formula) -> "Query":
        return self._replace(also=(*self.also, *formulas))


class Witness(NamedTuple):
    """One world: every hypothesis that holds in it, and every outcome that shows."""

    causes: frozenset[str]
    shown: frozenset[Shown]


class Backend:
    """One model in one solver.

    A check whose outcomes have no logic of their own shows exactly one of them, freely, and a
    hypothesis with none holds freely; `logic.table_rules` constrains both. Outcomes that do have
    logic show exactly when it is true, even if they overlap or leave a gap: lints look for that.
    """

    rules: tuple[str, ...] = ()  # asserted unless left out: table rules, logic, and "symptom"
    norms: tuple[str, ...] = ()  # never asserted
    scope: str | None = None
    warnings: tuple[str, ...] = ()  # the solver's own remarks on the model
    has_logic = True  # false for a bare table, which is never asked a query with `also`
    most_compared = 64  # comparing two candidates result by result gives up here

    def __init__(self, model: ModelSpec, seconds: float):
        self.model = model
        self.deadline = time.monotonic() + seconds  # the engine may move it between calls
        self.layout = Layout(model)
        self._witnesses: deque[Witness] = deque(maxlen=MOST_REMEMBERED)
        self._refuted: set[Query] = set()

    def close(self) -> None:
        """Let go of the solver. Safe to call twice."""

    def remaining(self) -> float:
        """Seconds left. Raises Undecided if there are none."""
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise Undecided("the time limit was reached")
        return left

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Spend no more than this, nor more than half of the time that is left."""
        spared = (left := self.remaining()) - min(seconds, left / 2)
        self.deadline -= spared
        try:
            yield
        finally:
            self.deadline += spared

    def find(self, query: Query) -> Witness | None:
        """A world that fits, or None if there is provably none. Otherwise raises Undecided."""
        raise NotImplementedError

    def witness(self, query: Query) -> Witness | None:
        """`find`, unless an earlier answer settles it."""
        if query in self._refuted:
            return None
        found = next(filter(query.admits, self._witnesses), None)
        if found is None:
            found = self.find(query)
            if found is None:
                self._refuted.add(query)
            elif not query.without:
                self._witnesses.appendleft(found)
        return found

    def fits(self, query: Query) -> bool:
        """`find`, for when the witness is not wanted."""
        return self.witness(query) is not None

    def sets(self, seen: tuple[Shown, ...], size: int) -> Iterator[frozenset[str]]:
        """Each exact set of `size` hypotheses that fits, in any order."""
        query = Query(at_most=size, seen=seen).plus(("not", ("at_most", size - 1)))
        while (witness := self.witness(query)) is not None:
            yield witness.causes
            query = query.plus(("not", ("and", *(("holds", h) for h in sorted(witness.causes)))))

    def profile(self, query: Query) -> int:
        """Every outcome that shows in some world that fits, as bits of `layout`."""
        found = {shown for known in filter(query.admits, self._witnesses) for shown in known.shown}
        while missing := [shown for shown in self.layout.places if shown not in found]:
            witness = self.witness(query.plus(("or", *showing(missing))))
            if witness is None:
                break
            found |= witness.shown
        return self.layout.pack(found)

    def explain(self, query: Query) -> list[str]:
        """A minimal set of rules under which a query that does not fit still does not."""
        every = frozenset(self.rules)
        return minimal(
            self.rules, lambda kept: not self.fits(query._replace(without=every.difference(kept)))
        )

    def viable(self, seen: tuple[Shown, ...], names: Iterable[str]) -> set[str]:
        """Those of `names` that hold in some world that fits, with any others."""
        return {name for name in names if self.fits(Query((name,), seen=seen))}

    def alike(self, one: Query, other: Query, checks: Sequence[str]) -> bool | None:
        """Whether the two allow the very same joint results of `checks`. None if it cannot tell.

        The engine asks only when each check alone has the same possible outcomes under both.
        """
        every = [(name, o) for name in checks for o in self.model.checks[name].outcomes]
        tried: list[Formula] = []
        for first, second in ((one, other), (other, one)):
            while (witness := self.witness(first.plus(*tried))) is not None:
                if len(tried) >= self.most_compared:
                    return None
                shown = [("shows", *s) for s in every if s in witness.shown]
                hidden = [("not", ("shows", *s)) for s in every if s not in witness.shown]
                result = ("and", *shown, *hidden)
                if not self.fits(second.plus(result)):
                    return False
                tried.append(("not", result))
        return True
