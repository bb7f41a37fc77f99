"""A committed case, repeated by somebody else."""

import os
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import ruleout
from tests.proof.bugs import CHAIN, COUNTING, STEADY, commit, edit, git, opened, plant, write
from tests.story import MODEL

pytestmark = pytest.mark.slow

FOLDER = Path("investigations/total")
FLAKY = f"{COUNTING}\n[ $a = good ] || [ $((n % 4)) != 3 ]"


def fixed(story, script=STEADY, **more):
    opened(story, script, **more)
    edit("a=bad", "a=good")
    story(f"try fix --edits {CHAIN}")
    story("accept")


def recheck(story, code=0, flags=""):
    (entry,) = story(f"recheck --trust {flags}", code)["cases"]
    return entry


def every_file():
    return {p: (p.read_bytes(), p.stat().st_mode) for p in Path().rglob("*") if p.is_file()}


def test_a_fix_holds_in_a_shallow_clone_which_is_left_as_it_was(story, clone):
    fixed(story)
    clone()
    before = every_file()
    entry = recheck(story)
    assert (entry["case"], entry["result"], entry["needed"]) == ("total", "holds", 14)
    here, without = entry["runs"]["here"], entry["runs"]["without_fix"]
    assert here["absent"] >= 14 and without["present"] > 1
    assert here["present"] == without["absent"] == 0
    assert entry["claim"]["files"] == ["settings"]
    assert every_file() == before and not os.path.exists(".ruleout")
    assert story.text("recheck total --trust").startswith(
        "total holds: the symptom is absent here, and returns when the fix is taken out."
    )


def test_its_author_needs_no_trust_and_the_store_stays_as_it_was(story):
    fixed(story)
    before = story("log"), Path(".ruleout/trusted").read_text()
    with ruleout.Project() as project:
        assert [entry.result for entry in ruleout.recheck(project).cases] == ["holds"]
    assert (story("log"), Path(".ruleout/trusted").read_text()) == before


def test_a_deleted_store_is_not_restored(story):
    fixed(story)
    shutil.rmtree(".ruleout")
    assert recheck(story)["result"] == "holds"
    assert not os.path.exists(".ruleout")


@pytest.mark.parametrize(
    ("file", "old", "new", "result", "code"),
    [
        ("settings", "a=good", "a=bad", "regressed", 1),
        ("settings", "b=good", "b=bad", "regressed", 1),
        ("app.sh", "[ $a = good ]", "true", "not-shown", 1),
        ("app.sh", ". ./settings", "no-such-program; exit 127", "broken", 1),
        ("settings", "a=good", 'a="good"', "absent", 0),
        ("app.sh", ". ./settings", ". ./settings; [ $a = good ] || exit 3", "absent", 0),
        ("settings", "b=good", "b='good'", "holds", 0),
        ("settings", "a=good", "first=1\nsecond=2\na=good", "holds", 0),
    ],
)
def test_each_result(story, clone, file, old, new, result, code):
    fixed(story)
    commit("the fix")
    write("later", "work")
    clone("--depth=2")
    edit(old, new, file)
    before = every_file()
    entry = recheck(story, code)
    assert entry["result"] == result
    assert ("total is wrong" in entry["output"]) == (result == "regressed")
    assert result != "absent" or (entry["runs"]["here"]["absent"] >= 14 and entry["notes"])
    assert every_file() == before


def test_a_budget_that_ends_decides_nothing(story):
    fixed(story)
    entry = recheck(story, 1, "--budget 0.001")
    assert (entry["result"], entry["runs"]["here"]["absent"]) == ("undecided", 1)
    assert "--budget" in entry["reason"]


def test_a_flaky_symptom_needs_the_runs_that_its_rate_asks_for(story, clone):
    fixed(story, FLAKY)
    clone()
    entry = recheck(story)
    assert entry["result"] == "holds"
    assert entry["runs"]["here"]["absent"] >= entry["needed"] > 30
    edit("a=good", "a=bad")
    write(".git/n", "3")
    entry = recheck(story, 1)
    assert (entry["result"], entry["runs"]["here"]["absent"]) == ("regressed", 3)


def test_the_set_up_runs_on_each_side_and_after_restoring(story, clone):
    write(".gitignore", "built\n")
    fixed(story, ". ./built; [ $a = good ]", flags='--setup "cp settings built"')
    clone()
    assert recheck(story)["result"] == "holds"
    assert "a=good" in Path("built").read_text()


def test_neighbouring_edits_of_a_joint_cause_come_out_together(story, clone):
    opened(story, settings="a=bad\nb=bad\nnoise=0\n")
    for name in "ab":
        edit(f"{name}=bad", f"{name}=good")
        story(f"try fix_{name} --edits {CHAIN}")
    story("try fix_a fix_b")
    story("accept")
    clone()
    assert recheck(story)["result"] == "holds"


def test_a_checkout_with_crlf_verifies_and_holds(story, clone):
    write(".gitattributes", "*.sh text eol=lf\n")
    fixed(story, "grep -q a=good settings")
    clone("-c", "core.autocrlf=true")
    assert all(b"\r\n" in file.read_bytes() for file in (*FOLDER.iterdir(), Path("settings")))
    assert recheck(story)["result"] == "holds"
    assert story("verify")["ok"] and story("audit --strict")["ok"]


def test_a_switch_is_no_fix_until_one_is_recorded(story, clone):
    opened(story, '[ "${MODE:-$a}" = good ]')
    story(f"try mode --env MODE=good {CHAIN}")
    story("accept")
    entry = recheck(story)
    assert (entry["result"], entry["runs"]["here"]["absent"]) == ("skipped", 0)
    story('change "a is good" --kind fix --done')
    assert recheck(story, 1)["result"] == "regressed"
    edit("a=bad", "a=good")
    commit("the fix")
    write("later", "work")
    clone("--depth=2")
    assert recheck(story)["result"] == "absent"


def test_edits_that_also_remove_it_are_the_fix_of_a_trigger(story):
    opened(story, '[ "${MODE:-$a}" = good ]')
    story(f"try mode --env MODE=good {CHAIN}")
    edit("a=bad", "a=good")
    story(f"try fix --edits {CHAIN}")
    story("accept mode")
    assert recheck(story)["result"] == "holds"


def test_a_revert_is_the_fix_once_it_is_made(story):
    plant(settings="a=good\nb=good\n")
    edit("b=good\n", "b=good\na=bad\n")
    culprit = commit()
    story('open total --symptom "wrong" -- bash app.sh')
    story(f"try culprit --revert {culprit} {CHAIN}")
    story("accept")
    assert recheck(story)["result"] == "skipped"
    git("revert", "--no-edit", culprit)
    entry = recheck(story)
    assert entry["result"] == "holds" and "--kind fix" in entry["notes"][0]
    story('change "reverted" --kind fix --done')
    git("revert", "--no-edit", "HEAD")
    assert recheck(story, 1)["result"] == "regressed"


def test_an_eliminated_cause_is_guarded_by_its_probe(story, clone):
    opened(story).model(MODEL)
    story.run_all().reviewed()("accept")
    assert recheck(story)["result"] == "skipped"
    edit("a=bad", "a=good")
    story('change "a larger queue" --kind fix --done')
    commit("the fix")
    write("later", "work")
    clone("--depth=2")
    assert recheck(story)["result"] == "absent"
    edit("a=good", "a=bad")
    assert recheck(story, 1)["result"] == "regressed"


def test_a_production_probe_is_never_run(story):
    opened(story, "echo >> .git/ran; exit 1", flags="--source production-db").model(MODEL)
    story.run_all().reviewed()("accept")
    story('change "a larger queue" --kind fix --done')
    entry = recheck(story)
    assert entry["result"] == "skipped" and "production" in entry["reason"]
    assert Path(".git/ran").read_text() == "\n"


def test_a_patch_that_masking_kept_out_is_said(story, clone):
    opened(story)
    edit("a=bad", "a=good\npassword=hunter2hunter2")
    story(f"try fix --edits {CHAIN}")
    story("accept")
    clone()
    entry = recheck(story, 1)
    assert entry["result"] == "undecided" and "kept out of the record" in entry["notes"][0]


def test_a_fix_whose_probe_is_gone_does_not_pass(story):
    fixed(story)
    story("redact E1 --reason secret")
    entry = recheck(story, 1)
    assert entry["result"] == "undecided" and "redacted" in entry["reason"]


def test_nothing_of_a_strangers_runs_without_trust(story, clone):
    fixed(story, f"touch .git/ran; {STEADY}", flags='--setup "touch .git/set-up"')
    clone()
    before = every_file()
    error = story("recheck --summary ../summary.md", 1)["error"]
    assert (error["code"], error["next"]) == ("untrusted", "ruleout recheck --trust")
    for part in ("bash app.sh", "touch .git/set-up", "+a=good"):
        assert f"  | {part}\n" in error["message"]
    assert every_file() == before
    assert "Nothing was run" in Path("../summary.md").read_text()
    recheck(story)
    assert story("recheck", 1)["error"]["code"] == "untrusted"


def test_a_trusted_command_does_not_make_a_strangers_case_ours(
    story, monkeypatch, tmp_path_factory
):
    fixed(story)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("other")))
    assert story("recheck", 1)["error"]["code"] == "untrusted"


def test_a_list_of_trusted_commands_that_came_with_a_commit_allows_nothing(story):
    fixed(story)
    git("add", "--force", ".ruleout/trusted")
    assert story("recheck", 1)["error"]["code"] == "untrusted"


def test_changed_takes_the_cases_whose_files_or_fix_were_touched(story):
    fixed(story)
    assert story("recheck --changed HEAD")["cases"][0]["case"] == "total"
    first = commit()
    write("other", "x")
    os.utime("settings", (1, 1))
    index = Path(".git/index").read_bytes()
    assert story.text(f"recheck --changed {first}") == "No committed case was touched.\n"
    assert Path(".git/index").read_bytes() == index
    edit("a=good", "a=bad")
    commit()
    assert recheck(story, 1, f"--changed {first}")["result"] == "regressed"


def test_changed_leaves_out_what_only_the_other_branch_did(story):
    fixed(story)
    commit()
    git("checkout", "-qb", "other")
    edit("noise=0", "noise=1")
    commit()
    git("checkout", "-q", "-")
    assert story("recheck --changed other")["cases"] == []


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("totl", "Did you mean total?"),
        ("--changed nowhere", "git fetch"),
        ("--changed=--output=x", "git knows no commit"),
        ("--summary no/such/file.md", "cannot write"),
        ("--summary .", "cannot write"),
        ("--budget 0", "--budget"),
    ],
)
def test_bad_input(story, flags, said):
    fixed(story)
    assert said in story(f"recheck {flags}", 2)["error"]["message"]


def test_a_damaged_or_missing_bundle_runs_nothing(story, clone):
    fixed(story, f"touch .git/ran; {STEADY}")
    clone()
    edit("bash app.sh", "bash apq.sh", FOLDER / "case.jsonl")
    assert recheck(story, 1, "--changed HEAD")["result"] == "damaged"
    for name in ("case.jsonl", "seal"):
        (FOLDER / name).unlink()
        assert "case.jsonl is missing" in recheck(story, 1)["notes"][0]
    assert not os.path.exists(".git/ran")


HOSTILE = "@octocat #1 <img src=x> [a](http://x.example) www.x.example ``` ` ##[error]x\n::error::x"


def test_text_from_a_case_stays_text(story):
    plant(f"cat hostile; {STEADY}")
    write("hostile", HOSTILE)
    story(["open", "total", "--symptom", HOSTILE, "--", f"bash app.sh && : '{HOSTILE}'"])
    edit("a=bad", "a=good")
    write("`@octocat <b>", HOSTILE)
    git("add", "-A")
    edits = ["--edits", "settings", "`@octocat <b>"]
    story(["try", "fix", *edits, "--chain", " -> ".join([HOSTILE.replace(">", "")] * 4)])
    story("accept")
    edit("b=good", "b=bad")
    logs = [story.text("recheck --summary .git/summary.md", 1)]
    Path(".ruleout/trusted").unlink()
    logs.append(story.text("recheck", 1))
    for log in logs:
        assert "::error::x" in log and "##[" not in log
        assert not any(line.strip().startswith("::") for line in log.splitlines())

    summary = Path(".git/summary.md").read_text()
    assert len(summary.splitlines()) < 25
    blocks = MarkdownIt().parse(summary)
    assert not {"fence", "html_block", "code_block"} & {token.type for token in blocks}
    inline = [child for token in blocks for child in token.children or ()]
    assert {t.type for t in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    assert sum("@octocat" in t.content for t in inline if t.type == "code_inline") == 4
    assert not set("@#<[`") & set("".join(t.content for t in inline if t.type == "text"))


def test_the_summary_replaces_its_own_and_keeps_anything_else(story):
    fixed(story)
    write(".git/job.md", "# Tests passed")
    for name in ("job.md", "own.md", "own.md"):
        story(f"recheck --summary .git/{name}")
    assert Path(".git/job.md").read_text().startswith("# Tests passed\n\n## Recheck")
    own = Path(".git/own.md").read_text()
    assert own.count("### `total`: holds") == 1
    for part in (
        "confirmed by experiment",
        "`settings`",
        "0 of 1",
        "ruleout recheck total --trust",
    ):
        assert part in own


def test_review_pages_fold_all_of_a_case_but_its_report(story):
    fixed(story)
    commit()
    files = git("ls-files", "investigations").split()
    for mark in ("linguist-generated", "gitlab-generated"):
        rows = (row.split(": ") for row in git("check-attr", mark, *files).splitlines())
        assert {Path(file).name for file, _, value in rows if value != "set"} == {
            "investigation-report.md"
        }
    write("investigations/.gitattributes", "")
    story("seal")
    assert Path("investigations/.gitattributes").read_text() == ""
