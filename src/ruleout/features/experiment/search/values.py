"""A search among ordered values, such as releases. No file is switched."""

import re
import shlex
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import pairwise

from ruleout import limits
from ruleout.calls import Call
from ruleout.case.payloads.proofs import SwitchDetails
from ruleout.case.proofs.searches import Items, Search
from ruleout.casework.experiments.baseline import Baseline
from ruleout.casework.experiments.changes import Taken
from ruleout.casework.observing.probing import Prober
from ruleout.errors import BadInput
from ruleout.features.experiment.search.space import Bisecting, Lead
from ruleout.gate.rule import Step
from ruleout.running.sides import SideSetup
from ruleout.text import clip

VARIABLE = "RULEOUT_VALUE"


def values_in(given: Sequence[str]) -> list[str]:
    """Commas or lines part the values, so that a command's output can be passed whole."""
    values = [v for text in given for part in re.split("[,\n]", text) if (v := part.strip())]
    if not 2 <= len(values) <= limits.SEARCHED_COMMITS or "\0" in "".join(values):
        raise BadInput(
            f"--over takes 2 to {limits.SEARCHED_COMMITS:,} values, the good one first and the bad"
            " one last: --over 1.0,1.1,2.0"
        )
    if twice := [a for a, b in pairwise(sorted(values)) if a == b]:
        raise BadInput(f"--over has {clip(twice[0], 60)} twice. Give each value once.")
    return values


def with_setup(prober: Prober, change: SwitchDetails) -> Prober:
    """The probe, with the search's set-up before its own. On restoring, the value is the last."""
    steps = [f"(\n{step}\n)" for step in (change.get("value_setup"), prober.setup) if step]
    prober = copy(prober)
    if steps:
        last = f'[ -n "${VARIABLE}" ] || export {VARIABLE}={shlex.quote(change["last_value"])}'
        prober.setup = f"{last}\n{' && '.join(steps)}"
    return prober


def setup_at(value: str) -> SideSetup:
    return SideSetup(None, {VARIABLE: value})


class Values(Bisecting):
    kind = "values"

    def __init__(self, prober: Prober, baseline: Baseline, values: list[str], setup: str | None):
        self._change: SwitchDetails = {"last_value": values[-1]}
        if setup:
            self._change["value_setup"] = setup
        parents = {after: [before] for before, after in pairwise(values)}
        super().__init__(with_setup(prober, self._change), baseline, values[0], parents)
        self.identity = [values, setup]

    def setup(self, trial: Items) -> SideSetup:
        return setup_at(self.points[trial[0]])

    def label(self, item: int) -> str:
        return self.points[item]

    def name(self, found: Items) -> str:
        return f"{'up_to' if found[1:] else 'value'}_{self.points[found[-1]]}"

    def leads(self, search: Search) -> Iterator[Lead]:
        if pair := self.pair(search):
            yield Lead(Taken({"culprit": pair[0], "before": pair[1], **self._change}, ["value"]))

    def remedy(self, ending: str, again: Call) -> Step:
        why = {
            "good-shows": f"start earlier; and see that the set-up or the probe uses ${VARIABLE}",
            "bad-is-clean": "the good value comes first, and the bad one last",
        }.get(ending, "mend the set-up, or leave out the values at which the probe cannot run")
        return Step(again.plus(over="A,B,C"), why)
