"""The manual is current, and its links lead somewhere."""

import re

import pytest

from tests.support import REPO
from tools.reference import pages

PAGES = [REPO / "README.md", *sorted((REPO / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_generated_pages_are_current():
    for name, text in pages().items():
        assert (REPO / "docs" / name).read_text(encoding="utf-8") == text, "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if str(page.relative_to(REPO)) not in readme] == []


def test_the_python_example_runs(capsys):
    (code,) = re.findall(r"(?ms)^```python\n(.*?)^```", (REPO / "docs/python.md").read_text())
    exec(code, {})
    assert capsys.readouterr().out == "TC1 one-candidate\nremoves ['experiment']\n"
