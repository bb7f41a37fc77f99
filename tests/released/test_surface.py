"""A program written against the release keeps working: nothing is gone, moved or newly required."""

import json
import os
import re
import shutil

import pytest

from tests.released import surface
from tests.released.breaks import BREAKS, unplanned
from tests.released.calling import FROZEN
from tests.released.comparing import differences
from tests.support import REPO

RELEASED = json.loads((FROZEN / "bdf9de4-surface.json").read_text())
# How many words an argument takes, and the counts that still allow all of those.
WIDER = {"0": "0", "1": "1?+*", "?": "?*", "+": "+*", "*": "*"}


def assert_argument_kept(then, now, name):
    assert now["takes"] == then["takes"] or now["takes"] in WIDER[then["takes"]], name
    assert now["required"] <= then["required"], name
    assert now["repeats"] >= then["repeats"], name
    assert then["default"] in (None, now["default"]), name
    if now["choices"]:
        assert set(then["choices"] or then.get("values", ["any"])) <= set(now["choices"]), name
    else:
        assert set(then.get("values", ())) <= set(re.findall(r"[\w-]+", now["help"])), name


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_command_takes_what_it_took(command):
    then, now = RELEASED["commands"][command], surface.arguments_of(command)
    assert then["flags"].keys() <= now["flags"].keys()
    for flag, about in now["flags"].items():
        if flag in then["flags"]:
            assert_argument_kept(then["flags"][flag], about, flag)
        else:
            assert not about["required"], flag
    assert len(now["positionals"]) >= len(then["positionals"])
    for place, about in enumerate(now["positionals"]):
        if place < len(then["positionals"]):
            assert_argument_kept(then["positionals"][place], about, f"positional {place}")
        else:
            assert not about["required"], f"positional {place}"


@pytest.mark.slow
def test_each_reply_has_its_keys_and_exit_code(monkeypatch):
    # The replies were frozen with no ruleout on PATH, which `setup` remarks on.
    others = [folder for folder in os.get_exec_path() if not shutil.which("ruleout", path=folder)]
    monkeypatch.setenv("PATH", os.pathsep.join(others))
    found = []
    for then, now in zip(RELEASED["replies"], surface.replies(), strict=True):
        gone = {*then["keys"]} - {*now["keys"]}  # wording may change, so notes may be empty
        found += [f"{then['call']}: {key} is gone" for key in gone if "notes[]" not in key]
        found += differences(then["exit"], now["exit"], f"{then['call']}: the exit code")
    assert unplanned(found) == []


@pytest.mark.parametrize("name", RELEASED["signatures"])
def test_a_function_takes_what_it_took(name):
    then, now = RELEASED["signatures"][name], surface.signatures()[name]
    by_name = {parameter["name"]: parameter for parameter in now}
    for place, old in enumerate(then):
        new = by_name.pop(old["name"])
        if old["kind"] != "KEYWORD_ONLY":
            assert now[place] == new, f"{old['name']} moved"
        assert new["kind"] in (old["kind"], "POSITIONAL_OR_KEYWORD"), old["name"]
        if "default" in old:
            assert new.get("default") == old["default"], old["name"]
    assert all("default" in new or "VAR_" in new["kind"] for new in by_name.values()), by_name


def test_each_result_has_its_fields_in_their_places():
    then, now = RELEASED["results"], surface.results()
    assert {at: now.get(at, [])[: len(fields)] for at, fields in then.items()} == then


def test_errors_keep_their_codes_and_kinds():
    now = surface.errors()
    for name, then in RELEASED["errors"].items():
        assert (now[name]["code"], now[name]["exit_code"]) == (then["code"], then["exit_code"])
        assert set(then["is_a"]) <= set(now[name]["is_a"])


def _kinds(schema):
    kinds = schema.get("type", ["any"])
    return {kinds} if isinstance(kinds, str) else set(kinds)


def assert_schema_kept(then, now, at):
    """Whatever the released JSON Schema allowed, today's allows."""
    assert "type" not in now or _kinds(then) <= _kinds(now), at
    assert "enum" not in now or set(then.get("enum", ["any"])) <= set(now["enum"]), at
    assert set(now.get("required", ())) <= set(then.get("required", ())), at
    assert now.get("additionalProperties") is not False or "additionalProperties" in then, at
    assert "default" not in then or now.get("default") == then["default"], at
    for name, inner in then.get("properties", {}).items():
        assert name in now.get("properties", {}), f"{at}.{name} is gone"
        assert_schema_kept(inner, now["properties"][name], f"{at}.{name}")
    if "items" in now:
        assert_schema_kept(then.get("items", {}), now["items"], f"{at}[]")


def assert_tools_kept(server, now):
    then = RELEASED["tools"][server]
    assert then.keys() <= now.keys()
    for name, schema in then.items():
        assert_schema_kept(schema, now[name], name)


@pytest.mark.slow
@pytest.mark.parametrize("server", surface.SERVERS)
def test_a_server_offers_the_tools_that_it_did(server):
    assert_tools_kept(server, surface.tools(server))


def test_serve_has_its_routes_and_tools(project):
    routes, tools = surface.served()
    assert list(differences(RELEASED["routes"], routes)) == []
    assert_tools_kept("serve", tools)


def test_each_deliberate_break_has_its_entry_in_the_changelog():
    changelog = " ".join((REPO / "CHANGELOG.md").read_text().split())
    assert [one.entry for one in BREAKS if one.entry not in changelog] == []
