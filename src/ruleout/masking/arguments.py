"""Secrets that are passed by position: `htpasswd -b FILE ann SECRET`, `login(ann, "SECRET")`.

No list of programs could be whole. So the line must be about logging in, or the word must follow a
flag that often takes a password, and the word itself must look like one.
"""

import re
from collections.abc import Iterator

from ruleout.masking.secrets import Span, is_placeholder
from ruleout.masking.values import is_hex, is_random

_LOGS_IN = (
    r"(?i:passw|passphrase|(?<![/\w-])log[io]n\b(?![/.:=])|(?:add|create|new)[_ -]?user"
    r"""|user[_ -]?add|(?<![\w/.-])auth"? )|sudo -S| -[uU] \w"""
)
_OPENS = r"(?i)login|connect|auth|cred|secret|token|api_?key|passw"
_WORD = r"""(?<=[ \t"'%:])(?<!\]:)[\w!@#$^&*+~.-]{8,128}+(?=["']|[ \t]|$)"""
_FLAG = r""" -[aAkpPwxX] ["']?\Z"""
# What follows one of these names somebody or something, however random it is.
_LABEL = r"""(?i)(?:id|user|for|from|by|as|session|request|trace|sha\d*|-u)["']?[:=]? ?["']?\Z"""
_LONGEST_LINE = 2000


def positional_secrets(text: str) -> Iterator[Span]:
    for line in re.finditer(r"[^\r\n]+", text):
        said = line[0][:_LONGEST_LINE]
        logs_in, opens = re.search(_LOGS_IN, said), re.search(_OPENS, said)
        for word in re.finditer(_WORD, said, re.ASCII) if logs_in or opens or " -" in said else ():
            before, after = said[max(0, word.start() - 12) : word.start()], said[word.end() :][:2]
            is_last_argument = re.search(r"""(\(|, ?)["']\Z""", before) and after[1:] == ")"
            has_place = logs_in or (opens and is_last_argument) or re.search(_FLAG, before)
            if has_place and _is_password(word[0]) and not re.search(_LABEL, before):
                yield Span(line.start() + word.start(), line.start() + word.end(), "password")


def _is_password(word: str) -> bool:
    """`Winter2026!` and `N7vq2Lx9Kd` are, and `OAuth2Error` and `v1.2.3-RC1` are not."""
    if is_placeholder(word) or is_hex(word) or not any(map(str.isdigit, word)):
        return False
    if re.fullmatch(r"[a-z]{2,8}_\w+|.*\.[A-Za-z]{1,5}\.?|.*\d\.\d.*|\$.*", word):
        return False  # an object's id, a file or host, a version, a variable
    is_mixed = not (word.islower() or word.isupper())
    if re.search(r"[!#$^&*]", word):
        return any(map(str.isalpha, word))
    return is_mixed and is_random(word, 8) and len(re.findall(r"\d+", word)) > (len(word) < 20)
