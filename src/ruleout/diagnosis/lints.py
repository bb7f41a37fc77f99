"""Faults of a model that can be found before any evidence."""

from collections.abc import Callable, Iterator
from itertools import combinations, pairwise

from ruleout.diagnosis.results import Lint
from ruleout.modelfile.loading import ASSUMPTION_KINDS, INVARIANT_KINDS
from ruleout.modelfile.matchers import ExitMatcher, NumberMatcher, PatternMatcher, matcher_keys
from ruleout.modelfile.spec import AssumptionSpec, CheckSpec, InvariantSpec, ModelSpec, OutcomeSpec
from ruleout.solvers.backend import Backend, Causes, Query
from ruleout.solvers.logic import Formula, showing
from ruleout.text import listed

Row = Callable[[Causes], int]  # the outcomes possible with exactly these causes


def by_reading(model: ModelSpec) -> Iterator[Lint]:
    """Findings that need no solver."""
    if not model.hypotheses:
        yield Lint("hypotheses", "there are none. Add a [hypotheses.NAME] for each suspect.")
    negated = {hypothesis.negates for hypothesis in model.hypotheses.values()}
    for name, assumption in model.assumptions.items():
        yield from _unstated(f"assumptions.{name}", assumption)
        if name not in negated:
            yield Lint(
                f"assumptions.{name}",
                f'has no negation. Add a hypothesis with negates = "{name}".',
            )
    for name, invariant in model.invariants.items():
        yield from _unstated(f"invariants.{name}", invariant)
    for check in model.checks.values():
        yield from _spelling(check)
        yield from _matchers(check)


def _unstated(key: str, statement: AssumptionSpec | InvariantSpec) -> Iterator[Lint]:
    if not statement.claim.strip():
        yield Lint(f"{key}.claim", "missing. Say in a sentence what is taken to be true.")
    if not statement.kind:
        kinds = ASSUMPTION_KINDS if isinstance(statement, AssumptionSpec) else INVARIANT_KINDS
        yield Lint(f"{key}.kind", f"missing. Use one of {listed(kinds)}.")


def _spelling(check: CheckSpec) -> Iterator[Lint]:
    """These are lints, and not errors of the loader, so that a stored model that has one opens."""
    from ruleout.modelfile.patterns import misspelling, stray_control

    if fault := stray_control(check.run or ""):
        yield Lint(f"checks.{check.name}.run", fault)
    for outcome in check.outcomes.values():
        matcher = outcome.matchers.get("match")
        if isinstance(matcher, PatternMatcher) and (fault := misspelling(matcher.pattern)):
            yield Lint(f"checks.{check.name}.outcomes.{outcome.name}.match", fault)


def _matchers(check: CheckSpec) -> Iterator[Lint]:
    key = f"checks.{check.name}.outcomes"
    outcomes = list(check.outcomes.values())
    bare = [o.name for o in outcomes if o.when is None]
    if 1 < len(bare) < len(outcomes):
        yield Lint(key, f"{listed(bare)} overlap: only one outcome may go without `when`.")
    rest = [o.name for o in outcomes if not o.matchers]
    if 1 < len(rest) < len(outcomes):
        yield Lint(key, f"{listed(rest)} overlap: only one may go without {matcher_keys()}.")
    without_number = [o for o in outcomes if o.matchers and "number" not in o.matchers]
    for one, other in combinations(without_number, 2):
        if _match_alike(one, other):
            yield Lint(key, f"{one.name} and {other.name} overlap: they match the same output.")
            break
    sole = {o.name: o.matchers.get("number") for o in outcomes if len(o.matchers) == 1}
    ranges = {name: m.comparison for name, m in sole.items() if isinstance(m, NumberMatcher)}
    if ranges:
        yield from _ranges(key, ranges, whole=len(ranges) == len(outcomes))


def _match_alike(one: OutcomeSpec, other: OutcomeSpec) -> bool:
    """Whether the two share an exit code, and have the same matchers otherwise."""
    keys = {*one.matchers, *other.matchers} - {"exit"}
    same = all(one.matchers.get(key) == other.matchers.get(key) for key in keys)
    return same and not _exit_codes(one).isdisjoint(_exit_codes(other))


def _exit_codes(outcome: OutcomeSpec) -> set[int]:
    matcher = outcome.matchers.get("exit")
    return set(matcher.codes) if isinstance(matcher, ExitMatcher) else {0}


def _ranges(key: str, ranges: dict[str, str], *, whole: bool) -> Iterator[Lint]:
    from decimal import Decimal

    from ruleout.modelfile.numbers import TIME, Quantity, comparisons, satisfies

    # Whatever the comparisons do, they do at a bound, next to one, or between two.
    bounds = [c.bound for text in ranges.values() for c in comparisons(text)]
    if len({bound.kind for bound in bounds if bound.kind != "share" and bound.value}) > 1:
        yield Lint(key, f"{listed(ranges)} mix units. Give all the same kind of unit, or none.")
        return
    unit = "s" if any(bound.kind == TIME for bound in bounds) else ""
    edges = sorted({Decimal(0), *(bound.base for bound in bounds)})
    points = [*edges, *(edge + step for edge in edges for step in (1, -1))]
    points += [(low + high) / 2 for low, high in pairwise(edges)]
    takers = {
        p: [n for n, text in ranges.items() if satisfies(Quantity(p, unit), text)] for p in points
    }
    for point, names in takers.items():
        if len(names) > 1:
            yield Lint(key, f"{listed(names)} overlap: each takes {point}{unit}. Narrow one.")
            break
    # Most numbers are counts, so `== 0` beside `>= 1` is complete enough.
    gaps = [p for p, names in takers.items() if not names and p >= 0 and p == p.to_integral_value()]
    if whole and gaps:
        message = (
            f"{listed(ranges)} leave a gap: none takes {gaps[0]}{unit}. Add one with no matcher."
        )
        yield Lint(key, message, blocking=False)


def by_solving(backend: Backend, row: Row) -> Iterator[Lint]:
    """Findings that need the solver. If no world fits, only the reason for that is given."""
    yield from (Lint("alloy", warning, blocking=False) for warning in backend.warnings)
    healthy = Query(without=frozenset({"symptom"}).intersection(backend.rules))
    if not backend.fits(Query()):
        yield _no_world(backend, healthy)
        return
    if healthy.without and not backend.fits(healthy.plus(("not", ("rule", "symptom")))):
        yield Lint(
            "symptom",
            "is forced: the rules allow no world without it, so it needs no cause. "
            "Loosen the rule that states the fault as a fact.",
        )
    if backend.has_logic:
        yield from _partitions(backend)
    yield from _hypotheses(backend, row, healthy)
    yield from _unlisted(backend, row)


def _no_world(backend: Backend, healthy: Query) -> Lint:
    scope = f" within the scope {backend.scope}" if backend.scope else ""
    if healthy.without and backend.fits(healthy):
        rules = [key for key in backend.explain(Query()) if key != "symptom"]
        under = f" under {listed(rules)}" if rules else ""
        return Lint("symptom", f"is impossible{under}{scope}. Let the rules allow the fault.")
    # The symptom comes last, so it is dropped first.
    rules = backend.explain(Query())
    culprits = listed(rules) if rules else "the facts and bounds"
    return Lint("rules", f"contradict each other{scope}: {culprits}. Correct or remove one.")


def _partitions(backend: Backend) -> Iterator[Lint]:
    """Checks that can show two outcomes at once, or none. One question clears a sound model."""
    gaps: dict[str, Formula] = {}
    overlaps: dict[str, Formula] = {}
    for name, check in backend.model.checks.items():
        if backend.model.alloy or any(outcome.when for outcome in check.outcomes.values()):
            shows = showing((name, outcome) for outcome in check.outcomes)
            gaps[name] = ("not", ("or", *shows))
            overlaps[name] = ("or", *(("and", *pair) for pair in combinations(shows, 2)))
    found: dict[tuple[str, bool], str] = {}
    while gaps or overlaps:
        witness = backend.witness(Query().plus(("or", *gaps.values(), *overlaps.values())))
        if witness is None:
            break
        for name, check in backend.model.checks.items():
            shown = sum((name, outcome) in witness.shown for outcome in check.outcomes)
            if shown == 0 and name in gaps:
                del gaps[name]
                found[name, False] = "leave a gap: some cases show none. Add one for the rest."
            if shown > 1 and name in overlaps:
                del overlaps[name]
                # Named afresh, since which pair a witness shows is up to the solver.
                pair = next(
                    pair
                    for pair in combinations(check.outcomes, 2)
                    if backend.fits(Query(seen=((name, pair[0]), (name, pair[1]))))
                )
                found[name, True] = f"{pair[0]} and {pair[1]} overlap: both can hold. Narrow one."
    for (name, _), message in sorted(found.items()):
        yield Lint(f"checks.{name}.outcomes", message)


def _hypotheses(backend: Backend, row: Row, healthy: Query) -> Iterator[Lint]:
    model, layout = backend.model, backend.layout
    viable = backend.viable((), model.hypotheses)
    ever: int | None = None
    for name, hypothesis in model.hypotheses.items():
        key = f"hypotheses.{name}"
        if name not in viable:
            rules = listed(backend.explain(Query((name,)))) or "its own definition"
            scope = f", within the scope {backend.scope}" if backend.scope else ""
            yield Lint(key, f"cannot hold, given {rules}{scope}. Correct it or the rules.")
            continue
        if not hypothesis.falsifiers:
            yield Lint(key, 'has no falsifier. Add `predicts`, or falsifier = "CHECK".')
            continue
        if ever is None:
            ever = backend.profile(healthy)
        # An outcome that no world shows refutes nothing.
        refuting = ever & ~(row((name,)) or backend.profile(Query((name,))))
        if not refuting & layout.mask(hypothesis.falsifiers):
            better = [check for check in model.checks if layout.cell(refuting, check)]
            mend = f"Use {listed(better, 3)}." if better else "Add a check that it can fail."
            yield Lint(
                f"{key}.falsifier",
                f"no outcome of {listed(hypothesis.falsifiers)} could refute it. {mend}",
            )


def _unlisted(backend: Backend, row: Row) -> Iterator[Lint]:
    model = backend.model
    unlisted = row(())
    if not unlisted:
        return
    telling = backend.layout.mask(n for n, c in model.checks.items() if c.available) & ~unlisted
    stuck = [name for name in model.hypotheses if row((name,)) and not row((name,)) & telling]
    if stuck:
        check = next(iter(model.hypotheses[stuck[0]].falsifiers), None)
        yield Lint(
            f"checks.{check}.otherwise" if check else "checks",
            f"no check could rule out the unlisted cause if the truth is {listed(stuck, 4)}, so "
            "it may win by elimination alone. Give a check that it predicts an `otherwise`: "
            "the outcome when no hypothesis that predicts the check holds.",
            blocking=False,
        )
