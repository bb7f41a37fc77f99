"""Every command, named without being imported, so that `--help` stays fast.

A new command is a module in one feature's folder, and a row here. The function's signature gives
its flags, its MCP schema, its completion and its page in the manual.
"""

from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

from ruleout.quick_typing import NamedTuple


class Op(NamedTuple):
    name: str
    feature: str  # the folder under `features` that holds the module of this name
    summary: str
    example: str
    tool: str = ""  # the MCP tool that offers it. One that runs commands must have none
    python: str = ""  # its function, here and in `ruleout`, if that is not named like the module
    on_case: bool = True  # it takes `--case`

    @property
    def stem(self) -> str:
        return f"{self.name}_" if self.name in ("import", "try") else self.name.replace("-", "_")

    @property
    def export(self) -> str:
        return self.python or self.stem

    def module(self) -> ModuleType:
        return import_module(f"ruleout.features.{self.feature}.{self.stem}")

    def function(self) -> Callable[..., Any]:
        found: Callable[..., Any] = getattr(self.module(), self.export)
        return found


GROUPS: dict[str, tuple[Op, ...]] = {
    "Most cases need only these": (
        Op(
            "prove",
            "prove",
            "With no case, show that a test fails without a fix, and that nothing breaks.",
            "--since origin/main --summary summary.md -- pytest -q",
            on_case=False,
        ),
        Op(
            "open",
            "cases",
            "Open a case, and show its symptom with a command.",
            'doubled --symptom "The takings double, now and then" -- pytest -q -k till',
            tool="open",
            python="open_case",
            on_case=False,
        ),
        Op(
            "try",
            "experiment",
            "Switch a cause off and on, and see whether the symptom follows.",
            'set_order --edits --chain "a resend -> another order -> a new digest -> paid twice"',
        ),
        Op(
            "account",
            "accounting",
            "List the ids that a cause would hit, and match them with those that were.",
            'full_queue --chain "a burst -> the queue fills -> a drop -> no order" -- ./dropped.sh',
        ),
        Op("accept", "cases", "Accept the cause, if the record supports it.", "", tool="accept"),
        Op(
            "recheck",
            "recheck",
            "Repeat a committed case's proof: the symptom is gone, and returns without the fix.",
            "--changed origin/main --summary summary.md --trust",
            on_case=False,
        ),
        Op("status", "inspect", "Show the whole case in brief.", "--json", tool="status"),
    ),
    "With no hypothesis": (
        Op(
            "bisect",
            "experiment",
            "Find the commit or the release that brought the symptom, and prove it.",
            "--good v2.3 --keep tests/test_totals.py",
        ),
        Op(
            "shrink",
            "experiment",
            "Find the lines that the symptom needs, or the edits that a fix needs.",
            "ci.env --out least.env",
        ),
    ),
    "Rule out rivals": (
        Op(
            "scope",
            "cases",
            "Say where the symptom can be seen today.",
            '--layer db-row --query "./lost-count.sh"',
            tool="scope",
        ),
        Op(
            "observe",
            "evidence",
            "Record one piece of evidence.",
            "--for symptom --source production-db -- ./lost-count.sh",
            tool="observe",
        ),
        Op(
            "model",
            "elimination",
            "Lint, solve and record a model. With no file, write a starter.",
            "investigations/webhook-drops/model.toml",
            tool="model",
        ),
        Op("run", "evidence", "Run a check and solve again.", "queue_depth"),
        Op(
            "review",
            "cases",
            "Before accepting, say what else it could be, and why not.",
            '--alternative "the provider under-reports" --rest "none is on this path"',
            tool="review",
        ),
    ),
    "Look": (
        Op("next", "inspect", "Rank the next steps.", "--plan", tool="status", python="next_steps"),
        Op(
            "show",
            "inspect",
            "Show one record or hypothesis, and the reason for its status.",
            "E3",
            tool="status",
        ),
        Op("log", "inspect", "Show the timeline.", "--last 20", tool="status"),
        Op("matrix", "inspect", "Show hypotheses against checks.", "", tool="status"),
        Op("audit", "inspect", "Decide every condition.", "--strict", tool="status"),
        Op(
            "list",
            "inspect",
            "List all cases.",
            "",
            tool="status",
            python="list_cases",
            on_case=False,
        ),
        Op(
            "search",
            "inspect",
            "Find text across cases, with each case's cause.",
            '"connection refused"',
            tool="status",
            on_case=False,
        ),
        Op("report", "inspect", "Write the postmortem.", "--html report.html", tool="status"),
        Op("materialize", "inspect", "Rewrite the Markdown views.", "docs/case"),
    ),
    "Revise": (
        Op(
            "close",
            "cases",
            "End the case without a verdict.",
            '--inconclusive "the logs of that night are gone"',
            tool="accept",
        ),
        Op(
            "taint",
            "cases",
            "Withdraw a record or a source, and undo what rested on it.",
            'E3 --reason "the replica was an hour behind"',
            tool="taint",
        ),
        Op(
            "change",
            "cases",
            "Ask before you change the system, or record a change that happened.",
            '"raise the queue cap" --kind fix --evidence E4',
            tool="change",
        ),
        Op(
            "note",
            "cases",
            "Add to the narrative, the doubts or the next steps.",
            '"The drops began with the March deploy" --next "alert on queue depth"',
            tool="review",
        ),
        Op("kind", "cases", "Switch a case kind on or off.", "transport --off", tool="scope"),
        Op("use", "inspect", "Make a case the current one.", "webhook-drops", on_case=False),
        Op(
            "waive",
            "cases",
            "Waive a condition's present findings, with a reason.",
            'change-had-leave --reason "the pager came first"',
            tool="review",
        ),
    ),
    "By hand": (
        Op(
            "skip-model",
            "elimination",
            "Propose to skip the model, then record the user's reply.",
            '--would-check "two rivals, one log" --may-miss "causes acting together"',
            tool="hypothesis",
        ),
        Op(
            "assume",
            "elimination",
            "State an assumption.",
            'build --claim "production runs this commit" --falsifier "/version differs"',
            tool="hypothesis",
        ),
        Op(
            "hypothesis",
            "elimination",
            "State or amend a hypothesis.",
            'full_queue --chain "a burst -> the queue fills -> events drop -> no order"'
            ' --falsifier "the queue never filled"',
            tool="hypothesis",
        ),
        Op(
            "mark",
            "elimination",
            "Set a hypothesis's status.",
            "old_worker rejected --evidence E2",
            tool="hypothesis",
        ),
    ),
    "Ledger": (
        Op("verify", "archive", "Verify the store, or a bundle.", "case.jsonl"),
        Op("seal", "archive", "Sign the case's records so far.", ""),
        Op("export", "archive", "Write the case as one bundle.", "case.jsonl"),
        Op(
            "import",
            "archive",
            "Take in a bundle, another store or checkpoint files.",
            "~/.hashharness/hashharness.sqlite",
            on_case=False,
        ),
        Op(
            "redact",
            "archive",
            "Erase a record's text, keeping its hashes.",
            'E3 --reason "it held a customer\'s address"',
        ),
        Op(
            "record",
            "hashharness",
            "Write one raw record.",
            'evidence --work-package-id drops --title "Lost count" --text "96 lost"',
            on_case=False,
        ),
        Op(
            "token",
            "admin",
            "Make, list or revoke a server's tokens.",
            "ci --read-only",
            on_case=False,
        ),
    ),
    "Tools": (
        Op(
            "solve",
            "elimination",
            "Solve a model alone, with no case and no store.",
            "model.toml --given queue_depth=full",
            on_case=False,
        ),
        Op(
            "schema",
            "elimination",
            "Print the JSON Schema of model files, for editors.",
            "> model.schema.json",
            on_case=False,
        ),
        Op(
            "workspace",
            "evidence",
            "List untracked and ignored files.",
            "src --source-only",
            on_case=False,
        ),
        Op(
            "doctor",
            "admin",
            "Show what is installed and what was tried.",
            "--install alloy",
            on_case=False,
        ),
    ),
}
OPS = {op.name: op for group in GROUPS.values() for op in group}
