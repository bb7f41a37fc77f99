"""What each client sends to a hook, and the form in which it wants an answer."""

import json
import os
import re
from typing import Any

from ruleout.errors import BadInput
from ruleout.text import decode

Json = dict[str, Any]
# Some clients ignore a hook's matcher, and a tool that only reads names a file too.
_EDIT_TOOLS = (
    *("Edit", "Write", "MultiEdit", "NotebookEdit", "Delete"),
    *("apply_patch", "write_file", "replace"),
)
_PATH_KEYS = ("file_path", "notebook_path", "path")
_PATCHED = r"(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$"
# What a client sends as a prompt, or adds to one, though the user never typed it.
_CLIENTS_TAGS = "hook_context|hook_prompt|task-notification|system-reminder|ide_[a-z_]+"
_NOT_TYPED = rf"(?s)<({_CLIENTS_TAGS})\b.*?(?:</\1>|\Z)|--- Content from referenced files ---.*"


class Payload:
    """The client is told from what it sends, since one may run hooks set up for another."""

    def __init__(self, sent: bytes):
        try:
            fields = json.loads(decode(sent).strip() or "{}")
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise BadInput("standard input is not a JSON object.")
        self._fields: Json = fields
        self._event = self.text("hook_event_name")
        self._cursor = "cursor_version" in fields or self._event[:1].islower()

    def text(self, key: str) -> str:
        value = self._fields.get(key)
        return value if isinstance(value, str) else ""

    @property
    def folder(self) -> str:
        roots = self._fields.get("workspace_roots")
        return self.text("cwd") or (str(roots[0]) if roots and isinstance(roots, list) else ".")

    @property
    def session(self) -> str:
        return self.text("conversation_id") or self.text("session_id")

    @property
    def typed(self) -> str:
        """The prompt, less what the client put there. Empty if the user said nothing."""
        return re.sub(_NOT_TYPED, "", self.text("prompt")).strip()

    @property
    def must_stop(self) -> bool:
        """The agent was already sent back once, or the user has interrupted it."""
        again = self._fields.get("stop_hook_active") or self._fields.get("loop_count")
        return bool(again) or self.text("status") in ("aborted", "error")

    def edited_paths(self) -> list[str]:
        given = self._fields.get("tool_input")
        if self.text("tool_name") not in _EDIT_TOOLS or not isinstance(given, dict):
            return []
        names = [given[key] for key in _PATH_KEYS if isinstance(given.get(key), str)]
        names += re.findall(_PATCHED, str(given.get("command", "")))
        return [os.path.realpath(os.path.join(self.folder, name)) for name in names]

    def add_context(self, text: str) -> Json:
        if self._cursor:
            return {"additional_context": text}
        return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}

    def send_back(self, text: str) -> Json:
        return {"followup_message": text} if self._cursor else {"decision": "block", "reason": text}

    def deny(self, text: str) -> Json:
        if self._cursor:
            return {"permission": "deny", "user_message": text, "agent_message": text}
        if self._event == "BeforeTool":
            return {"decision": "deny", "reason": text}
        decision = {"permissionDecision": "deny", "permissionDecisionReason": text}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
