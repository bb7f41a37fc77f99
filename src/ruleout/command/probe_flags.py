"""The flags that define a probe, which `open` and `observe` share. All of them run commands."""

from typing import Annotated

from ruleout.case.measures import MEASURES
from ruleout.command.arguments import Arg

Match = Annotated[
    str | None, Arg("The symptom is this pattern in the output", metavar="RE", local=True)
]
Number = Annotated[
    str | None, Arg('The symptom is a number such as "> 0"', metavar="CMP", local=True)
]
Extract = Annotated[
    str | None,
    Arg("Where that number is: in JSON, or { match = 'RE' }", metavar="JMESPATH", local=True),
]
Seconds = Annotated[
    str | None, Arg('The symptom is a wall time such as "> 2"', metavar="CMP", local=True)
]
Exit = Annotated[
    int | None, Arg("The symptom is this exit code; 124 is a hang", metavar="CODE", local=True)
]
Lists = Annotated[bool, Arg("The command lists the occurrences, one id a line", local=True)]
Setup = Annotated[
    str | None, Arg("Builds or restarts, before the probe runs", metavar="COMMAND", local=True)
]
Junit = Annotated[
    str | None,
    Arg("The JUnit XML that it writes: a file, folder or glob", metavar="PATH", local=True),
]
Suite = Annotated[
    str | None, Arg("More tests, which a fix must not break", metavar="COMMAND", local=True)
]
Since = Annotated[
    str | None,
    Arg("Run the probe with the edits since this commit taken out", metavar="REV", local=True),
]
Budget = Annotated[
    float | None, Arg("The time for all runs, 90 by default", metavar="SECONDS", local=True)
]
Sql = Annotated[
    str | None,
    Arg("List the ids with a query on local CSV, JSON or Parquet", metavar="QUERY", local=True),
]
Measure = Annotated[
    str | None,
    Arg("The symptom is a slowdown: compare this", choices=tuple(MEASURES), local=True),
]
