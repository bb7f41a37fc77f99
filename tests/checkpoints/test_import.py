import json
from pathlib import Path

import pytest

from ruleout import checkpoint
from ruleout.errors import BadInput, Conflict
from tests.support import ruleout


def save(number, parent=None, folder="old", encoding="utf-8", **changes):
    file = {
        "checkpoint_id": f"cp_old{number}x",
        "timestamp": f"2025-01-0{number}T10:00:00Z",
        "sequence_number": number,
        "parent_checkpoint": parent and f"cp_old{parent}x",
        "state": {
            "task_description": f"étape {number}",
            "reasoning_chain": [],
            "confidence_score": 0.8,
            "assumptions": ["shared"] * (number > 1),
            "context_hash": "abc",
        },
        "external_state": {"n": number},
        "tainted": False,
        "taint_reason": None,
        "taint_timestamp": None,
        "agent": "kept too",
    } | changes
    path = Path(folder, "checkpoints", f"cp_old{number}x.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(file, ensure_ascii=False), encoding=encoding)
    return file


TAINTED = {"tainted": True, "taint_reason": "wrong", "taint_timestamp": "2025-02-01T00:00:00Z"}


def snapshot(folder):
    return {
        f: (f.read_bytes(), f.stat().st_mtime_ns) for f in Path(folder).rglob("*") if f.is_file()
    }


def test_files_come_back_as_they_were_and_the_chain_goes_on(project):
    files = [save(1, encoding="utf-8-sig"), save(2, 1, encoding="utf-16"), save(3, 2, **TAINTED)]
    assert ruleout("import", "old").returncode == 0
    assert checkpoint.import_folder(project, "old") == 0
    assert checkpoint.list_(project).checkpoints == files
    assert checkpoint.get(project, "cp_old2").checkpoint == files[1]
    made = checkpoint.create(project, task="next", confidence=1)
    assert (made.sequence, made.parent, made.warning) == (4, "cp_old2x", None)
    assert checkpoint.import_folder(project, ".praescientia") == 0


@pytest.mark.parametrize("spelled", [1.0, "1"])
def test_a_sequence_number_in_another_spelling(project, spelled):
    save(1, sequence_number=spelled)
    checkpoint.import_folder(project, "old")
    assert checkpoint.create(project, task="next", confidence=1).sequence == 2


def test_the_live_folder_is_only_read(project):
    save(1, folder=".praescientia")
    Path(".praescientia/chain.json").write_text('{"theirs": 1}')
    before = snapshot(".praescientia")
    assert checkpoint.import_folder(project, ".praescientia") == 1
    assert snapshot(".praescientia") == before
    assert checkpoint.create(project, task="next", confidence=1).warning is None
    assert Path(".praescientia/chain.json.orig").read_text() == '{"theirs": 1}'


def test_a_first_write_beside_files_not_yet_imported_says_so(project):
    save(1, folder=".praescientia")
    assert "ruleout import" in checkpoint.create(project, task="t", confidence=1).warning
    assert checkpoint.import_folder(project, ".praescientia") == 1


def test_a_repeat_takes_in_new_files_and_new_taints(project):
    save(1), save(2, 1)
    checkpoint.import_folder(project, "old")
    files = [save(1), save(2, 1, **TAINTED), save(3, 1)]
    assert checkpoint.import_folder(project, "old") == 1
    assert checkpoint.list_(project).checkpoints == files
    save(4, 3), save(3, 1, timestamp="2030-01-01T00:00:00Z")
    with pytest.raises(Conflict, match="cp_old3x"):
        checkpoint.import_folder(project, "old")
    assert checkpoint.list_(project).checkpoints == files


def test_imported_branches_are_tainted_apart(project):
    save(1), save(2, 1), save(3, 1), save(4, 2), save(5, 1)
    checkpoint.import_folder(project, "old")
    reply = checkpoint.taint(project, from_="cp_old2x", reason="r")
    assert (reply.tainted, reply.recovery_point) == (["cp_old2x", "cp_old4x"], "cp_old5x")
    reply = checkpoint.taint(project, assumption="shared")
    assert (reply.tainted, reply.recovery_point) == (["cp_old3x", "cp_old5x"], "cp_old1x")


def test_an_untainted_child_of_a_tainted_file_stays_as_it_is(project):
    save(1), save(2, 1, **TAINTED), save(3, 2)
    checkpoint.import_folder(project, "old")
    assert checkpoint.find_valid(project).checkpoint_id == "cp_old3x"
    assert checkpoint.taint(project, assumption="shared").recovery_point == "cp_old1x"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"checkpoint_id": "cp_../../x"}, "checkpoint_id"),
        ({"checkpoint_id": "cp_old1x"}, "both cp_old1x"),
        ({"timestamp": "yesterday"}, "timestamp"),
        ({"sequence_number": None}, "sequence_number is missing"),
        ({"tainted": "false"}, "tainted must be"),
        ({"state": {"task_description": "t", "confidence_score": 7}}, "between 0 and 1"),
        ({"parent_checkpoint": "cp_gone"}, "cp_gone"),
        ({"parent_checkpoint": "cp_old2x"}, "not among the earlier"),
    ],
)
def test_one_bad_file_imports_nothing(project, changes, cause):
    save(1), save(2, 1, **changes)
    with pytest.raises(BadInput, match=cause) as refusal:
        checkpoint.import_folder(project, "old")
    assert "cp_old2x" in refusal.value.message
    assert checkpoint.list_(project).checkpoints == []
