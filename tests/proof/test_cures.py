"""A case's verdict on edits: which lines are switched, what reads them, and their concerns."""

import os
import sys
from pathlib import Path

import pytest

from tests.proof.bugs import CHAIN, STEADY, commit, edit, git, opened, plant, write

pytestmark = pytest.mark.slow

PYTHON = f"{sys.executable} -B"
SHOP = '''def total(net, discount):
    """
    >>> total(2000, 10)
    1800
    """
    return net - net * discount // 1000
'''
TESTS = """import unittest
import shop


class Shop(unittest.TestCase):
    def test_discount(self):
        self.assertEqual(shop.total(2000, 10), 1800)

    def test_plain(self):
        self.assertEqual(shop.total(500, 0), 500)
"""
ONE = f"{PYTHON} -m unittest test_shop.Shop.test_discount"
TRY = f"try fix --edits {CHAIN}"
CURE = "// 1000", "// 100", "shop.py"


def shop(story, command=ONE, flags=""):
    git("init", "-q")
    write("shop.py", SHOP)
    write("test_shop.py", TESTS)
    write("uv.lock", "old")
    commit()
    story(f"open total --symptom wrong {flags} -- {command}")


def kinds(reply):
    return [concern["kind"] for concern in reply["concerns"]]


def test_a_false_fix_is_qualified_until_it_is_mended(story):
    shop(story)
    edit("return net", "return 1800\n    net", "shop.py")
    tried = story(TRY)
    assert (tried["result"], kinds(tried)) == ("removes", ["breaks-tests", "masks"])
    assert "test_plain" in tried["notes"][0] and "shop.py:6" in tried["notes"][1]
    assert tried["next"][0].startswith("ruleout try fix --edits")
    assert story("accept")["qualifiers"] == ["breaks-tests", "masks"]
    story("change mended --kind fix --done --evidence E2")
    story("observe --again E1")
    report = Path("investigations/total/investigation-report.md").read_text()
    for view in (report, story.text("status"), story.text("list"), story.text("accept")):
        assert "masks" in view and "worked" not in view
    assert story("recheck --trust", 1)["cases"][0]["result"] == "qualified"

    git("checkout", "shop.py")
    edit(*CURE)
    assert story("try fix --edits")["concerns"] == []
    accepted = story.text("accept")
    assert "confirmed" in accepted and "1 neighbouring test ran, and none broke" in accepted


def test_a_waiver_is_in_every_view_and_covers_one_change(story):
    shop(story)
    assert story.refused("waive masks --reason none")
    edit("1800", "1980", "test_shop.py")
    assert "Held as tests" in story.refused(TRY, 2)["message"]
    assert kinds(story(f"{TRY} --fix 'test_*'")) == ["probe-changed"]
    story("accept")
    story("audit --strict", 1)
    story("waive probe-changed --reason 'discounts are per mille'")
    views = [story.text(line) for line in ("audit --strict", "status", "list", "report", "recheck")]
    views += [
        story.text("accept"),
        Path("investigations/total/investigation-report.md").read_text(),
    ]
    for view in views:
        for words in ("per mille", "the test was at fault", "an assertion changed"):
            assert words in view
    edit("self.assertEqual(shop.total(2000, 10), 1980)", "pass", "test_shop.py")
    assert kinds(story("try fix --edits test_shop.py")) == ["probe-changed"]


def test_inline_tests_are_held_and_a_manifest_is_new_on_both_sides(story):
    shop(story, f"'cat uv.lock >> .git/seen; {PYTHON} -m doctest shop.py'")
    write(".git/seen", "")
    edit("1800", "1980", "shop.py")
    assert "shop.py" in story.refused(TRY, 2)["message"]
    edit(*CURE)
    write("uv.lock", "new")
    tried = story(TRY)
    assert (tried["result"], tried["switched"], tried["held"]) == ("removes", *[["shop.py"]] * 2)
    assert "old" not in Path(".git/seen").read_text()
    assert "No neighbouring test could be run" in story.text("accept")


def test_the_user_says_what_is_a_test(story):
    opened(story)
    edit("a=bad", "a=good")
    edit(STEADY, "true", "app.sh")
    found = story("shrink --edits --tests 'app.*'")
    assert (found["switched"], found["held"], found["concerns"]) == (["settings"], ["app.sh"], [])


def test_a_suite_names_more_tests(story):
    opened(story, flags="--suite 'grep -q noise=0 settings'")
    edit("a=bad\nb=good\nnoise=0", "a=good\nb=good\nnoise=1")
    tried = story(TRY)
    assert (kinds(tried), tried["neighbours"]) == (["breaks-tests"], 1)


def test_checks_that_were_cut_short_confirm_nothing(story):
    stop = f"[ -e .git/armed ] && rm .git/armed && kill -INT {os.getpid()}; true"
    opened(story, flags=f"--suite '{stop}'")
    write(".git/armed", "")
    edit("a=bad", "a=good")
    with pytest.raises(KeyboardInterrupt):
        story(TRY)
    assert "what else the change does" in story.refused("accept")["message"]
    story("try fix")
    assert story("accept")["qualifiers"] == []


def test_stored_output_that_was_written_anew_before_the_case(story):
    write("total.golden", "a=bad\n")
    plant()
    edit("a=bad", "a=worse")
    write("total.golden", "a=worse\n")
    story("open total --symptom wrong --since HEAD -- 'head -1 settings | diff total.golden -'")
    assert kinds(story(TRY)) == ["regenerated"]


def test_a_build_that_nobody_rebuilt(story):
    plant()
    write(".git/built", "a=bad\n")
    story("open total --symptom wrong -- grep -q a=good .git/built")
    edit("a=bad", "a=good")
    tried = story(TRY, 1)
    assert (tried["result"], tried["state"]) == ("unreached", "open")
    assert "settings" in tried["summary"] and "--setup" in tried["next"][0]
    assert story("status")["hypotheses"] == {"fix": "active"}
    assert (
        "with that set-up"
        in story("try fix --setup 'echo a=good > .git/built'", 1)["error"]["message"]
    )
    assert story("try fix --setup 'cp settings .git/built'")["result"] == "removes"
    assert story("accept")["qualifiers"] == []
    assert story("recheck")["cases"][0]["result"] == "holds"


@pytest.mark.parametrize("how", ["--again E1 --match wrong", "--probe -- bash -e app.sh"])
def test_an_amended_probe_runs_on_the_files_that_showed_it(story, how):
    opened(story)
    edit("a=bad", "a=good")
    assert story(f"observe {how}")["symptom"] == "present"
    assert story(TRY)["result"] == "removes"


def test_runs_that_all_agree_are_a_proof_when_the_time_is_up(story, monkeypatch):
    opened(story, f"echo >> .git/n\n{STEADY}")
    edit("a=bad", "a=good")
    monkeypatch.setattr("ruleout.running.budget.time", Clock())
    tried = story(f"{TRY} --budget 16")
    assert tried["result"] == "removes" and tried["bound"] > 0.2
    assert story("accept")["qualifiers"] == []
    (case,) = story("recheck --budget 17")["cases"]
    assert case["result"] == "holds" and "budget ended" in case["notes"][0]


class Clock:
    """Each run takes a second."""

    def monotonic(self):
        return Path(".git/n").stat().st_size


def test_a_budget_ends_a_probe_that_hangs(story):
    plant()
    seen = story("open total --symptom hangs --budget 1 -- sleep 100", 1)
    assert "--exit 124 --timeout 1" in " ".join(seen["notes"])
    assert story("observe --again E1 --exit 124 --timeout 1")["symptom"] == "present"


def test_a_probe_that_has_a_second_fault_names_the_tests_that_were_mended(story):
    git("init", "-q")
    write("shop.py", SHOP)
    write("test_shop.py", TESTS.replace("0), 500)", "0), 499)"))
    commit()
    story(f"open total --symptom wrong -- {PYTHON} -m unittest test_shop")
    edit(*CURE)
    tried = story(TRY)
    assert tried["result"] == "persists"
    assert tried["notes"][1:3] == [
        "  no longer fails: test_shop.Shop.test_discount",
        "  still fails: test_shop.Shop.test_plain. If that is another bug, probe without it.",
    ]
