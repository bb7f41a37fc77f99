"""Headless Chromium. A test fails if its page logs an error or asks anything of anyone else."""

import shutil

import pytest

from tests.support import require


@pytest.fixture(scope="module")
def browser():
    # Not for the whole session: Playwright's event loop would outlast these tests.
    from playwright.sync_api import sync_playwright

    found = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=found)
        yield launched
        launched.close()


@pytest.fixture
def tab(browser):
    """`tab.errors` and `tab.requests` hold what it has logged and fetched."""
    context = browser.new_context(viewport={"width": 1200, "height": 800})
    context.set_default_timeout(20_000)
    page = context.new_page()
    page.errors, page.requests = [], []
    page.on("console", lambda m: m.type in ("error", "warning") and page.errors.append(m.text))
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("request", lambda request: page.requests.append(request.url))
    yield page
    errors, own = list(page.errors), "/".join(page.requests[0].split("/")[:3]) + "/"
    context.close()
    assert not errors, errors
    strays = [u for u in page.requests if not u.startswith(own) or u.endswith("/canary.png")]
    assert not strays, strays


def assert_sound(page):
    """Ids are unique, each link inside the page has its target, and no user's markup took."""
    found = page.evaluate(
        """() => ({
            ids: [...document.querySelectorAll("[id]")].map((one) => one.id),
            links: [...document.querySelectorAll("a[href^='#']")].map(
                (link) => link.getAttribute("href")),
            strays: document.querySelectorAll("canary, img, main script, [style]").length,
        })"""
    )
    assert len(set(found["ids"])) == len(found["ids"])
    assert {link[1:] for link in found["links"]} <= set(found["ids"])
    assert found["strays"] == 0 and page.title() != "ran"
    for width in (320, 1200):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
