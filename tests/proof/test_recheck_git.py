"""A recheck in each kind of checkout, and after each way in which files move on."""

import os
import re
import shutil
from pathlib import Path

import pytest

from tests.proof.bugs import CHAIN, STEADY, commit, edit, git, opened, plant, write
from tests.proof.test_recheck import fixed, recheck

pytestmark = pytest.mark.slow

LOCAL = ("-c", "protocol.file.allow=always")


def proved(story, probe, make_the_fix):
    commit()
    story(["open", "total", "--symptom", "wrong", "--", probe])
    make_the_fix()
    story(f"try fix --edits . {CHAIN}")
    story("accept")


def test_a_clone_too_shallow_to_tell_a_new_case_is_told_to_deepen(story, clone):
    fixed(story)
    edit("a=good", 'a="good"')
    commit()
    edit('a="good"', "a='good'")
    clone()
    entry = recheck(story, 1)
    assert entry["result"] == "undecided" and "git fetch --deepen=1" in entry["notes"][-1]
    git("fetch", "-q", "--deepen=1")
    assert recheck(story)["result"] == "absent"


def test_absent_passes_only_for_a_case_that_was_there_before(story):
    fixed(story)
    base = git("rev-parse", "HEAD")
    edit("a=good", 'a="good"')
    assert recheck(story, 1)["result"] == "undecided"
    added = commit()
    assert recheck(story, 1)["result"] == "undecided"
    edit('a="good"', "a='good'")
    commit()
    assert recheck(story, 1, f"--changed {base}")["result"] == "undecided"
    assert recheck(story, 0, f"--changed {added}")["result"] == "absent"
    assert recheck(story)["result"] == "absent"
    assert recheck(story, 1, "--budget 0.001")["result"] == "undecided"


def test_a_verdict_that_fails_a_strict_audit_is_qualified(story):
    write("tests/check.sh", "exit 1\n")
    opened(story, ". tests/check.sh")
    write("tests/check.sh", "true\n")
    story(f"try fix --edits tests/check.sh {CHAIN}")
    story("accept")
    entry = recheck(story, 1)
    assert entry["result"] == "qualified" and entry["notes"][0].startswith("probe-changed")
    write("tests/check.sh", "exit 1\n")
    assert recheck(story, 1)["result"] == "regressed"


@pytest.mark.parametrize("flags", ["", "--changed HEAD"])
def test_an_error_from_git_is_broken(story, clone, monkeypatch, flags):
    fixed(story)
    clone()
    with monkeypatch.context() as other:
        other.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        entry = recheck(story, 1, flags)
    assert entry["result"] == "broken" and "dubious ownership" in entry["notes"][0]
    shutil.rmtree(".git")
    entry = recheck(story, 1, flags)
    assert entry["result"] == "broken" and "not in git" in entry["notes"][0]


@pytest.mark.parametrize("lines", [0, 300])
def test_latin_1_comes_out_under_other_line_ends_and_after_other_edits(story, clone, lines):
    plant()
    rest = b"".join(b"%d\n" % (n * 7919) for n in range(lines))
    Path("conf").write_bytes(b"# caf\xe9\nlimit=10\n" + rest)
    fix = b"# caf\xe9\nlimit=100\n" + rest
    proved(story, "grep -q limit=100 conf", lambda: Path("conf").write_bytes(fix))
    clone("-c", "core.autocrlf=true")
    assert b"\r\n" in Path("conf").read_bytes()
    assert recheck(story)["result"] == "holds"
    os.chdir(git("config", "remote.origin.url").removeprefix("file://").replace("%20", " "))
    Path("conf").write_bytes(b"first\n" + fix + b"last\n")
    clone()
    if lines:
        assert "--unshallow" in recheck(story, 1)["notes"][0]
        git("fetch", "-q", "--unshallow")
    assert recheck(story)["result"] == "holds"


@pytest.mark.parametrize("head", [b"# cafe\n", b"# caf\xe9\n", b"\0\n"])
def test_a_rename_is_followed(story, clone, head):
    plant()
    os.mkdir("conf")
    Path("conf/a").write_bytes(head + b"limit=10\n")
    fix = head + b"limit=100\n"
    proved(story, "grep -arq limit=100 conf", lambda: Path("conf/a").write_bytes(fix))
    commit()
    git("mv", "conf/a", "conf/b c")
    clone()
    assert recheck(story)["result"] == "holds"
    Path("conf/b c").write_bytes(head + b"limit=10\n")
    assert recheck(story, 1, "--changed HEAD")["result"] == "regressed"


def test_a_file_that_became_a_folder_comes_back(story, clone):
    write("conf", "limit=10\n")
    git("init", "-q")

    def fix():
        os.unlink("conf")
        write("conf/main", "limit=100\n")

    proved(story, "grep -rq limit=100 conf", fix)
    clone()
    assert recheck(story)["result"] == "holds"


def test_a_sparse_and_partial_clone(story, clone):
    plant()
    write("conf/a", "limit=10\n")
    proved(story, "! grep -rqx limit=10 conf", lambda: write("conf/a", "limit=100\n"))
    base = git("rev-parse", "HEAD")
    git("config", "uploadpack.allowFilter", "true")
    clone("--depth=2", "--filter=blob:none", "--sparse")
    entry = recheck(story, 1)
    assert entry["result"] == "broken" and "sparse checkout leaves out conf/a" in entry["notes"][0]
    git("sparse-checkout", "add", "conf")
    assert recheck(story, 0, f"--changed {base}")["result"] == "holds"
    assert not os.path.exists("investigations")


@pytest.fixture
def in_a_submodule(story, tmp_path_factory):
    library = tmp_path_factory.mktemp("library")
    write(library / "settings", "owner=Quillfeather\na=bad\nb=good\n")
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "start"]):
        git("-C", str(library), *words)
    plant(f". lib/settings; {STEADY}")
    git(*LOCAL, "submodule", "add", "-q", library.as_uri(), "lib")
    proved(story, "bash app.sh", lambda: edit("a=bad", "a=good", "lib/settings"))
    git("-C", "lib", "commit", "-qam", "fix")
    git("-C", "lib", "push", "-q", "origin", "HEAD:refs/heads/fixed")
    return commit()


def test_a_submodule_that_is_rolled_back_has_regressed(story, in_a_submodule):
    git("config", "submodule.lib.ignore", "all")
    git("-C", "lib", "checkout", "-q", "HEAD~1")
    assert recheck(story, 1, f"--changed {in_a_submodule}")["result"] == "regressed"


def test_a_probe_cannot_write_to_a_jobs_summary_or_outputs(story, monkeypatch):
    fixed(story, f"echo noise | tee -a $GITHUB_STEP_SUMMARY $GITHUB_OUTPUT; {STEADY}")
    for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT"):
        monkeypatch.setenv(name, f".git/{name}")
    recheck(story, flags="--summary .git/GITHUB_STEP_SUMMARY")
    assert "noise" not in Path(".git/GITHUB_STEP_SUMMARY").read_text()
    assert not os.path.exists(".git/GITHUB_OUTPUT")


def test_a_whole_clone_is_never_told_to_become_shallow(story, clone):
    fixed(story)
    assert "--depth" not in story("recheck --changed nowhere", 2)["error"]["message"]
    clone()
    assert "--depth=1" in story("recheck --changed nowhere", 2)["error"]["message"]


def test_a_set_up_that_leaves_its_products_behind_is_told_to_clean(story):
    write(".gitignore", "built\n")
    setup = '--setup "mkdir -p built; cp *.res built || true"'
    opened(story, "test -e built/new.res", flags=setup)
    write("new.res", "x")
    write("built/new.res", "x")
    assert "Let --setup clean" in story.text(f"try fix --edits new.res {CHAIN}", 1)


def test_loosening_the_check_that_the_probe_runs_is_qualified(story):
    plant()
    write("check.sh", ". ./settings; [ $a = good ]\n")
    story("open total --symptom wrong -- sh check.sh")
    edit("= good", "= bad", "check.sh")
    story(f"try fix --edits check.sh {CHAIN}")
    story("accept")
    assert recheck(story, 1)["notes"][0].startswith("probe-changed")


def test_the_git_add_that_is_offered_works_and_takes_the_probes_script(story):
    plant()
    git("sparse-checkout", "set", "src")
    write("my probe", "private")
    write("again.sh", "bash app.sh\n")
    story("open total --symptom wrong -- sh again.sh 'my probe'")
    edit("a=bad", "a=good")
    story(f"try fix --edits {CHAIN}")
    for line in ("accept", "seal"):
        git(*re.search(r"git (add .*)", story.text(line))[1].split())
    staged = git("diff", "--cached", "--name-only")
    assert "again.sh" in staged and "total/seal" in staged and "my probe" not in staged


def test_a_case_that_was_handed_over_open_is_new_when_it_is_accepted(story):
    opened(story)("note over")
    base = commit()
    edit("a=bad", "a=good")
    story(f"try fix --edits {CHAIN}")
    story("accept")
    edit("a=good", 'a="good"')
    commit()
    assert recheck(story, 1, f"--changed {base}")["result"] == "undecided"


def published():
    return "".join(p.read_text() for p in Path("investigations").rglob("*") if p.is_file())


def test_a_submodules_lines_stay_in_the_submodule(story, in_a_submodule, clone):
    assert "Quillfeather" not in published() and "a=good" not in published()
    write("more", "x")
    clone()
    assert "git submodule update" in recheck(story, 1)["notes"][0]
    git(*LOCAL, "submodule", "update", "-q", "--init")
    assert "from git, of 'lib/settings'" in story("recheck", 1)["error"]["message"]
    assert recheck(story)["result"] == "holds"


ROT13 = "tr A-Za-z N-ZA-Mn-za-m"


@pytest.mark.parametrize(("clean", "smudge"), [(ROT13, ROT13), ("grep -v Quill", "cat")])
def test_a_filtered_file_is_named_by_hash_and_comes_from_git(story, clone, clean, smudge):
    git("init", "-q")
    git("config", "filter.veil.clean", clean)
    git("config", "filter.veil.smudge", smudge)
    write(".gitattributes", "settings filter=veil\n")
    opened(story, settings="owner=Quillfeather\na=bad\nb=good\n")
    edit("a=bad", "a=good")
    write("app.sh", Path("app.sh").read_text() + "# in the open\n")
    story(f"try fix --edits {CHAIN}")
    story("accept")
    assert "in the open" in published() and git("rev-parse", "HEAD:settings") in published()
    assert "Quillfeather" not in published() and "a=good" not in published()
    assert recheck(story)["result"] == "holds"
    clone("-c", f"filter.veil.clean={clean}", "-c", f"filter.veil.smudge={smudge}")
    entry = recheck(story, 1)
    assert entry["result"] == "broken" and "--unshallow" in entry["notes"][0]
    git("fetch", "-q", "--unshallow")
    edit("b=good", "b=good\nlater=1")
    assert recheck(story)["result"] == "holds"
