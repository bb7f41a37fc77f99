"""A table of predictions needs no solver: sets of causes and of outcomes are integers."""

from collections.abc import Iterable, Iterator

from ruleout.modelfile.spec import ModelSpec
from ruleout.solvers.backend import Backend, Query
from ruleout.solvers.layout import ones
from ruleout.solvers.logic import Shown, minimal, table_rules


class _Table:
    """Some of a model's rules, as the outcomes that each forbids."""

    def __init__(self) -> None:
        self.predictions: dict[int, int] = {}  # by hypothesis
        # By the check's spare bit: what is forbidden unless one of these hypotheses holds.
        self.defaults: dict[int, list[tuple[int, int]]] = {}
        self.by_default = 0
        self.lifts: dict[int, int] = {}  # by hypothesis: the spare bits of the defaults it lifts


class TableBackend(Backend):
    has_logic = False

    def __init__(self, model: ModelSpec, seconds: float):
        super().__init__(model, seconds)
        self._names = list(model.hypotheses)
        self._index = {name: index for index, name in enumerate(self._names)}
        self._rules = table_rules(model)
        self.rules = tuple(self._rules)
        self._whole = self._table(self.rules)
        self._last_seen: tuple[tuple[Shown, ...], int] = (), self.layout.everything
        self._keys_of: dict[str, list[str]] = {}
        for key, rule in self._rules.items():
            self._keys_of.setdefault(rule.check, []).append(key)

    def fits(self, query: Query) -> bool:
        return any(self._search(query, self._without(query)))

    def sets(self, seen: tuple[Shown, ...], size: int) -> Iterator[frozenset[str]]:
        for causes, _ in self._search(Query(at_most=size, seen=seen), self._whole, size=size):
            yield frozenset(self._names[index] for index in ones(causes))

    def profile(self, query: Query) -> int:
        table = self._without(query)
        found = next(self._search(query, table), (0, 0))[1]
        if query.exact or not found:
            return found
        for shown, place in self.layout.places.items():
            if not found >> place & 1:
                narrower = query._replace(seen=(*query.seen, shown))
                found |= next(self._search(narrower, table), (0, 0))[1]
        return found

    def explain(self, query: Query) -> list[str]:
        """Narrowed to a few checks first: a large table has a rule for every cell."""

        def refuted_by(checks: list[str]) -> bool:
            heeded = sum(1 << self.layout.spare_of[check] for check in checks)
            return not any(self._search(query, self._whole, heeded=heeded))

        observed = dict.fromkeys(check for check, _ in query.seen)
        checks = minimal(list(observed | dict.fromkeys(self.model.checks)), refuted_by)
        keys = [key for check in checks for key in self._keys_of.get(check, ())]
        # The rules of the hypotheses in question first, since they are the likeliest to be needed.
        keys.sort(key=lambda key: self._rules[key].given not in query.holding)
        return minimal(keys, lambda kept: not any(self._search(query, self._table(kept))))

    def _without(self, query: Query) -> _Table:
        if not query.without:
            return self._whole
        return self._table(key for key in self.rules if key not in query.without)

    def _table(self, keys: Iterable[str]) -> _Table:
        table, layout = _Table(), self.layout
        for key in keys:
            check, outcomes, given, unless = self._rules[key]
            start, mask = layout.fields[check]
            forbidden = mask << start ^ layout.pack((check, outcome) for outcome in outcomes)
            if given is not None:
                index = self._index[given]
                table.predictions[index] = table.predictions.get(index, 0) | forbidden
                continue
            lifters = [self._index[name] for name in unless]
            spare = layout.spare_of[check]
            table.defaults.setdefault(spare, []).append((sum(1 << i for i in lifters), forbidden))
            table.by_default |= forbidden
            for index in lifters:
                table.lifts[index] = table.lifts.get(index, 0) | 1 << spare
        return table

    def _allowed_by(self, seen: tuple[Shown, ...]) -> int:
        """The last answer is kept, since every hypothesis is asked about with the same evidence."""
        if seen is not self._last_seen[0]:
            allowed = self.layout.everything
            for check, outcome in seen:
                start, mask = self.layout.fields[check]
                allowed &= ~(mask << start) | 1 << self.layout.places[check, outcome]
            self._last_seen = seen, allowed
        return self._last_seen[1]

    def _search(
        self, query: Query, table: _Table, *, size: int = 0, heeded: int = -1
    ) -> Iterator[tuple[int, int]]:
        """Fitting sets of at least `size` causes, each once, with the outcomes that it allows.

        Adding a cause narrows what is predicted, and helps only by lifting a default. So where a
        default leaves a check no outcome, only the causes that lift it are worth trying.
        """
        assert not query.also, "a table has no logic"
        layout = self.layout
        allowed = self._allowed_by(query.seen)
        held = sum(1 << index for index in {self._index[name] for name in query.holding})
        for index in ones(held):
            allowed &= ~table.predictions.get(index, 0)
        most = len(self._names) if query.at_most is None else query.at_most
        self.remaining()
        if held.bit_count() > most or layout.emptied(allowed) & heeded:
            return
        stack = [(held, allowed, 0 if query.exact else (1 << len(self._names)) - 1 & ~held)]
        while stack:
            self.remaining()
            causes, allowed, options = stack.pop()
            count = causes.bit_count()
            left = allowed & ~_forbidden_by_default(table, causes)
            stuck = layout.emptied(left) & heeded
            if not stuck and count >= size:
                yield causes, left
                continue
            if count >= most:
                continue
            narrowed = {i: allowed & ~table.predictions.get(i, 0) for i in ones(options)}
            options = sum(1 << i for i, b in narrowed.items() if not layout.emptied(b) & heeded)
            tried = options
            for spare in ones(stuck):
                lifters = 0
                for unless, _ in table.defaults[spare]:
                    lifters |= 0 if unless & causes else unless
                tried = min(tried, lifters & options, key=int.bit_count)
            for index in ones(tried):
                options &= ~(1 << index)
                if count + 1 < most or not stuck & ~table.lifts.get(index, 0):
                    stack.append((causes | 1 << index, narrowed[index], options))


def _forbidden_by_default(table: _Table, causes: int) -> int:
    forbidden = table.by_default
    lifted = 0
    for index in ones(causes):
        lifted |= table.lifts.get(index, 0)
    for spare in ones(lifted):
        contenders = 0
        for unless, outcomes in table.defaults[spare]:
            forbidden &= ~outcomes
            contenders |= 0 if unless & causes else outcomes
        forbidden |= contenders
    return forbidden
