"""Verifying a Dafny file, with Dafny 4 or with the 2.3 that Debian ships."""

import math
import os
import re
import shutil
from typing import NamedTuple

from ruleout.errors import BadInput, Unavailable
from ruleout.solvers.backend import Proof, SolverResult
from ruleout.solvers.child_process import ChildProcess
from ruleout.solvers.dafny.source import Token, tokens, unproved
from ruleout.text import clip

_NEWER = "brew install dafny, or dotnet tool install --global dafny, which needs a z3 on PATH too"
INSTALL = f"apt install dafny, {_NEWER}"
_FILE = "model.dfy"
_DIAGNOSTIC = rf"^(?:\S*/)?{re.escape(_FILE)}\((\d+),-?\d+\): *(.+)$"
_SYNTAX_OPTION = r'"(?:/|--?)(?:function|quantifier)(?:S|-s)yntax[:= ]\w+"'


class Dafny(NamedTuple):
    program: str
    version: str

    @property
    def is_old(self) -> bool:
        return int(self.version.split(".")[0]) < 4

    def run(self, text: str, seconds: float) -> tuple[int | None, str]:
        """The exit code, or None on a timeout, and the output."""
        with ChildProcess() as child:
            child.write(_FILE, text)
            if self.is_old:
                # No /timeLimit: with Debian's Z3, 2.3 reports running out as a failed proof.
                return child.run([self.program, "/compile:0", _FILE], seconds)
            limit = str(math.ceil(min(seconds, 86400)))
            command = [self.program, "verify", _FILE, "--verification-time-limit", limit]
            code, printed = child.run([*command, "--allow-warnings"], seconds)
            if code == 1 and "--allow-warnings" in printed:
                # Early releases of 4 lack the flag, and allow warnings anyway.
                return child.run(command, seconds)
            return code, printed


def find_dafny(tried: list[str]) -> Dafny | None:
    """The Dafny to run. `tried` gains a line for each place that has none."""
    if named := os.environ.get("RULEOUT_DAFNY"):
        places = {"RULEOUT_DAFNY": os.path.expanduser(named)}
    else:
        tried.append("RULEOUT_DAFNY: not set")
        places = {"PATH": "dafny", ".NET tools": os.path.expanduser("~/.dotnet/tools/dafny")}
    for origin, given in places.items():
        program = shutil.which(given)
        if program is None:
            tried.append(f"{origin}: no {given}")
        elif version := _version(os.path.abspath(program)):
            return Dafny(os.path.abspath(program), version)
        else:
            tried.append(f"{origin}: {program} does not print a version")
    return None


def _version(program: str) -> str | None:
    with ChildProcess() as child:
        # The old command line knows no `--version`, and prints its banner before any complaint.
        for flag in ("--version", "/version"):
            try:
                _, printed = child.run([program, flag], 60)
            except OSError:
                return None
            if found := re.search(r"^(?:Dafny )?(\d+\.\d+\.\d+)", printed, re.M):
                return found[1]
    return None


def verify(name: str, text: str, seconds: float) -> Proof:
    """`unsat` is verified: no counterexample exists. `sat` is a proof that fails."""
    text = text.replace("\xa0", " ")  # as copied from a page
    code = tokens(text)
    if not code:
        raise BadInput(f"{name} holds no Dafny. State the claim as a lemma.")
    _refuse_other_files(name, text, code)
    tried: list[str] = []
    dafny = find_dafny(tried)
    if dafny is None:
        lines = "\n  ".join(["Dafny is not installed. Tried:", *tried])
        raise Unavailable(f"{lines}\nInstall it with {INSTALL}.")
    exit_code, printed = dafny.run(text, seconds)
    said = [
        f"{name}:{line}: {clip(message.replace(_FILE, name), 400)}"
        for line, message in re.findall(_DIAGNOSTIC, printed, re.M)
    ]
    details = list(dict.fromkeys(line for line in said if ": Warning" not in line))
    trusted = [f"{name}:{line}: {message}" for line, message in unproved(code)]
    warnings = [*trusted, *(line for line in said if ": Warning" in line)]
    solver = f"Dafny {dafny.version}"
    if exit_code is None:
        summary = f"no verdict within {seconds:g} seconds"
        cut_short = SolverResult.PARTIAL if details else SolverResult.TIMEOUT
        return Proof(solver, cut_short, summary, details, warnings, as_expected=False)
    if exit_code == 2 and details:
        hint = (
            f"This is {solver}, which does not know all of Dafny 4: it has no `ghost function`, "
            "`for` loop or `expect`, and a function that code calls is a `function method`. "
            f"For Dafny 4: {_NEWER}."
        )
        raise BadInput("\n".join(details[:10] + [hint] * dafny.is_old))
    if re.search(r"Z3 (is )?not found", printed):
        raise Unavailable(
            f"{solver} found no Z3, which `dotnet tool install` does not bring. "
            "Put a z3 on PATH: apt install z3, or brew install z3."
        )
    ending = re.search(r"verifier finished with (\d+ verified, \d+ errors?.*)", printed)
    result = _result(exit_code, ending[1]) if ending else None
    if not ending or not result:
        cause = details[0] if details else clip(printed[-400:], 400)
        raise Unavailable(f"{solver} gave no verdict (exit code {exit_code}): {cause}")
    summary = ending[1].strip()
    if result == SolverResult.UNSAT and trusted:
        result, summary = SolverResult.PARTIAL, "no proof, since a part of it is taken on trust"
    elif result == SolverResult.UNSAT and summary.startswith("0 "):
        result, summary = SolverResult.PARTIAL, "nothing in it needed a proof"
        warnings.append(f"{name}: state the claim as a lemma.")
    return Proof(solver, result, summary, details, warnings, result == SolverResult.UNSAT)


def _result(exit_code: int, ending: str) -> SolverResult | None:
    """Dafny ends with a count, such as `3 verified, 0 errors, 1 time out`."""
    verified, errors, *undecided = map(int, re.findall(r"\d+", ending))
    if any(undecided):
        return SolverResult.PARTIAL if verified or errors else SolverResult.TIMEOUT
    if errors:
        return SolverResult.SAT
    return SolverResult.UNSAT if exit_code == 0 else None


def _refuse_other_files(name: str, text: str, code: list[Token]) -> None:
    """The text may have come from anyone, so it gets no say in what else Dafny reads."""
    if directive := re.search(r"^[^\S\n]*#(if|line)\b", text, re.M):
        line = text.count("\n", 0, directive.start()) + 1
        raise BadInput(f"{name}:{line}: `#{directive[1]}` is not supported. Keep plain Dafny.")
    for place, (word, line) in enumerate(code):
        if word == "include":
            raise BadInput(
                f"{name}:{line}: `include` is not followed. A model is recorded as one file, so "
                "paste the other file in."
            )
        if word.lower() == "options" and code[place - 1].text in ("{:", "@"):
            rest = "".join(token.text for token in code[place + 1 : place + 8])
            if not re.match(rf"\(?{_SYNTAX_OPTION}(,{_SYNTAX_OPTION})*[)}}]", rest):
                raise BadInput(
                    f"{name}:{line}: a model may set only the function and quantifier syntax "
                    "options. Remove the others."
                )
