"""The Markdown views as a real parser reads them, and the page as a browser does."""

import re
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt

VIEWS = (
    "investigation-report.md",
    "work-package.md",
    "evidence-log.md",
    "hypothesis-log.md",
    "model-change-log.md",
)
_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class View:
    def __init__(self, path):
        self.source = Path(path).read_text()
        self.blocks = _PARSER.parse(self.source)
        self.tokens = [*self.blocks, *(t for block in self.blocks for t in block.children or ())]
        self.links = [unquote(t.attrs["href"]) for t in self.tokens if t.type == "link_open"]
        self.lines = [_words(block) for block in self.blocks if block.type in ("inline", "fence")]
        self.text = "\n".join(self.lines)

    def headings(self, *tags):
        pairs = zip(self.blocks, self.blocks[1:], strict=False)
        opened = ((start, words) for start, words in pairs if start.type == "heading_open")
        return [_words(words) for start, words in opened if not tags or start.tag in tags]

    def anchors(self):
        """Each heading by the anchor that GitHub gives it."""
        found = {}
        for heading in self.headings():
            found.setdefault(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-"), heading)
        return found


def _words(block):
    return "".join(t.content for t in block.children) if block.children else block.content


def read_views(folder="investigations/drops"):
    return {name: View(Path(folder, name)) for name in VIEWS}


def assert_links_resolve(views):
    anchors = {name: view.anchors() for name, view in views.items()}
    for view in views.values():
        for link in view.links:
            file, _, anchor = link.partition("#")
            assert file in views, link
            assert not anchor or anchor in anchors[file], link


def assert_inert(views):
    for view in views.values():
        assert not {"html_block", "html_inline", "image"} & {t.type for t in view.tokens}
        assert not [link for link in view.links if "canary" in link]
        assert "canary" not in view.headings()
        for before, token in zip(view.tokens, view.tokens[1:], strict=False):
            assert (before.type, token.content) != ("strong_open", "canary")
            assert (token.type, token.content) != ("code_inline", "canary")
        assert "\x1b" not in view.source and "\u202e" not in view.source


def visit(story, tab, make):
    make(story)
    assert story("report --html page.html")["html"] == "page.html"
    tab.goto(Path("page.html").absolute().as_uri())


def texts(tab, selector):
    return [" ".join(text.split()) for text in tab.locator(selector).all_text_contents()]
