"""How the ledger's costs change from one size of store to ten times that size."""

import os
import subprocess
import sys
from statistics import median

from bench.ledger_load import RULEOUT, TYPES, item, ruleout, seconds
from ruleout.ledger import Draft, open_store

CASE_RECORDS = 100
# A child's peak memory starts from its parent's, so a bare Python stands between.
MEASURE = """
import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def write_chain(store, package, count):
    prev = None
    for number in range(count):
        prev = store.append(Draft(**item(package, number, prev))).record_sha256


def build(folder, size):
    """A store of about that size, with one real case whose records are spread all through it."""
    folder.mkdir()
    ruleout(folder, "open", "measured", "--symptom", "Some webhooks are lost")
    store = open_store(str(folder / ".ruleout" / "ledger.db"))
    store.ensure_types(TYPES)
    for turn in range(CASE_RECORDS - 1):
        for _ in range(store.count(), size * (turn + 1) // (CASE_RECORDS - 1), 100):
            with store.transaction():
                write_chain(store, os.urandom(6).hex(), 100)
        ruleout(folder, "observe", "--source", "production-db", "--text", f"{turn} rows are lost")
        print(f"{store.count():,} of {size:,} records", end="\r", file=sys.stderr)
    return store


def cost(folder, *words):
    """A command's CPU seconds and peak megabytes."""
    command = [sys.executable, "-c", MEASURE, RULEOUT, *words]
    done = subprocess.run(command, cwd=folder, env={}, capture_output=True, text=True, check=True)
    status, cpu, peak = done.stdout.splitlines()[-1].split()
    if status != "0":
        raise SystemExit(done.stdout + done.stderr)
    return float(cpu), int(peak) / (1024**2 if sys.platform == "darwin" else 1024)


def rows(root, size):
    folders = [root / "small", root / "large"]
    with build(folders[0], size) as small, build(folders[1], 10 * size) as large:
        appends, statuses = ([], []), ([], [])
        for turn in range(15):
            for store, folder, a, s in zip((small, large), folders, appends, statuses, strict=True):
                # 500 in a row, so that each turn bears its share of indexing.
                a.append(seconds(lambda: write_chain(store, f"timed {turn}", 500)) / 500)  # noqa: B023
                s.append(seconds(lambda: ruleout(folder, "status")))  # noqa: B023
    for name, pair in (("A synced append", appends), ("`status`, a case of 100", statuses)):
        few, many = (1000 * median(times) for times in pair)
        ratio = many / few
        yield name, f"{few:.2f} ms", f"{many:.2f} ms", f"{ratio:.2f}x", "1.5x at most", ratio <= 1.5
    (few, low), (many, high) = (cost(folder, "verify") for folder in folders)
    ratio = many / few
    cells = f"{few:.1f} s", f"{many:.1f} s", f"{ratio:.1f}x"
    yield "`verify`, CPU time", *cells, "linear (12x at most)", ratio <= 12
    cells = f"{low:.0f} MB", f"{high:.0f} MB", f"{high / low:.2f}x"
    yield "`verify`, peak memory", *cells, "under 200 MB", high < 200
