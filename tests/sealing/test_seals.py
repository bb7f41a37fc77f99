"""The seal's files and the signing key, on a plain work package."""

import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

import ruleout as api
from ruleout.casework import sealing
from ruleout.casework.committed import FILES
from ruleout.errors import BadInput, Damage, Unavailable
from ruleout.features.archive.verify import verify
from ruleout.ledger import Draft
from ruleout.ledger.restoring import restore
from ruleout.ledger.signing.notes import Signer, unverified_text
from ruleout.project import Project, keys, store
from tests.sealing.stores import files_in, fill, unguarded
from tests.support import ruleout


@pytest.fixture
def project():
    with Project(case="kiln") as opened:
        fill(store(opened, create=True))
        yield opened


@pytest.fixture
def folder(project, scratch):
    api.seal(project)
    return scratch / "investigations/kiln"


def add(project, text="later"):
    store(project).append(Draft("Evidence", "kiln", text, text, {}, {}))


def faults(project):
    return sealing.seal_faults(project, "kiln", store(project).records("kiln"))


def test_the_seal_is_a_checkpoint_that_names_its_key(project, folder):
    info = sealing.seal_of(project, "kiln")
    lines = (folder / "seal").read_text().split("\n")
    assert lines[:5] == ["ruleout/v1/kiln", "5", info.root, f"key {info.key}", ""]
    assert info.key == keys.own_key(project)


def test_with_no_seal_there_is_nothing_to_find(project):
    assert faults(project) == []
    assert sealing.seal_of(project, "kiln") is sealing.committed_bundle(project, "kiln") is None
    assert keys.own_key(project) is None


def test_a_case_may_grow_past_its_seal(project, folder):
    add(project)
    assert faults(project) == []
    assert [(each.size, each.unsealed) for each in verify(project).seals] == [(5, 1)]
    assert api.seal(project).size == 6


def test_sealing_again_changes_nothing_and_keeps_a_witness(project, folder):
    note = (folder / "seal").read_text()
    witness = Signer("witness.example").sign(unverified_text(note)).split("\n\n")[1]
    (folder / "seal").write_text(note + witness)
    before = files_in(folder)
    api.seal(project)
    assert files_in(folder) == before
    assert verify(project).ok


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_both_files_survive_crlf_and_a_byte_order_mark(project, folder, encoding):
    for name in FILES:
        text = (folder / name).read_text().replace("\n", "\r\n")
        (folder / name).write_bytes(text.encode(encoding))
    assert verify(project).ok
    assert sealing.committed_bundle(project, "kiln").store.records("kiln") == store(
        project
    ).records("kiln")


def test_any_case_id_can_be_sealed(project):
    name = "../caf\u00e9 + 50%\n"
    fill(store(project), name)
    assert sealing.seal_case(project, name).seal.startswith("investigations/caf")
    assert [each.case for each in verify(project).seals] == [name]


def test_damage_is_never_signed(project, folder):
    add(project)
    unguarded(store(project).name, "UPDATE records SET text = 'edited' WHERE position = 6")
    for sign in (api.seal, lambda project: api.export(project, "out.jsonl")):
        with pytest.raises(Damage, match="not signed"):
            sign(project)
    assert sealing.seal_of(project, "kiln").size == 5


@pytest.mark.parametrize("kept", FILES)
def test_either_file_alone_stops_a_rewrite_from_being_sealed(project, folder, kept):
    for name in set(FILES) - {kept}:
        (folder / name).unlink()
    before = files_in(folder)
    with Project(store="rewritten.db", case="kiln") as other:
        fill(store(other, create=True), word="cold")
        with pytest.raises(Damage, match="would hide that"):
            api.seal(other)
        assert not verify(other).ok
    assert files_in(folder) == before


def test_a_damaged_seal_is_a_fault_and_is_not_overwritten(project, folder):
    (folder / "seal").write_text((folder / "seal").read_text().replace("\n5\n", "\n4\n"))
    assert "signature does not match" in faults(project)[0]
    assert sealing.seal_of(project, "kiln") is None
    with pytest.raises(Damage, match="Restore it from git"):
        api.seal(project)


def test_a_damaged_bundle_is_written_again_from_a_sound_store(project, folder):
    whole = (folder / "case.jsonl").read_text()
    (folder / "case.jsonl").write_text(whole[:-400])
    assert [fault.next for fault in verify(project).faults] == ["ruleout seal --case=kiln"]
    api.seal(project)
    assert (folder / "case.jsonl").read_text() == whole


def test_another_cases_seal_does_not_stand_in(project, folder):
    sealing.seal_case(project, fill(store(project), "lift").first("lift").work_package_id)
    shutil.copytree(folder.with_name("lift"), folder, dirs_exist_ok=True)
    assert "another case" in faults(project)[0]
    assert "belongs in investigations/lift" in verify(project).faults[0].message


def test_a_seal_with_no_records_anywhere_is_damage(folder):
    (folder / "case.jsonl").unlink()
    with Project(store="absent.db") as clone:
        with pytest.raises(Damage, match="neither the store nor"):
            sealing.committed_bundle(clone, "kiln")
        assert not verify(clone).ok


def test_a_writer_changed_by_a_rewrite_of_the_store_is_named(project, folder):
    records = store(project).records("kiln")
    with Project(store="rewritten.db") as other:
        restore(
            store(other, create=True),
            store(project).schema_history(),
            [record.item() for record in records],
        )
        named = [fault.record for fault in verify(other).faults]
    assert named == [record.record_sha256 for record in records[2:4]]


def test_export_replaces_only_a_bundle(project, folder, scratch):
    for _ in range(2):
        assert api.export(project, "out/a case.jsonl").size == 5
    assert (scratch / "out/a case.jsonl").read_text() == (folder / "case.jsonl").read_text()
    for target in (".ruleout/ledger.db", "out"):
        with pytest.raises(BadInput, match="is not a bundle"):
            api.export(project, target)
    add(project)
    api.export(project, "investigations/kiln/case.jsonl")
    assert verify(project).ok


def test_a_clone_exports_the_signers_bundle_and_needs_no_import_to_seal(folder, scratch):
    with Project(store="absent.db", case="kiln") as clone:
        api.export(clone, "out.jsonl")
        assert api.seal(clone).size == 5
    assert (scratch / "out.jsonl").read_text() == (folder / "case.jsonl").read_text()


def test_verify_never_passes_for_want_of_anything_to_check():
    assert ruleout("verify").returncode == 2
    with Project() as project:
        fill(store(project, create=True))
        assert not verify(project, key=[str(Signer("ruleout").key)]).ok


def test_a_key_is_demanded_of_the_named_case_even_if_its_seal_is_gone(project, folder):
    key = sealing.seal_case(project, fill(store(project), "lift").packages()[1]).key
    assert verify(project, key=[key]).ok
    shutil.rmtree(folder)
    assert [fault.case for fault in verify(project, key=[key]).faults] == ["kiln"]


def test_a_private_key_given_by_mistake_is_not_echoed(project):
    secret = Signer("ruleout").secret()
    with pytest.raises(BadInput, match="not a private one") as refusal:
        verify(project, key=[secret])
    assert secret[-20:] not in refusal.value.message


def test_racing_first_uses_agree_on_one_private_key():
    with ThreadPoolExecutor(8) as pool:
        made = set(pool.map(lambda _: keys.signer(Project())[0].key, range(8)))
    assert len(made) == 1
    assert stat.S_IMODE(os.stat(keys.key_path()).st_mode) == 0o600
    assert os.listdir(os.path.dirname(keys.key_path())) == ["seal.key"]


def test_an_exposed_or_broken_key_is_not_used(project, folder):
    os.chmod(keys.key_path(), 0o644)
    with pytest.raises(Unavailable, match="chmod 600"):
        api.seal(project)
    os.chmod(keys.key_path(), 0o600)
    os.truncate(keys.key_path(), 40)
    with pytest.raises(Unavailable, match="not a signing key"):
        api.seal(project)


def test_the_key_stays_with_the_store_where_the_config_folder_cannot_be_made(
    project, scratch, monkeypatch
):
    (scratch / "a file").touch()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(scratch / "a file"))
    assert api.seal(project).key_file == str(scratch / ".ruleout/seal.key")
    assert verify(project).own_key == sealing.seal_of(project, "kiln").key
