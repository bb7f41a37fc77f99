"""The model format, described for editors."""

import json
from typing import Any, NamedTuple

from ruleout.command.paint import Paint
from ruleout.project import Project


class ModelSchema(NamedTuple):
    schema: dict[str, Any]


def schema(project: Project) -> ModelSchema:
    """Print the JSON Schema of model files.

    Save it beside a model and start the model with `#:schema ./model.schema.json`: editors with
    TOML support then complete and check its keys.
    """
    from ruleout.modelfile.schema import model_schema

    return ModelSchema(model_schema())


def render(result: ModelSchema, paint: Paint) -> str:
    return json.dumps(result.schema, indent=2)
