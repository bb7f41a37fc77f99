"""Let git compare, patch and merge a few files, in a throwaway repository.

The repository has no worktree and reads none of the user's settings, so nothing converts a byte.
"""

import os
import re
import subprocess
import tempfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from ruleout.errors import Unavailable
from ruleout.worktree.disk import version_of
from ruleout.worktree.errors import DoesNotApply, disk_errors
from ruleout.worktree.repository import complaint, run_git
from ruleout.worktree.snapshots import File

Files = Mapping[str, File]


def diff(before: Files, after: Files) -> str:
    """A change that is not valid UTF-8 is written as binary, so that the result is always text."""
    with _bench() as bench:
        trees = []
        for files in (before, after):
            bench.stage(files)
            trees.append(bench.git("write-tree").decode().strip())
        words = ("diff-tree", "-p", "--binary", *trees)
        as_text = _sections(bench.git(*words))
        if not all(map(_is_text, as_text)):
            bench.write("info/attributes", b"* -diff\n")
            pairs = zip(as_text, _sections(bench.git(*words)), strict=True)
            as_text = [text if _is_text(text) else binary for text, binary in pairs]
        return b"".join(as_text).decode()


def apply(files: Files, patch: bytes, reverse: bool) -> dict[str, File]:
    with _bench() as bench:
        bench.stage(files)
        words = ["apply", "--cached", "--whitespace=nowarn", *(["--reverse"] if reverse else [])]
        if not re.search(rb"(?m)^ ", patch):
            words.append("--unidiff-zero")
        done = bench.attempt(*words, given=patch)
        if done.returncode:
            said = complaint(done).replace(" in index", "")
            raise DoesNotApply(f"the patch does not fit the files: {said}. Make it again.")
        return dict(bench.staged())


def merge(ours: File, base: File, theirs: File) -> File | None:
    """None if the two changes conflict."""
    with _bench() as bench:
        for name, file in (("ours", ours), ("base", base), ("theirs", theirs)):
            bench.write(name, file.content)
        done = bench.attempt("merge-file", "--stdout", "ours", "base", "theirs")
    mode = theirs.mode if ours.mode == base.mode else ours.mode
    return None if done.returncode else File(mode, done.stdout)


def unlike(a: Sequence[bytes], b: Sequence[bytes]) -> list[tuple[int, int, int, int]]:
    """Where each stretch of lines that differs starts and ends, in `a` and then in `b`."""
    numbers: dict[bytes, int] = {}
    with _bench() as bench:
        for name, lines in (("a", a), ("b", b)):
            bench.write(
                name, b"".join(b"%d\n" % numbers.setdefault(x, len(numbers)) for x in lines)
            )
        done = bench.attempt("diff", "--no-index", "-U0", "a", "b")
    if done.returncode not in (0, 1):
        raise Unavailable(f"git diff failed: {complaint(done)}. Check the free space.")

    def stretch(line: bytes, count: bytes) -> tuple[int, int]:
        start = int(line) - (count != b"0")  # an empty one is named by the line before it
        return start, start + int(count or 1)

    hunks = re.findall(rb"(?m)^@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@", done.stdout)
    return [(*stretch(*hunk[:2]), *stretch(*hunk[2:])) for hunk in hunks]


class _Bench:
    def __init__(self, folder: str):
        self._folder = folder
        self._environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "GIT_DIR": folder,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
        }
        self.write("HEAD", b"ref: refs/heads/none\n")
        self.write("config", b"[core]\nbare = true\nprotectNTFS = false\n")
        for name in ("refs", "objects"):
            os.mkdir(f"{folder}/{name}")

    def write(self, name: str, content: bytes) -> None:
        os.makedirs(os.path.dirname(f"{self._folder}/{name}"), exist_ok=True)
        with open(f"{self._folder}/{name}", "wb") as file:
            file.write(content)

    def attempt(self, *words: str, given: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
        return run_git(self._folder, words, given, self._environment)

    def git(self, *words: str, given: bytes = b"") -> bytes:
        done = self.attempt(*words, given=given)
        if done.returncode:
            raise Unavailable(f"git {words[0]} failed: {complaint(done)}. Check the free space.")
        return done.stdout

    def stage(self, files: Files) -> None:
        rows = []
        for path, file in files.items():
            version = version_of(*file)
            stored = zlib.compress(b"blob %d\0%b" % (len(file.content), file.content), 0)
            self.write(f"objects/{version[7:9]}/{version[9:]}", stored)
            rows.append(os.fsencode(f"{version}\t{path}\0"))
        if os.path.exists(f"{self._folder}/index"):
            os.unlink(f"{self._folder}/index")
        self.git("update-index", "-z", "--index-info", given=b"".join(rows))

    def staged(self) -> Iterator[tuple[str, File]]:
        for row in os.fsdecode(self.git("ls-files", "-z", "--stage")).split("\0")[:-1]:
            facts, _, path = row.partition("\t")
            mode, digest, _ = facts.split()
            with open(f"{self._folder}/objects/{digest[:2]}/{digest[2:]}", "rb") as file:
                yield path, File(mode, zlib.decompress(file.read()).partition(b"\0")[2])


@contextmanager
def _bench() -> Iterator[_Bench]:
    with disk_errors("use a temporary folder"), tempfile.TemporaryDirectory() as folder:
        yield _Bench(folder)


def _sections(patch: bytes) -> list[bytes]:
    return re.split(rb"(?m)^(?=diff --git )", patch)


def _is_text(data: bytes) -> bool:
    return b"\0" not in data and data.decode(errors="ignore").encode() == data
