"""Random small models, and their meaning worked out by listing every world.

Nothing here uses the product: it reads the raw tables, and lets Python evaluate the expressions.
"""

import json
from itertools import product
from math import log2, prod
from typing import NamedTuple

VARIABLES = {
    "a": "bool",
    "b": "bool",
    "c": "bool",
    "n": {"type": "int", "min": -1, "max": 2},
    "mode": {"enum": ["x", "y", "z"]},
}
DOMAINS = {
    "a": [False, True],
    "b": [False, True],
    "c": [False, True],
    "n": [-1, 0, 1, 2],
    "mode": ["x", "y", "z"],
}


def toml(document):
    def inline(value):
        if isinstance(value, dict):
            return (
                "{ " + ", ".join(f"{json.dumps(k)} = {inline(v)}" for k, v in value.items()) + " }"
            )
        return json.dumps(value)

    return "\n".join(f"{key} = {inline(value)}" for key, value in document.items())


def expression(rng, depth, names=()):
    def sub():
        return f"({expression(rng, depth - 1, names)})"

    if depth == 0:
        k = rng.randint(-1, 2)
        return rng.choice(
            [
                *("a", "b", "c", "not a", "not b", *names),
                f"n {rng.choice(['<', '<=', '>', '>=', '==', '!='])} {k}",
                f"2 * n - 1 > {k}",
                f"-n * 0.5 + a <= {k / 2}",
                f"{k} <= n < 2",
                f"n not in ({k}, 1)",
                f"mode == '{rng.choice('xyz')}'",
                "mode in ['x', 'z']",
                "mode != ('x' if b else 'y')",
                "a + b + c >= 2",
                "(n if c else 1 - n) > 0",
            ]
        )
    form = rng.choice(
        ["{} and {}", "{} or {}", "{} == {}", "{} != {}", "implies({}, {})", "{} if {} else {}"]
    )
    return form.format(sub(), sub(), sub())


def random_model(rng, form):
    """`form` is table, logic or mixed."""
    table, logic = form != "logic", form != "table"

    def some(outcomes):
        return rng.sample(outcomes, rng.randint(1, len(outcomes) - 1))

    checks, hypotheses, assumptions = {}, {}, {}
    for number in range(rng.randint(2, 4 if form != "mixed" else 3)):
        names = ["p", "q", "r"][: rng.randint(2, 3)]
        check = {"outcomes": names, "cost": rng.choice([1, 1, 2, 5])}
        if logic and (not table or rng.random() < 0.7):
            first, second = expression(rng, rng.randint(0, 1)), expression(rng, 0)
            cases = [{"when": first}, {"when": f"not ({first}) and ({second})"}]
            check["outcomes"] = dict(zip(names, [*cases[: len(names) - 1], {}], strict=True))
        if table and rng.random() < 0.5:
            check["otherwise"] = some(names)
        if rng.random() < 0.15:
            check["available"] = False
        checks[f"k{number}"] = check
    for number in range(rng.randint(1, {"table": 6, "logic": 5, "mixed": 3}[form])):
        hypothesis = {"prior": rng.choice([1, 1, 2, 0.5])}
        if logic and (not table or rng.random() < 0.6):
            hypothesis["when"] = expression(rng, rng.choice([0, 0, 1]))
            hypothesis["falsifier"] = rng.choice(list(checks))
        if table:
            predicted = [name for name in checks if rng.random() < 0.45]
            hypothesis["predicts"] = {c: some(list(checks[c]["outcomes"])) for c in predicted}
        hypotheses[f"h{number}"] = hypothesis
    for number in range(rng.choice([0, 0, 1, 2]) if table else 0):
        name, hypothesis = rng.choice(list(checks)), rng.choice(list(hypotheses.values()))
        holds = some(list(checks[name]["outcomes"]))
        assumptions[f"s{number}"] = {"claim": "x", "kind": "setup", "check": name, "holds": holds}
        hypothesis["negates"] = f"s{number}"
        hypothesis["predicts"].pop(name, None)
    document = {"max_causes": rng.choice([1, 1, 1, 2, 3]), "assumptions": assumptions}
    document |= {"hypotheses": hypotheses, "checks": checks}
    if logic:
        causal = {f"r{i}": expression(rng, 1, hypotheses) for i in range(rng.randint(0, 2))}
        document["vars"] = VARIABLES
        document["rules"] = {"causal": causal, "normative": {"ideal": expression(rng, 0)}}
        if rng.random() < 0.5:
            document["symptom"] = expression(rng, 1)
    return document


class World(NamedTuple):
    causes: tuple
    shows: dict
    broken: frozenset  # the keys of the rules that are false in it, normative ones too


def every_world(document):
    hypotheses, checks = document["hypotheses"], document["checks"]
    compiled = {}

    def true(text, values):
        if text not in compiled:
            compiled[text] = compile(text, "expression", "eval")
        return bool(eval(compiled[text], {"implies": lambda p, q: not p or q}, values))

    def options(check, values):
        if isinstance(check["outcomes"], list):
            return check["outcomes"]
        matching = (
            o for o, case in check["outcomes"].items() if true(case.get("when", "1"), values)
        )
        return [next(matching)]

    texts = {
        f"rules.{layer}.{name}": text
        for layer, rules in document.get("rules", {}).items()
        for name, text in rules.items()
    } | ({"symptom": document["symptom"]} if "symptom" in document else {})
    domains = DOMAINS if "vars" in document else {}
    worlds = {}
    for combination in product(*domains.values()):
        values = dict(zip(domains, combination, strict=True))
        truths = [[true(h["when"], values)] if "when" in h else [0, 1] for h in hypotheses.values()]
        results = list(product(*(options(check, values) for check in checks.values())))
        for held in product(*truths):
            scope = values | dict(zip(hypotheses, held, strict=True))
            false = {key for key, text in texts.items() if not true(text, scope)}
            causes = tuple(name for name in hypotheses if scope[name])
            for result in results:
                worlds[causes, result, frozenset(false)] = None
    found = []
    for causes, result, false in worlds:
        shows = dict(zip(checks, result, strict=True))
        found.append(World(causes, shows, false.union(broken_cells(document, causes, shows))))
    return found


def predicted_checks(document, hypothesis):
    negated = document["assumptions"].get(hypothesis.get("negates"))
    return [*hypothesis.get("predicts", {}), *([negated["check"]] if negated else [])]


def broken_cells(document, causes, shows):
    held = {name: document["hypotheses"][name] for name in causes}
    for name, hypothesis in held.items():
        for check, outcomes in hypothesis.get("predicts", {}).items():
            if shows[check] not in outcomes:
                yield f"hypotheses.{name}.predicts.{check}"
    for name, assumption in document["assumptions"].items():
        holds = shows[assumption["check"]] in assumption["holds"]
        negations = [h for h, hypothesis in held.items() if hypothesis.get("negates") == name]
        yield from (f"hypotheses.{h}.negates" for h in negations if holds)
        if not holds and not negations:
            yield f"assumptions.{name}.holds"
    predicted = {c for hypothesis in held.values() for c in predicted_checks(document, hypothesis)}
    for name, check in document["checks"].items():
        if name not in predicted and shows[name] not in check.get("otherwise", [shows[name]]):
            yield f"checks.{name}.otherwise"


def fitting(worlds, given, rules=None):
    """The worlds that show the evidence and keep these rules: by default, all but the norms."""

    def keeps(world):
        if rules is None:
            return all(key.startswith("rules.normative.") for key in world.broken)
        return world.broken.isdisjoint(rules)

    return [w for w in worlds if keeps(w) and all(w.shows[c] == o for c, o in given)]


def solution(document, worlds, given):
    left = fitting(worlds, given)
    sets = sorted({w.causes for w in left if w.causes}, key=lambda causes: (len(causes), causes))
    candidates = [causes for causes in sets if len(causes) <= document["max_causes"]]
    state = "fits" if candidates else "nothing-fits" if left else "contradiction"
    if not candidates and sets and len(sets[0]) <= 4:
        state, candidates = "needs-more-causes", [s for s in sets if len(s) == len(sets[0])]
    unobserved = [
        name
        for name, check in document["checks"].items()
        if check.get("available", True) and name not in dict(given)
    ]
    results = {
        causes: frozenset(tuple(w.shows[c] for c in unobserved) for w in left if w.causes == causes)
        for causes in candidates
    }
    weights = {s: prod(document["hypotheses"][h]["prior"] for h in s) for s in candidates}
    bits = {}
    for place, check in enumerate(unobserved):
        joint = {}
        for causes in candidates:
            outcomes = {result[place] for result in results[causes]}
            share = weights[causes] / sum(weights.values())
            joint |= {(causes, outcome): share / len(outcomes) for outcome in outcomes}
        bits[check] = sum(
            p
            * log2(
                p
                / sum(q for (s, _), q in joint.items() if s == causes)
                / sum(q for (_, o), q in joint.items() if o == outcome)
            )
            for (causes, outcome), p in joint.items()
        )
    groups = [[s for s in candidates if results[s] == r] for r in dict.fromkeys(results.values())]
    possible = {name for causes in sets for name in causes}
    surviving = {name for causes in candidates for name in causes}
    return {
        "state": state,
        "candidates": candidates,
        "unlisted": any(not w.causes for w in left),
        "inseparable": [group for group in groups if len(group) > 1],
        "refuted": [h for h in document["hypotheses"] if left and h not in possible],
        "outside": [h for h in document["hypotheses"] if h in possible - surviving],
        "violated": sorted(frozenset.intersection(*(w.broken for w in left))) if left else [],
    }, bits
