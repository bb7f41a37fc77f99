"""The argument parser of every command."""

import argparse
from functools import partial
from typing import Any, NoReturn

from ruleout.errors import BadInput

# A fixed width keeps argparse from importing shutil on every call.
_FORMATTER = partial(argparse.RawDescriptionHelpFormatter, width=100, max_help_position=34)
ERRORS_ONLY = "Print a failure to start as one JSON object"


class Parser(argparse.ArgumentParser):
    """A parser that raises BadInput where argparse would print its usage and exit.

    A mistyped flag is then reported like any other bad input: with ruleout's exit code, with the
    command's example, and as JSON under `--json`. The help ends with `notes` and that example.
    """

    def __init__(self, prog: str, description: str, example: str, notes: str = "", **options: Any):
        super().__init__(
            prog,
            description=description,
            epilog=f"{notes}\n\nexample:\n  {example}".lstrip(),
            formatter_class=_FORMATTER,
            allow_abbrev=False,
            **options,
        )
        self.example = example

    def add_json(self, about: str = "Print one JSON object") -> None:
        self.add_argument("--json", dest="_json", action="store_true", help=about)

    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}. For example: {self.example}", remedy=f"{self.prog} --help")
