"""The flags that define a probe, which `open` and `observe` share. All of them run commands."""

from typing import Annotated

from ruleout.case.measures import MEASURES
from ruleout.command.arguments import Arg, Text


def _flag(about: str, metavar: str = "", choices: tuple[str, ...] = ()) -> Arg:
    return Arg(about, metavar=metavar, choices=choices, local=True)


Match = Annotated[Text, _flag("The symptom is this pattern in the output", "RE")]
Number = Annotated[Text, _flag('The symptom is a number such as "> 0"', "CMP")]
Extract = Annotated[Text, _flag("Where that number is: in JSON, or { match = 'RE' }", "JMESPATH")]
Seconds = Annotated[Text, _flag('The symptom is a wall time such as "> 2"', "CMP")]
Exit = Annotated[int | None, _flag("The symptom is this exit code; 124 is a hang", "CODE")]
Lists = Annotated[bool, _flag("The command lists the occurrences, one id a line")]
Setup = Annotated[Text, _flag("Builds or restarts, before the probe runs", "COMMAND")]
Junit = Annotated[Text, _flag("The JUnit XML that it writes: a file, folder or glob", "PATH")]
Suite = Annotated[Text, _flag("More tests, which a fix must not break", "COMMAND")]
Since = Annotated[Text, _flag("Run the probe with the edits since this commit taken out", "REV")]
Budget = Annotated[float | None, _flag("The time for all runs, 90 by default", "SECONDS")]
Sql = Annotated[Text, _flag("List the ids with a query on local CSV, JSON or Parquet", "QUERY")]
Measure = Annotated[Text, _flag("The symptom is a slowdown: compare this", choices=tuple(MEASURES))]
