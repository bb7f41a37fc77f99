"""`ruleout setup`, on settings as people save them."""

import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from ruleout.agents import skills
from ruleout.agents.clients import CLIENTS
from tests.agents.released import set_up_by_the_release
from tests.mcp.harness import piped
from tests.support import REPO, RULEOUT

EVERYTHING = "--hold-edits --as hashharness"
THEIRS = {
    "theme": "dunkel ü // no comment",
    "permissions": {"allow": ["Bash(ls)"]},
    "mcpServers": {"db": {"command": "db-mcp", "env": {"KEY": "x"}}},
    "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "date"}]}], "Stop": []},
}
PLAIN = json.dumps(THEIRS, indent=2, ensure_ascii=False) + "\n"
TOML = '# mine\nmodel = "o3"\n\n[mcp_servers.db]  # the database\ncommand = "db-mcp"\n'
COMMENTED = """\
// Team settings
{
  /* "mcpServers": {}, */
  "mcpServers": {
    "db": {"url": "http://localhost/mcp"}, // staging
  },
  "hooks": { // none yet
  },
  "theme": "dark" // the last
}
"""
SAVINGS = {
    "plain": lambda text: text.encode(),
    "bom-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "latin-1": lambda text: text.encode("latin-1"),
    "no-last-newline": lambda text: text.rstrip().encode(),
    "tabs": lambda text: text.replace("  ", "\t").encode(),
}


def tree():
    return {
        str(p): p.is_file() and p.read_bytes() for p in Path().rglob("*") if "world" not in p.parts
    }


def save(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def read(name):
    content = Path(name).read_bytes()
    text = content.decode("utf-16" if content[:2] == b"\xff\xfe" else "utf-8-sig", "replace")
    return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)


@pytest.mark.parametrize("name", CLIENTS)
def test_setup_is_previewed_repeated_and_undone(story, name):
    client = CLIENTS[name]
    planned = story(f"setup {name} --dry-run")
    assert tree() == {}
    assert story(f"setup {name}")["changes"] == planned["changes"]
    installed = tree()
    assert {file for file, content in installed.items() if content} == set(planned["changes"])
    servers = read(client.servers_file)[client.servers_key]
    passed = servers["ruleout"].pop("env_vars", [])
    assert servers == {"ruleout": {"command": "ruleout", "args": ["mcp"]}}
    assert ({"RULEOUT_STORE", "RULEOUT_CASE"} <= set(passed)) == (name == "codex")
    assert set(read(client.hooks_file)["hooks"]) == {*client.events.values()} - {
        client.events["edit"]
    }
    for source in (REPO / "plugin/skills").rglob("*.[mps][dyh]"):
        copy = Path(client.skills, source.relative_to(REPO / "plugin/skills"))
        assert copy.read_bytes() == source.read_bytes()
        assert os.access(copy, os.X_OK) == os.access(source, os.X_OK)
    assert "Already set up" in story.text(f"setup {name}")
    story(f"setup {name} --remove --dry-run")
    assert tree() == installed
    story(f"setup {name} {EVERYTHING}")
    assert story(f"setup {name}")["changes"] == {}
    story(f"setup {name} --remove {EVERYTHING}")
    assert tree() == installed
    story(f"setup {name} --remove")
    assert tree() == {}
    assert "Nothing to remove" in story.text(f"setup {name} --remove")


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", CLIENTS)
def test_other_settings_keep_every_byte(story, name, saving):
    client = CLIENTS[name]
    files = {client.servers_file, client.hooks_file}
    for file in files:
        save(file, SAVINGS[saving](TOML if file.endswith(".toml") else PLAIN))
    before, permissions = tree(), read(client.hooks_file)["permissions"]
    story(f"setup {name} {EVERYTHING}")
    assert list(read(client.servers_file)[client.servers_key]) == ["db", "ruleout", "hashharness"]
    assert read(client.hooks_file)["permissions"] == permissions
    assert read(client.hooks_file)["hooks"]["SessionStart"][0] == THEIRS["hooks"]["SessionStart"][0]
    for content in (Path(file).read_bytes() for file in files):
        assert content.count(b"\r") == content.count(b"\n") * (saving == "bom-crlf")
    story(f"setup {name} --remove")
    assert tree() == before


def test_a_file_with_comments_is_read_if_it_needs_no_edit(story):
    story("setup gemini")
    save(".gemini/settings.json", "// ours\n" + Path(".gemini/settings.json").read_text())
    assert story("setup gemini")["changes"] == {}


@pytest.mark.parametrize(
    ("name", "file", "text", "cause"),
    [
        ("claude", ".claude/settings.json", '{\n"a": 1\n"b": 2}', "line 3"),
        ("claude", ".claude/settings.json", '{\n// note\n"a": 1}', "line 2 has a comment"),
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": {}}}', "hooks.Stop is not a list"),
        ("gemini", ".gemini/settings.json", COMMENTED, "line 1 has a comment"),
        ("claude", ".mcp.json", "[]", "does not hold an object"),
        ("claude", ".mcp.json", '{"mcpServers": null}', "mcpServers is not an object"),
        ("claude", ".claude/ruleout-setup.json", "<<<<<<< HEAD", "damaged"),
        ("cursor", ".cursor/hooks.json", "[" * 500_000, "nested too deeply"),
        ("gemini", ".gemini/settings.json", '{"a": 1 /* open', "line 1"),
        ("codex", ".codex/config.toml", "model = o3", "line 1"),
        ("codex", ".codex/config.toml", 'mcp_servers = { db = { command = "x" } }', "table"),
    ],
    ids=range(11),
)
def test_a_file_that_cannot_be_edited_stops_everything(story, name, file, text, cause):
    save(file, text)
    before = tree()
    message = story(f"setup {name}", 2)["error"]["message"]
    assert file in message and cause in message
    assert tree() == before


def test_a_failed_write_is_rolled_back(story, monkeypatch):
    save(".mcp.json", PLAIN)
    before, replace = tree(), os.replace

    def fill_the_disk(source, target):
        if target.endswith("settings.json"):
            raise OSError(28, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", fill_the_disk)
    assert "No space" in story("setup claude", 3)["error"]["message"]
    assert tree() == before


def test_removal_keeps_what_was_added_since(story):
    story("setup claude")
    story("setup codex")
    settings = read(".claude/settings.json")
    mine = {"type": "command", "command": "make lint"}
    settings["hooks"]["Stop"][0]["hooks"].append(mine)
    save(".claude/settings.json", json.dumps(settings))
    later = '\n# About the next one\n[mcp_servers.db]\ncommand = "db"\n'
    own = '\n[mcp_servers.ruleout.env]\nA = "b"\n'
    save(".codex/config.toml", Path(".codex/config.toml").read_text() + own + later)
    story("setup claude --remove")
    story("setup codex --remove")
    assert read(".claude/settings.json") == {"hooks": {"Stop": [{"hooks": [mine]}]}}
    assert Path(".codex/config.toml").read_text().strip() == later.strip()


def test_entries_that_the_user_wrote_are_neither_doubled_nor_removed(story):
    stop = [{"hooks": [{"type": "command", "command": "uv run ruleout hook stop"}]}]
    servers = {"ruleout": {"command": "uv", "args": ["run", "ruleout", "mcp"]}}
    save(
        ".gemini/settings.json",
        json.dumps({"mcpServers": servers, "hooks": {"AfterAgent": stop}}, indent=2),
    )
    before = tree()
    assert "End your own AfterAgent hook with `|| exit 1`" in story.text("setup gemini")
    now = read(".gemini/settings.json")
    assert (now["mcpServers"], now["hooks"]["AfterAgent"]) == (servers, stop)
    story("setup gemini --remove")
    assert tree() == before


@pytest.mark.parametrize(
    ("name", "old"),
    [
        ("claude", '{"command": "python3", "args": [ "-m", "hashharness.mcp_server" ], ENV}'),
        ("claude", '{"command": "hashharness-mcp", ENV}'),
        (
            "codex",
            "command = 'python3' # 3.12\nargs = [\n  '-m',\n  'hashharness.mcp_server',\n]\n",
        ),
        ("codex", "command = 'hashharness-mcp'\n"),
    ],
)
def test_the_stand_in_takes_over_a_server_and_gives_it_back(story, name, old):
    client, env = CLIENTS[name], {"HASHHARNESS_DATA_DIR": "/data"}
    if name == "codex":
        text = f'[mcp_servers.hashharness]\n{old}env = {{ HASHHARNESS_DATA_DIR = "/data" }}\n'
    else:
        text = (
            '{"mcpServers": {"hashharness": '
            + old.replace("ENV", f'"env": {json.dumps(env)}')
            + "}}"
        )
        text = json.dumps(json.loads(text), indent=2)
    save(client.servers_file, text)
    before = tree()
    for _ in range(2):
        story(f"setup {name} --as hashharness")
    entry = read(client.servers_file)[client.servers_key]["hashharness"]
    assert entry == {"command": "ruleout", "args": ["hashharness"], "env": env}
    story(f"setup {name} --remove")
    assert tree() == before


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        'model = "o3"\n\n\n',
        "# only a comment",
        "[mcp_servers]\n",
        'mcp_servers.db.command = "db"\nmodel = "o3"\n',
        '[mcp_servers.a]\ncommand = "a"\n\n# About tui\n[tui]\nx = 1\n[mcp_servers.b]\nurl = "b"\n',
        '[mcp_servers.hashharness]\ncommand = "h"  # old\n\n# About tui\n[tui]\nx = 1\n',
        '[tui]\nx = 1\n[mcp_servers.hashharness]\ncommand = "h"',
        '[mcp_servers.hashharness]\ncommand = "h"\n[tui]\n[mcp_servers.hashharness.env]\nA = "b"\n',
        'note = """\n[mcp_servers.ruleout]\n# kept\n"""\n',
    ],
)
def test_any_layout_of_toml_is_given_back(story, text, newline):
    save(".codex/config.toml", text.replace("\n", newline))
    before, theirs = tree(), tomllib.loads(text)
    story("setup codex --as hashharness")
    servers = theirs.setdefault("mcp_servers", {})
    passed = {"env_vars": list(CLIENTS["codex"].env_vars)}
    servers["ruleout"] = {"command": "ruleout", "args": ["mcp"], **passed}
    servers.setdefault("hashharness", passed).update(command="ruleout", args=["hashharness"])
    assert read(".codex/config.toml") == theirs
    story("setup codex --remove")
    assert tree() == before


def test_an_old_command_that_was_saved_with_its_comment_is_given_back(story):
    save(".codex/config.toml", '[mcp_servers.hashharness]\ncommand = "ruleout"\nargs = ["x"]\n')
    replaced = {"command": "'python3' # 3.12", "args": "[\n  '-m',\n]"}
    save(".codex/ruleout-setup.json", json.dumps({"format": 1, "added": [], "replaced": replaced}))
    story("setup codex --remove")
    old = "[mcp_servers.hashharness]\ncommand = 'python3' # 3.12\nargs = [\n  '-m',\n]\n"
    assert Path(".codex/config.toml").read_text() == old


def test_a_server_reached_by_url_stays(story):
    entry = {"type": "http", "url": "http://ledger.example/mcp"}
    save(".mcp.json", json.dumps({"mcpServers": {"hashharness": entry}}))
    assert "by URL" in story.text("setup claude --as hashharness")
    assert read(".mcp.json")["mcpServers"]["hashharness"] == entry


def test_an_upgrade_replaces_old_skills_but_not_edits(story, monkeypatch, tmp_path_factory):
    old = shutil.copytree(skills.source_folder(), tmp_path_factory.mktemp("old") / "skills")
    (old / "ruleout/SKILL.md").write_text("an older text\n")
    (old / "ruleout/references/gone.md").write_text("since dropped\n")
    with monkeypatch.context() as patch:
        patch.setattr(skills, "source_folder", lambda: str(old))
        story("setup claude")
    folder = Path(".claude/skills/ruleout")
    (folder / "SKILL.md").write_bytes(b"an older text\r\n")
    (folder / "references/toml.md").write_text("our own advice")
    assert "toml.md has edits" in story.text("setup claude")
    assert (folder / "SKILL.md").read_text().startswith("---\nname: ruleout")
    assert not (folder / "references/gone.md").exists()
    story("setup claude --remove")
    assert [content for content in tree().values() if content] == [b"our own advice"]


@pytest.mark.parametrize("name", CLIENTS)
def test_what_the_release_wrote_can_be_removed_and_set_up_again(story, name):
    files = (CLIENTS[name].servers_file, CLIENTS[name].hooks_file)
    story(f"setup {name} {EVERYTHING}")
    fresh = [read(file) for file in files]
    story(f"setup {name} --remove")
    set_up_by_the_release(name)
    story(f"setup {name} --remove")
    story(f"setup {name} {EVERYTHING}")
    assert [read(file) for file in files] == fresh
    assert story(f"setup {name}")["changes"] == {}
    story(f"setup {name} --remove")
    assert not any(read(file) for file in files if Path(file).exists())


def test_a_stamp_cannot_claim_a_file_outside_its_skill(story):
    story("setup claude")
    save("notes.md", "mine")
    stamp = {"files": {"../../../notes.md": skills._digest(b"mine")}}
    save(".claude/skills/ruleout/.installed.json", json.dumps(stamp))
    story("setup claude --remove")
    assert Path("notes.md").exists()


def test_shared_skills_go_with_their_last_client(story):
    story("setup codex")
    story("setup gemini")
    assert "stay, for Gemini CLI" in story.text("setup codex --remove")
    assert Path(".agents/skills/ruleout/SKILL.md").exists()
    story("setup gemini --remove")
    assert tree() == {}


def test_a_linked_private_file_stays_so(story):
    save("dotfiles/mcp.json", PLAIN)
    Path("dotfiles/mcp.json").chmod(0o600)
    Path(".mcp.json").symlink_to("dotfiles/mcp.json")
    story("setup claude")
    assert "ruleout" in read("dotfiles/mcp.json")["mcpServers"]
    assert Path(".mcp.json").is_symlink() and Path(".mcp.json").stat().st_mode & 0o777 == 0o600


def test_what_is_registered_runs_even_off_the_path(story):
    subprocess.run(["git", "init", "-q"], check=True)
    story.confirmed()
    bare = {**os.environ, "PATH": "/nowhere"}
    words = [RULEOUT, "setup", "claude"]
    done = subprocess.run(words, cwd="world", env=bare, capture_output=True, text=True)
    assert "not on PATH" in done.stdout
    command = read(".claude/settings.json")["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    assert b"drops: open" in subprocess.check_output(command, shell=True, env=bare, input=b"{}")
    server = read(".mcp.json")["mcpServers"]["ruleout"]
    assert server["command"] == RULEOUT
    assert b'"result"' in piped(b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n', *server["args"])


def test_only_the_stand_in_needs_no_client_named(story):
    assert "name the client" in story("setup", 2)["error"]["message"]
    assert story("setup --as hashharness")["client"] == "claude"
    assert "hashharness" in json.loads(Path(".mcp.json").read_text())["mcpServers"]
