"""Secrets known only by the name that they are given: `password=...`, `--token ...`, JSON, YAML.

The less the name and the sign say, the more the value must. After `password=` any word is a
secret, unless it is code or a remark. After `token=` it must be more than a word. After
`STRIPE_KEY=`, or a name and a mere space, it must look random.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ruleout.masking.secrets import Span, is_placeholder
from ruleout.masking.values import is_hex, is_random, is_remark, is_state

# Some part of every name that may be a secret's.
HINT = r"pass|pw|secret|token|key|cred|auth|salt|pepper|psk|hmac|cookie|_pat\b"
_PASSWORD = ("password", "passwd", "passphrase", "passcode", "pwd", "pass", "pw", "psk")
_KEYS_THAT_OPEN = (
    *("api", "access", "private", "signing", "encryption", "account", "master", "auth", "license"),
    *("app", "client"),
)
_TOKEN = ("token", "credential", "credentials", "creds", *(f"{one}key" for one in _KEYS_THAT_OPEN))
_PERHAPS = ("key", "keys", "auth", "salt", "pepper", "hmac", "pat", "cookie", "secrets", "tokens")
# Last words that leave the meaning as it was: `secret_key_base`, `client-key-data`.
_SAME = "base value data prod production staging dev test live old new confirmation b64 hex"
# Last words of what describes a secret: `token_id`, `secretName`.
_ABOUT = (
    "id ids name file path dir url uri arn ref type version hash sha digest checksum fingerprint"
)
# Words before `key`, `token` or `pass` that make it no secret: `cache_key`, `next_page_token`.
_PUBLIC = (
    "page next continuation cursor sync fencing idempotency lock cache public pub primary foreign "
    "partition sort shard row routing object dedup dedupe unique host message job task trace "
    "publishable site websocket tests checks num total first second last render proxy by com sur"
)
_CLOSED = r"""(?:\\{0,7}["']\]?)?"""
_ASSIGNED = (
    rf"(?:{HINT})(?P<rest>[\w-]{{0,40}}+)(?: \d\d?(?=:))?{_CLOSED}(?:"
    # Kubernetes, ECS and .NET give a setting's name and its value separately.
    rf"""(?P<pair>,?\s{{0,80}}(?:"type": "\w{{1,20}}",\s{{0,80}})?"""
    rf"{_CLOSED}value{_CLOSED} ?[:=] ?)"
    r"|(?:: \w{3,6}(?= = ))?[ \t]{0,40}(?P<sign>%3D|=>|[:?]=|=(?![=~])|:(?!:))[ \t]{0,40}"
    r"""|(?P<gap>, ?(?=\\?["'])|\((?=["'])| is:? | [!=]==? |[ \t]{1,40}(?:\| {1,40})?|>))"""
)
_BARE = r"""(?:(?![&;,][A-Za-z_][\w .-]{0,30}[=:]|%26\w{1,30}%3D|</)[^\s"'`\\]|\\[^\s"'nrtx])"""
_NUMBER = r"(?:0x[0-9a-fA-F_]+|[+-]?\d[\d_.:TZ-]*)(?![^\s,}\]#])"
# A call, a subscript or a generic type, and a dotted name.
_CODE = (
    r"[&*$@!]?(?:(?:[A-Za-z_][A-Za-z_.:]*|[a-z_][a-z0-9_.]*)!?[(\[<](?:[^\n!@#%^]*[)\]>]|\r?\n)"
    r"|[A-Za-z_]+(?:(?:\??\.|->|::)[A-Za-z_]+)+(?:[(\[]|\d?[!?,;)\]}]*(?!\S)))"
)
_NAME_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
# How far a decision looks. A bound keeps hostile text from making the time quadratic.
_NEAR = 200


class Name(NamedTuple):
    kind: str  # password, secret or token
    is_sure: bool  # else only a value that looks random is a secret
    is_alone: bool  # one bare word such as `key`, which says least


def read_name(name: str) -> Name | None:
    """`DB_PASSWORD` is sure to name a secret, `STRIPE_KEY` may, and `cache_key` does not."""
    words = [one.lower() for one in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    while len(words) > 1 and words[-1] in _SAME.split():
        words.pop()
    if not words or words[-1] in _ABOUT.split():
        return None
    last, joined = words[-1], "".join(words)
    stem = next((one for one in ("key", "token", "pass") if last.endswith(one)), None)
    if words[0] == "existing":  # Helm's word for the name of a secret that is kept elsewhere
        return None
    if stem and (last.removesuffix(stem) or "".join(words[-2:-1])) in _PUBLIC.split():
        return None
    if joined.endswith(("secret", "secretkey")):
        return Name("secret", True, False)
    if last.endswith(_PASSWORD):
        return Name("password", joined not in ("pass", "pw"), len(words) == 1)
    if joined.endswith(_TOKEN) or name.lower().endswith("_auth"):
        return Name("token", True, False)
    if last.endswith(("key", "auth")) or last in _PERHAPS:
        return Name("token", False, joined in _PERHAPS)
    if any(word in ("password", "secret", "token", "apikey") for word in words):
        return Name("token", False, True)
    return None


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
    written = line[len(lead) :] + text[found.start() : found.end("rest")]
    name = read_name(written)
    if name is None or written.startswith(("--no-", "--ask-")):
        return None
    if lead.endswith("[masked:") or (lead.endswith("/") and found[0].endswith(":")):
        return None  # a mask, or grep's `/etc/passwd:root`
    if re.search(r"\barn:\S*\Z", lead) or text.startswith("<set to ", at):
        return None  # AWS and kubectl say where a secret is kept
    if found["gap"] and text[at : at + 1] in "-|<>;&":
        return None
    is_element = found["gap"] == ">" and lead.endswith("<")
    if (found["gap"] and not written.startswith("-") and not is_element) or lead.endswith("${"):
        name = name._replace(is_sure=False, is_alone=name.is_alone or written.islower())

    if opening := re.compile(r"""[br@]?(\"\"\"|'''|\\{0,7}["'])""").match(text, at):
        place = _quoted(text, opening, line + found[0])
        if name.kind == "password" and found["sign"]:  # `pass: "x"` is no count of tests
            name = name._replace(is_sure=True)
    elif found["sign"] == ":" and not lead.strip(" \t-+") and name.is_sure:
        place = _yaml(found, lead, written, name)
    else:
        place = _bare(found, lead, written)
    if place is None or not _is_secret(text[place[0] : place[1]], name, written):
        return None
    start, end = place
    if opening:
        return Span(start, end, name.kind)
    if end - start >= _NEAR:
        end = max(end, _end(f"{_BARE}*+", text, start))
    is_field = not lead.strip() or lead.rstrip(" \"'").endswith(("{", ",")) or lead.strip() in "\"'"
    needs_quotes = is_field and not _inside_string(line + found[0]) and not found["gap"]
    is_number = re.fullmatch(_NUMBER, text[start:end])
    return Span(start, end, name.kind, '"' if needs_quotes and is_number else "")


def _quoted(text: str, opening: re.Match[str], before: str) -> tuple[int, int] | None:
    quote, start = opening[1], opening.end()
    if before.count(quote[-1]) % 2 and text[start : start + 1] in " \t\r\n,;|)]}\"'+.":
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


def _yaml(found: re.Match[str], lead: str, written: str, name: Name) -> tuple[int, int] | None:
    """A value that runs to the end of its line, or a block on the lines below."""
    text, at, indent = found.string, found.end(), len(lead) + 1
    if block := re.compile(rf"[|>][+-]?\r?\n {{{indent},}}").match(text, at):
        return block.end(), _end(rf"[^\n]*(?:\n {{{indent},}}[^\n]*)*", text, block.end())
    place = _bare(found, lead, written)
    if place and text[at : place[1]].isalnum() and name.kind != "token":
        end = _end(rf"{_BARE}*+(?: (?![#=|(\[]){_BARE}++){{0,12}}", text, at)
        return at, max(place[1], at + len(text[at:end].rstrip(",;")))
    return place


def _bare(found: re.Match[str], lead: str, written: str) -> tuple[int, int] | None:
    text, at = found.string, found.end()
    near = text[at : at + _NEAR + 1]
    if number := re.match(_NUMBER, near):
        is_length = near.startswith((" bytes", " char"), number.end())
        return None if is_length else (at, at + number.end())
    value = near[: _end(f"{_BARE}*+", near, 0)]
    if value[:1] in "{[(" or is_placeholder(value):
        return None
    if re.match(_CODE, near) and not (value.replace(".", "").isalnum() and is_random(value, 24)):
        return None
    if len(value) < _NEAR:
        value = value.removesuffix(":").rstrip(",;)]}")
    after = near[len(value) :].partition("\n")[0].rstrip()
    if _is_code_or_prose(found, lead, written, value, after):
        return None
    return at, at + len(value)


def _is_code_or_prose(found: re.Match[str], lead: str, name: str, value: str, after: str) -> bool:
    """Whether a value with no quotes is a variable, or the start of an expression or a sentence."""
    word = value.lstrip("*&@!:").rstrip("?!").replace("_", "")
    is_spaced = found[0].endswith(("= ", "=> "))
    if is_spaced and after.startswith((";", '"', "'")) and not is_random(value, 12):
        return True  # `token = *p++;`, `password = f"{a}:{b}"`
    if (is_spaced and "(" in value and "." in value) or after.startswith(" | N"):
        return True  # `key = Ed25519Key.generate()`, `key: Ed25519Key | None`
    is_compound = "_" in value or not (word.islower() or word.isupper() or word.istitle())
    names_a_secret = bool(re.search(f"{HINT}|hash", word.lower()))
    if names_a_secret:
        word = word.removesuffix("1").removesuffix("2")
    if not word.isalpha() or is_random(word, 16):
        return False
    if value.startswith("!") and after:
        return True  # a YAML tag
    if is_spaced:  # in a settings file, the name starts its line and the value ends it
        return is_compound or names_a_secret or bool(lead.strip("+") or after) or "self." in name
    if found["sign"] == ":":
        in_sentence = bool(lead.strip(" \t-+")) and after[:1] == " " and after[1:2].isalpha()
        return in_sentence or after.startswith((",", ";", ")", " }", " =", " |", " {"))
    return (is_compound or names_a_secret) and after.startswith((",", ")", "}"))


def _is_secret(value: str, name: Name, written: str) -> bool:
    if len(value) < 3 or is_placeholder(value) or is_state(value) or is_remark(value):
        return False
    if _letters(written).endswith(_letters(value) or "?") and value.replace("_", "").isalpha():
        return False  # `password=password`, `RESET_PASSWORD = "reset_password"`
    if value.startswith(("/", "./", "../", "~/", "http://", "https://")) and (
        "pwd" in written.lower() or "." in value or (value.islower() and "/" in value[1:])
    ):
        return False
    if not name.is_sure:
        return _speaks_for_itself(value, name)
    if value.isdigit():
        return len(value) >= (12 if name.kind == "token" else 4)
    if name.kind != "token":
        return True
    if " " in value or not any(c.isalpha() for c in value):
        return False
    if any(c.isdigit() for c in value):
        return len(value) >= 6
    return len(value) >= (12 if value.isalpha() else 16 if "_" not in value else 32)


def _speaks_for_itself(value: str, name: Name) -> bool:
    if name.kind == "password":
        mixed = all(any(map(test, value)) for test in (str.islower, str.isupper, str.isdigit))
        is_word = re.fullmatch(r"[\w!@#$%^&*+=~-]{8,}\.?", value) and "_" not in value
        return bool(is_word and mixed and not value.startswith("Test")) or is_random(value, 16)
    is_file = re.search(r"/.*\.[a-z]{2,7}\Z", value)
    if is_file or not re.fullmatch(r"(?:base64:)?[\w+/=~!@#$%^&*.-]+", value):
        return False
    return is_random(value, 16) and not (name.is_alone and is_hex(value[-24:]))


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text[:_NEAR].lower()))


def _inside_string(line: str) -> bool:
    plain = line.replace("\\\\", "").replace('\\"', "")
    return bool(plain.count('"') % 2 or plain.count("'") % 2)


def _end(pattern: str, text: str, start: int) -> int:
    found = re.compile(pattern).match(text, start)
    return found.end() if found else start
