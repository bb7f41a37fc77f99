"""The table of counts answers as the lists themselves would."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleout.methods.accounting import Fit, Table, judge, leaders, left_over, tabulate

pytestmark = pytest.mark.slow

IDS = st.lists(st.sampled_from("abcdefghijkl"), max_size=25)
CAUSES = st.dictionaries(st.sampled_from("pqrs"), IDS, min_size=1)


def table_of(hit, causes):
    return Table(tabulate([hit, *causes.values()]), {name: at for at, name in enumerate(causes)})


@given(IDS, CAUSES, st.data())
def test_any_set_of_causes_is_counted_as_by_multisets(hit, causes, data):
    table, names = table_of(hit, causes), data.draw(st.sets(st.sampled_from(list(causes))))
    predicted = sum((Counter(causes[name]) for name in names), Counter())
    assert (table.total, table.distinct) == (len(hit), len(set(hit)))
    assert table.predicted(names) == predicted.total()
    assert table.explained(names) == (Counter(hit) & predicted).total()
    assert Counter(left_over(hit, (causes[name] for name in names))) == Counter(hit) - predicted


@given(IDS, CAUSES)
def test_the_order_of_accountings_changes_no_fit(hit, causes):
    table = table_of(hit, causes)
    forward, backward = (judge(table, list(causes)[::order]) for order in (1, -1))
    assert {n: one.fit for n, one in forward.items()} == {n: x.fit for n, x in backward.items()}


@given(IDS, CAUSES)
def test_what_singles_out_never_falls_and_something_always_leads(hit, causes):
    table = table_of(hit, causes)
    judged = judge(table, list(causes))
    for name in filter(table.singles_out, causes):
        assert judged[name].fit in (Fit.SHARP, Fit.TIED, Fit.PART)
    assert bool(leaders(table, judged)) == bool(table.explained(causes))
