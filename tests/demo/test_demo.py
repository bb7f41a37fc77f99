"""`ruleout demo`, as a user runs it."""

import fcntl
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import tomllib
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from ruleout.demo import stage
from ruleout.demo.investigation import investigate
from ruleout.demo.stage import BUGS, DEFAULT
from ruleout.demo.terminal import Terminal
from ruleout.errors import BadInput, RuleoutError, Unavailable
from tests.story import FALSE_ALARM
from tests.support import REPO, RULEOUT, require, ruleout

pytestmark = pytest.mark.slow

WORLD = REPO / "src/ruleout/demo/world"
MODEL = (WORLD / "model.toml").read_text()


def verdict(folder):
    status = json.loads(ruleout("status", "--json", cwd=folder).stdout)
    return status["state"], status["cause"], status["qualifiers"]


def check(folder, name):
    return subprocess.check_output(["./check", name], cwd=folder, text=True)


def staged(name, bug):
    folder = stage.fresh_folder(Path(name))
    stage.furnish(folder, bug)
    return folder


def test_the_default_demo_ends_confirmed_with_both_reports_and_touches_nothing_else(tmp_path):
    """In another checkout, with another store and case named, and nothing on PATH."""
    git = require(shutil.which("git"), "git")
    subprocess.run([git, "init", "-q"], check=True)
    elsewhere = {"RULEOUT_STORE": str(tmp_path / "other.db"), "RULEOUT_CASE": "other", "PATH": ""}
    done = ruleout("demo", "my shop's folder", env=elsewhere)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert sorted(os.listdir()) == [".git", "my shop's folder"]
    assert subprocess.check_output([git, "status", "--porcelain"]) == b""

    folder = Path("my shop's folder")
    assert verdict(folder) == ("accepted", [DEFAULT], [])
    assert "by experiment needs git" in done.stdout
    assert "Accepted id_collision: confirmed by " in done.stdout
    assert "4e6593 matches the handled payment inf, stored as real" in done.stdout
    markdown, html = (line.split(":", 1)[1].strip() for line in done.stdout.splitlines()[-2:])
    assert markdown.endswith(".md") and "id_collision" in Path(markdown).read_text()
    assert html.endswith(".html") and "id_collision" in Path(html).read_text()
    assert ruleout("audit", "--strict", cwd=folder).returncode == 0
    assert ruleout("verify", cwd=folder).returncode == 0


def test_it_leads_with_an_experiment_that_refuses_a_decoy():
    require(shutil.which("git"), "git")
    done = ruleout("demo", env={"PYTHONHASHSEED": "0"})
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.findall(r"(?m)^(suspect|proved): ", done.stdout) == ["suspect", "proved"]
    assert re.search(r"masks +prices.py", done.stdout)
    first, second = re.findall(r"Accepted (\w+): confirmed by (\w+)", done.stdout)
    assert not FALSE_ALARM.search(done.stdout)
    assert (first, second[0]) == (("set_order", "experiment"), DEFAULT)
    pages = re.findall(r"(?m)^(?:Another case|HTML report): +(.*)", done.stdout)
    assert [Path(page).is_file() for page in pages] == [True] * 3
    status = json.loads(ruleout("status", "--json", cwd="ruleout-demo/till").stdout)
    assert status["hypotheses"]["too_soon"] == "rejected"
    assert "Accepted accents + clean_up: confirmed by accounting" in done.stdout
    assert "locks explains 0 of 24, with 7 spared" in done.stdout
    assert verdict("ruleout-demo/sale-day") == ("accepted", ["accents", "clean_up"], [])
    sound = (WORLD / "till.py").read_text().replace("set(sales)", "sorted(sales)")
    assert Path("ruleout-demo/till/till.py").read_text() == sound


@pytest.mark.parametrize("name", sorted(set(BUGS) - {DEFAULT}))
def test_the_same_model_finds_whichever_bug_is_planted(name):
    done = ruleout("demo", "--plant", name, env={"PATH": ""})  # with no git, the shop alone
    assert done.returncode == 0, done.stdout + done.stderr
    assert verdict("ruleout-demo") == ("accepted", [name], [])
    assert not FALSE_ALARM.search(done.stdout)
    assert Path("ruleout-demo/model.toml").read_text() == MODEL
    assert Path("ruleout-demo/checks.py").read_text() == (WORLD / "checks.py").read_text()
    assert ("real, and innocent" in done.stdout) == (name != "lock_timeout")
    orders = int(re.search(r"600 payments, (\d+) orders", done.stdout)[1])
    assert 0.5 <= (600 - orders) / 6 <= 1.5, "the symptom says about 1%"


def test_every_hypothesis_is_a_bug_that_edits_one_place():
    assert set(tomllib.loads(MODEL)["hypotheses"]) == set(BUGS)
    for bug in BUGS.values():
        for name in bug.files:
            assert (WORLD / Path(name).name).read_text().count(bug.sound) == 1


def test_the_lock_errors_are_real_and_lose_nothing_in_a_sound_shop():
    folder = staged("sound", BUGS[DEFAULT]._replace(files=()))
    stage.trade(folder)
    assert (folder / "production/shop.log").read_text().count("database is locked") == 7
    assert check(folder, "lost") == "600 payments, 600 orders. Missing: none\n"


def test_the_decoy_has_as_many_errors_as_there_are_lost_orders():
    folder = staged("shop", BUGS[DEFAULT])
    stage.trade(folder)
    assert check(folder, "errors").startswith("7 times: ERROR")
    assert check(folder, "lost").startswith("600 payments, 593 orders.")
    assert check(folder, "lost_in_errors").endswith(
        "7 of the 7 that hit a lock got their order later\nnone\n"
    )


def test_a_second_demo_goes_beside_the_first():
    Path("empty").mkdir()
    assert staged("empty", BUGS[DEFAULT]) == Path("empty")
    assert [stage.fresh_folder(Path("empty")).name for _ in range(2)] == ["empty-2", "empty-3"]
    Path("ruleout-demo").write_text("mine")
    assert stage.fresh_folder(Path("ruleout-demo")).name == "ruleout-demo-2"
    assert Path("ruleout-demo").read_text() == "mine"


@pytest.mark.parametrize("name", ["work", "work/shop.py", "."])
def test_a_folder_in_use_is_refused(name):
    Path("work").mkdir()
    Path("work/shop.py").write_text("mine")
    with pytest.raises(BadInput, match="overwrites nothing"):
        stage.fresh_folder(Path(name))
    assert [str(path) for path in Path().rglob("*")] == ["work", "work/shop.py"]


def test_a_folder_that_cannot_be_made_is_a_clear_error():
    Path("file").touch()
    done = ruleout("demo", "file/demo")
    assert done.returncode == 3 and "cannot use file/demo" in done.stderr


def test_an_unknown_bug_names_the_nearest_and_writes_nothing():
    done = ruleout("demo", "--plant", "lock_timout")
    assert done.returncode == 2 and "lock_timeout" in done.stderr
    assert os.listdir() == []


def test_a_shop_that_cannot_start_says_why():
    folder = staged("shop", BUGS[DEFAULT])
    (folder / "production/shop.py").write_text("raise OSError('no loopback')")
    with pytest.raises(Unavailable, match="no loopback"):
        stage.trade(folder)


def test_a_broken_check_stops_the_demo_with_no_verdict():
    folder = staged("shop", BUGS[DEFAULT])
    stage.trade(folder)
    (folder / "provider/deliveries.csv").unlink()
    with pytest.raises(RuleoutError, match="`ruleout run last_answers` gave no outcome"):
        investigate(Terminal(folder))
    assert verdict(folder)[0] == "open"


HOLD_LOCK = "import fcntl; held = open({!r}, 'w'); fcntl.flock(held, fcntl.LOCK_EX)\n"


def with_traffic(traffic):
    """A shop that holds a lock for as long as its process lives."""
    folder = staged("shop", BUGS[DEFAULT])
    shop = folder / "production/shop.py"
    shop.write_text(HOLD_LOCK.format("../alive") + shop.read_text())
    (folder / "traffic.py").write_text(traffic)
    return folder


def is_running(folder):
    with open(folder / "alive") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_shop_ends_with_the_demo(ending):
    folder = with_traffic("open('started', 'w')\n" + HOLD_LOCK.format("alive"))
    script = (
        "import pathlib, signal; from ruleout.demo import stage;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "stage.trade(pathlib.Path('shop'))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as demo:
        try:
            eventually((folder / "started").exists)
            assert is_running(folder)
        finally:
            demo.send_signal(ending)
    eventually(lambda: not is_running(folder))


def test_the_shop_ends_when_the_traffic_fails():
    folder = with_traffic("raise SystemExit('no customers')")
    with pytest.raises(Unavailable, match="no customers"):
        stage.trade(folder)
    assert not is_running(folder)


def test_a_reader_that_leaves_early_gets_no_traceback():
    pipe = subprocess.PIPE
    with subprocess.Popen([RULEOUT, "demo"], stdout=pipe, stderr=pipe) as demo:
        next(line for line in demo.stdout if line.startswith(b"$ ruleout open"))
        demo.stdout.close()
        assert (demo.stderr.read(), demo.wait()) == (b"", 141)


@pytest.mark.outside
def test_it_runs_from_a_built_wheel(tmp_path):
    require(find_spec("hatchling"), "hatchling")
    from hatchling.builders.wheel import WheelBuilder

    [wheel] = WheelBuilder(str(REPO)).build(directory=".", versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall("site")
    done = ruleout("demo", env={"PYTHONPATH": str(tmp_path / "site")})
    assert done.returncode == 0, done.stdout + done.stderr
    assert verdict("ruleout-demo") == ("accepted", [DEFAULT], [])


def test_with_json_the_demo_prints_one_object():
    done = ruleout("demo", "--plant", "never_sent", "--json")
    result = json.loads(done.stdout)
    assert verdict(result["folder"]) == ("accepted", result["cause"], [])
    assert result["cause"] == ["never_sent"] and Path(result["html"]).is_file()
