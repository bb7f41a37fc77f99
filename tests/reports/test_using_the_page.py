"""The page under a reader's hands: mouse, keyboard and phone, and a case that is reopened."""

import pytest

from tests.browser import assert_sound
from tests.reports import cases
from tests.reports.reading import VIEWS, read_views, texts, visit
from tests.story import BASE, rival


def test_a_red_cell_leads_to_its_evidence(story, tab):
    visit(story, tab, cases.accepted)
    tab.click("tr:has(a[href='#h-lock']) .decisive")
    assert tab.url.endswith("#r-E4")
    assert 0 <= tab.locator("#record-E4").bounding_box()["y"] < 200


def test_a_long_name_leaves_room_for_the_cells_on_a_phone(story, tab):
    name = "the" + "connectionpool" * 3

    def named(story):
        story.world(**{name: "no"}).ready(BASE + rival("queue") + rival(name))("accept")

    tab.set_viewport_size({"width": 390, "height": 700})
    visit(story, tab, named)
    assert 100 < tab.locator(".matrix tbody th").first.bounding_box()["width"] < 195
    assert max(head.bounding_box()["width"] for head in tab.locator("thead th").all()) < 195
    assert_sound(tab)


def test_a_withdrawn_observation_is_not_called_not_run(story, tab):
    visit(story, tab, cases.reopened)
    assert texts(tab, ".matrix .seen td")[-1] == "withdrawn E4"
    assert texts(tab, ".verdicts .pill") == ["reopened"]
    assert "lock_seen = yes, and E4 was withdrawn." in texts(tab, "#h-lock")[0]
    tab.click(".matrix .seen td:last-child a")
    assert "the replica was an hour behind" in tab.inner_text("#r-E4")


LAG = 'taint E4 --reason "a lagging replica"'


@pytest.mark.parametrize(
    ("lines", "said", "unsaid"),
    [
        (
            [LAG, 'taint T1 --reason "it did not lag"'],
            ["T1 had reopened the case, but T2 withdrew T1: it did not lag.", "can be accepted"],
            "lagging",
        ),
        (
            [LAG, 'taint E5 --reason "the wrong host"'],
            ["withdrawing E4: a lagging replica.", "T2 then withdrew E5: the wrong host."],
            "can be accepted",
        ),
        (
            [LAG, "run lock_seen", "accept", 'taint E5 --reason "the wrong host"'],
            ["T2 reopened the case by withdrawing E5: the wrong host.", "What keeps it open"],
            "lagging",
        ),
        (
            ["run queue_seen"],
            ["E6 reopened the case: queue_seen = no", "What keeps it open"],
            "withdr",
        ),
    ],
)
def test_a_reopened_case_gives_the_reason_that_holds_now(story, tab, lines, said, unsaid):
    def reopened(story):
        cases.accepted(story)
        story.world(queue="no")
        for line in lines:
            story(line, None)

    visit(story, tab, reopened)
    [notice] = texts(tab, "#notices .taint")
    assert all(part in notice for part in said) and unsaid not in notice
    assert notice in read_views()[VIEWS[0]].lines


def test_a_withdrawn_model_is_not_taken_for_work_by_hand(story, tab):
    def withdrawn(story):
        cases.accepted(story)
        story('taint M1 --reason "it misreads the queue"')

    visit(story, tab, withdrawn)
    said = "The model M1 was withdrawn by T1: it misreads the queue."
    assert texts(tab, "#no-matrix")[0].startswith(said) and said in read_views()[VIEWS[0]].text
    assert "by hand" not in tab.inner_text("#hypotheses")


def test_the_focus_ring_lies_outside_a_short_link(story, tab):
    visit(story, tab, cases.accepted)
    tab.keyboard.press("Tab")
    tab.focus(".matrix .ref")
    ring = "(link) => [link.matches(':focus-visible'), getComputedStyle(link).outlineOffset]"
    assert tab.eval_on_selector(".matrix .ref", ring) == [True, "2px"]


def test_a_linked_record_can_be_folded_by_keyboard(story, tab):
    visit(story, tab, cases.accepted)
    tab.focus("#h-queue a[href='#r-D1']")
    tab.keyboard.press("Enter")
    fields = tab.locator("#r-D1 .fields")
    assert fields.is_visible()
    tab.focus("#record-D1 > summary")
    tab.keyboard.press("Enter")
    assert not fields.is_visible()
    tab.click("#h-queue a[href='#r-D1']")
    assert fields.is_visible()
