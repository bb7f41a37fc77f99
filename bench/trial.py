"""What one run of a command costs ruleout, as a multiple of a bare `bash -c true`."""

import statistics
import subprocess
import time

from ruleout.shell.trial import Trial, run

ROUNDS = 500
GOAL = 2.5


def main():
    bare, watched, reported = [], [], []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        subprocess.run(["bash", "-c", "true"], check=True)
        middle = time.perf_counter()
        with run(Trial("true", ".")) as ran:
            reported.append(ran.seconds)
        bare.append(middle - start)
        watched.append(time.perf_counter() - middle)
    base, cost, seconds = map(statistics.median, (bare, watched, reported))
    print(f"A trial costs {cost / base:.1f} bare runs of {base * 1000:.1f} ms; the goal is {GOAL}.")
    print(f"The time that it reports is {(seconds - base) * 1000:.1f} ms above a bare run's.")


if __name__ == "__main__":
    main()
