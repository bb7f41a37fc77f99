"""Random histories against the naive model: alone, and with two processes at once."""

import json
import subprocess
import sys
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ruleout import checkpoint
from ruleout.checkpoints import chain as checkpoint_chain
from ruleout.checkpoints import records
from ruleout.errors import NotFound
from ruleout.ledger.verification import verify_package
from ruleout.project import store
from tests.checkpoints import naive
from tests.checkpoints.naive import ASSUMPTIONS, Naive
from tests.postgres import cluster, postgres_url  # noqa: F401

pytestmark = pytest.mark.slow

STEPS = st.lists(
    st.lists(st.sampled_from(ASSUMPTIONS), max_size=2)  # create
    | st.just([])
    | st.integers(0, 30)  # taint from a checkpoint
    | st.sampled_from(ASSUMPTIONS),  # taint by an assumption
    min_size=8,
    max_size=30,
)


def play(project, model, steps):
    for number, step in enumerate(steps):
        reason = f"step {number}"
        if isinstance(step, list):
            made = checkpoint.create(project, task=reason, confidence=1, assumptions=step)
            assert made.parent == model.valid()
            model.create(made.checkpoint_id, step)
        elif isinstance(step, int) and model.parents:
            root = list(model.parents)[-1 - step % len(model.parents)]
            reply = checkpoint.taint(project, from_=root, reason=reason)
            assert (reply.tainted, reply.recovery_point) == (
                model.taint(root, reason),
                model.valid(),
            )
        elif isinstance(step, str) and (root := model.first_assuming(step)):
            reply = checkpoint.taint(project, assumption=step, reason=reason)
            assert reply.tainted == model.taint(root, reason)
        elif isinstance(step, str) and any(step in made for made in model.assumptions.values()):
            reply = checkpoint.taint(project, assumption=step, reason=reason)
            assert set(reply.tainted) <= set(model.reasons)
        elif isinstance(step, str):
            with pytest.raises(NotFound):
                checkpoint.taint(project, assumption=step)


@settings(max_examples=40)
@given(STEPS, STEPS)
def test_any_history_agrees_with_the_model_before_and_after_an_import(first, second):
    model = Naive()
    with (
        pytest.MonkeyPatch.context() as patch,
        tempfile.TemporaryDirectory() as here,
        tempfile.TemporaryDirectory() as there,
    ):
        patch.setattr(checkpoint_chain, "_MOST_IN_A_TAINT", 3)
        with checkpoint.Project(here) as project:
            play(project, model, [[], *first])
            model.assert_matches(project)
        with checkpoint.Project(there) as project:
            assert checkpoint.import_folder(project, f"{here}/.praescientia") == len(model.parents)
            assert not checkpoint_chain.Chain(store(project), "main").summary().branched
            play(project, model, second)
            model.assert_matches(project)


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_two_processes_write_one_serial_history(database, request, monkeypatch):
    if database == "postgres":
        monkeypatch.setenv("RULEOUT_STORE", request.getfixturevalue("postgres_url"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [subprocess.Popen([sys.executable, naive.__file__, n, "80"], **pipes) for n in "ab"]
    for writer in writers:
        assert writer.stdout.readline() == "ready\n"
    for writer in writers:
        print(file=writer.stdin, flush=True)
    lines = [line for writer in writers for line in writer.communicate(timeout=120)[0].splitlines()]
    assert [writer.returncode for writer in writers] == [0, 0]
    calls = {note: (asked, reply) for note, asked, reply in map(json.loads, lines)}

    # Only the order is taken from the ledger. What each call should do comes from the model.
    model = Naive()
    with checkpoint.Project() as project:
        for record in store(project).records("checkpoints/main"):
            if record.type == records.CHECKPOINT:
                asked, reply = calls.pop(records.read_checkpoint(record).content.task)
                assert (reply["parent"], reply["sequence"]) == (
                    model.valid(),
                    len(model.parents) + 1,
                )
                model.create(reply["checkpoint_id"], asked["assumptions"])
            else:
                asked, reply = calls.pop(note := records.read_taint(record).reason)
                root = asked.get("from_") or model.first_assuming(asked["assumption"])
                assert reply["tainted"] == model.taint(root, note)
            assert reply["warning"] is None
        for _, reply in calls.values():  # these found nothing left to taint
            assert set(reply["tainted"]) <= set(model.reasons)
        model.assert_matches(project)
        assert verify_package(store(project), "checkpoints/main") == []


def test_the_work_of_a_call_does_not_grow_with_the_chain(monkeypatch):
    def rows_read(rounds):
        with checkpoint.Project(tempfile.mkdtemp(dir=".")) as project:
            for _ in range(rounds):
                checkpoint.create(project, task="kept", confidence=1, assumptions=["old"])
                checkpoint.create(project, task="lost", confidence=1, assumptions=["new"])
                checkpoint.taint(project, assumption="new")
            database, rows = store(project).db, []
            run = database.run
            monkeypatch.setattr(database, "run", lambda *a: rows.append(run(*a)) or rows[-1])
            checkpoint.find_valid(project)
            checkpoint.create(project, task="next", confidence=1, assumptions=["old", "new"])
            checkpoint.taint(project, assumption="new")
            return len(rows), sum(map(len, rows))

    assert rows_read(3) == rows_read(60)
