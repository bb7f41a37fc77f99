"""The live view when things go on around it: a stalled server, a pull, a sign-in, a database."""

import shutil
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.mcp.harness import serving
from tests.postgres import PASSWORD, cluster, postgres_url  # noqa: F401
from tests.proof.bugs import CHAIN, edit, opened
from tests.reports import cases, experiments
from tests.web.proxy import behind_tls
from tests.web.test_live_view import home

GUARDED = ("serve", "--port", "0", "--require-token")


def forgive(tab, status):
    """The browser logs each refused request. Any other error still fails the test."""
    tab.goto("about:blank")
    tab.errors[:] = [error for error in tab.errors if status not in error]


def sign_in(tab, secret):
    tab.fill("#token", secret)
    tab.click("button")


def test_a_suspended_server_is_not_live_and_updates_resume_at_once(story, scratch, tab):
    """The page's clock is the test's, so that 45 seconds take none and load changes nothing."""
    cases.empty(story)
    with serving(scratch) as server:
        tab.clock.install(time=0)
        tab.clock.pause_at(1000)
        tab.goto(home(server) + "case?id=drops")
        server.process.send_signal(signal.SIGSTOP)
        try:
            tab.clock.run_for(6_000)
            expect(tab.locator("#pulse")).to_have_text("not updating")
            tab.clock.run_for(39_000)
        finally:
            server.process.send_signal(signal.SIGCONT)
        expect(tab.locator("#pulse")).to_have_text("live")
        story('note "back again"')
        tab.clock.run_for(3_000)
        expect(tab.locator("#narrative")).to_contain_text("back again")


def test_a_case_copied_into_a_checkout_with_no_store_appears(story, tmp_path_factory, tab):
    cases.accepted(story)
    checkout = tmp_path_factory.mktemp("checkout")
    (checkout / "investigations").mkdir()
    with serving(checkout) as server:
        tab.goto(home(server))
        expect(tab.locator("#none")).to_be_visible()
        shutil.copytree("investigations/drops", checkout / "arriving")
        (checkout / "arriving").rename(checkout / "investigations/drops")
        expect(tab.locator("#cases")).to_contain_text("confirmed by elimination")
        tab.goto("about:blank")


def test_the_list_says_that_a_case_is_reopened(story, scratch, tab):
    cases.reopened(story)
    with serving(scratch) as server:
        tab.goto(home(server))
        expect(tab.locator("#cases .pill")).to_have_text("reopened")
        tab.goto("about:blank")


def test_the_keyboard_never_ends_under_the_top_bar(story, scratch, tab):
    cases.accepted(story)
    with serving(scratch) as server:
        tab.goto(home(server) + "case?id=drops")
        tab.focus("#record-E5 > summary")
        tab.evaluate("document.activeElement.scrollIntoView()")
        bar = tab.locator(".bar").bounding_box()["height"]
        for _ in range(30):
            # Whatever comes next is put just where the bar covers it.
            tab.evaluate("scrollBy(0, document.activeElement.getBoundingClientRect().top - 70)")
            tab.keyboard.press("Shift+Tab")
            assert tab.evaluate("document.activeElement.getBoundingClientRect().top") >= bar
        tab.goto("about:blank")


@pytest.mark.parametrize(
    ("address", "shown"),
    [("?q=webhooks", "#case-drops"), ("case?id=drops&record=D1&line=x#r-D1", "#r-D1 .fields")],
)
def test_the_address_outlasts_a_wrong_token_and_a_revocation(story, scratch, tab, address, shown):
    cases.accepted(story)
    secrets = [story(f"token {name} --read-only")["secret"] for name in ("first", "second")]
    with serving(scratch, *GUARDED) as server:
        tab.goto(home(server) + address)
        expect(tab.locator("[role=alert]")).to_have_count(0)
        sign_in(tab, "wrong")
        expect(tab.locator("[role=alert]")).to_contain_text("not valid")
        at_the_form = tab.url
        tab.goto("about:blank")
        tab.goto(at_the_form)
        sign_in(tab, secrets[0])
        expect(tab.locator(shown)).to_be_in_viewport()
        story("token first --revoke")
        expect(tab.locator("[role=alert]")).to_contain_text("your token was revoked")
        sign_in(tab, "wrong again")
        expect(tab.locator("[role=alert]")).to_contain_text("not valid")
        sign_in(tab, secrets[1])
        expect(tab.locator(shown)).to_be_in_viewport()
        assert tab.url == home(server) + address
        forgive(tab, "401")


def test_signing_in_behind_a_proxy_that_ends_tls(story, scratch, browser):
    cases.empty(story)
    secret = story("token reader --read-only")["secret"]
    with (
        serving(scratch, *GUARDED) as server,
        behind_tls(server.address, scratch) as url,
        browser.new_context(ignore_https_errors=True) as context,
    ):
        tab = context.new_page()
        tab.goto(url + "case?id=drops")
        sign_in(tab, secret)
        expect(tab.locator("h1")).to_have_text("No hypothesis yet")
        assert tab.url == url + "case?id=drops" and context.cookies()[0]["secure"]
        story('note "seen through the proxy"')
        expect(tab.locator("#narrative")).to_contain_text("seen through the proxy")
        tab.click("text=Sign out")
        expect(tab.locator("h1")).to_have_text("Sign in")
        assert context.cookies() == []


def test_on_postgresql_through_an_outage(story, scratch, tab, cluster, postgres_url, monkeypatch):  # noqa: F811
    monkeypatch.setenv("RULEOUT_STORE", postgres_url)
    opened(story)
    with serving(scratch, env={"RULEOUT_STORE": postgres_url}) as server:
        tab.goto(home(server))
        tab.click("#cases b a")
        expect(tab.locator(".headline h2")).to_have_text("No hypothesis yet")
        edit("a=bad", "a=good")
        experiments.tried(story, f"fix --edits {CHAIN}", experiments.REMOVES)
        expect(tab.locator(".headline h2")).to_have_text("The change of fix removes the symptom")
        expect(tab.locator("#x-E2 .added")).to_be_visible()
        cluster.stop()
        try:
            expect(tab.locator("#pulse")).to_have_text("not updating")
        finally:
            cluster.start()
        story("accept")
        expect(tab.locator(".verdicts")).to_have_text("confirmed by experiment")
        expect(tab.locator("#pulse")).to_have_text("live")
        assert PASSWORD not in tab.content()
        forgive(tab, "503")
    assert not Path(".ruleout/ledger.db").exists()
