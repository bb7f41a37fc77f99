"""Small models with answers worked out by hand. Every back end must give each of them."""

from typing import NamedTuple

from ruleout.diagnosis.results import Why


class Known(NamedTuple):
    name: str
    model: str
    given: str  # check=outcome, ...; the observations are E1, E2, ...
    expected: dict  # fields of the diagnosis; `next` maps each check to its bits, in order


LAMP = """
[hypotheses.bulb]
predicts = { socket = "live", swap = "lights" }
[hypotheses.fuse]
predicts = { socket = "dead", neighbours = "lit" }
[hypotheses.outage]
prior = 2
predicts = { socket = "dead", neighbours = "dark" }

[checks.socket]
cost = 2
outcomes = ["live", "dead"]
[checks.neighbours]
otherwise = "lit"
outcomes = ["lit", "dark"]
[checks.swap]
cost = 4
otherwise = "stays_dark"
outcomes = ["lights", "stays_dark"]
"""

ASSUMED = """
[assumptions.build]
claim = "This build is deployed"
kind = "identity"
check = "version"
holds = "same"

[hypotheses.old_build]
negates = "build"
[hypotheses.crashed]
predicts = { alive = "no" }
[hypotheses.slow]
predicts = { latency = "high" }

[checks.latency]
otherwise = "low"
outcomes = ["high", "low"]
[checks.version]
cost = 5
outcomes = ["same", "older", "newer"]
[checks.alive]
for = "liveness"
cost = 9
otherwise = "yes"
outcomes = ["yes", "no"]
"""

TWINS = """
[hypotheses.left]
predicts = { area = "twins", hidden = "left" }
[hypotheses.right]
predicts = { area = "twins", hidden = "right" }
[hypotheses.other]
predicts = { area = "other" }

[checks.area]
outcomes = ["twins", "other"]
[checks.noise]
outcomes = ["heads", "tails"]
[checks.static]
outcomes = ["heads", "tails"]
[checks.hidden]
available = false
outcomes = ["left", "right"]
"""


def alarms(count, max_causes=1):
    """Each fault, and nothing else, sets off its own alarm."""
    return f"max_causes = {max_causes}\n" + "".join(
        f'[hypotheses.f{i}]\npredicts = {{ a{i} = "on" }}\n'
        f'[checks.a{i}]\notherwise = "off"\noutcomes = ["on", "off"]\n'
        for i in range(count)
    )


def pigeons(holes):
    """One pigeon too many: impossible, and no solver here can prove that in reasonable time."""
    birds = range(holes + 1)
    names = ", ".join(f'"p{bird}"' for bird in birds)
    text = "".join(f"[checks.hole{hole}]\noutcomes = [{names}]\n" for hole in range(holes))
    for bird in birds:
        text += f'[checks.p{bird}]\notherwise = "away"\noutcomes = ["home", "away"]\n'
        for hole in range(holes):
            text += f"[hypotheses.p{bird}_in_{hole}]\n"
            text += f'predicts = {{ p{bird} = "home", hole{hole} = "p{bird}" }}\n'
    return text, ", ".join(f"p{bird}=home" for bird in birds)


KNOWN = [
    Known(
        "checks rank by information for their cost",
        LAMP,
        "",
        {
            "state": "fits",
            "candidates": [("bulb",), ("fuse",), ("outage",)],
            "unlisted": True,
            "next": {"neighbours": 1.0, "socket": 0.8113, "swap": 0.8113},
            "inseparable": [],
            "refuted": {},
            "unlisted_checks": ["swap"],
        },
    ),
    Known(
        "the earliest evidence is the reason",
        LAMP,
        "socket=live, neighbours=lit",
        {
            "candidates": [("bulb",)],
            "unlisted": True,
            "next": {"swap": 0},
            "refuted": {
                "fuse": Why(("E1",), ("hypotheses.fuse.predicts.socket",)),
                "outage": Why(("E1",), ("hypotheses.outage.predicts.socket",)),
            },
        },
    ),
    Known(
        "otherwise rules out the unlisted cause",
        LAMP,
        "socket=dead, neighbours=dark",
        {
            "candidates": [("outage",)],
            "unlisted": False,
            "unlisted_why": Why(("E2",), ("checks.neighbours.otherwise",)),
            "next": {},
        },
    ),
    Known(
        "only the unlisted cause is left",
        LAMP,
        "socket=live, swap=stays_dark",
        {"state": "nothing-fits", "candidates": [], "unlisted": True},
    ),
    Known(
        "predictions that clash exclude the set",
        LAMP,
        "neighbours=dark, swap=lights",
        {"state": "contradiction", "candidates": [], "unlisted": False, "refuted": {}},
    ),
    Known(
        "one check with two outcomes",
        LAMP,
        "socket=live, swap=lights, socket=dead",
        {"state": "contradiction", "conflict": Why(("E1", "E3"), ())},
    ),
    Known(
        "liveness, then assumptions, whatever they cost",
        ASSUMED,
        "",
        {"next": {"alive": 0.9183, "version": 0.9183, "latency": 0.9183}},
    ),
    Known(
        "an assumption that holds refutes its negation",
        ASSUMED,
        "version=same",
        {"refuted": {"old_build": Why(("E1",), ("hypotheses.old_build.negates",))}},
    ),
    Known(
        "an assumption that fails leaves its negation, and rivals as second causes",
        ASSUMED,
        "version=newer, alive=yes",
        {
            "candidates": [("old_build",)],
            "outside": {"slow": Why(("E1",), ("assumptions.build.holds",))},
            "next": {"latency": 0},
        },
    ),
    Known(
        "noise and unavailable checks separate nothing",
        TWINS,
        "area=twins",
        {"inseparable": [[("left",), ("right",)]], "next": {}, "together": []},
    ),
    Known(
        "a rival that may be a second cause is not refuted",
        alarms(3),
        "a0=on, a1=off",
        {
            "state": "fits",
            "candidates": [("f0",)],
            "refuted": {"f1": Why(("E2",), ("hypotheses.f1.predicts.a1",))},
            "outside": {"f2": Why(("E1",), ("checks.a0.otherwise",))},
            "next": {"a2": 0},
        },
    ),
    Known(
        "three causes where one was assumed",
        alarms(4),
        "a0=on, a1=on, a3=on",
        {"state": "needs-more-causes", "candidates": [("f0", "f1", "f3")]},
    ),
    Known(
        "every set within max_causes is a candidate",
        alarms(3, max_causes=2),
        "a1=on",
        {"state": "fits", "candidates": [("f1",), ("f0", "f1"), ("f1", "f2")], "outside": {}},
    ),
    Known(
        "five causes are past the search",
        alarms(5),
        "a0=on, a1=on, a2=on, a3=on, a4=on",
        {"state": "nothing-fits", "candidates": [], "unlisted": False, "refuted": {}},
    ),
]

# A model, and the keys of the findings that block it.
LINTED = [
    (LAMP, []),
    (ASSUMED, []),
    (LAMP + "[hypotheses.gremlins]\n", ["hypotheses.gremlins"]),
    (
        LAMP + '[hypotheses.vague]\npredicts = { socket = ["live", "dead"] }\n',
        ["hypotheses.vague.falsifier"],
    ),
    (
        ASSUMED.replace('negates = "build"', 'predicts = { version = "older" }'),
        ["assumptions.build", "hypotheses.old_build"],
    ),
]
