"""Every operation, named without being imported, so that `--help` stays fast."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple


class Op(NamedTuple):
    name: str
    target: str  # `module:function` under ops, and under views for its text
    summary: str
    example: str
    on_case: bool = True  # it takes `--case`

    def function(self) -> Callable[..., Any]:
        module, name = self.target.split(":")
        found: Callable[..., Any] = getattr(import_module(f"ruleout.ops.{module}"), name)
        return found


GROUPS: dict[str, tuple[Op, ...]] = {
    "Investigate": (
        Op(
            "open",
            "opening:open_case",
            "Open a case for a symptom.",
            'webhook-drops --symptom "2% of webhooks never become orders"',
            on_case=False,
        ),
        Op(
            "scope",
            "opening:scope",
            "Say where the symptom can be seen today.",
            '--layer db-row --query "./lost-count.sh"',
        ),
        Op(
            "observe",
            "observing:observe",
            "Record one piece of evidence.",
            "--for symptom --source production-db -- ./lost-count.sh",
        ),
        Op(
            "model",
            "modelling:model",
            "Lint, solve and record a model. With no file, write a starter.",
            "investigations/webhook-drops/model.toml",
        ),
        Op("run", "running:run", "Run a check and solve again.", "queue_depth"),
        Op(
            "review",
            "concluding:review",
            "Take the last look before accepting.",
            '--alternative "the provider under-reports" --class caching="no cache on this path"',
        ),
        Op("accept", "concluding:accept", "Accept the cause, if the record supports it.", ""),
        Op(
            "close",
            "concluding:close",
            "End the case without a verdict.",
            '--inconclusive "the logs of that night are gone"',
        ),
    ),
    "Look": (
        Op("status", "reading:status", "Show the whole case in brief.", "--json"),
        Op("next", "reading:next_steps", "Rank the next steps.", "--plan"),
        Op("show", "showing:show", "Show one record or hypothesis, and why it stands.", "E3"),
        Op("log", "showing:log", "Show the timeline.", "--last 20"),
        Op("matrix", "showing:matrix", "Show hypotheses against checks.", ""),
        Op("audit", "auditing:audit", "Decide every condition.", "--strict"),
        Op("list", "finding:list_cases", "List all cases.", "", on_case=False),
        Op(
            "search",
            "finding:search",
            "Find text across cases, with each case's cause.",
            '"connection refused"',
            on_case=False,
        ),
        Op("report", "publishing:report", "Write the postmortem.", "--html report.html"),
        Op("materialize", "publishing:materialize", "Rewrite the Markdown views.", "docs/case"),
    ),
    "Revise": (
        Op(
            "taint",
            "revising:taint",
            "Withdraw a record or a source, and undo what rested on it.",
            'E3 --reason "the replica was an hour behind"',
        ),
        Op(
            "change",
            "revising:change",
            "Ask leave to intervene, or record a change that happened.",
            '"raise the queue cap" --kind fix --evidence E4',
        ),
        Op(
            "note",
            "opening:note",
            "Add to the narrative, the doubts or the next steps.",
            '"The drops began with the March deploy" --next "alert on queue depth"',
        ),
        Op("kind", "opening:kind", "Switch a case kind on or off.", "transport --off"),
        Op("use", "opening:use", "Make a case the current one.", "webhook-drops", on_case=False),
        Op(
            "waive",
            "excepting:waive",
            "Waive a condition's present findings, with a reason.",
            'TC34 --reason "the pager came first"',
        ),
    ),
    "By hand": (
        Op(
            "skip-model",
            "excepting:skip_model",
            "Propose to skip the model, then record the user's reply.",
            '--would-check "two rivals, one log" --may-miss "causes acting together"',
        ),
        Op(
            "assume",
            "stating:assume",
            "State an assumption.",
            'build --claim "production runs this commit" --falsifier "/version differs"',
        ),
        Op(
            "hypothesis",
            "stating:hypothesis",
            "State or amend a hypothesis.",
            'full_queue --chain "a burst -> the queue fills -> events drop -> no order"'
            ' --falsifier "the queue never filled"',
        ),
        Op(
            "mark",
            "stating:mark",
            "Set a hypothesis's status.",
            "old_worker rejected --evidence E2",
        ),
    ),
    "Ledger": (
        Op("verify", "verifying:verify", "Verify the store, or a bundle.", "case.jsonl"),
        Op("seal", "sealing:seal", "Sign the case's records as they stand.", ""),
        Op("export", "sealing:export", "Write the case as one bundle.", "case.jsonl"),
        Op(
            "import",
            "importing:import_",
            "Take in a bundle, another store or checkpoint files.",
            "~/.hashharness/hashharness.sqlite",
            on_case=False,
        ),
        Op(
            "redact",
            "redacting:redact",
            "Erase a record's text, keeping its hashes.",
            'E3 --reason "it held a customer\'s address"',
        ),
        Op(
            "record",
            "raw:record",
            "Write one raw record.",
            'evidence --work-package-id drops --title "Lost count" --text "96 lost"',
            on_case=False,
        ),
        Op(
            "token",
            "tokens:token",
            "Make, list or revoke a server's tokens.",
            "ci --read-only",
            on_case=False,
        ),
    ),
    "Tools": (
        Op(
            "solve",
            "solving:solve",
            "Solve a model alone, with no case and no store.",
            "model.toml --given queue_depth=full",
            on_case=False,
        ),
        Op(
            "schema",
            "model_schema:schema",
            "Print the JSON Schema of model files, for editors.",
            "> model.schema.json",
            on_case=False,
        ),
        Op(
            "workspace",
            "workspace:workspace",
            "List untracked and ignored files.",
            "src --source-only",
            on_case=False,
        ),
        Op(
            "doctor",
            "doctor:doctor",
            "Show what is installed and what was tried.",
            "--install alloy",
            on_case=False,
        ),
    ),
}
OPS = {op.name: op for group in GROUPS.values() for op in group}
