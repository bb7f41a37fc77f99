"""Checkpoints that rest on a case's evidence."""

from pathlib import Path

import pytest

from ruleout import checkpoint
from ruleout.checkpoints import links as checkpoint_links
from ruleout.checkpoints.chain import Chain
from ruleout.cli.main import main
from ruleout.errors import NotFound, Refused, Unavailable


@pytest.fixture
def run(capsys):
    def run(*words, code=0):
        assert main(list(words)) == code, capsys.readouterr()
        return capsys.readouterr().out

    return run


@pytest.fixture
def observe(run):
    run("open", "drops", "--symptom", "orders go missing")
    run("scope", "--layer", "db-row", "--query", "count the orders")
    return lambda: run("observe", "--source", "production-db", "--text", "96 lost")


def create(project, **more):
    return checkpoint.create(project, task="Act on it", confidence=0.9, **more).checkpoint_id


def tainted(project, chain=None):
    listed = checkpoint.list_(project, tainted_only=True, chain=chain).checkpoints
    return [one["checkpoint_id"] for one in listed]


def test_tainted_evidence_takes_what_rested_on_it(project, run, observe):
    observe()
    before = create(project)
    observe()
    picky, resting = create(project, rests_on=["E1"]), create(project)
    child, elsewhere = create(project, rests_on=["E1"]), create(project, chain="other")

    assert resting in run("taint", "E2", "--reason", "a stale replica")
    assert (tainted(project), tainted(project, "other")) == ([resting, child], [elsewhere])
    assert checkpoint.find_valid(project).checkpoint_id == picky
    assert "a stale replica" in Path(f".praescientia/checkpoints/{child}.json").read_text()
    assert before in run("log")

    run("taint", "E1", "--reason", "the wrong table")
    assert [one.tainted for one in checkpoint_links.of_case(project, "drops")] == [True] * 5


def test_evidence_that_did_not_stand_is_no_part_of_the_basis(project, run, observe):
    observe()
    run("taint", "E1", "--reason", "stale")
    create(project)
    with pytest.raises(Refused, match="E1 is tainted"):
        create(project, rests_on=["E1"])
    with pytest.raises(NotFound, match="E9"):
        create(project, rests_on=["E9"])
    run("taint", "T1", "--reason", "it was fresh")
    later = create(project)
    run("taint", "E1", "--reason", "stale after all")
    assert tainted(project) == [later]


def test_after_the_case_closes_checkpoints_are_their_own(project, run, observe):
    observe()
    run("close", "--inconclusive", "the logs are gone")
    create(project)
    assert checkpoint_links.of_case(project, "drops") == []


def test_the_two_taints_are_one_transaction(project, run, observe, monkeypatch):
    observe()
    made = create(project)

    def fail(*_, **__):
        raise Unavailable("the disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(Chain, "mark", fail)
        run("taint", "E1", "--reason", "stale", code=3)
    assert create(project, rests_on=["E1"])
    assert made not in tainted(project)


def test_a_checkpoint_can_be_redacted_by_its_id(project, run, observe):
    made = checkpoint.create(project, task="Call Private Person", confidence=1).checkpoint_id
    run("redact", made, "--reason", "a name")
    assert "Private" not in Path(f".praescientia/checkpoints/{made}.json").read_text() + run("log")
    run("verify")
