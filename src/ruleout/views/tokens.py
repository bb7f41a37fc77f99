"""Tokens as text."""

from ruleout.ops.tokens import Token, Tokens
from ruleout.views.paint import Paint


def token(result: Tokens, paint: Paint) -> str:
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
