"""The demo's last case: orders lost to two bugs at once, which are proved by accounting."""

from ruleout.demo import stage
from ruleout.demo.stage import BUGS, Bug
from ruleout.demo.terminal import Terminal

CASE = "sale-day"
_BUSY = Bug(("traffic.py",), "PAYMENTS = 600", "PAYMENTS = 1200")


def prove(terminal: Terminal) -> None:
    """The terminal's folder is a new one, in which the shop gets a busy day of its own."""
    stage.furnish_shop(terminal.folder, _BUSY, BUGS["bad_signature"], BUGS["eager_cleanup"])
    terminal.say(
        "Where the lost records can be listed, there is a shorter way, with no model. Another "
        f"build of the shop has had a sale: {stage.trade(terminal.folder)}."
    )
    terminal.show(f"$ cd {terminal.folder.name}", "bold")
    terminal.ruleout(
        f'open {CASE} --symptom "Payments never become orders"',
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
    terminal.ruleout(f"report --html investigations/{CASE}/report.html")


def _account(terminal: Terminal, name: str, chain: str, check: str, witness: str = "") -> None:
    start = f"account {name} {witness}".strip()
    terminal.ruleout(start, f'--chain "{chain} -> lost"', f"-- ./check {check}")
