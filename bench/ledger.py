"""The ledger beside hashharness, both over HTTP: `python -m bench.ledger --help`.

Give it a hashharness with an empty, disposable SQLite store: it fills it and tampers with it.
"""

import argparse
import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median

from bench import ledger_scale
from bench.ledger_load import (
    CLIENTS,
    TEXT_BYTES,
    TYPES,
    Server,
    item,
    ruleout,
    seconds,
    serving,
    steps,
    text,
)
from ruleout.ledger import open_store

UNMEASURED = "not measured"
DEPTH = 1500
ROUND = 40  # chains of 100 records that one server takes before it is the other's turn


def deep_chain(server):
    tip = server.chain(steps("deep", DEPTH))[-1]["text_sha256"]
    result = server.attempt("verify_chain", text_sha256=tip, summary=True)
    return "verifies" if result and result["ok"] and result["checked_items"] == DEPTH else "fails"


def two_processes(server):
    if server.twin is None:
        return UNMEASURED
    stale, prev = 0, None
    for number in range(20):
        writer, reader = (server, server.twin) if number % 2 else (server.twin, server)
        written = writer.attempt("create_item", **item("shared", number, prev))
        if written is None:
            return "a write on the true head is refused"
        prev = written["record_sha256"]
        stale += reader.call("get_work_package", work_package_id="shared")["item_count"] <= number
    return f"{stale} of 20 reads stale"


def tampering(server):
    if server.file is None:
        return UNMEASURED
    last = server.chain(steps("lost last", 3))[-1]["record_sha256"]
    leaf = server.call("create_item", **item("lost leaf", 9, type="Note"))["record_sha256"]
    server.chain(steps("lost leaf", 2))
    bound = server.chain(steps("unbound", 3))[1]["record_sha256"]
    with closing(sqlite3.connect(server.file)) as db, db:
        if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'items'").fetchone():
            db.execute("DELETE FROM items WHERE record_sha256 IN (?, ?)", (last, leaf))
            stripped = "json_remove(payload, '$.schema_sha256', '$.schema_binding_sha256')"
            db.execute(f"UPDATE items SET payload = {stripped} WHERE record_sha256 = ?", (bound,))
        else:
            last, leaf, bound = map(bytes.fromhex, (last, leaf, bound))
            db.executescript("DROP TRIGGER records_stay; DROP TRIGGER records_hold")
            db.execute("DELETE FROM records WHERE record_sha256 IN (?, ?)", (last, leaf))
            stripped = "schema_sha256 = NULL, binding_sha256 = NULL"
            db.execute(f"UPDATE records SET {stripped} WHERE record_sha256 = ?", (bound,))
    # The other process has none of these records cached.
    verify = partial((server.twin or server).call, "verify_work_package", summary=True)
    names = "lost last", "lost leaf", "unbound"
    return f"{sum(not verify(work_package_id=name)['ok'] for name in names)} of 3 detected"


def foreign_pages(server):
    accepted = 0
    for header, value in (("Origin", "http://example.com"), ("Host", "example.com")):
        status, _ = server.post("create_item", item(header, 0), **{header: value})
        accepted += status == 200
    return f"{accepted} of 2 accepted"


def bad_values(server):
    for number, bad in enumerate(
        ({"attributes": {"n": float("nan")}}, {"title": 5}, {"return": 1})
    ):
        server.post("create_item", item("bad", number, type="Note", **bad))
    return f"{server.call('get_work_package', work_package_id='bad')['item_count']} of 3 stored"


def rewritten(folder):
    """A second history with sound hashes takes the place of a sealed one."""
    folder.mkdir()
    seal = folder / "investigations" / "case" / "seal"
    ruleout(folder, "open", "case", "--symptom", "What happened")
    ruleout(folder, "seal")
    ruleout(folder, "verify")
    committed = seal.read_bytes()
    for part in (".ruleout", "investigations"):
        shutil.rmtree(folder / part)
    ruleout(folder, "open", "case", "--symptom", "Something else")
    seal.write_bytes(committed)
    return "detected" if ruleout(folder, "verify", check=False).returncode == 1 else "verifies"


def behaviour_rows(servers, folder):
    with open_store(str(servers[0].file)) as store:
        synced = store.db.run("PRAGMA synchronous") == [(2,)]
    yield "Each commit synced", UNMEASURED, "yes" if synced else "no", "", "yes", synced
    for name, probe, goal in (
        (f"A chain {DEPTH:,} deep", deep_chain, "verifies"),
        ("Two processes on one store", two_processes, "0 of 20 reads stale"),
        ("Last record or leaf deleted, binding stripped", tampering, "3 of 3 detected"),
        ("Foreign Origin or Host", foreign_pages, "0 of 2 accepted"),
        ("NaN, a non-string title, a bad `return`", bad_values, "0 of 3 stored"),
    ):
        ours, theirs = [*map(probe, servers), UNMEASURED][:2]
        yield name, theirs, ours, "", goal, ours == goal
    outcome = rewritten(folder / "sealed")
    yield "Whole chain rewritten", UNMEASURED, outcome, "", "detected", outcome == "detected"


def compared(name, figures, unit, goal=None):
    """A row from our figure and, if there is one, theirs. For a rate, more is better."""
    cells = [f"{figure:,.{0 if figure >= 100 else 1}f} {unit}" for figure in figures]
    wanted = f"{goal}x" if goal else ""
    if len(figures) < 2:
        return name, UNMEASURED, cells[0], "", wanted, None
    ratio = (figures[0] / figures[1]) ** (1 if unit == "a second" else -1)
    return name, cells[1], cells[0], f"{ratio:.2f}x", wanted, ratio >= goal if goal else None


def milliseconds(servers, work, turns):
    """Each server's median. They take turns, so that other load falls on both alike."""
    times = [[seconds(partial(work, server)) for server in servers] for _ in range(turns)]
    return [1000 * median(column) for column in zip(*times, strict=True)]


def find_nothing(server, **arguments):
    if server.call("find_items", **arguments)["items"]:
        raise SystemExit(f"the search for {arguments} was meant to miss")


def verify_hundred(server):
    result = server.call("verify_work_package", work_package_id="load 0")
    if not result["ok"] or result["checked_items"] != 100:
        raise SystemExit(f"verification went wrong: {json.dumps(result)[:200]}")


def kept_alive(server):
    with server.connect() as connection:
        return seconds(partial(server.chain, steps("kept alive", 50), connection)) * 1000 / 50


def bytes_each(server, records):
    with closing(sqlite3.connect(server.file)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return os.path.getsize(server.file) / records


def speed_rows(servers, records):
    for server in servers:
        # Each further "a" doubles a backtracking engine's time, so this one still ends.
        server.call("create_item", **item("regex", 0, title="a" * 24 + "!", text=text("regex")))
    regex = partial(find_nothing, query="^(a+)+$", field="title", regex=True)
    yield compared("The regex `^(a+)+$` on 25 characters", milliseconds(servers, regex, 3), "ms")
    spent, chains = [0.0] * len(servers), records // 100
    for first in range(0, chains, ROUND):
        work = [steps(f"load {n}", 100) for n in range(first, min(first + ROUND, chains))]
        spent = [so_far + server.load(work) for so_far, server in zip(spent, servers, strict=True)]
    yield compared(f"Appends, {CLIENTS} clients", [records / s for s in spent], "a second", 2)
    disk = [bytes_each(server, records) for server in servers if server.file]
    yield compared(f"Disk, for a {TEXT_BYTES}-byte text", disk, "bytes", 1)
    yield compared("An append on a kept-alive connection", [*map(kept_alive, servers)], "ms", 2)
    for kind, query, goal in (
        ("an absent word", "deadlock_detected", 100),
        ("common words in an absent order", "the function of the object is not a class", None),
    ):
        times = milliseconds(servers, partial(find_nothing, query=query), 3)
        yield compared(f"Search of {records:,} records, {kind}", times, "ms", goal)
    yield compared("Verifying 100 records", milliseconds(servers, verify_hundred, 41), "ms", 2.5)


def table(first, second, rows):
    print(f"| | {first} | {second} | Ratio | Goal | |\n|---|---|---|---|---|---|")
    for *cells, met in rows:
        print(
            "|", " | ".join([*cells, {True: "met", False: "short", None: ""}[met]]), "|", flush=True
        )


def side_by_side(folder, given):
    with serving(folder / "ledger.db") as ours, serving(folder / "ledger.db") as ours.twin:
        servers = [ours]
        if given.hashharness:
            twin = Server(given.hashharness_twin) if given.hashharness_twin else None
            servers.append(Server(given.hashharness, given.hashharness_db, twin))
        for server in servers:
            (server.twin or server).call("get_schema")  # fail now if it is down
            if server.attempt("set_schema", schema={"types": TYPES}) is None:
                raise SystemExit(f"the store behind {server.host} must be empty")
        rows = chain(speed_rows(servers, given.records), behaviour_rows(servers, folder))
        table("hashharness", "ruleout", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hashharness", metavar="URL", help="a running hashharness")
    parser.add_argument("--hashharness-db", metavar="PATH", help="its SQLite file")
    parser.add_argument("--hashharness-twin", metavar="URL", help="a second one on that file")
    parser.add_argument("--records", type=int, default=100_000, help="a multiple of 100")
    parser.add_argument("--scale", action="store_true", help="also compare with 10x --records")
    given = parser.parse_args()
    if given.records < 100 or given.records % 100:
        parser.error("--records must be a multiple of 100")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        side_by_side(folder, given)
        if given.scale:
            print()
            sizes = f"{given.records:,} records", f"{10 * given.records:,} records"
            table(*sizes, ledger_scale.rows(folder, given.records))


if __name__ == "__main__":
    main()
