"""What `assume`, `hypothesis` and `mark` share."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from ruleout.case.state import State
from ruleout.casework import inputs
from ruleout.commands.arguments import Arg
from ruleout.errors import Refused
from ruleout.gate.remedies import edit_model
from ruleout.gate.rule import advice
from ruleout.project import Project

Cited = Annotated[Sequence[str], Arg("The evidence that it rests on", metavar="ID", spread=True)]


def stated_prose(project: Project, **given: str | None) -> dict[str, str]:
    return {key: inputs.prose(project, text, f"--{key}") for key, text in given.items() if text}


def content_from(facts: Mapping[str, object], *keys: str) -> str:
    return "; ".join(f"{key}: {facts[key]}" for key in keys if key in facts)


def in_the_model(state: State, name: str) -> Refused:
    remedy = edit_model(state, f"change {name} there")
    return Refused(f"{name} is in the model.", code="modelled", remedy=advice(remedy))
