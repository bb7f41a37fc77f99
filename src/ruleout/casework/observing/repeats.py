"""Repeating a check until a lucky streak is unlikely."""

from collections import Counter
from collections.abc import Iterable

from ruleout.casework.observing.gathering import Gathered
from ruleout.text import counted


def agreed(runs: Iterable[Gathered], earlier: Counter[str], needed: int) -> Gathered:
    """The last run, with the counts of all. It keeps its outcome only if enough runs agree."""
    shown: Counter[str] = Counter()
    doubted = None
    for got in runs:
        if got.outcome is None:
            break
        shown[got.outcome] += 1
        doubted = got if got.facts.get("doubtful") else doubted
        if len(earlier + shown) > 1:
            break
    if not shown:
        return got
    every = earlier + shown
    got = (doubted or got) if got.outcome else got
    got = got._replace(facts=got.facts | {"shown": dict(shown)})
    if len(every) > 1:
        counts = ", ".join(f"{outcome} in {count}" for outcome, count in every.most_common())
        problem = f"its runs disagree ({counts}), so it is as flaky as the symptom."
    elif got.outcome and every.total() < needed:
        problem = (
            f"the time ran out after {counted(every.total(), 'run')} that showed {got.outcome}."
            f" The symptom is flaky, so it takes {needed} to tell that from luck."
        )
    else:
        return got
    return got._replace(outcome=None, problem=problem)
