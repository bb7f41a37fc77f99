"""`run --dry-run` as text."""

from ruleout.ops.running import DryRun
from ruleout.text import listed
from ruleout.views.paint import Paint


def run(result: DryRun, paint: Paint) -> str:
    trust = "" if result.trusted else " --trust   (the command was recorded elsewhere)"
    return (
        f"{paint(result.check, 'bold')} would run: {result.command}\n"
        f"source: {result.source}; outcomes: {listed(result.outcomes)}\n"
        f"next: ruleout run {result.check}{trust}"
    )
