from pathlib import Path

import pytest

from ruleout.reports import charts
from tests.browser import assert_sound
from tests.reports import cases
from tests.reports.reading import texts, visit
from tests.story import BASE, rival


@pytest.mark.parametrize("make", [*cases.SMALL, cases.wide, cases.long])
def test_the_page_is_sound_and_asks_for_nothing(story, tab, make):
    visit(story, tab, make)
    assert_sound(tab)
    assert len(tab.requests) == 1 and tab.locator("script").count() == 0
    assert tab.locator(".record").count() == story("list")["cases"][0]["records"]
    assert tab.locator(".accounts li[id]").count() == len(story.statuses)
    # However large the case, what is unfolded at first can be read.
    assert tab.evaluate("document.documentElement.scrollHeight") < 9000


def test_an_accepted_case_from_the_top(story, tab):
    visit(story, tab, cases.accepted)
    assert texts(tab, ".headline") == ["Root cause: queue confirmed by elimination"]
    assert texts(tab, ".chain li")[1] == "Mechanism a mechanism"
    assert texts(tab, ".matrix .seen td") == ["same E2", "yes E3", "no E4", "no E5"]
    assert texts(tab, ".matrix .decisive") == ["different", "yes", "yes"]
    assert texts(tab, ".chart .number") == ["4", "3", "1", "1", "1", "1"]
    assert texts(tab, ".reopeners li")[3].startswith("E4 lock_seen = no TC18")
    assert texts(tab, "#r-E4 pre") == ["cat world/lock", "no"]
    assert "TC7" in texts(tab, "#conditions-declared b")
    assert "TC1" in texts(tab, "#conditions-computed b")
    assert story(texts(tab, "#seal code")[0])["ok"]
    nodes = [node.bounding_box() for node in tab.locator(".node.finding").all()]
    assert nodes[1]["y"] - nodes[0]["y"] == charts.ROW


def test_a_link_shows_its_target_even_inside_a_fold(story, tab):
    visit(story, tab, lambda story: cases.long(story, records=400, rivals=20))
    assert not tab.locator("#r-E343 pre").is_visible()
    tab.click("#h-shard_18 a[href='#r-E343']")
    assert tab.locator("#r-E343 pre").is_visible()
    assert 0 <= tab.locator("#r-E343").bounding_box()["y"] < 800


def test_a_taint_a_revival_and_a_change_are_marked(story, tab):
    visit(story, tab, cases.reopened)
    assert [tab.locator(f".chart .{k}").count() for k in ("taint", "revival", "change")] == [1] * 3
    assert "withdrawn by T1: the replica was an hour behind" in texts(tab, "#r-E4")[0]
    # The revived rival is weakened, so no cell may say that it was ruled out.
    assert tab.locator("tr.weakened .decisive").count() == 0
    assert "Size the queue" in texts(tab, "#checkpoints")[0]
    assert tab.locator("#checkpoints dt").bounding_box()["height"] < 25  # its id is on one line
    assert tab.locator("#reopeners").count() == 0


def test_qualifiers_and_the_fix_stand_beside_the_verdict(story, tab):
    def fixed(story):
        cases.by_hand(story)
        story('change "a longer queue" --kind fix --done --evidence E3')
        story("observe --again E1 --outcome present")

    visit(story, tab, fixed)
    assert texts(tab, ".verdicts .pill") == [
        "reported-evidence",
        "preference",
        "no-model (by elimination)",
        "the fix did not hold",
    ]
    assert texts(tab, "#notices .bad") == ["The fix C1 did not work: E4 still shows the symptom."]
    assert texts(tab, "#record-E3 .pill") == ["direct, reported"]


def test_a_large_support_is_drawn_in_part_and_listed_whole(story, tab):
    def many(story):
        names = [f"shard_{number}" for number in range(20)]
        story.world(**dict.fromkeys(names, "no"))
        story.ready(BASE + "".join(map(rival, [*names, "queue"])))("accept")

    visit(story, tab, many)
    assert texts(tab, ".node.more b") == ["11 more", "13 more"]
    assert "queue" in texts(tab, ".node.cause b") and "queue" in texts(tab, ".matrix tbody a")
    assert "So would" in texts(tab, "#reopeners")[0]


def test_markup_is_shown_as_it_was_written(story, tab):
    visit(story, tab, cases.hostile)
    assert texts(tab, ".chain li")[0] == f"Condition {cases.MARKUP}"
    assert tab.locator("#r-E1 samp").inner_text().startswith(f"{cases.MARKUP}\n```\n# canary\n")


def test_the_policy_would_stop_markup_that_got_through(story, tab):
    cases.empty(story)
    story("report --html page.html")
    page = Path("page.html")
    page.write_text(page.read_text().replace("<main>", "<main><script>document.title=1</script>"))
    tab.goto(page.absolute().as_uri())
    assert tab.title().startswith("drops") and "Content Security Policy" in tab.errors.pop()


def test_dark_on_screen_is_light_and_unfolded_in_print(story, tab):
    def ground():
        return tab.evaluate("getComputedStyle(document.body).backgroundColor")

    visit(story, tab, cases.accepted)
    tab.emulate_media(color_scheme="dark")
    assert ground() == "rgb(17, 19, 23)"
    assert not tab.evaluate("document.getElementById('c-TC1').checkVisibility()")
    tab.emulate_media(media="print")
    assert ground() == "rgb(255, 255, 255)"
    assert tab.evaluate("document.getElementById('c-TC1').checkVisibility()")


def test_long_output_is_folded_and_kept(story, tab):
    def noisy(story):
        story.world(symptom="\n".join(f"row {number} was lost" for number in range(500)))
        story.confirmed()

    visit(story, tab, noisy)
    assert "row 250" not in tab.locator("#r-E1").inner_text()
    tab.click("#out-E1 summary")
    assert "row 250" in tab.locator("#r-E1").inner_text()


@pytest.mark.parametrize("target", ["model.toml", "world", ".ruleout/ledger.db", ""])
def test_only_a_page_is_overwritten(story, target):
    cases.under_way(story)
    error = story.refused(["report", "--html", target], 2)
    assert "exists and is not an HTML page" in error["message"]
    for _ in range(2):
        assert "Wrote new folder/a.html (open)\n" in story.text("report --html 'new folder/a.html'")


def test_a_bare_output_is_captioned_with_what_it_is_of(story, tab):
    visit(story, tab, cases.by_hand)
    captions = ["symptom: 96", "build: same", "queue: depth 1000 of 1000"]
    assert texts(tab, "#evidence .gist") == texts(tab, ".reopeners code") == captions
    assert texts(tab, ".node:not(.finding) > span") == captions
