"""Which single observations a verdict could not do without, and the page that shows them."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from ruleout.case.payloads.parts import Solved
from ruleout.case.state import State
from ruleout.case.vocabulary import Proof
from ruleout.casework.cases import Case
from ruleout.casework.publishing import report_data_for
from ruleout.casework.writing import Solver, would_break
from ruleout.errors import RuleoutError
from ruleout.files import write_file
from ruleout.reports.report_data import ReportData

SECONDS = 10.0


def write_page(case: Case, target: str) -> None:
    from ruleout.reports.html import report_page

    case, report_data = report_data_for(case, target)
    write_file(target, report_page(report_data, single_points(case, report_data)))


def single_points(
    case: Case, report_data: ReportData, seconds: float = SECONDS
) -> dict[str, list[str]]:
    """For each observation, the conditions that withdrawing it alone would break.

    One is left out if time ran out first, or if the solver that it needs cannot run. A proof
    by measurement plainly rests on its measurement, so nothing is tried for it.
    """
    found: dict[str, list[str]] = {}
    if report_data.state.accepted_by[:1] != [Proof.ELIMINATION]:
        return found
    start = time.monotonic()
    with ExitStack() as stack:
        solver = _warm_solver(stack, case.state, seconds)
        for label in _likeliest_first(report_data):
            # Evidence outside the support seldom matters, and there may be thousands of pieces.
            if time.monotonic() - start >= seconds * (1 if label in report_data.roles else 0.2):
                break
            with suppress(_NotSolved):
                found[label] = would_break(case, label, solver)
    return found


class _NotSolved(Exception):
    """A timeout would read as a broken condition, so it must not pass for a verdict."""


def _likeliest_first(report_data: ReportData) -> Iterator[str]:
    state, roles = report_data.state, report_data.roles
    yield from sorted(roles, key=lambda label: all(verb == "rules out" for verb, _ in roles[label]))
    yield from (label for label in state.evidence if label not in roles and state.stands(label))


def _warm_solver(stack: ExitStack, whole: State, seconds: float) -> Solver:
    """One engine for all the previews, started by the first that needs it, on one budget."""
    from ruleout.casework.verdicts import solve, source_of
    from ruleout.diagnosis.engine import Engine

    engines: list[Engine] = []

    def solver(state: State) -> Solved:
        assert state.model
        try:
            if not engines:
                engines.append(stack.enter_context(Engine(source_of(state.model), seconds)))
                # The engine keeps these reasons, so a preview seeks only those that it disturbs.
                solve(engines[0], whole)
            verdict = solve(engines[0], state)
        except RuleoutError:
            raise _NotSolved from None
        if verdict["state"] == "unknown":
            raise _NotSolved
        return verdict

    return solver
