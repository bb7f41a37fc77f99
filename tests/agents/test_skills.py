"""The skills say only what is true: their commands exist, and their examples run."""

import argparse
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from ruleout.case.vocabulary import SOURCES
from ruleout.cli.parsing import all_parsers
from tests.diagnosis.alloy_cases import require_alloy
from tests.story import BASE, MODEL, rival
from tests.support import REPO, require

SKILLS = REPO / "plugin" / "skills"
HOME = str(Path.home())
PAGES = sorted(SKILLS.rglob("*.md"))
ELIMINATION = "ruleout/references/elimination.md"
SHOP = """\
import functools
RATES = {"EU": 0.2}
@functools.cache
def rate(region): return RATES[region]
def total(price): return round(price * (1 + rate("EU")), 2)
"""
SHOP_TESTS = """\
import shop
def test_usual(): assert shop.total(10) == 12
def test_total():
    shop.RATES["EU"] = 0.1
    assert shop.total(10) == 11
"""
ROUNDING = "import shop; print(f\"{abs(shop.total(10) - 10 * (1 + shop.rate('EU'))):.4f}\")"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (SKILLS / page).read_text(), re.DOTALL)


def lines(block):
    return block.replace("\\\n", "").splitlines()


def follow(story, *given):
    """Run the examples as written. None may be refused, warned of, or count for nothing."""
    printed = "".join(story.text(line) for block in given for line in lines(block))
    assert not re.search("Warning|counts for nothing|no outcome", printed), printed
    return printed


@pytest.fixture
def shop(story, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    Path("shop.py").write_text(SHOP)
    Path("test_shop.py").write_text(SHOP_TESTS)
    return story


def mend_the_shop():
    Path("shop.py").write_text(SHOP.replace("@functools.cache\n", ""))


@pytest.mark.parametrize("name", ["ruleout", "ruleout-checkpoints"])
def test_a_skill_is_small_and_valid(name):
    assert (SKILLS / name / "SKILL.md").stat().st_size < 4500
    validator = require(shutil.which("agentskills"), "skills-ref")
    done = subprocess.run([validator, "validate", SKILLS / name], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_the_skill_s_own_case_is_confirmed_by_experiment_in_three_commands(shop):
    subprocess.run([require(shutil.which("git"), "git"), "init", "-q"], check=True)
    show, prove = blocks("ruleout/SKILL.md", "sh")
    follow(shop, show)
    mend_the_shop()
    printed = follow(shop, prove.replace(" && ", "\n"))
    assert "Accepted stale_cache: confirmed by experiment" in printed
    assert "worked" in shop("status")["fix"]
    shop("audit --strict")


def test_the_case_by_elimination_is_confirmed_and_its_fix_is_seen_to_work(shop):
    show, checks, review, fix = blocks(ELIMINATION, "sh")
    follow(shop, show)
    Path("investigations/wrong-total/model.toml").write_text(blocks(ELIMINATION, "toml")[0])
    Path("investigations/wrong-total/rounding_error.py").write_text(ROUNDING)
    assert "Accepted stale_cache: confirmed by elimination" in follow(shop, checks, review)
    mend_the_shop()
    follow(shop, fix)
    assert "worked" in shop("status")["fix"]
    shop("audit --strict")


def nothing_fits(story):
    story.world(queue="no", disk="yes").run_all().model(MODEL + rival("disk"))
    return ["disk"]


def several_causes(story):
    story.world(lock="yes")
    return ["queue", "lock"]


def contradiction(story):
    story.world(lock="yes")("run build")
    wrong = story("run lock_seen")["id"]
    story.world(lock="no")("run lock_seen")
    story(f'taint {wrong} --reason "it read the wrong replica"')
    return ["queue"]


def broken_check(story):
    story.world(queue="a traceback").run_all().world(queue="yes")
    return ["queue"]


@pytest.mark.parametrize("trouble", [nothing_fits, several_causes, contradiction, broken_check])
def test_the_advice_for_trouble_leads_to_a_confirmed_verdict(story, trouble):
    story.confirmed().model()
    cause = trouble(story)
    story.run_all().reviewed()("accept")
    status = story("status")
    assert (status["cause"], status["qualifiers"]) == (cause, [])


def test_the_case_by_hand_reaches_a_verdict(shop):
    show, _, review, _ = blocks(ELIMINATION, "sh")
    follow(shop, show, *blocks("ruleout/references/by-hand.md", "sh"), review)
    status = shop("status")
    assert (status["cause"], status["qualifiers"]) == (["stale_cache"], ["no-model"])


def test_the_checkpoint_examples_recover_from_the_wrong_assumption(story):
    Path("schema.sql").write_text("create table orders (id int);")
    printed = follow(story, *blocks("ruleout-checkpoints/SKILL.md", "sh"))
    first, second, gate, diverged, taint, valid, decayed, chained = map(
        json.loads, printed.splitlines()
    )
    assert gate["success"]
    assert [diverged["checkpoint_id"]] == taint["tainted"] == [second["checkpoint_id"]]
    assert valid["checkpoint_id"] == first["checkpoint_id"]
    assert [round(r["confidence"], 2) for r in (decayed, chained)] == [0.55, 0.59]


@pytest.mark.parametrize(
    ("at", "given", "cause"),
    [(0, "api_alive=down", "target_down"), (1, "queue_depth=room", "lock_timeout")],
)
def test_the_toml_examples_solve(story, at, given, cause):
    Path("model.toml").write_text(blocks("ruleout/references/toml.md", "toml")[at])
    solved = story(f"solve model.toml --given {given}")
    assert (solved["candidates"], solved["unlisted"], solved["problems"]) == ([[cause]], False, [])


@pytest.mark.outside
def test_the_alloy_example_solves(story, monkeypatch):
    monkeypatch.setenv("HOME", HOME)  # where Alloy's jar is kept
    require_alloy()
    assumption = BASE.removeprefix("format = 1")  # the page says that it needs no predicates
    Path("model.toml").write_text(blocks("ruleout/references/alloy.md", "toml")[0] + assumption)
    Path("order.als").write_text(blocks("ruleout/references/alloy.md", "alloy")[0])
    solved = story("solve model.toml --given was_paid=yes --given build=same")
    assert (solved["candidates"], solved["problems"]) == ([["timer_ignores_state"]], [])


@pytest.mark.outside
def test_the_dafny_example_fails_as_shipped(story):
    require(shutil.which("dafny"), "Dafny")
    Path("pages.dfy").write_text(blocks("ruleout/references/dafny.md", "dafny")[0])
    assert "postcondition" in story.text("solve pages.dfy", code=1)


def flags_by_command():
    found = {}
    for name, _, parser in all_parsers():
        found[name] = set(parser._option_string_actions)
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                for word, inner in action.choices.items():
                    found[f"{name} {word}"] = set(inner._option_string_actions)
    return found


@pytest.mark.parametrize("page", [*PAGES, REPO / "docs" / "agents.md"], ids=lambda p: p.name)
def test_every_command_flag_and_link_exists(page):
    text, known = page.read_text().replace("\\\n", ""), flags_by_command()
    calls = re.findall(r"`ruleout ([^`]+)`", text)
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        calls += re.findall(r"^ruleout (.+)", block, re.MULTILINE)
    assert calls
    for call in calls:
        words = shlex.split(call.split(" -- ")[0], comments=True)
        nested = words[0] == "checkpoint" and len(words) > 1 and words[1].islower()
        command = " ".join(words[: 1 + nested])
        assert command in known, call
        assert {word for word in words if word.startswith("--")} <= known[command], call
    anywhere = {"--add-dir"}.union(*known.values())  # that one is Codex's
    assert set(re.findall(r"[` ](--[a-z][a-z-]*)", re.sub(r"(?s)```.*?```", "", text))) <= anywhere
    for link in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / link).exists(), link


def test_the_table_of_sources_is_whole_and_right():
    text = (SKILLS / "ruleout/references/protocol.md").read_text()
    for source, grade in SOURCES.items():
        assert re.search(rf"^\| `{grade}` \|.*`{source}`", text, re.MULTILINE), source
