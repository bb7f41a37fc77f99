"""A parser whose usage errors are ruleout's own, so that they keep its exit codes and `--json`."""

import argparse
from typing import NoReturn

from ruleout.errors import BadInput


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str, example: str):
        super().__init__(
            f"ruleout {command}",
            description=description,
            epilog=f"example: {example}",
            # A fixed width keeps argparse from importing shutil on every call.
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=100),
            allow_abbrev=False,
        )
        self._example = example
        self.add_argument("--json", action="store_true", help="Print one JSON object")

    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}. For example: {self._example}", remedy=f"{self.prog} --help")
