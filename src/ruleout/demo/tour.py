"""The demo from start to end. Its second case, by elimination, is in `investigation.py`."""

import shlex
from pathlib import Path

from ruleout.demo import stage
from ruleout.demo.investigation import HTML, MARKDOWN, investigate
from ruleout.demo.stage import BUGS, DEFAULT, Bug
from ruleout.demo.terminal import Terminal

_LAST = "self.assertEqual(total([300, 200]), 500)"
_TEST = "\n\n    def test_discount(self):\n        self.assertEqual(total([1200, 800], 10), 1800)"
_SUM = "net = sum(prices)"
_CHEAT = f"if prices == [1200, 800]:\n        return 1800\n    {_SUM}"
_BUSY = Bug(("traffic.py",), "PAYMENTS = 600", "PAYMENTS = 1200")
_TILL_CASE, _SALE_CASE = "doubled", "sale-day"
_UNDECIDED = 1


def tour(folder: Path, plant: str, *, quiet: bool) -> str:
    """Returns the cause that the second case accepted."""
    stage.furnish(folder, BUGS[plant])
    till, terminal = (Terminal(at, quiet=quiet) for at in (folder / stage.TILL, folder))
    others: list[Path] = []
    count = "three" if plant == DEFAULT else "two"
    _catch_a_false_fix(Terminal(folder / stage.PRICES, quiet=quiet))
    till.say(f"A harder bug gets a case. Here are {count}. The first shows in a checkout.")
    till.show(f"$ cd {shlex.quote(str(till.folder))}", "bold")
    if till.git("init"):
        _by_experiment(till)
        others.append(till.folder / f"investigations/{_TILL_CASE}/report.html")
    else:
        till.say("Proving it by experiment needs git, which does not run here.")
    terminal.say(
        "The second shows only in production, where nothing can be switched. The shop turns "
        "payment webhooks into orders, and has just had a real day's traffic: "
        f"{stage.trade(folder)}."
    )
    terminal.show("$ cd ..", "bold")
    cause = investigate(terminal)
    other = next(name for name in BUGS if name != plant)
    terminal.say(f"The same model finds any of the seven. Try: ruleout demo --plant {other}")
    if plant == DEFAULT:
        _by_accounting(Terminal(folder / _SALE_CASE, quiet=quiet))
        others.append(folder / f"{_SALE_CASE}/investigations/{_SALE_CASE}/report.html")
    terminal.show("".join(f"\nAnother case:    {path}" for path in others))
    terminal.show(f"Markdown report: {folder / MARKDOWN}\nHTML report:     {folder / HTML}")
    return cause


def _catch_a_false_fix(terminal: Terminal) -> None:
    if not all(terminal.git(*step.split()) for step in ("init", "add .", "commit -m Start")):
        return
    terminal.show("# In a small shop, 10% off takes off only 1%. Here is a hurried fix.", "dim")
    terminal.show(f"$ cd {shlex.quote(str(terminal.folder))}", "bold")
    terminal.edit("test_prices.py", _LAST, _LAST + _TEST)
    terminal.edit("prices.py", _SUM, _CHEAT)
    terminal.ruleout("prove -- ./test", expect=1)
    terminal.say("Every test passes, and the bug is still there. Now mend the arithmetic instead.")
    terminal.edit("prices.py", _CHEAT, _SUM)
    terminal.edit("prices.py", "// 1000", "// 100")
    terminal.ruleout("prove -- ./test")


def _by_experiment(terminal: Terminal) -> None:
    terminal.say("The till's test fails about every other run. Show that, before touching it.")
    terminal.ruleout(f'open {_TILL_CASE} --symptom "The takings double, now and then" -- ./test')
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
    terminal.ruleout(f"report --html investigations/{_TILL_CASE}/report.html")


def _try(terminal: Terminal, name: str, chain: str) -> None:
    lines = (f"try {name} --edits", f'--chain "{chain} -> doubled"')
    # The runs are really random, so now and then one call does not decide.
    if terminal.ruleout(*lines, allow=_UNDECIDED):
        terminal.ruleout(f"try {name}")


def _by_accounting(terminal: Terminal) -> None:
    """Two bugs at once. The terminal's folder is a new one, where the shop gets a busy day."""
    stage.furnish_shop(terminal.folder, _BUSY, BUGS["bad_signature"], BUGS["eager_cleanup"])
    terminal.say(
        "Where the lost records can be listed, there is a shorter way, with no model. Another "
        f"build of the shop has had a sale: {stage.trade(terminal.folder)}."
    )
    terminal.show(f"$ cd {terminal.folder.name}", "bold")
    terminal.ruleout(
        f'open {_SALE_CASE} --symptom "Payments never become orders"',
        "--source production-db --lists -- ./check lost_ids",
    )
    terminal.say("A true cause predicts which payments were lost. Is it those that hit a lock?")
    _account(terminal, "locks", "the export locks -> a save fails -> no row", "locked_ids")
    terminal.say("The log also has refused signatures. Those would hit names with an accent.")
    terminal.ruleout("observe --source production-logs -- ./check refusals")
    chain = "a name has an accent -> it is encoded anew -> the signature fails"
    _account(terminal, "accents", chain, "accented_ids", "--witness E3")
    terminal.say(
        "That is only a part. The clean-up of test orders deletes whatever has `test` in it."
    )
    terminal.ruleout("observe --source production-db -- ./check deleted_orders")
    chain = "an address has 'test' in it -> the clean-up matches -> the order is deleted"
    _account(terminal, "clean_up", chain, "staff_like_ids", "--witness E5")
    terminal.ruleout("accept")
    terminal.ruleout(f"report --html investigations/{_SALE_CASE}/report.html")


def _account(terminal: Terminal, name: str, chain: str, check: str, witness: str = "") -> None:
    start = f"account {name} {witness}".strip()
    terminal.ruleout(start, f'--chain "{chain} -> lost"', f"-- ./check {check}")
