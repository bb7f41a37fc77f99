"""Models that carry their own questions: an Alloy file's commands, a Dafny file's lemmas."""

from ruleout import limits
from ruleout.errors import BadInput
from ruleout.solvers.backend import Proof


def check_file(name: str, text: str, seconds: float = limits.SOLVER_SECONDS) -> Proof:
    """Solve the text of a `.als` or `.dfy` file. No other file is read; `name` is for messages."""
    if len(text.encode(errors="replace")) > limits.MODEL_BYTES:
        raise BadInput(f"{name} is over the limit of {limits.MODEL_BYTES:,} bytes. Model less.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if name.lower().endswith(".als"):
        from ruleout.solvers.alloy.commands import run_commands

        return run_commands(name, text, seconds)
    from ruleout.solvers.dafny.verifier import verify

    return verify(name, text, seconds)
