"""A real git worktree, and exact pictures of what is in it."""

import os
import shutil
import stat
import subprocess
import time
from typing import NamedTuple

from ruleout.worktree.tree import Tree


class Link(NamedTuple):
    target: str


class Program(NamedTuple):
    text: str


# Between these two, every kind of change happens.
BEFORE = {
    "plain.txt": "one\ntwo\nthree\n",
    "with space/naïve 名.txt": "old\n",
    'odd "name"\t\\.txt': "old\n",
    "windows.txt": b"one\r\ntwo\r\n",
    "latin.txt": b"caf\xe9\nold\n",
    "image.bin": bytes(range(256)),
    "no-end.txt": "old",
    "deleted/deep/file.txt": "going\n",
    "made-runnable.sh": "true\n",
    "tool.sh": Program("echo old\n"),
    "link": Link("plain.txt"),
    "becomes-link": "text\n",
    "becomes-folder": "file\n",
    "becomes-file/inner.txt": "inner\n",
    "folder-becomes-link/x.txt": "mine\n",
    "elsewhere/x.txt": "not to be touched\n",
}
AFTER = {
    "plain.txt": "one\n2\nthree\n",
    "with space/naïve 名.txt": "new\n",
    'odd "name"\t\\.txt': "new\n",
    "windows.txt": b"one\r\n2\r\n",
    "latin.txt": b"caf\xe9\nnew\n",
    "image.bin": bytes(range(256))[::-1],
    "no-end.txt": "new",
    "deleted": None,
    "new/deep/file.txt": "come\n",
    "new empty.txt": "",
    "made-runnable.sh": Program("true\n"),
    "tool.sh": Program("echo new\n"),
    "link": Link("nowhere"),
    "becomes-link": Link("plain.txt"),
    "becomes-folder": None,
    "becomes-folder/inner.txt": "inner\n",
    "becomes-file": "file\n",
    "folder-becomes-link": Link("elsewhere"),
}


class Project:
    def __init__(self, root, init=True):
        self.root = root
        self.folder = root / ".ruleout" / "switching"
        root.mkdir(exist_ok=True)
        if init:
            self.git("init", "-q", "-b", "main")
            (root / ".git/info/exclude").write_text(".ruleout\n")
        self.tree = Tree(root, self.folder)

    def git(self, *words, given=None):
        author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        done = subprocess.run(
            ["git", *author, *words], cwd=self.root, input=given, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()

    def write(self, files):
        for path, content in files.items():
            place = self.root / path
            if place.is_symlink() or (place.is_file() and not isinstance(content, str | bytes)):
                place.unlink()
            elif place.is_dir():
                shutil.rmtree(place)
            if content is None:
                continue
            place.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Link):
                place.symlink_to(content.target)
            elif isinstance(content, Program):
                place.write_text(content.text)
                place.chmod(0o755)
            else:
                place.write_bytes(content.encode() if isinstance(content, str) else content)

    def state(self, files):
        self.write(files)
        return self.tree.snapshot()

    def commit(self, files):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", "change", "--allow-empty")
        return self.git("rev-parse", "HEAD")

    def read(self, path):
        return (self.root / path).read_text()

    def picture(self):
        """Every file and folder, with its mode and content."""
        found = {}
        for folder, folders, files in os.walk(self.root):
            folders[:] = [name for name in folders if name not in (".git", ".ruleout")]
            for place in (os.path.join(folder, name) for name in folders + files):
                mode, content = os.lstat(place).st_mode, None
                if stat.S_ISLNK(mode):
                    content = os.readlink(place)
                elif stat.S_ISREG(mode):
                    content = (self.root / place).read_bytes()
                found[os.path.relpath(place, self.root)] = mode, content
        return found

    def git_picture(self):
        """Any write to a file under .git, even of a time, changes this."""
        places = (place for place in (self.root / ".git").rglob("*") if not place.is_dir())
        return {
            p: (p.lstat().st_mtime_ns, p.lstat().st_ctime_ns, p.lstat().st_size) for p in places
        }


def eventually(holds, seconds=20):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)
