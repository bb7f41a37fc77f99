"""The model schema as text."""

import json

from ruleout.ops.model_schema import ModelSchema
from ruleout.views.paint import Paint


def schema(result: ModelSchema, paint: Paint) -> str:
    return json.dumps(result.schema, indent=2)
