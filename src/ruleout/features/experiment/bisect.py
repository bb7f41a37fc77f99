"""`bisect`: find the commit or the value with which the symptom came."""

from collections.abc import Sequence
from typing import Annotated

from ruleout import limits
from ruleout.calls import call
from ruleout.casework.cases import load_to_write
from ruleout.casework.experiments.baseline import baseline_for
from ruleout.command.arguments import Arg, Text
from ruleout.command.probe_flags import Measure
from ruleout.errors import BadInput
from ruleout.features.experiment import found
from ruleout.features.experiment.amending import amended
from ruleout.features.experiment.found import Found, in_tree, render, several
from ruleout.features.experiment.search.commits import Commits
from ruleout.features.experiment.search.space import Bisecting
from ruleout.features.experiment.search.values import Values, values_in
from ruleout.project import Project, mask, shown
from ruleout.running.budget import Budget
from ruleout.worktree.errors import EditedMeanwhile, InTheWay

__all__ = ["bisect", "render"]


def bisect(
    project: Project,
    *,
    good: Annotated[Text, Arg("A commit without the symptom", metavar="REV")] = None,
    bad: Annotated[Text, Arg("A commit with it. The default is HEAD", metavar="REV")] = None,
    keep: found.Keep = (),
    over: Annotated[
        Sequence[str],
        Arg("Values from good to bad, each given as $RULEOUT_VALUE", metavar="A,B,C", spread=True),
    ] = (),
    setup: Annotated[Text, Arg("With --over: what installs a value", metavar="CMD")] = None,
    measure: Measure = None,
    as_: found.Name = None,
    budget: found.Seconds = limits.EXPERIMENT_SECONDS,
    runs: found.Runs = None,
    trust: found.Trust = False,
) -> Found:
    """Find the commit or the value that brought the symptom, and prove it by experiment.

    The symptom may be flaky, and some commits broken. Files are switched in place, and end as
    they began; HEAD never moves. The exit code is 0 once the experiment confirms the answer.
    """
    allowed = Budget.from_flags(budget, runs)
    if bool(good) == bool(over):
        raise BadInput("give either --good REV, to search commits, or --over A,B,C.")
    if over and (bad or keep):
        raise BadInput(
            "--bad and --keep go with --good. With --over, the last value is the bad one."
        )
    values = values_in(several(over)) if over else []
    case = amended(load_to_write(project), trust, None, measure)
    name = found.name_in(case, as_)
    again = call(
        "bisect",
        good=good,
        bad=bad,
        keep=several(keep),
        over=",".join(values),
        setup=setup,
        as_=name,
    )
    prober, baseline = baseline_for(case, trust, again)
    space: Bisecting
    if good and setup:
        remedy = call("observe", again=baseline.observation.label, setup=setup)
        raise BadInput("--setup goes with --over. Give a build to the probe.", remedy=remedy)
    try:
        if good:
            space = Commits(prober.exact(), baseline, good, bad or "HEAD", in_tree(project, keep))
        else:
            space = Values(prober.exact(), baseline, values, setup)
        search, result = found.pursue(case, prober, space, again, name, allowed)
    except InTheWay as error:
        typed = [shown(project, f"{baseline.tree.root}/{path}") for path in error.paths]
        error.remedy = again.plus(keep=[*several(keep), *typed]).because("to use them as they are")
        raise
    except EditedMeanwhile as error:
        error.remedy = again.plus(keep=[*several(keep), "PATH"]).because("if a build writes it")
        raise
    points = [mask(project, space.points[item]) for item in search.found]
    if setup:
        left = f"The set-up ran last with {mask(project, values[-1])}, and that is how it is left."
        result.notes.append(left)
    if search.ending == "culprit":
        return result._replace(culprit=points[0])
    return result._replace(range=points) if search.ending == "range" else result
