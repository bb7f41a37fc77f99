"""Which commands never reached their answer, with real tools in a real shell."""

import shutil
import sys
from pathlib import Path

import pytest

from ruleout.shell.trial import Trial, run
from tests.postgres import cluster, postgres_url  # noqa: F401
from tests.story import BASE, CHAIN
from tests.support import require

PYTHON = sys.executable
PYTEST = f"{PYTHON} -m pytest -q -p no:cacheprovider"
EITHER = " && echo good || echo bad"
FILES = {
    "app.log": "alpha\nbeta\n",
    "crash.py": "{}['total']\n",
    "logs.py": "import logging\ndef f():\n try: 1/0\n except: logging.exception('')\nf()\n",
    "wrapper.sh": "kubectll get pods && echo good || echo bad\n",
    "test_red.py": "import unittest\nclass T(unittest.TestCase):\n def test(self): open('gone')\n",
    "test_unloadable.py": "import absent_module\n",
    "red.test.js": "require('node:test')('t', () => require('fs').readFileSync('gone'))\n",
    "unloadable.test.js": "require('absent-module')\n",
    "go.mod": "module x\ngo 1.18\n",
    "red/a_test.go": 'package a\nimport "testing"\nfunc TestA(t *testing.T) { panic("no") }\n',
    "unbuilt/a_test.go": 'package a\nimport "testing"\nfunc TestA(t *testing.T) { absent() }\n',
}


def kind_of(command):
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    with run(Trial(command, ".", environment={"LOGFILE": None, "OPTIONS": None})) as ran:
        return ran.why and ran.why.kind


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("kubectll get pods >/dev/null 2>&1" + EITHER, "not-found"),
        ("./app.log 2>/dev/null" + EITHER, "not-found"),
        ("if kubectll get pods 2>/dev/null; then echo good; fi", "not-found"),
        ("! kubectll get pods 2>/dev/null", "not-found"),
        ("while kubectll get pods 2>/dev/null; do :; done; echo bad", "not-found"),
        ("for n in 1 2; do kubectll $n 2>/dev/null || continue; done; echo 0", "not-found"),
        ('[ "$(kubectll get pods 2>/dev/null)" = up ]' + EITHER, "not-found"),
        ("echo x | kubectll apply 2>/dev/null" + EITHER, "not-found"),
        ("f() { kubectll 2>/dev/null; }; f" + EITHER, "not-found"),
        ("kubectll 2>/dev/null; [ $? = 0 ]" + EITHER, "not-found"),
        ("absent-a app.log 2>/dev/null || absent-b app.log 2>/dev/null || echo bad", "not-found"),
        ("grep -c x <gone", "not-found"),
        ("grep -c x $OPTIONS $LOGFILE", "no-input"),
        ("bash wrapper.sh", "not-found"),
        ("sh wrapper.sh", "not-found"),
        ("cd tpyo && ./test.sh", "not-found"),
        ("cd tpyo 2>/dev/null && ./test.sh", "fatal"),
        (f"{PYTHON} typo.py" + EITHER, "not-found"),
        (f"{PYTHON} typo.py 2>/dev/null" + EITHER, "fatal"),
        (f"{PYTHON} -m absent_runner -k test_total", "not-found"),
        (f"{PYTHON} -m absent_runner 2>&1", "not-found"),
        ("timeout 0.05 sleep 3" + EITHER, "time-limit"),
        ("timeout 0.05 sleep 3; [ $? -eq 0 ]" + EITHER, "time-limit"),
        ("sh -c 'kill -9 $$' 2>/dev/null" + EITHER, "signal"),
        ("set -o pipefail; yes | grep -q y" + EITHER, "signal"),
        ("sed --absent app.log" + EITHER, "usage"),
        ("[ $LOGFILE -gt 1 ] 2>/dev/null" + EITHER, "fatal"),
        ("set -u; echo $LOGFILE", "usage"),
        ("diff app.log gone >/dev/null 2>&1" + EITHER, "fatal"),
        ("cat gone", "missing"),
        (f"{PYTHON} crash.py", "crash"),
        (f"grep -q x app.log || {PYTHON} crash.py || echo bad", "crash"),
        (f"{PYTHON} test_unloadable.py", "missing"),
        (f"{PYTHON} -m unittest test_unloadable", "fatal"),
        ("grep -c ERROR $LOGFILE", "no-input"),
        ("tail -n 5 ${LOGFILE} | wc -l", "no-input"),
        ("LC_ALL=C grep -A 3 -c ERROR $LOGFILE 2>/dev/null", "no-input"),
        ('f=$(true); echo "lost: $(wc -l $f)"', "no-input"),
        ("awk -F , '{ n++ } END { print n + 0 }' $LOGFILE", "no-input"),
    ],
)
def test_an_answer_that_was_never_reached(command, kind):
    assert kind_of(command) == kind


@pytest.mark.parametrize(
    "command",
    [
        "exit 3",
        "grep -q x app.log" + EITHER,
        "test -e gone" + EITHER,
        "ls gone >/dev/null 2>&1" + EITHER,
        "ls gone",
        "command -v kubectll" + EITHER,
        "type kubectll" + EITHER,
        "cat gone 2>/dev/null || echo none",
        "absent-cat app.log 2>/dev/null || cat app.log",
        "timeout 0.05 sleep 3 || true; echo 0",
        "timeout 0.05 sleep 3; echo $?",
        "timeout 0.05 sleep 3; [ $? = 124 ] && echo hung || echo ended",
        "sleep 9 & kill $!; wait $! || echo stopped",
        "yes | grep -q y" + EITHER,
        "set -o pipefail; yes | head -1; echo done",
        "until grep -q x late 2>/dev/null; do sleep 0; echo x >late; done",
        "echo 'run.sh: line 3: java: command not found' >&2",
        f"{PYTHON} -c 'import absent_module'",
        f"{PYTHON} -c 'assert 1 == 2'",
        f"{PYTHON} -c 'raise SystemExit(\"3 rows differ\")'",
        f"{PYTHON} -c 'exit(2)'",
        f"{PYTHON} logs.py | grep -c x",
        f"{PYTHON} logs.py; exit 1",
        f"{PYTHON} crash.py 2>&1 | grep -c KeyError",
        f"{PYTHON} -m unittest test_red",
        f"{PYTHON} -c 'for n in range(10**7): print(n)' | head -1",
        "absent-cat app.log || cat app.log",
        "grep $OPTIONS -c alpha app.log",
        "cat app.log | grep -c alpha $OPTIONS",
        "wc -l $OPTIONS <app.log",
        "f=app.log; grep -c alpha $f",
        "awk '{ print $NF }' app.log",
        "echo alpha $OPTIONS",
    ],
)
def test_a_no_is_an_answer(command):
    assert kind_of(command) is None


@pytest.mark.outside
@pytest.mark.parametrize(
    ("program", "command", "kind"),
    [
        ("git", "git init -q; git merge-base --is-ancestor a b 2>/dev/null" + EITHER, "fatal"),
        ("git", "git --git-dir gone rev-parse HEAD" + EITHER, "fatal"),
        ("git", "git sttaus", "usage"),
        ("git", "git init -q; git cat-file -e v9" + EITHER, None),
        ("git", "git init -q; git grep -q x" + EITHER, None),
        ("sqlite3", "sqlite3 a.db 'select * from jbos'", "missing"),
        ("sqlite3", "sqlite3 a.db selec", "usage"),
        ("sqlite3", "sqlite3 a.db 'select * from jbos' 2>/dev/null" + EITHER, "fatal"),
        ("sqlite3", "sqlite3 $LOGFILE 'select 1'", "no-input"),
        ("sqlite3", "sqlite3 a.db 'create table t(a unique); insert into t values (1), (1)'", None),
        ("psql", 'psql -h "$PWD" -c "select 1" 2>/dev/null' + EITHER, "fatal"),
        ("psql", "psql --absent", "usage"),
        ("node", "node typo.js", "not-found"),
        ("node", "node -e null.x", "crash"),
        ("node", "node unloadable.test.js", "missing"),
        ("node", "node -e 'require(\"assert\").equal(1, 2)'", None),
        ("node", "node --test --test-reporter tap red.test.js", None),
        ("node", "node --test --test-reporter tap unloadable.test.js", "fatal"),
        ("go", "go test ./red", None),
        ("go", "go test ./unbuilt", "fatal"),
        ("bash", f"{PYTEST} test_red.py" + EITHER, None),
        ("bash", f"{PYTEST} test_unloadable.py >/dev/null" + EITHER, "fatal"),
        ("bash", f"{PYTEST} test_red.py -k tpyo" + EITHER, "fatal"),
    ],
)
def test_real_tools(program, command, kind):
    require(shutil.which(program), program)
    assert kind_of(command) == kind


def test_a_real_postgresql(postgres_url):  # noqa: F811
    psql = f"psql -X '{postgres_url}' -c"
    assert kind_of(f"{psql} 'select * from jbos'{EITHER}") == "missing"
    assert kind_of(f"{psql} selec{EITHER}") == "usage"
    assert kind_of(f"{psql} 'create table t(a int unique); insert into t values (1), (1)'") is None


EXITS = "{ bad = { exit = 1 }, good = { exit = 0 } }"


def checked(story, command, outcomes):
    Path("crash.py").write_text(FILES["crash.py"])
    story.confirmed().model(
        f'{BASE}[hypotheses.suspect]\nchain = "{CHAIN}"\npredicts = {{ probe = "bad" }}\n'
        f'[checks.probe]\nsource = "reproduction"\notherwise = "good"\n'
        f"run = '''{command} '''\noutcomes = {outcomes}\n"
    )
    story("run build")
    return story("run probe", None)


@pytest.mark.parametrize(
    ("command", "outcomes", "said"),
    [
        ("kubectll >/dev/null 2>&1" + EITHER, '["bad", "good"]', "kubectll exited 127"),
        ("timeout 0.05 sleep 3" + EITHER, '["bad", "good"]', "name exit 124"),
        ("cd tpyo && ./test.sh", EXITS, "cd: tpyo: No such file or directory. Mend the name"),
        (f"{PYTHON} crash.py", EXITS, "KeyError: 'total'. Mend what crashed"),
        (
            "grep -c x $NO_SUCH",
            '{ bad = { number = "== 0" }, good = {} }\nok_exit = [1]',
            "$NO_SUCH",
        ),
    ],
)
def test_such_a_check_has_no_outcome_and_says_why(story, command, outcomes, said):
    reply = checked(story, command, outcomes)
    assert "outcome" not in reply and said in reply["problem"]


@pytest.mark.parametrize(
    ("command", "bad"),
    [
        (f"{PYTHON} crash.py 2>&1", '{ exit = 1, match = "KeyError" }'),
        ("timeout 0.05 sleep 3", "{ exit = 124 }"),
        ("kill -9 $$", "{ exit = 137 }"),
    ],
)
def test_a_check_may_ask_for_that_very_failure(story, command, bad):
    assert checked(story, command, f"{{ bad = {bad}, good = {{ exit = 0 }} }}")["outcome"] == "bad"


def test_a_traceback_can_be_the_symptom_and_a_typo_cannot(story):
    Path("crash.py").write_text(FILES["crash.py"])
    look = "observe --for symptom --source reproduction --ok-exit 1 --"
    assert "No module named" in story.opened()(f"{look} {PYTHON} -m crsah", None)["problem"]
    assert "problem" not in story(f"{look} {PYTHON} crash.py")


def test_the_line_is_masked(story):
    token = "ghp_" + "Q7Z" * 12
    reply = story.opened()(f"observe --source reproduction -- 'cd {token} || echo bad'", None)
    assert "[masked:github-token]: No such file" in reply["problem"]


@pytest.mark.parametrize(
    ("script", "is_broken"),
    [
        ("echo 'fatal: the total is 3 cents short' >&2; exit 1", False),
        ("echo 'FATAL: no stock' >&2; exit 2", False),
        ("git -C gone status", True),
        ("git init -q . && git log mian || exit 1", True),
    ],
)
def test_only_gits_own_fatal_breaks_a_run(script, is_broken):
    Path("app.sh").write_text(script)
    with run(Trial("sh app.sh", ".")) as ran:
        assert bool(ran.why) == is_broken
