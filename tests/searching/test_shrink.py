"""`shrink`, over the lines of a file and the edits of a fix."""

import os
import shlex
import sys
from pathlib import Path

import pytest

from ruleout import limits
from tests.proof.bugs import CHAIN, edit
from tests.searching.histories import opened

NOISE = [f"V{number}=1" for number in range(20)]
LINES = [*NOISE[:4], "TZ=Asia/Tokyo", *NOISE[4:15], "CI=true", *NOISE[15:]]
IN_CI = 'TZ=; CI=; . ./ci.env\n[ "$TZ$CI" != Asia/Tokyotrue ]\n'
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def test_two_variables_of_an_ignored_file(story, repo):
    repo.start(IN_CI, **{".gitignore": "*.env\n"})
    repo.write({"ci.env": "\n".join([*LINES, "PRIVATE=neighbour"])})
    os.chmod("ci.env", 0o600)
    opened(story)
    with repo.left_alone():
        found = story("shrink ci.env")
    assert (found["needed"], found["result"]) == (["TZ=Asia/Tokyo", "CI=true"], "removes")
    assert found["places"] == ["ci.env:5", "ci.env:17"]
    assert "  ci.env:5: TZ=Asia/Tokyo\n" in story.text("shrink ci.env --out least.env")
    assert Path("least.env").read_text() == "TZ=Asia/Tokyo\nCI=true\n"
    assert os.stat("least.env").st_mode & 0o777 == 0o600
    assert "confirmed by experiment" in story.text(f"accept {CHAIN}")
    assert "neighbour" not in Path("investigations/total/case.jsonl").read_text()
    edit("CI=true", "CI=false", "ci.env")
    assert "has changed since" in story.refused(f"try {found['name']}", 2)["message"]


@pytest.mark.parametrize(
    ("codec", "mark", "end"),
    [
        ("utf-8", "\ufeff", "\r\n"),
        ("utf-16-le", "\ufeff", "\r\n"),
        ("utf-8", "", "\r"),
        ("latin-1", "", "\n"),
    ],
)
def test_the_file_keeps_its_encoding_and_line_ends(story, repo, codec, mark, end):
    def saved(*lines):
        return (mark + "".join(line + end for line in lines)).encode(codec)

    repo.start("! tr -d '\\0' < 'my input' | grep -aq bad")
    repo.write({"my input": saved("one", "café", "bad é", "", "five")})
    opened(story)
    found = story("shrink 'my input' --out least --runs 9", 1)
    assert found["places"] == ["my input:3"] and found["needed"][0].startswith("bad ")
    assert Path("least").read_bytes() == saved("bad é")


def test_a_secret_line_is_masked_everywhere_but_in_the_file(story, repo):
    repo.start("! grep -q TOKEN ci.env").write({"ci.env": f"A=1\nTOKEN={SECRET}\nB=2\n"})
    opened(story)
    printed = story.text("shrink ci.env --out least --json") + story.text("shrink ci.env")
    story(f"accept {CHAIN}")
    written = "".join(file.read_text() for file in Path("investigations/total").iterdir())
    assert SECRET not in printed + written and SECRET in Path("least").read_text()


def test_lines_that_the_probe_cannot_do_without_stay_on_both_sides(story, repo):
    check = "grep -q begin input && grep -q end input || exit 2\n! grep -q bad input"
    repo.start(check, input="begin\none\nbad\ntwo\nend\n")
    opened(story)
    found = story("shrink input")
    assert (found["needed"], found["result"]) == (["begin", "bad", "end"], "removes")
    assert story("show H1")["fields"]["taken_out"] == "bad"


def test_one_of_two_lines_that_each_bring_it_is_not_proved(story, repo):
    repo.start("! grep -q bad input", input="one\nbad\ntwo\nbad too\n")
    opened(story)
    found = story("shrink input", 1)
    assert (found["needed"], found["result"]) == (["bad"], "persists")
    assert "Other lines bring it too" in found["notes"][0]
    assert story(f"accept {found['name']} {CHAIN}", 1)["error"]["code"].startswith("TC1")


def test_a_file_that_does_not_matter(story, repo):
    repo.start("false", input="one\ntwo\n")
    opened(story)
    found = story("shrink input", 1)
    assert (found["ending"], found["needed"], found["name"]) == ("none-needed", [], None)


@pytest.mark.slow
def test_the_test_that_pollutes_a_quiet_pytest_suite(story, repo, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    names = ["a", "b", "polluter", "c", "victim", "victim_too"]
    bodies = {"polluter": "os.environ['LEFT'] = '1'", "victim": "assert 'LEFT' not in os.environ"}
    suite = "".join(f"def test_{name}(): {bodies.get(name, 'pass')}\n" for name in names)
    order = [f"test_all.py::test_{name}" for name in names]
    repo.start(**{"test_all.py": f"import os\n{suite}", "order": "\n".join(order)})
    opened(story, shlex.quote(f"{sys.executable} -m pytest -q -p no:cacheprovider $(cat order)"))
    found = story("shrink order --runs 12 --budget 600", 1)
    assert found["needed"] == [order[2], order[4]]
    runs = found["experiment"]["runs"]
    assert runs["changed"]["absent"] and runs["as_was"]["present"]
    assert runs["changed"]["broken"] == runs["changed"]["present"] == 0
    assert story("show H1")["fields"]["taken_out"] == order[2]


def test_the_edits_that_a_fix_needs(story, repo):
    settings = "".join(f"{name}=bad\n" for name in "abcdef")
    repo.start('. ./settings\n[ "$b$e" = goodgood ]', settings=settings)
    opened(story)
    assert "Write the fix first" in story.refused("shrink --edits", 2)["message"]
    repo.write({"settings": settings.replace("bad", "good"), "new": "x\n", "tests/t.sh": "true\n"})
    story(f"try everything --edits {CHAIN}")
    with repo.left_alone():
        found = story("shrink --edits --as fix")
    assert found["needed"] == ["-b=bad\n+b=good", "-e=bad\n+e=good"]
    assert found["places"] == ["settings:2", "settings:5"]
    assert story.text(f"accept {CHAIN}").startswith("Accepted fix: confirmed by experiment")
    assert "worked" in story("status")["fix"]
    assert "+a=good" not in story("show fix")["fields"]["patch"]


def test_a_fix_in_which_a_file_becomes_a_folder(story, repo):
    repo.start("[ -e place/inner ]", place="a file\n")
    opened(story)
    repo.write({"place": None, "place/inner": "x\n", "settings": "a=other\n"})
    assert story("shrink --edits")["places"] == ["place/inner"]


def test_edits_that_are_no_fix(story, repo):
    repo.start("false")
    opened(story)
    edit("good", "other")
    assert story("shrink --edits", 1)["ending"] == "still-shows"


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("", "either a FILE"),
        ("settings --edits", "either a FILE"),
        ("missing", "not a file"),
        (".", "leaves the worktree"),
        ("empty", "no line"),
        ("long", "over the limit"),
        (".git/config", "enters .git"),
        ("../outside", "outside the worktree"),
        ("settings --out settings", "would overwrite"),
        ("settings --out no/such/folder", "cannot write"),
        ("--edits --out least", "goes with a FILE"),
    ],
)
def test_bad_input(story, repo, flags, said):
    repo.start("false", empty="", long="\n" * (limits.SHRUNK_LINES + 1))
    opened(story)
    assert said in story.refused(f"shrink {flags}", 2)["message"]
