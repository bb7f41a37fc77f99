"""People who share a case through real git clones. Each has a store and a signing key."""

import subprocess
from pathlib import Path

from tests.proof.bugs import SETTINGS, STEADY, write
from tests.story import Story

FOLDER = "investigations/drops"
BUNDLE = f"{FOLDER}/case.jsonl"


class Person(Story):
    """A story that goes to its own clone before every step."""

    def __init__(self, team, name):
        self.team, self.folder = team, team.top / name
        subprocess.run(["git", "clone", "-q", "origin", name], cwd=team.top, capture_output=True)
        self.git("config", "user.name", name)
        self.git("config", "user.email", f"{name}@example.com")
        (self.folder / ".git/info/exclude").write_text("world\n")
        self.store = None
        super().__init__()

    def here(self):
        self.team.patch.chdir(self.folder)
        self.team.patch.setenv("XDG_CONFIG_HOME", f"{self.folder}-config")
        self.team.patch.setenv("RULEOUT_STORE", self.store or "")
        return self

    def world(self, **files):
        return Story.world(self.here(), **files)

    def call(self, line):
        code, printed = Story.call(self.here(), line)
        # With --json, a notice goes to standard error, which a story does not keep apart.
        return code, printed.splitlines()[-1] if line[0] == "--json" else printed

    def model(self, *given, **more):
        return Story.model(self.here(), *given, **more)

    def git(self, *words, code=0):
        done = subprocess.run(["git", *words], cwd=self.folder, capture_output=True, text=True)
        assert code in (None, done.returncode), done.stdout + done.stderr
        return done.stdout + done.stderr

    def commit(self, note="handing over"):
        if note:
            self(["note", note])
        self.git("add", "-A")
        self.git("-c", "core.editor=true", "commit", "-qm", "work", "--allow-empty")
        return self

    def push(self, note="handing over"):
        self.commit(note).git("push", "-q", "origin", "HEAD:main")
        return self

    def pull(self, code=0):
        return self.git("pull", "--no-rebase", "--no-edit", "origin", "main", code=code)

    def merge(self):
        """Commit, pull into a conflict, and join the two. Gives what `import --merge` said."""
        assert "CONFLICT" in self.commit("my side").pull(code=1)
        said = self("import --merge")
        self.push(note=None)
        assert self("verify")["ok"]
        return said

    def probing(self, script=STEADY):
        """Commit a bug, and open the case with a probe that shows it."""
        self.here()
        write("settings", SETTINGS)
        write("app.sh", f". ./settings\n{script}\n")
        self.commit(note=None)('open drops --symptom "the total is wrong" -- bash app.sh')
        return self

    def saw(self, text, flags=""):
        return self(f'observe --source production-logs --text "{text}" {flags}')["id"]

    def lines(self):
        return [(event["id"], event["summary"]) for event in self("log")["events"]]

    def history(self):
        """The same in every clone, whichever output it holds."""
        return [(id, self(f"show {id}")["record_sha256"]) for id, _ in self.lines()]

    def bytes_kept(self):
        """All that the store, its spare copy and the committed files hold."""
        places = self.folder / ".ruleout", self.folder / "investigations"
        return b"".join(f.read_bytes() for p in places for f in p.rglob("*") if f.is_file())


class Team:
    def __init__(self, top, patch):
        self.top, self.patch = Path(top), patch
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", "origin"], check=True)
        self.ann = Person(self, "ann")

    def joins(self, name):
        return Person(self, name)

    def pair(self):
        """Ann hands her case over, and Bob clones it."""
        self.ann.push()
        return self.ann, self.joins("bob")
