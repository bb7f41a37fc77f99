"""Following a record's links to their ends, to read or to verify all that it rests on."""

from collections.abc import Callable, Iterator
from typing import Any

from ruleout.errors import NotFound
from ruleout.ledger import Record, Store
from ruleout.ledger.checker import Checker
from ruleout.ledger.verification import check_record, failed_check
from ruleout.text import clip

Json = dict[str, Any]


def records_from(ledger: Store, root: Record) -> list[Record]:
    records = []

    def visit(sha: str) -> list[str]:
        record = ledger.linked(sha)
        if record is None:
            raise NotFound(f"Item not found: record_sha256={sha}")
        records.append(record)
        return list(_targets(record))

    with ledger.snapshot():
        _walk(root.record_sha256, visit)
    return records


def checks_from(ledger: Store, text_sha256: str) -> list[Json]:
    """hashharness's Check of each record, and a failed one for each that is missing."""
    root = ledger.by_text(text_sha256)
    if root is None:
        return [_missing("text_sha256", text_sha256)]
    checker, checks = Checker(ledger), []

    def visit(sha: str) -> list[str]:
        record = ledger.linked(sha)
        check = check_record(ledger, record, checker) if record else _missing("record_sha256", sha)
        checks.append(check)
        return list(check["referenced_hashes"])

    with ledger.snapshot():
        _walk(root.record_sha256, visit)
    return checks


def _targets(record: Record) -> Iterator[str]:
    """What a record links to, in the order of the links' names."""
    for name, value in sorted(record.links.items()):
        derived = name.endswith("Hash") and isinstance(record.links.get(name[:-4]), list)
        if not derived:
            yield from map(str, value if isinstance(value, list) else [value])


def _walk(root: str, visit: Callable[[str], list[str]]) -> None:
    """Depth first and each record once, with no recursion: a chain may be of any length."""
    seen, stack = set(), [root]
    while stack:
        sha = stack.pop()
        if sha not in seen:
            seen.add(sha)
            stack += reversed(visit(sha))


def _missing(key: str, sha: str) -> Json:
    return failed_check(f"Item not found: {key}={clip(sha, 80)}") | {key: sha}
