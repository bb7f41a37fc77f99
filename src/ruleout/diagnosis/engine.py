"""From a model and the evidence to the causes that still fit, with whichever solver it needs.

A world is one way that things could be: which hypotheses hold, and which outcome each check
shows. The model says which worlds are possible, and each observation removes those that show
another outcome. A candidate is a set of hypotheses such that a world is left in which they hold
and no other does. The empty set is the unlisted cause: something that the model does not name.

Say `dead_bulb` predicts that `spare_bulb` shows `lights`, and `no_power` predicts `dark`. Before
any evidence each is a candidate. Once `spare_bulb` shows `dark`, no world with `dead_bulb` is
left, so it is refuted. That alone does not prove `no_power`, for the unlisted cause fits too.

Something is ruled out only when the solver shows that no world is left for it. Priors and costs
only order the checks, and running out of time rules nothing out.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from itertools import islice, takewhile
from math import inf

from ruleout import limits
from ruleout.diagnosis.planning import Plan, plan, separability
from ruleout.diagnosis.ranking import Contenders
from ruleout.diagnosis.results import Diagnosis, Fit, Lint, Observation, Why
from ruleout.errors import Unavailable
from ruleout.modelfile.spec import ModelSpec
from ruleout.solvers.backend import Backend, Causes, Query, Undecided
from ruleout.solvers.logic import Shown, minimal
from ruleout.text import unknown


def open_backend(model: ModelSpec, seconds: float) -> Backend:
    """The lightest back end that can solve the model."""
    if model.alloy is not None:
        from ruleout.solvers.alloy.backend import AlloyBackend

        return AlloyBackend(model, seconds)
    if not model.expressions:
        from ruleout.solvers.table import TableBackend

        return TableBackend(model, seconds)
    try:
        from ruleout.solvers.z3.narrowing import NarrowingBackend
    except ImportError as error:
        raise Unavailable(
            f"{model.name} needs Z3, which cannot be loaded: {error}.",
            remedy="pip install z3-solver",
        ) from None
    return NarrowingBackend(model, seconds)


class Engine(AbstractContextManager["Engine"]):
    """Questions about one model, on one warm solver.

    `seconds` is shared by all calls, and runs only during them. Once it is spent, every answer
    says that it is unknown.
    """

    def __init__(self, model: ModelSpec, seconds: float = limits.SOLVER_SECONDS):
        self.model = model
        self._seconds = self._allowance = seconds
        self._backend: Backend | None = None
        self._rows: dict[Causes, int] = {}
        self._reasons = _Reasons()

    def __exit__(self, *_: object) -> None:
        if self._backend is not None:
            self._backend.close()
            self._backend = None

    def renew(self) -> None:
        """Have all of `seconds` again, for a question that a new engine would have had them for."""
        self._seconds = self._allowance

    @contextmanager
    def _solving(self) -> Iterator[Backend]:
        deadline = time.monotonic() + self._seconds
        try:
            if self._backend is None:
                self._backend = open_backend(self.model, self._seconds)
            self._backend.deadline = deadline
            yield self._backend
        finally:
            self._seconds = deadline - time.monotonic()

    def _row(self, backend: Backend, causes: Causes) -> int:
        """The outcomes possible with exactly these causes, before any evidence."""
        if causes not in self._rows:
            self._rows[causes] = backend.profile(Query(causes, exact=True))
        return self._rows[causes]

    def lint(self) -> list[Lint]:
        """What is wrong with the model itself. A timeout is a finding that blocks nothing."""
        from ruleout.diagnosis import lints

        problems = list(lints.by_reading(self.model))
        try:
            with self._solving() as backend:
                for problem in lints.by_solving(backend, lambda c: self._row(backend, c)):
                    problems.append(problem)  # one at a time, to keep those before a timeout
        except Undecided as error:
            message = f"the lints did not finish: {error}. Simplify the model."
            problems.append(Lint("model", message, blocking=False))
        return problems

    def predictions(self) -> dict[str, dict[str, tuple[str, ...]]]:
        """For each hypothesis alone, and "" for the unlisted cause, the checks that it narrows.

        A cause that cannot hold alone has no row. One that time did not reach has an empty row.
        """
        table: dict[str, dict[str, tuple[str, ...]]] = {h: {} for h in (*self.model.hypotheses, "")}
        with suppress(Undecided), self._solving() as backend:
            for name in list(table):
                causes = (name,) if name else ()
                row = self._row(backend, causes)
                if row or backend.fits(Query(causes, exact=True)):
                    table[name] = backend.layout.narrowed(row)
                else:
                    del table[name]
        return table

    def diagnose(self, observations: Sequence[Observation], *, explain: bool = True) -> Diagnosis:
        """What follows from the evidence. Without `explain`, every `Why` is left empty."""
        seen = self._seen(observations)
        try:
            with self._solving() as backend:
                reasons = partial(self._reasons.whys, backend, observations=observations)
                return _diagnose(backend, seen, reasons if explain else _unexplained)
        except Undecided as error:
            return Diagnosis(Fit.UNKNOWN, unlisted=True, reason=str(error))

    def shows_a_listed_cause(self, observations: Sequence[Observation]) -> bool:
        """Whether the evidence shows a listed cause at work, even with the symptom left unsaid.

        A model in which only listed causes can give the symptom has no unlisted one. There, a
        candidate may be left merely because the others fell. Raises TimeoutError if undecided.
        """
        seen = self._seen(observations)
        try:
            with self._solving() as backend:
                none = Query(exact=True, without=frozenset({"symptom"}).intersection(backend.rules))
                return backend.fits(none) and not backend.fits(none._replace(seen=seen))
        except Undecided:
            raise TimeoutError from None

    def plan(self, observations: Sequence[Observation], depth: int = limits.PLAN_DEPTH) -> Plan:
        """The checks ahead as a decision tree, at most `depth` deep."""
        seen = self._seen(observations)
        try:
            with self._solving() as backend:
                state, candidates, _ = _candidates(backend, seen)
                return plan(backend, seen, state, candidates, depth)
        except Undecided:
            return Plan(Fit.UNKNOWN, complete=False)

    def _seen(self, observations: Sequence[Observation]) -> tuple[Shown, ...]:
        checks = self.model.checks
        for _, check, outcome in observations:
            if check not in checks:
                raise unknown("check", check, checks)
            if outcome not in checks[check].outcomes:
                raise unknown(f"outcome of {check}", outcome, checks[check].outcomes)
        return _shown(observations)


def _shown(observations: Sequence[Observation]) -> tuple[Shown, ...]:
    return tuple(dict.fromkeys((check, outcome) for _, check, outcome in observations))


def _candidates(backend: Backend, seen: tuple[Shown, ...]) -> tuple[Fit, list[Causes], int]:
    """The state, the candidates, and the size of the largest sets that were tried."""
    model = backend.model
    if not backend.fits(Query(seen=seen)):
        return Fit.CONTRADICTION, [], 0
    names = list(model.hypotheses)
    order = {name: place for place, name in enumerate(names)}
    found: list[Causes] = []
    size = 0
    for size in range(1, min(max(model.max_causes, limits.LARGEST_SET), len(names)) + 1):
        sets = islice(backend.sets(seen, size), limits.CANDIDATES + 1 - len(found))
        places = sorted(sorted(order[name] for name in causes) for causes in sets)
        found += [tuple(names[place] for place in causes) for causes in places]
        if len(found) > limits.CANDIDATES:
            raise Undecided(
                f"more than the limit of {limits.CANDIDATES:,} candidates fit; lower max_causes"
            )
        if found and size >= model.max_causes:
            break
    if not found:
        return Fit.NOTHING_FITS, [], size
    return Fit.FITS if size <= model.max_causes else Fit.NEEDS_MORE_CAUSES, found, size


class _Reasons:
    """Minimal reasons, remembered from one diagnosis to the next.

    A reason prefers the earliest evidence. So it stays the same when evidence is added after its
    last part, and when evidence that it does not name is taken away.
    """

    def __init__(self) -> None:
        self._among: Sequence[Observation] = ()
        self._known: dict[Query, Why] = {}

    def whys(
        self, backend: Backend, queries: dict[str, Query], observations: Sequence[Observation]
    ) -> tuple[dict[str, Why], bool]:
        """Why each query does not fit, and whether there was time to make every answer minimal.

        Failing that, all the evidence is named: still true, and no reason to lose the diagnosis.
        """
        earlier = iter(self._among)
        shared = {o.id for o in takewhile(lambda o: o in earlier, observations)}
        whys = dict.fromkeys(queries, Why(tuple(o.id for o in observations), ()))
        try:
            with backend.within(inf):
                for name, query in queries.items():
                    known = self._known.get(query)
                    if not (known and shared.issuperset(known.evidence)):
                        known = _why(backend, query, observations)
                    whys[name] = known
        except Undecided:
            return whys, not queries
        if len(shared) < len(observations):
            self._among = tuple(observations)
            self._known = {queries[name]: why for name, why in whys.items()}
        return whys, True


def _unexplained(queries: dict[str, Query]) -> tuple[dict[str, Why], bool]:
    return dict.fromkeys(queries, Why((), ())), True


def _why(backend: Backend, query: Query, observations: Sequence[Observation]) -> Why:
    needed = minimal(observations, lambda some: not backend.fits(query._replace(seen=_shown(some))))
    rules = backend.explain(query._replace(seen=_shown(needed)))
    return Why(tuple(observation.id for observation in needed), tuple(rules))


def _no_time(*, compared: bool = True, explained: bool) -> str:
    undone = [] if compared else ["compare all the candidates that look alike"]
    undone += [] if explained else ["narrow down every reason"]
    return f"there was no time to {' or to '.join(undone)}" if undone else ""


def _diagnose(
    backend: Backend,
    seen: tuple[Shown, ...],
    whys_of: Callable[[dict[str, Query]], tuple[dict[str, Why], bool]],
) -> Diagnosis:
    state, candidates, size = _candidates(backend, seen)
    if state is Fit.CONTRADICTION:
        whys, explained = whys_of({"": Query()})
        reason = _no_time(explained=explained)
        return Diagnosis(state, conflict=whys[""], scope=backend.scope, reason=reason)

    surviving = {name for causes in candidates for name in causes}
    fallen = [name for name in backend.model.hypotheses if name not in surviving]
    viable = backend.viable(seen, fallen)
    outside = [name for name in fallen if name in viable]
    contenders = Contenders(backend, seen, candidates)
    unlisted = backend.fits(contenders.query(()))
    unlisted_checks = contenders.against_unlisted() if unlisted else []
    violated = [k for k in backend.norms if not backend.fits(Query(seen=seen).plus(("rule", k)))]

    excluded = {name: Query((name,), at_most=size if name in viable else None) for name in fallen}
    if not unlisted:
        excluded[""] = Query(exact=True)
    whys, explained = whys_of(excluded)
    inseparable, together, compared = separability(contenders)
    if len(candidates) == 1:
        ranked = contenders.ranked(
            falsifier=contenders.falsifiers(candidates[0]),
            rival=contenders.falsifiers(outside),
            unlisted=unlisted_checks,
        )
    else:
        ranked = contenders.ranked(together=together)
    return Diagnosis(
        state=state,
        candidates=candidates,
        unlisted=unlisted,
        next=ranked,
        inseparable=inseparable,
        refuted={name: whys[name] for name in fallen if name not in viable},
        outside={name: whys[name] for name in outside},
        unlisted_why=whys.get(""),
        unlisted_checks=unlisted_checks,
        together=together,
        violated=violated,
        scope=backend.scope,
        reason=_no_time(compared=compared, explained=explained),
    )
