import random

import pytest

from ruleout.errors import BadInput
from ruleout.ledger.search import search
from tests.ledger.stories import note

PIECES = [
    "Straße",
    "STRASSE",
    "ΟΔΟΣ",
    "İi",
    "\u212a",
    "ok",
    "\0",
    '"',
    "\\",
    "%_",
    " ",
    "\n",
    "🔥",
    "*",
]


def test_search_equals_a_plain_scan(store, monkeypatch):
    # Small steps put some records in the index and leave some behind it, over several pages.
    monkeypatch.setattr("ruleout.ledger.sqlite.INDEX_EVERY", 50)
    monkeypatch.setattr("ruleout.ledger.trigrams._BATCH_ROWS", 30)
    monkeypatch.setattr("ruleout.ledger.trigrams._FEW", 10)
    monkeypatch.setattr("ruleout.ledger.trigrams._LONG_BYTES", 150)
    chance = random.Random(1)

    def words(most):
        return "".join(chance.choices(PIECES, k=chance.randint(1, most)))

    records = [
        note(store, words(8) + str(n), title=words(3), work_package_id=words(2)) for n in range(120)
    ]
    records.sort(key=lambda record: record.text_sha256)
    hits = 0
    for _ in range(200):
        query = words(2)[chance.randint(0, 2) :]
        field = chance.choice(["text", "title", "work_package_id", "all"])
        names = ["text", "title", "work_package_id"] if field == "all" else [field]
        limit = chance.choice([1, 5, 1000])
        expected = [
            r for r in records if any(query.lower() in getattr(r, n).lower() for n in names)
        ]
        assert search(store, query, field=field, limit=limit) == expected[:limit], (query, field)
        hits += bool(expected)
    assert 50 < hits < 200


def test_filters(store):
    one = note(store, "Alpha", attributes={"n": 1, "tags": ["a"], "none": None})
    two = note(store, "alphabet", type="Step")
    assert search(store, "ALPHA", type="Step") == [two]
    assert search(store, "", attributes={"tags": ["a"], "n": 1.0}) == [one]
    assert search(store, "", attributes={"none": None}) == [one]
    assert search(store, "", limit=0) == []
    assert search(store, "^ALPHA$", regex=True) == [one]
    with pytest.raises(BadInput, match="Unsupported search field"):
        search(store, "a", field="links")


def test_a_regular_expression_cannot_hang(source):
    note(source, "a" * 100_000 + "!")
    assert search(source, "(a+)+$", regex=True) == []
    for pattern in ("(", r"(a)\1", "(?=a)", "((a{999}){999}){999}", "a" * 5000):
        with pytest.raises(BadInput, match="regular expression"):
            search(source, pattern, regex=True)


def test_an_index_that_an_older_release_made_hides_no_accented_word(source, monkeypatch):
    monkeypatch.setattr("ruleout.ledger.sqlite.INDEX_EVERY", 2)
    with monkeypatch.context() as older:
        older.setattr("ruleout.ledger.trigrams.unaccented", str)
        older.setattr("ruleout.ledger.trigrams._END", "")
        note(source, "the café is shut", work_package_id="accented")
        note(source, "something else")
    assert source.db.counter("indexed") == 2
    assert "accented" in source.packages_holding("cafe")
    for number in range(4):
        note(source, f"later {number}")
    assert source.packages_holding("cafe") == {"accented"}
