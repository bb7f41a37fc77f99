"""`ruleout doctor`. Every download here is from a server on this machine."""

import json
import random
import shutil
import sqlite3
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from ruleout.errors import Unavailable
from ruleout.ledger import open_store
from ruleout.solvers.alloy import jar as alloy_jar
from tests.diagnosis.alloy_cases import require_alloy
from tests.proof.bugs import proved
from tests.support import require, ruleout


@pytest.fixture
def jar():
    """The real jar, found before `bare` hides it."""
    path = alloy_jar.find_jar([])
    return Path(require(path and alloy_jar.official_build(path) and path, "Alloy's official jar"))


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """A machine with an empty home and nothing on its PATH."""
    for name in ("HOME", "PATH"):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(name, str(tmp_path / name))
    for name in ("XDG_CACHE_HOME", "RULEOUT_ALLOY_JAR", "RULEOUT_ALLOY_URL", "RULEOUT_DAFNY"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def release(monkeypatch):
    """Stands in for GitHub, redirect included. Set `body` to what it should serve."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/release":
                self.send_response(302)
                self.send_header("Location", "/asset")
                self.end_headers()
            elif server.body is None:
                self.send_error(404)
            else:
                self.send_response(200)
                self.end_headers()
                self.wfile.write(server.body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body = None
        server.url = f"http://127.0.0.1:{server.server_port}/release"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(alloy_jar, "RELEASE_URL", server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def tools_of(done):
    return {tool["name"]: tool for tool in json.loads(done.stdout)["tools"]}


def install():
    return alloy_jar.install(lambda what, done, total: None)


def fake_maven(bare, source):
    program = bare / "PATH" / "mvn"
    program.write_text(
        f'#!/bin/sh\necho "$@" > "{bare}/arguments"\n'
        f'/bin/cp "{source}" org.alloytools.alloy.dist-6.2.0.jar\n'
    )
    program.chmod(0o755)


@pytest.mark.outside
def test_it_reports_the_real_tools_and_writes_nothing(tmp_path):
    require_alloy()
    require(shutil.which("dafny"), "Dafny")
    done = ruleout("doctor", "--json")
    tools = tools_of(done)
    assert done.returncode == 0
    assert (tools["alloy"]["version"], tools["sqlite"]["version"]) == (
        "6.2.0",
        sqlite3.sqlite_version,
    )
    for name in ("python", "git", "bash", "z3", "re2", "java", "dafny"):
        assert tools[name]["state"] == "ok" and tools[name]["version"][0].isdigit()
    assert tools["store"]["state"] == "missing"
    assert list(tmp_path.iterdir()) == []


def test_missing_tools_are_no_failure(bare):
    open_store(str(bare / "good.db")).close()
    done = ruleout("doctor", env={"RULEOUT_STORE": "good.db"})
    assert done.returncode == 0
    for expected in (
        "good.db opens",
        "missing  alloy",
        "tried RULEOUT_ALLOY_JAR: not set",
        "to get it: ruleout doctor --install alloy",
        "tried PATH: no dafny",
        "missing  git",
    ):
        assert expected in done.stdout


def test_a_store_that_does_not_open_is_a_failure(bare):
    (bare / "bad.db").write_text("not a database, " * 100)
    done = ruleout("doctor", "--json", env={"RULEOUT_STORE": "bad.db"})
    assert (done.returncode, tools_of(done)["store"]["state"]) == (1, "broken")


@pytest.mark.outside
def test_install_fetches_a_jar_that_runs(jar, bare, release):
    release.body = jar.read_bytes()
    done = ruleout("doctor", "--install", "alloy", "--json", env={"RULEOUT_ALLOY_URL": release.url})
    cached = bare / "HOME" / ".cache" / "ruleout" / "alloy-6.2.0.jar"
    assert cached.read_bytes() == release.body
    assert str(cached) in tools_of(done)["alloy"]["detail"]


@pytest.mark.outside
def test_install_refuses_a_wrong_checksum(jar, bare, release):
    release.body = jar.read_bytes()[:-1] + b"x"
    done = ruleout("doctor", "--install", "alloy", env={"RULEOUT_ALLOY_URL": release.url})
    assert done.returncode == 3
    assert "refused: wrong checksum" in done.stderr
    assert list((bare / "HOME").iterdir()) == []


@pytest.mark.outside
def test_install_goes_through_maven_and_then_is_done(jar, bare, release):
    fake_maven(bare, jar)
    assert install() == "mvn dependency:get"
    arguments = (bare / "arguments").read_text().split()
    assert {"dependency:get", f"-Dartifact={alloy_jar.COORDINATES}"} <= set(arguments)
    assert install().startswith("the cache")


@pytest.mark.outside
def test_install_passes_over_bad_copies(jar, bare, release):
    for path in map(Path, (alloy_jar.cached_path(), alloy_jar.maven_path())):
        path.parent.mkdir(parents=True)
        path.write_text("cut short")
    fake_maven(bare, alloy_jar.maven_path())
    release.body = jar.read_bytes()
    assert install() == "the GitHub release"
    assert alloy_jar.official_build(alloy_jar.cached_path())


def test_a_failed_install_lists_every_route(bare, release):
    with pytest.raises(Unavailable, match=r"(?s)No such file.*not on PATH.*404.*RULEOUT_ALLOY_JAR"):
        install()


def test_only_alloy_can_be_installed(bare, release):
    done = ruleout("doctor", "--install", "aloy", env={"RULEOUT_ALLOY_URL": release.url})
    assert done.returncode == 2
    assert "Did you mean alloy?" in done.stderr


def test_damaged_snapshots_are_found_and_give_no_traceback(story):
    proved(story)
    (file,) = Path().glob("**/snapshots.db")
    whole, coin = file.read_bytes(), random.Random(1)
    places = coin.sample([at for at, byte in enumerate(whole) if byte], 25)
    for at in places:
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        reply = story("try fix --runs 1", None)
        assert "free space" not in str(reply)
    at = whole.rindex(b"x\x01") + 4
    for damaged in (whole[: len(whole) // 2], whole[:at] + b"\xff\xff" + whole[at + 2 :]):
        file.write_bytes(damaged)
        (broken,) = (tool for tool in story("doctor", 1)["tools"] if tool["state"] == "broken")
        assert "snapshots.db was damaged" in broken["detail"]
    assert story("try fix")["result"] == "removes"
