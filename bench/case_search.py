"""What `open` and `search` cost among 1,000 cases, as multiples of an empty Python start."""

import compileall
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import ruleout
from bench.commands import RULEOUT
from ruleout.casework.cases import load
from ruleout.casework.sealing import seal_case
from ruleout.ledger import Draft
from ruleout.ledger.schemas import supplied
from ruleout.project import store

CASES, ROUNDS, GOAL = 1000, 15, 7
THINGS = "orders invoices webhooks exports sessions uploads refunds emails reports tokens payouts"
TROUBLES = "vanish double stall expire overflow reorder corrupt freeze leak bounce"
PLACES = "checkout billing gateway scheduler warehouse dashboard importer mobile admin archive"
COMMANDS = {
    "`open`, beside one case": [RULEOUT, "open", "new", "--symptom", "the kiln cools too early"],
    "`open`, like none": [RULEOUT, "open", "new", "--symptom", "UNHEARD"],
    "`open`, like many": [RULEOUT, "open", "new", "--symptom", "refunds double in billing"],
    "`search`": [RULEOUT, "search", "refunds double billing"],
    "python": [sys.executable, "-c", ""],
}


def build(folder):
    """One case is proved by the real commands, and the others are that under other symptoms."""
    folder.mkdir()
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    dice = random.Random(1)
    with ruleout.Project(folder) as project:
        ruleout.open_case(project, "first", symptom="SYMPTOM", command=['test -n "$CURED"'])
        ruleout.try_(project, ["cause"], env=["CURED=1"], chain="a -> b -> c -> d")
        for line in range(10):
            ruleout.observe(project, source="production-logs", text=f"log line {line}\n" * 20)
        ruleout.accept(project)
        ledger, records = store(project), load(project).records
        types = ledger.schema()["types"]
        with ledger.transaction():
            for number in range(1, CASES):
                name, hashes = f"case-{number}", {}
                words = [dice.choice(each.split()) for each in (THINGS, TROUBLES, PLACES)]
                symptom = "some {} {} in the {} since Tuesday".format(*words)
                for r in records:
                    text = r.text.replace("first", name, 1).replace("SYMPTOM", symptom)
                    links = {
                        link: [hashes[x] for x in to] if isinstance(to, list) else hashes[to]
                        for link, to in supplied(types[r.type]["links"], r.links).items()
                    }
                    draft = Draft(r.type, name, r.title, text, r.attributes, links)
                    hashes[r.record_sha256] = ledger.append(draft).record_sha256
                seal_case(project, name)
        ruleout.search(project, "builds the index")
    return len(records)


def cpu_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def ratios(folder):
    """The commands take turns. The first runs in a project of its own, for comparison."""
    bare = folder.with_name("bare")
    times = {name: [] for name in COMMANDS}
    for round_ in range(ROUNDS):
        shutil.rmtree(bare, ignore_errors=True)
        subprocess.run(["git", "init", "-q", bare], check=True)
        subprocess.run([RULEOUT, "open", "a", "--symptom", "b"], cwd=bare, capture_output=True)
        for at, (name, command) in enumerate(COMMANDS.items()):
            words = [f"new-{os.urandom(4).hex()}" if word == "new" else word for word in command]
            words = [
                word.replace("UNHEARD", f"{os.urandom(4).hex()} {os.urandom(4).hex()} fails")
                for word in words
            ]
            if name == "`search`" and round_ > 2:
                continue
            start = cpu_seconds()
            done = subprocess.run(
                words, cwd=folder if at else bare, check=True, capture_output=True, text=True
            )
            times[name].append(cpu_seconds() - start)
            assert at != 2 or round_ or done.stdout.count("ruleout recheck case-") == 3, done.stdout
    empty = statistics.median(times.pop("python"))
    return {name: statistics.median(seconds) / empty for name, seconds in times.items()}


def main():
    for name in ("RULEOUT_STORE", "RULEOUT_CASE"):
        os.environ.pop(name, None)
    compileall.compile_dir(Path(ruleout.__file__).parent, quiet=1)  # as an installer does
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(XDG_CONFIG_HOME=f"{scratch}/config", XDG_STATE_HOME=f"{scratch}/state")
        own, clone = Path(scratch, "own"), Path(scratch, "clone")
        size = build(own)
        shutil.copytree(own, clone, ignore=shutil.ignore_patterns(".ruleout"))
        found = {"In the store": ratios(own), "Committed only": ratios(clone)}
    print(f"{CASES:,} accepted cases of {size} records. The goal for `open` is {GOAL}.\n")
    print("| Empty Python starts |", " | ".join(found), "|\n|---|---|---|")
    for name in found["In the store"]:
        print(f"| {name} |", " | ".join(f"{each[name]:.1f}" for each in found.values()), "|")


if __name__ == "__main__":
    main()
