"""Decide from a sequence of runs whether a change controls a symptom.

A fair coin picks the side of each run: as it was, or changed. If the change does nothing, then a
run's outcome says nothing about the coin, however the machine drifts and even if the fault heals.
So we start with a wealth of 1, look at each outcome, and bet on its side: a run that shows the
symptom was probably as it was, and a clean one was probably changed. Against an idle change the
game is fair, and a fair game ever multiplies its wealth by 100 at most once in 100 (Ville's
inequality). When the wealth reaches 100 the sides *differ*. The user may look after every run and
go on for ever, provided that every run stays in the sequence and `next_side` picks its side.

A broken run may hide either outcome, so two games are played: one reads it as present, the other
as absent, and both must be won. A change must thus give fewer runs with the symptom *and* more
clean ones. Turning the symptom into a crash wins only the first of these.

Once the sides differ the betting is over, and most runs go to the changed side to bound what is
left. A clean run counts only when the symptom has shown as it was afterwards, since a fault that
has healed gives clean runs too.

Below, capitals are runs with the change; `p` is present and `a` is absent.

>>> decide("pApApApApA").differs
True
>>> decide("pApApApApA" + "A" * 9).result.value  # the fault may have healed
'undecided'
>>> decide("pApApApApA" + "A" * 9 + "p").result.value
'removes'
>>> decide("pApApApApA" + "A" * 9 + "pP").result.value
'reduces'

A stored result is decided again by `verify`, so the rules and constants here are stored format,
named by `METHOD`. They use only the four operations that IEEE 754 rounds alike everywhere.
"""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple

from ruleout.methods.rates import DOUBT, LUCK, power, rate_to_exclude, upper_bound

METHOD = "coin-bet-1"

# The wealth at which the sides differ. An idle change reaches it at most once in this many.
GOAL = 100.0
# The wealth is split over guesses: (share, rate as it was, rate with the change). A wrong guess
# loses only its share. Most is on a symptom that goes, as that is what people try to prove.
GUESSES = (
    (0.20, 1.0, 0.0),
    (0.10, 0.6, 0.0),
    (0.10, 0.3, 0.0),
    (0.10, 0.08, 0.0),
    (0.05, 0.98, 0.1),
    (0.05, 0.98, 0.6),
    (0.08, 0.6, 0.15),
    (0.04, 0.6, 0.35),
    (0.20, 0.15, 0.035),
    (0.08, 0.15, 0.075),
)
# A change is no clear help when, after this many sound runs a side, it has shown the symptom this
# often, at this share of the old rate or more. Less of any gives up on more changes that do help.
FAIR_TRY, STILL_SHOWS, NO_HELP = 5, 4, 0.85
# A side measures nothing when this many runs are broken and none is sound. One may be a hiccup.
ALL_BROKEN = 3
# The change breaks some runs when their excess is this many standard errors. It is asked after
# every run, so the usual two would cry wolf.
BREAKS_ERRORS = 3
# With no rate to go by, the symptom is taken to be this rare: about the least that `open` finds.
RAREST = 0.03
# Each run that shows the symptom starts a new wait for the next. Of many waits one will be long,
# so these must be far less likely than the first before the symptom counts as gone.
LATER_LUCK = LUCK / 100


class Seen(StrEnum):
    PRESENT = "present"
    ABSENT = "absent"
    BROKEN = "broken"


class Side(StrEnum):
    AS_WAS = "as_was"
    CHANGED = "changed"


class Result(StrEnum):
    REMOVES = "removes"
    REDUCES = "reduces"
    PERSISTS = "persists"
    UNDECIDED = "undecided"
    BROKEN = "broken"


class Reason(StrEnum):
    """Why a result is `broken`."""

    CHANGE_BREAKS = "change-breaks"  # the change breaks the probe
    NO_LONGER_SHOWS = "no-longer-shows"  # the symptom is gone without the change
    BOTH_BROKEN = "both-broken"  # the probe is broken on both sides
    AS_WAS_BROKEN = "as-was-broken"  # the probe works only with the change


class Counts(NamedTuple):
    present: int = 0
    absent: int = 0
    broken: int = 0

    @property
    def sound(self) -> int:
        return self.present + self.absent

    @property
    def runs(self) -> int:
        return self.sound + self.broken

    @property
    def rate(self) -> float:
        """The share of sound runs that showed the symptom, or 0 when there is none."""
        return self.present / self.sound if self.sound else 0.0

    def plus(self, seen: Seen) -> "Counts":
        return Counts(
            self.present + (seen == Seen.PRESENT),
            self.absent + (seen == Seen.ABSENT),
            self.broken + (seen == Seen.BROKEN),
        )


Run = tuple[Side, Seen]
NO_RUNS = Counts()

_RUNS: dict[str, Run] = {
    "p": (Side.AS_WAS, Seen.PRESENT),
    "a": (Side.AS_WAS, Seen.ABSENT),
    "b": (Side.AS_WAS, Seen.BROKEN),
    "P": (Side.CHANGED, Seen.PRESENT),
    "A": (Side.CHANGED, Seen.ABSENT),
    "B": (Side.CHANGED, Seen.BROKEN),
}
_LETTERS = {run: letter for letter, run in _RUNS.items()}


def encode(runs: Iterable[Run]) -> str:
    """One letter a run: the initial of what was seen, in capitals with the change."""
    return "".join(_LETTERS[run] for run in runs)


def decode(sequence: str) -> list[Run]:
    try:
        return [_RUNS[letter] for letter in sequence]
    except KeyError as error:
        raise ValueError(f"{error} is not a run: a sequence has only {''.join(_RUNS)}") from None


class _Game:
    """The bets on the coin. Each guess stakes its wealth in proportion to its two rates."""

    def __init__(self) -> None:
        self.won = False
        self._wealth = [share for share, _, _ in GUESSES]

    def play(self, side: Side, shows: bool) -> None:
        if self.won:
            return
        total = 0.0  # `sum` rounds differently from Python 3.12 on
        for index, (_, as_was, changed) in enumerate(GUESSES):
            if not shows:
                as_was, changed = 1 - as_was, 1 - changed
            stake = (as_was if side == Side.AS_WAS else changed) / (as_was + changed)
            self._wealth[index] *= 2 * stake
            total += self._wealth[index]
        self.won = total >= GOAL


class Tally:
    """The runs of one change so far, and what they show. Adding a run takes constant time.

    `below` is the rate to rule out, in place of a fifth of the symptom's. `looks` counts the
    probe's runs before the experiment. It only sets how long to wait for the symptom before saying
    that it no longer shows, so it can never make a change look like a help.
    """

    def __init__(self, below: float | None = None, looks: Counts = NO_RUNS) -> None:
        if below is not None and not 0 < below < 1:
            raise ValueError(f"the rate to rule out is between 0 and 1, not {below}")
        self.below = below
        self.looks = looks
        self.as_was = self.changed = NO_RUNS
        self._games = _Game(), _Game()
        self._vouched = 0  # clean runs with the change, after which the symptom showed as it was
        self._wait_chance = 1.0  # of so many clean runs as it was since the symptom last showed
        self._removed = False

    def add(self, side: Side, seen: Seen, value: float | None = None) -> None:
        """What the run measured counts only in `ratios.py`."""
        self._games[0].play(side, seen == Seen.PRESENT)
        self._games[1].play(side, seen != Seen.ABSENT)
        if side == Side.CHANGED:
            self.changed = self.changed.plus(seen)
        else:
            if seen == Seen.PRESENT:
                self._vouched, self._wait_chance = self.changed.absent, 1.0
            elif seen == Seen.ABSENT:
                self._wait_chance *= 1 - self._expected_rate()
            self.as_was = self.as_was.plus(seen)
        # What was proved stays proved if the fault heals later. Only the symptom undoes it.
        self._removed = not self.changed.present and (
            self._removed or (self.differs and self._enough(self._vouched) and not self._hides())
        )

    def settle(self) -> bool:
        """The time is up. If chance is ruled out and every run agrees, a weaker bound will do."""
        is_steady = not (self.looks.absent or self.as_was.broken or self.changed.broken)
        if is_steady and self.differs and self.every_run_agrees and self._vouched:
            self._removed = True
        return self._removed

    def next_side(self, coin: Callable[[], bool]) -> Side:
        """The side to run next. `coin` must be fair, and unknown to the probe."""
        if not self.differs or self.changed.present or self._removed or self._hides():
            return Side.CHANGED if coin() else Side.AS_WAS
        if self._enough(self.changed.absent):
            return Side.AS_WAS
        # One run in four stays as it was, so that a lull lowers the rate and asks for more runs.
        return Side.CHANGED if coin() or coin() else Side.AS_WAS

    @property
    def differs(self) -> bool:
        """Whether the change has been shown to help. A change for the worse never differs."""
        return self._games[0].won and self._games[1].won

    @property
    def result(self) -> Result:
        return self._judge()[0]

    @property
    def reason(self) -> Reason | None:
        """Why the result is `broken`, or None when it is not."""
        return self._judge()[1]

    @property
    def bound(self) -> float | None:
        """The 95% upper bound on the rate left with the change, or None when nothing bounds it."""
        if self.changed.present:
            return upper_bound(self.changed.present, self.changed.sound)
        return upper_bound(0, self._vouched) if self._vouched else None

    @property
    def every_run_agrees(self) -> bool:
        """It showed in every sound run as it was and in none with the change, at least one each."""
        return self.as_was.rate == 1 and self.changed.absent > 0 and not self.changed.present

    def _judge(self) -> tuple[Result, Reason | None]:
        if self._removed:
            return Result.REMOVES, None
        if reason := self._breakage():
            return Result.BROKEN, reason
        if self._no_help():
            return Result.PERSISTS, None
        if self.differs and self.changed.present:
            return Result.REDUCES, None
        if self._wait_chance < (LATER_LUCK if self.as_was.present else LUCK):
            if self.changed.rate > self.as_was.rate:
                return Result.PERSISTS, None
            return Result.BROKEN, Reason.NO_LONGER_SHOWS
        return Result.UNDECIDED, None

    def _enough(self, clean: int) -> bool:
        return power(1 - rate_to_exclude(self.as_was.rate, self.below), clean) <= DOUBT

    def _expected_rate(self) -> float:
        """The chance that the next sound run as it was shows it, under Jeffreys's prior."""
        present = self.looks.present + self.as_was.present
        return (present + 0.5) / (self.looks.sound + self.as_was.sound + 1) if present else RAREST

    def _no_help(self) -> bool:
        return (
            min(self.as_was.sound, self.changed.sound) >= FAIR_TRY
            and self.changed.present >= STILL_SHOWS
            and self.changed.rate >= NO_HELP * self.as_was.rate
        )

    def _excess_broken(self) -> float:
        if not (self.as_was.runs and self.changed.runs):
            return 0.0
        return self.changed.broken / self.changed.runs - self.as_was.broken / self.as_was.runs

    def _hides(self) -> bool:
        """Whether the change breaks enough runs to hide the rate that is to be ruled out."""
        return self._excess_broken() > rate_to_exclude(self.as_was.rate, self.below)

    def _breakage(self) -> Reason | None:
        as_was, changed = self.as_was, self.changed
        as_was_dead = as_was.broken >= ALL_BROKEN and not as_was.sound
        changed_dead = changed.broken >= ALL_BROKEN and not changed.sound
        if as_was_dead and changed_dead:
            return Reason.BOTH_BROKEN
        if as_was_dead and changed.sound:
            return Reason.AS_WAS_BROKEN
        if changed_dead and as_was.sound:
            return Reason.CHANGE_BREAKS
        if self._hides():
            share = (as_was.broken + changed.broken) / (as_was.runs + changed.runs)
            variance = share * (1 - share) * (1 / as_was.runs + 1 / changed.runs)
            if power(self._excess_broken() / BREAKS_ERRORS, 2) > variance:
                return Reason.CHANGE_BREAKS
        return None


def decide(sequence: str, below: float | None = None, looks: Counts = NO_RUNS) -> Tally:
    """The tally of a stored sequence, ready to be read or to go on."""
    tally = Tally(below, looks)
    for side, seen in decode(sequence):
        tally.add(side, seen)
    return tally
