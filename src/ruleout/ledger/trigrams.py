"""SQLite's search index: a disposable cache that is filled in batches.

It only narrows a search. Records past its end, and every record that it offers, are read in full.
"""

import json
import sqlite3
from contextlib import closing, suppress
from functools import cache
from itertools import chain, islice

from ruleout.errors import Damage, Unavailable
from ruleout.ledger.database import Database, Params
from ruleout.ledger.records import MANGLED, Row, name_of
from ruleout.text import unaccented

_TABLE = """CREATE VIRTUAL TABLE IF NOT EXISTS trigrams USING fts5(
    body, content='', detail=none, columnsize=0, tokenize='trigram case_sensitive 1')"""
_BATCH_ROWS, _BATCH_BYTES = 500, 4 * 1024 * 1024
_LONG_BYTES = 256 * 1024
_ALWAYS = "ALL"  # stands in for a record too long to index; no lower-cased text holds it
# The last record of each batch is marked so. Older releases indexed `café` without `cafe`, and left
# no mark, so an index that does not end in one is made again.
_END = "END"
_FEW = 2000


@cache
def is_supported() -> bool:
    with closing(sqlite3.connect(":memory:")) as probe:
        try:
            probe.execute(_TABLE)
        except sqlite3.OperationalError:
            return False
    return True


def extend(db: Database) -> None:
    """Index one more batch of records, in the caller's transaction."""
    if not is_supported():
        return
    if not (start := _end(db)):
        clear(db)
    db.run(_TABLE)
    bodies, size = [], 0
    for row in islice(db.stream("position > ?", (start,)), _BATCH_ROWS):
        bodies.append((row.position, _body(row)))
        if (size := size + len(bodies[-1][1])) > _BATCH_BYTES:
            break
    if bodies:
        end, last = bodies.pop()
        values = [*chain.from_iterable(bodies), end, f"{last}\n{_END}"]
        db.run(
            f"INSERT INTO trigrams (rowid, body) VALUES {'(?, ?), ' * len(bodies)}(?, ?)", values
        )
        db.run("UPDATE ledger SET number = ? WHERE name = 'indexed'", (end,))


def _end(db: Database) -> int:
    """The position up to which the index can be trusted."""
    end = db.counter("indexed")
    marked = "SELECT 1 FROM trigrams WHERE trigrams MATCH ? AND rowid = ?"
    return end if end and db.run(marked, (f'"{_END}"', end)) else 0


def _body(row: Row) -> str:
    try:
        text = row.text or b""
        if len(text) + len(row.meta) > _LONG_BYTES:
            return _ALWAYS
        title = name_of(json.loads(row.meta.decode())["title"])
        body = "\n".join((text.decode(), title, row.package.decode())).lower()
        return _plain("\n".join(dict.fromkeys((body, unaccented(body)))))
    except MANGLED:
        return _ALWAYS


def _plain(text: str) -> str:
    return text.replace("\0", " ")  # the tokenizer would stop there


def clear(db: Database) -> None:
    with suppress(Unavailable):  # a garbled index cannot even be dropped, until it reads as empty
        db.run("UPDATE trigrams_data SET block = zeroblob(7) WHERE id = 10")
    db.run("DROP TABLE IF EXISTS trigrams")
    db.run("UPDATE ledger SET number = 0 WHERE name = 'indexed'")


def candidates(db: Database, needle: str, *, backlog: int) -> tuple[str, Params] | None:
    """None where the index cannot help, and every record has to be read."""
    if len(needle) < 3 or not is_supported():
        return None
    # A store that is read-only or busy, or whose index is broken, is searched without that part.
    with suppress(Unavailable, Damage):
        while not db.depth and _behind(db) > backlog:
            with db.transaction():
                extend(db)
    needle = _plain(needle[:200])
    grams = dict.fromkeys(needle[at : at + 3].replace('"', '""') for at in range(len(needle) - 2))
    match = "(" + " AND ".join(f'"{gram}"' for gram in grams) + f') OR "{_ALWAYS}"'
    sql = """SELECT json_group_array(position), count(*) FROM (
        SELECT rowid AS position FROM trigrams WHERE trigrams MATCH ? UNION ALL
        SELECT position FROM records WHERE position > ?)"""
    try:
        with db.snapshot():
            [(positions, count)] = db.run(sql, (match, _end(db)))
    except (Unavailable, Damage):  # not built yet, or broken
        return None
    # A few rows are fetched and sorted. With many, `+` makes SQLite walk them in hash order.
    column = "position" if count <= _FEW else "+position"
    return f"{column} IN (SELECT value FROM json_each(?))", (positions.decode(),)


def _behind(db: Database) -> int:
    sql = "SELECT count(*) FROM (SELECT 1 FROM records WHERE position > ? LIMIT 1000)"
    count: int = db.run(sql, (_end(db),))[0][0]
    return count
