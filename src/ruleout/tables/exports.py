"""Queries on local CSV, JSON Lines and Parquet files, which can do nothing but read them."""

import glob
import hashlib
import os
import re
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb

from ruleout import limits
from ruleout.errors import BadInput
from ruleout.tables.columns import identifier, literal, typed
from ruleout.text import clip

Database = duckdb.DuckDBPyConnection

_KINDS = re.compile(r"(?i)\.(?:(csv|tsv|txt)|(jsonl?|ndjson)|(parquet))(\.gz|\.zst)?$")
_NAMES = re.compile(r"""'((?:[^']|'')+)'|"([^"]+)\"""")
_MOST_TITLE_LINES = 20
_ONE_TABLE = (
    "Save one table, with a name for each column, rows of one width and one kind of line end."
)
_HINTS = {
    "(?i)invalid (unicode|utf)|not utf-8": " Save the file as UTF-8.",
    "(?i)sniff": f" {_ONE_TABLE}",
    r"convert string '\d{4}-.* to (DOUBLE|INT)": (
        " The column holds numbers, as a spreadsheet keeps its dates. Export them as 2026-03-02."
    ),
}


def files_in(query: str, folder: str) -> dict[str, list[str]]:
    """Each string of the query that names files, with those files."""
    names = (found[2] or found[1].replace("''", "'") for found in _NAMES.finditer(query))
    named = {name: files_named(name, folder) for name in names}
    return {name: files for name, files in named.items() if files}


def files_named(name: str, folder: str) -> list[str]:
    path = os.path.join(folder, os.path.expanduser(name))
    is_pattern = not os.path.exists(path) and _KINDS.search(name)
    return sorted(filter(os.path.isfile, glob.glob(path) if is_pattern else [path]))


def described(query: str, folder: str) -> list[str]:
    """Each file with its size and hash, so that a reviewer knows that they have the same data."""
    found = []
    for path in sorted({path for paths in files_in(query, folder).values() for path in paths}):
        with open(path, "rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        size = os.path.getsize(path)
        found.append(f"{os.path.relpath(path, folder)}: {size:,} bytes, SHA-256 {digest}")
    return found


@contextmanager
def database(files: Sequence[str], folder: str, memory: str | None = None) -> Iterator[Database]:
    """One that can read these files and no others, and has no network and no more extensions."""
    settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    try:
        with (
            tempfile.TemporaryDirectory(prefix="ruleout-") as scratch,
            duckdb.connect(f"{scratch}/tables.db", config={**settings}) as opened,
        ):
            opened.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
            opened.execute("set file_search_path = ?", [folder])
            if memory:
                opened.execute("set memory_limit = ?", [memory])
            allowed = {*files, *(os.path.relpath(file, folder) for file in files)}
            opened.execute("set allowed_paths = ?", [sorted(allowed)])
            opened.execute("set enable_external_access = false; set lock_configuration = true")
            yield opened
    except duckdb.PermissionException as error:
        raise BadInput(
            f"a query reads only local files that it names. Check the path: {_gist(error)}"
        ) from None
    except duckdb.Error as error:
        hint = next((hint for sign, hint in _HINTS.items() if re.search(sign, str(error))), "")
        raise BadInput(f"DuckDB cannot do that: {_gist(error)}{hint}") from None


def ids_of(query: str, folder: str, seconds: float = limits.COMMAND_SECONDS) -> list[str]:
    """The one column that the query selects, as the text that is in its file. NULL is empty."""
    named = files_in(query, folder)
    every = [file for files in named.values() for file in files]
    with database(every, folder) as opened, _within(seconds, opened):
        statements = opened.extract_statements(query)
        if [one.type for one in statements] != [duckdb.StatementType.SELECT]:
            raise BadInput("--sql takes one SELECT, which can only read.")
        for name, files in named.items():
            if _KINDS.search(name):
                view = typed(opened, as_text(opened, files), query)
                opened.execute(f"create view {identifier(name)} as {view}")
        rows = opened.sql(statements[0].query)
        if len(rows.columns) != 1:
            raise BadInput(f"the query selects {len(rows.columns)} columns. Select the id alone.")
        if str(rows.types[0]) in ("DOUBLE", "FLOAT"):
            raise BadInput(
                "the query's ids are floating-point numbers, which lose digits. Name the file"
                " plainly, as in from 'orders.csv', or pass all_varchar = true."
            )
        own = statements[0].query.rstrip().rstrip(";")
        texts = f"select coalesce(#1::varchar, '') from ({own}\n) limit {limits.LIST_LINES + 1}"
        ids = [id for (id,) in opened.execute(texts).fetchall()]
    if len(ids) > limits.LIST_LINES:
        raise BadInput(f"the list is over the limit of {limits.LIST_LINES:,} ids. Narrow it.")
    return ids


@contextmanager
def _within(seconds: float, opened: Database) -> Iterator[None]:
    timer = threading.Timer(seconds, opened.interrupt)
    timer.start()
    try:
        yield
    except duckdb.InterruptException:
        raise BadInput(f"the query took over {seconds:g} s. Give a longer --timeout.") from None
    finally:
        timer.cancel()


def as_text(opened: Database, files: Sequence[str]) -> str:
    """A table expression in which nothing has been guessed to be a number or a date."""
    kind, paths = _KINDS.search(files[0]), f"[{', '.join(map(literal, files))}]"
    if kind is None:
        raise BadInput(f"{files[0]} is not named as CSV, JSON Lines or Parquet. Rename it.")
    if not any(map(os.path.getsize, files)):
        raise BadInput(f"{os.path.basename(files[0])} is empty. Export it again.")
    if kind[3]:
        return f"read_parquet({paths}, union_by_name = true)"
    if kind[2]:
        rows = opened.execute(f"describe from read_json({paths}, sample_size = -1)").fetchall()
        nested = re.compile(r"STRUCT|MAP|\[")
        types = (
            f"{literal(name)}: {literal(of if nested.search(of) else 'VARCHAR')}"
            for name, of, *_ in rows
        )
        return f"read_json({paths}, columns = {{{', '.join(types)}}})"
    return "(" + " union all by name ".join(f"from {_csv(opened, file)}" for file in files) + ")"


def _csv(opened: Database, file: str) -> str:
    """A title may stand above the header, and a spreadsheet pads it with empty cells."""
    how = f"{literal(file)}, all_varchar = true, header = true, comment = ''"
    [(first,)] = opened.execute(f"select SkipRows from sniff_csv({how})").fetchall()
    for skipped in range(first, _MOST_TITLE_LINES):
        table = f"read_csv({how}, skip = {skipped})"
        names = opened.sql(f"from {table}").columns
        if len(names) == 1 and _has_more_columns(opened, table):
            break
        named = sum(not re.fullmatch(r"column\d+", name) for name in names)
        if 2 * named > len(names) or (named == 1 and len(names) == 2 and names[0] == "column0"):
            return table
    raise BadInput(
        f"{os.path.basename(file)} has no header in its first {_MOST_TITLE_LINES} lines, or rows of"
        f" different widths, such as a line of spaces. {_ONE_TABLE}"
    )


def _has_more_columns(opened: Database, table: str) -> bool:
    """One line of another width makes DuckDB read each whole line as one value."""
    rows = opened.execute(f"select #1 from {table} limit 20").fetchall()
    return 2 * sum(bool(re.search("[,;|\t]", value or "")) for (value,) in rows) > len(rows)


def _gist(error: Exception) -> str:
    return clip(re.split("\n\nLINE|Possible fixes|The search space", str(error))[0], 400)
