"""The tree and the note format, against the examples published with their specifications."""

import pytest

from ruleout.errors import BadInput, Damage
from ruleout.ledger.signing.notes import Key, Signer, unverified_text, verified_text
from ruleout.ledger.signing.seals import Checkpoint, tree_root

# RFC 6962 prints no hashes. These are the Certificate Transparency project's reference vectors.
LEAVES = ["", "00", "10", "2021", "3031", "40414243", "5051525354555657"]
LEAVES.append("606162636465666768696a6b6c6d6e6f")
ROOTS = [
    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    "6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d",
    "fac54203e7cc696cf0dfcb42c92a1d9dbaf70ad9e621f4bd8d98662f00e3c125",
    "aeb6bcfe274b70a14fb067a5e5578264db0fa9b51af5e0ba159158f329e06e77",
    "d37ee418976dd95753c1c73862b9398fa2a2cf9b4ff0fdfe8b30cd95209614b7",
    "4e3bbb1f7b478dcfe71fb631631519a3bca12c9aefca1612bfce4c13a86264d4",
    "76e67dadbcdf1e10e1b74ddc608abd2f98dfb16fbce75277b5232a127f2087ef",
    "ddb89be403809e325750d3d263cd78929c2942b7942a34b77e122c9594a74c8c",
    "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328",
]

# From c2sp.org/signed-note.
C2SP_KEY = "example.com/foo+530d903a+AekyeRrm56hApGFkyQR4ZCbV54Id2LKaANYcrnKv3U2k"
C2SP_NOTE = (
    "This is an example message.\n\n\u2014 example.com/foo Uw2QOkn8srV1yJGh2VYRlL1Tnagv1YEq6TfXppzi"
    "2ONncAlTgK7Ztg1ERYNZXsYjOBH3mFXmRKuwHjG1Yu72IneyaQM=\n"
)

# From the documentation of golang.org/x/mod/sumdb/note, the format's first implementation.
GO_KEY = "PeterNeumann+c74f20a3+ARpc2QcUPDhMQegwxbzhKqiBfsVkmqq/LDE4izWy10TW"
GO_PRIVATE = "PRIVATE+KEY+PeterNeumann+c74f20a3+AYEKFALVFGyNhPJEMzD1QIDr+Y7hfZx09iUvxdXHKDFz"
GO_TEXT = (
    "If you think cryptography is the answer to your problem,\n"
    "then you don't know what your problem is.\n"
)
GO_SIGNATURE = (
    "\u2014 PeterNeumann x08go/ZJkuBS9UG/SffcvIAQxVBtiFupLLr8pAcElZInNIuGUgYN1FFYC2pZSNXgKvqfqdngot"
    "pRZb6KE6RyyBwJnAM=\n"
)

# From c2sp.org/tlog-checkpoint.
CHECKPOINT = "example.com/behind-the-sofa\n20852163\nCsUYapGGPo4dkMgIAUqom/Xajj7h2fB2MPA3j2jxq2I=\n"
CHECKPOINT_SIGNATURE = (
    "\u2014 example.com/behind-the-sofa Az3grlgtzPICa5OS8npVmf1Myq/5IZniMp+ZJurmRDeOoRDe4URYN7u5/Zh"
    "cyv2q1gGzGku9nTo+zyWE+xeMcTOAYQ8=\n"
)


@pytest.mark.parametrize("size", range(9))
def test_roots_match_the_reference_vectors(size):
    assert tree_root([*map(bytes.fromhex, LEAVES[:size])]).hex() == ROOTS[size]


def test_the_example_note_verifies():
    assert str(Key.parse(C2SP_KEY)) == C2SP_KEY
    assert verified_text(C2SP_NOTE, Key.parse(C2SP_KEY)) == "This is an example message.\n"


def test_signing_gives_the_reference_bytes():
    signer = Signer.parse(GO_PRIVATE)
    assert (str(signer.key), signer.secret()) == (GO_KEY, GO_PRIVATE)
    assert signer.sign(GO_TEXT) == f"{GO_TEXT}\n{GO_SIGNATURE}"


def test_signatures_of_unknown_keys_are_skipped_and_prove_nothing():
    cosigned = C2SP_NOTE + GO_SIGNATURE * 16
    assert verified_text(cosigned, Key.parse(C2SP_KEY)) == "This is an example message.\n"
    with pytest.raises(Damage, match="not signed by"):
        verified_text(C2SP_NOTE, Key.parse(GO_KEY))


def test_no_character_of_a_note_or_a_key_can_change():
    def changed(text):
        return [text[:n] + chr(ord(c) + 1) + text[n + 1 :] for n, c in enumerate(text)]

    for note in changed(C2SP_NOTE):
        with pytest.raises(Damage):
            verified_text(note, Key.parse(C2SP_KEY))
    for key in changed(C2SP_KEY):
        with pytest.raises(BadInput):
            Key.parse(key)


def test_a_note_holds_no_control_characters():
    signer = Signer("test")
    with pytest.raises(Damage, match="not a signed note"):
        verified_text(signer.sign("a\tb\n"), signer.key)


def test_the_example_checkpoint_is_read_and_written():
    checkpoint = Checkpoint.parse(unverified_text(f"{CHECKPOINT}\n{CHECKPOINT_SIGNATURE}"))
    assert checkpoint[:2] == ("example.com/behind-the-sofa", 20852163)
    assert checkpoint.root.hex().startswith("0ac5186a91863e8e")
    assert str(checkpoint) == CHECKPOINT


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("20852163", "020852163"),
        ("20852163", "-1"),
        ("20852163", "\u0663"),
        ("20852163", "9" * 5000),
        ("example.com/behind-the-sofa", ""),
        ("CsUY", ""),
        ("=\n", "=\n\nextension\n"),
    ],
)
def test_a_malformed_checkpoint_is_refused(old, new):
    with pytest.raises(Damage):
        Checkpoint.parse(CHECKPOINT.replace(old, new))
