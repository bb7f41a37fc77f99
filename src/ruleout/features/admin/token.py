"""Bearer tokens for a shared server. The store keeps only their hashes."""

from typing import Annotated, NamedTuple

from ruleout.calls import call
from ruleout.command.paint import Paint
from ruleout.errors import BadInput, NotFound
from ruleout.ledger import tokens
from ruleout.ledger.hashes import sha256
from ruleout.ledger.tokens import Token as Token
from ruleout.limits import TOKEN_NAME_CHARACTERS
from ruleout.project import Project, has_store, store


class Tokens(NamedTuple):
    tokens: list[Token]
    created: str | None = None
    secret: str | None = None  # given once, to whoever made the token
    revoked: str | None = None


def token(
    project: Project,
    name: Annotated[str | None, "Who will use it; their records carry this name"] = None,
    *,
    read_only: Annotated[bool, "Let it read and not write"] = False,
    revoke: Annotated[bool, "Withdraw the token with this name"] = False,
) -> Tokens:
    """Make, list or revoke the tokens that `ruleout serve` accepts."""
    if name is None:
        if read_only or revoke:
            raise BadInput("name the token.", remedy=call("token", "NAME"))
        return Tokens(listed(project))
    if revoke:
        if read_only:
            raise BadInput("--revoke withdraws a token whole, so leave out --read-only.")
        if not (has_store(project) and tokens.revoke(store(project), name)):
            known = ", ".join(each.name for each in listed(project)) or "none"
            raise NotFound(f"there is no token named {name}. The tokens are: {known}.")
        return Tokens(listed(project), revoked=name)
    if not 0 < len(name) <= TOKEN_NAME_CHARACTERS or not name.isprintable() or name != name.strip():
        raise BadInput(
            f"a token's name must be 1 to {TOKEN_NAME_CHARACTERS} printable characters, "
            "with no space at either end."
        )
    from secrets import token_urlsafe

    # 256 random bits cannot be guessed, so a plain hash is enough to store.
    secret = "ruleout_" + token_urlsafe(32)
    tokens.add(store(project, create=True), name, sha256(secret), not read_only)
    return Tokens(listed(project), created=name, secret=secret)


def listed(project: Project) -> list[Token]:
    return tokens.listed(store(project)) if has_store(project) else []


def authenticate(project: Project, secret: str) -> Token | None:
    """Asks the store each time, so that a revocation holds at once on every server."""
    if not secret.isascii() or not has_store(project):
        return None
    return tokens.by_digest(store(project), sha256(secret))


def render(result: Tokens, paint: Paint) -> str:
    if result.revoked is not None:
        return f"Revoked {result.revoked}."
    if result.secret is not None:
        made = next(each for each in result.tokens if each.name == result.created)
        return "\n".join(
            (
                f"Made a {_access(made)} token for {made.name}. It is shown only this once:",
                paint(result.secret, "bold"),
                paint("Send it as the header `Authorization: Bearer TOKEN`.", "dim"),
            )
        )
    if not result.tokens:
        return "No tokens.\nnext: ruleout token NAME"
    width = max(len(each.name) for each in result.tokens)
    return "\n".join(f"{each.name:{width}}  {_access(each)}" for each in result.tokens)


def _access(token: Token) -> str:
    return "read-write" if token.can_write else "read-only"
