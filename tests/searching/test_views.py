"""A search in the page and in the Markdown views."""

from playwright.sync_api import expect

from ruleout.cli.main import main
from ruleout.project import Project
from ruleout.web.routes import cases_page
from tests.browser import assert_sound, browser, tab  # noqa: F401
from tests.mcp.harness import serving
from tests.proof.bugs import CHAIN
from tests.reports.cases import MARKUP
from tests.reports.reading import (
    VIEWS,
    assert_inert,
    assert_links_resolve,
    read_views,
    texts,
    visit,
)
from tests.searching.histories import BAD, opened


def report():
    assert main(["materialize"]) == 0
    views = read_views("investigations/total")
    assert_links_resolve(views)
    assert_inert(views)
    return views[VIEWS[0]].text


def test_the_commits_in_order_with_their_runs(story, repo, tab):  # noqa: F811
    commits = [repo.start().git("rev-parse", "HEAD"), *repo.work(9)]
    repo.write(BAD)
    repo.git("commit", "-qam", MARKUP)
    commits += [culprit := repo.git("rev-parse", "HEAD"), *repo.work(9)]
    opened(story)
    runs = story("bisect --good v1")["runs"]
    visit(story, tab, lambda story: story(f"accept {CHAIN}"))
    assert_sound(tab)
    drawn = []
    for row in texts(tab, ".trail li"):
        first = row.split()[0]
        drawn += [None] * int(first) if len(first) < 12 else [first]
    assert all(one in (None, commit[:12]) for one, commit in zip(drawn, commits, strict=True))
    assert tab.locator(".trail rect").count() == runs
    assert [row[:12] for row in texts(tab, ".trail .found.present")] == [culprit[:12]]
    assert texts(tab, ".trail .pill") == ["good end", "culprit", "bad end"]
    assert commits[9] in tab.inner_text("#experiments")
    assert "not on record" not in tab.inner_text("#experiments")
    assert "taken out" in report() and f"came with {culprit[:12]}" in report()


def test_a_clean_commit_after_the_culprit_is_marked_as_on_another_branch(story, repo, tab):  # noqa: F811
    repo.start().git("branch", "side")
    repo.commit(BAD)
    repo.git("checkout", "-q", "side")
    repo.work(6)
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-edit", "side")
    opened(story)
    visit(story, tab, lambda story: story("bisect --good v1 --runs 12", 1))
    clean = texts(tab, ".trail .found ~ .absent")
    assert clean and clean == [row for row in texts(tab, ".trail li") if "other branch" in row]


def test_the_subsets_that_were_tried(story, repo, tab):  # noqa: F811
    repo.start("! grep -q script input", input="one\n" * 5 + f"{MARKUP}\n" + "two\n" * 2)
    opened(story)
    visit(story, tab, lambda story: story("shrink input --runs 7", 1))
    assert_sound(tab)
    bar = tab.locator(".trail .found .subset rect")
    assert (bar.get_attribute("x"), bar.get_attribute("width")) == ("5", "1")
    assert "input:6: <script>" in tab.inner_text("#searches")
    story("materialize")
    assert "needs 1 of 8 lines of input" in report()


def test_the_live_view_follows_a_search(story, repo, tab):  # noqa: F811
    repo.start().regress(2, 2)
    opened(story)
    with serving(repo.root) as server:
        tab.goto(f"http://{server.address}/")
        tab.click("#cases b a")
        story("bisect --good v1 --runs 9", 1)
        expect(tab.locator(".trail .found")).to_contain_text("culprit", timeout=60_000)
        assert_sound(tab)
        tab.goto("about:blank")


def test_a_list_of_cases_names_the_culprit_as_the_report_does(story, repo):
    repo.start().work(2)
    repo.write(BAD)
    repo.git("commit", "-qam", "Round the total")
    said = f"commit {repo.git('rev-parse', 'HEAD')[:12]} Round the total"
    opened(story)
    story("bisect --good v1")
    story(f"accept {CHAIN}")
    assert [one["origin"] for one in story("list")["cases"]] == [said]
    with Project() as project:
        page = cases_page(project, "", version="", signed_in=False)
    assert f"Root cause: <b>{said}</b>" in page and "commit_" not in page


def test_an_unfinished_search_and_a_redacted_one(story, repo, tab):  # noqa: F811
    repo.start().work(1)
    repo.write(BAD)
    repo.git("commit", "-qam", "private words")
    opened(story)
    story("bisect --good v1 --runs 1", 1)
    visit(story, tab, lambda story: story("redact F1 --reason test"))
    assert texts(tab, "#searches summary .pill") == ["unfinished"]
    assert "private words" not in tab.content()
    assert story("bisect --good v1 --runs 1", 1)["runs"] == 2
