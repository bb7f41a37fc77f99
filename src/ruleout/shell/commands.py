"""Shell commands as text: made from words, and compared whatever their spelling."""

import os
import re
from collections.abc import Sequence
from itertools import dropwhile

from ruleout.errors import BadInput
from ruleout.hashing import digest

_SHELLS = ("sh", "bash", "dash", "zsh")
_TOKEN = (
    r"""(?s)(?P<skip>[ \t\r]+|\\\n|#[^\n]*)|(?P<operator>\d*[<>]+&?|&&|\|\||[|&;()\n])"""
    r"""|(?:[^\s|&;()<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")++|."""
)
_PIECE = r"""(?s)'([^']*)'|"((?:[^"\\]|\\.)*+)"|\\(.)|([^'"\\]+|.)"""
# Marks a character that the shell acts on, so that `$x` and `'$x'` stay different.
_ACTIVE = "\0"
# These pass a list on or arrange it, and say nothing of what is on it.
_NO_FILTER = {"cat", "sort", "uniq", "-u", "distinct", "order", "by", "asc", "desc"}


def command_line(words: Sequence[str]) -> str:
    """One word is a shell command as it stands, unless it names a file. Several are quoted."""
    if not any(word.strip() for word in words):
        raise BadInput("the command is empty. Put it after `--`.")
    if len(words) == 1 and not os.path.isfile(words[0]):
        return words[0]
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    """A reviewer must read a query, and shlex spells each apostrophe in it with five quotes."""
    if word.isascii() and word.replace("-", "").isalnum():
        return word
    from shlex import quote

    return f'"{word}"' if "'" in word and not re.search(r'["$`\\!]', word) else quote(word)


def command_key(command: str) -> str:
    """Sixteen hex digits, the same for spellings that differ only trivially."""
    return digest(repr(_normal(command)).encode()).hex()[:16]


def includes(command: str, part: str) -> bool:
    """Whether the command is `part`, or has it whole between its pipes and other operators."""
    words, wanted = [_ACTIVE, *_normal(command), _ACTIVE], _normal(part)
    return bool(wanted) and any(
        words[at : at + len(wanted)] == wanted
        and words[at - 1].startswith(_ACTIVE)
        and words[at + len(wanted)].startswith(_ACTIVE)
        for at in range(1, len(words) - len(wanted))
    )


def narrows(command: str, wide: str) -> bool:
    """Whether the command has every term of `wide`, as when a condition is added to its query.

    More arguments alone are no sign of that: they may ask the same program another question.
    """
    ours, theirs = _normal(command), _normal(wide)
    if set(theirs) <= set(ours) and ours.count(_ACTIVE + "|") == theirs.count(_ACTIVE + "|"):
        return False
    terms = _terms(ours)
    terms |= {re.sub(r"^\w+\.", "", term) for term in terms}  # a column, less its table's alias
    wanted = _terms(theirs) - _NO_FILTER
    return bool(wanted) and wanted <= terms


def _terms(words: Sequence[str]) -> set[str]:
    """Names and values. A comparison is one term, however it is spaced and quoted."""
    text = re.sub("['\"\0]", "", " ".join(words).lower())
    text = re.sub(r" ?([<>=!]+) ?", r"\1", " ".join(text.split()))
    return set(re.findall(r"[\w./<>=!-]*\w", text))


def inner_script(command: str) -> tuple[str, str] | None:
    """The shell and its script, if the whole command is `sh -c SCRIPT` or the like."""
    if "sh " not in command:
        return None
    words = _tokens(command)
    if len(words) != 3 or words[1] != "-c" or _ACTIVE in words[2]:
        return None
    shell = os.path.basename(words[0])
    return (shell, words[2]) if shell in _SHELLS else None


def operands(simple: str) -> list[str]:
    """A simple command's arguments, without its options and redirections."""
    words = _tokens(simple)
    end = next((at for at, word in enumerate(words) if re.match(r"\0\d*[<>&]", word)), None)
    plain = dropwhile(lambda word: "=" in word, words[:end])
    return [word for word in list(plain)[1:] if not word.startswith("-")]


def simple_commands(command: str) -> list[tuple[int, int]]:
    """Where each part between pipes and other joints starts and ends. Brackets are not entered."""
    spans: list[tuple[int, int]] = []
    depth, is_new = 0, True
    for found in re.finditer(_TOKEN, command):
        operator = found["operator"] or ""
        depth += (operator == "(") - (operator == ")")
        is_redirection = command.startswith("&>", found.start())
        if not (depth or is_redirection) and operator in ("|", "||", "&", "&&", ";", "\n"):
            is_new = True
        elif not found["skip"]:
            spans.append((found.start() if is_new else spans.pop()[0], found.end()))
            is_new = False
    return spans


def words_of(command: str) -> list[str]:
    """Every word and operator, unquoted, and inside `sh -c` if that is all the command is."""
    while inner := inner_script(command):
        command = inner[1]
    return [word.replace(_ACTIVE, "") for word in _tokens(command)]


def words_within(command: str) -> list[str]:
    """Every word as it was typed, also those inside quotes and substitutions, which may run too."""
    tokens = (found[0] for found in re.finditer(_TOKEN, command) if not found["skip"])
    return [word for token in tokens for word in re.findall(r"[^\s|&;()<>`]+", token)]


def paths_named(command: str, folder: str) -> set[str]:
    """All that may be a path, as in `FILE`, `--config=FILE` or `FILE::TEST`, joined to `folder`."""
    words = [*words_of(command), *words_within(command)]
    parts = (part for word in words for part in (word, *re.split("['\"=:]", word)))
    return {os.path.normpath(os.path.join(folder, part)) for part in parts if part}


def is_only_words(text: str) -> bool:
    """Whether it could follow a command without ending or redirecting it."""
    return all(found["operator"] in (None, "(", ")") for found in re.finditer(_TOKEN, text))


def _normal(command: str) -> list[str]:
    while inner := inner_script(command):
        command = inner[1]
    words = _tokens(command)
    normal: list[str] = []
    for word, following in zip(words, [*words[1:], "-"], strict=False):
        starts_command = not normal or normal[-1] in [_ACTIVE + o for o in (";", "|", "&&", "||")]
        runs_script = os.path.basename(word) in _SHELLS and following[:1] not in ("-", _ACTIVE)
        if starts_command and (runs_script or word == _ACTIVE + ";"):
            continue
        while word.startswith("./") and len(word) > 2:
            word = word[2:]
        normal.append(word)
    return normal


def _tokens(command: str) -> list[str]:
    tokens = []
    for found in re.finditer(_TOKEN, command.strip()):
        if found["operator"]:
            tokens.append(_ACTIVE + found[0].replace("\n", ";"))
        elif not found["skip"]:
            tokens.append(_unquoted(found[0]))
    while tokens[-1:] == [_ACTIVE + ";"]:
        tokens.pop()
    return tokens


def _unquoted(word: str) -> str:
    if not any(quote in word for quote in "'\"\\"):
        return _activated(word)
    return "".join(
        single
        + re.sub(r'\\([$`"\\])|([$`])', _in_double_quotes, double)
        + escaped
        + _activated(bare)
        for single, double, escaped, bare in re.findall(_PIECE, word)
    )


def _in_double_quotes(found: re.Match[str]) -> str:
    return found[1] or _ACTIVE + found[2]


def _activated(bare: str) -> str:
    return bare.translate({ord(mark): _ACTIVE + mark for mark in "$`*?"})


def probe_line(command: Sequence[str], sql: str | None = None) -> str | None:
    """What a record keeps as its command. A query is kept as it was typed, behind its flag."""
    if sql is not None and (command or not sql.strip()):
        raise BadInput("--sql takes a query, in place of a command after --.")
    words = [command] if isinstance(command, str) else command
    return command_line(["--sql", sql] if sql else words) if sql or command else None


def query_in(command: str) -> str | None:
    return words_of(command)[1] if command.startswith("--sql ") else None
