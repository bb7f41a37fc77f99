"""A case to play with: the real command line, in this process, over a world of small files."""

import contextlib
import io
import json
import re
import shlex
from pathlib import Path

from ruleout.case.vocabulary import CLASSES
from ruleout.cli.main import main

CHAIN = "a condition -> a mechanism -> a change of state -> no order"
# What a reply says of a reading that it does not trust. Of a sound check, that is a fault.
FALSE_ALARM = re.compile("Doubtful: |counts for nothing: |the probe is broken")
RIVALS = ("queue", "lock", "cache")
BASE = f"""\
format = 1

[assumptions.current_build]
claim = "Production runs this checkout"
kind = "identity"
check = "build"
holds = "same"

[hypotheses.old_worker]
negates = "current_build"
chain = "{CHAIN}"

[checks.build]
source = "deployed-config"
run = "cat world/build"
outcomes = ["same", "different"]
"""


def rival(name, **check):
    """A hypothesis, and the check `NAME_seen` that shows yes only if it holds."""
    keys = {"source": "production-db", "run": f"cat world/{name}", "otherwise": "no"} | check
    lines = "".join(f"{k} = {json.dumps(v)}\n" for k, v in keys.items() if v is not None)
    return (
        f'\n[hypotheses.{name}]\nchain = "{CHAIN}"\npredicts = {{ {name}_seen = "yes" }}\n'
        f'\n[checks.{name}_seen]\noutcomes = ["yes", "no"]\n{lines}'
    )


MODEL = BASE + "".join(map(rival, RIVALS))


class Story:
    """`story("run queue_seen")` runs a command, expects exit 0, and returns its JSON."""

    def __init__(self):
        self.world(symptom="96", build="same", queue="yes", lock="no", cache="no")

    def world(self, **files):
        Path("world").mkdir(exist_ok=True)
        for name, content in files.items():
            Path("world", name).write_text(f"{content}\n")
        return self

    def call(self, line):
        """The exit code and everything printed."""
        words = shlex.split(line) if isinstance(line, str) else list(line)
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            code = main(words[1:] if words[0] == "ruleout" else words)
        return code, printed.getvalue()

    def text(self, line, code=0):
        got, printed = self.call(line)
        assert got == code, printed
        return printed

    def __call__(self, line, code=0):
        """With `code=None`, any exit code will do."""
        words = shlex.split(line) if isinstance(line, str) else list(line)
        got, printed = self.call(["--json", *(words[1:] if words[0] == "ruleout" else words)])
        assert code in (None, got), printed
        return json.loads(printed)

    def refused(self, line, code=1):
        """The error of a command that must fail, having written nothing."""
        before = self("log")["events"]
        error = self(line, code)["error"]
        assert self("log")["events"] == before
        return error

    def opened(self, flags="", symptom="2% of webhooks never become orders"):
        self(f'open drops --symptom "{symptom}" {flags}')
        self('scope --layer db-row --query "cat world/symptom"')
        return self

    def confirmed(self, flags=""):
        """Opened, with the symptom observed as E1."""
        self.opened(flags).look()
        return self

    def look(self):
        return self("observe --for symptom --source production-db -- cat world/symptom")

    def model(self, text=MODEL, code=0):
        Path("model.toml").write_text(text)
        return self("model model.toml", code)

    def run_all(self):
        """Run the best next check until none is left."""
        for _ in range(40):
            if not self("run", None).get("outcome"):
                return self
        raise AssertionError("the checks never ran out")

    def reviewed(self):
        every = ",".join(CLASSES)
        self(f'review --alternative "the provider lies" --class {every}="not on this path"')
        return self

    def ready(self, text=MODEL, flags=""):
        """Everything but the acceptance."""
        self.confirmed(flags).model(text)
        return self.run_all().reviewed()

    def by_hand(self, flags=""):
        """The model skipped, one assumption tested as E2, and its negation rejected as S1."""
        self.confirmed(flags)
        self('skip-model --would-check "two rivals" --may-miss "joint causes"')
        self('skip-model --reply "yes, skip the model"')
        self('assume build --claim "production runs this" --falsifier "the hash differs"')
        self("observe --for build --source deployed-config -- cat world/build")
        self(f'hypothesis old_worker --negates build --chain "{CHAIN}" --falsifier "same hash"')
        self("mark old_worker rejected --evidence E2")
        return self

    @property
    def statuses(self):
        return self("status")["hypotheses"]

    def condition(self, id):
        return self(f"audit --only {id}", None)["conditions"][0]

    @property
    def failing(self):
        return [c["id"] for c in self("audit", None)["conditions"] if c["result"] == "fail"]
