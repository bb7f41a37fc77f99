"""Exports as people save them give the same ids, and a query can only read."""

import gzip
import json
from pathlib import Path

import pytest

from ruleout.errors import BadInput
from ruleout.tables.exports import described, ids_of

IDS = ["007", "123456789012345678901234", "1e5"]
CLEAN = (
    "id,amount,paid\n007,12.5,2026-03-20 10:00\n123456789012345678901234,900,2026-03-21 10:00\n"
    "1e5,30,2026-03-22 10:00\n8,2,2026-03-23 10:00\n9,40,2026-03-02 10:00\n"
)
GERMAN = CLEAN.replace(",", ";").replace("12.5", "12,50")
QUERY = "select id from '{}' where amount > 10 and paid >= '2026-03-10'"


def ids(query):
    return list(ids_of(query, str(Path.cwd())))


def dated(text, form):
    for day in ("20", "21", "22", "23", "02"):
        text = text.replace(f"2026-03-{day}", form.format(day))
    return text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("my export.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("a.csv", dated(GERMAN, "{}.03.2026")),
        ("a.csv", dated(CLEAN, "03/{}/2026")),
        ("a.csv", dated(CLEAN, "2026/03/{}")),
        ("a.csv", dated(CLEAN, "{} Mar 2026")),
        ("a.csv", CLEAN.replace("12.5", "1.25E+01")),
        ("a.csv", f"Payments of March\n\n{CLEAN}"),
        ("a.csv", f"Payments;;\nof March;;\n;;\n{GERMAN};;\n"),
        ("a.csv", CLEAN.replace(",", ", ")),
        ("a.tsv.gz", CLEAN.replace(",", "\t")),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_ids(name, content):
    Path(name).write_bytes((gzip.compress if name.endswith("gz") else bytes)(content.encode()))
    assert ids(QUERY.format(name)) == IDS


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (dated(CLEAN, "March {}th"), "column paid as dates, but it holds 'March 20th 10:00'"),
        (CLEAN.replace("900", "N/A"), "column amount as numbers, but it holds 'N/A'"),
        (CLEAN.replace("\n8", "\n  \n8"), "a line of spaces"),
        (CLEAN.replace("\n8", "\r\n8"), "one kind of line end"),
        (CLEAN.replace("007", "\udce9"), "as UTF-8"),
    ],
)
def test_what_cannot_be_read_is_named(content, said):
    Path("a.csv").write_bytes(content.encode(errors="surrogateescape"))
    with pytest.raises(BadInput, match=said):
        ids(QUERY.format("a.csv"))


def test_a_column_may_be_converted_in_the_query():
    Path("a.csv").write_text(CLEAN.replace("900", "N/A"))
    converted = "(select id, try_cast(amount as double) as amount from 'a.csv')"
    assert ids(f"select id from {converted} where amount > 35") == ["9"]


def test_an_accent_matches_however_it_is_stored():
    Path("a.csv").write_text("id,shop\ne\u0301,Cafe\u0301\n2,Caf\u00e9\n3,Cafe\n")
    assert ids("select id from 'a.csv' where shop = 'Caf\u00e9'") == ["e\u0301", "2"]


def test_an_id_stays_text_however_late_in_the_file_it_is_odd():
    Path("a.csv").write_text("id\n" + "".join(f"{n}\n" for n in range(30_000)) + "007\n")
    rows = [{"id": n} for n in (*range(30_000), 123456789012345678901234)]
    Path("b.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    assert ids("select id from 'a.csv' except select id from 'b.jsonl'") == ["007"]
    assert ids("select id from 'b.jsonl' except select id from 'a.csv'") == [IDS[1]]
    (read,) = described("from '*.csv'", ".")
    assert read.startswith("a.csv: 168,897 bytes, SHA-256 ")


@pytest.mark.parametrize(
    ("content", "query", "said"),
    [
        (
            "id,paid\n1,01/02/2026\n",
            "select id from 'a.csv' where paid > '2026-01-15'",
            "day first",
        ),
        (
            "id\n123456789012345678901234\n",
            "from read_csv('a.csv', types = ['double'])",
            "lose digits",
        ),
        (CLEAN, "from 'a.csv'", "3 columns"),
        (CLEAN, "select di from 'a.csv'", "di"),
        (CLEAN, "select id from 'b.csv'", "b.csv"),
        (CLEAN, "copy (select 1) to 'a.csv'", "one SELECT"),
        (CLEAN, "select 1; install httpfs", "one SELECT"),
        (CLEAN, "select content from read_text('a' || '.txt')", "only local files"),
        (CLEAN, "select id from 'http://127.0.0.1:1/a.csv'", "local files|httpfs"),
    ],
)
def test_what_cannot_be_read_rightly_or_safely_is_refused(content, query, said):
    Path("a.csv").write_text(content)
    Path("a.txt").write_text("private")
    with pytest.raises(BadInput, match=said):
        ids(query)
    assert Path("a.csv").read_text() == content


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "", "a.csv is empty"),
        ("a.jsonl", "", "a.jsonl is empty"),
        ("a.csv", "id,amount,paid\n", "column amount, which is empty"),
        ("a.csv", "id,amount,paid\n1,,2026-03-20\n2,,2026-03-21\n", "amount, which is empty"),
        ("a.csv", "id,amount,paid\n1,20,46101.5\n2,30,46102\n", "as a spreadsheet keeps its dates"),
    ],
)
def test_an_export_that_lacks_what_is_compared_names_the_cause(name, text, cause):
    Path(name).write_text(text)
    with pytest.raises(BadInput, match=cause):
        ids(QUERY.format(name))
