"""Secrets known only by the name that they are given: `password=...`, `--token ...`, JSON, YAML.

The name must end in a word for a secret, so `password_resets` and `tokens` are not secrets.
A password may be any word. A token or key must also look random.
"""

import re
from collections.abc import Iterator

from ruleout.probes.secrets import Span, is_placeholder

_NAME = (
    r"(?:(?P<password>pass(?:word|wd|phrase)|pwd|(?<=[_.-])(?:pass|pw)|secret(?:[_-]?key)?)"
    r"|token|credentials?|(?<=_)auth"
    r"|(?:api|access|private|signing|encryption|account|master|auth|license|app|client)[_-]?key)"
    r"(?:[_-]?(?:base|value|prod|production|staging|dev|test|live|old|new|confirmation|\d\d?))?"
)
_ASSIGNED = (
    _NAME + r"""(?:(?:\\{0,7}["']\]?)?[ \t]{0,40}(?P<sign>=>|:=|=(?![=~])|:(?!:))[ \t]{0,40}"""
    r"""|(?P<flag>[ \t]{1,9}|", ?(?=")|', ?(?=')))"""
)
_BARE = r"""(?:(?![&;,][A-Za-z_][\w .-]{0,30}[=:])[^\s"'`\\]|\\[^\s"'nrtx])"""
_NUMBER = r"(?:0x[0-9a-fA-F_]+|[+-]?\d[\d_.:TZ-]*)(?![^\s,}\]#])"
# A call, a subscript or a generic type, and a dotted name.
_CODE = (
    r"(?:[A-Za-z_][A-Za-z_.:]*|[a-z_][a-z0-9_.]*)[(\[<](?:[^\n!@#%^]*[)\]>]|\n)"
    r"|[A-Za-z_]+(?:\.[A-Za-z_]+)+(?:[(\[]|[,;)\]}]*(?!\S))"
)
_STATES = (
    "true false null none nil undefined yes no on off ok set unset empty missing present absent "
    "valid invalid expired fresh stale revoked rotated required optional wrong incorrect correct "
    "changed unchanged same different differs match matches mismatch failed done accepted rejected "
    "enabled disabled unknown good bad old new str string bytes int bool text await"
)
_NAME_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_CURSORS = ("page", "next", "continuation", "cursor", "sync", "fencing", "idempotency", "lock")
# How far a decision looks. A bound keeps hostile text from making the time quadratic.
_NEAR = 200


def assigned_secrets(text: str) -> Iterator[Span]:
    pattern = re.compile(_ASSIGNED, re.IGNORECASE | re.ASCII)
    at = 0
    while found := pattern.search(text, at):
        span = _secret_after(found)
        if span:
            yield span
        at = span.end if span else found.end()


def _secret_after(found: re.Match[str]) -> Span | None:
    text, at = found.string, found.end()
    line = text[max(0, found.start() - _NEAR) : found.start()].rpartition("\n")[2]
    lead = line.rstrip(_NAME_LETTERS)
    prefix = line[len(lead) :]
    if found["flag"] and (not prefix.startswith("-") or prefix.startswith(("--no-", "--ask-"))):
        return None
    if found["flag"] and text[at : at + 1] in "-|<>;&":
        return None
    if lead.endswith(("[masked:", "${")) or (lead.endswith("/") and found[0].endswith(":")):
        return None  # a mask, `${TOKEN:-}`, or grep's `/etc/passwd:root`
    if prefix.lower().rstrip("_-").endswith(_CURSORS) and not found["password"]:
        return None
    kind = "password" if found["password"] else "token"
    if found[0][:6].lower() == "secret":
        kind = "secret"

    if opening := re.compile(r"""[br]?(\"\"\"|'''|\\{0,7}["'])""").match(text, at):
        place = _quoted(text, opening, line + found[0])
    elif found["sign"] == ":" and not lead.strip(" \t-"):
        place = _yaml(found, line, len(lead))
    else:
        place = _bare(found, line)
    if place is None or not _is_secret(text[place[0] : place[1]], kind):
        return None
    start, end = place
    if opening:
        return Span(start, end, kind)
    if end - start >= _NEAR:
        end = max(end, _end(f"{_BARE}*+", text, start))
    is_field = not lead.strip() or lead.rstrip(" \"'").endswith(("{", ",")) or lead.strip() in "\"'"
    needs_quotes = is_field and not _inside_string(line + found[0]) and not found["flag"]
    is_number = re.fullmatch(_NUMBER, text[start:end])
    return Span(start, end, kind, '"' if needs_quotes and is_number else "")


def _quoted(text: str, opening: re.Match[str], before: str) -> tuple[int, int] | None:
    quote, start = opening[1], opening.end()
    if before.count(quote[-1]) % 2 and text[start : start + 1] in " \t\r\n,;|)]}\"'":
        return None  # the quote closes a string, as in `grep 'password=' log`
    if len(quote) == 3 and quote[0] != "\\":
        end = text.find(quote, start)
    elif quote[0] == "\\":
        end = _end(rf"(?:(?!{re.escape(quote)})(?:\\.|[^\n{quote[-1]}]))*+", text, start)
    else:
        end = _end(rf"(?:[^\n\\{quote}]|\\.)*+", text, start)
    if end < 0 or not text.startswith(quote, end):
        end = _end(f"{_BARE}*+", text, start)
    return start, end


def _yaml(found: re.Match[str], before: str, indent: int) -> tuple[int, int] | None:
    """A value that runs to the end of its line, or a block on the lines below."""
    text, at = found.string, found.end()
    if block := re.compile(rf"[|>][+-]?\r?\n {{{indent + 1},}}").match(text, at):
        return block.end(), _end(rf"[^\n]*(?:\n {{{indent + 1},}}[^\n]*)*", text, block.end())
    place = _bare(found, before)
    is_word = place and text[at : place[1]].isalnum() and text[at : place[1]] != "str"
    if is_word and found["password"]:
        return at, _end(rf"{_BARE}*+(?: (?![#=|(]){_BARE}++)*", text, at)
    return place


def _bare(found: re.Match[str], before: str) -> tuple[int, int] | None:
    text, at = found.string, found.end()
    near = text[at : at + _NEAR + 1]
    if number := re.match(_NUMBER, near):
        return at, at + number.end()
    value = near[: _end(f"{_BARE}*+", near, 0)]
    if value[:1] in "{[(" or is_placeholder(value) or re.match(_CODE, near):
        return None
    if len(value) < _NEAR:
        value = value.removesuffix(":").rstrip(",;)]}")
    if value.startswith(("/", "~/", "./")) and "pwd" in found[0].lower():
        return None  # the shell's working folder
    if value.replace("_", "").isalpha() and _is_code_or_prose(found, before, value):
        return None
    return at, at + len(value)


def _is_code_or_prose(found: re.Match[str], before: str, word: str) -> bool:
    lead = before.rstrip(_NAME_LETTERS)
    name = (before[len(lead) :] + found[0]).rstrip(" \t=:\"'").rpartition(".")[2]
    if word == name.lstrip("_") or (not found["password"] and "token" in word.lower()):
        return True  # `connect(password=password)`, `token: AccessToken`
    if found[0].endswith(("= ", "=> ")):  # `password = new_password`, `user, password = pair`
        return not (word.isalpha() and word.islower()) or lead.endswith((", ", "= "))
    end = found.end() + len(word)
    after = found.string[end : end + 2] if lead.strip(" \t-") else ""
    in_sentence = after[:1] == " " and after[1:].isalpha()
    return found["sign"] == ":" and in_sentence  # `bad password: try again`


def _is_secret(value: str, kind: str) -> bool:
    if len(value) < 3 or is_placeholder(value) or value.lower().rstrip(".") in _STATES.split():
        return False
    if value.isdigit():
        return len(value) >= (12 if kind == "token" else 4)
    if kind != "token":
        return True
    if value.startswith(("/", "./", "~/", "http://", "https://")) and "." in value:
        return False
    if " " in value or not any(c.isalpha() for c in value):
        return False
    if any(c.isdigit() for c in value):
        return len(value) >= 6
    return len(value) >= (12 if value.isalpha() else 16 if "_" not in value else 32)


def _inside_string(line: str) -> bool:
    plain = line.replace("\\\\", "").replace('\\"', "")
    return bool(plain.count('"') % 2 or plain.count("'") % 2)


def _end(pattern: str, text: str, start: int) -> int:
    found = re.compile(pattern).match(text, start)
    return found.end() if found else start
