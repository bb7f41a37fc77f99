"""The bundle format: what survives, what fails, and that nothing crashes its parser."""

import json
import tracemalloc
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ruleout import limits
from ruleout.errors import BadInput, Damage
from ruleout.ledger import Draft
from ruleout.ledger.restoring import restore
from ruleout.ledger.signing import bundles
from ruleout.ledger.signing.bundles import read_bundle, write_bundle
from ruleout.ledger.signing.notes import Signer
from ruleout.ledger.verification import verify_store
from tests.sealing.stores import fill, filled

SIGNER = Signer("ruleout")
STORE = filled()
TEXT, SEAL = write_bundle(STORE, "kiln", SIGNER)
LINES = TEXT.splitlines()


def read(lines):
    return read_bundle("\n".join(lines) + "\n")


def signed_again(lines):
    """What a signer with bad intent can make of any lines."""
    end = {"seal": SEAL.note, "signature": SIGNER.sign(bundles._statement(lines))}
    return [*lines, json.dumps(end)]


def test_a_bundle_gives_back_the_records_their_writers_and_their_schemas():
    seal, store = read_bundle(TEXT)
    assert (seal.case, seal.size, seal.key) == ("kiln", 5, SIGNER.key)
    assert store.records("kiln") == STORE.records("kiln")
    assert [record.writer for record in store.scan()] == [None, None, "ci", "ops", None]
    assert store.schema_history() == STORE.schema_history()
    assert verify_store(store) == []
    assert write_bundle(store, "kiln", SIGNER)[0] == TEXT
    assert TEXT.isascii()


@pytest.mark.parametrize("at", range(len(LINES)))
def test_a_bundle_that_lacks_or_repeats_a_line_fails(at):
    for lines in (LINES[:at] + LINES[at + 1 :], LINES[: at + 1] + LINES[at:], LINES[:at]):
        with pytest.raises(Damage):
            read(lines)


def test_a_bundle_with_any_two_lines_swapped_fails():
    for first, second in combinations(range(len(LINES)), 2):
        lines = list(LINES)
        lines[first], lines[second] = lines[second], lines[first]
        with pytest.raises(Damage):
            read(lines)


def test_an_edited_record_is_named():
    with pytest.raises(Damage, match=f"{STORE.records('kiln')[2].record_sha256}.*text_sha256"):
        read_bundle(TEXT.replace("seen by ci hot", "seen by ci cold"))


def test_an_edited_writer_fails():
    with pytest.raises(Damage, match="not the signed ones"):
        read_bundle(TEXT.replace('"writer":"ci"', '"writer":"ops"'))


def test_a_text_cannot_be_dropped_without_a_redaction():
    lines = [line.replace('"kiln seen by ci hot"', "null") for line in LINES[:-1]]
    with pytest.raises(Damage, match="no redaction"):
        read(signed_again(lines))


def test_the_seal_and_the_signature_must_be_one_keys():
    other = json.loads(write_bundle(STORE, "kiln", Signer("ruleout"))[0].splitlines()[-1])
    with pytest.raises(Damage, match="not signed by"):
        read([*LINES[:-1], json.dumps(other | {"seal": SEAL.note})])


def test_a_newer_format_is_refused_by_name():
    with pytest.raises(BadInput, match="format 3"):
        read_bundle(TEXT.replace('"version":1', '"version":3', 1) + "not JSON in format 3")


def test_a_bundle_past_the_limit_is_not_written(monkeypatch):
    monkeypatch.setattr(limits, "BUNDLE_BYTES", 1000)
    with pytest.raises(BadInput, match="limit of 1,000 bytes"):
        write_bundle(STORE, "kiln", SIGNER)


@pytest.mark.parametrize("command", ["verify", "import"])
def test_a_bundle_past_the_limit_is_refused_unread(story, command):
    with open("large.jsonl", "w") as file:
        file.write(TEXT)
        file.truncate(limits.BUNDLE_BYTES + 1)
    tracemalloc.start()
    try:
        error = story(f"{command} large.jsonl", 2)["error"]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "over the limit" in error["message"] and peak < limits.BUNDLE_BYTES / 4


def test_a_linked_package_is_carried_up_to_the_link_and_can_be_completed_later():
    store = fill(filled(), "lift")
    link = {"parentHypEvent": store.records("lift")[1].record_sha256}
    store.append(Draft("Evidence", "kiln", "borrowed", "borrowed", {}, link))
    loaded = read_bundle(write_bundle(store, "kiln", SIGNER)[0]).store
    assert (loaded.count("kiln"), loaded.count("lift")) == (6, 2)
    assert restore(loaded, [], [record.item() for record in store.records("lift")]) == 3


def test_a_bundle_cannot_smuggle_records_into_another_case():
    store = filled()
    text, seal = write_bundle(store, "kiln", SIGNER)
    stray = store.append(Draft("Evidence", "lift", "stray", "stray", {}, {}))
    lines = [*text.splitlines()[:-1], json.dumps({"record": stray.item(), "writer": None})]
    end = {"seal": seal.note, "signature": SIGNER.sign(bundles._statement(lines))}
    with pytest.raises(Damage, match="does not link to"):
        read([*lines, json.dumps(end)])


@settings(max_examples=300)
@given(
    st.integers(0, len(TEXT) - 2), st.integers(0, 30), st.text('{}[]":,\\u0d8 \n\0é-e9', max_size=4)
)
def test_no_edit_of_the_text_passes_or_crashes(at, cut, new):
    text = TEXT[:at] + new + TEXT[at + cut :]
    try:
        store = read_bundle(text).store
    except (BadInput, Damage):
        return
    assert [line for line in text.split("\n") if line.strip()][:-1] == LINES[:-1]
    assert store.records("kiln") == STORE.records("kiln")


ODD = [None, True, 0, -1, 2**70, 1.5, float("nan"), "", "x", "\0", "\ud800", "0" * 64, "é" * 64]
ODD += [[], {}, [[]], {"a": {}}, ["0" * 64], json.loads("[" * 400 + "]" * 400)]


def places(value, path=()):
    if isinstance(value, dict) and len(path) < 4:
        for key, inner in value.items():
            yield (*path, key)
            yield from places(inner, (*path, key))


@pytest.mark.parametrize("at", [0, 1, -2])
def test_no_signed_value_of_the_wrong_kind_crashes(at):
    body, tried = LINES[:-1], 0
    at %= len(LINES)
    for *parents, key in places(json.loads(body[at])):
        for odd in [*ODD, ...][tried % 3 :: 3]:
            entry = holder = json.loads(body[at])
            for parent in parents:
                holder = holder[parent]
            holder.pop(key) if odd is ... else holder.update({key: odd})
            try:
                store = read(signed_again([*body[:at], json.dumps(entry), *body[at + 1 :]])).store
            except (BadInput, Damage):
                continue
            assert [r.record_sha256 for r in store.scan()] == [
                r.record_sha256 for r in STORE.scan()
            ]
        tried += 1
    assert tried > 3


@pytest.mark.parametrize("line", ["[" * 100_000, '{"schema":' + "9" * 5000 + "}", "null", "\0"])
def test_a_line_that_is_no_object_is_named(line):
    with pytest.raises(Damage, match="line 2 is not a JSON object"):
        read([LINES[0], line, *LINES[1:]])
