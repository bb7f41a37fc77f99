"""Signed notes with Ed25519 keys, as c2sp.org/signed-note specifies them."""

import os
import re
from base64 import b64decode, b64encode
from hashlib import sha256
from typing import NamedTuple, Self

from ruleout.errors import BadInput, Damage

_ED25519 = b"\x01"
PRIVATE = "PRIVATE+KEY+"
_DASH = "\u2014"


class Key(NamedTuple):
    """A public key. Its text form is `name+id+base64`."""

    name: str
    public: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        name, key_id, public = _key_parts(text)
        key = cls(name, public)
        if key.id.hex() != key_id:
            raise BadInput("the key does not match its own id. Copy it again, whole.")
        return key

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + _ED25519 + self.public).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{encoded(_ED25519 + self.public)}"


class Signer:
    """A private key. Only `secret` spells it out, so that no log or traceback does."""

    def __init__(self, name: str, seed: bytes | None = None):
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        self._private = Ed25519PrivateKey.from_private_bytes(seed or os.urandom(32))
        self.key = Key(name, self._private.public_key().public_bytes_raw())

    @classmethod
    def parse(cls, text: str) -> Self:
        if not text.startswith(PRIVATE):
            raise BadInput(f"a private key starts with {PRIVATE}")
        name, key_id, seed = _key_parts(text.removeprefix(PRIVATE))
        signer = cls(name, seed)
        if signer.key.id.hex() != key_id:
            raise BadInput("the key does not match its own id.")
        return signer

    def secret(self) -> str:
        seed = encoded(_ED25519 + self._private.private_bytes_raw())
        return f"{PRIVATE}{self.key.name}+{self.key.id.hex()}+{seed}"

    def sign(self, text: str) -> str:
        """The note for a text that ends in a newline."""
        signature = encoded(self.key.id + self._private.sign(text.encode()))
        return f"{text}\n{_DASH} {self.key.name} {signature}\n"


def unverified_text(note: str) -> str:
    """What a note says, before anyone has checked who says it."""
    text, blank, signatures = note.rpartition("\n\n")
    if (
        not blank
        or not signatures.endswith("\n")
        or re.search(r"[^\n -\ud7ff\ue000-\U0010ffff]", note)
    ):
        raise Damage("it is not a signed note")
    return text + "\n"


def verified_text(note: str, key: Key) -> str:
    """The text of a note that `key` signed. Other keys' signatures are skipped."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    text = unverified_text(note)
    signed = False
    for line in note[len(text) + 1 : -1].split("\n"):
        words = line.split(" ")
        signature = decoded(words[-1])
        if len(words) != 3 or words[0] != _DASH or not words[1] or len(signature) < 5:
            raise Damage("it has a malformed signature line")
        if (words[1], signature[:4]) == (key.name, key.id):
            try:
                Ed25519PublicKey.from_public_bytes(key.public).verify(signature[4:], text.encode())
            except InvalidSignature:
                raise Damage("its signature does not match its text") from None
            signed = True
    if not signed:
        raise Damage(f"it is not signed by {key}")
    return text


def encoded(data: bytes) -> str:
    return b64encode(data).decode()


def decoded(text: str) -> bytes:
    """The bytes of strict base64, else none. Spare bits must be zero, so each has one spelling."""
    try:
        data = b64decode(text, validate=True)
    except ValueError:
        return b""
    return data if encoded(data) == text else b""


def _key_parts(text: str) -> tuple[str, str, bytes]:
    name, key_id, material = [*text.split("+", 2), "", ""][:3]
    data = decoded(material)
    if name.split() != [name] or not name.isprintable() or len(data) != 33 or data[:1] != _ED25519:
        raise BadInput("it is not an Ed25519 key of the form NAME+ID+BASE64. Copy it again, whole.")
    return name, key_id, data[1:]
