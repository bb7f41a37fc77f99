import pytest

from tests.released.calling import FROZEN, unpack


@pytest.fixture
def project(scratch):
    """The frozen project, unpacked into this test's folder."""
    unpack(FROZEN / "project.tar.xz", scratch)
    return scratch
