"""Values that the record masks are compared all the same."""

import json
import shutil
from pathlib import Path

import pytest

from ruleout import checkpoint
from ruleout.checkpoints.chain import Chain
from ruleout.checkpoints.tree import Checkpoint, Content
from ruleout.errors import NotFound
from ruleout.project import store

ONE, OTHER = "hunter2" + "Zx9", "hunter3" + "Zx9"
STATES = [
    lambda secret: {"password": secret},
    lambda secret: {"db": {"url": f"postgres://ann:{secret}@db/shop", "pool": 4}},
    lambda secret: {"logins": [{"user": "ann", "password": secret}, 1]},
]


def create(project, **given):
    return checkpoint.create(project, task="t", confidence=0.9, **given).checkpoint_id


def without_digests(project, assumptions=(), state=None):
    """A checkpoint as the first release stored it."""
    create(project)
    chain = Chain(store(project), "main")
    content = Content("t", [], list(assumptions), state, {}, {})
    with chain.locked():
        return chain.add(Checkpoint("", "main", 0, 0, "", None, None, 0.9, 0.0, None, content)).id


def test_a_count_of_passes_is_compared_and_shown(cli):
    cli("create", "--task", "t", "--confidence", 0.9, "--external-state", '{"tests_pass": 1500}')
    [found] = cli("diverged", "--actual", '{"tests_pass": 1200}')["differences"]
    assert (found["key"], found["expected"], found["actual"]) == ("tests_pass", 1500, 1200)


@pytest.mark.parametrize("state", STATES)
def test_other_secrets_differ_and_equal_ones_do_not_and_neither_is_stored(project, state):
    made = create(project, external_state=state(ONE))
    same = checkpoint.diverged(project, actual=state(ONE))
    assert (same.differences, same.not_compared) == ([], [])
    changed = checkpoint.diverged(project, actual=state(OTHER), taint=True)
    assert changed.tainted == [made] and "hunter" not in repr(changed)
    assert not any(b"hunter" in file.read_bytes() for file in Path().rglob("*") if file.is_file())


def test_numbers_behind_a_mask_are_equal_as_in_json(project):
    create(project, external_state={"password": 123456})
    assert not checkpoint.diverged(project, actual={"password": 123456.0}).differences
    assert checkpoint.diverged(project, actual={"password": "123456"}).differences


def test_a_secret_that_was_rotated_on_record_contradicts_nothing(project):
    create(project, external_state={"password": ONE})
    second = create(project, external_state={"password": OTHER})
    assert checkpoint.diverged(project, actual={"password": OTHER}).checkpoint_id is None
    assert checkpoint.diverged(project, actual={"password": ONE}).checkpoint_id == second


def test_a_masked_key_is_compared_only_with_itself(project):
    Path("investigations").mkdir()
    Path("investigations/mask-patterns.txt").write_text(r"CUST-\d+")
    create(project, external_state={"CUST-1": 5})
    [found] = checkpoint.diverged(project, actual={"CUST-1": 6}).differences
    assert found.key == "[masked:custom]"
    other = checkpoint.diverged(project, actual={"CUST-2": 6})
    assert (other.differences, other.not_compared) == ([], ["[masked:custom]"])


def test_under_another_key_a_secret_is_not_compared(project):
    create(project, external_state={"password": ONE})
    Path(".ruleout/digest.key").write_bytes(b"k" * 32)
    found = checkpoint.diverged(project, actual={"password": ONE})
    assert (found.differences, found.not_compared) == ([], ["password"])


def test_a_mask_with_no_digest_is_not_compared_but_what_surrounds_it_is(project):
    url = "postgres://ann:{}@{}/shop".format
    without_digests(
        project, state={"tests_pass": "[masked:secret]", "url": url("[masked:password]", "db")}
    )
    found = checkpoint.diverged(project, actual={"tests_pass": 1200, "url": url(ONE, "db")})
    assert (found.differences, found.not_compared) == ([], ["tests_pass", "url"])
    found = checkpoint.diverged(project, actual={"tests_pass": None, "url": url(ONE, "replica")})
    assert [one.key for one in found.differences] == ["tests_pass", "url"]


def test_an_assumption_is_told_from_one_with_another_secret(project):
    create(project, assumptions=[f"password={ONE} works"])
    second = create(project, assumptions=[f"password={OTHER} works"])
    with pytest.raises(NotFound, match="with that secret"):
        checkpoint.taint(project, assumption="password=swordfish works")
    assert checkpoint.taint(project, assumption=f"password={OTHER} works").tainted == [second]


def test_an_assumption_is_found_by_the_masked_words_that_a_listing_shows(project):
    made = create(project, assumptions=[f"password={ONE} works"])
    assert checkpoint.taint(project, assumption="password=[masked:password] works").tainted == [
        made
    ]


def test_an_imported_secret_is_compared(project):
    made = create(project)
    shutil.copytree(".praescientia/checkpoints", "old")
    file = Path("old", f"{made}.json")
    changes = {"checkpoint_id": "cp_old", "external_state": {"password": ONE}}
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))
    checkpoint.import_folder(project, "old")
    assert checkpoint.diverged(project, actual={"password": ONE}).not_compared == []
    assert checkpoint.diverged(project, actual={"password": OTHER}).checkpoint_id == "cp_old"
