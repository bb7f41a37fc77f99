import tarfile

import pytest

from tests.released.calling import FROZEN


@pytest.fixture
def project(scratch):
    """The frozen project, unpacked into this test's folder."""
    with tarfile.open(FROZEN / "project.tar.xz") as archive:
        for member in archive:
            if member.isfile():
                target = scratch / member.name
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(archive.extractfile(member).read())
    return scratch
