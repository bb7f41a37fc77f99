"""Long replies in pages. Nothing is kept between calls, so any server can give any page."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from ruleout.errors import BadInput
from ruleout.mcp_server.tools import extra

# Hashes and logs take under three bytes a token, and Claude Code warns at 10,000 tokens.
PAGE_BYTES = 20_000
PAGE = extra("page", int, "Page of a long reply")
_PIECE = PAGE_BYTES // 4  # characters, of at most four bytes each

T = TypeVar("T")


def page_of(parts: Iterable[T], size: Callable[[T], int], number: int) -> tuple[list[T], int]:
    """The parts on that page, and how many pages there are."""
    found, page, used = [], 1, 0
    for part in parts:
        needs = size(part)
        if used and used + needs > PAGE_BYTES:
            page, used = page + 1, 0
        used += needs
        if page == number:
            found.append(part)
    if not 1 <= number <= page:
        raise BadInput(f"page must be from 1 to {page}, not {number}.")
    return found, page


def text_page(text: str, number: int) -> tuple[str, int]:
    """Pages end at line ends, where the lines are short enough."""
    pieces = (
        line[start : start + _PIECE]
        for line in text.splitlines(keepends=True)
        for start in range(0, len(line), _PIECE)
    )
    shown, pages = page_of(pieces, lambda piece: len(piece.encode()), number)
    return "".join(shown), pages
