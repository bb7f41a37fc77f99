"""The demo's first case: a flaky test, whose cause is proved by experiment."""

from ruleout.demo.terminal import Terminal

CASE = "doubled"
_UNDECIDED = 1


def prove(terminal: Terminal) -> None:
    terminal.say("The till's test fails about every other run. Show that, before touching it.")
    terminal.ruleout(f'open {CASE} --symptom "The takings double, now and then" -- ./test')
    terminal.say(
        "Timing, surely: the books forget a batch too soon. After this edit the test may well "
        "pass, as it often did before. So count runs with it and without it."
    )
    forgetting = ("REMEMBER_SECONDS = 60", "REMEMBER_SECONDS = 3600")
    terminal.edit("till.py", *forgetting)
    _try(terminal, "too_soon", "a resend is late -> the batch is forgotten -> it is posted again")
    terminal.say("No. But a batch is known by its items, in the order that a set happens to give.")
    terminal.edit("till.py", *reversed(forgetting))
    terminal.edit("till.py", "join(set(sales))", "join(sorted(sales))")
    _try(terminal, "set_order", "a resend is reordered -> its key differs -> it is posted again")
    terminal.ruleout("accept")
    terminal.ruleout(f"report --html investigations/{CASE}/report.html")


def _try(terminal: Terminal, name: str, chain: str) -> None:
    lines = (f"try {name} --edits", f'--chain "{chain} -> doubled"')
    # The runs are really random, so now and then one call does not decide.
    if terminal.ruleout(*lines, allow=_UNDECIDED):
        terminal.ruleout(f"try {name}")
