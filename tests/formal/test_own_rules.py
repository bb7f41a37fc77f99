"""The models in formal/ hold, need each of their guards, and agree with the code."""

import re
import shutil

import pytest

from ruleout.case.vocabulary import TRANSITIONS, Status
from ruleout.diagnosis.proofs import check_file
from tests.diagnosis.alloy_cases import require_alloy
from tests.support import REPO, require

pytestmark = pytest.mark.outside

FORMAL = REPO / "formal"


def union(statuses, joiner):
    return joiner.join(sorted(status.name.title() for status in statuses))


def alloy_equality():
    pairs = " + ".join(
        f"{a.name.title()}->{b.name.title()}" for a in Status for b in TRANSITIONS[a]
    )
    claim = f"moves = {pairs} and Status = {union(Status, ' + ')}"
    return f"\ncheck SameAsTheCode {{ {claim} }} for 1 but 1 steps expect 0\n"


def verify_against(table):
    require(shutil.which("dafny"), "Dafny")
    claims = [f"Next({a.name.title()}) == {{{union(table[a], ', ')}}}" for a in Status]
    claims.append(f"any in {{{union(Status, ', ')}}}")
    lemma = "lemma SameAsTheCode(any: Status)\n" + "".join(f"ensures {c}\n" for c in claims) + "{}"
    return check_file("transitions.dfy", (FORMAL / "transitions.dfy").read_text() + lemma, 300)


@pytest.mark.parametrize("name", sorted(path.name for path in FORMAL.glob("*.als")))
def test_the_properties_hold_and_each_guard_is_needed(name):
    require_alloy()
    text = (FORMAL / name).read_text()
    proof = check_file(name, text + (alloy_equality() if name == "statuses.als" else ""), 300)
    assert (proof.result, proof.as_expected, proof.warnings) == ("unsat", True, []), proof.summary
    guards = re.search(r"enum Guard \{(.*?)\}", text)[1].replace(",", " ").split()
    assert (
        re.findall(r"^run Without(\w+) .*: instance found", "\n".join(proof.details), re.M)
        == guards
    )


def test_the_table_in_dafny_is_the_codes():
    proof = verify_against(TRANSITIONS)
    assert (proof.result, proof.warnings) == ("unsat", []), proof.details


def test_a_table_that_drifts_is_caught():
    drifted = TRANSITIONS | {Status.REJECTED: frozenset({Status.COMPATIBLE})}
    assert verify_against(drifted).result == "sat"
