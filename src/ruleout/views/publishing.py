"""`report` and `materialize` as text."""

from ruleout.ops.publishing import Materialized, Report
from ruleout.views.paint import Paint


def report(result: Report, paint: Paint) -> str:
    said = f"Wrote {result.html} ({result.verdict})" if result.html else result.text.rstrip("\n")
    return "\n\n".join([said, *(paint(problem, "warn") for problem in result.problems)])


def materialize(result: Materialized, paint: Paint) -> str:
    return f"Wrote {', '.join(result.files)} in {result.folder} ({result.verdict})"
