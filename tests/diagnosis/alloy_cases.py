"""The same problem for Alloy as for the other back ends, and the guard for tests that need it."""

import tomllib

from ruleout.solvers.alloy import jar as alloy_jar
from ruleout.solvers.alloy import java
from ruleout.solvers.alloy.binding import hypothesis_predicate, outcome_predicate
from tests.support import require

ALLOY_FILE = "model.als"
# No SAT solver finishes this. Ordering both signatures keeps Alloy from using their symmetry.
PIGEONS = """
open util/ordering[Pigeon]
open util/ordering[Hole]
sig Pigeon { hole: one Hole }
sig Hole {}
run Scope { all disj a, b: Pigeon | a.hole != b.hole } for exactly 20 Pigeon, exactly 19 Hole
"""


def require_alloy():
    require(alloy_jar.find_jar([]), "Alloy (run `ruleout doctor --install alloy`)")
    require(next(java.runtimes([]), None), "Java 17 or later")


def as_alloy(table_model_toml: str) -> tuple[str, str]:
    """TOML and Alloy text for a table of predictions.

    Hypotheses and outcomes become predicates over one Alloy world. The predictions stay in the
    TOML, where the back end turns them into Alloy, so that a rejection names the same rules.
    """
    model = tomllib.loads(table_model_toml)
    lines = []
    for number, name in enumerate(model.get("hypotheses", {})):
        lines.append(f"lone sig Cause{number} {{}}")
        lines.append(f"pred {hypothesis_predicate(name)} {{ some Cause{number} }}")
    for number, (name, check) in enumerate(model.get("checks", {}).items()):
        lines.append(f"abstract one sig Check{number} {{}}")
        for place, outcome in enumerate(check["outcomes"]):
            lines.append(f"lone sig Check{number}_{place} extends Check{number} {{}}")
            lines.append(
                f"pred {outcome_predicate(name, outcome)} {{ some Check{number}_{place} }}"
            )
    lines.append("run Scope {} for 1")
    return f'alloy = "{ALLOY_FILE}"\n{table_model_toml}', "\n".join(lines) + "\n"
