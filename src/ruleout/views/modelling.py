"""The starter model and the model schema as text."""

import json
import shlex

from ruleout.ops.modelling import ModelSchema, Starter
from ruleout.views.paint import Paint


def model(result: Starter, paint: Paint) -> str:
    if result.path is None:
        return f"A starter. Fill it in, and pass it back as the model's text.\n\n{result.text}"
    did = "Wrote a starter to" if result.written else "There is already a model at"
    command = f"ruleout model {shlex.quote(result.path)}"
    return f"{did} {result.path}\n{paint('next:', 'bold')} {command}   (first fill it in)"


def schema(result: ModelSchema, paint: Paint) -> str:
    return json.dumps(result.schema, indent=2)
