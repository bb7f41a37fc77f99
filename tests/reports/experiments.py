"""Cases that go by experiment, each made in the current folder and named `total`."""

import random
from pathlib import Path
from shlex import quote
from unittest.mock import patch

from ruleout.methods.experiment import decode
from ruleout.running.runner import Run
from ruleout.running.sides import NOTHING, SideRunner
from tests.proof.bugs import CHAIN, edit, opened, write
from tests.reports.cases import LINES, MARKUP


def tried(story, line, sequence):
    """A real `try`, but for its runs: thousands of them take no time, and are always the same."""
    runs = decode(sequence)
    results = (Run(seen, None, "it crashed", "", 0.0, str, lambda: NOTHING) for _, seen in runs)

    def compare(loop, tally, run, *_, **__):
        for (side, _), letter in zip(runs, sequence, strict=True):
            loop.log.add(side, run(side), letter)

    with (
        patch("ruleout.running.loop.Loop.compare", compare),
        patch.object(SideRunner, "run", lambda *_: next(results)),
        patch("ruleout.features.experiment.experiment.unreached", return_value=[]),
    ):
        reply = story(["try", *line] if isinstance(line, list) else f"try {line}", None)
    assert "result" in reply, reply


def drawn(runs, as_was, changed, broken=0.0):
    coin = random.Random(runs)
    sides = (coin.choice((("pab", as_was), ("PAB", changed))) for _ in range(runs))
    return "".join(
        letters[2 if coin.random() < broken else coin.random() >= rate] for letters, rate in sides
    )


REMOVES = "pApAApApAp" + "A" * 9 + "p"
PERSISTS = "pPPppPpPPp"


def steady(story):
    opened(story, flags='--match "total is wrong"')
    edit("noise=0", "noise=1")
    tried(story, f"decoy --edits {CHAIN}", PERSISTS)
    edit("a=bad", "a=good")
    tried(story, f"fix --edits {CHAIN}", REMOVES)
    story("accept")


def no_help_yet(story):
    opened(story)
    tried(story, f"zone --env TZ=UTC {CHAIN}", PERSISTS)


def together(story):
    """Two causes that add up, in a symptom that is flaky."""
    opened(story, settings="a=bad\nnoise=0\nb=bad\n")
    for name, sequence in (("a", drawn(2000, 0.15, 0.04, 0.004)), ("b", drawn(110, 0.5, 0.1))):
        edit(f"{name}=bad", f"{name}=good")
        tried(story, f"{name} --edits {CHAIN}", sequence)
    tried(story, "a b", drawn(300, 0.15, 0))
    story("accept")


def partial(story):
    """One run of a thousand shows the symptom with the change."""
    opened(story)
    edit("a=bad", "a=good")
    runs = drawn(1999, 0.15, 0)
    tried(story, f"fix --edits {CHAIN}", f"{runs[:1500]}P{runs[1500:]}")
    story("accept --partial")


def numeric(story):
    opened(story, 'echo "${LAG:-5200}"', flags='--number "> 100"')
    story(f"try lag --env LAG=12.5 {CHAIN}")
    story("accept")


def hostile(story):
    """Markup in a patch, a file's name, a variable, commands and the probe."""
    opened(story, flags="--setup ': \"<canary>\"'")
    edit("a=bad", "a=good")
    write("<canary>`.txt", f"{LINES}\n-- a comment\ndiff --git a b\n" + "a line\n" * 1200)
    Path("blob").write_bytes(bytes(range(256)) * 40)
    edits = ["--edits", "settings", "<canary>`.txt", "blob"]
    tried(story, ["fix", *edits, "--chain", " -> ".join([MARKUP] * 4)], REMOVES)
    words = ["--env", f"V={MARKUP}", "--args", quote(MARKUP), "--do", MARKUP, "--undo", MARKUP]
    tried(story, ["words", *words, "--chain", " -> ".join([MARKUP] * 4)], REMOVES)
    story("accept fix")


ALL = (steady, no_help_yet, together, partial, numeric, hostile)
