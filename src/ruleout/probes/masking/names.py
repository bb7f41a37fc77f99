"""What a name says of its value."""

import re
from typing import NamedTuple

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
