"""How much of each list masking gets right, and the lines that it gets wrong."""

from tests.probes.masking.lists import faults


def main() -> None:
    for name in ("secrets", "ordinary", "held-out-secrets", "held-out-ordinary"):
        lines, wrong = faults(name)
        count = f"{len(wrong)} of {len(lines)} touched"
        if "secrets" in name:
            count = f"{len(lines) - len(wrong)} of {len(lines)} masked"
        print(f"{name}: {count}", *wrong, sep="\n    ")


if __name__ == "__main__":
    main()
