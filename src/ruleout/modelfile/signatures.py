"""A check's outcomes in the form that goes into its signature. This is stored format.

An observation counts only while its check keeps the signature that it had at the time, and
`verify` computes each signature again from the model's text. A model that an earlier ruleout read
must therefore give the same form for ever, and anything new appears only where a model uses it:

    many = { number = ">= 96" }          ["many", null, ">= 96", null, null]
    a later field, not at its default    ["many", null, [">= 96", {"field": 1}], null, null]
    a later kind of matcher              ["many", null, null, null, null, {"kind": 1}]
    a key of the check on how to read    one more item after the outcomes: {"stderr": "read"}
"""

from typing import Any

from ruleout.modelfile.matchers import Matcher
from ruleout.modelfile.spec import CheckSpec, OutcomeSpec

# These have a place in every outcome's form, used or not. Never add to them.
_PLACED = ("match", "number", "exit")


def outcome_forms(check: CheckSpec) -> list[Any]:
    """In order of name, so that reordering the file changes no signature."""
    forms = [_outcome_form(check.outcomes[name]) for name in sorted(check.outcomes)]
    keys = {"extract": check.extract and list(check.extract), "stderr": check.stderr}
    stated = {key: value for key, value in keys.items() if value}
    return [*forms, stated] if stated else forms


def _outcome_form(outcome: OutcomeSpec) -> list[Any]:
    forms = {key: _matcher_form(matcher) for key, matcher in outcome.matchers.items()}
    placed = [outcome.name, *(forms.get(key) for key in _PLACED), outcome.when]
    later = {key: form for key, form in forms.items() if key not in _PLACED}
    return [*placed, later] if later else placed


def _matcher_form(matcher: Matcher) -> Any:
    (_, first), *others = matcher._asdict().items()
    stated = {name: value for name, value in others if value != matcher._field_defaults[name]}
    return [first, stated] if stated else first
