"""`ruleout solve`, as a user runs it."""

import json
import re
import subprocess
import sys

import pytest

from bench import diagnosis as bench
from bench import diagnosis_data as data
from ruleout.diagnosis.results import Observation
from ruleout.errors import BadInput
from ruleout.features.elimination.solve import solve
from ruleout.project import Project
from tests.diagnosis.alloy_cases import as_alloy, require_alloy
from tests.diagnosis.known_answers import LAMP, pigeons
from tests.support import REPO, loaded_by_python_itself, ruleout, shared


@pytest.fixture
def lamp(scratch):
    path = scratch / "my lamp.toml"
    path.write_text(LAMP.replace("\n", "\r\n"), encoding="utf-16")
    return path


def test_json_has_the_promised_keys_and_no_store_is_made(lamp, scratch):
    done = ruleout("solve", lamp.name, "--given", "socket=dead", "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["ok"], found["state"]) == (0, True, "fits")
    assert (found["candidates"], found["unlisted"]) == ([["fuse"], ["outage"]], True)
    assert (found["inseparable"], found["problems"]) == ([], [])
    (gain,) = found["next"]
    assert (gain["check"], round(gain["bits"], 3), gain["cost"]) == ("neighbours", 0.918, 1)
    assert list(scratch.iterdir()) == [lamp]


def test_problems_are_listed_and_not_refused(lamp):
    lamp.write_text(LAMP + "[hypotheses.gremlins]\n")
    done = ruleout("solve", lamp)
    assert done.returncode == 0
    assert "problem: hypotheses.gremlins: has no falsifier" in done.stdout


def test_a_contradiction_names_its_evidence(lamp):
    done = ruleout("solve", lamp, "--given", "neighbours=dark", "--given", "swap=lights")
    assert done.stdout.startswith("contradiction: no world fits, by neighbours=dark, swap=lights")


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["--given", "soket=dead"], "Did you mean socket?"),
        (["--given", "socket=ded"], "Did you mean dead?"),
        (["--given", "socket"], "CHECK=OUTCOME"),
        (["--timeout", "0"], "above 0"),
    ],
)
def test_bad_usage(lamp, words, advice):
    done = ruleout("solve", lamp, *words)
    assert (done.returncode, advice in done.stderr) == (2, True)


@pytest.mark.usefixtures("unmeasured")
def test_a_table_loads_no_solver_and_no_regex_engine(lamp):
    script = (
        "import sys; from ruleout.features.elimination.solve import solve, Project;"
        "solve(Project(), sys.argv[1], why=True, plan=True);"
        "print(*{'z3', 're2', 'ast', 'decimal', 'dataclasses'} & set(sys.modules))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, lamp], text=True)
    assert set(loaded.split()) <= loaded_by_python_itself()


def test_an_interrupt_inside_z3_is_not_taken_for_a_timeout():
    script = """
import os, signal, sys, threading
from ruleout.solvers.backend import Query
from ruleout.diagnosis.engine import open_backend
from ruleout.modelfile.loading import load_model
signal.signal(signal.SIGINT, signal.default_int_handler)
backend = open_backend(load_model(sys.argv[1] + '[rules.data]\\nx = "true"', "m", str), 60)
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
backend.fits(Query(seen=tuple(tuple(pair.split("=")) for pair in sys.argv[2].split(", "))))
"""
    done = subprocess.run([sys.executable, "-c", script, *pigeons(13)], capture_output=True)
    assert done.stderr.endswith(b"KeyboardInterrupt\n")


@pytest.mark.outside
def test_the_alloy_file_lies_beside_the_model(scratch):
    require_alloy()
    text, source = as_alloy(LAMP)
    (scratch / "models").mkdir()
    (scratch / "models/lamp.toml").write_text(text)
    assert "lamp.toml: alloy: cannot read" in ruleout("solve", "models/lamp.toml").stderr
    (scratch / "models/model.als").write_text(source)
    done = ruleout("solve", "models/lamp.toml", "--given", "socket=live")
    assert done.stdout.startswith("fits: 1 candidate: bulb\n")
    assert "within the scope" in done.stdout


def test_a_model_given_as_text_reads_no_file(scratch):
    text, source = as_alloy(LAMP)
    (scratch / "model.als").write_text(source)
    with pytest.raises(BadInput, match="reads no files"):
        solve(Project(), text=text)


@pytest.mark.outside
def test_a_plain_alloy_file_fails_on_a_counterexample(scratch):
    require_alloy()
    (scratch / "a.als").write_text("sig A {}\ncheck Empty { no A } for 2\n")
    done = ruleout("solve", "a.als", "--json")
    assert (done.returncode, json.loads(done.stdout)["solver_result"]) == (1, "sat")


def test_the_examples_in_the_manual(scratch):
    page = (REPO / "docs/models.md").read_text()
    for name, text in re.findall(r"```toml\n# (\S+\.toml)\n(.*?)```", page, re.S):
        (scratch / name).write_text(text)
    examples = re.findall(r"```console\n\$ ruleout (.*?)\n(.*?)```", page, re.S)
    assert len(examples) >= 3
    for command, output in examples:
        assert ruleout(*command.split()).stdout == output


def test_published_diagnoses_of_a_circuit():
    gates = data.circuit(shared("data/dxc/74182.xml"))
    scenarios = [s for s in data.scenarios(shared("data/dxc/74182")) if s.faults <= 2]
    assert len(scenarios) == 20
    with bench.engine_for(data.circuit_model(gates, list(scenarios[0].sensors))) as engine:
        for scenario in scenarios:
            seen = [Observation(p, p, "high" if v else "low") for p, v in scenario.sensors.items()]
            found = engine.diagnose(seen, explain=False).candidates
            assert set(map(frozenset, found)) == scenario.published
            # The simulator that confirms unpublished diagnoses must be able to say no.
            assert all(data.explains(gates, frozenset(c), scenario.sensors) for c in found)
            assert not data.explains(gates, frozenset(found[0][1:]), scenario.sensors)
