"""A million ids through `open --lists` and `account`, beside `sort` and `comm`."""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

SIZES = (100_000, 1_000_000)
ROUNDS = 3
RULEOUT = str(Path(sys.executable).with_name("ruleout"))
OURS = f"""{RULEOUT} open lost --symptom lost --source production-db --lists -- cat hit >/dev/null
{RULEOUT} account cause --chain "a -> b -> c -> d" --json -- cat predicted"""
THEIRS = "sort hit >a; sort predicted >b; comm -12 a b | wc -l"


def write_lists(folder, size):
    """Nine in ten ids are in both lists, each of which is in an order of its own."""
    rng = random.Random(size)
    ids = [f"evt_{rng.getrandbits(64):016x}" for _ in range(size + size // 10)]
    for name, part in (("hit", ids[:size]), ("predicted", ids[-size:])):
        rng.shuffle(part)
        Path(folder, name).write_text("\n".join(part) + "\n")


def cost(script, folder, locale, expected):
    """CPU seconds of the script and its children, and the peak megabytes of the largest."""
    subprocess.run(["rm", "-rf", ".ruleout", "investigations"], cwd=folder, check=True)
    environment = os.environ | {"LC_ALL": locale, "XDG_STATE_HOME": folder}
    process = subprocess.Popen(
        ["bash", "-ec", script], cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
    )
    said = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0 and expected in said, said
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    times = []
    for size in SIZES:
        shared = size - size // 10
        with tempfile.TemporaryDirectory() as folder:
            # In a process of its own, since a child's peak memory starts at its parent's.
            subprocess.run([sys.executable, __file__, folder, str(size)], check=True)
            sides = (
                (OURS, "C.UTF-8", f'"explained": {shared},'),
                (THEIRS, "C.UTF-8", str(shared)),
                (THEIRS, "C", str(shared)),
            )
            rounds = [[cost(s, folder, *rest) for s, *rest in sides] for _ in range(ROUNDS)]
        (ours, peak), (text, _), (raw, _) = map(min, zip(*rounds, strict=True))
        times.append(ours)
        print(
            f"{size:>9,} ids: {ours:.2f} s and {peak:.0f} MB. That is {ours / text:.2f} times sort"
            f" and comm in UTF-8 ({text:.2f} s), and {ours / raw:.2f} times with LC_ALL=C"
            f" ({raw:.2f} s)."
        )
    print(f"Ten times the ids take {times[1] / times[0]:.1f} times as long.")
    print("The goals for a million: at most 2 times, under 500 MB, and about 10 times as long.")


if __name__ == "__main__":
    if sys.argv[1:]:
        write_lists(sys.argv[1], int(sys.argv[2]))
    else:
        main()
