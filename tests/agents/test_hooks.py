"""The hooks, fed the payloads that each client documents."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import RULEOUT, ruleout

CLIENTS = ("claude", "codex", "cursor", "gemini")
EVENTS = ("start", "prompt", "stop", "edit")
PROPOSAL = 'skip-model --would-check "two rivals" --may-miss "joint causes"'


def payload(client, event, path="src/app.py", **more):
    here = str(Path.cwd())
    file = {"file_path": f"{here}/{path}" if path[0] != "/" else path, "content": "x"}
    patch = {"command": f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch\n"}
    common = {"session_id": "s1", "transcript_path": f"{here}/t.jsonl", "cwd": here}
    claude = {
        "start": ("SessionStart", {"source": "startup"}),
        "prompt": ("UserPromptSubmit", {"prompt": "go on"}),
        "stop": ("Stop", {"stop_hook_active": False, "last_assistant_message": "Done."}),
        "edit": ("PreToolUse", {"tool_name": "Write", "tool_input": file, "tool_use_id": "t1"}),
    }
    own = {
        "claude": {},
        "codex": {"edit": ("PreToolUse", {"tool_name": "apply_patch", "tool_input": patch})},
        "gemini": {
            "prompt": ("BeforeAgent", {"prompt": "go on"}),
            "stop": ("AfterAgent", {"prompt_response": "Done.", "stop_hook_active": False}),
            "edit": ("BeforeTool", {"tool_name": "write_file", "tool_input": file}),
        },
        "cursor": {
            "start": ("sessionStart", {}),
            "prompt": ("beforeSubmitPrompt", {"prompt": "go on", "attachments": []}),
            "stop": ("stop", {"status": "completed", "loop_count": 0}),
            "edit": ("preToolUse", {"tool_name": "Write", "tool_input": file}),
        },
    }
    if client == "cursor":
        common = {"conversation_id": "s1", "cursor_version": "2.4.0", "workspace_roots": [here]}
    name, fields = (claude | own[client])[event]
    return json.dumps(common | {"hook_event_name": name} | fields | more)


@pytest.fixture
def hook(story, monkeypatch):
    def call(event, client="claude", **more):
        sent = payload(client, event, **more).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(sent)))
        printed = story.text(f"hook {event}")
        return json.loads(printed) if printed else None

    return call


@pytest.mark.parametrize("event", EVENTS)
def test_with_no_open_case_a_hook_is_silent(story, hook, event):
    assert [hook(event, client) for client in CLIENTS] == [None] * 4
    assert not Path(".ruleout").exists()
    story.confirmed()('close --inconclusive "the logs are gone"')
    assert hook(event) is None
    for file in Path(".ruleout").glob("ledger.db*"):
        file.unlink()
    assert hook(event) is None


@pytest.mark.usefixtures("unmeasured")
def test_with_no_case_nothing_heavy_is_imported():
    words = [sys.executable, "-X", "importtime", RULEOUT, "hook", "edit"]
    done = subprocess.run(words, input=payload("claude", "edit"), capture_output=True, text=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, done.stdout) == (0, "")
    assert "ruleout.agents.payloads" in loaded
    assert not loaded & {"ruleout.case", "ruleout.gate", "z3", "mcp", "re2", "dataclasses"}


@pytest.mark.parametrize("source", ["startup", "resume", "clear", "compact"])
def test_a_session_starts_with_the_status(story, hook, source):
    status = story.confirmed().text("status").strip()
    answer = hook("start", source=source)["hookSpecificOutput"]
    assert answer["hookEventName"] == "SessionStart"
    assert answer["additionalContext"].endswith(status)
    assert hook("start", "cursor") == {"additional_context": answer["additionalContext"]}


def test_the_payload_says_which_project_it_is(story, tmp_path_factory):
    story.confirmed()
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    for client in ("claude", "cursor"):
        done = ruleout("hook", "start", stdin=payload(client, "start"), cwd=elsewhere)
        assert "drops: open" in done.stdout


@pytest.mark.parametrize("client", CLIENTS)
def test_stop_says_once_what_blocks_the_case(story, hook, client):
    story.confirmed()
    answer = hook("stop", client)
    said = answer.pop("followup_message" if client == "cursor" else "reason")
    assert "next: ruleout model" in said
    assert answer == ({} if client == "cursor" else {"decision": "block"})
    assert hook("stop", client) is None


def test_stop_leaves_alone_a_turn_that_did_not_touch_the_case(story, hook):
    story.confirmed()
    hook("start")
    assert hook("stop") is None
    story.look()  # another session's work, between two turns
    hook("prompt")
    assert hook("stop") is None
    hook("prompt")
    story.look()
    hook("start", source="compact")
    assert hook("stop")


@pytest.mark.parametrize(
    ("client", "more"),
    [
        ("claude", {"stop_hook_active": True}),
        ("cursor", {"loop_count": 1}),
        ("cursor", {"status": "aborted"}),
    ],
)
def test_stop_never_loops_or_overrules_the_user(story, hook, client, more):
    story.confirmed()
    assert hook("stop", client, **more) is None


@pytest.mark.parametrize("client", CLIENTS)
def test_consent_is_checked_against_what_the_user_said(story, hook, client):
    story.confirmed()(PROPOSAL)
    assert hook("stop", client) is None  # the agent must be free to ask
    assert hook("prompt", client, prompt="no, write the model") is None
    refusal = story.refused('skip-model --reply "yes, skip the model"')
    assert "no, write the model" in refusal["message"]
    hook("prompt", client, prompt="yes, skip the model")
    story('skip-model --reply "yes, skip the model"')
    assert story.condition("TC28")["basis"] == "computed"


@pytest.mark.parametrize(
    "prompts",
    [
        ["<hook_context>drops: open\nnext: ...</hook_context>\n\nYES"],
        ["YES", "<task-notification>\n<status>completed</status>\n</task-notification>"],
        ["<ide_opened_file>app.py</ide_opened_file> YES<system-reminder>a</system-reminder>"],
    ],
)
def test_only_the_user_s_own_words_are_their_reply(story, hook, prompts):
    story.confirmed()(PROPOSAL)
    for prompt in prompts:
        hook("prompt", prompt=prompt.replace("YES", "yes, skip the model"))
    story('skip-model --reply "yes, skip the model"')
    assert story.condition("TC28")["basis"] == "computed"


def test_a_notification_cannot_consent(story, hook):
    story.confirmed()(PROPOSAL)
    hook("prompt", prompt="no")
    hook("prompt", prompt="<task-notification>yes, skip the model</task-notification>")
    assert "was 'no'" in story.refused('skip-model --reply "yes, skip the model"')["message"]


def test_other_prompts_are_not_kept(story, hook):
    story.confirmed()
    hook("prompt", prompt="a private remark")
    stored = filter(Path.is_file, Path(".ruleout").rglob("*"))
    assert not any(b"private remark" in file.read_bytes() for file in stored)


def test_an_edit_is_held_in_each_client_s_words(story, hook):
    story.confirmed()
    reason = hook("edit", "gemini")["reason"]
    assert "src/app.py" in reason
    assert hook("edit", "gemini")["decision"] == hook("edit", "cursor")["permission"] == "deny"
    assert hook("edit", "cursor")["agent_message"] == reason
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    expected = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}}
    assert hook("edit") == hook("edit", "codex") == expected


@pytest.mark.parametrize("client", CLIENTS)
def test_only_the_project_s_own_files_are_held(story, hook, client, tmp_path_factory):
    story.confirmed()
    Path("investigations/link").symlink_to("../world")
    outside = str(tmp_path_factory.mktemp("outside") / "try.py")
    for path in ("investigations/drops/model.toml", "investigations/drops/a check.sh", outside):
        assert hook("edit", client, path=path) is None
    for path in ("investigations/../app.py", "investigations.py", "investigations/link/queue"):
        assert hook("edit", client, path=path)
    assert hook("edit", client, tool_name="Read") is None


def test_a_patch_is_held_if_any_of_its_files_is(story, hook):
    story.confirmed()
    patch = "*** Update File: investigations/drops/a.py\n*** Move to: app.py\n"
    assert hook("edit", "codex", tool_input={"command": patch})


@pytest.mark.parametrize("flags", ["--evidence E1", "--kind observability"])
def test_leave_lasts_until_the_change_is_done(story, hook, flags):
    story.confirmed()(f'change "a change" {flags}')
    assert hook("edit") is None
    story(f'change "a change" {flags} --done')
    assert hook("edit")


def test_leave_ends_with_its_evidence(story, hook):
    story.confirmed()('change "a change" --evidence E1')
    story('taint E1 --reason "the wrong replica"')
    assert hook("edit")


@pytest.mark.parametrize(("source", "held"), [("reproduction", False), ("production-db", True)])
def test_edits_are_free_once_the_symptom_shows_in_this_checkout(story, hook, source, held):
    story(f"open drops --symptom lost --source {source} --match 96 -- cat world/symptom")
    assert bool(hook("edit")) is held
    assert ("ruleout try" in str(hook("start"))) is not held


def test_a_verdict_frees_edits(story, hook):
    story.ready()("accept")
    assert hook("edit") is None


@pytest.mark.parametrize(
    ("words", "sent"),
    [
        ([], "{}"),
        (["PostToolUse"], "{}"),
        (["stop", "--new-flag"], "{}"),
        (["stop"], "not json"),
        (["stop"], "[]"),
        (["edit"], "[" * 100_000),
        (["start"], '{"cwd": "a\\u0000b"}'),
    ],
    ids=range(7),
)
def test_its_own_error_blocks_nothing(words, sent):
    done = ruleout("hook", *words, stdin=sent)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("ruleout hook: ") and done.stderr.count("\n") == 1


def test_a_broken_store_blocks_nothing(story):
    story.confirmed()
    Path(".ruleout/ledger.db").write_text("not a database" * 100)
    done = ruleout("hook", "edit", stdin=payload("claude", "edit"))
    assert (done.returncode, done.stdout) == (1, "")


@pytest.mark.parametrize(
    ("name", "event", "said"),
    [
        *((name, "start", "drops: open") for name in ("SessionStart", "session-start")),
        *((name, "stop", '"block"') for name in ("Stop", "AfterAgent")),
        ("pre_tool_use", "edit", '"deny"'),
        ("UserPromptSubmit", "prompt", "{}"),
    ],
)
def test_an_event_goes_by_its_client_s_name_too(story, name, event, said):
    story.confirmed()
    done = ruleout("hook", name, "--json", stdin=payload("claude", event))
    assert done.returncode == 0 and said in done.stdout
