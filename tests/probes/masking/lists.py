"""The lists by which masking is judged. `python -m bench.masking` prints the rates.

A list holds no secret, so that scanners leave it alone. Where one belongs it has a slot, which is
filled at random: `«h32»` with 32 characters of the alphabet `h`, `«g»` with a UUID, `«p»` with a
password and `«w»` with a word. `⏎` is a line break.
"""

import random
import re
import uuid
from pathlib import Path
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

from ruleout.masking import Masker

ALPHABETS = {
    "a": ascii_letters + digits,
    "b": ascii_letters + digits + "+/",
    "u": ascii_letters + digits + "_-",
    "l": ascii_lowercase + digits,
    "U": ascii_uppercase + digits,
    "h": digits + "abcdef",
    "d": digits,
}
CHOICES = {
    "p": ["Tr0ub4dor!3", "Winter2026!", "hunter2Zx9", "c0rrect-H0rse", "N7vq2Lx9Kd"],
    "w": ["swordfish", "marmalade", "opensesame"],
    "": [""],
}
DRAWS = 10


def filled(line, rng):
    """The line's text, and what went into its slots."""
    values = []

    def fill(slot):
        kind, length = slot.groups()
        if kind == "g":
            values.append(str(uuid.UUID(int=rng.getrandbits(128), version=4)))
        elif length:
            values.append("".join(rng.choices(ALPHABETS[kind], k=int(length))))
        else:
            values.append(rng.choice(CHOICES[kind]))
        return values[-1]

    return re.sub(r"«([a-zU]?)(\d*)»", fill, line.replace("⏎", "\n")), values


def leaks(text, values):
    """Whether any eight characters of the longest part of the secret are left."""
    secret, masked = max(values, key=len), Masker().mask(text)
    return any(secret[at : at + 8] in masked for at in range(len(secret) - 7))


def is_touched(text, _):
    return Masker().mask(text) != text


def faults(name):
    """The lines of a list, and those that came out wrong in any of their draws."""
    lines = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()[1:]
    is_wrong = leaks if "secrets" in name else is_touched
    draws = {line: [random.Random(f"{n}{line}") for n in range(DRAWS)] for line in lines}
    return lines, [one for one in lines if any(is_wrong(*filled(one, rng)) for rng in draws[one])]
