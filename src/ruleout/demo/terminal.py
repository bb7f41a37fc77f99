"""The demo's terminal: it types each command, and the real program answers."""

import os
import shlex
import subprocess
import sys
import textwrap
from contextlib import suppress
from difflib import ndiff
from pathlib import Path

from ruleout.command.paint import Paint
from ruleout.errors import RuleoutError

_WIDTH = 96
_READER_LEFT = 141  # as after `ruleout demo | head`


class Terminal:
    def __init__(self, folder: Path, *, quiet: bool = False):
        self.folder = folder
        self._quiet = quiet
        self._paint = Paint.for_stream(sys.stdout)
        self._environment = {
            name: value
            for name, value in os.environ.items()
            if name not in ("RULEOUT_STORE", "RULEOUT_CASE") and not name.startswith("GIT_")
        }

    def show(self, text: str, tone: str = "") -> None:
        if not self._quiet:
            print(self._paint.finish(self._paint(text, tone)), flush=True)

    def say(self, text: str) -> None:
        """Narrate, as a shell comment, so that it cannot be taken for a reply."""
        width = min(_WIDTH, self._paint.width)
        lines = textwrap.fill(text, width, initial_indent="# ", subsequent_indent="# ")
        self.show(f"\n{lines}", "dim")

    def edit(self, name: str, old: str, new: str) -> None:
        """Change a file, and show the lines as a diff would."""
        file = self.folder / name
        text = file.read_text(encoding="utf-8")
        file.write_text(edited := text.replace(old, new), encoding="utf-8")
        self.show(f"(edit {name})", "bold")
        for line in ndiff(text.splitlines(), edited.splitlines()):
            if line[0] in "-+" and line[1:].strip():
                self.show(f"  {line}")

    def ruleout(self, *lines: str, expect: int = 0, allow: int | None = None) -> int:
        """Run one command, which may be given in several lines. Returns its exit code."""
        self.show("$ ruleout " + " \\\n    ".join(lines), "bold")
        words = shlex.split(" ".join(lines))
        code = subprocess.call(
            [sys.executable, "-P", "-m", "ruleout", *words],
            cwd=self.folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL if self._quiet else None,
            stderr=subprocess.STDOUT,
        )
        if code == _READER_LEFT:
            raise BrokenPipeError
        if code not in (expect, allow):
            raise self.stopped(f"`ruleout {words[0]}` exited with {code}")
        return code

    def git(self, *words: str) -> bool:
        """Run git unseen, and with none of the user's hooks or keys. False if it cannot."""
        alone = self._environment | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        with suppress(OSError):
            command = ("git", "-c", "user.name=demo", "-c", "user.email=demo@example.com", *words)
            done = subprocess.run(command, cwd=self.folder, env=alone, capture_output=True)
            return done.returncode == 0
        return False

    def stopped(self, why: str) -> RuleoutError:
        return RuleoutError(
            f"the demo stopped, because {why}.",
            remedy=f"cd {shlex.quote(str(self.folder))} && ruleout status",
        )
