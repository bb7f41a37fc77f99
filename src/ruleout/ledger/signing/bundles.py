"""A bundle: one work package as signed JSON Lines, which verifies with no store.

docs/seals.md gives the format. The seal covers the package's records and their order. A second
signature covers every line, and so the schemas, heads, writers and linked records too.
"""

import json
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from hashlib import sha256
from typing import Any, NamedTuple

from ruleout import limits
from ruleout.errors import BadInput, Conflict, Damage
from ruleout.ledger import Record, Store, open_store
from ruleout.ledger.hashes import is_hash
from ruleout.ledger.records import Json, object_in
from ruleout.ledger.restoring import restore
from ruleout.ledger.schemas import targets_of
from ruleout.ledger.signing.notes import Signer, encoded, verified_text
from ruleout.ledger.signing.seals import Seal, departure, make_seal, read_seal
from ruleout.ledger.sqlite import MEMORY
from ruleout.ledger.withholding import is_in_parts
from ruleout.text import decode

FORMAT = "ruleout-bundle"
VERSION = 2  # a bundle with every text whole is still of version 1


class Bundle(NamedTuple):
    """A bundle that verified, loaded in a store of its own."""

    seal: Seal
    store: Store


def write_bundle(
    store: Store, case: str, signer: Signer, shown: Callable[[list[Record]], list[Record]] = list
) -> tuple[str, Seal]:
    """The bundle's text, which is the same whenever the records and the key are.

    `shown` gives the records as the bundle is to hold them.
    """
    records = shown(carried(store, case))
    version = VERSION if any(map(is_in_parts, records)) else 1
    seal = make_seal([record for record in records if record.work_package_id == case], signer)
    entries: list[Json] = [
        {"format": FORMAT, "version": version, "case": case, "heads": store.heads(case)},
        *({"schema": each} for each in versions_of(store, (r.schema_sha256 for r in records))),
        *({"record": record.item(), "writer": record.writer} for record in records),
    ]
    lines = [_line(entry) for entry in entries]
    lines.append(_line({"seal": seal.note, "signature": signer.sign(_statement(lines, version))}))
    text = "\n".join(lines) + "\n"
    if len(text) > limits.BUNDLE_BYTES:
        raise BadInput(f"the bundle of {case} is over the limit of {limits.BUNDLE_BYTES:,} bytes.")
    return text, seal


def carried(store: Store, case: str) -> list[Record]:
    """The case's records, and each package that they link to as far as the last record needed.

    Leaving no gap in such a package lets the rest of it be imported later.
    """
    found = {record.record_sha256: record for record in store.records(case)}
    waiting = list(found.values())
    while waiting:
        for needed in _needed_by(store, waiting.pop(), found):
            for record in store.records(needed.work_package_id):
                if record.position <= needed.position and record.record_sha256 not in found:
                    found[record.record_sha256] = record
                    waiting.append(record)
    return sorted(found.values(), key=lambda record: record.position)


def _needed_by(store: Store, record: Record, found: dict[str, Record]) -> list[Record]:
    targets = [sha for sha in targets_of(record.links) if sha not in found]
    needed = [store.linked(sha) for sha in targets]
    if record.text is None:
        needed.append(store.redactions(record.work_package_id).get(record.record_sha256))
    return [each for each in needed if each and each.record_sha256 not in found]


def versions_of(store: Store, used: Iterable[str | None]) -> list[Json]:
    """Those schema versions with their ancestors, each after the one that it follows."""
    histories = (store.schema_history(sha) for sha in dict.fromkeys(used) if sha)
    return list({each["record_sha256"]: each for chain in histories for each in chain}.values())


def versions_to_restore(store: Store, records: Iterable[Record]) -> list[Json]:
    """What another store needs for these records. The head goes last, so `restore` knows it."""
    chain = store.schema_history()
    used = versions_of(store, (record.schema_sha256 for record in records))
    return [version for version in used if version not in chain] + chain


def _line(entry: Json) -> str:
    # ASCII survives any editor, and keeps U+2028 from looking like a line end.
    return json.dumps(entry, separators=(",", ":"))


def _statement(lines: list[str], version: int = 1) -> str:
    digest = sha256()
    for line in lines:
        digest.update(line.encode(errors="replace") + b"\n")
    return f"{FORMAT}/v{version}\n{encoded(digest.digest())}\n"


def is_bundle(path: str) -> bool:
    """Whether a file starts as a bundle does, whole or not."""
    with open(path, "rb") as file:
        return f'"{FORMAT}"' in decode(file.read(1024)).lstrip().partition("\n")[0]


def read_bundle(text: str) -> Bundle:
    """Raises Damage, with a clause that says what is wrong, or BadInput for a newer format."""
    numbered = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    entries = [(n, _entry(n, line)) for n, line in numbered[:1]]
    case, heads = _header(entries[0][1] if entries else {})
    entries += [(n, _entry(n, line)) for n, line in numbered[1:]]
    end = entries[-1][1]
    if end.keys() != {"seal", "signature"} or not all(type(v) is str for v in end.values()):
        raise Damage("its last line is not its seal: it was cut short or reordered")
    try:
        seal = read_seal(end["seal"])
        signed = verified_text(end["signature"], seal.key)
    except Damage as error:
        raise Damage(f"its seal is damaged: {error.message}") from None
    with ExitStack() as unless_sound:
        store = unless_sound.enter_context(open_store(MEMORY))
        # Records come first, because only they can say which one is damaged.
        _load(store, entries[1:-1], heads)
        records = store.records(case)
        if seal.case != case:
            raise Damage(f"it holds {case!a}, and its seal is of {seal.case!a}")
        if len(records) != seal.size:
            raise Damage(f"it holds {len(records)} records, and {seal.size} were sealed")
        if fault := departure(seal, records):
            raise Damage(fault)
        if signed != _statement([line for _, line in numbered[:-1]], entries[0][1]["version"]):
            raise Damage("its lines are not the signed ones: one was edited, added, lost or moved")
        if store.count() != len(carried(store, case)):
            raise Damage(f"it holds records that {case!a} does not link to")
        unless_sound.pop_all()
    return Bundle(seal, store)


def _entry(number: int, line: str) -> Json:
    if (entry := object_in(line)) is None:
        raise Damage(f"line {number} is not a JSON object")
    return entry


def _header(entry: Json) -> tuple[str, dict[tuple[str, str], str]]:
    version, case, heads = entry.get("version"), entry.get("case"), entry.get("heads")
    if entry.get("format") != FORMAT or type(version) is not int or version < 1:
        raise Damage("its first line is not a bundle's header")
    if version > VERSION:
        raise BadInput(
            f"the bundle has format {version}, and this ruleout reads format {VERSION}. "
            "Upgrade ruleout."
        )
    if not (
        isinstance(case, str) and isinstance(heads, dict) and all(map(is_hash, heads.values()))
    ):
        raise Damage("its header is malformed")
    return case, {(case, kind): sha for kind, sha in heads.items()}


def _load(store: Store, entries: list[tuple[int, Json]], heads: dict[tuple[str, str], str]) -> None:
    versions: list[Json] = []
    items: list[Json] = []
    writers: dict[str, Any] = {}
    for number, entry in entries:
        if entry.keys() == {"schema"} and isinstance(entry["schema"], dict):
            versions.append(entry["schema"])
        elif entry.keys() == {"record", "writer"} and isinstance(entry["record"], dict):
            items.append(entry["record"])
            writers[str(entry["record"].get("record_sha256"))] = entry["writer"]
        else:
            raise Damage(f"line {number} is neither a schema nor a record")
    try:
        restore(store, versions, items, heads, writers)
    except (BadInput, Conflict, Damage) as error:
        raise Damage(cause_of(error.message)) from None


def cause_of(refusal: str) -> str:
    """Why a store would not take records in, for a reader who did not ask for an import."""
    return refusal.partition(" Nothing was imported")[0].rstrip(".")
