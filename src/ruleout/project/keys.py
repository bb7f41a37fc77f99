"""The key with which this user signs seals."""

import os
from contextlib import suppress

from ruleout.errors import BadInput, Unavailable
from ruleout.files import write_atomically
from ruleout.ledger.signing.notes import Signer
from ruleout.project import Project, state_folder
from ruleout.text import read_text

_FILE = "seal.key"


def key_path() -> str:
    config = os.environ.get("XDG_CONFIG_HOME", "")
    base = config if os.path.isabs(config) else os.path.expanduser("~/.config")
    return os.path.join(base, "ruleout", _FILE)


def own_key(project: Project) -> str | None:
    """The user's public key, if they have a usable one. None is made."""
    with suppress(Unavailable):
        if place := _existing(project):
            return str(_read(place).key)
    return None


def signer(project: Project) -> tuple[Signer, str]:
    """The user's key, made on first use, and its file."""
    place = _existing(project)
    if place is None:
        try:
            place = _create(key_path())
        except OSError:
            # An agent's sandbox may write only inside the project, and `accept` must still seal.
            place = _create(os.path.join(state_folder(project, create=True), _FILE))
    return _read(place), place


def _existing(project: Project) -> str | None:
    places = (key_path(), os.path.join(state_folder(project), _FILE))
    return next(filter(os.path.exists, places), None)


def _create(place: str) -> str:
    os.makedirs(os.path.dirname(place), mode=0o700, exist_ok=True)
    write_atomically(place, f"{Signer('ruleout').secret()}\n".encode(), mode=0o600, once=True)
    return place


def _read(place: str) -> Signer:
    if os.stat(place).st_mode & 0o077:
        raise Unavailable(
            f"other users can open the signing key {place}. Make it yours alone (chmod 600), "
            "or delete it to get a new key."
        )
    try:
        return Signer.parse(read_text(place, 1024).strip())
    except BadInput:
        raise Unavailable(
            f"{place} is not a signing key. Restore it, or delete it to get a new key."
        ) from None
