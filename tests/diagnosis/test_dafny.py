"""Dafny: the real one that is installed, and a stand-in for version 4's command line."""

import shutil

import pytest

from ruleout.diagnosis.proofs import check_file
from ruleout.errors import BadInput, Unavailable
from ruleout.solvers.dafny.source import tokens, unproved
from ruleout.solvers.dafny.verifier import find_dafny
from tests.support import require

ABS = """method Abs(x: int) returns (y: int)
  ensures y >= 0
{
  if x < 0 { y := -x; } else { y := x; }
}
"""


def real(text, seconds=120):
    require(shutil.which("dafny"), "Dafny")
    return check_file("my model.dfy", text, seconds)


@pytest.mark.outside
def test_a_proof_is_unsat():
    proof = real(ABS)
    assert (proof.result, proof.details, proof.as_expected) == ("unsat", [], True)
    assert proof.summary.endswith("verified, 0 errors")


@pytest.mark.outside
def test_what_is_assumed_is_no_proof():
    proof = real(f"\ufeff// naïve\n{ABS}lemma Trusted()\n  ensures false\n".replace("\n", "\r\n"))
    assert (proof.result, proof.details, proof.as_expected) == ("partial", [], False)
    assert proof.warnings[0].startswith("my model.dfy:7: lemma Trusted has no body")


@pytest.mark.outside
def test_a_failed_proof_is_sat_and_gives_its_lines():
    proof = real(ABS.replace(">= 0", "> 0"))
    assert (proof.result, proof.as_expected) == ("sat", False)
    assert "postcondition" in proof.details[0]
    assert any(line.startswith("my model.dfy:2: Related location") for line in proof.details)
    assert "model_compress" not in str(proof)


@pytest.mark.outside
@pytest.mark.parametrize("fault", ["y := ;", "y := true;"])
def test_a_syntax_or_type_error_gives_file_and_line(fault):
    with pytest.raises(BadInput, match=r"^my model\.dfy:4: Error"):
        real(ABS.replace("y := -x;", fault))


@pytest.mark.outside
def test_an_old_dafny_says_that_it_is_old_when_it_refuses_newer_text():
    text = "ghost function Twice(x: int): int { 2 * x }"
    if not require(find_dafny([]), "Dafny").is_old:
        pytest.skip("this Dafny knows the text")
    with pytest.raises(BadInput, match=r"(?s)^my model\.dfy:1: .*This is Dafny \d.*For Dafny 4: "):
        real(text)


@pytest.mark.outside
def test_code_that_never_ends_proves_anything_and_is_flagged():
    proof = real(
        "method Never()\n  ensures false\n  decreases *\n{\n  while true decreases * {}\n}"
    )
    assert proof.result == "partial"
    assert proof.warnings[0].startswith("my model.dfy:3: `decreases *`")


def test_an_empty_file_is_not_verified():
    with pytest.raises(BadInput, match="holds no Dafny"):
        check_file("m.dfy", "// later\n", 60)


@pytest.mark.outside
def test_a_timeout_is_not_a_failed_proof():
    hard = "lemma L(a: int, b: int, c: int) requires a > 0 && b > 0 && c > 0"
    proof = real(hard + " ensures a*a*a + b*b*b != c*c*c {}", seconds=0.3)
    assert (proof.result, proof.as_expected) == ("timeout", False)


@pytest.mark.parametrize(
    "text",
    [
        '\ninclude "other.dfy"',
        '/* /* nested */ */\ninclude /* */ @"other.dfy"',
        '\n#if X\n/*\n#endif\ninclude "other.dfy" // */',
        '\nmodule {:options "/dprelude:other.bpl"} M {}',
        '\nmodule {:options "/functionSyntax:4", "/print:out"} M {}',
    ],
)
def test_no_other_file_is_read(text):
    with pytest.raises(BadInput, match=r"^m\.dfy:2: "):
        check_file("m.dfy", text, 60)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("method M() { assume false; }", ["`assume`"]),
        ("lemma {:axiom} L() ensures false", ["lemma L", "{:axiom}"]),
        ("lemma { :verify false } L() ensures false {}", ["{:verify false}"]),
        ("lemma L<T>(s: set<T>) ensures s == {}\nlemma M() {}", ["lemma L"]),
        ("class C { lemma L(x: int) ensures x in {1, 2} }", ["lemma L"]),
        ("lemma L(t: T) ensures match t { case A => true }", ["lemma L"]),
        ("function F(x: int): int ensures F(x) > 0", ["function F"]),
        ("function method F(x: int): int ensures F(x) > 0", ["method F"]),
        ("function F(x: int): int", []),
        ("lemma {:verify true} L(s: set<int>) ensures s == {} || |s| > 0 {}", []),
        ("function F(): set<int> ensures true { {1} } by method { return {1}; }", []),
        ('method M() ensures true modifies * { var assumed, c := "assume", \'"\'; }', []),
        ("// assume\n/* lemma L() /* assume */ assume */", []),
    ],
)
def test_what_counts_as_unproved(text, found):
    messages = [message for _, message in unproved(tokens(text))]
    assert len(messages) == len(found)
    assert all(map(str.startswith, messages, found))


@pytest.fixture
def dafny4(tmp_path, monkeypatch):
    """Prints what it is told to, and notes its arguments. This is not the real Dafny 4."""

    def install(output, code, before=""):
        program = tmp_path / "dafny 4"
        program.write_text(
            '#!/bin/sh\n[ "$1" = --version ] && echo 4.11.0+fcb2042 && exit\n'
            f'echo "$@" > "{tmp_path}/arguments"\n{before}\n'
            f"cat <<'END'\n{output}\nEND\nexit {code}\n"
        )
        program.chmod(0o755)
        monkeypatch.setenv("RULEOUT_DAFNY", str(program))
        return tmp_path / "arguments"

    return install


ENDING = "\nDafny program verifier finished with "
FAILED = "model.dfy(6,9): Error: assertion might not hold\n  |\n6 |   assert x;\n  |          ^\n"
SLOW = "model.dfy(3,0): Error: Verification of 'L' timed out after 3 seconds\n"


@pytest.mark.parametrize(
    ("output", "code", "result", "details"),
    [
        (f"{ENDING}2 verified, 0 errors", 0, "unsat", 0),
        (f"{FAILED}{ENDING}1 verified, 1 error", 4, "sat", 1),
        (f"{SLOW}{ENDING}0 verified, 0 errors, 1 time out", 4, "timeout", 1),
        (f"{FAILED}{SLOW}{ENDING}0 verified, 1 error, 1 out of resource", 4, "partial", 2),
    ],
)
def test_version_4s_verdicts(dafny4, output, code, result, details):
    arguments = dafny4(output, code)
    text = f'module {{:options "--function-syntax:4"}} M {{ {ABS} }}'
    proof = check_file("m.dfy", text, 29.5)
    assert (proof.solver, proof.result, len(proof.details)) == ("Dafny 4.11.0", result, details)
    assert arguments.read_text() == (
        "verify model.dfy --verification-time-limit 30 --allow-warnings\n"
    )


def test_an_early_version_4_is_run_without_the_flag_that_it_lacks(dafny4):
    refusal = '[ "$5" ] && echo "Unrecognized command or argument \'$5\'." && exit 1'
    dafny4(f"model.dfy(2,2): Warning: no trigger{ENDING}1 verified, 0 errors", 0, refusal)
    proof = check_file("m.dfy", ABS, 30)
    assert (proof.result, proof.warnings) == ("unsat", ["m.dfy:2: Warning: no trigger"])


@pytest.mark.parametrize("output", ["Out of memory", f"internal{ENDING}5 verified, 0 errors"])
def test_a_dafny_that_breaks_has_verified_nothing(dafny4, output):
    dafny4(output, 4)
    with pytest.raises(Unavailable, match="gave no verdict"):
        check_file("m.dfy", ABS, 30)


@pytest.mark.parametrize("said", ["Z3 not found", "CLI: Error: Z3 is not found"])
def test_a_dafny_without_z3_says_where_to_get_one(dafny4, said):
    dafny4(f"{said}. Please either provide a path to the `z3` executable", 1)
    with pytest.raises(Unavailable, match=r"found no Z3.*apt install z3"):
        check_file("m.dfy", ABS, 30)


def test_missing_dafny_lists_what_was_tried(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("RULEOUT_DAFNY", raising=False)
    with pytest.raises(Unavailable, match=r"(?s)PATH: no dafny.*apt install dafny"):
        check_file("m.dfy", ABS, 30)
