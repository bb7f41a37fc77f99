"""Setting the scene: a fresh folder, the shop's files, and a day of traffic."""

import itertools
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from ruleout.errors import BadInput, Unavailable

SHOP = ("shop.py", "production/shop.py")
DEFAULT_FOLDER = "ruleout-demo"
TILL, PRICES = "till", "prices"
_MARK = ".ruleout/standalone"  # makes the folder a project of its own, even inside a checkout
_PYTHON = (sys.executable, "-I")
_TRAFFIC_SECONDS = 120


class Bug(NamedTuple):
    files: tuple[str, ...]
    sound: str
    faulty: str


BUGS = {
    # SQLite has no STRING type, and gives a type that it does not know numeric affinity.
    "id_collision": Bug(SHOP, "(payment TEXT PRIMARY KEY)", "(payment STRING PRIMARY KEY)"),
    "lock_timeout": Bug(SHOP, "            return 503\n", ""),
    "never_sent": Bug(("traffic.py",), "start + PAGE]", "start + PAGE - 1]"),
    "bad_signature": Bug(SHOP, "PROVIDER, body,", "PROVIDER, json.dumps(payment).encode(),"),
    "stale_catalogue": Bug(SHOP, "CATALOGUE_SECONDS = 0", "CATALOGUE_SECONDS = 86400"),
    "eager_cleanup": Bug(SHOP, "LIKE 'test@%'", "LIKE '%test%'"),
    "old_build": Bug(("production/shop.py",), '("card", "wallet")', '("card",)'),
}
DEFAULT = "id_collision"


def fresh_folder(wanted: Path) -> Path:
    """`wanted` if it is new or empty. After an earlier demo there, `wanted-2` and so on."""
    if _claim(wanted):
        return wanted
    if wanted.name != DEFAULT_FOLDER and not (wanted / _MARK).exists():
        raise BadInput(
            f"{wanted} is in use, and the demo overwrites nothing. Name a new or empty folder.",
            remedy=shlex.join(["ruleout", "demo", str(_beside(wanted, "demo"))]),
        )
    return next(filter(_claim, (_beside(wanted, str(n)) for n in itertools.count(2))))


def _beside(folder: Path, suffix: str) -> Path:
    named = folder if folder.name not in ("", "..") else folder.resolve()
    return Path(f"{named}-{suffix}")


def _claim(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            return False
        (folder / ".ruleout").mkdir()  # of two demos that start together, one fails here
    except FileExistsError:
        return False
    except OSError as error:
        raise Unavailable(f"cannot use {folder}: {error.strerror}. Name another folder.") from None
    return True


def furnish(folder: Path, bug: Bug) -> None:
    """Write the shop, its model, the till and the prices."""
    furnish_shop(folder, bug)
    texts = {
        "model.toml": _world("model.toml"),
        f"{TILL}/till.py": _world("till.py"),
        f"{TILL}/test": f"#!/bin/sh\nexec {shlex.join(_PYTHON)} -S till.py\n",
        f"{PRICES}/prices.py": _world("prices.py"),
        f"{PRICES}/test_prices.py": _world("prices_tests.txt"),
        # Isolated, Python would hide from ruleout which tests ran.
        f"{PRICES}/test": f"#!/bin/sh\nexec {shlex.quote(sys.executable)} -Bs -m unittest\n",
    }
    _write(folder, texts)


def furnish_shop(folder: Path, *bugs: Bug) -> None:
    """Write the shop, its deployed copy, the traffic and the checks."""
    texts = {name: _world(name) for name in ("shop.py", "traffic.py", "checks.py")}
    texts["investigations/tooling-inventory.md"] = _world("tooling-inventory.md")
    texts["production/shop.py"] = texts["shop.py"]
    for bug in bugs:
        texts |= {name: texts[name].replace(bug.sound, bug.faulty) for name in bug.files}
    texts["check"] = f'#!/bin/sh\nexec {shlex.join(_PYTHON)} checks.py "$@"\n'
    _write(folder, texts | {".gitignore": "*\n", _MARK: ""})
    (folder / "provider").mkdir()


def _world(name: str) -> str:
    return (files("ruleout.demo.world") / name).read_text(encoding="utf-8")


def _write(folder: Path, texts: dict[str, str]) -> None:
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", errors="surrogateescape")
        if text.startswith("#!"):
            (folder / name).chmod(0o755)


def trade(folder: Path) -> str:
    """Run the shop through one day, and say how much traffic it saw."""
    with _shop(folder / "production") as port:
        try:
            day = subprocess.run(
                [*_PYTHON, "traffic.py", port],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=_TRAFFIC_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise Unavailable(f"the traffic took over {_TRAFFIC_SECONDS} s. Try again.") from None
    if day.returncode:
        raise Unavailable(f"the demo's traffic failed: {_last_line(day.stderr)}")
    return day.stdout.strip()


@contextmanager
def _shop(folder: Path) -> Iterator[str]:
    """The running shop's port. The shop also ends by itself once its standard input closes."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*_PYTHON, "shop.py"], cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, text=True
    ) as shop:
        assert shop.stdout and shop.stderr
        try:
            port = shop.stdout.readline().strip()
            if not port:
                reason = _last_line(shop.stderr.read())
                raise Unavailable(f"the demo's shop did not start on 127.0.0.1: {reason}")
            yield port
        finally:
            shop.kill()


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2] or "it gave no reason"
