"""A small case carried to a confirmed verdict by the real commands."""

import os

from ruleout.case.vocabulary import CLASSES
from ruleout.cli.main import main

CASE = "lost-orders"
FILES = {
    "orders.log": "1041 stored\n1042 dropped: queue full, for ada.quince@example.com\n",
    "deployed.txt": "same\n",
    "locks.log": "no waits\n",
    "model.toml": """\
format = 1

[assumptions.current_build]
claim = "Production runs the worker in this checkout"
kind = "identity"
check = "deployed_build"
holds = "same"

[hypotheses.old_worker]
negates = "current_build"
chain = "a deploy skipped a host -> old code runs -> the event is not stored -> no order"

[hypotheses.lock_timeout]
chain = "two writers meet -> the insert times out -> the event is dropped -> no order"
predicts = { lock_warnings = "found" }

[hypotheses.full_queue]
chain = "a burst arrives -> the queue fills -> the event is dropped -> no order"
predicts = { queue_log = "full" }

[checks.deployed_build]
source = "deployed-config"
run = "cat deployed.txt"
outcomes = ["same", "different"]

[checks.lock_warnings]
source = "production-logs"
run = "cat locks.log"
outcomes = { found = { match = "timeout" }, none = {} }
otherwise = "none"

[checks.queue_log]
source = "production-logs"
run = "grep 1042 orders.log"
outcomes = { full = { match = "queue full" }, other = {} }
otherwise = "other"
""",
}
STEPS = [
    ["open", CASE, "--symptom", "Some webhooks never become orders"],
    ["scope", "--layer", "logs", "--query", "grep -c dropped orders.log"],
    [
        "observe",
        "--for",
        "symptom",
        "--source",
        "production-logs",
        "--",
        "grep -c dropped orders.log",
    ],
    ["model", "model.toml"],
    ["run", "deployed_build"],
    ["run", "lock_warnings"],
    ["run", "queue_log"],
    [
        *("review", "--alternative", "The provider never sent it: but the log shows it arriving"),
        *("--class", f"{','.join(CLASSES)}=One process with one queue and no cache"),
    ],
    ["accept"],
]


def investigate(steps=STEPS):
    """In the current folder."""
    for name, text in FILES.items():
        if not os.path.exists(name):
            with open(name, "w") as file:
                file.write(text)
    for words in steps:
        assert main(words) == 0, words
