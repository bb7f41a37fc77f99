"""The specification, with no index and no cleverness, and a random writer to hold against it."""

import json
import random
import sys
from pathlib import Path

from ruleout import checkpoint
from ruleout.errors import NotFound

ASSUMPTIONS = ["the cache is warm", "ids are unique", "the clock is right", "nobody else writes"]


class Naive:
    def __init__(self):
        self.parents = {}
        self.assumptions = {}
        self.reasons = {}

    def valid(self):
        return next((one for one in reversed(self.parents) if one not in self.reasons), None)

    def create(self, new, assumptions):
        self.parents[new], self.assumptions[new] = self.valid(), assumptions

    def descends(self, one, root):
        return one is not None and (one == root or self.descends(self.parents[one], root))

    def taint(self, root, reason):
        lost = [one for one in self.parents if self.descends(one, root)]
        for one in lost:
            self.reasons.setdefault(one, reason)
        return lost

    def first_assuming(self, assumption):
        live = (one for one in self.parents if one not in self.reasons)
        return next((one for one in live if assumption in self.assumptions[one]), None)

    def assert_matches(self, project):
        listed = checkpoint.list_(project).checkpoints
        assert [
            (c["checkpoint_id"], c["sequence_number"], c["parent_checkpoint"], c["taint_reason"])
            for c in listed
        ] == [
            (one, number, parent, self.reasons.get(one))
            for number, (one, parent) in enumerate(self.parents.items(), 1)
        ]
        assert checkpoint.find_valid(project).checkpoint_id == self.valid()
        if not listed:
            return
        views = Path(project.folder, ".praescientia")
        for one in listed:
            file = views / "checkpoints" / f"{one['checkpoint_id']}.json"
            assert json.loads(file.read_text()) == one
        index = json.loads((views / "chain.json").read_text())
        assert (index["count"], index["valid_head"]) == (len(listed), self.valid())
        log = json.loads((views / "taint_log.json").read_text())
        assert {one: entry["reason"] for entry in log for one in entry["tainted"]} == self.reasons


def write_at_random(name, steps):
    """Print each request and its reply, once told to start."""
    chance = random.Random(name)
    print("ready", flush=True)
    input()
    with checkpoint.Project() as project:
        for step in range(steps):
            note, roll = f"{name} {step}", chance.random()
            if step == 0 or roll < 0.7:
                request = {"assumptions": chance.sample(ASSUMPTIONS, chance.randrange(2))}
                reply = checkpoint.create(project, task=note, confidence=0.5, **request)
            else:
                recent = checkpoint.list_(project, last=6).checkpoints
                request = {"from_": chance.choice(recent)["checkpoint_id"]}
                if roll > 0.9:
                    request = {"assumption": chance.choice(ASSUMPTIONS)}
                try:
                    reply = checkpoint.taint(project, reason=note, **request)
                except NotFound:
                    continue
            print(json.dumps([note, request, reply._asdict()]))


if __name__ == "__main__":
    write_at_random(sys.argv[1], int(sys.argv[2]))
