"""Z3, spared the questions that an answer under less evidence settles.

Evidence only removes worlds. So a set of causes that did not fit still does not, and a hypothesis
that could not hold still cannot. And where a set allowed only the outcome that has since been
seen, it has lost no world. Verifying a case asks about each observation in turn, and without this
would put every candidate to the solver for every one of them.
"""

from collections.abc import Iterable, Iterator

from ruleout.modelfile.spec import ModelSpec
from ruleout.solvers.backend import Query
from ruleout.solvers.logic import Shown, showing
from ruleout.solvers.z3.backend import Z3Backend

Seen = frozenset[Shown]


class NarrowingBackend(Z3Backend):
    def __init__(self, model: ModelSpec, seconds: float):
        super().__init__(model, seconds)
        # Each answer is kept with the evidence that it was last given under.
        self._profiles: dict[frozenset[str], tuple[Seen, int]] = {}
        self._sets: dict[int, tuple[Seen, list[frozenset[str]]]] = {}
        self._dead: dict[str, Seen] = {}
        self._gapless: dict[str, bool] = {}

    def profile(self, query: Query) -> int:
        if query != Query(query.holding, exact=True, seen=query.seen):
            return super().profile(query)
        causes, seen = frozenset(query.holding), frozenset(query.seen)
        found = self._unchanged(causes, seen)
        if found is None:
            found = super().profile(query)
        self._profiles[causes] = seen, found
        return found

    def sets(self, seen: tuple[Shown, ...], size: int) -> Iterator[frozenset[str]]:
        now, earlier = frozenset(seen), self._sets.get(size)
        if earlier and earlier[0] <= now:
            fitting = (causes for causes in earlier[1] if self._still_fits(causes, seen, now))
        else:
            fitting = (causes for causes in super().sets(seen, size))
        found = []
        for causes in fitting:
            found.append(causes)
            yield causes
        self._sets[size] = now, found  # only once the list is known to be whole

    def viable(self, seen: tuple[Shown, ...], names: Iterable[str]) -> set[str]:
        now = frozenset(seen)
        asked = [name for name in names if not (name in self._dead and self._dead[name] <= now)]
        found = super().viable(seen, asked)
        self._dead |= {name: now for name in asked if name not in found}
        return found

    def _still_fits(self, causes: frozenset[str], seen: tuple[Shown, ...], now: Seen) -> bool:
        # An empty profile proves nothing: a world may show no outcome at all.
        return bool(self._unchanged(causes, now)) or self.fits(
            Query(tuple(causes), exact=True, seen=seen)
        )

    def _unchanged(self, causes: frozenset[str], now: Seen) -> int | None:
        """The set's earlier profile, if every world of it shows all that was seen since."""
        if causes not in self._profiles:
            return None
        then, profile = self._profiles[causes]
        is_same = then <= now and all(self._is_certain(profile, shown) for shown in now - then)
        return profile if is_same else None

    def _is_certain(self, profile: int, shown: Shown) -> bool:
        check, outcome = shown
        if list(self.layout.outcomes(profile, check)) != [outcome]:
            return False
        if check not in self._gapless:  # outcomes with logic may all be false at once
            every = showing((check, each) for each in self.model.checks[check].outcomes)
            self._gapless[check] = not self.fits(Query().plus(("not", ("or", *every))))
        return self._gapless[check]
