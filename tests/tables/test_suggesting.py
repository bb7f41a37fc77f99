"""Planted causes are found, and chance yields none."""

import csv
import random

import pytest

from ruleout.errors import BadInput
from ruleout.tables.exports import ids_of
from ruleout.tables.suggesting import suggest


def payments(is_hit, more=lambda row, hit: {}, rows=6000, seed=1):
    """Writes the table, and gives the ids that were hit."""
    draw, table, hits = random.Random(seed), [], []
    for n in range(rows):
        row = {
            "id": f"{n:07}",
            "currency": draw.choices(["EUR", "USD", "JPY"], [68, 30, 2])[0],
            "shop": draw.choice([f"s{n}" for n in range(20)] + ["o'; drop table hit; --"]),
            "order": draw.choice(["ios", "web", "kiosk", None]),
            "amount": draw.randrange(1, 5000),
            "paid at": f"2026-03-02 {n // 300:02}:{n // 5 % 60:02}:00",
        }
        hit = is_hit(row, draw)
        hits += [row["id"]] * hit
        table.append(row | more(row, hit))
    with open("payments.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, table[0])
        writer.writeheader()
        writer.writerows(table)
    return hits


def found(hits, scratch, **options):
    return suggest("payments.csv", str(scratch), hits, **options).suggestions


def test_a_column_that_is_empty_or_all_one_value_adds_nothing(scratch):
    idle = {"note": "", "checked": "yes"}
    hits = payments(lambda r, _: r["paid at"][11:] >= "01:50", lambda *_: idle, rows=600)
    assert [one.where for one in found(hits, scratch)] == ["\"paid at\" >= '2026-03-02 01:50:00'"]


def test_two_causes_come_in_turn_and_their_text_selects_their_rows(scratch):
    hits = payments(lambda r, _: r["currency"] == "JPY" or "14:02" <= r["paid at"][11:] < "14:40")
    first, second = found(hits, scratch)
    assert first.where == "\"paid at\" between '2026-03-02 14:02:00' and '2026-03-02 14:39:00'"
    assert (second.where, first.explained + second.explained) == ("currency = 'JPY'", len(hits))
    query = f"select id from 'payments.csv' where {first.where} or {second.where}"
    assert list(ids_of(query, str(scratch))) == hits


def test_a_cause_that_hits_only_some_of_its_rows_amid_other_hits(scratch):
    hits = payments(
        lambda r, d: d.random() < (0.01, 0.6)[r["order"] is None and r["amount"] > 4000]
    )
    (one,) = found(hits, scratch)
    assert '"order" is null' in one.where and "amount >= 40" in one.where and one.spared > 80


def test_a_column_that_restates_the_symptom_is_reported_and_does_not_hide_the_cause(scratch):
    def status(row, hit):
        return {"status": ("failed", "lost")[row["amount"] % 2] if hit else "done"}

    hits = payments(lambda row, draw: "drop" in row["shop"] and draw.random() < 0.7, status)
    restated, cause = found(hits, scratch)
    assert restated.restates and {"'failed'", "'lost'"} <= set(restated.where.split())
    assert (cause.where, cause.restates) == ("shop = 'o''; drop table hit; --'", False)
    assert found(hits, scratch, without=["status"]) == [cause]


@pytest.mark.parametrize("seed", range(3))
def test_chance_yields_no_suggestion(scratch, seed):
    assert found(payments(lambda _, draw: draw.random() < 0.03, seed=seed), scratch) == []


def test_a_table_without_the_ids_or_without_the_spared_is_refused(scratch):
    every = payments(lambda *_: True, rows=50)
    with pytest.raises(BadInput, match="only ids that were hit"):
        found(every, scratch)
    with pytest.raises(BadInput, match="none of the ids"):
        found(["x"], scratch, id="id")
    with pytest.raises(BadInput, match="currency"):
        found(every[:9], scratch, without=["curency"])
