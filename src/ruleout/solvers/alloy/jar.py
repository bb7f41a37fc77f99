"""Finding Alloy's jar, and fetching it. Its licences do not let ruleout ship it."""

import hashlib
import os
import shutil
from collections.abc import Callable

from ruleout.errors import Unavailable
from ruleout.files import write_atomically
from ruleout.solvers.child_process import ChildProcess
from ruleout.text import clip

VERSION = "6.2.0"
ARTIFACT = "org.alloytools.alloy.dist"
COORDINATES = f"org.alloytools:{ARTIFACT}:{VERSION}"
RELEASE_URL = f"https://github.com/AlloyTools/org.alloytools.alloy/releases/download/v{VERSION}/{ARTIFACT}.jar"
# The makers built this version twice.
CHECKSUMS = {
    "6b8c1cb5bc93bedfc7c61435c4e1ab6e688a242dc702a394628d9a9801edb78d": "GitHub release",
    "6037cbeee0e8423c1c468447ed10f5fcf2f2743a2ffc39cb1c81f2905c0fdb9d": "Maven artifact",
}
INSTALL = "ruleout doctor --install alloy"
_MOST_BYTES = 64 * 1024 * 1024  # three times the real size
_BLOCK = 256 * 1024

Progress = Callable[[str, int, int], None]


class _NoJar(Exception):
    """One route gave no jar that can be trusted."""


def cached_path() -> str:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.abspath(os.path.join(cache, "ruleout", f"alloy-{VERSION}.jar"))


def maven_path() -> str:
    folder = os.path.expanduser(f"~/.m2/repository/org/alloytools/{ARTIFACT}/{VERSION}")
    return os.path.join(folder, f"{ARTIFACT}-{VERSION}.jar")


def find_jar(tried: list[str]) -> str | None:
    """The jar to run. `tried` gains a line for each place that has none."""
    if named := os.environ.get("RULEOUT_ALLOY_JAR"):
        path = os.path.abspath(os.path.expanduser(named))
        if os.path.isfile(path):
            return path
        # Falling back would quietly run another Alloy than the one that was asked for.
        tried.append(f"RULEOUT_ALLOY_JAR: {path} is not a file, so correct it or unset it")
        return None
    tried.append("RULEOUT_ALLOY_JAR: not set")
    for origin, path in (("cache", cached_path()), ("Maven's local repository", maven_path())):
        if os.path.isfile(path):
            return path
        tried.append(f"{origin}: no {path}")
    return None


def official_build(path: str) -> str | None:
    """Which of the makers' builds this file is, if any."""
    try:
        with open(path, "rb") as file:
            return CHECKSUMS.get(hashlib.file_digest(file, "sha256").hexdigest())
    except OSError:
        return None


def install(progress: Progress) -> str:
    """Put a verified jar in the cache, and say where it came from."""
    if official_build(cached_path()):
        return "the cache, where it already was"
    routes: dict[str, Callable[[], bytes]] = {
        "Maven's local repository": lambda: _read(maven_path()),
        "mvn dependency:get": lambda: _resolve(progress),
        "the GitHub release": lambda: _download(RELEASE_URL, progress),
    }
    if url := os.environ.get("RULEOUT_ALLOY_URL"):
        routes = {"RULEOUT_ALLOY_URL": lambda: _download(url, progress)}
    tried = []
    for origin, fetch in routes.items():
        try:
            _keep(fetch())
        except _NoJar as failure:
            tried.append(f"\n  {origin}: {failure}")
        else:
            return origin
    raise Unavailable(
        f"Alloy {VERSION} was not installed. Tried:{''.join(tried)}\n"
        f"Get {ARTIFACT}.jar another way, and set RULEOUT_ALLOY_JAR to its path."
    )


def _keep(data: bytes) -> None:
    """Nothing reaches the disk until its checksum is known to be right."""
    if len(data) > _MOST_BYTES:
        raise _NoJar(f"refused: it is over {_MOST_BYTES:,} bytes")
    checksum = hashlib.sha256(data).hexdigest()
    if checksum not in CHECKSUMS:
        raise _NoJar(f"refused: wrong checksum, sha256 {checksum} is not Alloy {VERSION}'s")
    target = cached_path()
    try:
        write_atomically(target, data)
    except OSError as error:
        raise Unavailable(
            f"cannot write {target}: {error.strerror}. Set XDG_CACHE_HOME to a writable folder."
        ) from None


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise _NoJar(error.strerror) from None


def _download(url: str, progress: Progress) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(url, timeout=30) as response:
            total, data = int(response.headers.get("Content-Length") or 0), bytearray()
            while len(data) <= _MOST_BYTES and (block := response.read(_BLOCK)):
                data += block
                progress("downloading Alloy", len(data), max(total, len(data)))
            return bytes(data)
    except (OSError, HTTPException, ValueError) as error:
        raise _NoJar(clip(str(error), 200)) from None


def _resolve(progress: Progress) -> bytes:
    """Maven knows the user's mirrors and proxies, and where their local repository is."""
    maven = shutil.which("mvn")
    if not maven:
        raise _NoJar("mvn is not on PATH")
    progress("asking Maven for Alloy", 0, 0)
    with ChildProcess() as child:
        command = [os.path.abspath(maven), "--batch-mode", "--quiet"]
        command += ["dependency:get", "dependency:copy", "-Dtransitive=false"]
        command += [f"-Dartifact={COORDINATES}", f"-DoutputDirectory={child.folder}"]
        try:
            code, printed = child.run(command, 600)
        except OSError as error:
            raise _NoJar(f"{maven} does not run: {error.strerror}") from None
        if code != 0:
            raise _NoJar("it took over 10 minutes" if code is None else clip(printed, 300))
        return _read(os.path.join(child.folder, f"{ARTIFACT}-{VERSION}.jar"))
