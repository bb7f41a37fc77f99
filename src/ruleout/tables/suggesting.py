"""Conditions that would account for the ids which were hit, found in a table of all records."""

import math
import os
import re
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from ruleout.errors import BadInput
from ruleout.methods import conditions as search
from ruleout.methods.conditions import Column, Term
from ruleout.tables.columns import identifier, literal, typed
from ruleout.tables.exports import Database, as_text, database, files_named
from ruleout.text import listed, unknown

_MEMORY = "160MB"  # DuckDB keeps the rest in its scratch folder
_MOST_VALUES = 5000  # of a column, those that were hit most often
_NUMBERS = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DOUBLE|FLOAT|DECIMAL.*")
_TIMES = re.compile(r"DATE|TIMESTAMP.*")


class Suggestion(NamedTuple):
    where: str
    explained: int  # of the ids that those before it left
    spared: int
    restates: bool = False  # one column fits so well that it may only restate the symptom


class Suggested(NamedTuple):
    rows: int
    found: int  # how many of the ids are in the table
    selects: str  # what a query would select, to list the ids
    suggestions: list[Suggestion]


class _Named(NamedTuple):
    name: str  # as a query would write it
    kind: str
    labels: list[str]  # of each code from 1, for a column with no order


def suggest(
    file: str,
    folder: str,
    hit: Sequence[str],
    explained: Sequence[str] = (),
    id: str | None = None,
    without: Collection[str] = (),
) -> Suggested:
    """The rows of ids that are `explained` already take no part."""
    if not (files := files_named(file, folder)):
        raise BadInput(f"there is no file {os.path.join(folder, file)}. Check the path.")
    with database(files, folder, _MEMORY) as opened:
        opened.execute(f"create table raw as from {as_text(opened, files)}")
        opened.execute(f"create view whole as {typed(opened, 'raw')}")
        for name, ids in (("hit", hit), ("explained", explained)):
            lines = "select unnest(string_split(?, chr(10))) as id"
            opened.execute(
                f"create table {name} as select distinct id from ({lines})", ["\n".join(ids)]
            )
        kinds = {name: kind for name, kind, *_ in opened.execute("describe whole").fetchall()}
        for name in filter(None, [id, *without]):
            if name not in kinds:
                raise unknown("column", name, kinds)
        id = id or _id_column(opened, kinds)
        key = f"{identifier(id)}::varchar"
        opened.execute(
            f"create table period as select *, {key} as ruleout_id,"
            f" coalesce({key} in (from hit), false) as ruleout_hit"
            f" from whole where not coalesce({key} in (from explained), false)"
        )
        counts = "count(*), count(distinct ruleout_id) filter (ruleout_hit), count_if(ruleout_hit)"
        [(rows, found, hit_rows)] = opened.execute(f"select {counts} from period").fetchall()
        if not found or hit_rows == rows:
            lacks = "only ids that were hit" if found else "none of the ids that were hit"
            raise BadInput(
                f"the column {id} of {file} holds {lacks}. Give a table of all the period's"
                " records, hit or not, and name its id with --id."
            )
        usable = {n: k for n, k in kinds.items() if n not in (id, *without) and "[" not in k}
        selects = f"{'distinct ' * (hit_rows > found)}{_plain(opened, id)}"
        return Suggested(rows, found, selects, list(_suggestions(opened, usable)))


def _id_column(opened: Database, kinds: dict[str, str]) -> str:
    """The one called `id` if it holds the ids, or else the only one that holds most of them."""

    def held(name: str) -> int:
        own = f"select {identifier(name)}::varchar from whole"
        return int(opened.execute(f"select count(*) from hit where id in ({own})").fetchall()[0][0])

    if plain := [name for name in kinds if name.lower() == "id" and held(name)]:
        return plain[0]
    counts = {name: held(name) for name in kinds}
    best = [name for name in kinds if counts[name] >= 0.9 * max(counts.values())]
    if len(best) > 1 and any(counts.values()):
        raise BadInput(f"name the id's column with --id: one of {listed(best, 12)}.")
    return best[0]


def _suggestions(opened: Database, kinds: dict[str, str]) -> Iterator[Suggestion]:
    read = [_read(opened, name, kind) for name, kind in kinds.items()]
    names, columns = [name for name, _ in read], [column for _, column in read]
    # The rows of one id stay in one half, or a retry would vouch for its own first attempt.
    marks = opened.execute("select ruleout_hit, hash(ruleout_id) % 2 = 0 from period").fetchnumpy()
    hit, searched = map(np.asarray, marks.values())
    restating = search.restating(columns, hit)
    for terms in restating:
        either = " or ".join(_text(names[term.column], term) for term in terms)
        yield _counted(opened, either, [])._replace(restates=True)
    kept = sorted({*range(len(columns))} - {terms[0].column for terms in restating})
    earlier: list[str] = []
    for condition in search.conditions([columns[at] for at in kept], hit, searched):
        where = " and ".join(_text(names[kept[term.column]], term) for term in condition)
        yield _counted(opened, where, earlier)
        earlier.append(where)


def _read(opened: Database, name: str, kind: str) -> tuple[_Named, Column]:
    own, plain = identifier(name), _plain(opened, name)
    if _NUMBERS.fullmatch(kind) or _TIMES.fullmatch(kind):
        number = f"epoch_us({own})" if _TIMES.fullmatch(kind) else own
        query = f"select coalesce({number}::double, 'nan'::double) as v from period"
        values = np.asarray(opened.execute(query).fetchnumpy()["v"])
        if not (np.abs(values) > 2**53).any():  # any larger number is a code, which a float rounds
            return _Named(plain, kind, []), Column(values, ordered=True)
    common = (
        f"select {own}::varchar as v from period where ruleout_hit and {own} is not null"
        f" group by v having count(*) > 1 order by count(*) desc, v limit {_MOST_VALUES}"
    )
    labels = [label for (label,) in opened.execute(common).fetchall()]
    opened.execute(f"create or replace type label as enum ({', '.join(map(literal, labels))})")
    # Every other value gets one last code, which is never offered.
    code = f"coalesce(enum_code(try_cast({own}::varchar as label)) + 1, {len(labels) + 1})"
    query = f"select (case when {own} is null then 0 else {code} end)::usmallint as v from period"
    codes = np.asarray(opened.execute(query).fetchnumpy()["v"])
    return _Named(plain, kind, labels), Column(codes, rest=len(labels) + 1)


def _plain(opened: Database, name: str) -> str:
    keywords = "from duckdb_keywords() where keyword_name = ? and keyword_category != 'unreserved'"
    is_plain = re.fullmatch(r"[a-z_]\w*", name, re.I | re.A)
    return (
        name
        if is_plain and not opened.execute(keywords, [name.lower()]).fetchall()
        else identifier(name)
    )


def _text(column: _Named, term: Term) -> str:
    name, low, high = column.name, term.low, term.high
    if low is None or high is None:
        return f"{name} is null"
    if column.labels:
        return f"{name} = {literal(column.labels[int(low) - 1])}"
    if low == high:
        return f"{name} = {_value(column, low)}"
    if math.isinf(high):
        return f"{name} >= {_value(column, low)}"
    if math.isinf(low):
        return f"{name} <= {_value(column, high)}"
    return f"{name} between {_value(column, low)} and {_value(column, high)}"


def _value(column: _Named, number: float) -> str:
    if not _TIMES.fullmatch(column.kind):
        return str(int(number)) if number == int(number) else repr(float(number))
    moment = datetime(1970, 1, 1) + timedelta(microseconds=int(number))
    zone = "+00" if "ZONE" in column.kind else ""
    return literal(f"{moment.date() if column.kind == 'DATE' else moment}{zone}")


def _counted(opened: Database, where: str, earlier: Sequence[str]) -> Suggestion:
    """By the very text that is printed, so that the user's query will find the same."""
    left = "".join(f" and not coalesce({one}, false)" for one in earlier)
    ids = "count(distinct ruleout_id)"
    counts = f"{ids} filter (ruleout_hit{left}), {ids} filter (not ruleout_hit)"
    [(explained, spared)] = opened.execute(f"select {counts} from period where {where}").fetchall()
    return Suggestion(where, explained, spared)
