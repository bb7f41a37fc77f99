"""A unified diff, read as people save it and kept as `git apply` takes it."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ruleout import limits
from ruleout.errors import BadInput
from ruleout.text import encoding_of, listed
from ruleout.worktree.paths import checked

_RANGES = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_FACT = re.compile(r"(old|new|deleted file|new file) mode |(dis)?similarity |index |rename |copy ")
_BINARY = re.compile(r"(literal|delta) \d+\r?$|[A-Za-z][!-~]{5,}\r?$|\r?$")
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_BACKUP = re.compile(r"(\.(orig|old|bak|new|fixed)|~)$")
_NOTHING = "/dev/null"
_EPOCH = re.compile(r"\t(1970-01-01|1969-12-31) ")  # how `diff -N` marks a file that is not there


class Hunk(NamedTuple):
    """One `@@` block, or the whole of a change that has none, as to a mode or a binary file."""

    path: str
    header: str  # the lines that name the file
    text: str
    source: str  # the path before a rename, else the same


@dataclass(frozen=True)
class Patch:
    """Paths are from the worktree's root. A patch that changes nothing is false."""

    hunks: tuple[Hunk, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.hunks)

    @property
    def text(self) -> str:
        files = groupby(self.hunks, lambda hunk: hunk.header)
        return "".join(header + "".join(hunk.text for hunk in hunks) for header, hunks in files)

    @property
    def paths(self) -> list[str]:
        return sorted({path for hunk in self.hunks for path in (hunk.source, hunk.path)})

    @property
    def binary(self) -> list[str]:
        """The paths whose content is encoded, so that neither a reader nor masking can see it."""
        return [hunk.path for hunk in self.hunks if hunk.text.startswith("GIT binary patch")]

    def only(self, hunks: Iterable[Hunk]) -> "Patch":
        """The patch with just these of its hunks."""
        chosen, kept = set(hunks), []
        for _, of_file in groupby(self.hunks, lambda hunk: hunk.header):
            shift = 0  # git looks for a hunk at its new line number first
            for hunk in of_file:
                ranges = _RANGES.match(hunk.text)
                if hunk not in chosen:
                    shift += int(ranges[2] or 1) - int(ranges[4] or 1) if ranges else 0
                elif ranges:
                    before, after = hunk.text[: ranges.start(3)], hunk.text[ranges.end(3) :]
                    kept.append(hunk._replace(text=f"{before}{int(ranges[3]) + shift}{after}"))
                else:
                    kept.append(hunk)
        return Patch(tuple(kept))

    def moved_to(self, path: str) -> "Patch":
        """The patch of one file, for that file under another name."""
        a, b = _quote(f"a/{path}"), _quote(f"b/{path}")

        def move(hunk: Hunk) -> Hunk:
            rows = {"diff": f"diff --git {a} {b}", "---": f"--- {a}\t", "+++": f"+++ {b}\t"}
            naming = rf"(?m)^(diff|---|\+\+\+) (?!{_NOTHING}$).*"
            return Hunk(
                path, re.sub(naming, lambda row: rows[row[1]], hunk.header), hunk.text, path
            )

        return Patch(tuple(map(move, self.hunks)))

    def placed(self, versions: Mapping[str, str], here: str) -> "Patch":
        """The patch for those of these files whose hashes it names.

        Under `diff.relative`, git leaves a folder out of its paths. `here` is the user's folder.
        """
        each = [
            {
                path.removesuffix(name)
                for path, version in versions.items()
                if f"/{path}".endswith(f"/{name}") and version[7:].startswith(old[1])
            }
            for name, header in {(hunk.source, hunk.header) for hunk in self.hunks}
            if (old := re.search(r"(?m)^index (?!0+\.)(\w+)\.\.", header))
        ]
        folders = set.intersection(*each) if each else set()
        folders = folders & {"", f"{here}/"} or folders
        if folders <= {""}:
            return self
        if len(folders) > 1 or any(hunk.source != hunk.path for hunk in self.hunks):
            raise BadInput(
                f"the patch may be for {listed(sorted(f'./{folder}' for folder in folders))}. Make"
                " it with `git diff --no-relative`, and give it from the worktree's root."
            )
        (folder,) = folders
        files = groupby(self.hunks, lambda hunk: hunk.path)
        moved = (Patch(tuple(hunks)).moved_to(folder + path) for path, hunks in files)
        return Patch(tuple(hunk for part in moved for hunk in part.hunks))

    def with_line_ends(self, ends: dict[str, str]) -> "Patch":
        """The patch as if each of these paths ended its lines as given."""

        def convert(hunk: Hunk) -> Hunk:
            if hunk.path not in ends or not hunk.text.startswith("@@"):
                return hunk
            text = re.sub(r"\r?\n(?!\\)", ends[hunk.path], hunk.text)
            return hunk._replace(text=text)

        return Patch(tuple(map(convert, self.hunks)))

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Patch":
        """A user's patch file."""
        try:
            with open(path, "rb") as file:
                data = file.read(limits.PATCH_BYTES + 1)
        except OSError as error:
            raise BadInput(f"cannot read {path}: {error.strerror}. Check the path.") from None
        if len(data) > limits.PATCH_BYTES:
            raise BadInput(f"{path} is over the limit of {limits.PATCH_BYTES:,} bytes. Split it.")
        if not (patch := cls.parse(data)):
            raise BadInput(f"{path} is empty. Make it with `git diff` or `diff -u`.")
        return patch

    @classmethod
    def parse(cls, text: str | bytes) -> "Patch":
        """Read what `git diff`, `git format-patch` or `diff -u` wrote."""
        if isinstance(text, bytes):
            codec = encoding_of(text)
            text = text.decode(codec, "surrogateescape" if "8" in codec else "replace")
        text = text.removeprefix("\ufeff")
        # No tool ends these lines with CR, so an editor has, and the files' own lines too.
        own = r"(?m)^(diff --git .*|index \w+\.\.[\w ]+|new file mode \d+|@@ -[\d,+ ]+@@)\r$"
        if re.search(own, text) or not re.search(r"(?<!\r)\n", text):
            text = text.replace("\r\n", "\n")
        lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
        hunks = tuple(_Reader(lines).hunks())
        if not hunks and re.search(r"(?m)^\x1b\[[\d;]*m(diff|---) ", text):
            raise BadInput("this diff has colours in it. Make it with `git diff --no-color`.")
        if text.strip() and not hunks:
            raise BadInput("this is not a unified diff. Make it with `git diff` or `diff -u`.")
        return cls(hunks)


class _Reader:
    def __init__(self, lines: list[str]):
        self._lines = [*lines, "", ""]
        self._at = 0

    @property
    def _line(self) -> str:
        return self._lines[self._at]

    def _take(self) -> str:
        self._at += 1
        return self._lines[self._at - 1]

    def _at_names(self) -> bool:
        return self._line.startswith("--- ") and self._lines[self._at + 1].startswith("+++ ")

    def hunks(self) -> Iterator[Hunk]:
        while self._line:
            if self._line.startswith("diff --git ") or self._at_names():
                yield from self._file()
            elif re.match(r"Binary files .* differ|Only in .*: ", self._line):
                raise BadInput(
                    f"the patch leaves out a file: {self._line.strip()!r}. "
                    "Make it with `git diff --binary`."
                )
            elif _RANGES.match(self._line):
                raise self._damaged()
            else:
                self._take()

    def _file(self) -> Iterator[Hunk]:
        title = self._take().rstrip("\r\n")[11:] if self._line.startswith("diff") else ""
        facts = ""
        while _FACT.match(self._line):
            facts += self._take().rstrip("\r\n") + "\n"
        if re.search(r"(?m) 160000$", facts):
            raise BadInput("the patch moves a submodule. Make it with `git diff --submodule=diff`.")
        named = self._at_names()
        labels = (self._take(), self._take()) if named else ()
        old, new = map(_name, labels) if named else _titled(title)
        if moved := re.findall(r"(?m)^(?:rename|copy) (?:from|to) (.*)$", facts):
            source, path = _unquote(moved[0]), _unquote(moved[-1])
        else:
            source = path = _common_path(*(_titled(title) if title else (old, new)))
        a, b = _quote(f"a/{checked(source)}"), _quote(f"b/{checked(path)}")
        if named:
            old, new = (_NOTHING if _EPOCH.search(x) else _name(x) for x in labels)
        if not title and _NOTHING in (old, new):
            facts = "new file mode 100644\n" if old == _NOTHING else "deleted file mode 100644\n"
        header = f"diff --git {a} {b}\n{facts}"
        if named:
            tab = "\t" if " " in a + b else ""  # as git writes it, for the sake of `patch`
            header += f"--- {old if old == _NOTHING else a + tab}\n"
            header += f"+++ {new if new == _NOTHING else b + tab}\n"
        for text in self._blocks() if named else [self._binary()]:
            yield Hunk(path, header, text, source)

    def _binary(self) -> str:
        if not self._line.startswith("GIT binary patch"):
            return ""
        lines = [self._take()]
        while self._line and _BINARY.match(self._line):
            lines.append(self._take())
        return "".join(lines)

    def _blocks(self) -> Iterator[str]:
        if not _RANGES.match(self._line):
            raise self._damaged()
        while ranges := _RANGES.match(self._line):
            old, new, lines = int(ranges[2] or 1), int(ranges[4] or 1), [self._take()]
            while old or new or self._line.startswith("\\"):
                # Editors strip the lone space that stands for an empty line.
                line = f" {self._line}" if self._line in ("\n", "\r\n") else self._line
                old -= line.startswith((" ", "-"))
                new -= line.startswith((" ", "+"))
                if min(old, new) < 0 or not line.startswith((" ", "-", "+", "\\")):
                    raise self._damaged()
                lines.append(line)
                self._take()
            if self._line[:1] in ("+", "-") and self._line.strip() != "--" and not self._at_names():
                raise self._damaged()
            yield "".join(lines)

    def _damaged(self) -> BadInput:
        return BadInput(
            f"the patch is damaged at line {self._at + 1}: the lines do not match the counts "
            "after @@. Make it again with `git diff` or `diff -u`."
        )


def _name(line: str) -> str:
    return _unquote(line[4:].rstrip("\r\n").partition("\t")[0])


def _titled(title: str) -> tuple[str, str]:
    if quoted := re.fullmatch(f"({_QUOTED}) ({_QUOTED})", title):
        return _unquote(quoted[1]), _unquote(quoted[2])
    half = len(title) // 2
    old, new = (title[:half], title[half + 1 :]) if title[half : half + 1] == " " else ("", "")
    if old.partition("/")[2] != new.partition("/")[2] or not old:
        old, _, new = title.partition(" ")
    return old, new


def _common_path(old: str, new: str) -> str:
    """The file meant by `a/x b/x`, `x x`, `x.orig x`, `old/x new/x` or `/dev/null b/x`."""
    old, new = old.removeprefix("./"), new.removeprefix("./")
    if _NOTHING in (old, new):
        return new.removeprefix("b/") if old == _NOTHING else old.removeprefix("a/")
    (top, rest), (other_top, other_rest) = old.partition("/")[::2], new.partition("/")[::2]
    if top and other_top and top != other_top and rest and other_rest:
        old, new = rest, other_rest
    return old if _BACKUP.sub("", new) == old else new


def _unquote(name: str) -> str:
    if not re.fullmatch(_QUOTED, name):
        return name
    try:
        return os.fsdecode(
            codecs.decode(os.fsencode(name[1:-1]), "unicode_escape").encode("latin1")
        )
    except UnicodeError:
        raise BadInput(f"the patch names a file badly: {name}. Make it again.") from None


def _quote(name: str) -> str:
    if name.isprintable() and not re.search(r'["\\]', name):
        return name
    spelled = re.sub(rb'[^ -~]|["\\]', lambda odd: b"\\%03o" % odd[0][0], os.fsencode(name))
    return f'"{spelled.decode()}"'
