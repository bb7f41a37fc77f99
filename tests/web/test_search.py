"""Searching in the live view, in a real browser."""

from playwright.sync_api import expect

from tests.browser import assert_sound
from tests.handover.test_memory import fill
from tests.sealing.stores import unguarded
from tests.web.test_live_view import home, server  # noqa: F401


def ask(tab, server, query):  # noqa: F811
    tab.goto(home(server))
    tab.fill("[name=q]", query)
    tab.keyboard.press("Enter")
    return tab.locator("#cases li b.mono")


def test_words_in_any_order_phrases_and_withdrawn_records(story, server, tab):  # noqa: F811
    fill(story)
    expect(ask(tab, server, "locked database")).to_have_text(["locked", "scattered"])
    expect(tab.locator("#count")).to_have_text("2 cases match, the best first.")
    expect(ask(tab, server, "checkout operationalerror")).to_have_text(["locked"])
    expect(ask(tab, server, '"is locked out"')).to_have_text(["scattered"])
    expect(tab.locator("#cases .pill.taint")).to_have_count(0)
    story("taint E1 --reason wrong --case scattered")
    expect(tab.locator("#cases p:has(a:text-is('E1')) .pill")).to_have_text("withdrawn")
    assert_sound(tab)


def test_matches_beyond_the_page_are_counted(story, server, tab):  # noqa: F811
    for number in range(55):
        story(f'open case{number} --symptom "quince {number}"')
    expect(ask(tab, server, "quince")).to_have_count(50)
    expect(tab.locator("#count")).to_contain_text("55 cases match. These are the best 50")


def test_a_hit_deep_in_a_long_output_is_shown(story, server, tab):  # noqa: F811
    story.opened()
    for number in range(101):
        story(f'observe --source production-logs --text "line {number}"')
    deep = "the (quince)   is <b>ripe</b>"
    lines = [*(f"line {n} of some noise" for n in range(2400)), deep, *["after"] * 200]
    story(["observe", "--source", "production-logs", "--text", "\n".join(lines)])
    ask(tab, server, "ripe quince")
    tab.click("#cases a:text-is('E102')")
    tab.wait_for_load_state()
    seen = """() => {
        const box = getSelection().getRangeAt(0).getBoundingClientRect();
        const hit = document.elementFromPoint(box.left + 2, box.top + box.height / 2);
        return [getSelection().toString(), hit?.closest("details")?.id];
    }"""
    expect(tab.locator("#out-E102")).to_have_attribute("open", "")
    assert tab.evaluate(seen) == [deep, "out-E102"]


def test_an_unreadable_record_hides_no_other_case(story, server, tab):  # noqa: F811
    fill(story)
    unguarded(".ruleout/ledger.db", "UPDATE records SET meta = '{' WHERE position = 2")
    expect(ask(tab, server, "database locked")).to_have_text(["scattered", "locked"])
    expect(tab.locator("#case-locked .pill")).to_have_text("damaged")


def test_the_very_words_come_first_and_accents_do_not_count(story):
    story('open very --symptom "the database is locked"')
    story('open other --symptom "databases keep locking in the café"')
    story('open third --symptom "database lockfile"')
    for number in range(3):
        story(f'observe --source production-logs --text "crème {number}"')

    def found(query):
        return [one["case"] for one in story(["search", query])["matches"]]

    assert found("database locked")[0] == "very"
    assert found("cafe") == found("café") == found("cafe\u0301") == ["other"]
    assert found("creme") == ["third"]
