"""A production incident to play with: each list of ids is a file."""

from pathlib import Path

from tests.story import CHAIN, Story

WEIGHED = '--alternative "the provider never sent them"'


def events(*spans):
    """`events((0, 3), (7, 9))` is events 0, 1, 2, 7 and 8."""
    return [f"evt_{number:06}" for span in spans for number in range(*span)]


def save(name, ids):
    Path(f"{name}.txt").write_text("".join(f"{id}\n" for id in ids))
    return f"cat {name}.txt"


def counts(reply):
    return tuple(reply[key] for key in ("total", "explained", "spared", "unexplained"))


class Incident(Story):
    def lost(self, ids, flags=""):
        """Opens the case, with these occurrences as E1."""
        opening = f'open lost --symptom "events are lost" --source production-db --lists {flags}'
        return self(f"{opening} -- {save('lost', ids)}")

    def account(self, name, ids, flags="", code=0):
        return self(f'account {name} --chain "{CHAIN}" {flags} -- {save(name, ids)}', code)

    def see(self, said, flags=""):
        """The label of a captured log line."""
        return self(f"observe --source production-logs {flags} -- echo {said}")["id"]

    def witnessed(self, name, ids):
        return self.account(name, ids, f"--witness {self.see(f'{name} ran')}")

    def accepted(self, flags=""):
        """The qualifiers."""
        reply = self(f"accept {WEIGHED} {flags}")
        assert reply["proof"] == ["accounting"]
        return reply["qualifiers"]

    def refusal(self, flags=""):
        """The id of the condition that keeps the cause from being accepted."""
        return self(f"accept {WEIGHED} {flags}", 1)["error"]["code"].split()[0]
