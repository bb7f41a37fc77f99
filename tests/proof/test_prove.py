"""`prove`, mostly on a suite in shell that writes JUnit XML, since that starts in no time."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import ruleout
from ruleout.errors import BadInput, Conflict, NotFound
from tests.proof.bugs import COUNTING, commit, edit, git, write
from tests.support import RULEOUT
from tests.support import ruleout as command

pytestmark = pytest.mark.slow

RUNNER = """. ./app.sh; code=0
{ echo '<testsuite>'
while read -r name check; do
  eval "$check"
  case $? in 0) said= ;; 77) said='<skipped/>' ;; *) said='<failure/>' code=1 ;; esac
  echo "<testcase name='$name'>$said</testcase>"
done < tests/cases.sh
echo '</testsuite>'; } > report.xml
exit $code
"""
OLD, NEW = "sums [ $b = good ]\n", "rounds [ $a = good ]\n"
GAP = "\n" * 9
UNITTEST = f"{shlex.quote(sys.executable)} -m unittest"
CASE = "import unittest\nimport shop\n\n\nclass T(unittest.TestCase):\n    def test_old(self):\n        assert shop\n"  # noqa: E501


@pytest.fixture(autouse=True)
def project():
    git("init", "-qb", "main")
    write(".gitignore", "report.xml\n__pycache__\n")
    write("run_tests.sh", RUNNER)
    write("app.sh", f"a=bad\n{GAP}b=good\n")
    write("tests/cases.sh", OLD)
    commit()


def fix(tests=OLD + NEW):
    edit("a=bad", "a=good", "app.sh")
    write("tests/cases.sh", tests)


def files():
    found = (path for path in Path().rglob("*") if path.parts[0] not in (".git", "report.xml"))
    return {p: p.is_file() and p.read_bytes() for p in found if "__pycache__" not in p.parts}


def prove(line=None, **flags):
    before = files()
    flags |= {} if line else {"junit": "report.xml"}
    with ruleout.Project() as here:
        reply = ruleout.prove(here, command=line or "sh run_tests.sh", **flags)
    assert files() == before or {"summary", "save"} & set(flags)
    assert reply.ok == (reply.result == "proved")
    return reply


def lists(reply):
    return {key: names for key, names in reply.tests._asdict().items() if names}


def kinds(reply):
    return reply.result, [concern.kind for concern in reply.concerns]


def test_a_fix_is_proved_and_its_needless_parts_are_named():
    fix(OLD + NEW + "idles true\n")
    write("app.sh", Path("app.sh").read_text() + "c=idle\n")
    write("scratch.log", "no part of it")
    reply = prove()
    assert lists(reply) == {"caught": ["rounds"], "passes_anyway": ["idles"]}
    assert (reply.result, reply.switched, reply.held) == ("proved", ["app.sh"], ["tests/cases.sh"])
    assert (reply.untested, reply.others_passed) == (["app.sh:12"], 1)
    assert reply.runs.as_was.rate == 1 and reply.runs.changed == (0, 14, 0)


def test_nothing_is_proved_without_the_source_change():
    assert prove().result == "no-fix"
    write("tests/cases.sh", OLD + "idles true\n")
    write("NEWS.md", "Fixed.\n")
    assert prove().result == "no-fix"
    edit("b=good", "b=good c=idle", "app.sh")
    assert (prove().result, lists(prove())) == ("not-shown", {"passes_anyway": ["idles"]})
    write("tests/cases.sh", OLD + NEW)
    assert (prove().result, lists(prove())) == ("failing", {"broke": ["rounds"]})


def test_what_broke_counts_and_what_failed_before_does_not():
    write("tests/cases.sh", OLD + "rots false\n")
    commit()
    fix(OLD + "rots false\n" + NEW)
    assert (prove().result, prove().tests.failed_before) == ("proved", ["rots"])
    edit("b=good", "b=bad", "app.sh")
    assert (kinds(prove()), prove().tests.broke) == (("failing", ["breaks-tests"]), ["sums"])
    assert prove(allow=["breaks-tests=it was wrong"]).result == "proved"


@pytest.mark.parametrize("phase", range(3))
def test_a_flaky_test_cannot_pass_for_a_proof(phase):
    flaky = f"flickers {COUNTING}; [ $((n % 3)) != {phase} ]\n"
    edit("b=good", "b=good c=idle", "app.sh")
    write("tests/cases.sh", OLD + flaky)
    assert prove().result == "failing"
    commit()
    edit("c=idle", "c=still", "app.sh")
    assert (prove().result, prove().tests.caught) == ("not-shown", [])


def test_a_flaky_bug_is_found():
    fix(f"{OLD}races {COUNTING}; [ $a = good ] || [ $((n % 5)) != 0 ]\n")
    reply = prove()
    assert (reply.result, reply.tests.caught) == ("proved", ["races"])
    assert 0 < reply.runs.as_was.rate < 0.5


def test_an_old_expectation_that_is_overturned_is_shown():
    write("tests/cases.sh", OLD + "rounds [ $a = bad ]\n")
    commit()
    fix()
    reply = prove()
    assert (reply.result, reply.tests.overturned) == ("proved", ["rounds"])
    assert reply.rewritten == ["- rounds [ $a = bad ]", "+ rounds [ $a = good ]"]
    assert "No new test" in reply.reason


@pytest.mark.parametrize(
    ("first", "result"),
    [("", "suspect"), ("sums (exit 77)\n", "suspect"), (OLD.replace("sums", "adds"), "proved")],
)
def test_a_test_that_is_lost_is_a_concern_and_a_renamed_one_is_not(first, result):
    write("tests/cases.sh", OLD + "stays true\n")
    commit()
    fix(f"{first}stays true\n{NEW}")
    reply = prove()
    assert (reply.result, reply.tests.removed) == (result, ["sums"])


def test_the_source_may_not_skip_a_test():
    write("tests/cases.sh", "sums (exit ${skip:-0})\n")
    commit()
    fix("sums (exit ${skip:-0})\n" + NEW)
    edit("a=good", "a=good skip=77", "app.sh")
    assert kinds(prove()) == ("suspect", ["breaks-tests"])


def test_a_mended_test_is_suspect_until_that_is_allowed():
    write("tests/cases.sh", NEW)
    commit()
    write("tests/cases.sh", "rounds [ $a = bad ]\n")
    assert kinds(prove()) == ("suspect", ["probe-changed"])
    assert prove(fix=["tests/*"]).result == "suspect"
    assert "the test was at fault" in prove(allow=["probe-changed=it was"]).reason


def test_a_plain_command_is_one_test_and_may_hang():
    edit("a=bad", "a=good", "app.sh")
    line = ". ./app.sh; [ $a = good ]"
    assert (prove(line).result, prove(line).tests.caught) == ("proved", [line])
    reply = prove(f"{line} || sleep 60", timeout=1)
    assert reply.result == "proved" and "hangs" in reply.notes[0]
    assert prove(f"{line}; no-such-program").result == "broken"
    assert prove(line, setup="false").result == "broken"
    assert prove(line, budget=0.001).result == "undecided"


def test_a_test_that_does_not_import_has_not_failed_unless_that_is_named():
    write("shop.py", "")
    write("test_shop.py", CASE)
    commit()
    write("shop.py", "def total():\n    return 0\n")
    write("test_total.py", CASE.replace("import shop", "from shop import total as shop"))
    reply = prove(UNITTEST)
    assert (reply.result, lists(reply)) == ("unbuilt", {"unbuilt": ["test_total.T.test_old"]})
    assert prove(UNITTEST, match="cannot import name").result == "proved"


def test_new_renamed_and_deleted_files_in_a_linked_worktree_from_a_sub_folder(monkeypatch):
    write("part/old name.sh", "a=bad\n")
    write("part/spoil.sh", "a=bad\n")
    commit()
    git("worktree", "add", "-qb", "fix", ".git/linked")
    monkeypatch.chdir(".git/linked/part")
    git("mv", "old name.sh", "new name.sh")
    git("rm", "-q", "spoil.sh")
    commit()
    write("untracked.sh", "a=good\n")
    reply = prove('for f in *.sh; do . "./$f"; done; [ $a = good ]')
    assert (reply.result, len(reply.switched), reply.since) == (
        "proved",
        4,
        git("rev-parse", "main"),
    )
    assert git("status", "--porcelain", "--ignored") == "?? part/untracked.sh"


def test_local_settings_are_no_fix():
    write(".env", "a=good\n")
    edit("b=good", "b=better", "app.sh")
    assert prove(". ./app.sh; . ./.env; [ $a = good ]").result == "not-shown"


def test_a_partial_and_sparse_clone(tmp_path_factory, monkeypatch):
    write("elsewhere/notes.sh", "x=1\n")
    commit()
    fix()
    write("elsewhere/notes.sh", "x=2\n")
    commit()
    git("config", "uploadpack.allowFilter", "true")
    clone = str(tmp_path_factory.mktemp("clone"))
    git("clone", "-q", "--filter=blob:none", "--sparse", "--depth=2", Path.cwd().as_uri(), clone)
    monkeypatch.chdir(clone)
    git("sparse-checkout", "set", "tests")
    assert (prove().result, Path("elsewhere").exists()) == ("proved", False)


def test_a_file_that_is_saved_meanwhile_is_kept():
    fix()
    with pytest.raises(Conflict):
        prove(". ./app.sh; [ $a = good ] || { echo saved=meanwhile >> app.sh; exit 1; }")
    kept = b"".join(filter(None, files().values()))
    assert b"saved=meanwhile" in kept and b"a=good\n" in kept


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_files_come_back_after_any_ending(ending):
    fix()
    line = ". ./app.sh; [ $a = good ] || { echo > .git/switched; sleep 60; }"
    os.mkfifo(".git/switched")
    with subprocess.Popen([RULEOUT, "prove", "--", line], stderr=subprocess.DEVNULL) as running:
        Path(".git/switched").read_text()
        running.send_signal(ending)
    for _ in range(300):
        if "a=good" in Path("app.sh").read_text():
            return
        time.sleep(0.1)
    pytest.fail("the fix is still switched off")


def test_the_command_says_what_it_compares_and_its_summary_is_text():
    fix(OLD + "".join(f"@all_[{n}](x)`&lt;b> echo SAID >&2; [ $a = good ]\n" for n in range(40)))
    flags = ("--junit=report.xml", "--summary=.git/summary", "--", "sh run_tests.sh")
    done = command("prove", "--json", *flags)
    assert done.stderr.startswith("Proving the change since HEAD (") and "2 files" in done.stderr
    assert (done.returncode, len(json.loads(done.stdout)["tests"]["caught"])) == (0, 40)
    summary = Path(".git/summary").read_text()
    assert "`` @all_[0](x)`<b> ``" in summary and "SAID" not in summary
    assert len(summary.splitlines()) < 25


def test_bad_flags_are_refused_before_any_run():
    fix()
    for flags in ({"allow": ["masks"]}, {"summary": "no/folder"}, {"budget": 0}, {"match": "("}):
        with pytest.raises(BadInput):
            prove("touch ran", **flags)
    with pytest.raises(NotFound, match="masks"):
        prove("touch ran", allow=["mask=why"])
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("tests", "flags"),
    [
        (NEW, {}),
        (f"races {COUNTING}; [ $a = good ] || [ $((n % 3)) != 0 ]\n", {}),
        (NEW, {"allow": ["breaks-tests=it tested nothing"]}),
    ],
)
def test_a_saved_proof_is_an_accepted_case_that_recheck_repeats(clone, tests, flags):
    write("tests/cases.sh", OLD + "stays true\n")
    commit()
    fix(("" if flags else OLD) + "stays true\n" + tests)
    reply = prove(save="cents", chain="a -> b -> c -> d", **flags)
    assert (reply.result, reply.case) == ("proved", "cents")
    with pytest.raises(Conflict):
        prove(save="cents", chain="a -> b -> c -> d")
    with ruleout.Project() as here:
        assert ruleout.audit(here, strict=True).ok
    report = Path("investigations/cents/investigation-report.md").read_text()
    assert f"{reply.runs.as_was.present} of {reply.runs.as_was.sound}" in report
    clone()
    with ruleout.Project() as here:
        assert ruleout.recheck(here, trust=True).cases[0].result == "holds"
