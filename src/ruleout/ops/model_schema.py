"""The model format, described for editors."""

from typing import Any, NamedTuple

from ruleout.ops.project import Project


class ModelSchema(NamedTuple):
    schema: dict[str, Any]


def schema(project: Project) -> ModelSchema:
    """Print the JSON Schema of model files.

    Save it beside a model and start the model with `#:schema ./model.schema.json`: editors with
    TOML support then complete and check its keys.
    """
    from ruleout.modelfile.schema import model_schema

    return ModelSchema(model_schema())
