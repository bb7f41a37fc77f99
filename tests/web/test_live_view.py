"""The live view of a real `ruleout serve`, in a real browser."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.browser import assert_sound
from tests.mcp.harness import serving
from tests.reports import cases

pytestmark = pytest.mark.slow

expect.set_options(timeout=20_000)


@pytest.fixture
def server(scratch):
    with serving(scratch) as client:
        yield client


def get(server, path, **headers):
    return server.send(None, headers, "GET", path)


def version(server, path):
    return re.search(r'data-version="(\w+)"', get(server, path).body.decode())[1]


def home(server):
    return f"http://{server.address}/"


def test_from_no_case_to_a_search_and_a_record(story, server, tab):
    tab.goto(home(server))
    expect(tab.locator("#none")).to_contain_text("There is no case yet")
    cases.accepted(story)
    expect(tab.locator("#cases")).to_contain_text("Root cause: queue")
    tab.fill("[name=q]", "nothing like it")
    tab.keyboard.press("Enter")
    expect(tab.locator("#none")).to_contain_text("No case matches")
    tab.fill("[name=q]", "the provider lies")
    tab.keyboard.press("Enter")
    tab.click("#cases a:text-is('V1')")
    expect(tab.locator("h1")).to_have_text("Root cause: queue")
    expect(tab.locator("#r-V1")).to_be_in_viewport()
    assert_sound(tab)
    tab.click("nav a")
    expect(tab.locator("h1")).to_have_text("Cases")


def test_a_case_updates_and_keeps_the_readers_place(story, server, tab):
    cases.under_way(story)
    tab.goto(home(server) + "case?id=drops")
    tab.click("#record-M1 > summary")
    tab.click("#record-E1 > summary")
    tab.evaluate("scrollBy(0, document.getElementById('r-M1').getBoundingClientRect().top - 200)")
    story.run_all().reviewed()("accept")
    expect(tab.locator("h1")).to_have_text("Root cause: queue")
    expect(tab.locator("#seal")).to_contain_text("covers the whole case")
    assert tab.locator("#r-M1").bounding_box()["y"] == pytest.approx(200, abs=2)
    is_open = "(id) => document.getElementById(id).open"
    assert [tab.evaluate(is_open, f"record-{id}") for id in ("M1", "E1", "E5")] == [
        True,
        False,
        True,
    ]
    story('taint E4 --reason "a lagging replica"')
    expect(tab.locator("#notices")).to_contain_text("T1 reopened the case")
    expect(tab.locator("#seal")).to_contain_text("covers the whole case")
    # What was patched in place is what a new visitor is sent.
    same = """async () => {
        const text = await (await fetch(location)).text();
        const fresh = new DOMParser().parseFromString(text, "text/html");
        const shape = (root) =>
            root.querySelector("main").innerHTML.replace(/ open=""|as of \\S+/g, "");
        return [shape(fresh), shape(document)];
    }"""
    fresh, patched = tab.evaluate(same)
    assert patched == fresh


def test_the_readers_place_survives_a_list_being_folded(story, server, tab):
    story.confirmed()
    cases.append_raw("drops", [("Evidence", "a row", {})] * 99)
    tab.goto(home(server) + "case?id=drops")
    tab.click("#record-E50 > summary")
    top = tab.locator("#record-E50").bounding_box()["y"]
    story.look()
    expect(tab.locator("#evidence-2")).to_contain_text("E101")
    assert tab.locator("#r-E50 pre").is_visible()
    assert tab.locator("#record-E50").bounding_box()["y"] == pytest.approx(top, abs=2)


def test_markup_stays_text_in_names_searches_and_updates(story, server, tab):
    cases.empty(story)
    name = f"../{cases.MARKUP}?#%"
    cases.append_raw(name, [("Report", cases.MARKUP, {})])
    tab.goto(home(server) + "?" + urlencode({"q": '<canary a="\'">'}))
    assert tab.input_value("[name=q]") == '<canary a="\'">'
    assert_sound(tab)
    tab.click("#cases b a")
    expect(tab.locator("footer")).to_contain_text(name)
    cases.append_raw(name, [("Evidence", cases.LINES, {"source": cases.MARKUP})])
    expect(tab.locator("#r-E1")).to_contain_text("# canary")
    assert_sound(tab)


def test_the_page_says_when_the_server_is_gone(story, scratch, tab):
    cases.empty(story)
    with serving(scratch) as server:
        tab.goto(home(server))
        expect(tab.locator("#pulse")).to_have_text("live")
    expect(tab.locator("#pulse")).to_have_text("not updating")
    tab.goto("about:blank")
    assert all("Failed to load resource" in error for error in tab.errors)
    tab.errors.clear()


def test_signing_in_by_form_and_losing_the_token(story, scratch, tab):
    cases.accepted(story)
    secret = story("token reader --read-only")["secret"]
    with serving(scratch, "serve", "--port", "0", "--require-token") as server:
        for path in ("/", "/?q=webhooks", "/case?id=drops", f"/case?id=drops&token={secret}"):
            refused = get(server, path)
            assert refused.status == 401 and b"never become orders" not in refused.body
        assert get(server, "/", Cookie="ruleout_token=wrong").status == 401
        assert get(server, "/", Authorization=f"Bearer {secret}").status == 200

        tab.goto(home(server) + "case?id=drops")
        tab.fill("#token", "wrong")
        tab.click("button")
        expect(tab.locator("[role=alert]")).to_contain_text("not valid")
        for leave in (lambda: tab.click("text=Sign out"), lambda: story("token reader --revoke")):
            tab.fill("#token", secret)
            tab.click("button")
            expect(tab.locator("main")).to_contain_text("Root cause: queue")
            (cookie,) = tab.context.cookies()
            assert (cookie["name"], cookie["sameSite"]) == ("ruleout_token", "Lax")
            assert cookie["httpOnly"] and secret not in tab.content()
            leave()
            expect(tab.locator("h1")).to_have_text("Sign in")
    assert not any(secret in url for url in tab.requests)
    assert all("401" in error for error in tab.errors)
    tab.errors.clear()


def test_nothing_is_sent_while_nothing_changes(story, server):
    def changed(path, known):
        return get(server, path, **{"X-Ruleout-Version": known}).status == 200

    cases.under_way(story)
    path = "/case?id=drops"
    for command in ("run", "seal", 'checkpoint create --task "Look" --confidence 0.9'):
        # A version also runs out with time, though not twice in a row.
        assert not all(changed(path, version(server, path)) for _ in range(2))
        known = version(server, path)
        story(command)
        assert changed(path, known)


def test_it_only_reads_and_answers_bad_addresses_plainly(story, server, scratch):
    def files():
        return {p: p.read_bytes() for p in (scratch / "investigations").rglob("*") if p.is_file()}

    cases.accepted(story)
    before = story("log"), files()
    page = get(server, "/case?id=drops")
    assert (
        page.status == 200 and "frame-ancestors 'none'" in page.headers["content-security-policy"]
    )
    for path, status in {
        "/case?id=drips": 404,
        "/case?id=..%2F..": 404,
        "/case?id=%ff": 404,
        "/case?id=a%00": 400,
        "/case": 400,
        "/?q=%00": 400,
        "/?q=%25%5C%22(": 200,
        "/elsewhere": 404,
        "/sign-in": 303,
        "/sign-out": 405,
    }.items():
        assert get(server, path).status == status, path
    assert b"Did you mean drops?" in get(server, "/case?id=drips").body
    assert server.send(b"", path="/case?id=drops").status == 405
    assert server.send(b"token=" + b"x" * 5000, path="/sign-in").status == 400
    assert (story("log"), files()) == before


def test_the_list_says_when_a_fix_did_not_work(story, server):
    cases.accepted(story)
    story('change "a longer queue" --kind fix --done --evidence E3')
    story.look()
    assert "The fix C1 did not work" in get(server, "/").body.decode()


def test_a_server_with_no_token_offers_no_sign_out(server):
    page = get(server, "/", Cookie="ruleout_token=of-another-port")
    assert page.status == 200 and b"Sign out" not in page.body


@pytest.mark.outside
def test_the_page_stays_when_the_reader_is_between_two_sections(story, server, tab):
    story.confirmed()
    tab.goto(f"{home(server)}case?id=drops")
    top = "document.getElementById('records').getBoundingClientRect().top"
    tab.evaluate("document.documentElement.style.overflowAnchor = 'none'")
    tab.evaluate(f"scrollBy(0, {top} - innerHeight / 3 - 5)")
    assert tab.evaluate("document.elementFromPoint(600, innerHeight / 3).tagName") == "MAIN"
    before = tab.evaluate(top)
    story.look()
    expect(tab.locator("#record-E2")).to_be_attached()
    assert tab.evaluate(top) == pytest.approx(before, abs=2)
