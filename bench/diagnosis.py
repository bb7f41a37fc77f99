"""Diagnosis against published answers, an optimum and a plain solver loop.

Run as `python -m bench.diagnosis [circuits] [zoo] [soybean] [matrix]`. Each part runs in a process
of its own, so that its peak memory is its own.
"""

import json
import random
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from statistics import mean

from bench import diagnosis_data as data
from ruleout.diagnosis.engine import Engine
from ruleout.diagnosis.results import Observation
from ruleout.modelfile.loading import load_model

Row = tuple[str, str, str, bool | None]  # what, the figure, the goal, and whether it is met
RANDOM_ROUNDS = 20


def engine_for(text: str) -> Engine:
    return Engine(load_model(text, "benchmark", str), seconds=3600)


def circuits() -> Iterator[Row]:
    tallies = {size: {"all": 0, "right": 0, "further": 0, "seconds": []} for size in (1, 2, 3)}
    for path in sorted((data.DATA / "dxc").glob("*.xml")):
        gates = data.circuit(path)
        scenarios = [s for s in data.scenarios(path.with_suffix("")) if s.faults in tallies]
        text = data.circuit_model(gates, list(scenarios[0].sensors))
        for scenario in scenarios:
            seen = [Observation(p, p, "high" if v else "low") for p, v in scenario.sensors.items()]
            started = time.process_time()
            with engine_for(text) as engine:
                found = set(map(frozenset, engine.diagnose(seen, explain=False).candidates))
            tally = tallies[scenario.faults]
            tally["seconds"].append(time.process_time() - started)
            further = found - scenario.published
            confirmed = all(
                len(causes) == 3 and data.explains(gates, causes, scenario.sensors)
                for causes in further
            )
            right = found >= scenario.published and confirmed
            if not right:
                print(f"{scenario.name} differs from what is published", file=sys.stderr)
            tally["all"] += 1
            tally["right"] += right
            tally["further"] += len(further)
    for size, tally in tallies.items():
        figure = f"{tally['right']} of {tally['all']} scenarios"
        goal = "all, exactly"
        if size == 3:
            figure += f"; {tally['further']} further diagnoses"
            goal = "every published one, and each further one simulated"
        what = f"Circuits, {size} fault{'s' * (size > 1)}"
        yield what, figure, goal, tally["right"] == tally["all"]
    seconds = [one for tally in tallies.values() for one in tally["seconds"]]
    yield (
        "Circuits, CPU a scenario",
        f"mean {mean(seconds):.2f} s, most {max(seconds):.1f} s",
        "",
        None,
    )


def mean_checks(
    cases: data.Cases, engine: Engine, choose: Callable[[list], str], memo: dict
) -> float:
    """Diagnose every case until one candidate is left or no check helps."""
    counts = []
    for truth, values in cases.cases:
        seen: list[Observation] = []
        while True:
            key = frozenset(seen)
            if key not in memo:
                found = engine.diagnose(seen, explain=False)
                memo[key] = (found.candidates, [gain.check for gain in found.next if gain.bits])
            candidates, helpful = memo[key]
            if (truth,) not in candidates:
                raise AssertionError(f"the true cause, {truth}, was ruled out")
            helpful = [check for check in helpful if check in values]
            if not helpful:
                break
            check = choose(helpful)
            seen.append(Observation(check, check, values[check]))
        counts.append(len(seen))
    return mean(counts)


def ranked_and_random(cases: data.Cases, rounds: int) -> tuple[float, float]:
    with engine_for(data.table_model(cases.allows)) as engine:
        ranked = mean_checks(cases, engine, lambda helpful: helpful[0], {})
        choose = random.Random(1).choice
        return ranked, mean(mean_checks(cases, engine, choose, {}) for _ in range(rounds))


def optimum(cases: data.Cases) -> float:
    """The least mean depth of any tree of yes/no checks, by exhaustive search with a bound."""
    rows = [values for _, values in cases.cases]
    splits = [sum((row[check] == "1") << i for i, row in enumerate(rows)) for check in rows[0]]

    def balanced(members: int) -> int:
        count = members.bit_count()
        depth = (count - 1).bit_length()
        return count * depth - (2**depth - count)

    @cache
    def total(members: int) -> float:
        if members.bit_count() == 1:
            return 0
        halves = {min(members & split, members & ~split) for split in splits} - {0}
        best = float("inf")
        for bound, half in sorted((balanced(h) + balanced(members ^ h), h) for h in halves):
            if bound < best:
                best = min(best, total(half) + total(members ^ half))
        return members.bit_count() + best

    return total(2 ** len(rows) - 1) / len(rows)


def zoo() -> Iterator[Row]:
    cases = data.zoo(data.DATA / "uci" / "zoo.data")
    best, (ranked, chance) = optimum(cases), ranked_and_random(cases, RANDOM_ROUNDS)
    figure = f"{ranked:.2f}, {ranked / best - 1:.1%} over the optimum of {best:.2f}"
    yield "Zoo, mean checks", figure, "within 2%", ranked <= 1.02 * best
    yield "Zoo, a random splitting check", f"{chance:.2f}", "", None


def soybean() -> Iterator[Row]:
    ranked, chance = ranked_and_random(data.soybean(data.DATA / "uci" / "soybean.arff"), 2)
    yield "Soybean, mean checks", f"{ranked:.2f}", "at most 9", ranked <= 9
    yield "Soybean, a random splitting check", f"{chance:.2f}", "", None


def cell_by_cell(text: str, *, scoped: bool) -> dict[tuple[str, str], bool]:
    """One incremental query a cell, on one warm solver: is "yes" possible with this cause alone?

    Each query assumes its row's causes or, if `scoped`, they are asserted once for the row.
    Nothing asks about "no", so this learns half of what the engine does.
    """
    import z3

    from ruleout.solvers.z3.encoding import Encoding

    model = load_model(text, "benchmark", str)
    encoding = Encoding(model)
    script = [f"(declare-const {symbol} {sort})" for symbol, sort in encoding.sorts.items()]
    script += [f"(assert {term})" for term in (*encoding.definitions, *encoding.rules.values())]
    solver = z3.Solver()
    solver.from_string("".join(script))
    holds = {name: z3.Bool(symbol) for name, symbol in encoding.holds.items()}
    absent = {name: z3.Not(atom) for name, atom in holds.items()}
    yes = {check: z3.Bool(encoding.shows[check, "yes"]) for check in model.checks}
    cells = {}
    for name in holds:
        row = [holds[other] if other == name else absent[other] for other in holds]
        solver.push()
        solver.add(row if scoped else [])
        # Through the C interface, as the engine goes: Python's wrapper would check every argument.
        assumed = [] if scoped else [atom.ast for atom in row]
        array = (z3.Ast * (len(assumed) + 1))(*assumed)
        for check, atom in yes.items():
            array[len(assumed)] = atom.ast
            answer = z3.Z3_solver_check_assumptions(
                solver.ctx.ref(), solver.solver, len(array), array
            )
            cells[name, check] = answer == z3.Z3_L_TRUE
        solver.pop()
    return cells


def whole_matrix(text: str) -> dict[str, dict[str, tuple[str, ...]]]:
    with engine_for(text) as engine:
        return engine.predictions()


def matrix() -> Iterator[Row]:
    text = data.large_model(200, 500)
    ways = {
        "engine": whole_matrix,
        "loop": partial(cell_by_cell, scoped=False),
        "scoped": partial(cell_by_cell, scoped=True),
    }
    answers, least = {}, dict.fromkeys(ways, float("inf"))
    for _ in range(3):
        for name, way in ways.items():
            started = time.process_time()
            answers[name] = way(text)
            least[name] = min(least[name], time.process_time() - started)
    table = answers["engine"]
    ours = {(h, c): "yes" in table[h].get(c, ["yes"]) for h, c in answers["loop"]}
    if not ours == answers["loop"] == answers["scoped"]:
        raise AssertionError("the engine's matrix differs from the plain loop's")

    def against(name: str) -> str:
        return f"{least[name] / least['engine']:.1f} times faster ({least[name]:.1f} s)"

    met = least["loop"] >= 10 * least["engine"]
    yield "200 by 500 matrix, CPU from the file's text", f"{least['engine']:.2f} s", "", None
    yield "Matrix against one query a cell", against("loop"), "10 times", met
    yield "Matrix against one query a cell, with a scope a row", against("scoped"), "", None


PARTS = {part.__name__: part for part in (circuits, zoo, soybean, matrix)}


def measure(name: str) -> list[Row]:
    rows = list(PARTS[name]())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    memory = (f"{name.capitalize()}, peak memory", f"{megabytes:.0f} MB", "under 1 GB")
    return [*rows, (*memory, megabytes < 1000)]


def main(words: list[str]) -> int:
    if words[:1] == ["--part"]:
        print(json.dumps(measure(words[1])))
        return 0
    if not set(words) <= set(PARTS):
        sys.exit(f"The parts are {', '.join(PARTS)}.")
    print("| Measure | Figure | Goal | Result |\n|---|---|---|---|")
    short = False
    for name in words or PARTS:
        if name != "matrix" and not data.DATA.exists():
            print(f"| {name.capitalize()} | not run: ../shared/data is absent | | |")
            continue
        command = [sys.executable, "-m", "bench.diagnosis", "--part", name]
        for what, figure, goal, met in json.loads(subprocess.check_output(command)):
            result = {True: "met", False: "short", None: ""}[met]
            print(f"| {what} | {figure} | {goal} | {result} |", flush=True)
            short |= met is False
    return int(short)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
