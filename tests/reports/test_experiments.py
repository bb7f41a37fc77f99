"""An experiment in the page and in the Markdown views."""

from pathlib import Path
from shlex import quote

import pytest

from ruleout.case.vocabulary import Proof
from ruleout.cli.main import main
from ruleout.methods.experiment import Counts
from ruleout.reports import proofs
from ruleout.reports.experiments import Lane
from tests.browser import assert_sound
from tests.proof.bugs import CHAIN, edit, opened
from tests.proof.test_mixing import modelled
from tests.reports import cases, experiments
from tests.reports.experiments import REMOVES, tried
from tests.reports.reading import (
    VIEWS,
    assert_inert,
    assert_links_resolve,
    read_views,
    texts,
    visit,
)

pytestmark = pytest.mark.slow

REPORT = VIEWS[0]


def views():
    assert main(["materialize"]) == 0
    found = read_views("investigations/total")
    assert_links_resolve(found)
    assert_inert(found)
    return found


def drawn(tab, label):
    """The picture read back as letters, from where its shapes lie and how tall they are."""
    return tab.evaluate(
        """(label) => [...document.querySelectorAll(`#x-${label} .runs rect`)]
            .map((bar) => {
                const {x, height} = bar.getBoundingClientRect();
                const letter = height > 20 ? "p" : "a";
                const changed = bar.closest(".side").previousElementSibling.matches(".side");
                return [x, changed ? letter.toUpperCase() : letter];
            })
            .sort((a, b) => a[0] - b[0]).map((one) => one[1]).join("")""",
        label,
    )


def test_the_runs_the_rates_the_bound_and_the_patch(story, tab):
    visit(story, tab, experiments.steady)
    assert_sound(tab)
    assert texts(tab, ".headline") == ["Root cause: fix confirmed by experiment"]
    assert drawn(tab, "E3") == REMOVES
    assert texts(tab, "#x-E3 .side > div") == [
        "As it was 100% 6 of 6 runs",
        "With the change 0% 0 of 14 runs",
    ]
    assert "With 95% confidence, any rate left is below 20%." in tab.inner_text("#x-E3")
    assert texts(tab, "#x-E3 .removed, #x-E3 .added") == ["-a=bad", "+a=good"]
    assert tab.inner_text("#x-E2").split()[:2] == ["decoy", "persists"]
    for part in ("#matrix", "#no-matrix", "#narrowing", "#support", "#next"):
        assert tab.locator(part).count() == 0, part
    assert texts(tab, "#circumstances dt") == ["Probe", "Read by", "Severity"]

    found = views()
    assert all("Verdict: confirmed by experiment." in view.text for view in found.values())
    report = found[REPORT]
    assert report.headings("h2") == [
        *("Experiment", "Remaining Uncertainties", "Symptom", "Conclusion", "Report Versions")
    ]
    assert "| With the change | 0 of 14 runs | 0% |" in report.source
    assert "|x x  x x x         x|\nWith the change | o oo o o ooooooooo |" in report.text
    assert "\n-a=bad\n+a=good\n" in report.text and "| decoy | persists |" in report.source
    assert len(report.text.split()) < 500
    assert "Wrote page.html (confirmed by experiment)\n" in story.text("report --html page.html")


@pytest.mark.parametrize(
    ("make", "proof", "limit"),
    [
        (experiments.steady, "experiment", "gone for good"),
        (experiments.partial, "experiment", "the rest of the symptom"),
        (cases.accepted, "elimination", "the list was complete"),
    ],
)
def test_the_first_screen_of_a_phone_says_how_and_what_not(story, tab, make, proof, limit):
    tab.set_viewport_size({"width": 390, "height": 700})
    visit(story, tab, make)
    said = texts(tab, ".grounds dt, .grounds dd")
    assert said[0] == f"How it was proved: by {proof}" and limit in said[3]
    box = tab.locator("#account").bounding_box()
    assert box["y"] + box["height"] < 700 and "investigator's account" in tab.inner_text("#account")


def test_every_proof_has_its_words():
    assert set(proofs._WORDS) == set(Proof)


def test_one_run_in_two_thousand_can_be_seen_on_a_phone(story, tab):
    tab.set_viewport_size({"width": 390, "height": 700})
    visit(story, tab, experiments.partial)
    assert texts(tab, ".verdicts .pill") == ["partial (by experiment)"]
    lane = tab.locator(".runs").last
    bar, whole = lane.locator(".present").bounding_box(), lane.bounding_box()
    assert min(bar["width"], bar["height"]) >= 3
    assert (bar["x"] - whole["x"]) / whole["width"] == pytest.approx(0.75, abs=0.02)
    assert texts(tab, ".rate")[1] != "0%" and "2,000 runs in order" in tab.inner_text(".key")
    found = views()
    assert len(found[REPORT].source.splitlines()) < 115
    strips = next(line for line in found["evidence-log.md"].lines if line.startswith("As it was  "))
    assert sum(map(strips.count, "xo")) == 2000


def test_causes_that_act_together_show_each_change_and_each_need(story, tab):
    visit(story, tab, experiments.together)
    assert_sound(tab)
    assert texts(tab, ".experiment > summary > b") == ["a + b", "b", "a"]
    assert texts(tab, "#x-E4 .added") == ["+a=good", "+b=good"]
    assert tab.locator("#x-E2 .runs .broken").count() == 6
    assert views()[REPORT].source.count("```diff") == 2


def test_a_numeric_probe_has_medians(story, tab):
    visit(story, tab, experiments.numeric)
    assert texts(tab, ".median b") == ["5,200", "12.5"]
    assert texts(tab, ".switch code") == ["LAG=12.5"]
    assert "| 0% | 12.5 |" in views()[REPORT].source


def test_an_open_case_claims_nothing(story, tab):
    visit(story, tab, experiments.no_help_yet)
    assert texts(tab, ".headline h2") == ["No change is shown to remove the symptom"]
    assert tab.locator(".grounds").count() == 0 and drawn(tab, "E2") == experiments.PERSISTS
    assert "How it was proved" not in views()[REPORT].text


def test_a_withdrawn_experiment_is_not_drawn(story, tab):
    def withdrawn(story):
        experiments.steady(story)
        story('taint E3 --reason "the cache was warm"')

    visit(story, tab, withdrawn)
    assert texts(tab, ".experiment > summary > b") == ["decoy"]
    assert "withdrawn by T1" in tab.inner_text("#r-E3")


def test_both_proofs_are_told(story, tab):
    def both(story):
        modelled(story).run_all().reviewed()
        edit("a=bad", "a=good")
        tried(story, "queue --edits settings", REMOVES)
        story("accept")

    visit(story, tab, both)
    assert_sound(tab)
    assert texts(tab, ".verdicts .pill") == ["confirmed by experiment and elimination"]
    assert tab.locator("#by-experiment, #by-elimination, #matrix, .experiment").count() == 4
    assert {"Experiment", "Model Coverage"} <= set(views()[REPORT].headings("h2"))


def test_a_patch_and_commands_stay_text(story, tab):
    visit(story, tab, experiments.hostile)
    tab.click("#x-E3 > summary")
    tab.click("#x-E2 .rest > summary")
    assert_sound(tab)
    added = texts(tab, "#x-E2 .added")
    assert added[0] == f"+{cases.MARKUP}" and "+diff --git a b" in added
    assert texts(tab, "#x-E3 .switch code")[1:] == [quote(cases.MARKUP), *[cases.MARKUP] * 2]
    assert "Also removed by: words (E3)." in texts(tab, "#notices p")
    found = views()
    assert f"+{cases.MARKUP}\n+```\n+# canary" in found[REPORT].text
    assert found[REPORT].text.count("+a line") < 40
    assert found["hypothesis-log.md"].text.count("+a line") == 1200


@pytest.mark.parametrize("hide", ["secret", "redact"])
def test_a_patch_that_is_not_on_record_is_said_to_be_missing(story, hide):
    opened(story)
    edit("a=bad", "a=good" + "\nurl=postgres://app:hunter2hunter2@db/x" * (hide == "secret"))
    tried(story, f"fix --edits {CHAIN}", REMOVES)
    if hide == "redact":
        story('redact H1 --reason "a name in it"')
    story("report --html page.html")
    for text in (views()[REPORT].text, Path("page.html").read_text()):
        assert ("is not on record" if hide == "secret" else "The change was redacted") in text
        assert "hunter2" not in text and "a=good" not in text


@pytest.mark.parametrize(
    ("present", "absent", "rate"),
    [(0, 0, "no rate"), (1, 1999, "under 0.1%"), (1, 299, "0.3%"), (1999, 1, "over 99.9%")],
)
def test_rounding_hides_no_run(present, absent, rate):
    assert Lane("", Counts(present, absent), "", []).rate == rate
