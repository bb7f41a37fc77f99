"""The list of commands: the few that most people need, or all."""

from ruleout.command.catalog import GROUPS, OPS

# These have a module of their own under cli, with `parser` and `main`.
PROGRAMS = {
    "checkpoint": "Keep checkpoints of a long task, and recover from a wrong belief.",
    "demo": "Watch three cases in a small shop go from symptom to verdict.",
    "setup": "Install the skills and the MCP server for a coding agent.",
    "hook": "Answer a coding agent's hook.",
    "mcp": "Serve MCP on standard input and output.",
    "serve": "Serve MCP and the live view over HTTP.",
    "hashharness": "Stand in for a hashharness server.",
    "completion": "Print a shell's completion script.",
}
_MOST_NEEDED = (
    "prove",
    "open",
    "try",
    "bisect",
    "account",
    "accept",
    "status",
    "recheck",
    "setup",
    "demo",
)


def overview(every: bool) -> str:
    groups = {title: {op.name: op.summary for op in ops} for title, ops in GROUPS.items()}
    lines = [
        "usage: ruleout COMMAND [options]",
        "",
        "Prove the root cause of a hard bug, in a way that a reviewer can repeat.",
        "Each reply names the next command. `ruleout COMMAND --help` has an example.",
        "",
        "example:",
        *(
            f"  ruleout {name} {OPS[name].example}".rstrip()
            for name in ("prove", "open", "try", "accept")
        ),
    ]
    groups["Programs"] = PROGRAMS
    if not every:
        about = {name: text for group in groups.values() for name, text in group.items()}
        groups = {"commands": {name: about[name] for name in _MOST_NEEDED}}
    for title, commands in groups.items():
        lines += ["", f"{title}:", *(f"  {name:<13}{text}" for name, text in commands.items())]
    return "\n".join(lines if every else [*lines, "", "For every command: ruleout help all"])
