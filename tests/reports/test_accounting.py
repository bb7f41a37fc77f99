"""An accounting in the page and in the Markdown views."""

import pytest

from tests.accounting.incident import Incident, events, save
from tests.browser import assert_sound
from tests.reports.cases import MARKUP
from tests.reports.reading import (
    VIEWS,
    assert_inert,
    assert_links_resolve,
    read_views,
    texts,
    visit,
)
from tests.story import CHAIN


def two_causes(incident):
    incident.lost(events((0, 1000)))
    incident.account("deploy", events((0, 9000)))
    incident.witnessed("full_queue", events((0, 700), (2000, 2184)))
    incident.account("too_long", events((650, 900)))
    incident(f"account --usual 60 --evidence {incident.see('60')}")
    incident.accepted()


def hostile(incident):
    incident.lost([MARKUP] * 30)
    incident(["observe", "--source", "production-logs", "--", "echo", MARKUP])
    listing = f"{save('some', [MARKUP] * 29)} # {MARKUP}"
    incident(["account", "long_" * 11 + "name", "--chain", CHAIN, "--witness", "E2", "--", listing])


def report():
    found = read_views("investigations/lost")
    assert_links_resolve(found)
    assert_inert(found)
    return found[VIEWS[0]]


@pytest.mark.outside
def test_five_causes_with_no_witness_and_a_third_left(tab):
    def five(incident):
        incident.lost(events((0, 300)))
        for at in range(5):
            incident.account(f"cause{at}", events((40 * at, 40 * at + 40)))
        incident("accept --partial --alternative 'the provider lies'")

    visit(Incident(), tab, five)
    fills = "[...document.querySelectorAll('#split rect')].map((r) => getComputedStyle(r).fill)"
    assert len(set(tab.evaluate(fills))) == 6
    doubts = tab.inner_text("#uncertainties")
    assert "(33.3%)" in doubts and "No witness shows that cause0" in doubts
    assert "--witness" not in tab.inner_text("#notices")


def test_the_bar_is_split_by_cause_with_the_rest(tab):
    visit(Incident(), tab, two_causes)
    widths = tab.evaluate(
        "[...document.querySelectorAll('#split rect')].map((r) => r.getBoundingClientRect().width)"
    )
    shares = [1000 * width / sum(widths) for width in widths]
    assert shares == pytest.approx([700, 200, 60, 40], abs=1)
    queue, long, usual, rest, decoy = texts(tab, "#shares > li")
    assert "700 explained 184 predicted in vain" in queue
    assert "cat full_queue.txt" in queue and "full_queue ran" in queue
    assert "250 explained, 50 of them above too" in long and "no witness" in long
    assert usual.startswith("Happen anyway 60") and rest == "Unexplained besides 40"
    assert decoy.startswith("deploy rejected") and "8,000 predicted in vain" in decoy
    assert "which records were hit. Only a witness speaks for why" in texts(tab, "#accounting")[0]
    assert_sound(tab)
    said = report()
    assert "|" + "A" * 35 + "B" * 10 + "---??|" in said.source
    assert "| full_queue | accepted | 700 | 184 | 79% |" in said.source
    assert "cat full_queue.txt" in said.text and "full_queue ran" in said.text


def test_users_text_stays_text(tab):
    visit(Incident(), tab, hostile)
    assert_sound(tab)
    assert "explains 29 of 30" in texts(tab, "h1")[0]
    report()


def test_a_case_in_which_nothing_is_explained(tab):
    def decoy_alone(incident):
        incident.lost(events((0, 30)))
        incident.account("locks", [])

    visit(Incident(), tab, decoy_alone)
    assert texts(tab, "h1") == ["No cause explains the occurrences"]
    assert texts(tab, "#split title") == ["unexplained: 30"]
    assert_sound(tab)
