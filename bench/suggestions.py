"""How right and how fast `account --suggest` is.

python -m bench.suggestions incidents CLONE [PYTHON]   the RobustSpot incidents of shaido987/riskloc
python -m bench.suggestions chance                     tables in which the hits are random
python -m bench.suggestions speed [PYTHON]             a table of 100,000 rows, and one of a million

PYTHON runs the peer: that clone's RobustSpot, or pysubgroup's beam search. It needs their packages.
"""

import csv
import json
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb
from ruamel.yaml import YAML

from ruleout.tables.suggesting import suggest

PEERS_ALLOWANCE = 25  # times our CPU time, after which the peer is stopped


def hits_of(rows, file):
    """Writes the rows, less their column `hit`, and gives the ids that were hit."""
    duckdb.execute("set enable_progress_bar = false")
    duckdb.execute(f"copy (select * exclude (hit) from {rows}) to '{file}'")
    return [id for (id,) in duckdb.execute(f"select id::varchar from {rows} where hit").fetchall()]


def incidents(scratch, clone, peer=None):
    """The counts of the incident's minute become one record each."""
    folder = Path(clone, "data", "RS").resolve()
    right = wrong = missed = 0
    for incident in YAML(typ="safe").load(Path(folder, "anomaly.yaml")):
        duckdb.execute(
            "create or replace table records as select row_number() over () as id,"
            " n < value as hit, * exclude (n, value, cnt, min)"
            " from (select *, unnest(range(cnt::int)) as n"
            " from read_csv(?) where min = ?)",
            [f"{folder}/{incident['data']}.csv", incident["timestamp"]],
        )
        hits = hits_of("records", f"{scratch}/records.parquet")
        found = suggest("records.parquet", scratch, hits).suggestions
        said = {frozenset(re.sub("[\"']", "", one.where).split(" and ")) for one in found}
        causes = incident["cause"] if isinstance(incident["cause"], list) else [incident["cause"]]
        true = {frozenset(f"{key} = {value}" for key, value in one.items()) for one in causes}
        right, wrong, missed = (
            right + len(said & true),
            wrong + len(said - true),
            missed + len(true - said),
        )
    print_score("ruleout", right, wrong, missed)
    if peer:
        Path(scratch, "data").symlink_to(folder.parent)  # it takes only relative paths
        data = ["--run-path", "./data/RS", "--n-threads", "1"]
        words = [peer, "-B", folder.parents[1] / "run.py", "robustspot", *data]
        subprocess.run(words, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        [results] = Path(scratch).glob("robustspot-all*.csv")
        rows = list(csv.DictReader(results.read_text().splitlines()))
        counts = (sum(int(row[key]) for row in rows) for key in ("TP", "FP", "FN"))
        print_score(f"RobustSpot, which answered {len(rows)}", *counts)


def print_score(name, right, wrong, missed):
    score = 2 * right / (2 * right + wrong + missed)
    print(f"{name}: {right} right, {wrong} wrong, {missed} missed: F1 {score:.3f}", flush=True)


def table(rows, hit, seed=0):
    """Twenty columns: twelve of values, six of numbers, and two of times."""
    draw = [f"hash(i, {seed}, {n})" for n in range(21)]
    columns = [f"'v' || {draw[n]} % {(3, 8, 20, 50)[n % 4]} as c{n}" for n in range(12)]
    columns += [f"({draw[n]} % 5000)::int as c{n}" for n in range(12, 18)]
    columns += [f"timestamp '2026-03-02' + to_seconds({draw[n]} % 86400) as c{n}" for n in (18, 19)]
    every = f"select i as id, {', '.join(columns)}, {draw[20]} % 10000 / 10000 as luck"
    return f"(select * exclude (luck), {hit} as hit from ({every} from range({rows}) t(i)))"


def chance(scratch, tables=200):
    suggested = 0
    for seed in range(tables):
        rows = table(
            (500, 2000, 20_000)[seed % 3], f"luck < {(0.01, 0.05, 0.3, 0.1)[seed % 4]}", seed
        )
        hits = hits_of(rows, f"{scratch}/random.parquet")
        suggested += bool(hits and suggest("random.parquet", scratch, hits).suggestions)
    print(f"{suggested} of {tables} tables with random hits got a suggestion")


OURS = """
from ruleout.tables.suggesting import suggest
print([one.where for one in suggest("big.csv", ".", hits).suggestions])
"""
PEER = """
import pandas, pysubgroup as ps
data = pandas.read_csv("big.csv", parse_dates=["c18", "c19"])
data["hit"] = data.pop("id").astype(str).isin(hits)
data[["c18", "c19"]] = data[["c18", "c19"]].astype("int64")
space = ps.create_selectors(data, ignore=["hit"])
task = ps.SubgroupDiscoveryTask(data, ps.BinaryTarget("hit", True), space, ps.WRAccQF(), depth=3)
print(ps.BeamSearch().execute(task).to_descriptions()[0])
"""


def measured(python, script, scratch, seconds=resource.RLIM_INFINITY):
    """Its CPU time, its peak memory in MB, and whether it had to be stopped after `seconds`."""
    words = [python, "-c", f"import json\nhits = json.load(open('hits.json')){script}"]
    with subprocess.Popen(words, cwd=scratch) as process:
        resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (seconds, resource.RLIM_INFINITY))
        _, status, usage = os.wait4(process.pid, 0)
    cpu = usage.ru_utime + usage.ru_stime
    was_stopped = os.waitstatus_to_exitcode(status) == -signal.SIGXCPU
    if status and not was_stopped:
        sys.exit(f"{python} ended with the status {status}, after {cpu:.0f} s of CPU")
    return cpu, usage.ru_maxrss / 1024, was_stopped


def write_table(scratch, rows):
    hit = "luck < 0.002 or (c1 = 'v3' and c12 > 4500 and luck < 0.8) or (c3 = 'v7' and luck < 0.3)"
    hits = hits_of(table(rows, hit), f"{scratch}/big.csv")
    Path(scratch, "hits.json").write_text(json.dumps(hits))


def speed(scratch, peer=None):
    for rows in (100_000, 1_000_000):
        # A child's peak memory begins at its parent's, so the table is made in a process apart.
        with ProcessPoolExecutor(1, get_context("spawn")) as apart:
            apart.submit(write_table, scratch, rows).result()
        ours, memory, _ = measured(sys.executable, OURS, scratch)
        print(f"{rows:,} rows: {ours:.1f} s of CPU, {memory:.0f} MB", flush=True)
    if peer:
        theirs, memory, was_stopped = measured(peer, PEER, scratch, int(PEERS_ALLOWANCE * ours) + 2)
        times = f"{'more than ' * was_stopped}{theirs // ours:.0f} times as long"
        print(f"pysubgroup: {theirs:.0f} s of CPU, {times}, {memory:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        {"incidents": incidents, "chance": chance, "speed": speed}[sys.argv[1]](
            folder, *sys.argv[2:]
        )
