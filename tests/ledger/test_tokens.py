import json

import pytest

from ruleout.errors import BadInput, Conflict, NotFound
from ruleout.features.admin.token import Token, authenticate, token
from ruleout.project import Project, store
from tests.support import ruleout


def test_a_token_holds_on_every_server_until_it_is_revoked(location):
    with Project(store=location) as admin, Project(store=location) as server:
        assert (token(admin).tokens, authenticate(server, "anything")) == ([], None)
        writes, reads = token(admin, "ci").secret, token(admin, "board", read_only=True).secret
        assert authenticate(server, writes) == Token("ci", True)
        assert authenticate(server, reads) == Token("board", False)
        assert token(admin).tokens == [Token("board", False), Token("ci", True)]
        stored = store(admin).db.run("SELECT * FROM tokens WHERE name = 'ci'")
        assert writes not in repr(stored)
        for wrong in ("", writes[:-1], "\ud800", stored[0][1].decode()):
            assert authenticate(server, wrong) is None
        with pytest.raises(Conflict, match="already exists"):
            token(admin, "ci")
        token(admin, "ci", revoke=True)
        assert authenticate(server, writes) is None
        with pytest.raises(NotFound, match="tokens are: board"):
            token(admin, "ci", revoke=True)


@pytest.mark.parametrize("name", ["", " a", "a\nb", "\x1b[2J", "x" * 65])
def test_a_name_must_be_fit_to_show(name):
    with Project() as project, pytest.raises(BadInput, match="printable"):
        token(project, name)


def test_the_command():
    assert "No tokens" in ruleout("token").stdout
    secret = ruleout("token", "ci", "--read-only").stdout.splitlines()[1]
    with Project() as project:
        assert authenticate(project, secret) == Token("ci", False)
    assert json.loads(ruleout("token", "--json").stdout)["tokens"] == [
        {"name": "ci", "can_write": False}
    ]
    assert ruleout("token", "--revoke").returncode == 2
    assert ruleout("token", "ci", "--revoke").stdout == "Revoked ci.\n"
