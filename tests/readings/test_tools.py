"""Real clients and test runners, whose footers and errors no list of samples can stand in for."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.postgres import cluster, postgres_url  # noqa: F401
from tests.support import require

pytestmark = pytest.mark.slow

FEW = 'outcomes = { bad = { number = "< 40" }, good = {} }'
NONE = 'outcomes = { bad = { number = "== 0" }, good = {} }'
FAILS = "outcomes = { bad = { exit = 1 }, good = { exit = 0 } }"
ALONE = "\nextract = { match = '^ *(\\d+)$' }"
PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"


@pytest.fixture
def reads(suspect):
    """The outcome, with a question mark if it is doubtful."""

    def read(run, keys):
        reply = suspect.check(run, keys)
        return f"{reply.get('outcome')}{'?' * bool(reply.get('doubt'))}"

    return read


def test_psql(reads, postgres_url, monkeypatch):  # noqa: F811
    require(shutil.which("psql"), "psql")
    monkeypatch.setenv("DB", postgres_url)
    psql, timed = 'psql -X "$DB"', r"-c '\timing on'"
    Path("count.sql").write_text("select 1/0;\nselect 0;\n")
    assert reads(f"{psql} -Atc 'select 7'", FEW) == "bad"
    assert reads(f"{psql} -c 'select 7 as n'", FEW) == "bad"
    assert reads(f"{psql} -c 'select 7200 as n'", FEW) == "None"
    assert reads(f"{psql} -c 'select 7200 as n'", FEW + ALONE) == "good"
    assert reads(f"{psql} -c 'select max(1) where false'", FEW) == "bad?"
    assert reads(f"{psql} -c 'select max(1) where false'", FEW + ALONE) == "None"
    assert reads(f"{psql} -At {timed} -c 'select 7200'", FEW).endswith("?")
    assert reads(f"{psql} -At {timed} -c 'select 7200'", FEW + ALONE) == "good"
    assert reads(f"{psql} -Atc 'select pg_size_pretty(30000000::bigint)'", FEW) == "bad?"
    assert reads(f"{psql} -Atf count.sql", NONE) == "bad?"
    assert reads(f"{psql} -Atqc 'drop table if exists t' -c 'select 0'", NONE) == "bad"
    assert reads(f"{psql} -Atc 'select * from odrers' | wc -l", NONE) == "None"


@pytest.mark.outside
def test_sqlite(reads):
    require(shutil.which("sqlite3"), "sqlite3")
    timed = "printf '.timer on\\nselect {};\\n' | sqlite3"
    assert reads("sqlite3 -header :memory: 'select 7 as n'", FEW) == "bad"
    assert reads("sqlite3 -box :memory: 'select 7 as n'", FEW) == "bad"
    assert reads("sqlite3 :memory: 'select 7200, 3'", FEW) == "bad?"
    assert reads("sqlite3 -csv :memory: 'select 7200, 3, 4'", FEW) == "bad?"
    assert (
        reads("sqlite3 -json :memory: 'select 7200 n, 3 m'", f"{FEW}\nextract = '[0].n'") == "good"
    )
    assert reads(timed.format(7200), FEW) == reads(timed.format("null"), FEW) == "bad?"
    assert reads("sqlite3 :memory: 'select null'", FEW) == "None"
    assert reads("sqlite3 :memory: 'select count(*) from odrers' || echo 0", NONE) == "None"


def test_git(reads):
    require(shutil.which("git"), "git")
    script = (
        "git init -q; seq 90 >f; git add f; git -c user.name=a -c user.email=a@b commit -qm one"
    )
    subprocess.run(f"{script}; seq 200 280 >f; echo 1 >>f", shell=True, check=True)
    dirty = "outcomes = { bad = { match = '^ M' }, good = {} }"
    assert reads("git rev-list --count HEAD", FEW) == "bad"
    assert reads("git diff --shortstat", FEW) == "good?"
    assert reads("git diff --shortstat", FEW + "\nextract = { match = '(\\d+) file' }") == "bad"
    assert reads("git log --oneline mian | wc -l", NONE) == "None"
    assert reads("git status --porcelain -uno", dirty) == "bad"
    assert reads("git checkout -q f; git status --porcelain -uno", dirty) == "good"
    assert (
        reads("git checkout -b other", "outcomes = { good = { match = 'Switched' }, bad = {} }")
        == "bad?"
    )


@pytest.mark.outside
def test_go_test(reads):
    require(shutil.which("go"), "go")
    Path("go.mod").write_text("module shop\n")
    Path("a_test.go").write_text(
        'package shop\nimport ("log"; "testing")\n'
        'func TestRed(t *testing.T) { t.Error("lost 7 of 900") }\n'
        'func TestGreen(t *testing.T) { log.Print("error: expected") }\n'
    )
    assert reads("go test -vet=off -run Red", FAILS) == "bad"
    assert reads("go test -vet=off -run Green", FAILS) == "good"
    assert reads("go test -vet=off -run Green", FEW).endswith("?")
    assert reads("go test -vet=off -run Mistyped", FAILS) == "good?"
    assert reads("go test -vet=off ./mistyped", FAILS) == "None"


def test_pytest(reads):
    Path("test_it.py").write_text(
        "import sys, pytest\ndef test_red(): assert 7 == 900\n"
        "def test_green(): print('ERROR: expected', file=sys.stderr)\n"
        "def test_skipped(): pytest.skip()\n"
    )
    counted = f"{FEW}\nok_exit = [1]"
    assert reads(f"{PYTEST} -k red", FAILS) == "bad"
    assert reads(f"{PYTEST} -s -k green", FAILS) == "good"
    assert reads(f"{PYTEST} -k skipped", FAILS) == "good?"
    asked = "outcomes = { bad = { match = 'skipped' }, good = {} }"
    assert reads(f"{PYTEST} -k skipped", asked) == "bad"
    assert reads(f"{PYTEST} -k mistyped", FAILS) == "None"
    assert reads(PYTEST, counted).endswith("?")
    assert reads(PYTEST, counted + "\nextract = { match = '(\\d+) failed' }") == "bad"
