"""The promises of an experiment, on scripted sequences and in seeded simulations."""

import doctest
from math import comb
from random import Random

import pytest

from bench.statistics import IDLE, campaign, draw, ever_helps, outcomes, rates
from ruleout.methods import experiment
from ruleout.methods import rates as rates_module
from ruleout.methods.experiment import (
    Counts,
    Reason,
    Result,
    Seen,
    Side,
    Tally,
    decide,
    decode,
    encode,
)
from ruleout.methods.rates import clean_runs_needed, runs_against_luck, upper_bound

REMOVED = "pA" * 5 + "A" * 9 + "p"


@pytest.mark.parametrize("module", [experiment, rates_module])
def test_the_examples_hold(module):
    failed, tried = doctest.testmod(module)
    assert tried and not failed


@pytest.mark.parametrize(
    ("sequence", "result", "reason"),
    [
        ("", "undecided", None),
        (REMOVED, "removes", None),
        (REMOVED.replace("AA", "A", 1), "undecided", None),
        (REMOVED + "a" * 50, "removes", None),
        (REMOVED + "P", "reduces", None),
        (REMOVED[:-1] + "A" * 500, "undecided", None),
        (REMOVED[:-1] + "a" * 12, "broken", Reason.NO_LONGER_SHOWS),
        ("pP" * 4, "undecided", None),
        ("pP" * 5, "persists", None),
        ("aP" * 5, "persists", None),
        ("aP" * 200, "persists", None),
        ("pBB", "undecided", None),
        ("pBBB", "broken", Reason.CHANGE_BREAKS),
        ("pApB" * 20, "broken", Reason.CHANGE_BREAKS),
        ("bBbBbB", "broken", Reason.BOTH_BROKEN),
        ("bbbA", "broken", Reason.AS_WAS_BROKEN),
        ("bB" + REMOVED + "AAp", "removes", None),
    ],
)
def test_stored_sequences_keep_their_results(sequence, result, reason):
    """A change to any of these needs a new METHOD, with the old one kept for old records."""
    tally = decide(sequence)
    assert (experiment.METHOD, tally.result, tally.reason) == ("coin-bet-1", result, reason)


def test_a_sequence_is_one_letter_a_run():
    runs = [(side, seen) for side in Side for seen in Seen]
    assert encode(runs) == "pabPAB"
    assert decode("pabPAB") == runs
    with pytest.raises(ValueError, match="'x' is not a run"):
        decode("px")


def test_a_lower_rate_to_rule_out_takes_more_clean_runs():
    assert decide(REMOVED, below=0.01).result == Result.UNDECIDED
    longer = decide(REMOVED + "A" * (clean_runs_needed(1, 0.01) - 14) + "p", below=0.01)
    assert longer.result == Result.REMOVES
    assert 0.0099 < longer.bound < 0.01


def test_clean_runs_bound_nothing_until_the_symptom_shows_again():
    assert decide("pAAAA").bound is None
    assert decide("pAAAApAA").bound == upper_bound(0, 4)
    assert decide("pAAAP").bound == upper_bound(1, 4)


def test_every_run_agrees():
    sequences = ["pA", "pbAB", "p", "A", "paA", "pAP", "bB"]
    assert [s for s in sequences if decide(s).every_run_agrees] == ["pA", "pbAB"]


@pytest.mark.parametrize(
    ("looks", "wait"), [(Counts(1), 15), (Counts(3), 4), (Counts(1, 32), 720), (Counts(), 152)]
)
def test_the_wait_for_a_symptom_suits_its_rate(looks, wait):
    assert decide("aA" * (wait * 3 // 4), looks=looks).result == Result.UNDECIDED
    assert decide("aA" * wait, looks=looks).reason == Reason.NO_LONGER_SHOWS


def test_the_bound_is_exact():
    for present, runs in [(0, 1), (0, 99), (5, 134), (19, 20), (300, 1000)]:
        rate = upper_bound(present, runs)
        tail = sum(comb(runs, k) * rate**k * (1 - rate) ** (runs - k) for k in range(present + 1))
        assert tail == pytest.approx(0.05)
    assert upper_bound(0, 0) == upper_bound(3, 3) == 1


@pytest.mark.parametrize(
    "call", [lambda: Tally(0), lambda: runs_against_luck(0), lambda: upper_bound(2, 1)]
)
def test_nonsense_is_refused(call):
    with pytest.raises(ValueError, match="not"):
        call()


def test_no_opponent_wins_more_than_once_in_100():
    """Exactly, against a world that sees the past and picks each outcome to fool the bet."""

    def chance(sequence, left):
        if decide(sequence).differs:
            return 1
        if not left:
            return 0
        return max(
            (chance(sequence + seen, left - 1) + chance(sequence + seen.upper(), left - 1)) / 2
            for seen in "pa"
        )

    assert 0 < chance("pApA", 6) / 2**4 <= 0.01


@pytest.mark.parametrize("world", IDLE)
def test_an_idle_change_is_seldom_called_a_help(world):
    # At a true 1 in 100, over 6 of 200 happens under once in 200 seeds.
    assert ever_helps(IDLE[world], trials=200, runs=60) <= 0.03


def test_a_user_who_never_stops_gains_nothing():
    assert ever_helps(IDLE["15%"], trials=30, runs=1000) <= 1 / 30


@pytest.mark.parametrize(
    ("as_was", "changed", "runs", "result", "share"),
    [
        (1, 0, 20, "removes", 1),
        (1, 1, 11, "persists", 0.98),
        (0.5, 0, 44, "removes", 0.97),
        (0.15, 0, 156, "removes", 0.95),
        (0.15, 0.04, 274, "reduces", 0.77),
        (0.15, 0.15, 47, "persists", 0.95),
    ],
)
def test_runs_needed(as_was, changed, runs, result, share):
    median, shares = outcomes(rates(as_was, changed), trials=100)
    assert median <= 1.25 * runs
    assert shares[result] >= share
    assert not changed or shares["removes"] <= 0.04


def test_healing_does_not_complete_a_proof():
    def heals_early(rng):
        return lambda run, side: draw(rng, run < 13 and side == Side.AS_WAS)

    rng = Random(1)
    assert {campaign(rng, heals_early).reason for _ in range(50)} == {Reason.NO_LONGER_SHOWS}


def test_runs_broken_alike_on_both_sides_only_slow_a_proof():
    def shaky(rng):
        return lambda run, side: (
            Seen.BROKEN if rng.random() < 0.15 else draw(rng, 0.5 * (side == Side.AS_WAS))
        )

    assert outcomes(shaky, trials=60)[1]["removes"] >= 0.9
