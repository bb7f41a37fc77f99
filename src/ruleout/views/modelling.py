"""The starter model as text."""

from ruleout.ops.modelling import Starter
from ruleout.rules.remedies import model_command
from ruleout.views.paint import Paint


def model(result: Starter, paint: Paint) -> str:
    if result.path is None:
        return f"A starter. Fill it in, and pass it back as the model's text.\n\n{result.text}"
    did = "Wrote a starter to" if result.written else "There is already a model at"
    command = model_command(result.path)
    return f"{did} {result.path}\n{paint('next:', 'bold')} {command}   (first fill it in)"
