"""Finding records by a substring or a regular expression, in the order of their text hashes."""

from collections.abc import Callable

from ruleout import limits
from ruleout.errors import BadInput
from ruleout.ledger.records import Json, Record, check_string, decode, shown
from ruleout.ledger.store import Store

FIELDS = ("text", "title", "work_package_id")
_PATTERN_MEMORY = 2 * 1024 * 1024


def search(
    store: Store,
    query: str,
    field: str = "text",
    regex: bool = False,
    type: str | None = None,
    attributes: Json | None = None,
    limit: int = 20,
) -> list[Record]:
    if field != "all" and field not in FIELDS:
        raise BadInput(f"Unsupported search field {field}: use {', '.join(FIELDS)} or all.")
    check_string("query", query)
    fields = FIELDS if field == "all" else (field,)
    needle = query.lower()
    matches = _pattern(query) if regex and query else lambda text: needle in text.lower()
    if limit <= 0:
        return []
    where, params = store.db.candidates("" if regex else needle)
    if type is not None:
        where, params = f"{where} AND type = ?", (*params, type)
    found = []
    for row in store.db.stream(where, params, "text_sha256"):
        # Most rows miss, and a miss on the text needs no JSON parsed.
        if field == "text" and not matches(shown(row.text or b"")):
            continue
        record = decode(row)
        hit = field == "text" or any(matches(getattr(record, name) or "") for name in fields)
        if hit and record.has(attributes):
            found.append(record)
            if len(found) >= limit:
                break
    return found


def _pattern(query: str) -> Callable[[str], bool]:
    from ruleout.regex import as_written

    check_string("The regular expression", query, limits.SEARCH_PATTERN_BYTES)
    try:
        compiled = as_written(query.encode(), any_case=True, memory=_PATTERN_MEMORY)
    except ValueError as reason:
        raise BadInput(
            f"Invalid regular expression: {reason}. Patterns run in linear time (RE2), "
            "so back-references and look-around are not available."
        ) from None
    return lambda text: compiled.search(text.encode()) is not None
