"""`review`: the last look at what else it could be."""

from collections.abc import Sequence
from typing import Annotated

from ruleout.case import events
from ruleout.case.payloads import Reviewed, ReviewedDetails
from ruleout.case.vocabulary import CLASSES
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.pending import Pending, hypothesis_event
from ruleout.casework.writing import Receipt, commit
from ruleout.command.arguments import Arg, Text
from ruleout.errors import BadInput
from ruleout.gate.conditions.conduct import uncovered_classes
from ruleout.project import Project
from ruleout.text import clip


def review(
    project: Project,
    *,
    alternative: Annotated[
        Text, Arg("Another mechanism that you weighed, and why not", metavar="TEXT")
    ] = None,
    class_: Annotated[
        Sequence[str],
        Arg(f"Why these need no hypothesis: {', '.join(CLASSES)}", "class", "CLASS,...=TEXT"),
    ] = (),
    equivalence: Annotated[
        Text, Arg("By hand: how the survivors' predictions differ", metavar="TEXT")
    ] = None,
    rest: Annotated[
        Text, Arg("One reason for all the classes that nothing covers yet", metavar="TEXT")
    ] = None,
) -> Receipt:
    """Before accepting, say what else it could be, and why it is not. Calls add up.

    The classes that `--rest` covers are shown as dismissed together.
    """
    if not (alternative or class_ or equivalence or rest):
        raise BadInput("the review is empty. Give --alternative, --rest, --class or --equivalence.")
    reasons = {}
    for given in class_:
        names, equals, why = given.partition("=")
        if not equals or not names.strip():
            raise BadInput(f'--class {clip(given, 60)} needs a reason: --class CLASS="why not".')
        for name in inputs.split([names]):
            reasons[inputs.one_of(name, CLASSES, "class")] = inputs.prose(project, why, "--class")
    given_texts = {"alternative": alternative, "equivalence": equivalence, "rest": rest}
    said = {
        key: inputs.prose(project, text, f"--{key}") for key, text in given_texts.items() if text
    }

    def build(case: Case) -> Pending:
        state = case.state
        facts: Reviewed = {"classes": list(reasons)}
        details: ReviewedDetails = {}
        for key in ("alternative", "equivalence"):
            if key in said:
                facts[key], details[key] = True, said[key]
        details["classes"] = reasons
        if rest and (left := [name for name in uncovered_classes(state) if name not in reasons]):
            facts["classes"] += left
            facts["together"], details["rest"] = left, said["rest"]
        is_comparison = equivalence and not alternative
        event = "equivalence-checked" if is_comparison else "alternative-considered"
        reviewed = events.REVIEWED(facts, details)
        pending = hypothesis_event(state, reviewed, "Review", {"event": event})
        content = "; ".join(f"{key}: {text}" for key, text in said.items())
        return pending._replace(content=content)

    written = commit(load_to_write(project), build)
    covered = len(CLASSES) - len(uncovered_classes(written.case.state))
    summary = f"reviewed: {covered} of {len(CLASSES)} cause classes are covered"
    if together := written.entry.facts.get("together"):
        return written.receipt(summary, f"Dismissed together: {', '.join(together)}.")
    return written.receipt(summary)
