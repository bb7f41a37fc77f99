"""The types of a text file's columns. A column gets one only if no value loses by it.

DuckDB's own guess goes by a sample, and makes `007` a 7 and a long id a rounded float.
"""

import re
from typing import TYPE_CHECKING, NamedTuple

from ruleout.errors import BadInput
from ruleout.text import clip

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

ID_NAME = re.compile(
    r"(?i)(.*[_. -])?(id|key|ref|no|nr|number|sku|code|version)$|.*(?-i:[a-z]I[dD])$"
)
_SAMPLE = 2000
_TIME = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?)?"


class _Type(NamedTuple):
    """Each has `@` for the text."""

    fits: str
    value: str
    is_fraction: bool = False


def _matching(pattern: str, to: str, is_fraction: bool = False, of: str = "@") -> _Type:
    value = f"try_cast({of} as {to})"
    return _Type(f"regexp_full_match(@, '{pattern}') and {value} is not null", value, is_fraction)


def _dated(day: str, start: str = r"\d+\D\d+\D\d{4}") -> _Type:
    forms = ", ".join(f"'{day}{time}'" for time in (" %H:%M:%S", " %H:%M", "", " %I:%M:%S %p"))
    value = f"try_strptime(@, [{forms}])"
    return _Type(f"regexp_matches(@, '^{start}') and {value} is not null", value)


_DAY_FIRST, _MONTH_FIRST = _dated("%d/%m/%Y"), _dated("%m/%d/%Y")
_NUMBERS = (
    _Type("try_cast(@ as bigint)::varchar = @", "@::bigint"),
    _matching(r"-?(0|[1-9]\d{0,12})(\.\d+)?([eE][-+]\d\d?\d?)?", "double", True),
    # With three digits after it, a comma may as well mark thousands.
    _matching(r"-?(0|[1-9]\d{0,12})(,\d\d?|,\d{4,})?", "double", True, "replace(@, ',', '.')"),
)
_DATES = (
    _matching(r"\d{4}-\d\d-\d\d", "date"),
    _matching(_TIME, "timestamp"),
    _matching(rf"{_TIME} ?(Z|UTC|[-+]\d\d(:?\d\d)?)", "timestamptz"),
    _dated("%Y/%m/%d", r"\d{4}/"),
    _dated("%d %b %Y", r"\d+ \w+ \d{4}"),
    _dated("%d.%m.%Y"),
    _DAY_FIRST,
    _MONTH_FIRST,
)
_TYPES = _NUMBERS + _DATES


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def typed(opened: "DuckDBPyConnection", table: str, query: str | None = None) -> str:
    """A query for the table with its types. With `query`, only columns that it names get one."""
    rows = opened.sql(f"from {table}")
    names = [n for n, of in zip(rows.columns, rows.types, strict=True) if str(of) == "VARCHAR"]
    texts = {name: f"nullif(trim({identifier(name)}), '')" for name in names}
    wanted = [name for name in names if query is None or name.strip().lower() in query.lower()]

    def fitting(pairs: list[tuple[str, _Type]]) -> list[tuple[str, _Type]]:
        tests = [f"count(@) > 0 and {_all_fit(kind)}" for _, kind in pairs]
        asked = [test.replace("@", texts[n]) for (n, _), test in zip(pairs, tests, strict=True)]
        found = (
            opened.execute(f"select {', '.join(asked)} from {table}").fetchone() if asked else ()
        )
        return [pair for pair, fits in zip(pairs, found or (), strict=True) if fits]

    possible, chosen = _fitting_sample(opened, table, wanted), dict[str, _Type]()
    while possible:  # the whole file is read once more for each column's next best type
        best = list(dict(reversed(possible)).items())
        chosen |= fitting(best)
        possible = [pair for pair in possible if pair not in best and pair[0] not in chosen]
    for name, _ in fitting([(n, _MONTH_FIRST) for n in chosen if chosen[n] is _DAY_FIRST]):
        if query is not None:
            raise BadInput(
                f"the dates in the column {name} read both day first and month first."
                " Export them as 2026-03-02."
            )
        del chosen[name]
    for name in (name for name in wanted if query and name not in chosen):
        assert query
        _require_unordered(opened, table, name, texts[name], query)
        if not query.isascii():  # an accent may be stored apart from its letter
            texts[name] += " collate nfc"
    values = {n: chosen[n].value.replace("@", t) if n in chosen else t for n, t in texts.items()}
    columns = (f"{values.get(n, identifier(n))} as {identifier(n.strip())}" for n in rows.columns)
    is_filled = " or ".join(f"{identifier(name)} is not null" for name in rows.columns)
    return f"select {', '.join(columns)} from {table} where {is_filled}"


def _require_unordered(
    opened: "DuckDBPyConnection", table: str, name: str, text: str, query: str
) -> None:
    """Text would be compared with a date letter by letter, and give a wrong list in silence."""
    own = rf"(?<![\w'])\"?{re.escape(name.strip())}\"?"
    sign, value = r"(?:<(?!>)=?|(?<!<)>=?)", r"(-?\d+|'\d{4}-\d\d-\d\d)[\d.: T']*"
    either_way = rf"{own}\s*(?:{sign}|(?:not )?between)\s*{value}|{value}{sign}\s*{own}(?![\w:(])"
    found, is_converted = (re.search(one, query, re.I) for one in (either_way, rf"\bas {own}"))
    if is_converted or not found:
        return
    is_date = (found[1] or found[2]).startswith("'")
    what, kinds = ("dates", _DATES) if is_date else ("numbers", _NUMBERS)
    fits = " or ".join(f"coalesce({kind.fits}, false)" for kind in kinds)
    odd = f"select cell from (select {text} as cell from {table}) where cell is not null"
    if not opened.execute(f"{odd} limit 1").fetchall():
        raise BadInput(f"the query compares the column {name}, which is empty. Export it again.")
    rows = opened.execute(f"{odd} and not ({fits.replace('@', 'cell')}) limit 1").fetchall()
    held = repr(clip(rows[0][0], 40)) if rows else "several forms"
    raise BadInput(
        f"the query compares the column {name} as {what}, but it holds {held}. Export it as plain"
        f" {what}, or convert it in the query, as with try_cast or try_strptime."
    )


def _all_fit(kind: _Type) -> str:
    return f"bool_and(@ is null or coalesce({kind.fits}, false))"


def _fitting_sample(
    opened: "DuckDBPyConnection", table: str, names: list[str]
) -> list[tuple[str, _Type]]:
    """The first rows rule out most types. As one long column, they need each test just once."""
    cells = f"unnest(range({len(names)})) as place, unnest([{', '.join(map(identifier, names))}])"
    sample = f"select distinct * from (select {cells} as cell from (from {table} limit {_SAMPLE}))"
    tests = ", ".join(_all_fit(kind).replace("@", "nullif(trim(cell), '')") for kind in _TYPES)
    asked = f"select place, {tests} from ({sample}) group by place order by place"
    return [
        (names[place], kind)
        for place, *results in (opened.execute(asked).fetchall() if names else ())
        for kind, fits in zip(_TYPES, results, strict=True)
        if fits and not (kind.is_fraction and ID_NAME.match(names[place]))
    ]
