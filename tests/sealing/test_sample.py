"""A bundle of format 1, from a real accepted case. Never regenerate it: users keep such files."""

import json
import re
from base64 import b64decode
from hashlib import sha256

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from ruleout.features.archive.import_ import import_
from ruleout.features.inspect.audit import audit
from ruleout.ledger.signing.seals import tree_root
from ruleout.project import Project
from tests.support import REPO, ruleout

SAMPLE = REPO / "tests/sealing/format-1.jsonl"
KEY = "ruleout+8381a91b+AQMwJD5nmM0vEaf20auCTr5IumnuEcfxz4hZnvV3siB+"
PAGE = (REPO / "docs/seals.md").read_text(encoding="utf-8")


def test_the_sample_verifies_as_the_manual_shows():
    ((words, reply),) = re.findall(r"(?ms)^```console\n\$ ruleout (.*?)\n(.*?)^```", PAGE)
    done = ruleout(*words.split(), cwd=REPO)
    assert (done.returncode, done.stdout) == (0, reply)
    assert KEY in words
    assert "4 verdicts computed again" in reply


def test_the_sample_imports_and_is_confirmed_decades_later(monkeypatch):
    monkeypatch.setattr("time.time", lambda: 4e9)
    with Project() as project:
        assert import_(project, str(SAMPLE)).added == 9
        result = audit(project, strict=True)
    assert (result.ok, result.cause) == (True, ["full_queue"])


def test_the_manuals_description_is_enough_to_check_the_signatures():
    *lines, last = SAMPLE.read_text().splitlines()
    end = json.loads(last)
    public = Ed25519PublicKey.from_public_bytes(b64decode(KEY.split("+", 2)[2])[1:])
    said = {}
    for name, note in end.items():
        text, signature = note.split("\n\n")
        public.verify(b64decode(signature.split()[2])[4:], f"{text}\n".encode())
        said[name] = text.split("\n")
    items = [entry["record"] for entry in map(json.loads, lines) if "record" in entry]
    leaf = '{{"record_sha256":"{record_sha256}","schema_sha256":"{schema_sha256}"}}'
    assert b64decode(said["seal"][2]) == tree_root([leaf.format(**item).encode() for item in items])
    assert b64decode(said["signature"][1]) == sha256("\n".join([*lines, ""]).encode()).digest()
    assert end["seal"] in PAGE
