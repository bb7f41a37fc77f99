"""A story with short ways to write a model and to look at the world."""

import json
import shlex
from pathlib import Path

from ruleout.case.vocabulary import CLASSES
from tests.story import FALSE_ALARM, Story


def _value(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_value(v)}" for key, v in value.items()) + " }"
    return json.dumps(value)


def table(name, **keys):
    return f"[{name}]\n" + "".join(f"{k.rstrip('_')} = {_value(v)}\n" for k, v in keys.items())


def assumption(name, claim, check, holds, kind="setup"):
    return table(f"assumptions.{name}", claim=claim, kind=kind, check=check, holds=holds)


def hypothesis(name, chain, **keys):
    return table(f"hypotheses.{name}", chain=chain, **keys)


def check(name, source, outcomes, **keys):
    keys = keys if "how" in keys else {"run": f"cat world/{name}", **keys}
    return table(f"checks.{name}", source=source, outcomes=outcomes, **keys)


class Incident(Story):
    def do(self, line, code=0):
        """Run a command, and print the exchange, so that a failure shows the story so far."""
        got, reply = self.call(line)
        print(f"$ ruleout {line}\n{reply}", end="")
        assert got == code
        assert not FALSE_ALARM.search(reply)
        return reply

    def modelled(self, *tables, code=0):
        Path("model.toml").write_text("\n".join(["format = 1", *tables]))
        return self.do("model model.toml", code)

    def sees(self, name, output, flags=""):
        """The world shows `output` to the check `name`."""
        self.world(**{name: output})
        return self.do(f"observe --check {name} {flags} -- cat world/{name}")

    def captures(self, name, output, flags):
        """Evidence that belongs to no check."""
        self.world(**{name: output})
        return self.do(f"observe {flags} -- cat world/{name}")

    def weighs(self, alternative):
        classes = f"{','.join(CLASSES)}=the source raises nothing else of this class"
        return self.do(shlex.join(["review", "--alternative", alternative, "--class", classes]))

    @property
    def status(self):
        return self("status")

    @property
    def candidates(self):
        return sorted(" + ".join(sorted(names)) for names in self.status["candidates"])

    @property
    def verdict(self):
        status = self.status
        return status["state"], sorted(status["cause"]), sorted(status["qualifiers"])

    @property
    def report(self):
        self("materialize")
        [path] = Path("investigations").glob("*/investigation-report.md")
        return path.read_text()
