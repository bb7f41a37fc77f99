import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import ruleout
from ruleout.case.state import State
from ruleout.project import Project, case_folder
from ruleout.reports.references import References
from tests.reports import cases
from tests.reports.reading import VIEWS, assert_inert, assert_links_resolve, read_views
from tests.story import BASE, MODEL, rival
from tests.support import shared

FOLDER = Path("investigations/drops")
REPORT = VIEWS[0]


@pytest.mark.parametrize("make", cases.SMALL)
def test_every_record_is_in_one_view_and_every_link_can_be_followed(story, make):
    make(story)
    assert story("materialize")["files"] == list(VIEWS)
    views = read_views()
    assert_links_resolve(views)
    assert_inert(views)
    labels = [e["id"] for e in story("log")["events"] if e["type"] != "Checkpoint"]
    headings = [heading for view in views.values() for heading in view.headings()]
    for number, label in enumerate(labels, 1):
        assert headings.count(f"{number}. {label}") == 1
    for view in views.values():
        assert view.lines[1].startswith("Case id: drops. Materialized at 20")
        assert "The ledger is the source" in view.lines[1]


def test_the_report_leads_with_the_answer_and_has_the_protocols_sections(story):
    cases.accepted(story)
    report = read_views()[REPORT]
    assert report.lines[2] == "Root cause: queue. Verdict: confirmed by elimination."
    assert report.lines[3].startswith("How it was proved, by elimination: Rival causes were listed")
    assert "3 of 3 fell" in report.lines[3]
    assert report.lines[4].startswith("What that does not show: That the list was complete")
    assert report.lines[6:10] == ["a condition", "a mechanism", "a change of state", "no order"]
    assert report.lines[10].startswith("The chain is the investigator's account.")
    assert report.headings("h2")[:9] == [
        *("Symptom", "Conclusion", "Hypothesis History", "Evidence Log", "Hypothesis Log"),
        *("Model Change Log", "Model Coverage", "Remaining Uncertainties", "Next Steps"),
    ]
    assert "rejected: refuted by E4 (lock_seen = no). It predicted lock_seen = yes." in report.text
    assert "confirmed by direct observation: E1" in report.text
    assert "A signed seal covers the whole case: 10 records." in report.text


def test_report_prints_what_it_writes(story):
    cases.under_way(story)
    assert story.text("report") == (FOLDER / REPORT).read_text()
    assert story("report")["text"] == (FOLDER / REPORT).read_text()


def test_derived_events_are_shown_as_derived_and_stated_ones_are_not(story):
    cases.accepted(story)
    log = read_views()["hypothesis-log.md"]
    assert "old_worker (H1) active to rejected (derived): refuted by E2 (build = same)" in log.lines
    assert "to accepted (derived)" not in log.text


def test_qualifiers_and_provenance_are_in_every_view(story):
    cases.by_hand(story)
    views = read_views()
    for view in views.values():
        assert "Verdict: reported-evidence, preference, no-model (by elimination)." in view.text
        assert "lock fell to a preference (Occam)" in view.text
    assert "(derived)" not in views["hypothesis-log.md"].text
    provenances = [line for line in views["evidence-log.md"].lines if "provenance" in line]
    assert [line.split()[-1] for line in provenances] == ["captured", "captured", "reported"]
    assert (
        "E3 for queue: depth 1000 of 1000 (production-db, direct, reported)" in views[REPORT].text
    )


def test_a_fix_that_did_not_work_stands_beside_the_verdict(story):
    cases.accepted(story)
    story('change "a longer queue" --kind fix --done --evidence E3')
    story.look()
    story("materialize")
    for view in read_views().values():
        assert "elimination. The fix C1 did not work: E6 still shows the symptom." in view.text


def test_a_reopening_rewrites_the_views(story):
    cases.reopened(story)
    report = read_views()[REPORT]
    assert report.lines[2:4] == [
        "In the lead: queue. Not ruled out: lock. Verdict: open.",
        "T1 reopened the case by withdrawing E4: the replica was an hour behind."
        " What keeps it open: lock is weakened, not rejected.",
    ]
    assert "revived: lock" in report.text
    assert "Size the queue" in report.lines and "Checkpoints" in report.headings()


def test_causes_that_act_together_each_show_their_chain(story):
    story.world(lock="yes").ready(MODEL.replace("format = 1", "format = 1\nmax_causes = 2"))
    story("accept")
    story("report --html page.html")
    report = read_views()[REPORT]
    assert report.lines[2] == "Root cause: queue + lock. Verdict: confirmed by elimination."
    assert report.lines.count("a mechanism") == 2
    assert Path("page.html").read_text().count('<ol class="chain') == 2


def test_a_tampered_case_is_not_called_confirmed(story):
    cases.accepted(story)
    with closing(sqlite3.connect(".ruleout/ledger.db")) as database, database:
        database.execute("DROP TRIGGER records_hold")
        database.execute("UPDATE records SET text = text || '7' WHERE position = 3")
    assert story("report --html page.html")["verdict"] == "unsupported"
    for text in (read_views()[REPORT].text, Path("page.html").read_text()):
        assert "The record does not verify" in text and "seal covers" not in text
        assert "How it was proved" not in text


def test_a_closed_case_claims_no_cause(story):
    cases.under_way(story)
    story('close --mitigated "restarted the worker"')
    report = read_views()[REPORT]
    assert report.lines[2] == "Closed as mitigated, with no cause shown. Verdict: mitigated."
    assert "restarted the worker" in report.text and "Root cause" not in report.text


def test_the_tooling_is_listed_as_direct_or_inferred_with_secrets_masked(story):
    cases.under_way(story)
    inventory = Path("investigations/tooling-inventory.md")
    filled = inventory.read_text().replace("| CI | inferred | |", "| CI | inferred | gh run list |")
    database = "| Databases | direct | psql postgres://app:hunter2hunter2@db/orders |"
    inventory.write_text(filled.replace("| Databases | direct | |", database))
    text = story("report")["text"]
    assert "| CI | inferred | gh run list |" in text and "| Databases | direct | psql " in text
    assert "hunter2" not in text


def test_markup_is_shown_as_it_was_written(story):
    cases.hostile(story)
    views = read_views()
    assert views[REPORT].lines[6:10] == [cases.MARKUP, "# canary", "1. canary", "> canary"]
    assert (
        f"{cases.MARKUP}\n```\n# canary\n</pre></details>\n~~~\nred"
        in views["evidence-log.md"].text
    )


@given(st.text("ab1 \n\t#*_`~[]()<>!&;:|\\-+=.$E", min_size=1, max_size=24))
def test_any_line_of_prose_reads_back_as_itself(text):
    line = " ".join(text.split())
    tokens = (
        MarkdownIt("commonmark").enable("strikethrough").parse(References(State("c")).prose(text))
    )
    assert [t.type for t in tokens] == ["paragraph_open", "inline", "paragraph_close"] * bool(line)
    assert [(t.type, t.content) for t in (tokens[1].children if line else [])] == [
        ("text", line)
    ] * bool(line)


def test_a_redacted_text_leaves_the_views_and_the_page(story):
    story.confirmed().model()
    story('observe --source document --text "call 555-0100"')
    story("report")
    for label in ("R1", "M1", "E2"):
        story(f'redact {label} --reason "personal data"')
    story("report --html page.html")
    views = read_views()
    assert_links_resolve(views)
    for text in (*(view.source for view in views.values()), Path("page.html").read_text()):
        assert "555-0100" not in text and "never become orders" not in text
    assert "[redacted]" in views["evidence-log.md"].text


@pytest.mark.parametrize("name", ["kiln-overshoot", "café-till-drift", "lift_50%"])
def test_cases_of_another_client_render(story, name):
    shutil.copy(shared("data/hashharness/sqlite-store.db"), "theirs.db")
    story("import theirs.db")
    story(["--case", name, "report", "--html", "page.html"])
    views = read_views(case_folder(Project(), name))
    assert_links_resolve(views)
    assert views[REPORT].headings()[0] == f"Investigation report: {name}"
    assert "written raw" in "".join(view.text for view in views.values())
    assert "Verdict: confirmed" not in views[REPORT].text


def test_labels_that_differ_by_a_dot_or_by_case_keep_their_own_anchors(story):
    story.confirmed()
    labels = ("E2.1", "E21", "e21", "_", "é_2")
    cases.append_raw("drops", [("Evidence", cases.MARKUP, {"evidence_id": e}) for e in labels])
    story("materialize")
    views = read_views()
    assert_links_resolve(views)
    assert_inert(views)
    assert len({link for link in views[REPORT].links if link.startswith("evidence-log.md#")}) == 6


def test_a_long_case_has_a_short_report_and_whole_logs(story):
    cases.long(story, records=1000, rivals=100)
    story("materialize")
    views = read_views()
    assert_links_resolve(views)
    assert "These are the last 60 of 801." in views[REPORT].text
    assert len(views["evidence-log.md"].headings("h2")) == 801


def test_materialize_into_another_folder(story):
    cases.under_way(story)
    assert story(["materialize", "my docs/case"])["folder"] == "my docs/case"
    assert_links_resolve(read_views("my docs/case"))
    assert "not a folder" in story("materialize model.toml", 2)["error"]["message"]


def test_a_clone_with_no_store_reports_from_its_bundle(story):
    cases.accepted(story)
    shutil.rmtree(".ruleout")
    assert story("report --html page.html")["verdict"] == "confirmed"
    assert not Path(".ruleout/ledger.db").exists()


def test_a_remote_caller_gets_the_text_and_writes_nothing(story):
    cases.under_way(story)
    with Project() as project:
        project._remote = True
        result = ruleout.report(project)
    assert "3 candidates are left" in result.text
    assert result.path is None and not (FOLDER / REPORT).exists()


def test_views_that_cannot_be_written_do_not_undo_an_acceptance(story):
    story.ready()
    (FOLDER / REPORT).mkdir()
    receipt = story("accept", 1)
    assert receipt["state"] == "accepted" and (FOLDER / "seal").exists()
    assert "The views were not rewritten" in receipt["notes"][0]
    assert "Root cause: queue" in story("report")["text"]
    story("materialize", 3)


def test_views_are_written_even_if_sealing_fails(story):
    cases.under_way(story)
    (FOLDER / "case.jsonl").mkdir()
    assert "Not sealed" in story('close --inconclusive "out of time"', 1)["notes"][0]
    assert "The case is not sealed" in read_views()[REPORT].text


def test_markdown_needs_no_template_engine(story):
    cases.accepted(story)
    script = "import sys, ruleout.cli.main as m; sys.modules['jinja2'] = None; m.main(['report'])"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "Root cause: queue" in done.stdout, done.stderr


def test_a_declared_pass_says_what_it_rests_on(story):
    cases.accepted(story)
    story("report --html page.html")
    for text in (read_views()[REPORT].text, Path("page.html").read_text()):
        assert "Of the 34 conditions that apply: 30 pass as computed, 4 as declared." in text
        assert "rest on how the evidence was labelled, or on what was stated" in text


@pytest.mark.parametrize(
    ("make", "first"),
    [
        (cases.under_way, "No cause is established."),
        (cases.by_hand, "The verdict is not plainly confirmed: reported-evidence, preference"),
        (cases.accepted, "None is on record."),
    ],
)
def test_only_a_confirmed_case_can_be_without_uncertainty(story, make, first):
    make(story)
    story("materialize")
    lines = read_views()[REPORT].lines
    assert lines[lines.index("Remaining Uncertainties") + 1].startswith(first)


def test_weak_evidence_against_an_assumption_does_not_make_it_hold(story):
    story.world(build="different").confirmed()
    story.model(BASE.replace("deployed-config", "repo-code") + rival("queue"))
    story("run build")
    assert "| Production runs this checkout | doubted |" in story.text("report")


def test_the_history_says_what_evidence_did_when_it_moved_no_status(story):
    cases.accepted(story)
    assert "captured) | shows the symptom |  |" in story.text("report")


@pytest.mark.parametrize("line", ["report --html -", "materialize ''"])
def test_a_slip_in_a_path_leaves_no_stray_file(story, line):
    cases.empty(story)
    before = set(Path().iterdir())
    story.refused(line, 2)
    assert set(Path().iterdir()) == before
