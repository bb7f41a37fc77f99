"""How long, and how often, a probe may run."""

import math

from ruleout.errors import BadInput


def checked_seconds(value: float, what: str) -> float:
    if not (math.isfinite(value) and 0 < value <= 86400):
        raise BadInput(f"{what} is {value}. Give a number of seconds above 0, and within a day.")
    return value
