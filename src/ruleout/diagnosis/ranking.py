"""What each check would tell about the candidates, and the order in which to make them.

A check tells as much as the candidates disagree about its outcome. With four equally likely
candidates, a check on which they split two against two gives 1 bit, one against three gives 0.81,
and one on which all agree gives nothing. The best check gives the most bits for its cost.
"""

from collections.abc import Iterable, Sequence
from math import exp, fsum, log, log2

from ruleout.diagnosis.results import Gain
from ruleout.modelfile.spec import ModelSpec
from ruleout.solvers.backend import Backend, Causes, Query
from ruleout.solvers.layout import ones
from ruleout.solvers.logic import Shown


def chances(model: ModelSpec, candidates: Sequence[Causes]) -> list[float]:
    """Each candidate's share, from the product of its priors. In logarithms, against overflow."""
    logs = [fsum(log(model.hypotheses[name].prior) for name in causes) for causes in candidates]
    top = max(logs, default=0.0)
    weights = [exp(max(value - top, -500)) for value in logs]
    total = fsum(weights)
    return [weight / total for weight in weights]


def information(cells: dict[int, float]) -> float:
    """Mutual information in bits, given the chance of each set of possible outcomes."""
    if len(cells) < 2:
        return 0.0
    outcomes: dict[int, float] = {}
    noise = 0.0
    for cell, chance in cells.items():
        count = cell.bit_count() or 1
        noise += chance * log2(count)
        for outcome in ones(cell):
            outcomes[outcome] = outcomes.get(outcome, 0.0) + chance / count
    # Priors rank and never eliminate: however lopsided they are, a split gains something.
    return max(-fsum(chance * log2(chance) for chance in outcomes.values()) - noise, 1e-9)


class Contenders:
    """The candidates under some evidence, side by side.

    `open` lists the checks that can still be made. A candidate's profile is the set of their
    outcomes that it allows, packed by `Layout`. `bits` is what each open check would tell.
    """

    def __init__(self, backend: Backend, seen: tuple[Shown, ...], candidates: Sequence[Causes]):
        self.backend = backend
        self.seen = seen
        self.candidates = candidates
        self.model = model = backend.model
        observed = {check for check, _ in seen}
        self.open = [
            n for n, check in model.checks.items() if check.available and n not in observed
        ]
        mask = backend.layout.mask(self.open)
        self.profiles = {
            causes: backend.profile(self.query(causes)) & mask if mask else 0
            for causes in candidates
        }
        self.bits = self._bits()

    def query(self, causes: Causes) -> Query:
        return Query(causes, exact=True, seen=self.seen)

    def _bits(self) -> dict[str, float]:
        rows: dict[int, float] = {}
        shares = chances(self.model, self.candidates)
        for profile, chance in zip(self.profiles.values(), shares, strict=True):
            rows[profile] = rows.get(profile, 0.0) + chance
        bits = {}
        for check in self.open:
            self.backend.remaining()
            start, mask = self.backend.layout.fields[check]
            cells: dict[int, float] = {}
            for profile, chance in rows.items():
                cell = profile >> start & mask
                cells[cell] = cells.get(cell, 0.0) + chance
            # Rounded, so that equal checks tie on every platform and go by the file's order.
            bits[check] = round(information(cells), 9)
        return bits

    def cheapest_first(self, checks: Iterable[str]) -> list[str]:
        return sorted(checks, key=lambda check: self.model.checks[check].cost)

    def ranked(self, **afterwards: Iterable[str]) -> list[Gain]:
        """Liveness, assumptions, the checks that gain something, then each keyword's checks."""
        checks = self.model.checks
        best = sorted(self.open, key=lambda c: -float(f"{self.bits[c] / checks[c].cost:.8g}"))
        assumed = {assumption.check for assumption in self.model.assumptions.values()}
        tiers = {
            "liveness": [check for check in best if checks[check].purpose == "liveness"],
            "assumption": [check for check in best if check in assumed],
            "splits": [check for check in best if self.bits[check]],
            **afterwards,
        }
        gains: dict[str, Gain] = {}
        for reason, tier in tiers.items():
            for check in tier:
                if check in self.bits and check not in gains:
                    gains[check] = Gain(check, self.bits[check], checks[check].cost, reason)
        return list(gains.values())

    def falsifiers(self, names: Iterable[str]) -> list[str]:
        """The falsifiers of these hypotheses that can still be looked at."""
        every = dict.fromkeys(c for name in names for c in self.model.hypotheses[name].falsifiers)
        return self.cheapest_first(check for check in every if check in self.bits)

    def against_unlisted(self) -> list[str]:
        """Checks sure to rule out the unlisted cause if the first candidate holds, else able to."""
        if not self.candidates or not self.open:
            return []
        cell = self.backend.layout.cell
        cause, unlisted = self.profiles[self.candidates[0]], self.backend.profile(self.query(()))
        able = [check for check in self.open if cell(cause & ~unlisted, check)]
        return self.cheapest_first([c for c in able if not cell(cause & unlisted, c)] or able)
