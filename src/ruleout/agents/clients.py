"""Where each client keeps a project's skills, MCP servers and hooks."""

from typing import Any, NamedTuple

_HOOK_SECONDS = 10
# What tells ruleout where its store, its key and its solvers are. No secret is among them.
_VARIABLES = (
    *("RULEOUT_STORE", "RULEOUT_CASE", "RULEOUT_ALLOY_JAR", "RULEOUT_DAFNY", "JAVA_HOME"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"),
)


class Client(NamedTuple):
    title: str
    folder: str
    skills: str
    servers_file: str
    servers_key: str
    hooks_file: str
    events: dict[str, str]  # its name for each event of `ruleout hook`
    edit_tools: str
    advice: str
    flat_hooks: bool = False  # handlers stand directly under their event, in a versioned file
    timeout: int = _HOOK_SECONDS
    hook_ending: str = ""
    env_vars: tuple[str, ...] = ()  # for one that gives a server only the variables listed

    def server(self, words: list[str]) -> dict[str, Any]:
        """The entry that starts a command as an MCP server."""
        passed = {"env_vars": list(self.env_vars)} if self.env_vars else {}
        return {"command": words[0], "args": words[1:], **passed}

    def hook(self, event: str, command: str) -> dict[str, Any]:
        """The entry that runs a command on one of ruleout's events."""
        matcher = {"matcher": self.edit_tools} if event == "edit" else {}
        handler = {"command": command, "timeout": self.timeout}
        if self.flat_hooks:
            return matcher | handler
        return {**matcher, "hooks": [{"type": "command", **handler}]}


def _events(*names: str) -> dict[str, str]:
    return dict(zip(("start", "prompt", "stop", "edit"), names, strict=True))


CLIENTS = {
    "claude": Client(
        "Claude Code",
        ".claude",
        ".claude/skills",
        ".mcp.json",
        "mcpServers",
        ".claude/settings.json",
        _events("SessionStart", "UserPromptSubmit", "Stop", "PreToolUse"),
        "Edit|Write|MultiEdit|NotebookEdit",
        "Start a new session, and approve the project's MCP server when asked.",
    ),
    "codex": Client(
        "Codex",
        ".codex",
        ".agents/skills",
        ".codex/config.toml",
        "mcp_servers",
        ".codex/hooks.json",
        _events("SessionStart", "UserPromptSubmit", "Stop", "PreToolUse"),
        "apply_patch",
        "Start a new session, trust the project, and review the hooks under /hooks."
        " Write $ruleout in a prompt to use the skill.",
        env_vars=_VARIABLES,
    ),
    "cursor": Client(
        "Cursor",
        ".cursor",
        ".agents/skills",
        ".cursor/mcp.json",
        "mcpServers",
        ".cursor/hooks.json",
        _events("sessionStart", "beforeSubmitPrompt", "stop", "preToolUse"),
        "Write|Delete",
        "Reload the window, and enable the MCP server in Cursor's settings.",
        flat_hooks=True,
    ),
    "gemini": Client(
        "Gemini CLI",
        ".gemini",
        ".agents/skills",
        ".gemini/settings.json",
        "mcpServers",
        ".gemini/settings.json",
        _events("SessionStart", "BeforeAgent", "AfterAgent", "BeforeTool"),
        "write_file|replace",
        "Start a new session, and trust the folder.",
        timeout=_HOOK_SECONDS * 1000,
        # It takes any exit code above 1 as a denial, even the shell's 127 for "not installed".
        hook_ending=" || exit 1",
    ),
}
