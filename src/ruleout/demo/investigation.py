"""The investigation. It is never told which bug was planted."""

from ruleout.demo.terminal import Terminal
from ruleout.features.inspect.show import show
from ruleout.features.inspect.status import status
from ruleout.project import Project

CASE = "lost-orders"
MARKDOWN = f"investigations/{CASE}/investigation-report.md"
HTML = f"investigations/{CASE}/report.html"

_FIXES = {
    "id_collision": "Declare handled.payment as TEXT: SQLite treats a STRING column as numeric",
    "lock_timeout": "Answer 503 when the order was not saved, so that the provider tries again",
    "never_sent": "Send the provider the ids that its outbox skipped",
    "bad_signature": "Check the signature against the bytes that were received",
    "stale_catalogue": "Reload the catalogue when a product is unknown",
    "eager_cleanup": "Make the clean-up match test addresses exactly",
    "old_build": "Deploy the current build",
}


def investigate(terminal: Terminal) -> str:
    """Returns the cause that was accepted."""
    _confirm(terminal)
    store = terminal.folder.absolute() / ".ruleout" / "ledger.db"
    with Project(terminal.folder, store=store, case=CASE) as project:
        _eliminate(terminal, project)
        return _conclude(terminal, project)


def _confirm(terminal: Terminal) -> None:
    terminal.say("Customers say that they paid and got nothing. First, see it in production.")
    terminal.ruleout(
        f'open {CASE} --symptom "About 1% of payments never become orders"',
        '--where "the payment webhook" --not "the other 99%" --severity business-critical',
    )
    terminal.ruleout('scope --layer db-row --query "./check lost"')
    terminal.ruleout("observe --for symptom --source production-db -- ./check lost")
    terminal.say("Is there anything in the log?")
    terminal.ruleout("observe --source production-logs -- ./check errors")


def _eliminate(terminal: Terminal, project: Project) -> None:
    terminal.say(
        "Orders are missing, and the log says NOT SAVED. That looks like the answer. But other "
        "faults would lose orders too, so model.toml lists seven, each with what it predicts."
    )
    terminal.ruleout("model model.toml")
    terminal.say("Why not blame the locks, and go home?")
    terminal.ruleout("accept lock_timeout", expect=1)
    terminal.say("So test it: the assumption first, then the obvious suspect.")
    terminal.ruleout("run")
    terminal.ruleout("run lost_in_errors")
    cleared = status(project).hypotheses["lock_timeout"] == "rejected"
    terminal.say(
        ("The errors are real, and innocent: those are other payments. " if cleared else "")
        + "From here the solver picks each check, by how much it can tell."
    )
    tried = set()
    while (step := status(project).next[0]).startswith("ruleout run"):
        if step in tried:
            raise terminal.stopped(f"`{step}` gave no outcome")
        tried.add(step)
        terminal.ruleout("run")
    terminal.say("Every prediction, beside what was seen.")
    terminal.ruleout("matrix")


def _conclude(terminal: Terminal, project: Project) -> str:
    left = [name for names in status(project).candidates for name in names]
    if len(left) != 1:
        raise terminal.stopped("the checks did not leave a single cause")
    [cause] = left
    survivor = show(project, cause).fields
    terminal.say(
        f"{cause} is left, and it passed a check that could have refuted it. "
        f"So: {survivor['chain']}."
    )
    terminal.say("The last look: what else could it be?")
    terminal.ruleout(
        "review",
        '--alternative "The orders exist under other ids. No: E1 counts too few orders in all"',
        '--class lifecycle="The log shows one start, and no restart"',
        '--class partial-observability="E1 compares the whole statement with the whole table"',
        '--rest "One shop in one file, with no settings, build step or migrations"',
    )
    terminal.ruleout(
        f'note --next "{_FIXES[cause]}"', '--next "Place the missing orders, which E1 lists"'
    )
    terminal.ruleout("accept")
    terminal.ruleout(f"report --html {HTML}")
    return cause
